package agent

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"skillpkg/internal/report"
)

func TestEverySpellingFindsItsOwnAgent(t *testing.T) {
	for _, a := range Table() {
		for _, spelling := range append(strings.Fields(a.aliases), a.ID, a.Name, strings.ToUpper(a.ID)) {
			if got, err := Lookup(spelling); err != nil || got.ID != a.ID {
				t.Errorf("%q gives %q, %v; want %q", spelling, got.ID, err, a.ID)
			}
		}
		if !filepath.IsLocal(a.ProjectDir) || !slices.Contains(KnownProjectDirs(), a.ProjectDir) {
			t.Errorf("%s has the project directory %q", a.ID, a.ProjectDir)
		}
	}
}

func TestUnknownAgentListsNearNames(t *testing.T) {
	for id, want := range map[string]string{
		"claud": "claude-code", "cluade": "claude-code", "curser": "cursor", "astrobot": "astrbot",
		"qwen": "qwenpaw qwen-code", "emacs": "", "": "",
	} {
		_, err := Lookup(id)
		_, near, _ := strings.Cut(fmt.Sprint(err), "did you mean ")
		if !report.Is(err, report.Agent) || strings.TrimSuffix(near, "?") != strings.ReplaceAll(want, " ", " or ") {
			t.Errorf("%q: %v; want %q", id, err, want)
		}
	}
}

func TestUserDir(t *testing.T) {
	for _, c := range []struct{ id, variable, value, want string }{
		{id: "claude-code", want: "h/.claude/skills"},
		{"claude-code", "CLAUDE_CONFIG_DIR", "$ROOT/c", "c/skills"},
		{"claude-code", "CLAUDE_CONFIG_DIR", "~/work", "h/work/skills"},
		{"codex", "CODEX_HOME", "$ROOT/c", "h/.agents/skills"},
		{id: "opencode", want: "h/.config/opencode/skills"},
		{"opencode", "XDG_CONFIG_HOME", "$ROOT/x", "x/opencode/skills"},
		{id: "astrbot", want: "h/.astrbot/data/skills"},
		{"astrbot", "ASTRBOT_ROOT", "$ROOT/bot", "bot/data/skills"},
		{id: "qwenpaw", want: "h/.qwenpaw/workspaces/default/skills"},
		{"qwenpaw", "QWENPAW_WORKING_DIR", "$ROOT/q", "q/workspaces/default/skills"},
		{"qwenpaw", "COPAW_WORKING_DIR", "~/q", "h/q/workspaces/default/skills"},
		{id: "neo-mofox"},
	} {
		f := newFixture(t, nil)
		f.variables[c.variable] = c.value
		a, err := Lookup(c.id)
		if got := f.short(a.UserDir(f.env())); got != c.want || err != nil {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func TestWithoutAHomeNothingIsRelativeToTheWorkingDirectory(t *testing.T) {
	for _, a := range Table() {
		if targets, err := Targets(global(only(a.ID))); err == nil || a.UserDir(Env{}) != "" {
			t.Errorf("%s: %v and %q", a.ID, targets, a.UserDir(Env{}))
		}
	}
}

func TestDetect(t *testing.T) {
	elsewhere := files{"h/.claude/x": "", "h/.astrbot/data/cmd_config.json": "{}", "h/.qwenpaw/config.json": "{}", "p/.cursor/x": ""}
	for name, c := range map[string]struct {
		files  files
		dir    string
		global bool
		want   string
	}{
		"nothing":                 {},
		"hosts elsewhere":         {files: elsewhere, want: "claude-code cursor"},
		"global":                  {files: elsewhere, global: true, want: "claude-code astrbot qwenpaw"},
		"AstrBot root":            {files: files{astrBotConfig: "{}", "h/.claude/x": "", "p/CLAUDE.md": ""}, want: "astrbot"},
		"AstrBot marker":          {files: files{"p/.astrbot": ""}, want: "astrbot"},
		"AstrBot workspace":       {files: files{astrBotConfig: "{}"}, dir: "data/workspaces/a", want: "astrbot"},
		"AstrBot's desktop root":  {files: files{"p/.astrbot/data/cmd_config.json": "{}"}},
		"data/skills alone":       {files: files{"p/data/skills/x": "", "p/.claude/x": ""}, want: "claude-code astrbot"},
		"Neo-MoFox plugin":        {files: files{"p/plugins/skill_manager/manifest.json": "{}"}, want: "neo-mofox"},
		"Neo-MoFox core":          {files: files{"p/config/core.toml": "", "p/main.py": ""}, want: "neo-mofox"},
		"Neo-MoFox project":       {files: files{"p/pyproject.toml": "[project]\nname = 'neo-mofox'"}, want: "neo-mofox"},
		"depends on Neo-MoFox":    {files: files{"p/pyproject.toml": "[project]\nname = 'x'\ndependencies = ['neo-mofox']", "p/main.py": ""}},
		"QwenPaw workspace":       {files: files{"p/skill.json": emptyRegister, "h/.claude/x": ""}, want: "qwenpaw"},
		"damaged skill.json":      {files: files{"p/skill.json": emptyRegister[:60]}, want: "qwenpaw"},
		"QwenPaw agent":           {files: files{"p/agent.json": `{"workspace_dir": "/w"}`}, want: "qwenpaw"},
		"QwenPaw working dir":     {files: files{"p/config.json": `{"agents": {"profiles": {}}}`}, want: "qwenpaw"},
		"files of the same names": {files: files{"p/skill.json": "{}", "p/agent.json": "{}", "p/config.json": "[]"}},
	} {
		f := newFixture(t, c.files)
		f.readOnly()
		// Codex also has a sign in /etc, which a test cannot control.
		got := slices.DeleteFunc(Detect(f.env(), f.path("p/"+c.dir), c.global), func(id string) bool { return id == "codex" })
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestPresent(t *testing.T) {
	f := newFixture(t, files{"h/.copaw/x": "", "p/.replit": "", astrBotConfig: "{}"})
	for id, want := range map[string][2]bool{"qwenpaw": {true, true}, "replit": {true, false}, "astrbot": {true, false}, "zed": {}} {
		a, _ := Lookup(id)
		if got := [2]bool{a.Present(f.env(), f.path("p")), a.Present(f.env(), "")}; got != want {
			t.Errorf("%s with and without the project: %v", id, got)
		}
	}
}

func TestManualListsEveryAgent(t *testing.T) {
	manual, err := os.ReadFile("../../docs/hosts.md")
	if err != nil {
		t.Fatal(err)
	}
	f := newFixture(t, nil)
	for _, a := range Table() {
		row := fmt.Sprintf("`%s`.*`%s`.*%s", a.ID, a.ProjectDir, strings.Replace(f.short(a.UserDir(f.env())), "h", "~", 1))
		if !regexp.MustCompile(row).Match(manual) {
			t.Errorf("no row matches %s", row)
		}
	}
}
