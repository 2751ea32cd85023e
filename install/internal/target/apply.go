package target

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"skillpkg/internal/agent"
	"skillpkg/internal/atomicfs"
	"skillpkg/internal/confine"
	"skillpkg/internal/report"
)

// A Commit holds what a transaction needs beside its plan. Each function may be nil.
type Commit struct {
	// Files are replaced in their order, after the folders have been swapped.
	Files []File
	// Journal is set if Files are of no use unless all of them change. It is the
	// path of a file outside the project, from which [Recover] finishes the job.
	Journal string
	// Bounds are where the paths of Files may lead.
	Bounds confine.Bounds
	// ArchiveDir receives what is displaced. It should lie where neither cleaning
	// the cache nor deleting the project reaches it.
	ArchiveDir string
	// Remember notes the project's directories. It is called before any of them
	// is written to, and again with done set once the change is complete.
	Remember func(done bool) error
	// Warn receives what the user should hear at once.
	Warn func(message string)
	// Progress is told how many folders will be written, and returns the
	// function to call after each, from any goroutine.
	Progress func(total int) (advance func())
	// Fault is called before each file operation, so that a test can fail it.
	Fault func(operation string) error
}

// A Result is what a transaction has to report, even one that failed.
type Result struct {
	// Archives hold displaced and parked edits, the kept files of a skill that is
	// removed or disabled, packages that could not stay, and a host's settings.
	Archives []string
	// Warnings are the hosts'.
	Warnings []report.Note
	// Leftover says why old files could not be deleted. Nothing uses them.
	Leftover error
}

// A transaction applies a plan to the directories that have something to change.
type transaction struct {
	Commit
	request *Request
	dirs    []*plannedDir
	// placed are the files in which a placement changes.
	placed   []*placedFile
	result   Result
	moves    []*move
	sessions map[*plannedDir]agent.Session
	// safetyCopies are archives of edits that are of use only until their patch is written.
	safetyCopies []string
	// undo and release are run backwards.
	undo    []func() error
	release []func()
}

// Apply makes the plan's changes. If it fails, every skill and file is as it
// was, unless the error says what is left to the next install. If it is killed,
// each skill is wholly old or wholly new. It fails with [ErrChanged] if the plan
// is outdated. The caller must hold the project's lock.
func (p *Plan) Apply(ctx context.Context, commit Commit) (Result, error) {
	tx := &transaction{Commit: commit.withDefaults(), request: &p.request, sessions: map[*plannedDir]agent.Session{}}
	for _, d := range p.dirs {
		if d.hasWork() {
			tx.dirs = append(tx.dirs, d)
		} else {
			tx.result.Warnings = append(tx.result.Warnings, d.Host.WarningsAfter(nil, nil)...)
		}
	}
	tx.placed = slices.DeleteFunc(slices.Clone(p.placed), func(file *placedFile) bool { return !file.Changes() })
	if len(tx.dirs) == 0 && len(tx.changingFiles()) == 0 {
		return tx.result, tx.Remember(true)
	}
	defer func() {
		for _, release := range slices.Backward(tx.release) {
			release()
		}
	}()
	err := tx.carryOut(ctx)
	return tx.result, err
}

func (c Commit) withDefaults() Commit {
	if c.Remember == nil {
		c.Remember = func(bool) error { return nil }
	}
	if c.Warn == nil {
		c.Warn = func(string) {}
	}
	if c.Progress == nil {
		c.Progress = func(int) func() { return func() {} }
	}
	if c.Fault == nil {
		c.Fault = func(string) error { return nil }
	}
	return c
}

func (tx *transaction) carryOut(ctx context.Context) error {
	if err := tx.lock(ctx); err != nil {
		return err
	}
	if err := tx.recoverAsides(ctx); err != nil {
		return err
	}
	if err := tx.prepare(ctx); err != nil {
		return tx.rollBack(err)
	}
	// From here on an interrupt waits: finishing is as quick as undoing.
	if err := tx.commit(); err != nil {
		return tx.rollBack(err)
	}
	return tx.finish()
}

func (tx *transaction) rollBack(cause error) error {
	for _, undo := range slices.Backward(tx.undo) {
		if err := undo(); err != nil {
			return errors.Join(cause, fmt.Errorf("it could not all be undone, and the next install mends the rest: %w", err))
		}
	}
	return errors.Join(cause, tx.cleanUp())
}

// do runs one file operation, unless a test makes it fail.
func (tx *transaction) do(name string, operation func() error) error {
	if err := tx.Fault(name); err != nil {
		return err
	}
	return operation()
}

// onFailure notes the file operation that undoes the last one.
func (tx *transaction) onFailure(name string, operation func() error) {
	tx.undo = append(tx.undo, func() error { return tx.do(name, operation) })
}

// lock takes each directory's lock, and checks that the plan still starts from
// what is on disk.
func (tx *transaction) lock(ctx context.Context) error {
	planned := slices.Clone(tx.Files)
	for _, file := range tx.placed {
		planned = append(planned, file.File)
	}
	for _, file := range planned {
		if _, err := tx.Bounds.Resolve(file.Path); err != nil {
			return err
		}
	}
	for _, d := range tx.dirs {
		if err := tx.do("make work folder", d.makeWorkDir); err != nil {
			return fmt.Errorf("cannot write beside %s: %w", tx.request.shown(d.Path), err)
		}
		if err := tx.do("lock target", func() error { return tx.lockDir(ctx, d) }); err != nil {
			return err
		}
		planned = append(planned, File{Path: d.statePath(), Old: d.stateData})
	}
	for _, file := range planned {
		if err := file.checkUnchanged(); err != nil {
			return err
		}
	}
	return tx.do("sweep", func() error {
		for _, file := range planned {
			atomicfs.Sweep(file.Path)
		}
		return nil
	})
}

