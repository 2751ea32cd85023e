package query

import (
	"context"
	"slices"

	"skillpkg/install/internal/check"
	"skillpkg/internal/origin"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A Vetted is a locked skill or plugin that has been through the checks of a locked install.
type Vetted struct {
	lockfile.Entry
	// Releases is its lineage as its source gives it, which a lock may have left out.
	Releases []skill.Upstream
	// Passes are the scan rules that the project lets it pass.
	Passes []string
	// PatchText is the content of its patch's file.
	PatchText []byte
	// Err says why it may not be published.
	Err error
}

// ForRepublishing returns a view that must be closed. The publisher meets
// require-signatures by signing, so upstream need not.
func (v *View) ForRepublishing() *View {
	return New(v.WithPolicy(func(policy *lockfile.Policy) { policy.RequireSignatures = false }), v.store.World)
}

// Vet checks the locked skills that are wanted, for publishing them again. Unlike an
// install, it refuses what is yanked or too young. [View.Tree] then has their files.
func (v *View) Vet(ctx context.Context, wanted func(lockfile.Entry) bool) ([]Vetted, error) {
	items, err := v.current()
	if err != nil {
		return nil, err
	}
	items = slices.DeleteFunc(items, func(item check.Item) bool { return item.Entry.Collection || !wanted(item.Entry) })
	for i := range items {
		items[i].Again = true
	}
	items = check.Each(v.recheck(ctx, items, false), origin.InFlight, func(item *check.Item) error {
		notes, err := v.askAbout(ctx, item.Old, false)
		if at := slices.IndexFunc(notes, func(note report.Note) bool { return note.Refuses }); at >= 0 {
			return &notes[at]
		}
		return err
	})
	vetted := make([]Vetted, len(items))
	for i, item := range items {
		vetted[i] = Vetted{Entry: item.Old, Releases: item.Lineage, Passes: item.Scanned.Passes, Err: item.Err}
		if item.Old.Patch != "" && item.Err == nil {
			stored := v.ReadPatch(item.Name)
			vetted[i].PatchText, vetted[i].Err = stored.Data, stored.Err
		}
	}
	return vetted, ctx.Err()
}

// LicencesAbove returns the licence files of the repository around a locked skill.
func (v *View) LicencesAbove(ctx context.Context, entry lockfile.Entry) ([]skill.File, error) {
	content, err := v.pinnedContent(ctx, entry)
	if err != nil || content.Licences == nil {
		return nil, err
	}
	return content.Licences(ctx)
}
