package target

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"skillpkg/internal/atomicfs"
	"skillpkg/skill"
)

// A builder puts a move's new folder together in the stage.
type builder struct {
	tx   *transaction
	move *move
	root *os.Root
	// made holds the folders that exist.
	made map[string]bool
}

// fill writes the shipped files that the new folder needs, and carries the
// user's over from the old one.
func (tx *transaction) fill(ctx context.Context, m *move) error {
	if err := tx.do("make folder", func() error { return os.Mkdir(m.staged, 0o777) }); err != nil {
		return err
	}
	if err := mendMode(m.staged); err != nil {
		return err
	}
	root, err := os.OpenRoot(m.staged)
	if err != nil {
		return err
	}
	defer root.Close()
	m.unsynced = append(m.unsynced, m.staged)
	b := &builder{tx: tx, move: m, root: root, made: map[string]bool{".": true}}
	if err := b.writeShipped(ctx, m.step.shippedToWrite()); err != nil {
		return err
	}
	// A host that runs as the old folder's owner must still be able to write in it.
	if old, err := os.Lstat(m.step.found.path); err == nil {
		atomicfs.CopyOwnerBelow(root, old)
	}
	return b.carry(ctx, m.step.pathsToCarry())
}

// shippedToWrite lists the wanted files that the new folder does not get from the old.
func (s *step) shippedToWrite() []stamped {
	switch {
	case s.action == park:
		return nil
	case s.shedsKept():
		return slices.Clone(s.files)
	case s.action == write:
		return slices.Concat(s.found.unkept(s.files), s.found.lacksKept(s.files))
	}
	return s.found.lacksKept(s.wanted)
}

// pathsToCarry lists what the new folder gets from the old.
func (s *step) pathsToCarry() []string {
	if s.shedsKept() {
		return nil
	}
	if s.action != write && !s.forced {
		return []string{"."}
	}
	staying, _ := s.packages()
	if s.action == park {
		for _, list := range s.found.ignoreLists() {
			staying = append(staying, list.Path)
		}
	}
	return slices.Concat(s.found.kept, staying)
}

func (b *builder) writeShipped(ctx context.Context, files []stamped) error {
	if len(files) == 0 {
		return nil
	}
	s := b.move.step
	tree, ok := b.tx.request.Trees.Tree(s.want.Tree)
	if !ok {
		return ErrTreeLost
	}
	for _, listed := range files {
		file, ok := tree.File(listed.Path)
		if !ok {
			return ErrTreeLost
		}
		if err := b.makeFolder(path.Dir(file.Path)); err != nil {
			return err
		}
		err := b.tx.do("write file", func() error {
			stamp, err := writeFile(b.root, b.nameInStage(file.Path), file)
			s.setStamp(file.Path, stamp)
			return err
		})
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func (s *step) setStamp(name, stamp string) {
	at, listed := slices.BinarySearchFunc(s.files, name, func(file stamped, name string) int { return cmp.Compare(file.Path, name) })
	if listed {
		s.files[at].Stamp = stamp
	}
}

// nameInStage returns the name under which to create a file, and notes it for syncing.
func (b *builder) nameInStage(name string) string {
	m := b.move
	if m.disguise != "" && skill.IsMainFile(path.Base(name)) {
		m.disguised = append(m.disguised, name)
		name += m.disguise
	}
	m.unsynced = append(m.unsynced, filepath.Join(m.staged, name))
	return name
}

// reveal gives each SKILL.md its name, when the folder is whole and about to be swapped.
func (m *move) reveal() error {
	for _, name := range m.disguised {
		location := filepath.Join(m.staged, name)
		if err := atomicfs.Rename(location+m.disguise, location); err != nil {
			return err
		}
		if err := atomicfs.SyncDir(filepath.Dir(location)); err != nil {
			return err
		}
	}
	return nil
}

// makeFolder makes a folder and those above it.
func (b *builder) makeFolder(name string) error {
	if b.made[name] {
		return nil
	}
	if err := b.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	if err := b.tx.do("make folder", func() error { return b.root.Mkdir(name, 0o777) }); err != nil {
		return err
	}
	b.made[name] = true
	location := filepath.Join(b.move.staged, name)
	b.move.unsynced = append(b.move.unsynced, location)
	return mendMode(location)
}

// usable returns a mode without the damage of an odd umask. The umask decides
// who may read a file, but its owner can always read and write it, and whoever
// can read a script or a folder can run or enter it.
func usable(mode fs.FileMode, executable bool) fs.FileMode {
	mode |= 0o600
	if executable {
		mode |= (mode & 0o444) >> 2
	}
	return mode
}

func mendMode(folder string) error {
	info, err := os.Lstat(folder)
	if err != nil || !atomicfs.HasExecuteBits || info.Mode() == usable(info.Mode(), true) {
		return err
	}
	return os.Chmod(folder, usable(info.Mode(), true))
}

// writeFile dates the file back, so that any later change alters its stamp and
// the very next install need not hash it.
func writeFile(root *os.Root, name string, file skill.File) (stamp string, err error) {
	mode := fs.FileMode(0o644)
	if file.Executable {
		mode = 0o755
	}
	out, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, out.Close()) }()
	if _, err := out.Write(file.Data); err != nil {
		return "", err
	}
	// Where dates cannot be set, the file goes without a stamp.
	dated := root.Chtimes(name, time.Time{}, time.Now().Add(-2*settleTime)) == nil
	info, err := out.Stat()
	if err != nil {
		return "", err
	}
	mode = usable(info.Mode(), file.Executable)
	if atomicfs.HasExecuteBits && mode != info.Mode() {
		// A file system without modes refuses this, and the file then shows as edited.
		_ = out.Chmod(mode)
		return "", nil
	}
	if !dated {
		return "", nil
	}
	return atomicfs.Stamp(info), nil
}
