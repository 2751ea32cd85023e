package install

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"skillpkg/install/internal/adapt"
	"skillpkg/install/internal/project"
	"skillpkg/install/internal/resolve"
	"skillpkg/install/internal/target"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// An undoing installs a project as it was before its last change, as an install does
// after a checkout. The earlier files are written in the same transaction as the folders.
type undoing struct {
	// now is the project as it is, and earlier as it was.
	now, earlier *project.State
	back         project.WayBack
}

func (p *Project) undoing(request Request) (*undoing, error) {
	if len(request.Add)+len(request.Remove)+len(request.Adapt.Named()) > 0 || request.updates() || request.Locked || request.KeepGoing {
		return nil, errors.New("a request that undoes can ask for no other change")
	}
	back, err := p.place.BeforeLastChange()
	if err != nil {
		return nil, err
	}
	u := &undoing{back: back}
	if u.now, err = p.place.Read(); err != nil {
		return nil, err
	}
	if u.earlier, err = back.Earlier.Read(); err != nil {
		return nil, err
	}
	if resolve.Fits(u.earlier) != nil {
		return nil, report.Failure(report.Undo, "before the last change the lock did not fit the manifest, as after an edit or a merge, so that state cannot be installed",
			report.Advice("change the manifest back yourself, or go back with version control"))
	}
	return u, u.checkTrust(request.Loosen)
}

// checkTrust refuses to let in more signers than the manifest does now, but in the agreed namespaces.
func (u *undoing) checkTrust(agreed []string) error {
	now, earlier := u.now.Manifest.Trust, u.earlier.Manifest.Trust
	loosened := map[string]string{}
	for _, rule := range now {
		hasRule := slices.ContainsFunc(earlier, func(other lockfile.Rule) bool { return other.Namespace == rule.Namespace })
		goesWithSkills := hasSkillsIn(u.now, rule) && !hasSkillsIn(u.earlier, rule)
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

// changed returns the skills whose entries or options go back.
func (u *undoing) changed() (names []skill.Name) {
	now, earlier := u.now.Locked(), u.earlier.Locked()
	optionsNow, optionsEarlier := u.now.Choices(now), u.earlier.Choices(earlier)
	for _, entry := range slices.Concat(now.Sorted(), earlier.Sorted()) {
		name := entry.Name
		if !now.Skills[name].SameContent(earlier.Skills[name]) || !reflect.DeepEqual(optionsNow(name), optionsEarlier(name)) {
			names = append(names, name)
		}
	}
	return names
}

// rebase makes the files of a plan for the earlier project start from those on disk.
func (u *undoing) rebase(plan *Plan) {
	var patches []target.File
	for _, back := range u.back.Files {
		at := slices.IndexFunc(plan.files, func(file target.File) bool { return file.Path == back.Path })
		if at < 0 {
			patches = append(patches, back)
			continue
		}
		plan.files[at].Old = back.Old
	}
	// A project that had no lock gets none.
	for i, file := range plan.files {
		if file.Path == u.earlier.Path(lockfile.LockName) && !u.earlier.HasLock() {
			plan.files[i].New = nil
		}
	}
	plan.files, plan.undoes = slices.Concat(patches, plan.files), true
	plan.patches = adapt.Restoring(patches)
	for _, archive := range u.back.Archives {
		plan.Warnings = append(plan.Warnings, report.Warning(report.Undo, "", "the files that the undone command displaced are not put back: they are in "+archive))
	}
}
