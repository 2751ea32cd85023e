package source

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/internal/confine"
	"skillpkg/internal/git"
	"skillpkg/internal/ignore"
	"skillpkg/internal/slash"
	"skillpkg/skill"
)

// maxLinkHops ends a cycle of links. Linux stops at the same number.
const maxLinkHops = 40

// A deadLink says why a link leads to nothing that can be copied.
type deadLink string

func (d deadLink) Error() string { return string(d) }

const (
	leadsOutside deadLink = "is outside the source"
	leadsNowhere deadLink = "does not exist"
	leadsAround  deadLink = "leads round in a circle"
)

// reach returns the entry at a clean path of a store, following every link on the way.
func reach(files store, name string) (entry, error) {
	for range maxLinkHops {
		if slash.LeavesTop(name) {
			return entry{}, leadsOutside
		}
		at, rest, err := descend(files, name)
		if err != nil || at.kind != kindLink {
			return at, err
		}
		target, err := readAll(files, at, maxLinkBytes)
		if err != nil {
			return entry{}, err
		}
		if absoluteName().Match(target) {
			return entry{}, leadsOutside
		}
		name = path.Join(slash.Parent(at.path), string(target), rest)
	}
	return entry{}, leadsAround
}

// descend returns the entry at a clean path, or the first link on the way to it
// with the rest of the path.
func descend(files store, name string) (at entry, rest string, err error) {
	at = top
	for rest = name; rest != "" && rest != "." && at.kind != kindLink; {
		var element string
		element, rest, _ = strings.Cut(rest, "/")
		if at.kind != kindFolder {
			return entry{}, "", leadsNowhere
		}
		var exists bool
		at, exists, err = files.child(at, element)
		if err != nil {
			return entry{}, "", err
		}
		if !exists {
			return entry{}, "", leadsNowhere
		}
	}
	return at, rest, nil
}

// surroundings is where a skill's links are followed.
type surroundings struct {
	files store
	// skill is the path of the skill's folder in files.
	skill string
	// source is the folder that links may not lead out of: the top of the
	// commit, the zip or the git checkout, or else the skill's own.
	source string
}

func (f *Found) surroundings() surroundings {
	folder, onDisk := f.files.(disk)
	if !onDisk {
		return surroundings{files: f.files, skill: f.root.path}
	}
	found := f.checkout()
	if found.exists && !found.holdsHome {
		return surroundings{files: disk{found.Top, folder.Folders}, skill: found.Inside}
	}
	dir := confine.Real(f.Dir)
	volume := filepath.VolumeName(dir) + string(filepath.Separator)
	own := filepath.ToSlash(strings.TrimPrefix(dir, volume))
	return surroundings{disk{volume, folder.Folders}, own, own}
}

// resolve returns the file or folder that an item is or links to, under the
// item's path, and the text of the link.
func (f *Found) resolve(start item) (_ item, text string, _ error) {
	end := start
	if start.kind == kindLink {
		around := f.around()
		link := start.entry
		if len(start.through) == 0 {
			link.path = path.Join(around.skill, start.inside)
		}
		target, err := readAll(around.files, link, maxLinkBytes)
		if err != nil {
			return item{}, "", err
		}
		text = string(target)
		end.files, end.through = around.files, append(slices.Clip(start.through), link.path)
		end.entry, err = reach(around.files, link.path)
		if err == nil && !slash.Within(around.source, end.path) {
			err = leadsOutside
		}
		if dead, ok := errors.AsType[deadLink](err); ok {
			return item{}, "", linkOmission(start, text, string(dead))
		}
		if err != nil {
			return item{}, "", err
		}
	}
	switch end.kind {
	case kindSubmodule:
		return item{}, "", &Omission{start.inside, isSubmodule}
	case kindSpecial:
		return item{}, "", &skill.PathError{Path: start.inside, Reason: specialFile}
	}
	return end, text, nil
}

func linkOmission(link item, text, why string) *Omission {
	return &Omission{link.inside, fmt.Sprintf("is a link to %q, which %s", text, why)}
}

