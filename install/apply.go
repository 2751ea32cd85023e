package install

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"skillpkg/internal/agent"
	"skillpkg/internal/atomicfs"
	"skillpkg/internal/cache"
	"skillpkg/skill"
)

// Apply makes the plan's changes, using no network. If it fails, every skill,
// the manifest and the lock are as they were, unless the error says what is left
// to the next install. If it is killed, each skill is wholly old or wholly new.
// It fails with [ErrChanged] if the plan is outdated.
func (plan *Plan) Apply(ctx context.Context) error {
	release, err := plan.run.lockProject(ctx)
	if err != nil {
		return err
	}
	defer release()
	return plan.apply(ctx)
}

// A transaction applies a plan to the targets that have something to change.
type transaction struct {
	*Plan
	targets  []*target
	stages   map[*target]string
	sessions map[*target]*agent.Session
	// undo and release are run backwards.
	undo    []func() error
	release []func()
}

func (plan *Plan) apply(ctx context.Context) error {
	tx := &transaction{Plan: plan, stages: map[*target]string{}, sessions: map[*target]*agent.Session{}}
	defer func() {
		for _, release := range slices.Backward(tx.release) {
			release()
		}
	}()
	for _, t := range plan.targets {
		if t.hasWork() {
			tx.targets = append(tx.targets, t)
		}
	}
	if len(tx.targets) > 0 || plan.WritesManifest || plan.WritesLock {
		return tx.carryOut(ctx)
	}
	return plan.remember(true)
}

func (t *target) hasWork() bool {
	if pending, _ := t.Pending(t.present()); pending || t.changesFolders() {
		return true
	}
	// Bookkeeping can wait: a read-only image with the right skills is installed.
	return (t.stateChanges() || slices.ContainsFunc(t.stageDirs(), exists)) && !atomicfs.ReadOnly(workDirOf(t.Dir))
}

func (t *target) changesFolders() bool { return slices.ContainsFunc(t.steps, (*step).changesFolder) }

// present lists the skills that the target has afterwards, for its host.
func (t *target) present() []agent.Installed {
	var skills []agent.Installed
	for _, s := range t.steps {
		if s.want.Tree != "" && s.action != leave && s.action != refuse {
			skills = append(skills, agent.Installed{Name: s.name, Dir: s.found.path, Upgraded: s.action == write && s.found.exists, New: s.isNew()})
		}
	}
	return skills
}

func (tx *transaction) carryOut(ctx context.Context) error {
	if err := tx.lock(ctx); err != nil {
		return err
	}
	err := tx.prepare(ctx)
	if err == nil {
		// From here on an interrupt waits: finishing is as quick as undoing.
		err = tx.commit()
	}
	if err != nil {
		for _, undo := range slices.Backward(tx.undo) {
			if undoErr := undo(); undoErr != nil {
				return errors.Join(err, fmt.Errorf("it could not all be undone, and the next install mends the rest: %w", undoErr))
			}
		}
		return errors.Join(err, tx.cleanUp())
	}
	return tx.finish()
}

// do runs one file operation, unless a test makes it fail.
func (tx *transaction) do(name string, operation func() error) error {
	if fault := tx.run.fault; fault != nil {
		if err := fault(name); err != nil {
			return err
		}
	}
	return operation()
}

// onFailure notes the file operation that undoes the last one.
func (tx *transaction) onFailure(name string, operation func() error) {
	tx.undo = append(tx.undo, func() error { return tx.do(name, operation) })
}

// lock takes each target's lock, and checks that the plan still starts from
// what is on disk.
func (tx *transaction) lock(ctx context.Context) error {
	r := tx.run
	planned := map[string][]byte{r.ManifestPath(): r.manifestData, r.lockPath(): r.lockData}
	for _, t := range tx.targets {
		if err := tx.do("make work folder", t.makeWorkDir); err != nil {
			return fmt.Errorf("cannot write beside %s: %w", r.shown(t.Dir), err)
		}
		if err := tx.do("lock target", func() error { return tx.lockTarget(ctx, t) }); err != nil {
			return err
		}
		planned[t.statePath()] = t.stateData
	}
	for path, then := range planned {
		now, err := readIfPresent(path)
		if err != nil {
			return err
		}
		if !bytes.Equal(now, then) {
			return ErrChanged
		}
	}
	return tx.do("sweep", func() error {
		for path := range planned {
			atomicfs.Sweep(path)
		}
		return nil
	})
}

