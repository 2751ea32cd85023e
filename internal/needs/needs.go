// Package needs makes the one list of what a skill needs beyond its own files,
// and tells which of that a project lacks.
//
// It goes by looking: a path counts if the skill's source has that file, and a
// part if the skill's plugin has it and the skill names it. A comment, an example
// and a fallback do not count.
package needs

import (
	"path"
	"slices"
	"strings"

	"skillpkg/internal/discovery"
	"skillpkg/internal/plugin"
	"skillpkg/internal/report"
	"skillpkg/internal/slash"
	"skillpkg/skill"
)

// A Need is one thing that a skill uses and does not hold.
type Need struct {
	// Kind is Outside, Plugin or Package.
	Kind report.Kind `json:"kind"`
	// Name is a path, the name of a part, or a requirement.
	Name string `json:"name"`
	// File is the skill's first that names it.
	File string `json:"file"`
	Form Form   `json:"form"`
	// Sibling is the skill beside this one that a path leads into, by its folder.
	Sibling string `json:"sibling,omitempty"`
	// IsInSource is set where the source was seen to have that skill.
	IsInSource bool `json:"in_source,omitempty"`
	// Plugin names the plugin that would bring it along, and Top is the way from the
	// skill to the folder whose manifest has that name.
	Plugin string `json:"plugin,omitempty"`
	Top    string `json:"top,omitempty"`
	// Registry is where a package comes from.
	Registry string `json:"registry,omitempty"`
}

// A Form says what the name of a need stands for.
type Form string

// The forms.
const (
	Relative Form = "relative"  // a path from the skill's folder
	FromTop  Form = "from-top"  // a path from a folder above the skill, in its source
	OwnPlace Form = "own-place" // a fixed path to one of the skill's own files
	Fixed    Form = "fixed"     // a fixed path to another skill's file

	Variable Form = "variable"
	Server   Form = "MCP server"
	Subagent Form = "subagent"
	Command  Form = "command"
	Hook     Form = "hook"
	Program  Form = "program"

	Declared   Form = "declared"   // a package that a manifest or a script's header lists
	Imported   Form = "imported"   // a module that a script imports, where nothing lists its packages
	Unreadable Form = "unreadable" // why a manifest or a header tells no packages
)

func (n Need) String() string {
	switch {
	case n.Form == Unreadable:
		return "what " + n.File + " declares, which cannot be read"
	case n.Kind == report.Package:
		return n.Registry + ":" + n.Name
	case n.Kind == report.Plugin && n.Form != Variable:
		return "the " + string(n.Form) + " " + n.Name
	case n.File != skill.MainFile:
		return n.Name + " (in " + n.File + ")"
	}
	return n.Name
}

// A Source is what a skill lies in.
type Source interface {
	discovery.Surroundings
	// Owners is shared by all the skills that lie there.
	Owners() *discovery.Owners
}

// maxNeeds bounds the list of one skill.
const maxNeeds = 200

// A finder gathers the needs of one skill.
type finder struct {
	// from is nil where the skill came without its surroundings.
	from Source
	// owner is its plugin, manifests are those above it, and top is the way up to the last of them.
	owner     discovery.Owner
	manifests map[string][]byte
	top       string
	// own has the skill's files and folders, and names what it may call itself.
	own   map[string]bool
	names []string
	// ownBases has the names of its files, without their folders.
	ownBases map[string]bool
	// isAlone is set for a skill that is nothing but its SKILL.md.
	isAlone bool
	// looked has the paths that have been judged.
	looked map[string]bool
	found  []Need
}

// Of returns what a skill's files need. Without a source, only the paths that
// are plainly links or imports can be told.
func Of(files []skill.File, from Source) []Need {
	f := newFinder(files, from)
	if !f.own[skill.MainFile] {
		// A whole plugin has its parts. It is often a whole repository, with its makers' tools.
		unused := plugin.LayoutOf(files).Unused()
		files = slices.DeleteFunc(slices.Clone(files), func(file skill.File) bool { return unused[file.Path] })
		f.packages(files, pagesOf(files))
		return f.found
	}
	pages := pagesOf(files)
	mayHaveOwner := from != nil && from.Skill() != "" && !f.own[plugin.Manifest]
	if mayHaveOwner {
		f.findOwner()
	}
	f.paths(pages)
	if mayHaveOwner {
		f.parts(pages)
	}
	f.packages(files, pages)
	return f.found
}

// Paths returns the part of [Of] that takes no file of the source to be read.
func Paths(files []skill.File, from Source) []Need {
	f := newFinder(files, from)
	f.paths(pagesOf(files))
	return f.found
}

// Siblings returns, sorted, the folders of the skills that a list's paths lead into.
func Siblings(list []Need) (folders []string) {
	for _, need := range list {
		if need.Sibling != "" {
			folders = append(folders, need.Sibling)
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

func newFinder(files []skill.File, from Source) *finder {
	f := &finder{from: from, own: map[string]bool{}, ownBases: map[string]bool{}, looked: map[string]bool{}, isAlone: len(files) == 1}
	for _, file := range files {
		f.ownBases[path.Base(file.Path)] = true
		f.own[file.Path] = true
		slash.AddFolders(f.own, file.Path)
		if !skill.IsMainFile(file.Path) {
			continue
		}
		if front, _ := skill.ParseFrontMatter(file.Data); front != nil {
			f.names = append(f.names, strings.TrimSpace(front.Get("name").Text()))
		}
	}
	if from != nil {
		f.names = append(f.names, path.Base(from.Skill()))
	}
	return f
}

func (f *finder) add(need Need) {
	// Each script with a header is run by itself, and each manifest installed by itself.
	isKnown := slices.ContainsFunc(f.found, func(known Need) bool {
		return known.Name == need.Name && known.Form == need.Form && (need.Kind != report.Package || known.File == need.File)
	})
	if !isKnown && len(f.found) < maxNeeds {
		f.found = append(f.found, need)
	}
}

func (f *finder) has(name string) bool {
	_, exists := f.from.Stat(name)
	return exists
}

func (f *finder) hasFile(name string) bool {
	isFolder, exists := f.from.Stat(name)
	return exists && !isFolder
}

// isSibling reports whether a skill lies in the folder of that name beside this one.
func (f *finder) isSibling(folder string) bool {
	return folder != ".." && f.hasFile(path.Join(f.from.Skill(), "..", folder, skill.MainFile))
}
