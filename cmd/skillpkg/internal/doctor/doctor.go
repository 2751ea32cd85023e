// Package doctor finds what keeps a project's skills from working. It writes
// nothing and uses no network.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"skillpkg/cmd/skillpkg/internal/inventory"
	"skillpkg/install/query"
	"skillpkg/internal/agent"
	"skillpkg/internal/confine"
)

// A Kind sorts problems by what mends them.
type Kind string

// The kinds of problem.
const (
	Lock        Kind = "lock"        // the lock cannot be read, or is stale
	Drift       Kind = "drift"       // a folder differs from the lock
	Agent       Kind = "agent"       // what an agent sees cannot be told
	Host        Kind = "host"        // a host will not load or run a skill
	Shadowed    Kind = "shadowed"    // two different skills have one name
	Unloadable  Kind = "unloadable"  // an agent does not load a skill
	Program     Kind = "program"     // a required program is missing
	Variable    Kind = "variable"    // a required variable is not set
	Budget      Kind = "budget"      // the descriptions pass an agent's room
	Yanked      Kind = "yanked"      // its publisher has recalled the locked version
	Outside     Kind = "outside"     // a skill refers to what was not installed with it
	Requirement Kind = "requirement" // a required skill is disabled, or for other agents
	Unused      Kind = "unused"      // an option or a patch applies to nothing
	Tracked     Kind = "tracked"     // git tracks one person's choices
	Ignored     Kind = "ignored"     // git would commit only a part of a skill
)

// A Problem is one thing to mend.
type Problem struct {
	Kind  Kind
	Skill string
	// Message is empty where Concern holds the facts.
	Message string
	Concern *agent.Concern
	// Err is the cause, where there is a typed one.
	Err error
	// Dir is the folder concerned, if it is a skill's that no lock pins.
	Dir string
	// Siblings is set if what a skill misses would lie in folders beside it.
	Siblings bool
	// HostsFix is a change to a host's own settings.
	HostsFix string
}

// A Report is the outcome of an examination.
type Report struct {
	Problems []Problem
	// Remarks and Notes are worth knowing, but may well be meant. Notes say what
	// cannot be known.
	Remarks []agent.Concern
	Plugins []agent.Plugin
	Notes   []string
}

// A LagError says that a host's register does not list what is installed.
type LagError struct{ Dir string }

func (e *LagError) Error() string { return "the host's list of skills lags behind " + e.Dir }

type examination struct {
	*inventory.Inventory
	Report
	// budget is zero unless the user has set one.
	budget int
	// locked holds the real paths of the project's locked folders.
	locked map[string]bool
	bounds confine.Bounds
	// environ is what git is run with.
	environ []string
	told    map[string]bool
}

// add leaves out what was found already through another agent.
func (e *examination) add(problem Problem) {
	key := problem.Skill + "\n" + problem.Message
	if problem.Concern != nil || !e.told[key] {
		e.told[key] = true
		e.Problems = append(e.Problems, problem)
	}
}

func (e *examination) addError(kind Kind, err error) {
	e.add(Problem{Kind: kind, Message: err.Error(), Err: err})
}

// Examine returns every problem. A budget of zero means the manifest's, or else
// each agent's own room.
func Examine(ctx context.Context, inv *inventory.Inventory, environ []string, budget int) Report {
	selection := inv.Selection()
	e := &examination{
		Inventory: inv, environ: environ, bounds: selection.Bounds(), locked: map[string]bool{}, told: map[string]bool{},
		budget: cmp.Or(budget, inv.Project.Manifest.DescriptionBudget, inv.User.Manifest.DescriptionBudget),
	}
	targets, err := agent.Targets(selection)
	if err != nil {
		e.addError(Agent, err)
		return e.Report
	}
	copies := e.checkLock(ctx)
	for _, c := range copies {
		e.locked[confine.Real(c.Dir)] = true
		if plugin := agent.PluginOf(selection, agent.Planned{Name: c.Name, Dir: c.Dir}, c.Files); plugin != nil {
			e.Plugins = append(e.Plugins, *plugin)
		}
		e.checkMentions(c)
	}
	e.checkIgnored(ctx, copies)
	e.checkFolders(ctx)
	for _, target := range targets {
		e.checkHost(target, copies)
	}
	e.checkConcerns(copies)
	for _, id := range selection.Agents {
		e.checkAgent(id)
	}
	// An agent that reads one of the manifest's own directories is unknown to us.
	if len(selection.Agents) == 0 {
		e.checkOffered(agent.Agent{ID: "the agent"}, asSeen(copies))
	}
	return e.Report
}

