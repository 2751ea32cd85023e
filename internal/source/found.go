package source

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"skillpkg/internal/discovery"
	"skillpkg/internal/ignore"
	"skillpkg/internal/slash"
	"skillpkg/skill"
)

const (
	specialFile = "is a device, a pipe or another special file"
	isSubmodule = "is a git submodule, whose files are in another repository"
	// IsLFSPointer is the reason of an [Omission].
	IsLFSPointer = "is only a Git LFS pointer (for the file itself, clone with git-lfs and use that folder)"
)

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

	files      store
	root, main entry
	around     func() surroundings
	// shipped is set for a copy of an installed skill, as in [ignore.Folder].
	shipped func(name string) bool

	reading sync.Mutex
	known   *head
}

func newFound(files store, root, main entry) *Found {
	found := &Found{Path: root.path, Folder: root.name(), files: files, root: root, main: main}
	if folder, ok := files.(disk); ok {
		found.Dir = folder.locate(root.path)
		found.Folder = filepath.Base(found.Dir)
	}
	found.around = sync.OnceValue(found.surroundings)
	return found
}

// Whole returns a folder as if it were a skill, for [Found.Everything].
func Whole(dir string) *Found {
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	// A folder that cannot be listed fails when it is read.
	files := disk{dir, new(Folders)}
	entries, _ := files.list(top)
	main, _ := mainFile(entries)
	return newFound(files, top, main)
}

// Copy returns a folder in which somebody has changed a copy of a skill. The
// files that came with the skill are part of it whatever their names.
func Copy(dir string, shipped, keep, environ []string) *Found {
	found := Whole(dir)
	found.files = disk{found.Dir, &Folders{Keep: func(string) []string { return keep }, Environ: environ}}
	paths := withFolders(shipped)
	found.shipped = func(name string) bool { return paths[name] }
	return found
}

// item returns one of the skill's own entries under its path in the skill.
func (f *Found) item(e entry) item {
	inside, _ := slash.Below(f.root.path, e.path)
	return item{entry: e, files: f.files, inside: inside}
}

// Content is a skill as it can be installed.
type Content struct {
	Tree *skill.Tree
	// Omitted lists what the source has in the skill's folder, and the tree lacks.
	Omitted []Omission
	// LeftOut lists what is not the skill's.
	LeftOut []ignore.LeftOut
}

// Tree reads the skill's files, as package ignore tells them from the rest. A
// link within the commit, zip or checkout becomes a copy. Any other link, a
// submodule and a pointer of Git LFS are each an [*Omission].
func (f *Found) Tree() (*skill.Tree, error) {
	files, packed, err := f.readFiles(asItIs)
	if err != nil {
		return nil, err
	}
	_, pointers := f.withoutPointers(files)
	packed.omitted = append(packed.omitted, pointers...)
	if len(packed.omitted) > 0 {
		return nil, &packed.omitted[0]
	}
	return skill.NewTree(files)
}

// Read is like [Found.Tree], but goes on without what it must omit, and reads a
// folder as it would be on any other system. Where the folder can be read in
// several ways, it takes the one that has the locked hash, which may be "".
func (f *Found) Read(locked skill.Sum) (*Content, error) {
	content, err := f.readAs(asItIs, locked)
	if locked == "" || err == nil && content.Tree.Sum() == locked {
		return content, err
	}
	others := []reading{byNamesAlone}
	if f.Dir != "" {
		others = append(others, asCommitted)
	}
	for _, way := range others {
		if other, err := f.readAs(way, locked); err == nil && other.Tree.Sum() == locked {
			return other, nil
		}
	}
	return content, err
}

func (f *Found) readAs(way reading, locked skill.Sum) (*Content, error) {
	files, packed, err := f.readFiles(way)
	if err != nil {
		return nil, err
	}
	whole, pointers := f.withoutPointers(files)
	if len(pointers) > 0 && locked != "" {
		// Earlier releases took a pointer for the file, and their locks restore what they pinned.
		if tree, err := f.treeOf(files, locked); err == nil && tree.Sum() == locked {
			return &Content{Tree: tree, Omitted: packed.omitted, LeftOut: packed.leftOut}, nil
		}
	}
	tree, err := f.treeOf(whole, locked)
	return &Content{Tree: tree, Omitted: append(packed.omitted, pointers...), LeftOut: packed.leftOut}, err
}

