package draft

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"skillpkg/internal/origin"
	"skillpkg/internal/parallel"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

// followNeeds tells what the added skills refer to outside their folders. With
// [Choice.WithLinked] it adds the skills among that, and follows those too.
func (d *drafter) followNeeds(ctx context.Context, added []origin.Found) {
	for len(added) > 0 && ctx.Err() == nil {
		needs := d.needsOf(ctx, added)
		var linked []origin.Found
		for i, found := range added {
			for _, need := range needs[i] {
				isWanted := need.Sibling != nil && d.wish.Choose.WithLinked && !d.lists(need.Sibling.Name())
				if isWanted && d.add(*need.Sibling) {
					linked = append(linked, *need.Sibling)
				}
			}
			d.Notes = append(d.Notes, d.needNotes(found.Name(), needs[i])...)
		}
		added = linked
	}
}

func (d *drafter) needsOf(ctx context.Context, skills []origin.Found) [][]origin.Need {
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

func (d *drafter) needNotes(name skill.Name, needs []origin.Need) (notes []report.Note) {
	var siblings, references, paths []string
	for _, need := range needs {
		switch {
		case need.Variable != "":
			message := fmt.Sprintf("%s uses ${%s}, which is set only inside a plugin", need.File, need.Variable)
			notes = append(notes, report.Note{Skill: name, Kind: report.Outside, Message: message})
		case d.lists(skill.Name(need.Mention.Sibling())):
		case need.Sibling == nil || d.lists(need.Sibling.Name()):
			paths = append(paths, fmt.Sprintf("%s (in %s)", need.Path, need.File))
		case !slices.Contains(siblings, string(need.Sibling.Name())):
			siblings = append(siblings, string(need.Sibling.Name()))
			references = append(references, need.Sibling.Ref.Target())
		}
	}
	if len(siblings) > 0 {
		notes = append(notes, report.Note{
			Skill: name, Kind: report.Linked, Subject: strings.Join(references, "\n"),
			Message: "it refers to skills beside it that are not installed: " + strings.Join(siblings, ", "),
			Fixes:   []report.Fix{report.Run("add them with", "install", references...), report.Pass("or", "--with-linked")},
		})
	}
	if len(paths) > 0 {
		notes = append(notes, report.Note{Skill: name, Kind: report.Outside, Message: "it refers to what does not come with it: " + report.Some(paths)})
	}
	return notes
}
