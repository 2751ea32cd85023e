package agent

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"skillpkg/internal/atomicfs"
	"skillpkg/skill"
)

// A Session keeps a host from looking at its skills while they are swapped.
// QwenPaw deletes the entry of a folder that it misses, with the user's keys.
type Session struct {
	host     qwenPaw
	register *register // nil when the host keeps none
	release  func()
}

// Begin takes the host's own lock, calling waiting first if the host holds it,
// and reads the host's list of skills. For most targets it does nothing.
func (t Target) Begin(ctx context.Context, waiting func()) (*Session, error) {
	q, ok := t.host.(qwenPaw)
	if !ok {
		return &Session{}, nil
	}
	if err := os.MkdirAll(q.workspace, 0o777); err != nil {
		return nil, err
	}
	release, err := atomicfs.Lock(ctx, filepath.Join(q.workspace, registerLock), waiting)
	if err != nil {
		return nil, err
	}
	atomicfs.Sweep(q.registerPath())
	r, err := q.readRegister()
	if err != nil {
		release()
		return nil, err
	}
	return &Session{q, r, release}, nil
}

// Commit tells the host of the swap. It writes only if something changes, so
// it can be repeated.
func (s *Session) Commit(present []Installed, removed []skill.Name) error {
	if s.register == nil {
		return nil
	}
	s.host.drop(s.register, removed)
	s.host.enrol(s.register, present)
	if !s.register.changed {
		return nil
	}
	data, err := s.register.render(time.Now())
	if err != nil {
		return err
	}
	// The file may come to hold the user's keys.
	err = atomicfs.WriteFile(s.host.registerPath(), data, 0o600)
	s.register.changed = err != nil
	return err
}

// SettingsLostWith returns the host's file if it holds settings of the user's,
// such as keys, that go when these skills do. Otherwise it returns "".
func (s *Session) SettingsLostWith(removed []skill.Name) string {
	if s.register != nil && slices.ContainsFunc(removed, func(name skill.Name) bool { return truthy(s.register.entry(string(name)).get("config")) }) {
		return s.host.registerPath()
	}
	return ""
}

// Close releases the host's lock. It may be called more than once.
func (s *Session) Close() {
	if s.release != nil {
		s.release()
		s.release = nil
	}
}

// Pending reports whether [Session.Commit] would write, or gives the error that
// [Target.Begin] would. It takes no lock and writes nothing.
func (t Target) Pending(present []Installed) (bool, error) {
	q, ok := t.host.(qwenPaw)
	if !ok {
		return false, nil
	}
	r, err := q.readRegister()
	if err != nil {
		return false, err
	}
	q.enrol(r, present)
	return r.changed, nil
}
