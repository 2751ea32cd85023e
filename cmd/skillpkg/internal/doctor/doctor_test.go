package doctor

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"skillpkg/cmd/skillpkg/internal/projecttest"
	"skillpkg/internal/agent"
	"skillpkg/internal/report"
)

func TestExamine(t *testing.T) {
	type machine = *projecttest.Machine
	const needs = "d\nrequires: {bins: [no-such-program], env: [TOKEN]}"
	for name, c := range map[string]struct {
		agents, description string
		change              func(machine)
		want                string
	}{
		"two copies that one agent reads": {agents: "'claude-code', 'github-copilot', 'opencode'"},
		"the same skill for the user":     {agents: "'claude-code'", change: func(m machine) { m.Skill("h/.claude/skills/pdf", "Reads.") }},
		"another copy wins":               {agents: "'claude-code'", change: func(m machine) { m.Skill("h/.claude/skills/pdf", "Mine.") }, want: "shadowed pdf"},
		"the user's copy loses":           {agents: "'pi'", change: func(m machine) { m.Skill("h/.agents/skills/pdf", "Mine.") }, want: "shadowed pdf"},
		"both are offered":                {agents: "'codex'", change: func(m machine) { m.Skill("h/.agents/skills/pdf", "Mine.") }, want: "shadowed pdf"},
		"dropped by one of two":           {agents: "'codex', 'pi'", description: "Use: this", want: "unloadable pdf"},
		"another's skill is dropped":      {agents: "'pi'", change: func(m machine) { m.Skill("p/.pi/skills/x", "Use: this") }, want: "unloadable x"},
		"manual on purpose":               {agents: "'pi'", description: "d\ndisable-model-invocation: true"},
		"needs, told once":                {agents: "'codex', 'pi'", description: needs, want: "program pdf, variable pdf"},
		"over Copilot's room alone": {agents: "'claude-code', 'github-copilot'", want: "budget ", change: func(m machine) {
			for i := range 12 {
				m.Skill(fmt.Sprint("p/.claude/skills/s", i), strings.Repeat("x", 1000))
			}
		}},
		"unreadable settings": {agents: "'codex'", change: func(m machine) { m.Write("h/.codex/config.toml", "[") }, want: "agent "},
		"a missing folder":    {agents: "'codex'", change: func(m machine) { _ = os.RemoveAll(m.Path("p/.agents/skills/pdf")) }, want: "drift "},
		"a damaged lock":      {agents: "'codex'", change: func(m machine) { m.Write("p/skillpkg.lock", "[") }, want: "lock "},
		"a link out of the project": {agents: "'codex'", want: "agent ", change: func(m machine) {
			m.Skill("h/private/x", needs)
			m.Link("p/.agents/skills/x", "h/private/x")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			m := projecttest.New(t)
			if c.description == "" {
				c.description = "Reads."
			}
			m.Skill("p/src/pdf", c.description)
			m.Install("agents = [" + c.agents + "]\n[skills]\npdf = './src/pdf'\n")
			if c.change != nil {
				c.change(m)
			}
			word := func(concern agent.Concern) report.Note { return report.Note{Message: concern.AgentName} }
			problems := Examine(t.Context(), m.Inventory(), 0, word).Problems
			var got []string
			for _, problem := range problems {
				got = append(got, fmt.Sprint(problem.Kind, " ", problem.Skill))
			}
			if strings.Join(got, ", ") != c.want {
				t.Errorf("got %+v, want %s", problems, c.want)
			}
		})
	}
}