func (tx *transaction) lockTarget(ctx context.Context, t *target) error {
	r := tx.run
	release, err := atomicfs.Lock(ctx, t.lockPath(), func() { r.options.Warn("waiting for another skillpkg in " + r.shown(t.Dir)) })
	if err == nil {
		tx.release = append(tx.release, release)
	}
	return err
}

func (tx *transaction) lockHost(ctx context.Context, t *target) error {
	r := tx.run
	session, err := t.Begin(ctx, func() { r.options.Warn("waiting for the host that owns " + r.shown(t.Dir)) })
	if err == nil {
		tx.sessions[t], tx.release = session, append(tx.release, session.Close)
	}
	return err
}

func (t *target) makeWorkDir() error {
	if err := os.MkdirAll(workDirOf(t.Dir), 0o777); err != nil {
		return err
	}
	if ignore := filepath.Join(filepath.Dir(workDirOf(t.Dir)), ".gitignore"); !exists(ignore) {
		return atomicfs.WriteUnsynced(ignore, []byte("*\n"), 0o666)
	}
	return nil
}

// prepare does all that can fail slowly, and changes no skill.
func (tx *transaction) prepare(ctx context.Context) error {
	if err := tx.stage(ctx); err != nil {
		return err
	}
	for _, t := range tx.targets {
		for _, s := range t.steps {
			if err := tx.archiveIfForced(s); err != nil {
				return about(s.name, fmt.Errorf("its local files could not be saved, so they stay: %w", err))
			}
		}
	}
	// After a crash the manifest may not lead to a directory that was written to.
	if err := tx.do("remember", func() error { return tx.remember(false) }); err != nil {
		return err
	}
	// Hosts are kept waiting for as short a time as can be.
	for _, t := range tx.targets {
		if err := tx.do("lock host", func() error { return tx.lockHost(ctx, t) }); err != nil {
			return err
		}
		if err := tx.archiveSettings(t); err != nil {
			return fmt.Errorf("the host's settings could not be saved, so nothing is removed: %w", err)
		}
	}
	return ctx.Err()
}

func (tx *transaction) commit() error {
	r := tx.run
	changing := slices.DeleteFunc(slices.Clone(tx.targets), func(t *target) bool { return !t.changesFolders() })
	// Every intent comes before any swap, so that on a full disk undoing the
	// swaps never waits for a write.
	for _, phase := range []func(*target) error{tx.recordIntent, tx.swapAll} {
		for _, t := range changing {
			if err := phase(t); err != nil {
				return err
			}
		}
	}
	if tx.WritesManifest {
		if err := tx.do("make project", func() error { return os.MkdirAll(r.dir, 0o777) }); err != nil {
			return err
		}
		if err := tx.replaceFile(r.ManifestPath(), r.manifestData, r.draftData); err != nil {
			return err
		}
	}
	if tx.WritesLock {
		return tx.replaceFile(r.lockPath(), r.lockData, tx.Lock.Bytes())
	}
	return nil
}

// replaceFile writes a file so that it can be undone. Old is nil if there is none.
func (tx *transaction) replaceFile(path string, old, data []byte) error {
	// A write that fails at its last sync has replaced the file all the same.
	tx.onFailure("restore "+filepath.Base(path), func() error {
		switch now, err := readIfPresent(path); {
		case err != nil || now == nil || old != nil && bytes.Equal(now, old):
			return err
		case old == nil:
			return os.Remove(path)
		}
		return atomicfs.WriteFile(path, old, 0o666)
	})
	return tx.do("write "+filepath.Base(path), func() error { return atomicfs.WriteFile(path, data, 0o666) })
}

func (tx *transaction) recordIntent(t *target) error {
	intent, err := t.stateAfter(false).bytes()
	if err != nil {
		return err
	}
	return tx.replaceFile(t.statePath(), t.stateData, intent)
}

func (tx *transaction) swapAll(t *target) error {
	// The intent may be taken back only when the swaps back are on the disk.
	sync := func() error { return atomicfs.SyncDir(t.Dir) }
	tx.onFailure("sync target", sync)
	for i, s := range t.steps {
		if !s.changesFolder() {
			continue
		}
		if err := tx.swap(s, stagedPath(tx.stages[t], i)); err != nil {
			return about(s.name, err)
		}
	}
	return tx.do("sync target", sync)
}

