package source

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"skillpkg/internal/confine"
	"skillpkg/internal/discovery"
)

// A disk is the store below an absolute folder.
type disk struct {
	root string
	*Folders
}

func (d disk) locate(name string) string { return filepath.Join(d.root, filepath.FromSlash(name)) }

func (d disk) list(folder entry) ([]entry, error) {
	children, err := os.ReadDir(d.locate(folder.path))
	if err != nil {
		return nil, err
	}
	entries := make([]entry, len(children))
	for i, child := range children {
		entries[i] = entry{path: path.Join(folder.path, child.Name()), kind: kindOf(child.Type())}
		// A file that cannot be examined fails when it is read, if it ever is.
		if info, err := child.Info(); err == nil && entries[i].kind == kindFile {
			entries[i].size, entries[i].executable = info.Size(), info.Mode()&0o100 != 0
		}
	}
	return entries, nil
}

func (d disk) child(folder entry, name string) (entry, bool, error) {
	// A backslash or a drive would lead elsewhere on Windows.
	if !filepath.IsLocal(name) || strings.ContainsRune(name, filepath.Separator) {
		return entry{}, false, nil
	}
	found := entry{path: path.Join(folder.path, name)}
	info, err := os.Lstat(d.locate(found.path))
	if errors.Is(err, fs.ErrNotExist) {
		return entry{}, false, nil
	}
	if err != nil {
		return entry{}, false, err
	}
	found.kind = kindOf(info.Mode())
	if found.kind == kindFile {
		found.size, found.executable = info.Size(), info.Mode()&0o100 != 0
	}
	return found, true, nil
}

func (disk) expect([]entry) error { return nil }

func (d disk) owners() *discovery.Owners {
	known, _ := d.plugins.LoadOrStore(d.root, new(discovery.Owners))
	return known.(*discovery.Owners)
}

func kindOf(mode fs.FileMode) kind {
	switch mode.Type() {
	case 0:
		return kindFile
	case fs.ModeDir:
		return kindFolder
	case fs.ModeSymlink:
		return kindLink
	}
	return kindSpecial
}

func (d disk) read(file entry, use func(int64, io.Reader) error) error {
	location := d.locate(file.path)
	if file.kind == kindLink {
		target, err := os.Readlink(location)
		if err != nil {
			return err
		}
		// An absolute target may still lie in the store.
		if folder, err := filepath.EvalSymlinks(filepath.Dir(target)); err == nil && filepath.IsAbs(target) {
			inside, err := filepath.Rel(d.root, folder)
			if err == nil && filepath.IsLocal(inside) {
				target, _ = filepath.Rel(filepath.Dir(location), filepath.Join(folder, filepath.Base(target)))
			}
		}
		return use(int64(len(target)), strings.NewReader(filepath.ToSlash(target)))
	}
	content, err := os.Open(location)
	if err != nil {
		return err
	}
	defer content.Close()
	return use(file.size, content)
}

// linkedSkill returns the SKILL.md of the folder that a link leads to. Other
// tools fill skills directories with such links.
func linkedSkill(files store, link entry) (entry, bool) {
	folder, onDisk := files.(disk)
	if !onDisk || link.kind != kindLink || !confine.IsDir(folder.locate(link.path)) {
		return entry{}, false
	}
	// A folder that cannot be listed holds no skill.
	entries, _ := files.list(link)
	return mainFile(entries)
}
