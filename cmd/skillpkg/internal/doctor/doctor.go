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
	"skillpkg/cmd/skillpkg/internal/script"
	"skillpkg/install/query"
	"skillpkg/internal/agent"
	"skillpkg/internal/confine"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

// A Report is the outcome of an examination.
type Report struct {
	Problems []report.Note
	// Remarks and Notes are worth knowing, but may well be meant. Notes say what
	// cannot be known, and may repeat.
	Remarks []agent.Concern
	Plugins []agent.Plugin
	Notes   []string
}

type examination struct {
	*inventory.Inventory
	Report
	// budget is zero unless the user has set one.
	budget int
	// locked holds the real paths of the project's locked folders.
	locked map[string]bool
}

var (
	installFix = report.Run[string]("run", "install")
	mendFix    = report.Advice("mend that, in the manifest or in the file that is named")
)

func (e *examination) add(kind report.Kind, name skill.Name, message string, fixes ...report.Fix) {
	e.Problems = append(e.Problems, report.Warning(kind, name, message, fixes...))
}

// addError takes the fix for an error that has none of its own.
func (e *examination) addError(kind report.Kind, err error, usual report.Fix) {
	e.Problems = append(e.Problems, report.Note{Kind: kind, Message: err.Error(), Cause: err, Fixes: []report.Fix{usual}})
}

func (e *examination) addUnknown(id string, err error) {
	e.addError(report.Agent, fmt.Errorf("what %s sees cannot be told: %w", id, inventory.Unagreed(err)), mendFix)
}

// Examine returns every problem. A budget of zero means the manifest's, or else
// each agent's own room. Word gives a concern the words that other commands give it.
func Examine(ctx context.Context, inv *inventory.Inventory, budget int, word func(agent.Concern) report.Note) Report {
	selection := inv.Selection()
	e := &examination{
		Inventory: inv, locked: map[string]bool{},
		budget: cmp.Or(budget, inv.Project.Manifest.DescriptionBudget, inv.User.Manifest.DescriptionBudget),
	}
	targets, err := agent.Targets(selection)
	if err != nil {
		e.addError(report.Agent, inventory.Unagreed(err), mendFix)
		return e.Report
	}
	copies := e.checkLock(ctx)
	lists := e.needsOf(ctx, copies)
	missing := script.Missing(ctx, lists, e.Project.Env.Environ)
	for _, c := range copies {
		e.locked[confine.Real(c.Dir)] = true
		if plugin := agent.PluginOf(selection, agent.Planned{Name: c.Name, Dir: c.Dir}, c.Files); plugin != nil {
			e.Plugins = append(e.Plugins, *plugin)
			for _, fault := range plugin.Faults {
				e.add(report.Unloadable, c.Name, fault.String(), report.Run("mend that in "+c.Dir+", and record it with", "patch", c.Name).Later())
			}
		}
		for _, note := range slices.Concat(e.Project.Lacks(c, lists[c.Dir]), missing[c.Dir]) {
			note.Skill = c.Name
			e.Problems = append(e.Problems, note)
		}
	}
	e.checkIgnored(ctx, copies)
	e.checkFolders(ctx)
	for _, target := range targets {
		e.checkHost(target, copies)
	}
	e.checkConcerns(copies, word)
	for _, id := range selection.Agents {
		e.checkAgent(id)
	}
	// An agent that reads one of the manifest's own directories is unknown to us.
	if len(selection.Agents) == 0 {
		e.checkOffered(agent.Agent{ID: "the agent"}, asSeen(copies))
	}
	// One problem may be found through several agents.
	e.Problems = report.Distinct(e.Problems)
	return e.Report
}

// checkLock returns the locked skills' folders that exist.
func (e *examination) checkLock(ctx context.Context) []query.Copy {
	if !e.Project.Exists() {
		return nil
	}
	lock, err := e.Project.Lock()
	if err != nil {
		e.addError(report.Lock, err, installFix)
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
		e.addError(report.Lock, err, installFix)
	}
	for _, c := range copies {
		if err := e.Project.Drift(ctx, c); err != nil {
			e.addError(report.Drift, err, mendFix)
		}
	}
	for _, err := range report.Split(e.Project.CheckSettings()) {
		e.addError(report.Drift, err, mendFix)
	}
	if readErr == nil {
		e.checkRequirements(lock, slices.DeleteFunc(slices.Clone(copies), func(c query.Copy) bool { return c.SplitOff }))
	}
	return slices.DeleteFunc(copies, func(c query.Copy) bool { return !c.IsPresent() })
}

func (e *examination) checkHost(target agent.Target, copies []query.Copy) {
	dir := confine.Real(target.Dir)
	var installed []agent.Installed
	for _, c := range copies {
		if filepath.Dir(c.Dir) == dir {
			installed = append(installed, agent.Installed{Name: skill.Name(filepath.Base(c.Dir)), Dir: c.Dir})
		}
	}
	if len(installed) == 0 {
		return
	}
	pending, err := target.Pending(installed)
	if err != nil {
		e.addError(report.Host, err, mendFix)
		return
	}
	if pending {
		e.add(report.Host, "", "the host's list of skills lags behind "+target.Dir, installFix)
	}
	e.Problems = append(e.Problems, target.Warnings(installed)...)
}

// checkConcerns tells how the coding agents depart from the lock.
func (e *examination) checkConcerns(copies []query.Copy, word func(agent.Concern) report.Note) {
	for _, concern := range e.Concerns(copies) {
		problem := word(concern)
		switch concern.Kind {
		case agent.Nested:
			e.Remarks = append(e.Remarks, concern)
		case agent.Uncertain:
			// checkAgent tells of the file once, and not for each skill.
		case agent.Outranked:
			e.add(report.Shadowed, concern.Skill, problem.Message, problem.Fixes...)
		default:
			e.add(report.Unloadable, concern.Skill, problem.Message, problem.Fixes...)
		}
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

func (e *examination) checkSeen(a agent.Agent, s agent.Seen) {
	if s.Err != nil {
		e.addUnknown(a.ID, s.Err)
		return
	}
	isLocked := e.locked[confine.Real(s.Dir)]
	if isLocked && a.IsForeseen() && s.State != agent.Active {
		return
	}
	switch {
	case s.Cause == agent.Duplicate || s.Rival != "":
		if e.isWorthTelling(s, isLocked) {
			e.add(report.Shadowed, skill.Name(s.Name), duplicateMessage(a, s), report.Advice("remove or rename one of the two"))
		}
	case s.Cause == agent.Unloadable || s.Cause == agent.SwitchedOff && isLocked:
		toldByHost := slices.ContainsFunc(e.Problems, func(p report.Note) bool { return p.Kind == report.Host && string(p.Skill) == filepath.Base(s.Dir) })
		if toldByHost {
			return
		}
		verb := "does"
		if s.State == agent.Unknown {
			verb = "may"
		}
		e.add(report.Unloadable, skill.Name(s.Name), fmt.Sprintf("%s %s not load %s: %s", a.ID, verb, s.Dir, s.Reason),
			report.Run("switch it on in the agent, or see what", "validate", s.Dir).Then(" says"))
	}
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
