// Package adapt is the fourth phase of an install. It turns the files that upstream
// signed into those that the project wants: renamed, patched, and merged with an update.
package adapt

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"skillpkg/install/internal/check"
	"skillpkg/install/internal/conflict"
	"skillpkg/install/internal/patch"
	"skillpkg/install/internal/project"
	"skillpkg/install/internal/target"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// An Adapter adapts the skills of one lock for one state of a project.
type Adapter struct {
	Store *check.Store
	State *project.State
	Lock  *lockfile.Lock

	// The rest is for the items that get a new patch. Copies and Parts are their installed folders.
	Copies map[skill.Name][]target.Copy
	Parts  map[skill.Name][]Part
	// From is a folder with the wanted files or a patch file, as it was typed.
	From string
	// Quote puts quotes around the values of the front matter that need them.
	Quote bool
	// Finishing is the update that a conflict stopped, if From is that conflict's copy.
	Finishing *conflict.Pending

	requirers func() map[skill.Name][]skill.Name
}

// Run adapts the items that were fetched, and checks the patch files of the others.
func (a Adapter) Run(ctx context.Context, items []check.Item) []check.Item {
	a.requirers = sync.OnceValue(a.Lock.Requirers)
	return check.Each(items, runtime.GOMAXPROCS(0), func(item *check.Item) error {
		if err := a.checkAllowed(*item); err != nil && !item.IsIdle() {
			return err
		}
		switch {
		case item.Upstream != "" && item.IsAdapted():
			return withPatchFix(a.adapt(ctx, item))
		case item.Entry.Patch != "":
			return a.State.ReadPatch(item.Name).Check(item.Entry.Patch)
		}
		return nil
	})
}

func (a Adapter) checkAllowed(item check.Item) error {
	entry := item.Entry
	noWay := report.Advice("there is no way while require-signatures holds, but to publish the changed skill and sign it")
	refuseUnsigned := func(what string, fix report.Fix) error {
		return report.Wrap(report.Policy, a.State.Policy.For(entry.Source).RefuseUnsigned(errors.New(what+" is signed by nobody")), fix)
	}
	switch {
	case entry.Collection && item.IsAdapted():
		return errors.New("a collection has no files to rename or patch, but each of its members has")
	case entry.Editable && item.NewPatch:
		return fmt.Errorf("it is editable, and takes no patch: make the changes in %s", entry.Source)
	case entry.Editable:
		return refuseUnsigned("an editable skill", noWay)
	case entry.Manifest != "" && a.State.Policy.RequiresSignatures():
		return refuseUnsigned("the manifest that is written for it", noWay)
	case item.NewPatch:
		return refuseUnsigned("a patch", noWay)
	case entry.Patch != "":
		return refuseUnsigned("a patch", report.Run("go back to the signed files with", "patch", item.Name).With("--drop"))
	}
	return nil
}

func (a Adapter) adapt(ctx context.Context, item *check.Item) error {
	upstream, ok := a.Store.Tree(item.Upstream)
	if !ok {
		return target.ErrTreeLost
	}
	base, err := check.Renamed(upstream, item.Entry)
	if err != nil {
		return err
	}
	p := patcher{Adapter: a, entry: item.Entry, old: item.Old, base: base}
	if item.Entry.Patch != "" || item.NewPatch {
		p.stored = a.State.ReadPatch(item.Name)
	}
	made, err := p.run(ctx, item.NewPatch)
	if unsettled, ok := errors.AsType[*conflictError](err); ok {
		item.Patched.Conflict = &unsettled.copy
		settle := report.Drop("", "--dry-run").Then(" to get a copy in which to settle them")
		return report.Wrap(report.Patch, err, append([]report.Fix{settle}, p.waysToGiveUp(ctx)...)...)
	}
	if err == nil && !item.NewPatch {
		err = check.MatchAdapted(item.Entry, made.tree)
	}
	if err != nil {
		return err
	}
	p.takeIn(item, made)
	return a.Store.Put(item.Entry, made.tree, item.Upstream)
}

// takeIn carries what was made into the item's entry, edits and files.
func (p patcher) takeIn(item *check.Item, made patched) {
	entry, digest := &item.Entry, ""
	if len(made.patch) > 0 {
		digest = patch.Digest(made.patch)
	}
	item.Installed = made.tree.Sum()
	entry.Patch, entry.AdaptedTree = digest, ""
	if !entry.Editable && (entry.RenamedFrom != "" || digest != "") {
		entry.AdaptedTree = item.Installed
	}
	item.Patched.Absorbed = made.absorbed
	if item.NewPatch {
		item.Patched.Holds, item.Patched.LeftOut = editsBetween(p.base, made.tree), made.leftOut
	}
	named := item.Options.Patch
	if digest != named {
		item.Edits = append(item.Edits, project.OptionsEdit(item.Name, func(options *lockfile.Options) { options.Patch = digest }))
	}
	switch {
	case digest == "" && named != "" && !item.NewPatch:
		item.Note(report.Other, "upstream now has all that the patch changed, so the patch is dropped")
		item.Patched.File = p.stored.Becomes(nil)
	case digest != "" && digest != p.stored.Digest():
		item.Patched.File = p.stored.Becomes(made.patch)
		// A new patch builds on the manifest's, unless it comes from elsewhere.
		buildsOnStored := p.stored.Digest() == named && p.From == ""
		item.Patched.Displaces = p.stored.Data != nil && !buildsOnStored && p.Finishing == nil
	}
}

// withPatchFix says what to do about a change that no patch may make.
func withPatchFix(err error) error {
	_, hasMarker := errors.AsType[*patch.MarkerError](err)
	switch {
	case report.Is(err, report.PatchLost):
		return err
	case hasMarker:
		return report.Wrap(report.Patch, err, report.Advice("keep the lines that you want, delete the markers, and run the command again; indent a marker that is meant as text"))
	case errors.Is(err, patch.ErrChangesName):
		return report.Wrap(report.Patch, err, report.Advice("put the name back; to rename a skill, install it with --as NAME"))
	case errors.Is(err, patch.ErrChangesRequirements):
		return report.Wrap(report.Patch, err, report.Advice("put the requirements back; a further skill can be installed beside it, and a required one disabled"))
	}
	return err
}

func editsBetween(old, next *skill.Tree) []target.Edit {
	edits := []target.Edit{}
	for _, file := range next.Files() {
		before, existed := old.File(file.Path)
		if !existed || !bytes.Equal(before.Data, file.Data) {
			edits = append(edits, editOf(file.Path, existed))
		} else if before.Executable != file.Executable {
			edits = append(edits, target.Edit{Kind: target.Mode, Path: file.Path})
		}
	}
	for _, file := range old.Files() {
		if _, stays := next.File(file.Path); !stays {
			edits = append(edits, target.Edit{Kind: target.Deleted, Path: file.Path})
		}
	}
	return edits
}
