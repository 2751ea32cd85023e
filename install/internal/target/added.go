package target

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"skillpkg/internal/git"
	"skillpkg/internal/ignore"
	"skillpkg/skill"
)

// gitRules returns git's ignore rules for a skill of one directory, whose files
// are now in dir. It returns nil outside a checkout.
type gitRules func(name skill.Name, dir string) func(name string, isFolder bool) bool

func newGitRules(ctx context.Context, skillsDir string, environ []string) gitRules {
	found, inCheckout := git.Find(skillsDir)
	checkout := sync.OnceValue(func() *ignore.Checkout { return ignore.NewCheckout(ctx, found.Top, found.Git(environ)) })
	return func(name skill.Name, dir string) func(string, bool) bool {
		if !inCheckout {
			return nil
		}
		return checkout().Ignores(path.Join(found.Inside, string(name)), dir)
	}
}

// addedFiles judges the files in a folder that did not come with the skill.
type addedFiles struct {
	table       ignore.Folder
	skillignore ignore.Patterns
}

func (f *folder) newAddedFiles() *addedFiles {
	// What was shipped, or is kept, or is tracked is settled before the table is asked.
	added := &addedFiles{table: ignore.Folder{Ignores: f.rules.ignores(f.rules.name, f.path), Shipped: func(string) bool { return false }}}
	// Only a shipped ignore file counts, or an added one could hide itself and more.
	var files []string
	for name := range f.rules.known {
		if path.Base(name) == ignore.FileName {
			files = append(files, name)
		}
	}
	slices.SortFunc(files, func(a, b string) int { return len(a) - len(b) })
	for _, name := range files {
		data, _ := f.readFile(name)
		patterns := ignore.Parse(strings.TrimSuffix(strings.TrimSuffix(name, ignore.FileName), "/"), data)
		added.skillignore = append(added.skillignore, patterns...)
	}
	return added
}

// setsAside treats an added file as kept if it is not the skill's: it is no edit,
// no patch takes it, and it stays through updates. What git tracks came with a
// commit, and loose bytecode runs in place of a module, so both are always checked.
func (f *folder) setsAside(name string, info fs.FileInfo) bool {
	if !info.IsDir() && ignore.IsBytecode(name) {
		return false
	}
	if f.added == nil {
		f.added = f.newAddedFiles()
	}
	reason := f.added.table.JudgePath(name, info.IsDir(), f.added.skillignore)
	// A mode comes along in an archive, so it cannot be what spares code its check.
	isCode := !canKeep(skill.Entry{Path: name, Executable: info.Mode()&0o100 != 0})
	if reason == "" && !isCode && ignore.IsOwnerOnly(info.Mode(), f.mode) {
		reason = ignore.OwnerOnly
	}
	if reason == "" || f.tracked(name) {
		return false
	}
	f.kept = append(f.kept, name)
	if info.IsDir() {
		name += "/"
	}
	f.leftOut = append(f.leftOut, ignore.LeftOut{Path: name, Reason: reason})
	return true
}

// ignoreLists returns the folder's own lists of ignored files, if any file is set aside.
// Without them, such a file would look like an edit.
func (f *folder) ignoreLists() []stamped {
	if len(f.leftOut) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(f.files), func(file stamped) bool {
		base := path.Base(file.Path)
		return base != ignore.FileName && base != git.IgnoreFile
	})
}

// Personal returns, by folder, the added files that count as kept because they are one
// person's, though no keep pattern names them.
func (p *Plan) Personal() map[string][]string {
	files := map[string][]string{}
	for _, d := range p.dirs {
		for _, s := range d.steps {
			if !s.isPresent() || s.found == nil {
				continue
			}
			for _, left := range s.found.leftOut {
				if left.Reason != ignore.GitIgnores && left.Reason != ignore.Leftover {
					files[d.livePath(s.name)] = append(files[d.livePath(s.name)], left.Path)
				}
			}
		}
	}
	return files
}
