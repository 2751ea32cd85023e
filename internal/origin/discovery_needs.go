package origin

import (
	"context"
	"path"
	"path/filepath"
	"slices"

	"skillpkg/internal/discovery"
	"skillpkg/internal/needs"
	"skillpkg/internal/source"
	"skillpkg/skill"
)

// linkedTo reads a skill, and returns those beside it that it refers to.
func linkedTo(set *source.Set, found *source.Found, ref skill.Ref) (linked []Found, _ error) {
	content, err := found.Read("")
	if err != nil {
		return nil, err
	}
	for _, folder := range needs.Siblings(needs.Paths(content.Tree.Files(), found.Around())) {
		if sibling := siblingOf(set, found, "../"+folder, ref); sibling != nil {
			linked = append(linked, *sibling)
		}
	}
	return linked, nil
}

// livesByRoot reports whether a skill runs a script of the one at the top of its
// source. That one brings it along, and a copy by itself would not work.
func livesByRoot(found *source.Found) bool {
	// A skill that cannot be read fails when it is pinned.
	main, _ := found.Main()
	list := needs.Paths([]skill.File{{Path: skill.MainFile, Data: main}}, found.Around())
	return slices.ContainsFunc(list, func(need needs.Need) bool {
		isRoots := need.Form == needs.FromTop || need.Form == needs.Relative && need.Sibling == ""
		return isRoots && needs.IsScript(need.Name)
	})
}

// siblingOf returns nil for a skill that could not be installed.
func siblingOf(set *source.Set, found *source.Found, relative string, ref skill.Ref) *Found {
	ref.Name, ref.Skill = "", path.Join(found.Path, relative)
	if found.Dir != "" {
		// The source may be this one skill's folder.
		var err error
		ref.Source, ref.Skill = skill.PathSource(ref.Source.Location()+"/"+ref.Skill), "."
		set, err = new(source.Folders).Browse(context.Background(), filepath.Join(found.Dir, relative))
		if err != nil {
			return nil
		}
	}
	sibling, err := set.SkillAt(ref.Skill)
	if sibling == nil || err != nil || sibling.Stated().Fault != "" {
		return nil
	}
	stated := sibling.Stated()
	offer := discovery.Offer{Skill: stated, Name: discovery.NearestName(stated.Stated)}
	described := describe(set, sibling, ref, discovery.Taken{Offer: offer, Selector: sibling.Path})
	if described.Err != nil {
		return nil
	}
	return &described
}
