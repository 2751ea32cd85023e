package review

import (
	"context"

	"skillpkg/internal/parallel"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/publish"
	"skillpkg/skill"
)

// Releases describes what a push publishes, each skill against its last release.
func Releases(ctx context.Context, results []publish.Result) Summary {
	summary := Summary{OfPush: true}
	var changed []publish.Result
	for _, result := range results {
		summary.Warnings = append(summary.Warnings, result.Warnings...)
		switch result.Action {
		case publish.Skipped:
			summary.Skipped = append(summary.Skipped, report.Warning(report.Skipped, result.Name, result.Reason))
		case publish.Published:
			changed = append(changed, result)
		}
	}
	summary.Moves, _ = parallel.Map(changed, movesInFlight, func(result publish.Result) (Move, error) { return release(ctx, result), nil })
	return summary
}

func release(ctx context.Context, result publish.Result) Move {
	next := &lockfile.Entry{Source: result.Source, Version: result.Version}
	move := Move{New: next, ofPush: true}
	change := result.Change
	if change == nil {
		move.Review = Review{Name: result.Name, To: next.Label(), Collection: true}
		return move
	}
	last, tree, err := change.Trees(ctx)
	if err != nil {
		move.Gaps = append(move.Gaps, "the last release, so all of the skill is shown as new: "+err.Error())
	}
	old := lockfile.Entry{Version: change.Follows}
	var before, after []skill.File
	before, old.Requires = contentOf(last)
	after, next.Requires = contentOf(tree)
	next.From = change.From
	move.Review = betweenEntries(result.Name, old, *next, before, after)
	move.Upstreams, move.UpstreamPatch = change.From, change.Patch
	if !change.Follows.IsZero() {
		move.Old, move.Changelog = &old, newEntries(before, after)
	}
	return move
}

func contentOf(tree *skill.Tree) (_ []skill.File, requires []string) {
	if tree == nil {
		return nil, nil
	}
	if front, _ := tree.Head(); front != nil {
		refs, _ := front.Requires()
		requires = report.Strings(refs)
	}
	return tree.Files(), requires
}
