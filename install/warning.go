package install

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"skillpkg/install/internal/target"
	"skillpkg/internal/origin"
	"skillpkg/skill"
)

// A Warning is something that the user should know, and that stops nothing.
type Warning struct {
	Skill   skill.Name `json:"skill,omitempty"`
	Message string     `json:"message"`
	// Fix is a host's own advice. For any other warning the caller words it, by Kind.
	Fix  string      `json:"fix,omitempty"`
	Kind WarningKind `json:"kind,omitempty"`
	// Subject is the second thing that some kinds are about.
	Subject string `json:"subject,omitempty"`
}

// A WarningKind says what a [Warning] is about.
type WarningKind string

// The kinds of warning, with their subjects.
const (
	WarnFinding       WarningKind = "finding"        // the scan's; the rule
	WarnValidation    WarningKind = "validation"     // a problem that agents tolerate
	WarnSibling       WarningKind = "sibling"        // a link to a skill that is not installed; its name
	WarnSource        WarningKind = "source"         // what a source left out, or lacks
	WarnSourceChanged WarningKind = "source-changed" // a folder that is no longer what was locked
	WarnUnverified    WarningKind = "unverified"     // a signature that no rule checks; the source
	WarnPrivate       WarningKind = "local-registry" // a source that no other machine has
	WarnRecall        WarningKind = "recall"         // yanked, deprecated, or a status that does not count
	WarnHeldBack      WarningKind = "held-back"      // a release that min-age passed over
	WarnFixedBySet    WarningKind = "fixed-by-set"   // an update that cannot move by itself; the collection
	WarnEdits         WarningKind = "edits"          // local edits that stay
	WarnLineEnds      WarningKind = "line-ends"      // edits that are only converted line ends
	WarnUnpinned      WarningKind = "unpinned"       // edits that may be upstream's changes
	WarnStray         WarningKind = "stray"          // a folder that nobody claims; its path
	WarnWholeProject  WarningKind = "whole-project"  // a setting that also moves earlier skills
	WarnHome          WarningKind = "home"           // a project in the home folder
	WarnHost          WarningKind = "host"           // why a host will not load a skill
	WarnLeftover      WarningKind = "leftover"       // old files that could not be deleted
	WarnOther         WarningKind = "other"
)

// warnings gathers what the user should know of a plan, each once.
func (c *call) warnings(ctx context.Context, plan *Plan, out *outcome, changes map[skill.Name]*Change) []Warning {
	all := slices.Concat(out.warnings, c.folderWarnings(out), c.contentWarnings(out, changes), c.sourceWarnings(ctx, plan, changes), c.projectWarnings(plan, out))
	seen := map[Warning]bool{}
	return slices.DeleteFunc(all, func(warning Warning) bool {
		repeated := seen[warning]
		seen[warning] = true
		return repeated
	})
}

func (c *call) folderWarnings(out *outcome) (warnings []Warning) {
	for _, folder := range out.folders.Outcomes() {
		if warning, ok := c.folderWarning(folder); ok {
			warnings = append(warnings, warning)
		}
		warnings = append(warnings, c.disabledWarnings(out, folder)...)
		_, pinned := c.imported[folder.Name]
		if folder.NewlyOurs && !pinned && out.lock.Skills[folder.Name].Commit != "" {
			warnings = append(warnings, Warning{
				Skill: folder.Name, Kind: WarnUnpinned,
				Message: "the other tool recorded no commit, so the newest is locked: what looks like local edits may be upstream's changes",
			})
		}
	}
	return warnings
}

func (c *call) folderWarning(folder target.Outcome) (Warning, bool) {
	path := c.project.place.shown(filepath.Join(folder.Dir, string(folder.Name)))
	warning, edits := Warning{Skill: folder.Name}, editsOf(folder.Edits)
	switch {
	case folder.Stray:
		warning.Kind, warning.Subject = WarnStray, path
		warning.Message = path + " stays and is still loaded: it was installed for a manifest that is gone"
	case onlyLineEnds(edits):
		warning.Kind, warning.Message = WarnLineEnds, fmt.Sprintf("only line ends differ in %s, as when git converts them to CRLF", path)
	case len(edits) > 0:
		warning.Kind, warning.Message = WarnEdits, indented("local edits are kept in "+path, asLines(edits))
	}
	return warning, warning.Kind != ""
}

