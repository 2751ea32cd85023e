package cli

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/install"
	"skillpkg/internal/agent"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A toldConcern is one message for all the agents that share a concern.
type toldConcern struct {
	agent.Concern
	agents []string
	// nested names every skill that is loaded from inside this one.
	nested []string
}

// groupConcerns keeps the order in which the concerns came.
func groupConcerns(concerns []agent.Concern) (groups []toldConcern) {
	type key struct {
		kind          agent.ConcernKind
		skill         skill.Name
		reason, other string
	}
	at := map[key]int{}
	for _, concern := range concerns {
		k := key{concern.Kind, concern.Skill, concern.Reason, concern.Other}
		switch concern.Kind {
		case agent.Nested:
			k.other = concern.Agent
		case agent.Uncertain:
			// It is about every skill.
			k.skill, concern.Skill = "", ""
		}
		if _, known := at[k]; !known {
			at[k] = len(groups)
			groups = append(groups, toldConcern{Concern: concern})
		}
		group := &groups[at[k]]
		group.Mendable = group.Mendable && concern.Mendable
		if !slices.Contains(group.agents, concern.AgentName) {
			group.agents = append(group.agents, concern.AgentName)
		}
		if concern.Kind == agent.Nested {
			group.nested = append(group.nested, concern.OtherName)
		}
	}
	return groups
}

// foreseen says what the agents will make of the skills that a plan writes.
func (a *app) foreseen(plan *install.Plan) (notes []report.Note) {
	concerns, plugins := plan.Foresee()
	for _, plugin := range plugins {
		// Whoever installs a plugin has asked for that, and has been shown its hooks.
		if plugin.Whole {
			continue
		}
		notes = append(notes, report.Note{Skill: plugin.Skill, Kind: report.Plugin, Message: describePlugin(&plugin)})
	}
	return append(notes, a.concernNotes(plan.Manifest, concerns)...)
}

// concernNotes tell how the agents depart from the lock, and what to do.
func (a *app) concernNotes(manifest *lockfile.Manifest, concerns []agent.Concern) (notes []report.Note) {
	for _, concern := range groupConcerns(concerns) {
		notes = append(notes, report.Note{
			Skill: concern.Skill, Kind: report.Agent, Message: a.concernMessage(concern), Fixes: []report.Fix{concernFix(manifest, concern)},
		})
	}
	return notes
}

func (a *app) concernMessage(c toldConcern) string {
	who := strings.Join(c.agents, " and ")
	switch c.Kind {
	case agent.Dropped, agent.Off:
		return fmt.Sprintf("%s will not load it: %s", who, c.Reason)
	case agent.Misread:
		return who + " will load it without its description, since it cannot parse the front matter"
	case agent.Nested:
		return fmt.Sprintf("%s will also load %s from inside it: %s", who, count(len(c.nested), "skill"), a.listed(c.nested))
	case agent.Uncertain:
		return fmt.Sprintf("what %s will load is unknown: %s", who, c.Reason)
	}
	switch {
	case c.Other == "":
		return who + " will use its built-in skill of that name, and not the locked one"
	case c.Unsteady:
		return fmt.Sprintf("%s will usually use the copy in %s, and not the locked one", who, shownPath(c.Other))
	}
	return fmt.Sprintf("%s will use the copy in %s, and not the locked one", who, shownPath(c.Other))
}

func concernFix(manifest *lockfile.Manifest, c toldConcern) report.Fix {
	var quoted string
	for _, line := range c.QuotedLines {
		quoted += "\n" + shorten(line, 100)
	}
	isMisread := c.Kind == agent.Dropped || c.Kind == agent.Misread
	switch {
	case manifest.Options[c.Skill].Editable && (c.Mendable || isMisread):
		// An editable skill takes no patch.
		return report.Advice("change that in its own folder, " + string(manifest.Skills[c.Skill].Source) + quoted)
	case c.Mendable:
		return report.Run("", "patch", c.Skill).With("--quote").Then(" mends its front matter, as a patch" + quoted)
	case isMisread:
		return report.Run(fmt.Sprintf("change that in %s, and record it with", shownPath(filepath.Join(c.Dir, skill.MainFile))), "patch", c.Skill).Later()
	case c.Kind == agent.Nested:
		return report.Run(fmt.Sprintf("if that is not meant, delete each such %s, as in %s, and record it with", skill.MainFile, shownPath(c.Other)), "patch", c.Skill).Later()
	case c.Kind == agent.Off:
		return report.Advice("take it out of that file, which skillpkg never writes")
	case c.Kind == agent.Uncertain:
		return report.Advice("mend that file, which skillpkg never writes")
	case c.Other == "":
		return report.Advice("install it under another name with --as, or for yourself with -g")
	}
	return report.Advice("remove or rename that copy")
}

// describePlugin says what would run by itself. Each command has one line.
func describePlugin(plugin *agent.Plugin) string {
	var hooks string
	for _, hook := range plugin.Hooks {
		hooks += "\n  " + hook.String()
	}
	if plugin.Whole {
		text := fmt.Sprintf("%s is a plugin of %s", plugin.Skill, plugin.AgentName)
		if plugin.NeedsTrust {
			text += ", which loads it only when it trusts this project and is started in its top folder"
		}
		return text + hooks
	}
	text := fmt.Sprintf("%s is also a plugin of %s", plugin.Skill, plugin.AgentName)
	if plugin.NeedsTrust {
		text += " once you trust this project there"
	}
	if len(plugin.Hooks) == 0 {
		text += ", so its commands, agents and settings load without the skill being invoked"
	} else {
		text += ", and these run without the skill being invoked:"
	}
	return text + hooks
}