func (d *plannedDir) makeWorkDir() error {
	// The links were looked at when the plan was made, which may be long ago.
	if err := d.checkNoLinks(); err != nil {
		return err
	}
	if err := os.MkdirAll(d.workDir(), 0o777); err != nil {
		return err
	}
	ignoreFile := filepath.Join(filepath.Dir(d.workDir()), ".gitignore")
	if confine.Exists(ignoreFile) {
		return nil
	}
	return atomicfs.WriteUnsynced(ignoreFile, []byte("*\n"), 0o666)
}

func (tx *transaction) lockDir(ctx context.Context, d *plannedDir) error {
	waiting := func() { tx.Warn("waiting for another skillpkg in " + tx.request.shown(d.Path)) }
	release, err := atomicfs.Lock(ctx, d.lockPath(), waiting)
	if err != nil {
		return err
	}
	tx.release = append(tx.release, release)
	return nil
}

func (tx *transaction) lockHost(ctx context.Context, d *plannedDir) error {
	waiting := func() { tx.Warn("waiting for the host that owns " + tx.request.shown(d.Path)) }
	session, err := d.Host.Begin(ctx, waiting)
	if err != nil {
		return err
	}
	tx.sessions[d] = session
	tx.release = append(tx.release, session.Close)
	return nil
}

// prepare does all that can fail slowly, and changes no skill.
func (tx *transaction) prepare(ctx context.Context) error {
	if err := tx.stage(ctx); err != nil {
		return err
	}
	for _, m := range tx.moves {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err := errors.Join(tx.archiveWhatIsLost(m), tx.makeSafetyCopy(m)); err != nil {
			return report.About(m.step.name, fmt.Errorf("its local files could not be saved, so they stay: %w", err))
		}
	}
	for _, file := range tx.placed {
		if err := tx.archivePlaced(file); err != nil {
			return fmt.Errorf("%s could not be saved, so it stays: %w", tx.request.shown(file.Path), err)
		}
	}
	for _, d := range tx.dirs {
		if err := tx.dropStrangeBytecode(d); err != nil {
			return err
		}
	}
	// After a crash the manifest may not lead to a directory that was written to.
	if err := tx.do("remember", func() error { return tx.Remember(false) }); err != nil {
		return err
	}
	// Hosts are kept waiting for as short a time as can be.
	for _, d := range tx.dirs {
		if err := tx.do("lock host", func() error { return tx.lockHost(ctx, d) }); err != nil {
			return err
		}
		if err := tx.archiveSettings(d); err != nil {
			return fmt.Errorf("the host's settings could not be saved, so nothing is removed: %w", err)
		}
	}
	return ctx.Err()
}

func (tx *transaction) commit() error {
	// Every intent comes before any swap, so that on a full disk undoing the
	// swaps never waits for a write.
	for _, d := range tx.dirs {
		if err := tx.recordIntent(d); err != nil {
			return err
		}
	}
	if err := tx.writeJournal(); err != nil {
		return err
	}
	if err := tx.swapAll(); err != nil {
		return err
	}
	return tx.replaceFiles()
}

func (tx *transaction) recordIntent(d *plannedDir) error {
	if !d.changes() {
		return nil
	}
	intent, err := d.intent().bytes()
	if err != nil {
		return err
	}
	return tx.replaceFile(File{Path: d.statePath(), Old: d.stateData, New: intent})
}

// finish tells the hosts and records the result. The change has been made by
// now, so a failure here is left for the next install to mend.
func (tx *transaction) finish() error {
	var errs []error
	if tx.Journal != "" {
		errs = append(errs, tx.do("discard journal", func() error { return discardJournal(tx.Journal) }))
	}
	for _, path := range tx.safetyCopies {
		errs = append(errs, tx.do("discard archive", func() error { return os.Remove(path) }))
	}
	for _, d := range tx.dirs {
		errs = append(errs, tx.finishDir(d))
		for _, s := range d.steps {
			errs = append(errs, tx.trackParked(s))
		}
	}
	// A skill that ran as another user leaves files that only that user can delete.
	tx.result.Leftover = tx.cleanUp()
	err := errors.Join(errs...)
	if err == nil {
		err = tx.do("remember", func() error { return tx.Remember(true) })
	}
	if err != nil {
		return &UnfinishedError{err}
	}
	return nil
}

func (tx *transaction) finishDir(d *plannedDir) error {
	err := tx.do("tell host", func() error {
		replaced, err := tx.sessions[d].Commit(d.present(), d.removed())
		tx.result.Warnings = append(tx.result.Warnings, replaced...)
		return err
	})
	if err != nil {
		return err
	}
	final, err := d.result().bytes()
	if err != nil {
		return err
	}
	if err := tx.do("record state", func() error { return atomicfs.WriteFile(d.statePath(), final, 0o666) }); err != nil {
		return err
	}
	tx.result.Warnings = append(tx.result.Warnings, d.Host.WarningsAfter(d.written(), d.removed())...)
	return nil
}
