package source

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"skillpkg/internal/confine"
	"skillpkg/internal/slash"
	"skillpkg/skill"
)

// A disk on macOS keeps a name as it was first written, often decomposed, and
// answers to any case and Unicode form. Git there commits names composed, and
// notices no change of case. A lock must hold the names that a clone gets.

func folded(name string) string { return skill.Name(name).Folded() }

func byFolded(paths map[string]bool) map[string]string {
	spellings := make(map[string]string, len(paths))
	for name := range paths {
		spellings[folded(name)] = max(spellings[folded(name)], name)
	}
	return spellings
}

// spelling returns a path of the checkout as git has it, or would commit it.
func (w *workTree) spelling(name string) string {
	isPlain := norm.NFC.IsNormalString(name) && !w.ignoresCase()
	if name == "" || isPlain || w.tracked()[name] {
		return name
	}
	if tracked, ok := w.byFolded()[folded(name)]; ok && w.ignoresCase() {
		return tracked
	}
	return path.Join(w.spelling(slash.Parent(name)), norm.NFC.String(path.Base(name)))
}

// spellings returns a folder's tree under the names that a clone has, and then under
// each other spelling that a lock from another disk may have hashed.
func (f *Found) spellings(onDisk *skill.Tree) (trees []*skill.Tree) {
	// A copy of an installed skill has the names that were shipped.
	if f.shipped != nil {
		return []*skill.Tree{onDisk}
	}
	asOnDisk := func(name string) string { return name }
	for _, spell := range []func(string) string{f.committedName(), asOnDisk, norm.NFC.String, norm.NFD.String} {
		files := changed(onDisk, func(file *skill.File) {
			if file.Path != skill.MainFile {
				file.Path = spell(file.Path)
			}
		})
		tree := onDisk
		if !slices.EqualFunc(files, onDisk.Files(), func(a, b skill.File) bool { return a.Path == b.Path }) {
			// A spelling that no tree can have is no lock's either.
			tree, _ = skill.NewTree(files)
		}
		if tree != nil && !slices.Contains(trees, tree) {
			trees = append(trees, tree)
		}
	}
	return trees
}

// committedName returns the function that spells a path in the skill as a clone has it.
func (f *Found) committedName() func(string) string {
	c := f.checkout()
	folder, onDisk := f.files.(disk)
	if !c.exists || !onDisk {
		return norm.NFC.String
	}
	tree := folder.workTreeOf(c)
	return func(name string) string {
		elements := strings.Split(tree.spelling(path.Join(c.Inside, name)), "/")
		return path.Join(elements[len(elements)-strings.Count(name, "/")-1:]...)
	}
}

// Respell returns a slash path from dir in the spelling that also leads there in a
// clone on Linux.
func Respell(dir, location string) string {
	if slash.Parent(location) == "" || path.Base(location) == ".." {
		return location
	}
	above := Respell(dir, slash.Parent(location))
	return above + "/" + portableName(os.DirFS(confine.From(dir, above+"/")), path.Base(location))
}

// portableName returns a name with the case that its folder lists, and composed.
// It changes only a name that the folder answers to in both spellings.
func portableName(folder fs.FS, name string) string {
	answersTo := func(spelling string) bool {
		_, err := fs.Lstat(folder, spelling)
		return err == nil
	}
	// On most disks of Linux no other spelling answers, which spares the listing.
	others := []string{strings.ToUpper(name), strings.ToLower(name), norm.NFC.String(name)}
	if !answersTo(name) || !slices.ContainsFunc(others, func(other string) bool { return other != name && answersTo(other) }) {
		return name
	}
	// A folder that cannot be listed leaves the name as it is.
	entries, _ := fs.ReadDir(folder, ".")
	wanted := folded(name)
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return folded(e.Name()) != wanted })
	if len(entries) != 1 {
		return name
	}
	composed := norm.NFC.String(entries[0].Name())
	if !answersTo(composed) {
		return entries[0].Name()
	}
	return composed
}
