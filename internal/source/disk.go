package source

import (
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// A disk is the store below an absolute folder.
type disk string

func (d disk) locate(name string) string { return filepath.Join(string(d), filepath.FromSlash(name)) }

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
		// An absolute target may still lie in the skill.
		if relative, err := filepath.Rel(filepath.Dir(location), target); err == nil && strings.HasPrefix(target, string(d)+string(filepath.Separator)) {
			target = relative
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

// linksToSkill reports whether a link leads to a skill's folder. Other tools
// fill skills directories with such links.
func linksToSkill(files store, link entry) bool {
	if _, onDisk := files.(disk); !onDisk || link.kind != kindLink {
		return false
	}
	if info, err := os.Stat(files.(disk).locate(link.path)); err != nil || !info.IsDir() {
		return false
	}
	entries, err := files.list(link)
	_, found := mainFile(entries)
	return err == nil && found
}