// checkLock returns the locked skills' folders that exist.
func (e *examination) checkLock(ctx context.Context) []query.Copy {
	if !e.Project.Exists() {
		return nil
	}
	lock, err := e.Project.Lock()
	if err != nil {
		e.addError(Lock, err)
		return nil
	}
	e.checkOptions(lock)
	e.checkLocalFile(ctx)
	if len(e.Project.Manifest.Skills) == 0 {
		return nil
	}
	e.checkRecalls(ctx)
	_, staleErr := e.Project.CheckLock(ctx)
	copies, readErr := e.Project.Copies(ctx)
	if err := cmp.Or(staleErr, readErr); err != nil {
		e.addError(Lock, err)
	}
	for _, c := range copies {
		if err := e.Project.Drift(ctx, c); err != nil {
			e.addError(Drift, err)
		}
	}
	if readErr == nil {
		e.checkRequirements(lock, copies)
	}
	return slices.DeleteFunc(copies, func(c query.Copy) bool { return !c.IsPresent() })
}

func (e *examination) checkHost(target agent.Target, copies []query.Copy) {
	dir := confine.Real(target.Dir)
	var installed []agent.Installed
	for _, c := range copies {
		if filepath.Dir(c.Dir) == dir {
			installed = append(installed, agent.Installed{Name: c.Name, Dir: c.Dir})
		}
	}
	if len(installed) == 0 {
		return
	}
	pending, err := target.Pending(installed)
	if err != nil {
		e.addError(Host, err)
		return
	}
	if pending {
		e.addError(Host, &LagError{target.Dir})
	}
	for _, warning := range target.Warnings(installed) {
		e.add(Problem{Kind: Host, Skill: string(warning.Skill), Message: warning.Message, HostsFix: warning.Fix})
	}
}

// checkConcerns tells how the coding agents depart from the lock.
func (e *examination) checkConcerns(copies []query.Copy) {
	for _, concern := range e.Concerns(copies) {
		problem := Problem{Kind: Unloadable, Skill: string(concern.Skill), Concern: &concern}
		switch concern.Kind {
		case agent.Nested:
			e.Remarks = append(e.Remarks, concern)
			continue
		case agent.Uncertain:
			// checkAgent tells of the file once, and not for each skill.
			continue
		case agent.Outranked:
			problem.Kind = Shadowed
		}
		e.add(problem)
	}
}

// checkAgent looks at all that an agent finds, whoever installed it.
func (e *examination) checkAgent(id string) {
	sight, err := e.VisibleTo(id)
	if err != nil {
		e.addUnknown(id, err)
		return
	}
	e.Notes = append(e.Notes, sight.Notes...)
	for _, s := range sight.Skills {
		e.checkSeen(sight.Agent, s)
	}
	e.checkOffered(sight.Agent, sight.Skills)
}

func (e *examination) addUnknown(id string, err error) {
	e.add(Problem{Kind: Agent, Message: fmt.Sprintf("what %s sees cannot be told: %v", id, err), Err: err})
}

func (e *examination) checkSeen(a agent.Agent, s agent.Seen) {
	if s.Err != nil {
		e.addUnknown(a.ID, s.Err)
		return
	}
	isLocked := e.locked[confine.Real(s.Dir)]
	if isLocked && a.IsForeseen() && s.State != agent.Active {
		return
	}
	problem := Problem{Skill: s.Name, Dir: s.Dir}
	switch {
	case s.Cause == agent.Duplicate || s.Rival != "":
		if !e.isWorthTelling(s, isLocked) {
			return
		}
		problem.Kind, problem.Message = Shadowed, duplicateMessage(a, s)
	case s.Cause == agent.Unloadable || s.Cause == agent.SwitchedOff && isLocked:
		toldByHost := slices.ContainsFunc(e.Problems, func(p Problem) bool { return p.Kind == Host && p.Skill == filepath.Base(s.Dir) })
		if toldByHost {
			return
		}
		problem.Kind, problem.Message = Unloadable, fmt.Sprintf("%s does not load %s: %s", a.ID, s.Dir, s.Reason)
		if s.State == agent.Unknown {
			problem.Message = fmt.Sprintf("%s may not load %s: %s", a.ID, s.Dir, s.Reason)
		}
	default:
		return
	}
	e.add(problem)
}

// isWorthTelling is false for two copies of one skill, where it does not matter
// which of them the agent takes.
func (e *examination) isWorthTelling(s agent.Seen, isLocked bool) bool {
	if s.Dir == "" || s.Rival == "" || s.State == agent.Active {
		return true
	}
	bothLocked := isLocked && e.locked[confine.Real(s.Rival)]
	return !bothLocked && !agent.HoldsFilesOf(s.Rival, s.Dir)
}

func duplicateMessage(a agent.Agent, s agent.Seen) string {
	switch s.State {
	case agent.Active:
		return fmt.Sprintf("%s offers both %s and %s", a.ID, s.Rival, s.Dir)
	case agent.Unknown:
		return fmt.Sprintf("%s may ignore the copy in %s: %s", a.ID, s.Dir, s.Reason)
	}
	return fmt.Sprintf("%s ignores the copy in %s: %s", a.ID, cmp.Or(s.Dir, s.File), s.Reason)
}
