// Package undo says what it takes to go back to before a project's last change. The
// earlier project is then installed, as after a checkout, and its files are written
// in the same transaction as the folders.
package undo

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"skillpkg/install/internal/project"
	"skillpkg/install/internal/resolve"
	"skillpkg/install/internal/target"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// An Undoing is a project as it is, and as it was.
type Undoing struct {
	Now, Earlier *project.State
	project.Traces

	// back are the changes that lead from the one's files to the other's.
	back []target.File
}

// Start reads both. Loosen names the namespaces whose trust rules it may loosen.
func Start(place project.Place, loosen []string) (*Undoing, error) {
	way, err := place.BeforeLastChange()
	if err != nil {
		return nil, err
	}
	u := &Undoing{Traces: way.Traces, back: way.Files}
	if u.Now, err = place.Read(); err != nil {
		return nil, err
	}
	if u.Earlier, err = way.Earlier.Read(); err != nil {
		return nil, err
	}
	if resolve.Fits(u.Earlier) != nil {
		return nil, report.Failure(report.Undo, "before the last change the lock did not fit the manifest, as after an edit or a merge, so that state cannot be installed",
			report.Advice("change the manifest back yourself, or go back with version control"))
	}
	return u, u.checkTrust(loosen)
}

// checkTrust refuses to let in more signers than the manifest does now, but in the agreed namespaces.
func (u *Undoing) checkTrust(agreed []string) error {
	now, earlier := u.Now.Manifest.Trust, u.Earlier.Manifest.Trust
	loosened := map[string]string{}
	for _, rule := range now {
		hasRule := slices.ContainsFunc(earlier, func(other lockfile.Rule) bool { return other.Namespace == rule.Namespace })
		goesWithSkills := hasSkillsIn(u.Now, rule) && !hasSkillsIn(u.Earlier, rule)
		if !rule.Unsigned && !hasRule && !goesWithSkills {
			loosened[rule.Namespace] = "take away the rule that says who may sign"
		}
	}
	for _, rule := range earlier {
		acceptsAll := slices.Contains(now, lockfile.Rule{Namespace: rule.Namespace, Unsigned: true})
		switch {
		case acceptsAll, slices.Contains(now, rule):
		case rule.Unsigned:
			loosened[rule.Namespace] = "accept unsigned skills from"
		default:
			loosened[rule.Namespace] = "trust an earlier signer again for"
		}
	}
	var errs []error
	for _, namespace := range slices.Sorted(maps.Keys(loosened)) {
		if !slices.Contains(agreed, namespace) {
			fix := report.Pass("if you mean that,", "--loosen", namespace).Asking("Do that?")
			errs = append(errs, report.Refusal(report.Undo, fmt.Sprintf("undoing would %s %s", loosened[namespace], namespace), fix))
		}
	}
	return errors.Join(errs...)
}

func hasSkillsIn(state *project.State, rule lockfile.Rule) bool {
	return slices.ContainsFunc(state.Locked().Sorted(), func(entry lockfile.Entry) bool {
		return skill.Namespace(rule.Namespace).Contains(entry.Source)
	})
}

// Changed returns the skills whose entries or options go back.
func (u *Undoing) Changed() (names []skill.Name) {
	now, earlier := u.Now.Locked(), u.Earlier.Locked()
	optionsNow, optionsEarlier := u.Now.Choices(now), u.Earlier.Choices(earlier)
	for _, entry := range slices.Concat(now.Sorted(), earlier.Sorted()) {
		name := entry.Name
		if !now.Skills[name].SameContent(earlier.Skills[name]) || !reflect.DeepEqual(optionsNow(name), optionsEarlier(name)) {
			names = append(names, name)
		}
	}
	return names
}

// Rebase takes the files of a plan for the earlier project, and makes them start from
// those on disk. It also returns the changes that put the earlier patches back.
func (u *Undoing) Rebase(planned []target.File) (files, patches []target.File) {
	files = slices.Clone(planned)
	for _, back := range u.back {
		at := slices.IndexFunc(files, func(file target.File) bool { return file.Path == back.Path })
		if at < 0 {
			patches = append(patches, back)
			continue
		}
		files[at].Old = back.Old
	}
	// A project that had no lock gets none.
	for i, file := range files {
		if file.Path == u.Earlier.Path(lockfile.LockName) && !u.Earlier.HasLock() {
			files[i].New = nil
		}
	}
	return slices.Concat(patches, files), patches
}

// Notes say what is not undone.
func (u *Undoing) Notes() (notes []report.Note) {
	for _, archive := range u.Archives {
		notes = append(notes, report.Warning(report.Undo, "", "the files that the undone command displaced are not put back: they are in "+archive))
	}
	return notes
}
