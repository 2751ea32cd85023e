package agent

import (
	"context"

	"skillpkg/internal/report"
	"skillpkg/skill"
)

// A registrar is a host that loads only the skills that are in a register.
type registrar interface {
	// openRegister takes the host's own lock, calling waiting first if the host
	// holds it.
	openRegister(ctx context.Context, waiting func()) (Session, error)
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
}

// On returns the target as it serves that command.
func (t Target) On(occasion Occasion) Target {
	if keeper, ok := t.host.(registrar); ok {
		t.host = keeper.on(occasion)
	}
	return t
}

// WarningsAfter is [Target.Warnings] for the skills that a change has written,
// and what the host needs after that change.
func (t Target) WarningsAfter(written []Installed, removed []skill.Name) []report.Note {
	warnings := t.Warnings(written)
	if host, ok := t.host.(reminder); ok {
		warnings = append(warnings, host.reminders(written, removed)...)
	}
	return warnings
}

// A reminder is a host with something to say of a change, even one that writes no skill.
type reminder interface {
	reminders(written []Installed, removed []skill.Name) []report.Note
}

// A Session keeps a host from looking at its skills while they are swapped. A
// host may delete the entry of a folder that it misses, with the user's keys.
type Session interface {
	// SettingsLostWith returns the host's file if it holds settings of the user's,
	// such as keys, that a commit of these skills takes out. Otherwise it returns "".
	SettingsLostWith(present []Installed, removed []skill.Name) string
	// Commit tells the host of the swap, and names each setting of the user's that
	// it replaces. It writes only if something changes, so it can be repeated.
	Commit(present []Installed, removed []skill.Name) ([]report.Note, error)
	// Close releases the host's lock. It may be called more than once.
	Close()
}

// noRegister is the session of a directory whose host keeps no register.
type noRegister struct{}

func (noRegister) SettingsLostWith([]Installed, []skill.Name) string       { return "" }
func (noRegister) Commit([]Installed, []skill.Name) ([]report.Note, error) { return nil, nil }
func (noRegister) Close()                                                  {}

// Begin takes the host's own lock, calling waiting first if the host holds it,
// and reads the host's list of skills. For most targets it does nothing.
func (t Target) Begin(ctx context.Context, waiting func()) (Session, error) {
	keeper, ok := t.host.(registrar)
	if !ok {
		return noRegister{}, nil
	}
	return keeper.openRegister(ctx, waiting)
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
