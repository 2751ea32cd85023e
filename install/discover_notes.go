package install

import (
	"context"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"

	"skillpkg/internal/discovery"
	"skillpkg/internal/origin"
	"skillpkg/internal/parallel"
	"skillpkg/skill"
)

// The kinds of warning that choosing within a source gives, with their subjects.
const (
	WarnPassedOver WarningKind = "passed-over" // skills that must be named; the reference
	WarnSubmodule  WarningKind = "submodule"   // submodules that were not followed; the first one's namespace
	WarnRenamed    WarningKind = "renamed"     // a name that could not be kept; upstream's
	WarnLinked     WarningKind = "linked"      // skills beside it that it refers to; their references, a line each
	WarnOutside    WarningKind = "outside"     // what it needs, and does not travel with it
)

func discoveryWarnings(typed skill.Ref, found origin.Discovery) (warnings []Warning) {
	for _, note := range found.Notes {
		warnings = append(warnings, Warning{Kind: WarnSource, Message: note})
	}
	typed.Name = ""
	if text := passedOverText(found.PassedOver); text != "" {
		warnings = append(warnings, Warning{Kind: WarnPassedOver, Subject: typed.Target(), Message: "passed over: " + text})
	}
	if found.Below > 0 {
		message := fmt.Sprintf("the skill at the top of the source was taken, and not the %d below it", found.Below)
		warnings = append(warnings, Warning{Kind: WarnPassedOver, Subject: typed.Target(), Message: message})
	}
	if len(found.Leads) > 0 {
		var paths []string
		for _, lead := range found.Leads {
			paths = append(paths, lead.Name)
		}
		warnings = append(warnings, Warning{
			Kind: WarnSubmodule, Subject: string(namespaceOf(found.Leads[0].Ref.Source)),
			Message: "submodules are left out, with any skills in them: " + someOf(paths),
		})
	}
	return warnings
}

// passedOverText counts the skills for each reason. Copies go unmentioned, since
// their skill is installed.
func passedOverText(offers []discovery.Offer) string {
	var parts []string
	for _, reason := range []struct {
		of   discovery.Reason
		text string
	}{
		{discovery.Sample, "in tests, examples or templates"},
		{discovery.Internal, "marked internal"},
		{discovery.Installed, "that it has installed from others"},
		{discovery.Unusable, "with an unusable SKILL.md"},
		{discovery.Namesake, "with another's name"},
	} {
		var paths []string
		for _, offer := range offers {
			if offer.PassedOver == reason.of {
				paths = append(paths, path.Clean(offer.Path))
			}
		}
		if len(paths) > 0 {
			parts = append(parts, fmt.Sprintf("%d %s (%s)", len(paths), reason.text, someOf(paths)))
		}
	}
	return strings.Join(parts, ", ")
}

// someOf lists the first few of many.
func someOf(items []string) string {
	const few = 2
	if len(items) > few+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:few], ", "), len(items)-few)
	}
	return strings.Join(items, ", ")
}

func renameWarning(found origin.Found) Warning {
	why := "another plugin has a skill of that name"
	if found.Plugin == "" {
		why = "its source lists it under this name"
	}
	if _, err := skill.ParseName(string(found.Ref.Name)); err != nil {
		why = "no folder can have that name"
	}
	return Warning{
		Skill: found.As, Kind: WarnRenamed, Subject: string(found.Ref.Name),
		Message: fmt.Sprintf("renamed from %q, since %s", found.Ref.Name, why),
	}
}

// followNeeds tells what the added skills refer to outside their folders. With
// [Choice.WithLinked] it adds the skills among that, and follows those too.
func (d drafter) followNeeds(ctx context.Context, result *drafted, added []origin.Found) {
	// A new name is for the skill that was asked for.
	d.request.Adapt.As = ""
	for len(added) > 0 && ctx.Err() == nil {
		needs := d.needsOf(ctx, added)
		var linked []origin.Found
		for i, found := range added {
			for _, need := range needs[i] {
				if need.Sibling != nil && d.request.Choose.WithLinked && !result.draft.lists(*need.Sibling) {
					linked = append(linked, d.addFound(result, *need.Sibling)...)
				}
			}
			result.warnings = append(result.warnings, result.draft.needWarnings(found.Name(), needs[i])...)
		}
		added = linked
	}
}

func (d drafter) needsOf(ctx context.Context, skills []origin.Found) [][]origin.Need {
	offers := make([]origin.Offer, len(skills))
	for i, found := range skills {
		offers[i] = origin.Offer{Source: found.Ref.Source, Path: found.Path}
	}
	d.origins.Expect(offers)
	// A skill that cannot be read fails when it is pinned.
	needs, _ := parallel.Map(skills, runtime.GOMAXPROCS(0), func(found origin.Found) ([]origin.Need, error) {
		if found.Needs == nil || ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return found.Needs()
	})
	return needs
}

func (d *draft) lists(found origin.Found) bool {
	_, listed := d.roots[found.Name()]
	return listed
}

func (d *draft) needWarnings(name skill.Name, needs []origin.Need) (warnings []Warning) {
	var siblings, references, paths []string
	for _, need := range needs {
		_, besideIt := d.roots[skill.Name(need.Mention.Sibling())]
		switch {
		case need.Variable != "":
			message := fmt.Sprintf("%s uses ${%s}, which is set only inside a plugin", need.File, need.Variable)
			warnings = append(warnings, Warning{Skill: name, Kind: WarnOutside, Message: message})
		case besideIt:
		case need.Sibling == nil || d.lists(*need.Sibling):
			paths = append(paths, fmt.Sprintf("%s (in %s)", need.Path, need.File))
		case !slices.Contains(siblings, string(need.Sibling.Name())):
			siblings = append(siblings, string(need.Sibling.Name()))
			references = append(references, need.Sibling.Ref.Target())
		}
	}
	if len(siblings) > 0 {
		warnings = append(warnings, Warning{
			Skill: name, Kind: WarnLinked, Subject: strings.Join(references, "\n"),
			Message: "it refers to skills beside it that are not installed: " + strings.Join(siblings, ", "),
		})
	}
	if len(paths) > 0 {
		warnings = append(warnings, Warning{Skill: name, Kind: WarnOutside, Message: "it refers to what does not come with it: " + someOf(paths)})
	}
	return warnings
}
