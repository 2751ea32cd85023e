package resolve

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"skillpkg/install/internal/project"
	"skillpkg/install/internal/resolve/pubgrub"
	"skillpkg/internal/origin"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// explain adds to a conflict the versions that it could not use.
func (r resolver) explain(conflict *pubgrub.ConflictError) error {
	var yanks []string
	for _, step := range conflict.Steps {
		required := step.Requires
		if young := r.catalogue.age.refusal(required.Name); young != nil {
			return report.About(required.Name, young)
		}
		yanks = append(yanks, r.catalogue.consulted(required.Source).Yanks(required.Name)...)
	}
	slices.Sort(yanks)
	return &report.Note{
		Kind: report.Conflict, Message: report.List(conflict.Error(), slices.Compact(yanks)), Cause: conflict,
		Fixes: []report.Fix{report.Run("change one of those ranges, or see what exists with", "info", "NAME")},
	}
}

func withSourceFix(err error) error {
	if _, twoSources := errors.AsType[*pubgrub.SourceConflictError](err); twoSources {
		return report.Wrap(report.Moved, err, report.Run("settle it by naming one of the sources with", "install", "REF"))
	}
	return err
}

// blamedFor returns the skills that must be held to get past a failure.
func blamedFor(failure error) []skill.Name {
	if name := report.Of(failure).Skill; name != "" {
		return []skill.Name{name}
	}
	if conflict, ok := errors.AsType[*pubgrub.SourceConflictError](failure); ok {
		return []skill.Name{conflict.Packages[0].Name}
	}
	conflict, ok := errors.AsType[*pubgrub.ConflictError](failure)
	if !ok {
		return nil
	}
	// These are the skills of which no version can be had, or else the manifest's own that lead there.
	var unmatched, roots []skill.Name
	for _, step := range conflict.Steps {
		if step.Unmatched {
			unmatched = append(unmatched, step.Requires.Name)
		} else if step.By.Name == "" {
			roots = append(roots, step.Requires.Name)
		}
	}
	if len(unmatched) == 0 {
		return roots
	}
	return unmatched
}

// NeedsSkipped reports a skill that is left as it was because one that it needs is.
func NeedsSkipped(name, needed skill.Name) error {
	return &report.Note{Skill: name, Kind: report.NeedsSkipped, Subject: string(needed), Message: "it needs " + string(needed) + ", which is left out"}
}

// gone reports a locked skill that its source no longer has.
func (r resolver) gone(entry lockfile.Entry) error {
	message := "it is gone from " + string(entry.Source)
	if !origin.TraitsOf(entry.Source).InPlace {
		message += ", which had it at " + entry.Label()
	}
	remove := func(why string) report.Fix { return report.Run(why, "remove", entry.Name) }
	switch _, listed := r.graph.roots[entry.Name]; {
	case !listed:
		return report.Failure(report.Gone, message, report.Pass("another skill requires it: ask that skill's publisher, and until then", "--keep-going"))
	case entry.Editable:
		return project.FolderGone(entry)
	case entry.Commit == "":
		return report.Failure(report.Gone, message, remove("remove it with"), report.Pass("or to leave it as it is locked,", "--exclude", string(entry.Name)))
	}
	pinned := skill.Ref{Source: entry.Source, GitRef: entry.Commit, Skill: cmp.Or(entry.Path, ".")}
	keep := report.Run("keep it for good with", "install", pinned.Target())
	if entry.RenamedFrom != "" {
		keep = keep.With("--as", string(entry.Name))
	}
	return report.Failure(report.Gone, message, keep, remove("or remove it with"))
}

// notes says why a skill is not at the release that one would expect.
func (r resolver) notes(lock *lockfile.Lock) (notes []report.Note) {
	for _, held := range r.catalogue.HeldBack(lock) {
		notes = append(notes, report.Note{Skill: held.Name, Kind: report.HeldBack, Message: "held back: " + held.Reason})
	}
	parents := sync.OnceValue(lock.Requirers)
	for _, name := range r.Update {
		for _, parent := range parents()[name] {
			if lock.Skills[parent].Collection && lock.Skills[name].Digest == r.old.Skills[name].Digest {
				notes = append(notes, report.Note{
					Skill: name, Kind: report.FixedBySet, Subject: string(parent), Message: fmt.Sprintf("the collection %s fixes its version", parent),
					Fixes: []report.Fix{report.Run("", "update", parent).Then(" moves the whole set")},
				})
			}
		}
	}
	for _, entry := range lock.Skills {
		if _, wasLocked := r.old.Skills[entry.Name]; !wasLocked && origin.TraitsOf(entry.Source).Private {
			notes = append(notes, report.Note{
				Kind: report.Private, Message: "the local registry is used, so this lock works on no other machine",
				Fixes: []report.Fix{report.Advice("name a registry with --registry or SKILLPKG_REGISTRY")},
			})
		}
	}
	return notes
}
