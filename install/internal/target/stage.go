package target

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"skillpkg/internal/atomicfs"
	"skillpkg/internal/confine"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

// stage lists the moves, and writes and syncs their new folders.
func (tx *transaction) stage(ctx context.Context) error {
	// What a crash left here is ours: a new tree, or one checked before its swap.
	// What will not go is in nobody's way, and is reported at the end.
	_ = tx.cleanUp()
	for _, d := range tx.dirs {
		if !d.movesFolders() {
			continue
		}
		if err := tx.do("make stage", func() error { return tx.listMoves(d) }); err != nil {
			return fmt.Errorf("cannot write to %s: %w", tx.request.shown(d.Path), err)
		}
	}
	arriving := slices.DeleteFunc(slices.Clone(tx.moves), func(m *move) bool { return !m.brings })
	advance := tx.Progress(len(arriving))
	group, writing := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, m := range arriving {
		group.Go(func() error {
			if writing.Err() != nil {
				return writing.Err()
			}
			defer advance()
			return report.About(m.step.name, tx.fill(writing, m))
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return tx.syncStaged(ctx, arriving)
}

// syncStaged comes after every write, so that a block which many files share goes
// to the disk once. Syncing each file as it is written takes half as long again.
func (tx *transaction) syncStaged(ctx context.Context, arriving []*move) error {
	// The files of one stage lie on one file system.
	byStage := map[string][]string{}
	for _, m := range arriving {
		stage := filepath.Dir(m.staged)
		byStage[stage] = append(byStage[stage], m.unsynced...)
	}
	for stage, paths := range byStage {
		if err := tx.do("sync stage", func() error { return atomicfs.SyncAll(ctx, stage, paths) }); err != nil {
			return err
		}
	}
	return nil
}

// listMoves makes a directory's stages. They get a fresh name, since an earlier
// stage may hold files of another user's.
func (tx *transaction) listMoves(d *plannedDir) error {
	name := rand.Text()[:8]
	outer, inner := filepath.Join(d.outerStages(), name), filepath.Join(d.innerStages(), name)
	reaches, err := makeStages(outer, inner)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(d.steps, (*step).parks) {
		if err := atomicfs.MkdirAll(d.parkingDir()); err != nil {
			return err
		}
	}
	liveStage := outer
	if !reaches {
		liveStage = inner
	}
	for _, s := range d.steps {
		for _, m := range movesOf(s, liveStage, outer) {
			if !reaches && m.phase == swapping {
				m.disguise = "." + name
			}
			tx.moves = append(tx.moves, m)
		}
	}
	return nil
}

// makeStages makes the outer stage, and the inner one too if no rename from the
// outer reaches the directory. It finds that out by trying: a bind mount has the
// same device number as its parent, and still refuses.
func makeStages(outer, inner string) (reaches bool, _ error) {
	for _, dir := range []string{filepath.Dir(inner), outer} {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return false, err
		}
	}
	if os.Rename(outer, inner) != nil {
		return false, os.Mkdir(inner, 0o777)
	}
	err := atomicfs.Rename(inner, outer)
	// If this fails, cleaning up tries again.
	_ = os.Remove(filepath.Dir(inner))
	return true, err
}

func (tx *transaction) cleanUp() error {
	var errs []error
	for _, d := range tx.dirs {
		for _, dir := range d.stageDirs() {
			if !confine.Exists(dir) {
				continue
			}
			errs = append(errs, tx.do("clean up", func() error {
				if dir == d.innerStages() {
					removeMainFiles(dir)
				}
				return atomicfs.RemoveAll(dir)
			}))
		}
	}
	return errors.Join(errs...)
}

// removeMainFiles keeps agents from loading the folders below dir while they are
// half deleted. What fails here fails again when they are deleted, and is reported then.
func removeMainFiles(dir string) {
	mounts := atomicfs.Mounts()
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		switch {
		case entry == nil:
		case entry.IsDir() && slices.Contains(mounts, path):
			return fs.SkipDir
		case skill.IsMainFile(entry.Name()):
			_ = os.Remove(path)
		}
		return nil
	})
}