// follow is resolve for what will be copied into the skill.
func (s *survey) follow(start item) (item, error) {
	end, text, err := s.of.resolve(start)
	if err != nil || start.kind != kindLink {
		return end, err
	}
	holdsLink := slices.ContainsFunc(end.through, func(link string) bool { return slash.Within(end.path, link) })
	if holdsLink {
		return item{}, linkOmission(start, text, "holds the link itself")
	}
	if why := s.withheld(end); why != "" {
		return item{}, linkOmission(start, text, why)
	}
	return end, nil
}

// linkRules remembers what it took to judge the targets of links.
type linkRules struct {
	patternsAt map[string]ignore.Patterns
	// unignored has the paths that git does not ignore, at and below those asked about.
	unignored, asked map[string]bool
}

// withheld says why no link may bring an entry into the skill, or returns "".
// A link must not be a way to a secret that its owner keeps out of the source.
func (s *survey) withheld(target item) string {
	around := s.of.around()
	base := ""
	if slash.Within(around.skill, target.path) {
		base = around.skill
	}
	for e := target.entry; e.path != base; e = (entry{path: slash.Parent(e.path), kind: kindFolder}) {
		patterns, err := s.patternsAbove(slash.Parent(e.path), base)
		if err != nil {
			return "lies under an unusable " + ignore.FileName
		}
		isMain := e.path == path.Join(around.skill, skill.MainFile)
		if s.barsLinks(e) || patterns.Match(e.path, e.isFolder()) && !isMain {
			return "is left out of skills"
		}
	}
	if s.leavesOut(target.entry) {
		return "is left out of skills"
	}
	root, onDisk := around.files.(disk)
	if onDisk && !slash.Within(around.skill, target.path) && !s.isUnignored(root, target.path) {
		return "git ignores"
	}
	return ""
}

// barsLinks goes by an entry's name. What lies in the skill's own folder is judged more closely.
func (s *survey) barsLinks(e entry) bool {
	switch {
	case s.way == byNamesAlone:
		return isClutter(e)
	case slash.Within(s.of.around().skill, e.path):
		return false
	}
	return isClutter(e) || skill.IsPrivateName(e.name())
}

// leavesOut reports whether an entry of the surroundings lies in the skill's own
// folder, and is not the skill's.
func (s *survey) leavesOut(target entry) bool {
	inside, _ := slash.Below(s.of.around().skill, target.path)
	if s.way == byNamesAlone || inside == "" {
		return false
	}
	// The patterns of the surroundings start at another top, and have had their say.
	return s.table.JudgePath(inside, target.isFolder(), nil) != ""
}

// patternsAbove returns the patterns of the ignore files from base down to folder.
func (s *survey) patternsAbove(folder, base string) (patterns ignore.Patterns, err error) {
	if known, ok := s.patternsAt[folder]; ok {
		return known, nil
	}
	if folder != base {
		patterns, err = s.patternsAbove(slash.Parent(folder), base)
		if err != nil {
			return nil, err
		}
	}
	files := s.of.around().files
	at, _, err := descend(files, folder)
	if err != nil {
		return nil, err
	}
	file, exists, err := files.child(at, ignore.FileName)
	if err != nil {
		return nil, err
	}
	if exists {
		own, err := s.patternsIn(item{entry: at, files: files, through: []string{folder}}, []entry{file}, ignore.FileName, folder)
		if err != nil {
			return nil, err
		}
		patterns = slices.Concat(patterns, own)
	}
	if s.patternsAt == nil {
		s.patternsAt = map[string]ignore.Patterns{}
	}
	s.patternsAt[folder] = patterns
	return patterns, nil
}

// isUnignored asks git once for a link's target and all that lies below it.
func (s *survey) isUnignored(root disk, name string) bool {
	if s.asked == nil {
		s.asked, s.unignored = map[string]bool{}, map[string]bool{}
	}
	known := false
	for above := name; above != "" && !known; above = slash.Parent(above) {
		known = s.asked[above]
	}
	if !known {
		s.asked[name] = true
		maps.Copy(s.unignored, withFolders(checkout{Checkout: git.Checkout{Top: root.root}}.unignored(name)))
	}
	return s.unignored[name]
}
