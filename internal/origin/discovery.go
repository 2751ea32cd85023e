package origin

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"skillpkg/internal/discovery"
	"skillpkg/internal/source"
	"skillpkg/skill"
)

// A Discovery is what a reference turned out to mean.
type Discovery struct {
	Skills []Found
	discovery.Remarks
}

// Add takes in what a further source has given, but for its leads.
func (d *Discovery) Add(more Discovery) {
	d.Skills = append(d.Skills, more.Skills...)
	d.Notes = append(d.Notes, more.Notes...)
	d.PassedOver = append(d.PassedOver, more.PassedOver...)
	d.Plugins = append(d.Plugins, more.Plugins...)
	d.Below += more.Below
}

// A Found is one skill that a reference means.
type Found struct {
	// Ref is what the manifest keeps, with upstream's name.
	Ref skill.Ref
	// As is the name to install it under, where upstream's cannot serve.
	As skill.Name
	// Path is the skill's folder within the source, "." being the top.
	Path string
	// Entry names the marketplace's entry that led to a plugin, if that is in another source.
	Entry skill.Ref
	// Copies are the other folders that hold the same skill.
	Copies []string
	// These are what the source says of the skill, and are not checked.
	Description, Plugin, Version string
	// Linked, if set, reads the skill and returns those beside it that it refers to.
	Linked func() ([]Found, error)
	// Err says why this skill cannot be used. The others are not affected.
	Err error
}

// Name returns the name that the skill is installed under.
func (f Found) Name() skill.Name { return cmp.Or(f.As, f.Ref.Name) }

// chooseIn returns the skills of a set that a reference means.
func chooseIn(ctx context.Context, set *source.Set, ref skill.Ref, query discovery.Query) (Discovery, error) {
	selection, err := discovery.Choose(ctx, set, ref, query)
	if err != nil {
		return Discovery{}, fmt.Errorf("%s: %w", ref.Source, err)
	}
	result := Discovery{Remarks: selection.Remarks}
	if selection.Whole != nil {
		result.Skills = append(result.Skills, describeWhole(ref, selection.Whole))
	}
	if ref.Plugin {
		// What is taken beside that is a plugin that is one skill.
		ref.Plugin, ref.Name = false, ""
	}
	takesRoot := selection.Wholesale && query.All && len(selection.Taken) > 0 && selection.Taken[0].Path == ""
	for _, taken := range selection.Taken {
		found, err := set.At(taken.Path)
		if err != nil {
			return Discovery{}, fmt.Errorf("%s: %w", ref.Source, err)
		}
		if takesRoot && taken.Path != "" && livesByRoot(found) {
			taken.PassedOver = discovery.Nested
			result.PassedOver = append(result.PassedOver, taken.Offer)
			continue
		}
		result.Skills = append(result.Skills, describe(set, found, ref, taken))
	}
	return result, nil
}

// describe says how the manifest is to keep a skill.
func describe(set *source.Set, found *source.Found, ref skill.Ref, offer discovery.Taken) Found {
	described := Found{
		Ref: ref, Path: cmp.Or(found.Path, "."), Description: offer.Description, Plugin: offer.Plugin, Version: offer.Version,
		Linked: func() ([]Found, error) { return linkedTo(set, found, ref) },
	}
	upstream, err := found.Name()
	switch {
	case offer.IsRenamed():
		described.As = offer.Name
		upstream, err = cmp.Or(upstream, skill.Name(offer.Stated)), nil
	case err == nil && ref.Name != "" && ref.Name != upstream:
		err = &WrongNameError{Wanted: ref.Name, Found: upstream, Source: ref.Source}
	}
	if err != nil {
		described.Err = fmt.Errorf("%s: %w", strings.TrimSuffix(string(ref.Source)+"/"+found.Path, "/"), err)
		return described
	}
	described.Ref.Name, described.Ref.Skill = upstream, offer.Selector
	described.Copies = offer.Copies
	if found.Dir != "" {
		described.Ref.Source, described.Ref.Skill = skill.PathSource(ref.Source.Location()+"/"+found.Path), ""
	}
	return described
}
