package origin

import (
	"context"
	"path"
	"path/filepath"

	"skillpkg/internal/discovery"
	"skillpkg/internal/source"
	"skillpkg/skill"
)

// A Need is something outside its folder that a skill refers to.
type Need struct {
	discovery.Mention
	// Sibling is the skill beside it that the path leads into, or nil.
	Sibling *Found
}

// needsOf reads a skill, and looks up in its source what it refers to.
func needsOf(set *source.Set, found *source.Found, ref skill.Ref) ([]Need, error) {
	content, err := found.Read("")
	if err != nil {
		return nil, err
	}
	var needs []Need
	for _, mention := range discovery.Mentions(content.Tree.Files()) {
		need := Need{Mention: mention}
		if mention.Path != "" {
			holder, exists := found.Neighbour(mention.Path)
			if !exists && !mention.Certain {
				continue
			}
			// Installed skills lie side by side, so no other path would lead there.
			if holder == "../"+mention.Sibling() {
				need.Sibling = siblingOf(set, found, holder, ref)
			}
		}
		needs = append(needs, need)
	}
	return needs, nil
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