// swap puts the staged folder in place, and whatever stood there in the stage.
func (tx *transaction) swap(s *step, staged string) error {
	live := s.found.path
	forth, back := func() error { return atomicfs.Swap(staged, live) }, func() error { return atomicfs.Swap(staged, live) }
	in, out := func() error { return atomicfs.Rename(staged, live) }, func() error { return atomicfs.Rename(live, staged) }
	switch {
	case s.action == remove:
		forth, back = out, in
	case !s.found.exists && exists(live):
		return ErrChanged
	case !s.found.exists:
		forth, back = in, out
	}
	// Looking before the swap keeps an edit safe from a crash, and looking after
	// it closes the moment in between.
	if err := s.checkUnchanged(live); err != nil {
		return err
	}
	switch err := tx.do("swap", forth); {
	case errors.Is(err, syscall.EXDEV):
		return fmt.Errorf("%s cannot be moved in one step, as when it is part of a container's image: move it away, and run the command again: %w", tx.run.shown(live), syscall.EXDEV)
	case err != nil:
		return err
	}
	tx.undo = append(tx.undo, func() error {
		if err := tx.do("swap back", back); err != nil {
			return errors.Join(err, tx.rescue(s.name, staged, s.found.files))
		}
		return tx.rescue(s.name, staged, s.files)
	})
	return s.checkUnchanged(staged)
}

func (s *step) checkUnchanged(path string) error {
	if !s.found.exists {
		return nil
	}
	now, err := inspect(path, s.found.files)
	if err == nil && (!now.exists || now.sum != s.found.sum) {
		return ErrChanged
	}
	return err
}

// finish tells the hosts and records the result. The change has been made by
// now, so a failure here is left for the next install to mend.
func (tx *transaction) finish() error {
	r := tx.run
	if tx.WritesManifest {
		r.manifestData, r.manifest = r.draftData, r.draft
	}
	var errs []error
	for _, t := range tx.targets {
		errs = append(errs, tx.finishTarget(t))
	}
	// A skill that ran as another user leaves files that only that user can delete.
	if err := tx.cleanUp(); err != nil {
		tx.warn("", fmt.Sprintf("old files could not be deleted: %v", err), "delete them yourself: nothing uses them")
	}
	err := errors.Join(errs...)
	if err == nil {
		err = tx.do("remember", func() error { return tx.remember(true) })
	}
	if err != nil {
		return fmt.Errorf("the skills are in place, but the next install must finish the job: %w", err)
	}
	return nil
}

// removed lists the skills that the target loses, for its host.
func (t *target) removed() (names []skill.Name) {
	for _, s := range t.steps {
		if s.action == remove || s.action == forget && s.before.Owner != "" {
			names = append(names, s.name)
		}
	}
	return names
}

func (tx *transaction) finishTarget(t *target) error {
	present := t.present()
	if err := tx.do("tell host", func() error { return tx.sessions[t].Commit(present, t.removed()) }); err != nil {
		return err
	}
	final, err := t.stateAfter(true).bytes()
	if err != nil {
		return err
	}
	if err := tx.do("record state", func() error { return atomicfs.WriteFile(t.statePath(), final, 0o666) }); err != nil {
		return err
	}
	written := slices.DeleteFunc(present, func(installed agent.Installed) bool {
		return !slices.ContainsFunc(t.steps, func(s *step) bool { return s.name == installed.Name && s.action == write })
	})
	if len(written) > 0 {
		for _, warning := range t.Warnings(written) {
			tx.warn(warning.Skill, warning.Message, warning.Fix)
		}
	}
	return nil
}

// remember notes the project's directories, for pruning them once they are
// dropped, and the project itself, for pruning the cache. The dropped ones are
// forgotten only when the plan is done.
func (plan *Plan) remember(done bool) error {
	r := plan.run
	record, _ := cache.Load[projectRecord](r.cache, cache.Projects, r.dir)
	if record.Dir = r.dir; done && !r.request.LockOnly {
		record.Targets = nil
	}
	for _, t := range plan.targets {
		if !t.dropped && !slices.Contains(record.Targets, t.Dir) {
			record.Targets = append(record.Targets, t.Dir)
		}
	}
	return cache.Store(r.cache, cache.Projects, r.dir, record)
}
