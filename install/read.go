package install

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"skillpkg/install/internal/adapt"
	"skillpkg/install/internal/check"
	"skillpkg/install/internal/draft"
	"skillpkg/install/internal/project"
	"skillpkg/install/internal/resolve"
	"skillpkg/install/internal/target"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A Reading is a skill or a plugin that has passed an install's checks, and is not installed.
type Reading struct {
	Entry    lockfile.Entry
	Files    *skill.Tree
	Warnings []report.Note
}

// Read fetches, verifies and scans the one skill that a request adds, apart from the
// project's own. The request's consents hold for this call, and only the cache is written.
func (p *Project) Read(ctx context.Context, request Request) (*Reading, error) {
	if len(request.Add) != 1 {
		return nil, errors.New("one skill is read at a time")
	}
	state, err := p.read(request.settings())
	if err != nil {
		return nil, err
	}
	ref, err := state.Expand(request.Add[0])
	if err != nil {
		return nil, err
	}
	state = state.WithoutSkills()
	store := check.Open(state, p.world, request.consent(), project.KeepChange{})
	defer store.Close()

	drafted, err := draft.Run(ctx, state, store.Origins, draft.Wish{Add: []skill.Ref{ref}, Choose: request.Choose})
	if err := errors.Join(append(drafted.Failures, err)...); err != nil {
		return nil, err
	}
	name, err := onlyOne(drafted.Added, ref)
	if err != nil {
		return nil, err
	}
	state = state.Apply(drafted.Edits...)
	catalogue := resolve.NewCatalogue(store.Origins, store.Verifier, p.world.Progress)
	resolution, err := catalogue.Resolve(ctx, state, resolve.Query{Added: drafted.Added, PassOverNew: true})
	if err := errors.Join(resolution.Failed[name], err); err != nil {
		return nil, err
	}

	checker := check.Checker{Store: store, State: state, Lock: resolution.Lock, Consent: request.consent()}
	// Reading starts no hook.
	checker.Consent.Hooks = []skill.Name{name}
	items := slices.DeleteFunc(check.Items(state, resolution.Lock), func(item check.Item) bool { return item.Name != name })
	items = adapt.Adapter{Store: store, State: state, Lock: resolution.Lock}.Run(ctx, checker.Run(ctx, items))
	items = checker.VetAdapted(items)
	if err := check.Failures(items); err != nil {
		return nil, err
	}
	entry := items[0].Entry
	if entry.Collection {
		return nil, report.Failure(report.Other, report.List(string(name)+" is a collection, with no files of its own: name one of its members", entry.Requires))
	}
	files, cached := store.Tree(items[0].Installed)
	if !cached {
		return nil, target.ErrTreeLost
	}
	notes := checker.ContentNotes(items, drafted.Added)
	findings := slices.DeleteFunc(notes, func(note report.Note) bool { return note.Kind != report.Finding })
	recalls := catalogue.RecallNotes(ctx, lockfile.Entry{}, entry)
	return &Reading{Entry: entry, Files: files, Warnings: slices.Concat(findings, recalls)}, catalogue.CheckStatus(entry.Source)
}

// onlyOne passes over the plugins that come with the one that was asked for.
func onlyOne(added project.Names, ref skill.Ref) (skill.Name, error) {
	names := slices.Sorted(maps.Keys(added))
	switch {
	case ref.Plugin && added[skill.Name(ref.Skill)]:
		return skill.Name(ref.Skill), nil
	case len(names) == 1:
		return names[0], nil
	}
	return "", report.Failure(report.Source, report.List(fmt.Sprintf("%s means %d skills, and one is read at a time", ref, len(names)), names))
}
