package decide

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/install/internal/adapt"
	"skillpkg/install/internal/check"
	"skillpkg/install/internal/project"
	"skillpkg/install/internal/target"
	"skillpkg/internal/confine"
	"skillpkg/internal/git"
	"skillpkg/internal/ignore"
	"skillpkg/internal/origin"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

// An EditedFolder is a skill's folder with local edits.
type EditedFolder struct {
	// Path is absolute.
	Path  string
	Edits []target.Edit
	// Tracked are the edited files that would be kept if git did not track them.
	Tracked []string
	// InGit are all its files that git tracks.
	InGit []string
}

// WaysToKeep returns the commands that would make a folder's edits last.
func (d *Directories) WaysToKeep(ctx context.Context, item check.Item, folder EditedFolder) (fixes []report.Fix) {
	if len(folder.Tracked) > 0 {
		fixes = append(fixes, target.UntrackFix("git tracks files that were to be kept, so run", d.state.Shown(folder.Path), folder.Tracked))
	}
	// Both patch and keep read the locked files.
	if item.Leaves() || !item.Old.Editable && !d.hasOldFiles(ctx, item) {
		return fixes
	}
	// Nor does either get past a policy that refuses the skill as it is.
	needsSignature := d.state.Policy.RequiresSignatures()
	if needsSignature && (item.Old.Editable || item.Old.Patch != "") {
		return fixes
	}
	isSplitOff := (item.Entry.Plugin || item.Old.Plugin) && !confine.Exists(filepath.Join(folder.Path, skill.PluginFile))
	takesPatch := !item.NewPatch && !item.Old.Editable && !needsSignature && (!isSplitOff || d.isPatchablePart(ctx, item, folder.Path))
	if takesPatch && len(folder.Tracked) == 0 && target.FitsPatch(folder.Path, folder.Edits) {
		fixes = append(fixes, report.Run("make them part of the skill with", "patch", item.Name))
	}
	// A plugin's patterns start at its own top.
	if isSplitOff {
		return fixes
	}
	// A pattern must leave alone what the old and the new version ship.
	var shipped []skill.Entry
	for _, sum := range slices.Compact([]skill.Sum{item.Old.InstalledTree(), item.Installed}) {
		entries, _ := d.store.Entries(sum)
		shipped = append(shipped, entries...)
	}
	patterns := target.KeepPatterns(folder.Edits, shipped, folder.InGit)
	// A patch file that is not the locked one stops keep too.
	patchHolds := item.Old.Patch == "" || d.state.ReadPatch(item.Name).Check(item.Old.Patch) == nil
	if len(patterns) > 0 && patchHolds {
		fixes = append(fixes, target.KeepFix("leave this machine's own files in place with", item.Name, patterns))
	}
	return fixes
}

func (d *Directories) isPatchablePart(ctx context.Context, item check.Item, path string) bool {
	parts, err := d.EditedParts(ctx, item)
	return err == nil && slices.ContainsFunc(parts, func(part adapt.Part) bool { return part.Path == path && part.IsOfLockedVersion() })
}

// hasOldFiles is false where there is nothing to compare the edits with.
func (d *Directories) hasOldFiles(ctx context.Context, item check.Item) bool {
	return item.Old.Name != "" && d.store.CanRestore(ctx, item.Old)
}

// LineEndsFix is the way out of edits that are only git's conversion of line ends.
var LineEndsFix = report.Run[string]("git has converted the line ends to CRLF: mark the skills directory -text in .gitattributes, then run", "install").With("--force")

// SeeFix is the command that shows a skill's edits.
func SeeFix(name skill.Name) report.Fix { return report.Run("see them with", "diff", name) }

// refusal words a folder that cannot be changed without losing somebody's work.
func (d decider) refusal(ctx context.Context, item check.Item, occupied *target.OccupiedError) error {
	message := report.List(fmt.Sprintf("%s was not written by skillpkg, and differs from %s", occupied.Dir, item.Name), occupied.Edits)
	if occupied.Owner != "" {
		message = occupied.Error()
	} else if occupied.Ours {
		message = report.List(fmt.Sprintf("%s has local edits in %s", item.Name, occupied.Dir), occupied.Edits)
	}
	if target.OnlyLineEnds(occupied.Edits) {
		return report.Failure(report.LineEnds, message, LineEndsFix)
	}
	item.NewPatch = item.NewPatch && !d.Quotes
	// In a fresh clone, a committed folder with edits is not yet recorded as ours.
	mayBeCloned := occupied.Owner == "" && d.disabled[item.Name]
	if !occupied.Ours && !mayBeCloned {
		return report.Failure(report.Occupied, message, d.forceFix(item, "move that folder away, or", "it"))
	}
	// Until the update, the files in the way count as kept, so no command sees them as edits.
	keep := ignore.ParseKeep(slices.Concat(item.Options.Keep, git.Exactly(d.setAside(ctx, item, occupied.Dir))))
	isInTheWay := func(edit target.Edit) bool { return edit.Kind == target.Added && keep.Covers(edit.Path, false) }
	if len(occupied.Tracked) == 0 && slices.ContainsFunc(occupied.Edits, isInTheWay) {
		return report.Failure(report.Occupied, message, d.forceFix(item, "the new version has files where you keep some: move those away, or", "them"))
	}
	var fixes []report.Fix
	if d.hasOldFiles(ctx, item) && !d.state.IsConflicted() {
		fixes = append(fixes, SeeFix(item.Name))
	}
	fixes = append(fixes, d.WaysToKeep(ctx, item, EditedFolder{confine.From(d.state.WorkDir, occupied.Dir), occupied.Edits, occupied.Tracked, occupied.InGit})...)
	why := "or"
	if len(fixes) == 0 {
		why = "move them away, or"
	}
	return report.Failure(report.Occupied, message, append(fixes, d.forceFix(item, why, "them"))...)
}

