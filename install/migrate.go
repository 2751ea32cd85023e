package install

import (
	"context"
	"errors"
	"slices"

	"skillpkg/install/internal/check"
	"skillpkg/install/internal/migrate"
	"skillpkg/install/internal/project"
	"skillpkg/internal/report"
	"skillpkg/verify"
)

// Migrate adds the skills that other tools' files list to the manifest and the
// lock, with the consents of request. It changes neither those files nor any
// skill's folder. What cannot be carried over is among the plan's warnings, or
// with [Request.KeepGoing] among its skipped skills.
func (p *Project) Migrate(ctx context.Context, request Request, dryRun bool) (*Plan, error) {
	imported, err := p.findImport(ctx, request)
	if err != nil {
		return nil, err
	}
	mayLeaveOut := request.KeepGoing
	request.KeepGoing = true
	request.Add, request.Trust = slices.Concat(request.Add, imported.Add), slices.Concat(request.Trust, imported.Trust)
	request.Agents, request.Dirs = slices.Concat(request.Agents, imported.Agents), slices.Concat(request.Dirs, imported.Dirs)
	request.Adapt.ForEach = imported.Only
	makePlan := func(r *run) (*Plan, error) {
		r.imported = imported
		plan, err := r.plan(ctx)
		if err != nil {
			return nil, err
		}
		plan.Warnings = slices.Concat(plan.Warnings, unpinnedNotes(plan, imported), imported.Notes)
		if mayLeaveOut {
			return plan, nil
		}
		// No skill is left behind for want of one consent.
		if len(plan.Skipped) >= len(imported.Add) || slices.ContainsFunc(plan.Skipped, lacksConsent) {
			return nil, r.dropped.err()
		}
		for _, skipped := range plan.Skipped {
			plan.Warnings = append(plan.Warnings, imported.Failed(skipped.Name, skipped.Err))
		}
		plan.Skipped = nil
		return plan, nil
	}
	if dryRun {
		return p.plan(request, makePlan)
	}
	return p.sync(ctx, request, makePlan)
}

func (p *Project) findImport(ctx context.Context, request Request) (*migrate.Import, error) {
	state, err := p.read(request.settings())
	if err != nil {
		return nil, err
	}
	store := check.Open(state, p.world, check.Consent{}, project.KeepChange{})
	defer store.Close()
	return migrate.Plan(ctx, p.place, store.Origins)
}

func lacksConsent(skipped Skipped) bool {
	refusal, refused := errors.AsType[*verify.RefusedError](skipped.Err)
	return refused && refusal.Proposed != nil || report.Is(skipped.Err, report.Hooks, report.NewSource)
}

// unpinnedNotes names the edited folders that are taken over at a commit which the other tool did not record.
func unpinnedNotes(plan *Plan, imported *migrate.Import) (notes []report.Note) {
	for _, folder := range plan.decision.Folders.Outcomes() {
		if _, pinned := imported.Pins[folder.Name]; pinned || !folder.NewlyOurs || plan.Lock.Skills[folder.Name].Commit == "" {
			continue
		}
		notes = append(notes, report.Note{
			Skill: folder.Name, Kind: report.Unpinned,
			Message: "the other tool recorded no commit, so the newest is locked: what looks like local edits may be upstream's changes",
			Fixes:   []report.Fix{report.Run("if", "diff", folder.Name).Then(" shows nothing of yours"), report.Run("run", "install", folder.Name).With("--force")},
		})
	}
	return report.Distinct(notes)
}
