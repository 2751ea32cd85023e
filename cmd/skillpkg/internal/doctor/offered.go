package doctor

import (
	"cmp"
	"fmt"
	"os/exec"
	"slices"
	"unicode/utf8"

	"skillpkg/cmd/skillpkg/internal/script"
	"skillpkg/install/query"
	"skillpkg/internal/agent"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

// defaultBudget is for an agent whose room has not been measured. It is the most
// characters of descriptions that such agents are reported to keep.
const defaultBudget = 8000

// asSeen takes one copy of each skill for what an unknown agent offers.
func asSeen(copies []query.Copy) (seen []agent.Seen) {
	for _, c := range slices.CompactFunc(slices.Clone(copies), func(a, b query.Copy) bool { return a.Name == b.Name }) {
		if front := script.FrontMatter(c.Dir); front != nil {
			seen = append(seen, agent.Seen{Name: string(c.Name), Description: front.Description(), Dir: c.Dir, State: agent.Active})
		}
	}
	return seen
}

// checkOffered looks at what the skills that can be invoked require, and at the
// room that the descriptions of the active ones take.
func (e *examination) checkOffered(a agent.Agent, seen []agent.Seen) {
	active, total, longest := 0, 0, agent.Seen{}
	for _, s := range seen {
		if s.Dir != "" && slices.Contains([]agent.State{agent.Active, agent.Manual, agent.Conditional}, s.State) {
			e.checkNeeds(s, script.FrontMatter(s.Dir))
		}
		if s.State != agent.Active {
			continue
		}
		active++
		total += utf8.RuneCountInString(s.Description)
		if len(s.Description) > len(longest.Description) {
			longest = s
		}
	}
	if budget := cmp.Or(e.budget, a.Room(), defaultBudget); total > budget {
		message := fmt.Sprintf(
			"the descriptions of the %d skills that %s sees take %d characters, over the budget of %d, so it may cut some; the longest is that of %s",
			active, a.ID, total, budget, longest.Name)
		e.add(report.Budget, "", message, report.Advice("remove skills that you do not use, or set description-budget in the manifest"))
	}
}

func (e *examination) checkNeeds(s agent.Seen, front *skill.FrontMatter) {
	if front == nil {
		return
	}
	programs, variables := agent.Needs(front)
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			e.add(report.Program, skill.Name(s.Name), fmt.Sprintf("it requires the program %q, which is not on PATH", program), report.Advice("install that program"))
		}
	}
	config, _ := agent.ReadConfig(s.Dir)
	for _, variable := range variables {
		isSupplied, isConfigured := s.Configured[variable]
		if !isConfigured {
			isSupplied = config != nil && config.Env[variable] != ""
		}
		if e.Project.Env.Get(variable) == "" && !isSupplied {
			e.add(report.Variable, skill.Name(s.Name), fmt.Sprintf("it requires the variable %q, which is not set", variable), report.Advice("set it where the agent runs"))
		}
	}
}