// contentWarnings are shown by the run that checks a skill, and by each that writes it.
func (c *call) contentWarnings(out *outcome, changes map[skill.Name]*Change) (warnings []Warning) {
	fresh := map[skill.Name][]note{}
	for _, result := range out.results {
		fresh[result.entry.Name] = result.notes
	}
	verdicts := c.verdicts(out)
	for _, entry := range out.entries() {
		notes, wasChecked := fresh[entry.Name]
		if change := changes[entry.Name]; !wasChecked && change != nil && len(change.Dirs) > 0 {
			notes = verdicts.notes(entry)
		}
		// Discovery tells of a skill's siblings, with the references that add them.
		toldWhenAdded := !traitsOf(entry.Source).Artifacts
		for _, n := range notes {
			if _, installed := out.lock.Skills[skill.Name(n.Subject)]; n.Kind == WarnSibling && (installed || toldWhenAdded) {
				continue
			}
			warnings = append(warnings, Warning{Skill: entry.Name, Kind: n.Kind, Message: n.Message, Subject: n.Subject})
		}
	}
	return warnings
}

func (c *call) sourceWarnings(ctx context.Context, plan *Plan, changes map[skill.Name]*Change) (warnings []Warning) {
	for _, entry := range plan.Lock.Sorted() {
		if change := changes[entry.Name]; change != nil && change.Action == ChangeAdded && traitsOf(entry.Source).Private {
			warnings = append(warnings, Warning{Kind: WarnPrivate, Message: "the local registry is used, so this lock works on no other machine"})
		}
		recall := c.catalogue.consulted(entry.Source)
		if recall.Status.Serial == 0 && recall.Doubt == "" {
			recall = c.origins.LastRecall(ctx, entry.Source)
		}
		// A yank is why an update may go back to an older version.
		if old := c.old.lock.Skills[entry.Name]; old.Source == entry.Source && old.Version != entry.Version {
			if reason, yanked := recall.Status.IsYanked(old.Version); yanked {
				message := origin.WithReason(old.Label()+", which it had before, is yanked", reason)
				warnings = append(warnings, Warning{Skill: entry.Name, Kind: WarnRecall, Message: message})
			}
		}
		for _, notice := range recallNotices(recall, entry) {
			warnings = append(warnings, Warning{Skill: entry.Name, Kind: WarnRecall, Message: notice.Message})
		}
	}
	for _, held := range plan.HeldBack {
		warnings = append(warnings, Warning{Skill: held.Name, Kind: WarnHeldBack, Message: "held back: " + held.Reason})
	}
	return append(warnings, c.fixedBySets(plan)...)
}

// fixedBySets explains each named update that cannot move by itself.
func (c *call) fixedBySets(plan *Plan) (warnings []Warning) {
	for _, name := range c.request.Update {
		for _, parent := range requiredBy(plan.Lock, name) {
			if plan.Lock.Skills[skill.Name(parent)].Collection && samePin(plan.Lock.Skills[name], c.old.lock.Skills[name]) {
				warnings = append(warnings, Warning{Skill: name, Kind: WarnFixedBySet, Subject: parent, Message: "the collection " + parent + " fixes its version"})
			}
		}
	}
	return warnings
}

func (c *call) projectWarnings(plan *Plan, out *outcome) (warnings []Warning) {
	warn := func(applies bool, kind WarningKind, message string) {
		if applies {
			warnings = append(warnings, Warning{Kind: kind, Message: message})
		}
	}
	before, now := c.settings.manifest, out.draft.manifest
	rescoped := now.Workspace != before.Workspace || !slices.Equal(now.Channels, before.Channels)
	updates := c.request.UpdateAll || len(c.request.Update) > 0
	warn(rescoped && len(c.old.lock.Skills) > 0, WarnWholeProject,
		"the workspace and the channels are the whole project's, so the skills that were installed earlier follow too")
	warn(c.project.options.Offline && updates, WarnOther,
		"offline, only the versions in this machine's cache were considered, and newer ones may exist")
	for _, name := range c.request.Exclude {
		// What a request adds is not known by name once it has been left out.
		_, listed := now.Skills[name]
		_, locked := c.old.lock.Skills[name]
		warn(len(c.request.Add) == 0 && !listed && !locked, WarnOther, string(name)+" is excluded, but the project has no such skill")
	}
	warn(c.old.theirs != nil, WarnOther, "the lock held git conflict markers, and both sides are merged")
	warn(plan.WritesManifest && c.project.place.isHome(), WarnHome,
		"this makes a project of your home folder, which the folders below it do not belong to")
	return warnings
}
