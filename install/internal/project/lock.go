package project

import (
	"errors"
	"fmt"

	"skillpkg/install/internal/target"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A storedLock is the lock on disk.
type storedLock struct {
	// lock is empty where there is none, or where err says why it cannot be read.
	lock *lockfile.Lock
	err  error
	// otherSide is set if the file holds a git conflict whose sides can be merged.
	otherSide map[skill.Name]lockfile.Entry
}

// EmptyLock returns a lock that pins nothing.
func EmptyLock() *lockfile.Lock { return &lockfile.Lock{Skills: map[skill.Name]lockfile.Entry{}} }

func parseLock(data []byte, readErr error, manifest *lockfile.Manifest) storedLock {
	if readErr != nil || data == nil {
		return storedLock{lock: EmptyLock(), err: readErr}
	}
	lock, err := lockfile.ParseLock(data)
	if err == nil {
		return storedLock{lock: lock}
	}
	if !errors.Is(err, lockfile.ErrConflict) {
		return storedLock{lock: EmptyLock(), err: err}
	}
	ours, theirs, sidesErr := lockfile.ParseConflict(data)
	if sidesErr != nil {
		return storedLock{lock: EmptyLock(), err: sidesErr}
	}
	both := storedLock{lock: ours, err: err, otherSide: map[skill.Name]lockfile.Entry{}}
	for name, other := range theirs.Skills {
		entry, inBoth := ours.Skills[name]
		// A patch is merged from the files that it was made for.
		patch := manifest.Options[name].Patch
		switch {
		case !inBoth:
			ours.Skills[name] = other
		case entry.Patch != patch && other.Patch == patch:
			ours.Skills[name], both.otherSide[name] = other, entry
		default:
			both.otherSide[name] = other
		}
	}
	return both
}

// Lock returns the stored lock, or why it cannot be used. A project that wants no
// skill needs none, and then the lock is empty.
func (s *State) Lock() (*lockfile.Lock, error) {
	stored := s.lock()
	if stored.err == nil && s.lockData == nil && len(s.Manifest.Skills) > 0 {
		return nil, ErrNoLock
	}
	return stored.lock, stored.err
}

// ErrNoLock reports that a lock is needed where there is none.
var ErrNoLock = Stale("there is no " + lockfile.LockName)

// HasLock reports whether there is a lock's file.
func (s *State) HasLock() bool { return s.lockData != nil }

// Locked returns what is known to be locked, which is nothing if the lock is missing
// or cannot be read. Of a git conflict it has one side of each skill.
func (s *State) Locked() *lockfile.Lock { return s.lock().lock }

// OtherSide returns the entries of a conflicted lock that [State.Locked] lacks. It is nil
// for any other lock, and the error is set for one from which no new lock can be made.
func (s *State) OtherSide() (map[skill.Name]lockfile.Entry, error) {
	stored := s.lock()
	if stored.otherSide != nil {
		return stored.otherSide, nil
	}
	return nil, stored.err
}

// IsConflicted reports a lock with git's conflict markers, whose sides can be merged.
func (s *State) IsConflicted() bool { return s.lock().otherSide != nil }

// IsContested reports a skill on which the sides of a conflicted lock differ.
func (s *State) IsContested(name skill.Name) bool {
	other, inBoth := s.lock().otherSide[name]
	return inBoth && !other.SameContent(s.Locked().Skills[name])
}

// Stale reports a lock that may not be changed and does not fit.
func Stale(reasons ...string) error {
	return report.Failure(report.Stale, report.List("the lock is missing or stale", reasons),
		report.Run[string]("run", "install").Then(" without --locked"+andCommit))
}

// NotInManifest reports a locked request that asks for more than the manifest has.
func NotInManifest(what string) error {
	return report.Wrap(report.Stale, Stale("the manifest does not have "+what), report.Drop("", "--locked", "--frozen").Then(andCommit))
}

const andCommit = ", and commit " + lockfile.ManifestName + " and " + lockfile.LockName

// LockFile returns the change that stores a lock. One whose meaning has not
// changed keeps its bytes. The unsettled skills keep both sides of their conflict,
// since either alone would lose a branch's work.
func (s *State) LockFile(lock *lockfile.Lock, unsettled []skill.Name) (target.File, error) {
	file := target.File{Path: s.Path(lockfile.LockName), Old: s.lockData, New: s.lockData}
	if stored := s.lock(); s.HasLock() && stored.err == nil && lock.Means(stored.lock) {
		return file, nil
	}
	data := lock.Bytes()
	// Such as one past the size limit, which every later command would refuse.
	if _, err := lockfile.ParseLock(data); err != nil {
		return file, fmt.Errorf("the new lock could not be read back, so it is not written: %s", err.Error())
	}
	file.New = data
	if len(unsettled) > 0 {
		other := lock.Clone()
		for _, name := range unsettled {
			other.Skills[name] = s.lock().otherSide[name]
		}
		file.New = lockfile.ConflictBytes(lock, other)
	}
	file.New = s.abbreviated(file.New)
	return file, nil
}
