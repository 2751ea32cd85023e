package review

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"skillpkg/install"
	"skillpkg/install/query"
	"skillpkg/internal/parallel"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

const (
	// maxSubjects is more than anyone reads of a list of commits.
	maxSubjects = 50
	// movesInFlight bounds the trees that are in memory at once.
	movesInFlight = 4
)

// Summarise describes a plan, which may have been applied. What cannot be
// looked up is said to be unknown, since the update itself has succeeded.
func Summarise(ctx context.Context, project *query.View, plan *install.Plan) (Summary, error) {
	changesLock := slices.DeleteFunc(slices.Clone(plan.Changes), func(change install.Change) bool {
		return !slices.Contains([]string{install.ChangeAdded, install.ChangeUpdated, install.ChangeRemoved}, change.Action)
	})
	var summary Summary
	summary.Moves, _ = parallel.Map(changesLock, movesInFlight, func(change install.Change) (Move, error) {
		return describe(ctx, project, change), nil
	})
	for _, held := range plan.HeldBack {
		summary.Held = append(summary.Held, heldBack(held.Name, held.Release, held.Reason))
	}
	for _, skipped := range plan.Skipped {
		reason := strings.TrimPrefix(skipped.Reason, string(skipped.Name)+": ")
		summary.Skipped = append(summary.Skipped, report.Warning(report.Skipped, skipped.Name, reason))
	}
	for _, warning := range plan.Warnings {
		switch warning.Kind {
		case report.FixedBySet:
			summary.Held = append(summary.Held, warning)
		case report.HeldBack, report.Finding, report.Validation:
			// The first two have their own places, and the last is the author's concern.
		default:
			summary.Warnings = append(summary.Warnings, warning)
		}
	}
	beyond, err := beyondRange(ctx, project, plan)
	summary.Held = append(summary.Held, beyond...)
	// A skill that was skipped fails here again, and is listed already.
	if err != nil && len(plan.Skipped) == 0 {
		summary.Warnings = append(summary.Warnings, report.Note{Message: "newer releases beyond the ranges could not be looked up: " + err.Error()})
	}
	return summary, ctx.Err()
}

func heldBack(name skill.Name, release, reason string) report.Note {
	return report.Note{Kind: report.HeldBack, Skill: name, Subject: release, Message: reason}
}

// beyondRange lists the newest releases that an update cannot reach.
func beyondRange(ctx context.Context, project *query.View, plan *install.Plan) (held []report.Note, _ error) {
	rows, err := project.Outdated(ctx)
	for _, row := range rows {
		entry, stays := plan.Lock.Skills[row.Name]
		accountedFor := slices.Contains([]string{"", row.Wanted, row.HeldBack, entry.Label()}, row.Latest)
		if stays && !accountedFor {
			held = append(held, heldBack(row.Name, row.Latest, "it is outside the range that the manifest or another skill asks for"))
		}
	}
	return held, err
}

// describe compares upstream with upstream, so that the project's own patch does
// not show as a change.
func describe(ctx context.Context, project *query.View, change install.Change) Move {
	move := Move{Old: change.Old, New: change.New}
	if change.New == nil {
		move.Review = Review{Name: change.Name, From: change.Old.Label()}
		return move
	}
	old, next := *cmp.Or(change.Old, &lockfile.Entry{}), *change.New
	before, err := upstreamFiles(ctx, project, old)
	if err != nil {
		move.Gaps = append(move.Gaps, "the old files, so all of the skill is shown as new: "+err.Error())
	}
	after, err := upstreamFiles(ctx, project, next)
	if err != nil {
		move.Gaps = append(move.Gaps, "the new files: "+err.Error())
		before = nil
	}
	move.Review = betweenEntries(change.Name, old, next, before, after)
	if change.Old == nil || old.Tree == next.Tree {
		return move
	}
	move.Changelog = newEntries(before, after)
	if move.Changelog == "" {
		move.Subjects, err = project.Subjects(ctx, old, next, maxSubjects)
		if err != nil {
			move.Gaps = append(move.Gaps, "upstream's commits: "+err.Error())
		}
	}
	return move
}

// upstreamFiles gives none for the zero entry, a collection or an editable skill.
func upstreamFiles(ctx context.Context, project *query.View, entry lockfile.Entry) ([]skill.File, error) {
	if entry.Tree == "" {
		return nil, nil
	}
	tree, err := project.Upstream(ctx, entry)
	if err != nil {
		return nil, err
	}
	return tree.Files(), nil
}

// betweenEntries takes the zero entry for a skill that was not installed.
func betweenEntries(name skill.Name, old, next lockfile.Entry, before, after []skill.File) Review {
	review := Between(name, cmp.Or(old.Label(), "none"), next.Label(), before, after)
	review.OldSigner, review.NewSigner, review.Collection = old.Signer, next.Signer, next.Collection
	review.Required, review.Dropped = without(next.Requires, old.Requires), without(old.Requires, next.Requires)
	return review
}
