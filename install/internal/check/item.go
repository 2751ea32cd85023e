package check

import (
	"errors"
	"maps"
	"slices"

	"skillpkg/install/internal/conflict"
	"skillpkg/install/internal/project"
	"skillpkg/install/internal/target"
	"skillpkg/internal/origin"
	"skillpkg/internal/parallel"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// An Item is one skill on its way through the phases of an install. It carries
// all that is done for its sake, so that dropping it leaves no trace.
type Item struct {
	Name skill.Name
	// Entry is as it will be locked, and Old as it was. Either is zero where there is none.
	Entry, Old lockfile.Entry
	// Options are those that hold for it.
	Options lockfile.Options
	// Again has it checked whatever is known of it, and NewPatch makes a new patch of it too.
	Again, NewPatch bool
	// NoReport spares the scan where [Checker.ReportOnly] is set, and nobody will read what it finds.
	NoReport bool

	// Installed is the hash of the files to install. Upstream is that of the files as the
	// source has them, and is set if they were fetched. Both are set for an editable skill too.
	Upstream, Installed skill.Sum
	// Lineage is as those files and their artifact have it, whatever the lock says.
	Lineage []skill.Upstream
	Scanned Scanned
	Patched Patched

	Edits []project.Edit
	Notes []report.Note
	// Err ends its way: no later phase touches it, and its folders stay as they are.
	Err error

	// embedder is the digest of the collection whose signature vouches for it, if any.
	embedder string
	proof    *proof
}

// Patched is what adapting has made of a skill's patch.
type Patched struct {
	// File is the change to the patch's file, if its Path is set.
	File target.File
	// Displaces is set if the stored patch may hold work that the new one lacks.
	Displaces bool
	// Absorbed are the hashes of the folders whose edits are now in the patch.
	Absorbed []skill.Sum
	// Holds lists what a new patch changes, and LeftOut the files that it did not take.
	Holds   []target.Edit
	LeftOut []string
	// Conflict is set beside an error, for a merge that a person must settle.
	Conflict *conflict.Copy
}

// Items returns one for each skill of a lock or of the stored one, sorted by name.
func Items(state *project.State, lock *lockfile.Lock) []Item {
	old, optionsOf, embedders := state.Locked(), state.Choices(lock), origin.Embedders(lock)
	names := slices.AppendSeq(slices.Collect(maps.Keys(lock.Skills)), maps.Keys(old.Skills))
	slices.Sort(names)
	names = slices.Compact(names)
	items := make([]Item, 0, len(names))
	for _, name := range names {
		entry := lock.Skills[name]
		items = append(items, Item{
			Name: name, Entry: entry, Old: old.Skills[name], Options: optionsOf(name), Installed: entry.InstalledTree(), embedder: embedders[name],
		})
	}
	return items
}

// Leaves reports whether the skill leaves the lock.
func (i Item) Leaves() bool { return i.Entry.Name == "" }

// IsIdle reports a disabled skill that stays as it is locked. Nothing of it is
// installed, so its source need be neither within reach nor allowed.
func (i Item) IsIdle() bool {
	return i.Options.Disabled() && i.Entry.SameContent(i.Old) && !i.Again && !i.NewPatch
}

// IsAdapted reports whether the skill is installed otherwise than upstream has it.
func (i Item) IsAdapted() bool { return i.Entry.RenamedFrom != "" || i.Entry.Patch != "" || i.NewPatch }

// Fail ends an item's way, unless err is nil or it has ended already.
func (i *Item) Fail(err error) {
	if i.Err == nil {
		i.Err = report.About(i.Name, err)
	}
}

// Note adds a warning about the skill.
func (i *Item) Note(kind report.Kind, message string, fixes ...report.Fix) {
	i.Notes = append(slices.Clip(i.Notes), report.Note{Skill: i.Name, Kind: kind, Message: message, Fixes: fixes})
}

// Edit adds a change of the project's settings for the skill's sake.
func (i *Item) Edit(change func(*project.Draft)) {
	i.Edits = append(slices.Clip(i.Edits), project.Edit{For: i.Name, Change: change})
}

// Each returns the items with a step taken by each that is on its way, at most
// width at a time. It is why no phase has to remember the failed ones.
func Each(items []Item, width int, step func(*Item) error) []Item {
	next := slices.Clone(items)
	var onTheirWay []*Item
	for i := range next {
		if item := &next[i]; item.Err == nil && !item.Leaves() {
			onTheirWay = append(onTheirWay, item)
		}
	}
	for i, err := range parallel.Each(onTheirWay, width, step) {
		onTheirWay[i].Fail(err)
	}
	return next
}

// Failures joins the items' errors.
func Failures(items []Item) error {
	var errs []error
	for _, item := range items {
		errs = append(errs, item.Err)
	}
	return errors.Join(errs...)
}
