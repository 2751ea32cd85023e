package draft

import (
	"fmt"
	"path"
	"strings"

	"skillpkg/internal/discovery"
	"skillpkg/internal/origin"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

// DiscoveryNotes says what a source has that a typed reference does not take.
func DiscoveryNotes(typed skill.Ref, found origin.Discovery) (notes []report.Note) {
	for _, note := range found.Notes {
		notes = append(notes, report.Note{Kind: report.Source, Message: note})
	}
	typed.Name = ""
	listing := []report.Fix{report.Run("each can be named with --skill;", "install", typed.Target()).With("--list").Then(" shows them")}
	if text := passedOverText(found.PassedOver); text != "" {
		notes = append(notes, report.Note{Kind: report.PassedOver, Subject: typed.Target(), Message: "passed over: " + text, Fixes: listing})
	}
	if found.Below > 0 {
		message := fmt.Sprintf("the skill at the top of the source was taken, and not the %d below it", found.Below)
		notes = append(notes, report.Note{Kind: report.PassedOver, Subject: typed.Target(), Message: message, Fixes: listing})
	}
	if len(found.Leads) > 0 {
		var paths []string
		for _, lead := range found.Leads {
			paths = append(paths, lead.Name)
		}
		first := string(origin.NamespaceOf(found.Leads[0].Ref.Source))
		notes = append(notes, report.Note{
			Kind: report.Submodule, Subject: first, Fixes: []report.Fix{report.Pass("to look in the first,", "--accept-source", first)},
			Message: "submodules are left out, with any skills in them: " + report.Some(paths),
		})
	}
	return notes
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
		{discovery.Nested, "inside the skill at the top, whose scripts they run"},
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
			parts = append(parts, fmt.Sprintf("%d %s (%s)", len(paths), reason.text, report.Some(paths)))
		}
	}
	return strings.Join(parts, ", ")
}

func renameNote(found origin.Found) report.Note {
	why := "another plugin has a skill of that name"
	if found.Plugin == "" {
		why = "its source lists it under this name"
	}
	if discovery.IsTitle(string(found.Ref.Name)) {
		why = "that is a title, and links to it name its folder"
	}
	if _, err := skill.ParseName(string(found.Ref.Name)); err != nil {
		why = "no folder can have that name"
	}
	return report.Note{
		Skill: found.As, Kind: report.Renamed, Subject: string(found.Ref.Name),
		Message: fmt.Sprintf("renamed from %q, since %s", found.Ref.Name, why),
	}
}
