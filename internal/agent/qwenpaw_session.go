package agent

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"skillpkg/internal/atomicfs"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

// A qwenPawSession is a workspace's skill.json, held under QwenPaw's lock.
type qwenPawSession struct {
	host    qwenPaw
	file    *qwenPawRegister
	release func()
}

// lockPath returns the real path of the file that QwenPaw locks. Locking creates
// it, so a link must not lead that out of the project.
func (q qwenPaw) lockPath() (string, error) {
	return q.bounds.Resolve(filepath.Join(q.workspace, registerLock))
}

func (q qwenPaw) openRegister(ctx context.Context, waiting func()) (Session, error) {
	lockPath, err := q.lockPath()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(q.workspace, 0o777); err != nil {
		return nil, err
	}
	isNew := !exists(lockPath)
	release, err := atomicfs.Lock(ctx, lockPath, waiting)
	if err != nil {
		return nil, err
	}
	if isNew {
		q.handOver(lockPath)
	}
	file, err := q.readRegister()
	if err != nil {
		release()
		return nil, err
	}
	atomicfs.Sweep(q.registerPath())
	return &qwenPawSession{q, file, sync.OnceFunc(release)}, nil
}

// handOver gives a file that we created to the workspace's owner. QwenPaw runs as
// that user, and could not open a file of root's.
func (q qwenPaw) handOver(path string) {
	if workspace, err := os.Stat(q.workspace); err == nil {
		atomicfs.CopyOwner(path, workspace)
	}
}

func (q qwenPaw) on(occasion Occasion) host {
	q.occasion = occasion
	return q
}

func (q qwenPaw) lagsBehind(present []Installed) (bool, error) {
	if _, err := q.lockPath(); err != nil {
		return false, err
	}
	file, err := q.readRegister()
	if err != nil {
		return false, err
	}
	q.drop(file, nil)
	q.enrol(file, present)
	return file.changed, nil
}

func (s *qwenPawSession) Commit(present []Installed, removed []skill.Name) ([]report.Note, error) {
	s.host.drop(s.file, removed)
	s.host.enrol(s.file, present)
	if !s.file.changed {
		return nil, nil
	}
	path, err := s.host.bounds.Resolve(s.host.registerPath())
	if err != nil {
		return nil, err
	}
	data, err := s.file.render(time.Now())
	if err != nil {
		return nil, err
	}
	isNew := !exists(path)
	// The file may come to hold the user's keys.
	if err := atomicfs.WriteFile(path, data, 0o600); err != nil {
		return nil, err
	}
	if isNew {
		s.host.handOver(path)
	}
	replaced := s.file.replaced
	s.file.changed, s.file.replaced = false, nil
	return replaced, nil
}

func (s *qwenPawSession) SettingsLostWith(present []Installed, removed []skill.Name) string {
	removed, dropped := slices.Clone(removed), slices.Clone(s.host.occasion.Dropped)
	for _, installed := range present {
		if installed.ShedsSettings {
			removed, dropped = append(removed, installed.Name), append(dropped, installed.Name)
		}
	}
	for _, name := range removed {
		if truthy(s.file.entry(string(name)).get("config")) {
			return s.host.registerPath()
		}
	}
	for _, name := range dropped {
		if parked, _ := parseObject(s.file.parked.get(string(name))); truthy(parked.get("config")) {
			return s.host.registerPath()
		}
	}
	return ""
}

func (s *qwenPawSession) Close() { s.release() }
