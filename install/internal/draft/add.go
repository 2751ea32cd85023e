package draft

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"skillpkg/install/internal/project"
	"skillpkg/internal/confine"
	"skillpkg/internal/origin"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// addRoots adds the skills that the wish's references mean.
func (d *drafter) addRoots(ctx context.Context) {
	Expect(d.origins, d.wish.Add)
	var added []origin.Found
	for _, typed := range d.wish.Add {
		if slices.Contains(d.wish.Exclude, typed.Name) {
			continue
		}
		discovery, err := d.meantBy(ctx, typed)
		d.fail("", err)
		d.Notes = append(d.Notes, DiscoveryNotes(typed, discovery)...)
		if err == nil && isOnDisk(typed) {
			d.nameSource("", d.draft.Rebased(typed.Source, d.draft.WorkDir))
		}
		for i, found := range discovery.Skills {
			// Those that follow a plugin are its dependencies.
			if i == 0 || !typed.Plugin {
				found.As = cmp.Or(d.wish.Adapt.As, found.As)
			} else if d.draft.Roots[found.Name()].Source == found.Ref.Source {
				continue // the project has chosen its version already
			}
			if isNew := d.add(found); isNew || d.wish.Choose.WithLinked && d.Added[found.Name()] {
				added = append(added, found)
			}
		}
	}
	d.followNeeds(ctx, added)
}

// Expect announces the folders that references name, so that one request brings them all.
func Expect(origins *origin.Set, refs []skill.Ref) {
	var offers []origin.Offer
	for _, ref := range refs {
		if ref.Skill != "" {
			offers = append(offers, origin.Offer{Source: ref.Source, Path: ref.Skill})
		}
	}
	if len(offers) > 0 {
		origins.Expect(offers)
	}
}

// nameSource notes that the user has named a source on this machine. What a
// migration adds was named by another tool's file, which may be a stranger's.
func (d *drafter) nameSource(name skill.Name, source skill.Source) {
	if d.wish.Known == nil {
		folder := confine.Real(d.draft.Path(source.Location()))
		d.edit(project.Edit{For: name, Change: func(draft *project.Draft) { draft.NameSource(folder) }})
	}
}

// add reports whether the skill is new to the manifest.
func (d *drafter) add(found origin.Found) (isNew bool) {
	name := found.Name()
	if slices.Contains(d.wish.Exclude, name) {
		return false
	}
	if found.Err != nil {
		d.fail("", found.Err)
		return false
	}
	former, wasListed := d.draft.Roots[name]
	if err := d.addRoot(found); err != nil {
		d.fail(name, err)
		return false
	}
	d.recordEntry(found, former)
	d.Added[name] = true
	if wasListed {
		return false
	}
	if isOnDisk(found.Ref) {
		d.nameSource(name, found.Ref.Source)
	}
	if found.As != "" && found.As != found.Ref.Name && found.As != d.wish.Adapt.As {
		d.Notes = append(d.Notes, renameNote(found))
	}
	return true
}

func (d *drafter) lists(name skill.Name) bool {
	_, listed := d.draft.Roots[name]
	return listed
}

// addRoot writes one skill into the draft. It never lets a skill take the place
// of another of the same name.
func (d *drafter) addRoot(found origin.Found) error {
	ref, upstream := found.Ref, found.Ref.Name
	ref.Name = found.Name()
	existing, listed := d.draft.Roots[ref.Name]
	if listed && existing.Plugin != ref.Plugin && !origin.TraitsOf(ref.Source).Artifacts {
		return report.Refusal(report.Moved, fmt.Sprintf("a skill and a plugin cannot both have the name %s", ref.Name),
			report.Run("to replace the one that is installed, first run", "remove", ref.Name), report.Pass("or to have both,", "--as", "NAME"))
	}
	// Taking everything leaves a listed skill its folder and its range.
	if listed && d.wish.All && existing.Source == ref.Source && !ref.NamesVersion() {
		return nil
	}
	if listed && isCopyOf(existing, d.draft.Locked().Skills[ref.Name], found) {
		// The locked folder stays the skill's, whichever copy would be chosen today.
		ref.Skill = existing.Skill
	} else if listed {
		err := d.checkSameSkill(existing, found)
		if err != nil && d.wish.Adapt.Replace && !d.Added[ref.Name] {
			d.replaceRoot(ref, upstream)
			return nil
		}
		if err != nil {
			return err
		}
	}
	// Naming a skill again without a version leaves it the range that it has. For
	// git it does not, since a bare address means the default branch.
	keepsRange := !ref.NamesVersion() && origin.TraitsOf(ref.Source).Artifacts
	switch {
	case listed && existing.Target() == ref.Target():
		return nil
	case d.Added[ref.Name]:
		return fmt.Errorf("%s is asked for twice, as %s and as %s", ref.Name, existing.Target(), ref.Target())
	case listed && keepsRange:
		return nil
	}
	d.setSkill(ref)
	if ref.Definition != d.draft.Manifest.Options[ref.Name].Definition {
		d.changeOptions(ref.Name, func(options *lockfile.Options) { options.Definition = ref.Definition })
	}
	if ref.Name != upstream {
		d.changeOptions(ref.Name, func(options *lockfile.Options) { options.RenamedFrom = string(upstream) })
	}
	return nil
}

// isCopyOf reports whether a skill was found in the listed one's folder, or in a copy of it.
func isCopyOf(listed skill.Ref, locked lockfile.Entry, found origin.Found) bool {
	if listed.Source != found.Ref.Source || locked.Source != listed.Source {
		return false
	}
	folder := origin.OfferOf(locked).Path
	return folder == found.Path || slices.Contains(found.Copies, folder)
}

// checkSameSkill refuses a skill from another source or folder than the listed one.
func (d *drafter) checkSameSkill(listed skill.Ref, found origin.Found) error {
	fixes := []report.Fix{report.Pass("to put this one in its place,", "--replace")}
	if d.Added[listed.Name] {
		fixes[0] = report.Advice("name only one of the two")
	}
	if len(d.wish.Add) == 1 && !d.wish.All {
		fixes = append(fixes, report.Pass("or to have both,", "--as", "NAME"))
	}
	if listed.Source != found.Ref.Source {
		return project.SourceMoved(listed.Name, listed.Source, found.Ref.Source, fixes...)
	}
	from, to := origin.SelectedPath(listed), origin.SelectedPath(found.Ref)
	if locked := d.draft.Locked().Skills[listed.Name]; locked.Source == listed.Source {
		from = origin.OfferOf(locked).Path
	}
	if upstream := d.draft.UpstreamRef(listed.Name).Name; upstream != found.Ref.Name {
		from, to = cmp.Or(from, string(upstream)), cmp.Or(found.Path, string(found.Ref.Name))
	} else if from == "" || to == "" || from == to {
		return nil
	}
	return report.Refusal(report.Moved, fmt.Sprintf("%s is the skill in %s of %s, and would now be the one in %s", listed.Name, from, listed.Source, to), fixes...)
}
