package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"skillpkg/install"
	adapt "skillpkg/internal/patch"
	"skillpkg/skill"
)

const (
	lineEndsAdvice = "mark the skills directory -text in .gitattributes, then run "
	keepAdvice     = "leave this machine's own files in place with "
)

// maxPatternsOffered keeps a hint to a line that a person would read before pasting.
const maxPatternsOffered = 8

// An adoption says how the local edits in a folder could be made to last.
type adoption struct {
	name      skill.Name
	folder    string
	patchable bool
	// keep holds patterns for the edits that could be kept, and tracked the files
	// that would be kept if git did not track them.
	keep, tracked []string
}

func adoptionOf(c install.Copy, editable bool) adoption {
	return adoption{name: c.Name, folder: shownPath(c.Dir), patchable: !editable && c.FitsPatch(), keep: c.KeepPatterns(), tracked: c.Tracked()}
}

// editsHint offers each way out of local edits but --force, whose wording depends
// on the command.
func editsHint(in scope, edits adoption) string {
	ways := []string{"see them with " + in.suggest("diff", shellWord(string(edits.name)))}
	return strings.Join(append(ways, edits.ways(in)...), ",\n")
}

// ways offers the commands that make the edits last.
func (a adoption) ways(in scope) (ways []string) {
	word := shellWord(string(a.name))
	if len(a.tracked) > 0 {
		ways = append(ways, "git tracks files that were to be kept, so "+untrackAdvice(a.folder, a.tracked))
	}
	if a.patchable {
		ways = append(ways, "make them part of the skill with "+in.suggest("patch", word))
	}
	if len(a.keep) > maxPatternsOffered {
		ways = append(ways, keepAdvice+in.suggest("keep", word, "PATTERN"))
	} else if len(a.keep) > 0 {
		ways = append(ways, keepAdvice+suggestKeep(in, a.name, a.keep))
	}
	return ways
}

// untrackAdvice words a command that works from any folder, and leaves the files on the disk.
func untrackAdvice(folder string, files []string) string {
	words := []string{"git", "-C", shellWord(folder), "rm", "--cached", "--"}
	for _, file := range files {
		words = append(words, shellWord(file))
	}
	return "run `" + strings.Join(words, " ") + "` and have git ignore those files"
}

func occupiedHint(command *cobra.Command, occupied *install.OccupiedError) string {
	in := scopeOf(command)
	edits := adoption{name: occupied.Name, folder: occupied.Dir, patchable: occupied.Patchable, keep: occupied.Keep, tracked: occupied.Tracked}
	displace := forceAdvice(command, occupied) + " to archive and replace"
	if command.Name() == "disable" && !occupied.BeyondForce {
		displace = forceAdvice(command, occupied) + " to archive and remove"
	}
	switch {
	case occupied.OnlyLineEnds():
		return "git has converted the line ends: " + lineEndsAdvice + in.suggest("install", "--force")
	case !occupied.Ours && !occupied.Patchable:
		return "move that folder away, or " + displace + " it"
	}
	return editsHint(in, edits) + ",\nor " + displace + " them"
}

// forceAdvice names a command of its own where this one's --force would not reach the skill.
func forceAdvice(command *cobra.Command, occupied *install.OccupiedError) string {
	switch {
	case !occupied.BeyondForce:
		return passFlag(command, "force")
	case occupied.Listed:
		return "first run " + scopeOf(command).suggest("install", shellWord(string(occupied.Name)), "--force")
	}
	return "first run " + scopeOf(command).suggest("install", "--force")
}

func suggestKeep(in scope, name skill.Name, patterns []string) string {
	words := []string{shellWord(string(name))}
	for _, pattern := range patterns {
		words = append(words, shellWord(pattern))
	}
	return in.suggest("keep", words...)
}