// setAside returns what counts as kept in a folder while the skill stays as it is locked.
func (d decider) setAside(ctx context.Context, item check.Item, dir string) []string {
	item.Entry = item.Old
	// A folder that cannot be read has been refused for that.
	copies, _ := d.Copies(ctx, item)
	for _, c := range copies {
		if c.Path == confine.From(d.state.WorkDir, dir) {
			return c.Kept
		}
	}
	return nil
}

// forceFix names a command of its own where this one's --force would not reach the skill.
func (d decider) forceFix(item check.Item, why, what string) report.Fix {
	switch {
	case !d.forceReaches(item.Name):
		return d.resetFix(item, why+" first run").With(d.excludingPending()...).Then(" to archive and replace " + what)
	case d.disabled[item.Name]:
		return report.Pass(why, "--force").Then(" to archive and remove " + what)
	}
	return report.Pass(why, "--force").Then(" to archive and replace " + what)
}

// excludingPending returns the flags that leave out the skills over which any other command would
// fail until this one is done: those that it forces, and a folder's whose locked files are gone.
func (d decider) excludingPending() (flags []string) {
	for _, item := range d.sorted() {
		moves := origin.TraitsOf(item.Old.Source).InPlace && item.Old.Tree != item.Entry.Tree
		_, isCached := d.store.Entries(item.Old.Tree)
		isLost := moves && item.Old.Tree != "" && !isCached
		isForced := d.Force && d.named[item.Name] && item.Old.Name != ""
		if isLost || isForced {
			flags = append(flags, "--exclude", string(item.Name))
		}
	}
	return flags
}

// resetFix does not name a dependency, which would add it to the manifest.
func (d decider) resetFix(item check.Item, why string) report.Fix {
	if _, listed := d.state.Roots[item.Name]; listed {
		return report.Run(why, "install", item.Name).With("--force")
	}
	return report.Run[string](why, "install").With("--force")
}

// describe notes what the user should know of a folder that stays, or is parked.
func (d decider) describe(folder target.Outcome) {
	owner, _ := d.ownerIn(folder.Dir, folder.Name)
	item := d.item(owner)
	live := filepath.Join(folder.Dir, string(folder.Name))
	path := d.state.Shown(live)
	switch {
	case folder.Stray:
		item.Notes = append(item.Notes, Stray(item.Name, path, path+" stays and is still loaded: it was installed for a manifest that is gone"))
	case target.OnlyLineEnds(folder.Edits):
		item.Note(report.LineEnds, fmt.Sprintf("only line ends differ in %s, as when git converts them to CRLF", path), LineEndsFix)
	case len(folder.Edits) > 0:
		item.Note(report.Edits, report.List("local edits are kept in "+path, folder.Edits),
			report.Run("see them, and how to patch or keep them, with", "diff", item.Name), d.resetFix(*item, "or archive and replace them with"))
	case folder.StillLoaded:
		item.Note(report.Other, "it is disabled, but "+path+" was not written for this project, so it stays and is still loaded")
	case folder.Parked != nil:
		d.describeParked(item, live, folder.Parked)
	}
}

// Stray describes a folder that no install will touch.
func Stray(name skill.Name, path, message string) report.Note {
	fix := report.Advice("carry over any edits in " + path + ", and delete it")
	return report.Note{Skill: name, Kind: report.Stray, Subject: path, Message: message, Fixes: []report.Fix{fix}}
}

func (d decider) describeParked(item *check.Item, live string, parked *target.Parked) {
	var what []string
	if len(parked.Edits) > 0 {
		what = append(what, "edits")
	}
	if parked.HasKept {
		what = append(what, "kept files")
	}
	message := fmt.Sprintf("its %s wait in %s, which `git clean -X` would delete", strings.Join(what, " and "), d.state.Shown(parked.Path))
	if len(parked.Edits) > 0 && !item.Entry.Editable && target.FitsPatch(live, parked.Edits) {
		item.Note(report.Parked, message, report.Run("make the edits part of the skill with", "patch", item.Name))
	} else {
		item.Note(report.Other, message)
	}
}

// describeInPlace names the skills that are being disabled, and whose own folder is one that an agent loads.
func (d decider) describeInPlace() {
	for name := range d.disabled {
		item := d.item(name)
		if !item.Entry.Editable {
			continue
		}
		folder := d.state.SourceFolder(item.Entry)
		read := slices.Concat(project.PathsOf(d.all()), d.state.Selection().ProjectPlaces())
		if slices.ContainsFunc(read, func(dir string) bool { return confine.Real(dir) == filepath.Dir(folder) }) {
			item.Note(report.Other, d.state.Shown(folder)+" is its source, which stays, so the agents that read that directory still load it")
		}
	}
}
