package target

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"skillpkg/internal/atomicfs"
	"skillpkg/internal/slash"
)

// keptFiles describe a folder's kept files by path, without their content.
type keptFiles map[string]keptFile

type keptFile struct {
	info fs.FileInfo
	// linked is set if the new folder has the very same file, and so sees any later write.
	linked bool
}

func listKept(f *folder) (keptFiles, error) {
	kept := keptFiles{}
	err := walkPaths(f.path, f.kept, func(name string, info fs.FileInfo) error {
		if !info.IsDir() {
			kept[name] = keptFile{info: info}
		}
		return nil
	})
	return kept, err
}

// cover reports whether each of the other files is among these, as it is now.
func (k keptFiles) cover(others keptFiles) bool {
	for name, other := range others {
		file, found := k[name]
		if !found || !file.covers(other.info) {
			return false
		}
	}
	return true
}

func (k keptFile) covers(other fs.FileInfo) bool {
	if k.linked && os.SameFile(k.info, other) {
		return true
	}
	// A copy of a link cannot be given its date.
	sameDate := k.info.ModTime().Equal(other.ModTime()) || other.Mode().Type() == fs.ModeSymlink
	return k.info.Mode() == other.Mode() && k.info.Size() == other.Size() && sameDate
}

// walkPaths visits the named paths in dir and all that lies below them, following
// no link. What vanishes meanwhile means that the folder has changed.
func walkPaths(dir string, names []string, visit func(name string, info fs.FileInfo) error) error {
	for _, top := range names {
		start := filepath.Join(dir, top)
		err := filepath.Walk(start, func(location string, info fs.FileInfo, err error) error {
			if err != nil {
				return err
			}
			return visit(path.Join(top, filepath.ToSlash(location[len(start):])), info)
		})
		if errors.Is(err, fs.ErrNotExist) {
			return ErrChanged
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// carry gives the new folder the named paths of the old one. They stay in the old
// one too, so that a crash finds them on either side of the swap. A hard link does
// that without reading a file, and a program that has it open goes on writing to it.
func (b *builder) carry(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return nil
	}
	from := b.move.step.found
	if !isFolder(from.path) {
		// A relative link would lead elsewhere from its new place.
		return errors.New(b.tx.request.shown(from.path) + " has been replaced by a link or a file: move that away, and run the command again")
	}
	kept, err := listKept(from)
	if err != nil {
		return err
	}
	folders := map[string]bool{}
	err = walkPaths(from.path, names, func(name string, info fs.FileInfo) error {
		slash.AddFolders(folders, name)
		if info.IsDir() {
			folders[name] = true
			return b.makeFolder(name)
		}
		if err := b.makeFolder(path.Dir(name)); err != nil {
			return err
		}
		err := b.tx.do("carry file", func() error {
			linked, err := linkOrCopy(filepath.Join(from.path, name), filepath.Join(b.move.staged, b.nameInStage(name)), info)
			if _, isKept := kept[name]; isKept {
				b.move.carried[name] = keptFile{info, linked}
			}
			return err
		})
		return cmp.Or(err, ctx.Err())
	})
	if err != nil {
		return err
	}
	return b.copyFolderModes(folders)
}

// copyFolderModes keeps a private folder private, and writable by the user who
// runs the skill. It goes upwards, since a folder may be read-only.
func (b *builder) copyFolderModes(folders map[string]bool) error {
	delete(folders, ".")
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(folders))) {
		info, err := os.Lstat(filepath.Join(b.move.step.found.path, name))
		if err != nil {
			return err
		}
		location := filepath.Join(b.move.staged, name)
		atomicfs.CopyOwner(location, info)
		if err := os.Chmod(location, info.Mode()); err != nil {
			return err
		}
	}
	return nil
}

// linkOrCopy copies where a file system has no hard links, or ends between the two paths.
func linkOrCopy(from, to string, info fs.FileInfo) (linked bool, _ error) {
	if info.Mode().Type() == fs.ModeSymlink {
		target, err := os.Readlink(from)
		if err != nil {
			return false, err
		}
		return false, os.Symlink(target, to)
	}
	if os.Link(from, to) == nil {
		// The file may have been replaced since it was listed.
		made, err := os.Lstat(to)
		if err == nil && !os.SameFile(info, made) {
			return false, ErrChanged
		}
		return true, err
	}
	if !info.Mode().IsRegular() {
		// A socket or a pipe holds nothing, and its program makes it again.
		return false, nil
	}
	return false, copyFile(from, to, info)
}

func copyFile(from, to string, info fs.FileInfo) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	if err = errors.Join(err, out.Close()); err != nil {
		return err
	}
	atomicfs.CopyOwner(to, info)
	return errors.Join(os.Chtimes(to, time.Time{}, info.ModTime()), os.Chmod(to, info.Mode()))
}
