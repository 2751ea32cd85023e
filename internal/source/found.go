package source

import (
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"skillpkg/skill"
)

const specialFile = "is a device, a pipe or another special file"

var tooDeep = fmt.Sprintf("is more than %d levels deep", skill.MaxDepth)

// A Found is one skill in a source. It holds none of the skill's bytes, and is
// safe for concurrent use.
type Found struct {
	// Path is the slash path of the skill's folder in the source; "" is the top.
	Path string
	// Folder is the name that validation compares with the skill's. It is ""
	// at the top of a zip or repository, where it means nothing.
	Folder string
	// Dir is the absolute folder on disk, or "" in a zip or repository.
	Dir string

	files store
	root  entry

	naming  sync.Once
	name    skill.Name
	nameErr error
}

func newFound(files store, root entry) *Found {
	found := &Found{Path: root.path, Folder: root.name(), files: files, root: root}
	if folder, ok := files.(disk); ok {
		found.Dir = folder.locate(root.path)
		found.Folder = filepath.Base(found.Dir)
	}
	return found
}

// Whole returns a folder as if it were a skill, for [Found.Everything].
func Whole(dir string) *Found {
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	return newFound(disk(dir), top)
}

// inside returns the path of an entry within the skill.
func (f *Found) inside(e entry) string {
	return strings.TrimPrefix(strings.TrimPrefix(e.path, f.root.path), "/")
}

// Tree reads the skill's files, but for litter and what .skillignore names.
func (f *Found) Tree() (*skill.Tree, error) {
	packed, err := f.survey()
	if err != nil {
		return nil, err
	}
	// What is plainly unfit is refused before anything is read.
	var size int64
	for _, e := range packed.kept {
		if fault := e.fault(); fault != "" {
			return nil, &skill.PathError{Path: f.inside(e), Reason: fault}
		}
		if size += e.size; size > skill.MaxBytes {
			return nil, errTooManyBytes
		}
	}
	var collector skill.Collector
	for _, e := range packed.kept {
		if err := f.collect(&collector, e); err != nil {
			return nil, err
		}
	}
	return collector.Tree(f.root.path)
}

// fault says why an entry has no content to read, or returns "".
func (e entry) fault() string {
	switch e.kind {
	case kindSubmodule:
		return "is a git submodule, whose files are in another repository"
	case kindSpecial:
		return specialFile
	}
	return ""
}

func (f *Found) collect(collector *skill.Collector, e entry) error {
	if e.kind == kindLink {
		target, err := readAll(f.files, e, maxLinkBytes)
		if err != nil {
			return err
		}
		return collector.AddLink(e.path, string(target))
	}
	return f.files.read(e, func(size int64, content io.Reader) error {
		return collector.Add(e.path, e.executable, size, content)
	})
}

// LeftOut returns, sorted, the paths that [Found.Tree] leaves out. A folder
// that is left out whole appears once, with a final slash.
func (f *Found) LeftOut() ([]string, error) {
	packed, err := f.survey()
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, e := range packed.leftOut {
		name := f.inside(e)
		if e.kind == kindFolder {
			name += "/"
		}
		paths = append(paths, name)
	}
	slices.Sort(paths)
	return paths, nil
}

func (f *Found) mainEntry() (entry, error) {
	entries, err := f.files.list(f.root)
	main, found := mainFile(entries)
	if err == nil && !found {
		err = skill.ErrNoSkill
	}
	return main, err
}

// Main returns SKILL.md as it was saved.
func (f *Found) Main() ([]byte, error) {
	main, err := f.mainEntry()
	if err == nil {
		main, err = f.follow(main)
	}
	if err != nil {
		return nil, err
	}
	return readAll(f.files, main, skill.MaxBytes)
}

// maxLinkHops ends a cycle of links. Linux stops at the same number.
const maxLinkHops = 40

// follow returns the file of this skill that an entry is or links to.
func (f *Found) follow(start entry) (entry, error) {
	if fault := start.fault(); fault != "" {
		return entry{}, &skill.PathError{Path: f.inside(start), Reason: fault}
	}
	at, first := start, ""
	for hops := 0; at.kind == kindLink && hops < maxLinkHops; hops++ {
		data, err := readAll(f.files, at, maxLinkBytes)
		if err != nil {
			return entry{}, err
		}
		target := string(data)
		if hops == 0 {
			first = target
		}
		below, within := strings.CutPrefix(path.Join(parent(at.path), target), strings.TrimPrefix(f.root.path+"/", "/"))
		if !within || path.IsAbs(target) {
			break
		}
		next, found, err := descend(f.files, f.root, below)
		if err != nil {
			return entry{}, err
		}
		if !found {
			break
		}
		at = next
	}
	if at.kind != kindFile {
		return entry{}, &skill.PathError{Path: f.inside(start), Reason: fmt.Sprintf("is a link to %q, which is not a file of this skill", first)}
	}
	return at, nil
}

// descend returns the entry at a clean path below a folder.
func descend(files store, folder entry, below string) (entry, bool, error) {
	for name := range strings.SplitSeq(below, "/") {
		if folder.kind != kindFolder {
			return entry{}, false, nil
		}
		entries, err := files.list(folder)
		at := slices.IndexFunc(entries, func(e entry) bool { return e.name() == name })
		if at < 0 {
			return entry{}, false, err
		}
		folder = entries[at]
	}
	return folder, true, nil
}

// Name returns the name in the front matter, reading no other file.
func (f *Found) Name() (skill.Name, error) {
	f.naming.Do(func() { f.name, f.nameErr = f.readName() })
	return f.name, f.nameErr
}

func (f *Found) readName() (skill.Name, error) {
	data, err := f.Main()
	if err != nil {
		return "", err
	}
	front, problems := skill.ParseFrontMatter(data)
	if front != nil {
		if strings.TrimSpace(front.Get("name").Text()) != "" {
			return front.Name()
		}
		problems = front.CheckRequired()
	}
	errs, _ := problems.Judge(skill.Lenient)
	return "", &skill.InvalidError{Problems: errs}
}
