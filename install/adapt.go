package install

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"skillpkg/install/internal/target"
	"skillpkg/internal/parallel"
	adapt "skillpkg/internal/patch"
	"skillpkg/lockfile"
	"skillpkg/skill"
	"skillpkg/verify/scan"
)

// An adapter is the fourth phase. It turns the files that upstream signed into
// those that the project wants, and has the result vetted.
type adapter struct {
	place   place
	request Request
	draft   *draft
	// old is the lock before the command, and lock the one that was resolved.
	old, lock *lockfile.Lock
	trees     *treeStore
	vetter    vetter
	// upstream returns the verified files of an entry of the old lock.
	upstream func(context.Context, lockfile.Entry) (*skill.Tree, error)
	// inspect compares the installed folders of a skill with the old lock.
	inspect func(context.Context, skill.Name) ([]Copy, error)
}

// adapted is what the fourth phase gives.
type adapted struct {
	results  []checked
	warnings []Warning
	// files change together with the manifest and the lock.
	files []target.File
	safeguards
	// absorbed holds, for each skill, the hashes of the folders whose edits are
	// now in its patch.
	absorbed   map[skill.Name][]skill.Sum
	recordings []Recording
}

// An adaptedSkill is one skill's share of [adapted].
type adaptedSkill struct {
	checked
	stored storedPatch
	// patch is what the stored one becomes. It is empty if there is none.
	patch     []byte
	absorbed  []skill.Sum
	recording Recording
}

// adapts reports whether an entry is installed otherwise than upstream has it.
func (a adapter) adapts(entry lockfile.Entry) bool {
	return entry.RenamedFrom != "" || entry.Patch != "" || a.records(entry.Name)
}

// records reports whether the request makes a new patch for a skill.
func (a adapter) records(name skill.Name) bool { return slices.Contains(a.request.Adapt.Patch, name) }

// isSettled reports whether the lock already says what adapting an entry gives.
func (a adapter) isSettled(entry lockfile.Entry) bool {
	return !a.adapts(entry) || entry.AdaptedTree != "" && !a.records(entry.Name)
}

// run adapts the results that need it. Entries are all of the lock's that are not
// held, whether or not they were checked in this run.
func (a adapter) run(ctx context.Context, entries []lockfile.Entry, results []checked) (adapted, error) {
	if err := a.checkEntries(entries, results); err != nil {
		return adapted{}, err
	}
	skills, errs := parallel.Map(results, runtime.GOMAXPROCS(0), func(result checked) (adaptedSkill, error) {
		if !a.adapts(result.entry) {
			return adaptedSkill{checked: result}, nil
		}
		one, err := a.adapt(ctx, result)
		return one, about(result.entry.Name, err)
	})
	out := adapted{absorbed: map[skill.Name][]skill.Sum{}}
	for i, one := range skills {
		if errs[i] == nil {
			out.results = append(out.results, one.checked)
			a.takeIn(&out, one)
		}
	}
	if err := errors.Join(errs...); err != nil {
		return out, err
	}
	out.warnings = slices.Concat(out.warnings, choiceWarnings(a.request.Adapt, a.draft, a.lock),
		inPlaceWarnings(a.place, a.request.Adapt, a.lock), a.secondCopyWarnings())
	if a.request.Locked {
		return out, nil
	}
	a.forgetRemoved()
	if err := a.removeDroppedPatches(&out); err != nil {
		return out, err
	}
	local, err := a.draft.personal.file(a.place)
	out.files = append(out.files, local...)
	out.writesLocal = len(local) > 0
	return out, err
}

// checkEntries makes the checks that no verdict in the cache can stand for.
func (a adapter) checkEntries(entries []lockfile.Entry, results []checked) error {
	beingAdapted := names{}
	for _, result := range results {
		beingAdapted[result.entry.Name] = true
	}
	// Patches are mended one command at a time, so another's fault must not stop that.
	mending := len(a.request.Adapt.Patch)+len(a.request.Adapt.DropPatch) > 0
	var errs []error
	for _, entry := range entries {
		if mending && !beingAdapted[entry.Name] {
			continue
		}
		err := a.checkAllowed(entry)
		if err == nil && entry.Patch != "" && !beingAdapted[entry.Name] {
			err = readPatch(a.place, entry.Name).check(entry.Patch)
		}
		errs = append(errs, about(entry.Name, err))
	}
	return errors.Join(errs...)
}

func (a adapter) checkAllowed(entry lockfile.Entry) error {
	switch {
	case entry.Collection && a.adapts(entry):
		return errors.New("a collection has no files to rename or patch, but each of its members has")
	case entry.Editable && a.records(entry.Name):
		return fmt.Errorf("it is editable, and takes no patch: make the changes in %s", entry.Source)
	case entry.Editable || entry.Patch != "" || a.records(entry.Name):
		return a.vetter.policy.RefuseUnsigned(&UnsignedChangeError{Name: entry.Name, Source: entry.Source, Editable: entry.Editable})
	}
	return nil
}