func (f *Found) treeOf(files []skill.File, locked skill.Sum) (*skill.Tree, error) {
	tree, err := skill.NewTree(files)
	if err == nil && f.Dir != "" && tree.Sum() != locked {
		return f.portable(tree, locked, onWindows)
	}
	return tree, err
}

// withoutPointers sets apart the pointers of Git LFS. A copy of an installed skill keeps those that it has.
func (f *Found) withoutPointers(files []skill.File) (whole []skill.File, pointers []Omission) {
	for _, file := range files {
		if file.IsLFSPointer() && f.shipped == nil {
			pointers = append(pointers, Omission{file.Path, IsLFSPointer})
		} else {
			whole = append(whole, file)
		}
	}
	return whole, pointers
}

// ReadAnew is [Found.Read] for a new lock entry, in place of one with the previous
// hash. A commit or an archive keeps that hash for as long as the same files give it.
// For a folder it counts only on Windows: elsewhere a changed execute bit or line end
// is a change, and its owner can so get rid of a private file that was once pinned.
func (f *Found) ReadAnew(previous skill.Sum) (*Content, error) {
	if f.Dir == "" {
		return f.Read(previous)
	}
	if !onWindows {
		previous = ""
	}
	return f.readAs(asItIs, previous)
}

func (f *Found) readFiles(way reading) ([]skill.File, *survey, error) {
	if err := f.checkCase(); err != nil {
		return nil, nil, err
	}
	// The other ways need no more files than this one, which is tried first.
	if way == asItIs {
		if err := prefetch(f.files, []*Found{f}); err != nil {
			return nil, nil, err
		}
	}
	packed, err := f.survey(way)
	if err != nil {
		return nil, nil, err
	}
	// What is plainly too large is refused before anything is read.
	var stated int64
	for _, kept := range packed.kept {
		stated += kept.size
	}
	if stated > skill.MaxBytes {
		return nil, nil, errTooManyBytes
	}
	var files []skill.File
	room := int64(skill.MaxBytes)
	for _, kept := range packed.kept {
		data, err := readWithin(kept.files, kept.entry, &room)
		if err != nil {
			return nil, nil, err
		}
		files = append(files, skill.File{Path: kept.inside, Data: data, Executable: kept.executable})
	}
	return files, packed, nil
}

// LeftOut returns the paths of [Found.WhyLeftOut].
func (f *Found) LeftOut() (paths []string, _ error) {
	leftOut, err := f.WhyLeftOut()
	for _, left := range leftOut {
		paths = append(paths, left.Path)
	}
	return paths, err
}

// WhyLeftOut returns, sorted, what [Found.Tree] leaves out.
func (f *Found) WhyLeftOut() ([]ignore.LeftOut, error) {
	packed, err := f.survey(asItIs)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(packed.leftOut, func(a, b ignore.LeftOut) int { return strings.Compare(a.Path, b.Path) })
	return packed.leftOut, nil
}

// Main returns SKILL.md as it was saved.
func (f *Found) Main() ([]byte, error) {
	if err := f.checkCase(); err != nil {
		return nil, err
	}
	if f.main.path == "" {
		return nil, skill.ErrNoSkill
	}
	main, err := (&survey{of: f, way: byNamesAlone}).follow(f.item(f.main))
	if err != nil {
		return nil, err
	}
	if main.kind == kindFolder {
		return nil, skill.ErrNoSkill
	}
	return readAll(main.files, main.entry, skill.MaxBytes)
}

func (f *Found) checkCase() error {
	if discovery.IsMiscased(f.main.name()) {
		return fmt.Errorf("%s must be named %s", f.main.name(), skill.MainFile)
	}
	return nil
}