// adaptHint says what to do about local edits, or a patch, a merge or a pattern that was refused.
func adaptHint(command *cobra.Command, err error) string {
	in := scopeOf(command)
	patch := func(name skill.Name, words ...string) string {
		return in.suggest("patch", append([]string{shellWord(string(name))}, words...)...)
	}
	if occupied, ok := errors.AsType[*install.OccupiedError](err); ok {
		return occupiedHint(command, occupied)
	}
	if conflict, ok := errors.AsType[*install.PatchConflictError](err); ok {
		return fmt.Sprintf("settle them in the copy %s,\nand finish with %s,\nor give up the patch with %s",
			conflict.Dir, patch(conflict.Name, "--from", shellWord(conflict.Dir)), patch(conflict.Name, "--drop"))
	}
	if finished, ok := errors.AsType[*install.FinishedCopyError](err); ok {
		return fmt.Sprintf("make further changes in the skill's own folder, and record them with %s,\nor to go back to the copy, first run %s",
			patch(finished.Name), patch(finished.Name, "--drop"))
	}
	if unusable, ok := errors.AsType[*install.PatchError](err); ok {
		drop := "give it up with " + patch(unusable.Name, "--drop")
		switch {
		case unusable.Changed:
			return fmt.Sprintf("restore it from version control, or if you have read the change, accept it with %s", patch(unusable.Name, "--from", shellWord(unusable.Path)))
		case unusable.Editable:
			return "carry its changes into the skill's own folder, and " + drop
		case unusable.Missing:
			return "restore it from version control, or " + drop
		}
		return fmt.Sprintf("make it anew from a folder with the files that you want, with %s, or %s", patch(unusable.Name, "--from", "DIR"), drop)
	}
	if unclear, ok := errors.AsType[*install.UnclearEditsError](err); ok {
		var choices []string
		for _, folder := range unclear.Copies {
			choices = append(choices, patch(unclear.Name, "--from", shellWord(folder.Dir), "--force"))
		}
		return fmt.Sprintf("compare with %s, bring one folder to what you want, and take it; any other is archived:\n%s",
			in.suggest("diff", shellWord(string(unclear.Name))), strings.Join(choices, "\n"))
	}
	if private, ok := errors.AsType[*install.PrivateFileError](err); ok {
		return "first declare them as this machine's own, with " + suggestKeep(in, private.Name, private.Paths)
	}
	if secret, ok := errors.AsType[*install.SecretLineError](err); ok {
		const takeOut = "take the secret out, and have the skill read it from a variable or a kept file"
		if len(secret.Keep) == 0 {
			return takeOut
		}
		return keepAdvice + suggestKeep(in, secret.Name, secret.Keep) + ",\nor " + takeOut
	}
	if unkept, ok := errors.AsType[*install.KeepError](err); ok {
		if unkept.TrackedIn != "" {
			return untrackAdvice(unkept.TrackedIn, unkept.Paths) + ",\nor keep only patterns that leave them out"
		}
		return "write a pattern that leaves them out; a change to them belongs in a patch"
	}
	if unsigned, ok := errors.AsType[*install.UnsignedChangeError](err); ok {
		if unsigned.Editable || command.Name() == "patch" {
			return "there is no way while require-signatures holds, but to publish the changed skill and sign it"
		}
		return "go back to the signed files with " + patch(unsigned.Name, "--drop")
	}
	switch {
	case errors.Is(err, install.ErrNoEdits):
		return "edit the files in the skill's folder first"
	case is[*adapt.MarkerError](err):
		return "keep the lines that you want, delete the markers, and run the command again; indent a marker that is meant as text"
	case errors.Is(err, adapt.ErrChangesName):
		return "put the name back; to rename a skill, install it with --as NAME"
	case errors.Is(err, adapt.ErrChangesRequirements):
		return "put the requirements back; a further skill can be installed beside it, and a required one disabled"
	}
	return ""
}

// withEditFixes returns a plan's warnings with the advice for local edits that stay.
// The command at hand may have no --force, or one that does not reach the skill.
func withEditFixes(in scope, plan *install.Plan) []install.Warning {
	warnings := slices.Clone(plan.Warnings)
	for i, warning := range warnings {
		if warning.Kind != install.WarnEdits {
			continue
		}
		name := shellWord(string(warning.Skill))
		reset := in.suggest("install", "--force")
		// Naming a dependency would add it to the manifest.
		if _, listed := plan.Manifest.Skills[warning.Skill]; listed {
			reset = in.suggest("install", name, "--force")
		}
		warnings[i].Fix = "see them, and how to patch or keep them, with " + in.suggest("diff", name) + ",\nor archive and replace them with " + reset
	}
	return warnings
}

// adaptFix words the advice for any other warning about edits and adaptations.
func adaptFix(in scope, warning install.Warning) string {
	name := shellWord(string(warning.Skill))
	switch warning.Kind {
	case install.WarnLineEnds:
		return lineEndsAdvice + in.suggest("install", "--force")
	case install.WarnParked:
		return "make the edits part of the skill with " + in.suggest("patch", name)
	case install.WarnNotIgnored:
		return "have git ignore them, as with these lines in the repository's .gitignore:\n" + warning.Subject
	case install.WarnPartlyIgnored:
		lines := strings.Split(warning.Subject, "\n")
		return trackAdvice(lines[0], lines[1:])
	case install.WarnSecondCopy:
		return "if the new name is to replace it, run " + in.suggest("remove", shellWord(warning.Subject))
	case install.WarnNeedsDisabled:
		return "if it does not work so, run " + in.suggest("enable", shellWord(warning.Subject))
	case install.WarnLocalDisables:
		return "enable it for yourself too with " + suggest("enable", name, "--local")
	case install.WarnLocalEnables:
		return "disable it for yourself too with " + suggest("disable", name, "--local")
	}
	return ""
}
