package inventory_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"skillpkg/cmd/skillpkg/internal/inventory"
	"skillpkg/cmd/skillpkg/internal/projecttest"
	"skillpkg/internal/agent"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

func installedPDF(t *testing.T) *projecttest.Machine {
	m := projecttest.New(t)
	m.Skill("p/src/pdf", "Reads.")
	m.Install("agents = ['codex', 'claude-code']\n[skills]\npdf = './src/pdf'\n")
	return m
}

func TestFindPrefersACopyThatMatchesTheLock(t *testing.T) {
	m := installedPDF(t)
	m.Skill("p/.agents/skills/pdf", "Edited.")
	place, err := m.Inventory().Find(t.Context(), "pdf")
	if place.Dir != m.Path("p/.claude/skills/pdf") || place.Drift != nil || place.Tree == "" || err != nil {
		t.Errorf("with one copy edited: got %+v, %v", place, err)
	}
	_ = os.RemoveAll(m.Path("p/.claude/skills/pdf"))
	place, err = m.Inventory().Find(t.Context(), "pdf")
	if !report.Is(place.Drift, report.Drift) || !strings.Contains(place.Drift.Error(), "differs from the lock") || err != nil {
		t.Errorf("with only that copy: got %+v, %v", place, err)
	}
	_ = os.RemoveAll(m.Path("p/.agents/skills/pdf"))
	if _, err := m.Inventory().Find(t.Context(), "pdf"); !report.Is(err, report.Drift) {
		t.Errorf("with no copy: got %v", err)
	}
}

func TestFindLooksWhereTheAgentsDo(t *testing.T) {
	m := installedPDF(t)
	m.Skill("h/.codex/skills/notes", "Mine.")
	if place, err := m.Inventory().Find(t.Context(), "notes"); place.Dir != m.Path("h/.codex/skills/notes") || place.Tree != "" || err != nil {
		t.Errorf("got %+v, %v", place, err)
	}
	if _, err := m.Inventory().Find(t.Context(), "absent"); !report.Is(err, report.NotInstalled) {
		t.Errorf("got %v", err)
	}
}

func TestFindFollowsALinkOutOnlyWithConsent(t *testing.T) {
	for _, link := range []string{"p/.agents/skills/notes", "p/.codex/skills/notes"} {
		m := installedPDF(t)
		m.Skill("h/private/notes", "Private.")
		m.Link(link, "h/private/notes")
		if _, err := m.Inventory().Find(t.Context(), "notes"); !report.Is(err, report.Directory) {
			t.Errorf("%s: got %v", link, err)
		}
		m.Write("h/.config/skillpkg/skillpkg.toml", "allowed-dirs = ['~/private']\n")
		if place, err := m.Inventory().Find(t.Context(), "notes"); place.Dir != m.Path(link) || err != nil {
			t.Errorf("%s, with consent: got %+v, %v", link, place, err)
		}
	}
}

func TestAViewNeedsOneAgent(t *testing.T) {
	if _, err := installedPDF(t).Inventory().Visible(agent.View{}); !report.Is(err, report.Agent) {
		t.Errorf("got %v", err)
	}
}

func TestTreesEndAtACycle(t *testing.T) {
	edges := []inventory.Edge{{Requires: "a"}, {By: "a", Requires: "b"}, {By: "b", Requires: "a"}, {By: "b", Requires: "c"}}
	describe := func(lines []inventory.Line, end func(inventory.Line) skill.Name) (text string) {
		for _, line := range lines {
			text += fmt.Sprint(line.Depth, ":", end(line), map[bool]string{true: "*"}[line.Repeated], " ")
		}
		return text
	}
	if got := describe(inventory.Down(edges), func(l inventory.Line) skill.Name { return l.Requires }); got != "0:a 1:b 2:a* 2:c " {
		t.Errorf("down: got %s", got)
	}
	if got := describe(inventory.Up(edges, "c"), func(l inventory.Line) skill.Name { return l.By }); got != "0:b 1:a 2: 2:b* " {
		t.Errorf("up: got %s", got)
	}
}
