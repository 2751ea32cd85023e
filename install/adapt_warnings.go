package install

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"skillpkg/install/internal/target"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// The kinds of warning about adaptations, with their subjects.
const (
	WarnNeedsDisabled WarningKind = "needs-disabled" // a requirement that agents will not find; its name
	WarnLocalEnables  WarningKind = "local-enables"  // this person's file undoes a request to disable
	WarnLocalDisables WarningKind = "local-disables" // this person's file undoes a request to enable
	WarnParked        WarningKind = "parked"         // a disabled skill's edits, which a patch could hold
	WarnNotIgnored    WarningKind = "not-ignored"    // kept files that git would commit; the lines for .gitignore
	WarnPartlyIgnored WarningKind = "partly-ignored" // a skill that git would commit in part; its folder, then a line for each path
	WarnSecondCopy    WarningKind = "second-copy"    // a new name for a skill that the manifest lists; the earlier name
)

// inPlaceWarnings names the skills that were to be disabled, and whose own folder
// is one that an agent loads.
func inPlaceWarnings(here place, request Adaptation, lock *lockfile.Lock) (warnings []Warning) {
	for _, name := range request.Disable {
		entry := lock.Skills[name]
		if !entry.Editable {
			continue
		}
		folder := sourceFolder(here, entry)
		if target.HasState(filepath.Dir(folder)) {
			message := here.shown(folder) + " is its source, which stays, so the agents that read that directory still load it"
			warnings = append(warnings, Warning{Skill: name, Kind: WarnOther, Message: message})
		}
	}
	return warnings
}

// choiceWarnings says where a choice has not the effect that one would expect.
func choiceWarnings(request Adaptation, d *draft, lock *lockfile.Lock) (warnings []Warning) {
	if len(d.manifest.Options)+len(d.personal.local.Options) == 0 {
		return nil
	}
	chosen := newChoices(&d.manifest, d.personal.local, lock)
	for _, entry := range lock.Sorted() {
		// Leaving out a member is what a set allows.
		if entry.Collection || chosen.of(entry.Name).Disabled() {
			continue
		}
		for _, ref := range entry.Requirements() {
			if chosen.of(ref.Name).Disabled() {
				message := fmt.Sprintf("it requires %s, which is disabled", ref.Name)
				warnings = append(warnings, Warning{Skill: entry.Name, Kind: WarnNeedsDisabled, Message: message, Subject: string(ref.Name)})
			}
		}
	}
	served := d.before.manifest.Agents
	if len(request.For) > 0 && served != nil && len(d.manifest.Agents) > len(served) && len(lock.Skills) > len(d.added) {
		added := strings.Join(d.manifest.Agents[len(served):], ", ")
		warnings = append(warnings, Warning{Kind: WarnOther, Message: "the project now serves " + added + " too, with every skill that is not limited to other agents"})
	}
	for _, name := range request.Enable {
		if chosen.of(name).Disabled() {
			warnings = append(warnings, Warning{Skill: name, Kind: WarnLocalDisables, Message: "it stays disabled here, by your " + lockfile.LocalName})
		}
	}
	for _, name := range request.Disable {
		if !chosen.of(name).Disabled() {
			warnings = append(warnings, Warning{Skill: name, Kind: WarnLocalEnables, Message: "it stays enabled here, by your " + lockfile.LocalName})
		}
	}
	return warnings
}

// disabledWarnings says what becomes of a disabled skill's folder, unless it simply goes.
func (c *call) disabledWarnings(out *outcome, folder target.Outcome) []Warning {
	live := filepath.Join(folder.Dir, string(folder.Name))
	warning := Warning{Skill: folder.Name, Kind: WarnOther}
	if folder.StillLoaded {
		warning.Message = "it is disabled, but " + c.project.place.shown(live) + " was not written for this project, so it stays and is still loaded"
		return []Warning{warning}
	}
	if folder.Parked == nil {
		return nil
	}
	edits := editsOf(folder.Parked.Edits)
	var what []string
	if len(edits) > 0 {
		what = append(what, "edits")
	}
	if folder.Parked.HasKept {
		what = append(what, "kept files")
	}
	warning.Message = fmt.Sprintf("its %s wait in %s, which `git clean -X` would delete",
		strings.Join(what, " and "), c.project.place.shown(folder.Parked.Path))
	if len(edits) > 0 && !out.lock.Skills[folder.Name].Editable && fitsPatch(live, edits) {
		warning.Kind = WarnParked
	}
	return []Warning{warning}
}

// secondCopyWarnings names the earlier copies of a skill that is added under a new name.
func (a adapter) secondCopyWarnings() (warnings []Warning) {
	added, isLocked := a.lock.Skills[a.request.Adapt.As]
	if _, wasLocked := a.old.Skills[added.Name]; !isLocked || wasLocked {
		return nil
	}
	upstreamName := func(entry lockfile.Entry) skill.Name { return cmp.Or(skill.Name(entry.RenamedFrom), entry.Name) }
	for _, other := range a.lock.Sorted() {
		isSameSkill := other.Source == added.Source && other.Path == added.Path && upstreamName(other) == upstreamName(added)
		if !isSameSkill || other.Name == added.Name {
			continue
		}
		warning := Warning{Skill: added.Name, Kind: WarnOther, Message: fmt.Sprintf("it is a second copy of %s, which stays installed", other.Name)}
		if other.Patch != "" {
			warning.Message += ", and whose patch it does not have"
		}
		if _, listed := a.draft.manifest.Skills[other.Name]; listed {
			warning.Kind, warning.Subject = WarnSecondCopy, string(other.Name)
		}
		warnings = append(warnings, warning)
	}
	return warnings
}
