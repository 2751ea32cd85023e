package draft

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"skillpkg/install/internal/project"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// Effects says where a wish has not the effect that one would expect. State and
// lock are as they will be.
func Effects(state *project.State, lock *lockfile.Lock, wish Wish, added project.Names) []report.Note {
	e := effects{state: state, lock: lock, wish: wish, optionsOf: state.Choices(lock)}
	e.ofDisabled()
	e.ofSwitches()
	e.ofRemoving()
	e.ofSecondCopy()
	e.onProject(added)
	return e.notes
}

type effects struct {
	state     *project.State
	lock      *lockfile.Lock
	wish      Wish
	optionsOf func(skill.Name) lockfile.Options
	notes     []report.Note
}

func (e *effects) say(name skill.Name, kind report.Kind, subject skill.Name, message string, fixes ...report.Fix) {
	e.notes = append(e.notes, report.Note{Skill: name, Kind: kind, Subject: string(subject), Message: message, Fixes: fixes})
}

func (e *effects) ofDisabled() {
	for _, entry := range e.lock.Sorted() {
		// Leaving out a member is what a set allows.
		if entry.Collection || e.optionsOf(entry.Name).Disabled() {
			continue
		}
		for _, ref := range entry.Requirements() {
			if e.optionsOf(ref.Name).Disabled() {
				message := fmt.Sprintf("it requires %s, which is disabled", ref.Name)
				e.say(entry.Name, report.NeedsDisabled, ref.Name, message, report.Run("if it does not work so, run", "enable", ref.Name))
			}
		}
	}
}

func (e *effects) ofSwitches() {
	for _, name := range e.wish.Adapt.Enable {
		if e.optionsOf(name).Disabled() {
			fix := report.Run("enable it for yourself too with", "enable", name).With("--local")
			e.say(name, report.LocalDisables, "", "it stays disabled here, by your "+lockfile.LocalName, fix)
		}
	}
	for _, name := range e.wish.Adapt.Disable {
		if !e.optionsOf(name).Disabled() {
			fix := report.Run("disable it for yourself too with", "disable", name).With("--local")
			e.say(name, report.LocalEnables, "", "it stays enabled here, by your "+lockfile.LocalName, fix)
		}
	}
}

func (e *effects) ofRemoving() {
	requirers := sync.OnceValue(e.lock.Requirers)
	for _, name := range e.wish.Remove {
		_, stays := e.lock.Skills[name]
		if _, listed := e.state.Roots[name]; stays && !listed {
			parents := strings.Join(report.Strings(requirers()[name]), ", ")
			e.say(name, report.Other, "", "it stays installed, because of "+parents, report.Run("to hide it from the agents, run", "disable", name))
		}
	}
}

// ofSecondCopy names the earlier copies of a skill that is added under a new name.
func (e *effects) ofSecondCopy() {
	added, isLocked := e.lock.Skills[e.wish.Adapt.As]
	if !isLocked || e.state.Locked().Skills[added.Name].Name != "" {
		return
	}
	for _, other := range e.lock.Sorted() {
		isSameSkill := other.Source == added.Source && other.Path == added.Path && other.UpstreamName() == added.UpstreamName()
		if !isSameSkill || other.Name == added.Name {
			continue
		}
		message := fmt.Sprintf("it is a second copy of %s, which stays installed", other.Name)
		if other.Patch != "" {
			message += ", and whose patch it does not have"
		}
		if _, listed := e.state.Roots[other.Name]; listed {
			e.say(added.Name, report.SecondCopy, other.Name, message, report.Run("if the new name is to replace it, run", "remove", other.Name))
		} else {
			e.say(added.Name, report.Other, "", message)
		}
	}
}

func (e *effects) onProject(added project.Names) {
	before, now := e.state.Stored.Manifest, e.state.Manifest
	servesMore := before.Agents != nil && len(now.Agents) > len(before.Agents)
	if len(e.wish.Add) > 0 && servesMore && len(e.lock.Skills) > len(added) {
		agents := strings.Join(now.Agents[len(before.Agents):], ", ")
		e.say("", report.Other, "", "the project now serves "+agents+" too, with every skill that is not limited to other agents",
			report.Advice("to keep a skill from it, install that skill again with --for and the agents that should have it"))
	}
	rescoped := now.Workspace != before.Workspace || !slices.Equal(now.Channels, before.Channels)
	if rescoped && len(e.state.Locked().Skills) > 0 {
		e.say("", report.WholeProject, "", "the workspace and the channels are the whole project's, so the skills that were installed earlier follow too",
			report.Advice("for skills that should differ, use a project of their own"))
	}
	for _, name := range e.wish.Exclude {
		// What a wish adds is not known by name once it has been left out.
		_, listed := now.Skills[name]
		_, locked := e.state.Locked().Skills[name]
		if len(e.wish.Add) == 0 && !listed && !locked {
			e.say("", report.Other, "", string(name)+" is excluded, but the project has no such skill")
		}
	}
}
