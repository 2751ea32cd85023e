package agent

import (
	"context"

	"skillpkg/skill"
)

// A registrar is a host that loads only the skills that are in a register.
type registrar interface {
	// openRegister takes the host's own lock, calling waiting first if the host
	// holds it.
	openRegister(ctx context.Context, waiting func()) (register, error)
	// lagsBehind takes no lock and writes nothing.
	lagsBehind(present []Installed) (bool, error)
	on(Occasion) host
}

// An Occasion is what a host's register needs to know of the command at hand.
type Occasion struct {
	// Disabled are the skills whose settings must outlast their folders.
	Disabled []skill.Name
	// Dropped are those that the project had, and no longer wants there.
	Dropped []skill.Name
	// NamesChannels is set if the user has given the channels just now.
	NamesChannels bool
	// Warn, if set, hears of each setting of the user's that is replaced.
	Warn func(message string)
}

// On returns the target as it serves that command.
func (t Target) On(occasion Occasion) Target {
	if keeper, ok := t.host.(registrar); ok {
		t.host = keeper.on(occasion)
	}
	return t
}

// A register is a host's list of skills, held under the host's lock.
type register interface {
	commit(present []Installed, removed []skill.Name) error
	settingsLostWith(removed []skill.Name) (file string)
	close()
}

// A Session keeps a host from looking at its skills while they are swapped. A
// host may delete the entry of a folder that it misses, with the user's keys.
// The zero value is the session of a directory that has no register.
type Session struct {
	register register
}

// Begin takes the host's own lock, calling waiting first if the host holds it,
// and reads the host's list of skills. For most targets it does nothing.
func (t Target) Begin(ctx context.Context, waiting func()) (*Session, error) {
	keeper, ok := t.host.(registrar)
	if !ok {
		return &Session{}, nil
	}
	opened, err := keeper.openRegister(ctx, waiting)
	if err != nil {
		return nil, err
	}
	return &Session{opened}, nil
}

// Commit tells the host of the swap. It writes only if something changes, so
// it can be repeated.
func (s *Session) Commit(present []Installed, removed []skill.Name) error {
	if s.register == nil {
		return nil
	}
	return s.register.commit(present, removed)
}

// SettingsLostWith returns the host's file if it holds settings of the user's,
// such as keys, that go when these skills do. Otherwise it returns "".
func (s *Session) SettingsLostWith(removed []skill.Name) string {
	if s.register == nil {
		return ""
	}
	return s.register.settingsLostWith(removed)
}

// Close releases the host's lock. It may be called more than once.
func (s *Session) Close() {
	if s.register != nil {
		s.register.close()
	}
}

// Pending reports whether [Session.Commit] would write, or gives the error that
// [Target.Begin] would. It takes no lock and writes nothing.
func (t Target) Pending(present []Installed) (bool, error) {
	keeper, ok := t.host.(registrar)
	if !ok {
		return false, nil
	}
	return keeper.lagsBehind(present)
}
