package install

import (
	"errors"
	"maps"
	"slices"
	"sync"

	"skillpkg/install/internal/check"
	"skillpkg/install/internal/project"
	"skillpkg/install/internal/resolve"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A Skipped skill was left as it was, under [Request.KeepGoing].
type Skipped struct {
	// Name is empty for a source or a skill whose name could not be learnt.
	Name   skill.Name `json:"name"`
	Reason string     `json:"reason"`
	Err    error      `json:"-"`
}

// dropped holds the skills that a run leaves as they are, and why. No phase knows of
// it: resolving is told whom to hold, and the later ones get items that have failed.
type dropped struct {
	skills, excluded project.Names
	failures         []Skipped
	// updated are the skills that the request names for an update.
	updated []skill.Name
}

// errDropped marks an item that was excluded, or that has failed before.
var errDropped = errors.New("it is left as it is")

func newDropped(excluded, updated []skill.Name) *dropped {
	return &dropped{skills: project.SetOf(excluded), excluded: project.SetOf(excluded), updated: updated}
}

// drop takes a skill out of the run. The name is empty for a reference that came to no skill.
func (d *dropped) drop(name skill.Name, err error) {
	if d.excluded[name] {
		return
	}
	if name != "" {
		d.skills[name] = true
	}
	for _, failure := range report.Split(err) {
		note := report.Of(failure)
		note.Skippable = name != ""
		if note.Kind == report.SourceChanged {
			note.Fixes = d.withUpdated(note.Fixes)
		}
		d.failures = append(d.failures, Skipped{Name: name, Reason: note.Error(), Err: &note})
	}
}

// withUpdated makes each update among the fixes take along those that were asked
// for. Alone, it could fail over them in its turn.
func (d *dropped) withUpdated(fixes []report.Fix) []report.Fix {
	fixes = slices.Clone(fixes)
	for i := range fixes {
		fix := &fixes[i]
		for _, name := range d.updated {
			if slices.Index(fix.Command, "update") == 0 && !slices.Contains(fix.Command[1:], string(name)) {
				fix.Command = append(slices.Clip(fix.Command), string(name))
			}
		}
	}
	return fixes
}

// dropFailed drops the items that have failed, and those of the lock that need them.
// A disabled skill needs nothing.
func (d *dropped) dropFailed(items []check.Item, lock *lockfile.Lock) {
	var failed []skill.Name
	isIdle := project.Names{}
	for _, item := range items {
		isIdle[item.Name] = item.IsIdle()
		if item.Err != nil && !d.skills[item.Name] {
			d.drop(item.Name, item.Err)
			failed = append(failed, item.Name)
		}
	}
	parents := sync.OnceValue(lock.Requirers)
	for ; len(failed) > 0; failed = failed[1:] {
		for _, parent := range parents()[failed[0]] {
			if !d.skills[parent] && !isIdle[parent] {
				d.drop(parent, resolve.NeedsSkipped(parent, failed[0]))
				failed = append(failed, parent)
			}
		}
	}
}

// without leaves out the edits that were made for the sake of a dropped skill.
func (d *dropped) without(edits []project.Edit) []project.Edit {
	return slices.DeleteFunc(slices.Clone(edits), func(edit project.Edit) bool { return d.skills[edit.For] })
}

// mark fails the items of the dropped skills, and adds one for each that has none.
func (d *dropped) mark(items []check.Item) []check.Item {
	unmarked := maps.Clone(d.skills)
	for i, item := range items {
		if d.skills[item.Name] {
			items[i].Err = errDropped
			delete(unmarked, item.Name)
		}
	}
	for name := range unmarked {
		items = append(items, check.Item{Name: name, Err: errDropped})
	}
	return items
}

// causes returns each failure once, less those that only follow from another.
func (d *dropped) causes() (notes []report.Note) {
	for _, failure := range d.failures {
		note := report.Of(failure.Err)
		if note.Kind != report.NeedsSkipped || d.excluded[skill.Name(note.Subject)] {
			notes = append(notes, note)
		}
	}
	return report.Distinct(notes)
}

func (d *dropped) err() error {
	var errs []error
	for _, note := range d.causes() {
		errs = append(errs, &note)
	}
	return errors.Join(errs...)
}
