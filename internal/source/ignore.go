package source

import (
	"context"
	"path"
	"sync"

	"skillpkg/internal/git"
	"skillpkg/internal/ignore"
	"skillpkg/internal/parallel"
	"skillpkg/internal/slash"
	"skillpkg/skill"
)

// Limits on a skill's ignore files together. Every pattern is tried on every
// path, so a stranger's repository could otherwise take hours to read.
const (
	maxIgnorePatterns = 1000
	maxIgnoreBytes    = 64 << 10
)

// Folders opens folders and zips on this machine. It remembers what git said of
// each checkout, so it should last for one command. The zero value is ready to use.
type Folders struct {
	// Keep, if set, returns the keep patterns of the skill in an absolute folder.
	Keep func(dir string) []string
	// Released are keep patterns that are being dropped, which git still ignores.
	Released []git.Private
	// Environ says where the user's home and git settings are. Nil is the process's own.
	Environ []string

	checkouts parallel.Memo[string, *workTree]
	standings parallel.Memo[string, standing]
	// plugins has the [*discovery.Owners] of each checkout or volume.
	plugins sync.Map
}

// A workTree asks git about a whole checkout, and only when a file depends on it.
type workTree struct {
	rules *ignore.Checkout
	// tracked holds the files that git tracks, and the folders above them.
	tracked func() map[string]bool
	// byFolded has the same paths under their folded spelling.
	byFolded    func() map[string]string
	ignoresCase func() bool
}

func (f *Folders) workTreeOf(c checkout) *workTree {
	tree, _ := f.checkouts.Get(context.Background(), c.Top, func() (*workTree, error) {
		tracked := sync.OnceValue(func() map[string]bool {
			// Where git cannot say, nothing counts as tracked, which leaves more out.
			files, _ := c.Tracked(context.Background(), c.environ, "")
			return withFolders(files)
		})
		return &workTree{
			rules: ignore.NewCheckout(context.Background(), c.Top, c.git(), f.Released...), tracked: tracked,
			byFolded:    sync.OnceValue(func() map[string]string { return byFolded(tracked()) }),
			ignoresCase: sync.OnceValue(c.ignoresCase),
		}, nil
	})
	return tree
}

// withFolders returns a set of the files and of the folders above them.
func withFolders(files []string) map[string]bool {
	paths := map[string]bool{}
	for _, name := range files {
		paths[name] = true
		slash.AddFolders(paths, name)
	}
	return paths
}

// A reading is one way to decide which of a folder's files are the skill's.
type reading int

const (
	// asItIs is the way for all new content. The others serve only a hash that a lock gives.
	asItIs reading = iota
	// asCommitted takes every file for tracked, for a copy of a checkout that has lost its .git.
	asCommitted
	// byNamesAlone is how the first releases packed: without asking git, without
	// any litter or bytecode, and with private files and editors' leftovers.
	byNamesAlone
)

// table returns what decides which files are the skill's.
func (f *Found) table(way reading) (table ignore.Folder) {
	table.Shipped = f.shipped
	files, isArchive := f.files.(*archive)
	_, isCommit := f.files.(*objects)
	if way == asCommitted || isCommit || isArchive && files.published {
		table.Tracks = func(string) bool { return true }
		return table
	}
	folder, onDisk := f.files.(disk)
	if !onDisk {
		return table
	}
	if c := f.checkout(); c.exists {
		tree := folder.workTreeOf(c)
		table.Ignores = tree.rules.Ignores(c.Inside, f.Dir)
		table.Tracks = func(name string) bool { return tree.tracked()[tree.spelling(path.Join(c.Inside, name))] }
	}
	if folder.Keep != nil {
		table.Keep = ignore.ParseKeep(folder.Keep(f.Dir))
	}
	return table
}

// judge says whether an item is the skill's.
func (s *survey) judge(next item, patterns ignore.Patterns, above ignore.Verdict) ignore.Verdict {
	switch {
	case s.way != byNamesAlone:
		return s.table.Judge(next.inside, next.isFolder(), patterns, above)
	case isClutter(next.entry):
		return ignore.Verdict{LeftOut: ignore.Litter}
	case patterns.Match(next.inside, next.isFolder()) && !skill.IsMainFile(next.inside):
		return ignore.Verdict{LeftOut: ignore.Named}
	}
	return ignore.Verdict{}
}

// isClutter is true of what no search for skills looks into, and no link may lead to.
func isClutter(e entry) bool {
	name, isFolder := e.name(), e.kind == kindFolder
	return ignore.IsNeverShipped(name, isFolder) || ignore.IsLitter(name, isFolder) || !isFolder && ignore.IsBytecode(name)
}

func (e entry) isFolder() bool { return e.kind == kindFolder || e.kind == kindSubmodule }