// adapt renames and patches one skill, and vets the result.
func (a adapter) adapt(ctx context.Context, result checked) (adaptedSkill, error) {
	entry := result.entry
	upstream, ok := a.trees.Tree(result.upstream)
	if !ok {
		return adaptedSkill{}, errTreeLost
	}
	base, err := renamed(upstream, entry)
	if err != nil {
		return adaptedSkill{}, err
	}
	p := patcher{adapter: a, entry: entry, base: base}
	if entry.Patch != "" || a.records(entry.Name) {
		p.stored = readPatch(a.place, entry.Name)
	}
	made, err := p.run(ctx)
	if err != nil {
		return adaptedSkill{}, err
	}
	sum := made.tree.Sum()
	if entry.AdaptedTree != "" && entry.AdaptedTree != sum && !a.records(entry.Name) {
		return adaptedSkill{}, fmt.Errorf("%w: the lock gives the adapted tree hash %.19s, and the files have %.19s", ErrMismatch, entry.AdaptedTree, sum)
	}
	result.entry.Patch, result.entry.AdaptedTree = "", ""
	if len(made.patch) > 0 {
		result.entry.Patch = adapt.Digest(made.patch)
		// The publisher's exceptions are for the files that the publisher signed.
		result.publisherAllows = untouchedRules(result.publisherAllows, base, made.tree)
	}
	if !entry.Editable && (entry.RenamedFrom != "" || result.entry.Patch != "") {
		result.entry.AdaptedTree = sum
	}
	if err := a.trees.put(made.tree); err != nil {
		return adaptedSkill{}, err
	}
	result, err = a.vetter.vet(result, made.tree)
	recording := Recording{Name: entry.Name, Edits: editsBetween(base, made.tree), LeftOut: made.leftOut}
	return adaptedSkill{checked: result, stored: p.stored, patch: made.patch, absorbed: made.absorbed, recording: recording}, err
}

func renamed(upstream *skill.Tree, entry lockfile.Entry) (*skill.Tree, error) {
	if entry.RenamedFrom == "" {
		return upstream, nil
	}
	return adapt.Rename(upstream, entry.Name)
}

// untouchedRules returns the rules that flag the same files with and without a patch.
func untouchedRules(rules []string, base, patched *skill.Tree) []string {
	if len(rules) == 0 {
		return nil
	}
	before := scanned{tree: base, report: scan.Files(base.Files())}
	after := scanned{tree: patched, report: scan.Files(patched.Files())}
	return slices.DeleteFunc(slices.Clone(rules), func(rule string) bool { return before.flagged(rule) != after.flagged(rule) })
}

// takeIn carries a skill's new patch into the draft, and into the files to write.
func (a adapter) takeIn(out *adapted, one adaptedSkill) {
	name, digest := one.entry.Name, one.entry.Patch
	if len(one.absorbed) > 0 {
		out.absorbed[name] = one.absorbed
	}
	if a.records(name) {
		out.recordings = append(out.recordings, one.recording)
	}
	named := a.draft.manifest.Options[name].Patch
	if a.request.Locked || digest == "" && named == "" {
		return
	}
	a.draft.changeOptions(name, func(options *lockfile.Options) { options.Patch = digest })
	switch {
	case digest == "" && !a.records(name):
		out.warnings = append(out.warnings, Warning{Skill: name, Kind: WarnOther, Message: "upstream now has all that the patch changed, so the patch is dropped"})
		out.files = append(out.files, one.stored.becomes(nil))
	case digest != "" && digest != one.stored.digest():
		out.files = append(out.files, one.stored.becomes(one.patch))
		// A new patch builds on the manifest's, unless it comes from elsewhere.
		buildsOnStored := one.stored.digest() == named && a.request.Adapt.PatchFrom == ""
		if one.stored.data != nil && !buildsOnStored && a.draft.finishing == nil {
			out.displaced = append(out.displaced, displacedPatch{name, one.stored.data})
		}
	}
}

// forgetRemoved takes the options of the skills that leave the lock out of the draft.
func (a adapter) forgetRemoved() {
	for name := range a.old.Skills {
		if _, stays := a.lock.Skills[name]; !stays {
			a.draft.removeOptions(name)
			a.draft.personal.forget(name)
		}
	}
}

// removeDroppedPatches deletes each patch that the manifest ceases to name.
func (a adapter) removeDroppedPatches(out *adapted) error {
	for name, before := range a.draft.before.manifest.Options {
		if before.Patch == "" || a.draft.manifest.Options[name].Patch != "" {
			continue
		}
		stored := readPatch(a.place, name)
		if stored.err != nil {
			return about(name, stored.err)
		}
		alreadyGoes := slices.ContainsFunc(out.files, func(file target.File) bool { return file.Path == stored.path })
		if stored.data != nil && !alreadyGoes {
			out.files = append(out.files, stored.becomes(nil))
			out.displaced = append(out.displaced, displacedPatch{name, stored.data})
		}
	}
	return nil
}
