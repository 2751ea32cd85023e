package install

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"skillpkg/internal/atomicfs"
	"skillpkg/skill"
)

// syncsAtOnce lets the file system put many syncs into one commit of its journal.
const syncsAtOnce = 64

// stageDirs returns where new trees wait. The second place serves a target that
// is a mount point; the trees lie too deep in it for a host to load them.
func (t *target) stageDirs() []string {
	return []string{filepath.Join(workDirOf(t.Dir), "stage"), filepath.Join(t.Dir, workFolder+"-stage")}
}

// stagedPath goes by number, so that no name can clash with another's aside.
func stagedPath(stage string, index int) string { return filepath.Join(stage, strconv.Itoa(index)) }

// stage writes and syncs the new trees beside their targets.
func (tx *transaction) stage(ctx context.Context) error {
	// What a crash left here is ours: a new tree, or one checked before its swap.
	// What will not go is in nobody's way, and is reported at the end.
	_ = tx.cleanUp()
	var trees []stagedTree
	for _, t := range tx.targets {
		if t.changesFolders() {
			if err := tx.do("make stage", func() error { return tx.makeStage(t) }); err != nil {
				return fmt.Errorf("cannot write to %s: %w", tx.run.shown(t.Dir), err)
			}
		}
		for i, s := range t.steps {
			if s.action == write {
				trees = append(trees, stagedTree{s, stagedPath(tx.stages[t], i)})
			}
		}
	}
	advance := tx.run.progress("Writing", len(trees))
	group, writing := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, tree := range trees {
		group.Go(func() error {
			defer advance()
			return about(tree.name, tx.writeTree(writing, tree))
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return tx.syncTrees(ctx, trees)
}

// A stagedTree is a step's new files, in the folder where they wait.
type stagedTree struct {
	*step
	dir string
}

// syncTrees comes after every write, so that a block which many files share goes
// to the disk once. Syncing each file as it is written takes half as long again.
func (tx *transaction) syncTrees(ctx context.Context, trees []stagedTree) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(syncsAtOnce)
	start := func(tree stagedTree, operation, name string, sync func(string) error) {
		group.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return about(tree.name, tx.do(operation, func() error { return sync(filepath.Join(tree.dir, name)) }))
		})
	}
	for _, tree := range trees {
		for _, file := range tree.files {
			start(tree, "sync file", file.Path, atomicfs.SyncFile)
		}
		for _, folder := range foldersOf(tree.files) {
			start(tree, "sync folder", folder, atomicfs.SyncDir)
		}
	}
	return group.Wait()
}

// makeStage finds out by trying whether a rename reaches the target: a bind
// mount has the same device number as its parent, and still refuses. The stage
// gets a fresh name, since an earlier one may hold files of another user's.
func (tx *transaction) makeStage(t *target) error {
	name := rand.Text()[:8]
	beside, inside := filepath.Join(t.stageDirs()[0], name), filepath.Join(t.stageDirs()[1], name)
	if err := os.MkdirAll(filepath.Dir(inside), 0o777); err != nil {
		return err
	}
	if err := os.MkdirAll(beside, 0o777); err != nil {
		return err
	}
	if os.Rename(beside, inside) != nil {
		tx.stages[t] = inside
		return os.Mkdir(inside, 0o777)
	}
	tx.stages[t] = beside
	err := atomicfs.Rename(inside, beside)
	// If this fails, cleaning up tries again.
	_ = os.Remove(filepath.Dir(inside))
	return err
}

func (tx *transaction) writeTree(ctx context.Context, staged stagedTree) error {
	tree, ok := tx.run.trees.get(staged.want.Tree)
	if !ok {
		return errTreeLost
	}
	if err := tx.do("make folder", func() error { return os.Mkdir(staged.dir, 0o777) }); err != nil {
		return err
	}
	root, err := os.OpenRoot(staged.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, folder := range foldersOf(staged.files)[1:] {
		if err := tx.do("make folder", func() error { return root.Mkdir(folder, 0o777) }); err != nil {
			return err
		}
	}
	for i, file := range tree.Files() {
		err := tx.do("write file", func() (err error) {
			staged.files[i].Stamp, err = writeFile(root, file)
			return err
		})
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// foldersOf lists a tree's folders, from "." downwards.
func foldersOf(files []stamped) []string {
	folders := []string{"."}
	for _, file := range files {
		for folder := path.Dir(file.Path); folder != "."; folder = path.Dir(folder) {
			folders = append(folders, folder)
		}
	}
	slices.Sort(folders[1:])
	return slices.Compact(folders)
}

// writeFile dates the file back, so that any later change alters its stamp and
// the very next install need not hash it.
func writeFile(root *os.Root, file skill.File) (stamp string, err error) {
	mode := fs.FileMode(0o644)
	if file.Executable {
		mode = 0o755
	}
	out, err := root.OpenFile(file.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, out.Close()) }()
	if _, err := out.Write(file.Data); err != nil {
		return "", err
	}
	// Where dates cannot be set, the file goes without a stamp.
	dated := root.Chtimes(file.Path, time.Time{}, time.Now().Add(-2*settleTime)) == nil
	info, err := out.Stat()
	if err != nil || !dated {
		return "", err
	}
	return atomicfs.Stamp(info), nil
}

func (tx *transaction) cleanUp() error {
	var errs []error
	for _, t := range tx.targets {
		for _, dir := range t.stageDirs() {
			if exists(dir) {
				errs = append(errs, tx.do("clean up", func() error { return atomicfs.RemoveAll(dir) }))
			}
		}
	}
	return errors.Join(errs...)
}
