package cli

import (
	"fmt"
	"slices"
	"strings"

	"skillpkg/install"
	"skillpkg/lockfile"
)

// A verb is one thing that a command does to a skill.
type verb struct {
	past, plain, colour string
	// where joins it to the skills directories in a sentence.
	where string
}

var (
	verbAdd     = verb{"added", "add", green, "to"}
	verbUpdate  = verb{"updated", "update", cyan, "in"}
	verbRemove  = verb{"removed", "remove", red, "from"}
	verbRestore = verb{"restored", "restore", green, "to"}
	verbCopy    = verb{"copied", "copy", green, "to"}
	verbPrune   = verb{"pruned", "prune", red, ""}
	verbDisable = verb{"disabled", "disable", yellow, "in"}
	verbEnable  = verb{"enabled", "enable", green, "in"}
	verbKeep    = verb{"keeping", "keep", cyan, ""}
	verbRecord  = verb{"recorded", "record", cyan, ""}
	verbTrust   = verb{"trusted", "trust", yellow, ""}
)

// did prints the line of one change.
func (s *syncer) did(v verb, text string) {
	label := fmt.Sprintf("%-8s ", v.past)
	if s.dryRun {
		label = fmt.Sprintf("would %-7s ", v.plain)
	}
	s.console.headed(label, v.colour, strings.TrimSpace(text))
}

// verbOf tells what was asked for from its effect: a disabled skill is pruned too.
func (s *syncer) verbOf(change install.Change) verb {
	switch {
	case change.Action == install.ChangeAdded:
		return verbAdd
	case change.Action == install.ChangeUpdated:
		return verbUpdate
	case change.Action == install.ChangeRemoved:
		return verbRemove
	case change.Action == install.ChangePruned && len(s.request.Adapt.Disable) > 0:
		return verbDisable
	case change.Action == install.ChangePruned:
		return verbPrune
	case len(s.request.Adapt.Enable) > 0:
		return verbEnable
	case change.New.Editable:
		return verbCopy
	}
	return verbRestore
}

// outcome is the last line, such as "Added 2 skills to .claude/skills".
func (s *syncer) outcome(plan *install.Plan) string {
	place := s.place(plan)
	deeds, where := s.deeds(plan)
	var text string
	switch {
	case len(deeds) > 0:
		text = inWords(deeds)
		if where != "" && place != "" {
			text += " " + where + " " + place
		}
	case len(s.choices(plan))+len(plan.Rules) > 0:
		text = s.tense(verb{past: "saved", plain: "save"}) + " your choice"
	case s.request.Undo:
		text = "put back the earlier settings"
	default:
		text = "nothing to change: " + counted(plan.Lock.Sorted()) + " in " + place
	}
	if s.dryRun && !strings.HasPrefix(text, "nothing") {
		text = "would " + text
	}
	if len(plan.Skipped) > 0 {
		text += fmt.Sprintf(", with %d left out", len(plan.Skipped))
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// place names the directories in which folders change, or else where the skills are.
func (s *syncer) place(plan *install.Plan) string {
	var dirs []string
	for _, change := range plan.Changes {
		dirs = append(append(dirs, change.Dirs...), change.Pruned...)
	}
	slices.Sort(dirs)
	switch {
	case len(dirs) > 0:
		return strings.Join(slices.Compact(dirs), ", ")
	case s.request.LockOnly, s.request.Undo, s.command.Name() == "migrate":
		return lockfile.LockName
	}
	return strings.Join(plan.Dirs, ", ")
}

// deeds counts the changes of each verb. Where joins them all to the directories.
func (s *syncer) deeds(plan *install.Plan) (deeds []string, where string) {
	entries := map[verb][]lockfile.Entry{}
	for _, change := range plan.Changes {
		entry := plan.Lock.Skills[change.Name]
		if change.Action == install.ChangeRemoved {
			entry = *change.Old
		}
		v := s.verbOf(change)
		entries[v] = append(entries[v], entry)
	}
	for _, v := range []verb{verbAdd, verbUpdate, verbRemove, verbRestore, verbCopy, verbEnable, verbDisable, verbPrune} {
		if len(entries[v]) > 0 {
			deeds = append(deeds, s.tense(v)+" "+counted(entries[v]))
			where = v.where
		}
	}
	if len(deeds) > 1 && where != "" {
		where = "in"
	}
	return deeds, where
}

func (s *syncer) tense(v verb) string {
	if s.dryRun {
		return v.plain
	}
	return v.past
}

// counted leaves collections out, unless there is nothing else.
func counted(entries []lockfile.Entry) string {
	own := slices.DeleteFunc(slices.Clone(entries), func(entry lockfile.Entry) bool { return entry.Collection })
	skills := len(slices.DeleteFunc(slices.Clone(own), func(entry lockfile.Entry) bool { return entry.Plugin }))
	plugins := len(own) - skills
	switch {
	case len(own) == 0 && len(entries) > 0:
		return count(len(entries), "collection")
	case plugins == 0:
		return count(skills, "skill")
	case skills == 0:
		return count(plugins, "plugin")
	}
	return count(plugins, "plugin") + " and " + count(skills, "skill")
}
