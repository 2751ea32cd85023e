// Package doctor finds what keeps a project's skills from working. It writes
// nothing and uses no network.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"skillpkg/install"
	"skillpkg/internal/agent"
	"skillpkg/internal/inventory"
	"skillpkg/internal/script"
	"skillpkg/skill"
)

// defaultBudget is the most characters of descriptions that agents are reported
// to keep. Some keep only 5,000.
const defaultBudget = 8000

// A Problem is one thing to mend.
type Problem struct {
	// Kind is "lock", "drift", "agent", "host", "shadowed", "unloadable",
	// "program", "variable" or "budget".
	Kind    string `json:"kind"`
	Skill   string `json:"skill,omitempty"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
}

type examination struct {
	*inventory.Inventory
	budget   int
	problems []Problem
}

func (e *examination) add(kind, name, message, fix string) {
	if problem := (Problem{kind, name, message, fix}); !slices.Contains(e.problems, problem) {
		e.problems = append(e.problems, problem)
	}
}

// Examine returns every problem. A budget of zero means the manifest's, or the default.
func Examine(ctx context.Context, inv *inventory.Inventory, budget int) []Problem {
	e := &examination{Inventory: inv, budget: cmp.Or(budget, inv.Project.Manifest().DescriptionBudget, inv.User.Manifest().DescriptionBudget, defaultBudget)}
	targets, err := agent.Targets(inv.Selection())
	if err != nil {
		e.add("agent", "", err.Error(), "correct agents, workspace or channels in the manifest")
		return e.problems
	}
	copies := e.checkLock(ctx)
	for _, target := range targets {
		e.checkHost(target, copies)
	}
	for _, id := range inv.Selection().Agents {
		e.checkAgent(id)
	}
	// An agent that reads one of the manifest's own directories is unknown to us.
	if len(inv.Selection().Agents) == 0 {
		e.checkActive("the agent", asSeen(copies))
	}
	return e.problems
}

// checkLock returns the locked skills' folders that exist.
func (e *examination) checkLock(ctx context.Context) []install.Copy {
	if _, err := e.Project.Lock(); !e.Project.Exists() || err == nil && len(e.Project.Manifest().Skills) == 0 {
		return nil
	}
	_, err := e.Project.CheckLock(ctx)
	copies, unreadable := e.Project.Copies(ctx)
	if err = cmp.Or(err, unreadable); err != nil {
		e.add("lock", "", err.Error(), "run `skillpkg install`")
	}
	for _, c := range copies {
		if drift, ok := errors.AsType[*inventory.DriftError](inventory.Drift(c)); ok && c.State != "" {
			e.add("drift", "", drift.Error(), drift.Fix())
		}
	}
	return slices.DeleteFunc(copies, func(c install.Copy) bool { return c.State == "missing" || c.State == "" })
}

func (e *examination) checkHost(target agent.Target, copies []install.Copy) {
	dir, _ := filepath.EvalSymlinks(target.Dir)
	var installed []agent.Installed
	for _, c := range copies {
		if filepath.Dir(c.Dir) == dir {
			installed = append(installed, agent.Installed{Name: c.Name, Dir: c.Dir})
		}
	}
	if len(installed) == 0 {
		return
	}
	if pending, err := target.Pending(installed); err != nil {
		e.add("host", "", err.Error(), "mend that file, which skillpkg leaves alone until then")
	} else if pending {
		e.add("host", "", "the host's list of skills lags behind "+target.Dir, "run `skillpkg install`")
	}
	for _, warning := range target.Warnings(installed) {
		e.add("host", string(warning.Skill), warning.Message, cmp.Or(warning.Fix, "ask the skill's author"))
	}
}

func (e *examination) checkAgent(id string) {
	seen, err := e.Visible(agent.View{Selection: agent.Selection{Agents: []string{id}}})
	if err != nil {
		e.add("agent", "", fmt.Sprintf("what %s sees cannot be told: %v", id, err), "mend that, and run this again")
		return
	}
	for _, s := range seen {
		told := slices.ContainsFunc(e.problems, func(p Problem) bool { return p.Kind == "host" && p.Skill == filepath.Base(s.Dir) })
		switch {
		case s.State == agent.Shadowed:
			e.add("shadowed", s.Name, fmt.Sprintf("%s ignores the copy in %s: %s", id, cmp.Or(s.Dir, s.File), s.Reason), "remove or rename one of the two")
		case s.State == agent.Disabled && !told:
			e.add("unloadable", s.Name, fmt.Sprintf("%s does not load %s: %s", id, s.Dir, s.Reason),
				"switch it on in the agent, or see what `skillpkg validate` says of that folder")
		}
	}
	e.checkActive(id, slices.DeleteFunc(seen, func(s agent.Seen) bool { return s.State != agent.Active }))
}

func asSeen(copies []install.Copy) (seen []agent.Seen) {
	for _, c := range slices.CompactFunc(slices.Clone(copies), func(a, b install.Copy) bool { return a.Name == b.Name }) {
		if front := frontMatterIn(c.Dir); front != nil {
			seen = append(seen, agent.Seen{Name: string(c.Name), Description: front.Description(), Dir: c.Dir})
		}
	}
	return seen
}

func frontMatterIn(dir string) *skill.FrontMatter {
	data, _ := script.Read(dir, skill.MainFile)
	front, _ := skill.ParseFrontMatter(data)
	return front
}

func (e *examination) checkActive(who string, active []agent.Seen) {
	total, longest := 0, agent.Seen{}
	for _, s := range active {
		if total += utf8.RuneCountInString(s.Description); len(s.Description) > len(longest.Description) {
			longest = s
		}
		if s.Dir != "" {
			e.checkNeeds(s)
		}
	}
	if total > e.budget {
		e.add("budget", "", fmt.Sprintf("the descriptions of the %d skills that %s sees take %d characters, over the budget of %d, so it may cut some; the longest is that of %s",
			len(active), who, total, e.budget, longest.Name), "remove skills that you do not use, or set description-budget in the manifest")
	}
}

func (e *examination) checkNeeds(s agent.Seen) {
	front := frontMatterIn(s.Dir)
	if front == nil {
		return
	}
	programs, variables := agent.Needs(front)
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			e.add("program", s.Name, fmt.Sprintf("it requires the program %q, which is not on PATH", program), "install that program")
		}
	}
	config, _ := agent.ReadConfig(s.Dir)
	for _, variable := range variables {
		if e.Env.Getenv(variable) == "" && (config == nil || config.Env[variable] == "") && !slices.Contains(s.Configured, variable) {
			e.add("variable", s.Name, fmt.Sprintf("it requires the variable %q, which is not set", variable), "set it where the agent runs")
		}
	}
}
