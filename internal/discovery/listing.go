// Package discovery decides which skills a repository, folder or zip offers, which
// of them a reference means, and what a skill refers to beyond its own folder.
// It does no I/O: package source reads the files.
package discovery

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"skillpkg/internal/plugin"
	"skillpkg/internal/slash"
	"skillpkg/skill"
)

// A Listing is what discovery needs to know of a source. Its paths are clean
// and slash-separated, and "" is the top.
type Listing struct {
	// Skills has every folder that holds a SKILL.md, at any depth, sorted by path.
	Skills []Skill
	// Manifests has the files that [IsManifest] names.
	Manifests map[string][]byte
	// Unread has a warning for each manifest that could not be read.
	Unread []string
	// Parts has the paths that [plugin.IsPart] names.
	Parts map[string]bool
	// Links gives the folder that each link named by [MayLeadToSkills] leads to.
	Links map[string]string
	// Submodules gives the commit of each submodule.
	Submodules map[string]string
}

// A Skill is what one SKILL.md says.
type Skill struct {
	Path        string
	Stated      string // the name, which may be one that no folder can have
	Description string
	Version     string
	Internal    bool
	// Tracked is what [IsTracked] says of its metadata.
	Tracked bool
	// Fault says why no agent could load the skill, or is "".
	Fault string
	// Identity is equal for skills that have the same files.
	Identity string
}

// isNamed reports whether the skill states this very name.
func (s Skill) isNamed(name string) bool {
	stated, _ := skill.ParseName(s.Stated)
	return name != "" && (s.Stated == name || string(stated) == name)
}

const modulesFile = ".gitmodules"

// IsManifest reports whether discovery needs the content of a file.
func IsManifest(file string) bool {
	name := path.Base(file)
	return plugin.IsManifest(file) || file == modulesFile || recordReaders[name] != nil || IsMiscased(name)
}

// IsMiscased reports whether a file's name is SKILL.md in a case that agents do not load.
func IsMiscased(name string) bool {
	return strings.EqualFold(name, skill.MainFile) && !skill.IsMainFile(name)
}

// HasFrontMatter tells a miscased SKILL.md from a page that is about skills.
func HasFrontMatter(data []byte) bool {
	front, _ := skill.ParseFrontMatter(data)
	return front != nil
}

// miscased has a warning for each folder that would be a skill, but for the case of its SKILL.md.
func (l *Listing) miscased(scope Scope) (warnings []string) {
	for _, file := range slices.Sorted(maps.Keys(l.Manifests)) {
		folder := slash.Parent(file)
		inScope := slash.Within(scope.Folder, folder)
		_, isSkill := l.search(folder)
		isMeantAsSkill := IsMiscased(path.Base(file)) && HasFrontMatter(l.Manifests[file])
		if isMeantAsSkill && inScope && !isSkill && !l.isNested(folder, scope.Folder) {
			warnings = append(warnings, fmt.Sprintf("%s is passed over: it must be named %s", file, skill.MainFile))
		}
	}
	return warnings
}

// MayLeadToSkills reports whether a link stands where a plugin's skills do.
func MayLeadToSkills(link string) bool {
	return path.Base(link) == "skills" || path.Base(slash.Parent(link)) == "skills"
}

// holdsSkills reports whether skills, or submodules that may have some, lie at or below a folder.
func (l *Listing) holdsSkills(folder string) bool {
	for module := range l.Submodules {
		if inside, ok := slash.Below(folder, module); ok && inside != "" {
			return true
		}
	}
	return len(l.skillsIn(folder)) > 0
}

// skillsIn returns the skills at or below a folder.
func (l *Listing) skillsIn(folder string) []Skill {
	if folder == "" {
		return l.Skills
	}
	var skills []Skill
	if at, found := l.search(folder); found {
		skills = append(skills, l.Skills[at])
	}
	// In byte order "0" is the character after "/".
	first, _ := l.search(folder + "/")
	end, _ := l.search(folder + "0")
	return append(skills, l.Skills[first:end]...)
}

func (l *Listing) search(folder string) (int, bool) {
	return slices.BinarySearchFunc(l.Skills, folder, func(s Skill, folder string) int { return strings.Compare(s.Path, folder) })
}
