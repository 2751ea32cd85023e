package target

import (
	"maps"
	"path"
	"slices"

	"skillpkg/internal/agent"
	"skillpkg/internal/ignore"
	"skillpkg/internal/slash"
	"skillpkg/skill"
)

// rules sort the files in one skill's folder into the skill's own, litter, and
// kept files.
type rules struct {
	name skill.Name
	gitView
	keep ignore.Patterns
	// known are the files that were or will be shipped there. Their stamps are
	// trusted, and they are no litter, whatever their names.
	known map[string]stamped
	// knownFolders hold a known file.
	knownFolders map[string]bool
	// unkeepable are the known files that no pattern can keep, and their folders.
	unkeepable map[string]bool
}

// newRules takes a path's stamp from the first list that has the path.
func newRules(git gitView, name skill.Name, keep []string, known ...[]stamped) rules {
	r := rules{name: name, gitView: git, keep: ignore.ParseKeep(keep), known: map[string]stamped{}, knownFolders: map[string]bool{}}
	r.unkeepable = map[string]bool{skill.MainFile: true}
	for _, file := range slices.Backward(slices.Concat(known...)) {
		r.known[file.Path] = file
		slash.AddFolders(r.knownFolders, file.Path)
		if len(keep) > 0 && !canKeep(file.Entry) {
			r.unkeepable[file.Path] = true
			slash.AddFolders(r.unkeepable, file.Path)
		}
	}
	return r
}

// trusting returns the rules with further stamps.
func (r rules) trusting(files []stamped) rules {
	r.known, r.knownFolders = maps.Clone(r.known), maps.Clone(r.knownFolders)
	for _, file := range files {
		r.known[file.Path] = file
		slash.AddFolders(r.knownFolders, file.Path)
	}
	return r
}

// canKeep is false for what an agent follows or runs, which must stay as checked.
func canKeep(shipped skill.Entry) bool {
	isScript := shipped.Executable || agent.IsScript(shipped.Path)
	return !isScript && !skill.IsMainFile(path.Base(shipped.Path)) && shipped.Path != skill.PluginFile
}

// Unkeepable returns the shipped files that match the patterns and are never
// kept all the same: each SKILL.md, a plugin's manifest, and the scripts.
func Unkeepable(keep []string, shipped []skill.Entry) []string {
	return matching(keep, slices.DeleteFunc(slices.Clone(shipped), canKeep))
}

// Keepable returns the other shipped files that match the patterns.
func Keepable(keep []string, shipped []skill.Entry) []string {
	return matching(keep, slices.DeleteFunc(slices.Clone(shipped), func(file skill.Entry) bool { return !canKeep(file) }))
}

func matching(keep []string, files []skill.Entry) []string {
	patterns := ignore.ParseKeep(keep)
	var paths []string
	for _, file := range files {
		if patterns.Covers(file.Path, false) {
			paths = append(paths, file.Path)
		}
	}
	return paths
}
