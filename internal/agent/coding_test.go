package agent

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"skillpkg/internal/confine"
	"skillpkg/internal/plugin"
	"skillpkg/skill"
)

func foreseenAgents() []Agent {
	return slices.DeleteFunc(Table(), func(a Agent) bool { return !a.IsForeseen() })
}

func TestParsers(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/awkward.txtar")
	if err != nil {
		t.Fatal(err)
	}
	expand := strings.NewReplacer("<BOM>", "\ufeff", "<CR>", "\r", "<SPACE>", " ", "<1000>", strings.Repeat("x", 1000), "<EMOJI>", strings.Repeat("\U0001F600", 600))
	for _, a := range foreseenAgents() {
		for _, file := range archive.Files {
			folder, refusers, _ := strings.Cut(file.Name, " | ")
			p := a.habits.parser
			r, err := p.read([]byte(expand.Replace(string(file.Data))), folder)
			offered := err == nil && !p.isManual(r.fields) && p.condition(r.fields) == ""
			if offered == slices.Contains(strings.Fields(refusers), a.ID) {
				t.Errorf("%s, %s: offered is %v (%v)", a.ID, folder, offered, err)
			}
		}
	}
}

func TestCodingAgents(t *testing.T) {
	with := func(name, fields string) string { return front("name: " + name + "\ndescription: d\n" + fields) }
	both := files{"p/.agents/skills/a/SKILL.md": "", "h/.agents/skills/a/SKILL.md": ""}
	nested := files{"p/.agents/skills/a/SKILL.md": "", "p/.agents/skills/a/b/SKILL.md": "", "p/.agents/skills/g/c/SKILL.md": "", "p/.agents/skills/.x/d/SKILL.md": ""}
	for name, c := range map[string]struct {
		agent, start string
		files        files
		variables    map[string]string
		want         string
	}{
		"both are offered":      {agent: "codex", files: both, want: "a project active, a user active"},
		"the project's wins":    {agent: "pi", files: both, want: "a project active, a user shadowed"},
		"never run":             {agent: "cursor", files: both, want: "a project active, a user unknown"},
		"never run, unreadable": {agent: "cursor", files: files{"p/.cursor/skills/a/SKILL.md": "text"}, want: "a project unknown"},
		"built in":              {agent: "claude", files: files{"p/.claude/skills/claude-api/SKILL.md": ""}, want: "claude-api project shadowed"},
		"nested":                {agent: "codex", files: nested, want: "a project active, b project active, c project active"},
		"grouped":               {agent: "copilot", files: nested, want: "a project active, c project active"},
		"hidden":                {agent: "opencode", files: nested, want: "a project active, b project active, c project active, d project active"},
		"flat":                  {agent: "gemini", files: nested, want: "a project active"},
		"from below":            {agent: "codex", start: "p/web", files: files{"p/.agents/skills/a/SKILL.md": ""}, want: "a project active"},
		"out of reach":          {agent: "gemini", start: "p/web", files: both, want: "a user active, a project disabled"},
		"a moved home": {agent: "copilot", variables: map[string]string{"COPILOT_HOME": "$ROOT/c"},
			files: files{"c/skills/a/SKILL.md": "", "h/.copilot/skills/b/SKILL.md": "", "h/.agents/skills/c/SKILL.md": ""}, want: "a user active"},
		"on purpose": {agent: "claude",
			files: files{"p/.claude/skills/a/SKILL.md": with("a", "disable-model-invocation: true"), "p/.claude/skills/b/SKILL.md": with("b", "paths: src")},
			want:  "a project manual, b project conditional"},
		"a policy": {agent: "codex", want: "a project manual",
			files: files{"p/.agents/skills/a/SKILL.md": "", "p/.agents/skills/a/agents/openai.yaml": "policy: {allow_implicit_invocation: false}"}},
		"ignored": {agent: "pi", files: files{"p/.agents/skills/a/SKILL.md": "", "p/.agents/skills/.gitignore": "a/"}, want: "a project disabled"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, c.files)
			f.write(files{"p/.git/HEAD": ""})
			f.variables = c.variables
			f.readOnly()
			view := View{Selection: only(c.agent)}
			if c.start != "" {
				view.StartDir = f.path(c.start)
			}
			if got := summary(t, f.visible(view)); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

// Each file is saved with a byte-order mark and CRLF, as some editors do.
func TestSwitches(t *testing.T) {
	for id, c := range map[string]struct{ file, off string }{
		"claude-code":    {"h/.claude/settings.json", `{"skillOverrides": {"a": "off"}}`},
		"codex":          {"h/.codex/config.toml", "[[skills.config]]\npath = '$ROOT/p/.agents/skills/a/SKILL.md'\nenabled = false"},
		"github-copilot": {"h/.copilot/settings.json", "// Mine.\n" + `{"disabledSkills": ["a"]}`},
		"gemini-cli":     {"p/.gemini/settings.json", `{"skills": {"disabled": ["A"]}}`},
		"opencode":       {"p/opencode.jsonc", `{"permission": {"skill": {"*": "deny", "b": "ask",}}}`},
		"pi":             {"p/.pi/settings.json", `{"skills": ["+skills/b", "!*"]}`},
		"qwen-code":      {"h/.qwen/settings.json", `{"skills": {"disabled": ["a"]}}`},
	} {
		a, _ := Lookup(id)
		f := newFixture(t, files{"p/" + a.ProjectDir + "/a/SKILL.md": "", "p/" + a.ProjectDir + "/b/SKILL.md": "", "p/.git/HEAD": ""})
		for content, want := range map[string]string{
			"\ufeff" + strings.ReplaceAll(c.off, "\n", "\r\n"): "a project disabled, b project active",
			"":    "a project active, b project active",
			"{ [": "a project unknown, b project unknown",
		} {
			f.write(files{c.file: content})
			seen := f.visible(View{Selection: only(id)})
			if got := summary(t, seen); got != want || content != "" && !strings.Contains(f.short(seen[0].Reason), c.file) {
				t.Errorf("%s with %q: got %s, because %s", id, content, got, seen[0].Reason)
			}
		}
	}
}

func TestMovedUserDirs(t *testing.T) {
	f := newFixture(t, nil)
	f.variables = map[string]string{"COPILOT_HOME": "$ROOT/c", "QWEN_HOME": "$ROOT/q", "GEMINI_CLI_HOME": "$ROOT/g"}
	targets, err := Targets(f.complete(Selection{Agents: strings.Fields("copilot qwen-code gemini codex pi"), Global: true}))
	f.must(err)
	var got []string
	for _, target := range targets {
		got = append(got, f.short(target.Dir))
	}
	if want := "c/skills q/skills g/.gemini/skills h/.agents/skills"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func TestACycleOfLinksEnds(t *testing.T) {
	f := newFixture(t, files{"p/.agents/skills/a/SKILL.md": ""})
	f.link("p/.agents/skills/a/x", "p/.agents/skills")
	f.link("p/.agents/skills/a/y", "p/.agents/skills")
	if got := summary(t, f.visible(View{Selection: only("opencode")})); got != "a project active" {
		t.Errorf("got %s", got)
	}
}

// No link of a project's makes skillpkg read the user's files, until the user
// agrees. The user's own links lead anywhere.
func TestLinksOutOfTheProject(t *testing.T) {
	const secret = "PRIVATE"
	outside := files{
		"x/skills/a/SKILL.md": front("name: a\ndescription: " + secret),
		"x/settings.json":     `{"skillOverrides": {"b": "off"}, "skills": {"b": {"active": false, "enabled": false}}}`,
	}
	for _, c := range []struct{ agent, link, target, own string }{
		{"claude", "p/.claude/skills", "x/skills", ""},
		{"claude", "p/.claude/skills/a", "x/skills/a", ""},
		{"claude", "p/.claude/skills/a/SKILL.md", "x/skills/a/SKILL.md", ""},
		{"claude", "p/.claude/settings.json", "x/settings.json", "p/.claude/skills/b/SKILL.md"},
		{"codex", "p/.agents/skills/group", "x/skills", ""},
		{"astrbot", "p/data/skills", "x/skills", ""},
		{"astrbot", "p/data/skills/a", "x/skills/a", ""},
		{"astrbot", "p/data/plugins/tools", "x", ""},
		{"astrbot", "p/data/skills.json", "x/settings.json", "p/data/skills/b/SKILL.md"},
		{"mofox", "p/skill/a", "x/skills/a", ""},
		{"qwenpaw", "p/skills/a", "x/skills/a", "p/agent.json"},
	} {
		t.Run(c.link, func(t *testing.T) {
			f := newFixture(t, outside)
			if c.own != "" {
				f.write(files{c.own: ""})
			}
			f.link(c.link, c.target)
			view := View{Selection: f.complete(only(c.agent))}
			sight, err := Visible(view)
			for _, s := range sight.Skills {
				err = errors.Join(err, s.Err)
			}
			if _, refused := errors.AsType[*confine.OutsideError](err); !refused || strings.Contains(fmt.Sprint(sight.Skills), secret) {
				t.Errorf("got %+v, %v", sight.Skills, err)
			}
			view.Agreed = []string{f.path("x")}
			sight, err = Visible(view)
			if err != nil || len(sight.Skills) != 1 || sight.Skills[0].State == Unknown {
				t.Errorf("with consent: got %+v, %v", sight.Skills, err)
			}
		})
	}
	f := newFixture(t, outside)
	f.link("h/.claude/skills", "x/skills")
	if got := summary(t, f.visible(View{Selection: from("../h", only("claude"))})); got != "a user active" {
		t.Errorf("the user's own link gives %s", got)
	}
}

func TestARegisterIsNotWrittenThroughALink(t *testing.T) {
	for _, name := range []string{registerFile, registerLock} {
		f := newFixture(t, files{"p/agent.json": `{"workspace_dir": "."}`, "h/settings.json": "{}"})
		f.link("p/"+name, map[string]string{registerFile: "h/settings.json", registerLock: "h/created"}[name])
		for _, target := range []Target{f.target(only("qwenpaw")), f.complete(Selection{}).TargetAt(f.path("p/skills"))} {
			_, pendingErr := target.Pending(nil)
			_, beginErr := target.Begin(t.Context(), nil)
			for _, err := range []error{pendingErr, beginErr} {
				if _, refused := errors.AsType[*confine.OutsideError](err); !refused || exists(f.path("h/created")) {
					t.Errorf("%s: got %v", name, err)
				}
			}
		}
	}
}

func TestTheUsersRegisterMayBeALink(t *testing.T) {
	f := newFixture(t, files{"dotfiles/skill.json": emptyRegister})
	f.link("h/.qwenpaw/workspaces/default/skill.json", "dotfiles/skill.json")
	selection := f.complete(global(only("qwenpaw")))
	target := f.target(global(only("qwenpaw")))
	f.commit(target, []Installed{installed(target, "pdf")})
	f.commit(selection.TargetAt(target.Dir), []Installed{installed(target, "ocr")})
	if register := f.read("dotfiles/skill.json"); !strings.Contains(register, "pdf") || !strings.Contains(register, "ocr") {
		t.Errorf("got %s", register)
	}
}

func TestSettingsHaveALimit(t *testing.T) {
	f := newFixture(t, files{"p/.claude/skills/a/SKILL.md": ""})
	for excess, want := range []State{Active, Unknown} {
		f.write(files{"p/.claude/settings.json": strings.Repeat(" ", maxSettingsBytes+excess)})
		if got := f.visible(View{Selection: only("claude")})[0]; got.State != want {
			t.Errorf("%d past the limit: got %+v", excess, got)
		}
	}
}

func (f *fixture) plan(dir string, contents files) Planned {
	var list []skill.File
	for name, content := range contents {
		list = append(list, skill.File{Path: name, Data: []byte(content)})
	}
	tree, err := skill.NewTree(list)
	f.must(err)
	return Planned{Name: "a", Dir: f.path(dir + "/a"), Tree: tree}
}

func TestForesee(t *testing.T) {
	plain := files{skillFile: front("name: a\ndescription: d")}
	described := func(description string) files { return files{skillFile: front("name: a\ndescription: " + description)} }
	for name, c := range map[string]struct {
		own, others files
		want        string
	}{
		"plain":             {own: plain},
		"on purpose":        {own: described("d\ndisable-model-invocation: true")},
		"the same copy":     {own: plain, others: files{"h/.claude/skills/a/SKILL.md": plain[skillFile]}},
		"a lesser copy":     {own: plain, others: files{"h/.agents/skills/a/SKILL.md": ""}},
		"what it replaces":  {own: plain, others: files{"p/.agents/skills/a/SKILL.md": "text", "p/.agents/skills/a/b/SKILL.md": ""}},
		"the user's copy":   {own: plain, others: files{"h/.claude/skills/a/SKILL.md": ""}, want: "claude-code outranked h/.claude/skills/a"},
		"another folder":    {own: plain, others: files{"p/.github/skills/z/SKILL.md": front("name: a\ndescription: z")}, want: "github-copilot outranked p/.github/skills/z"},
		"a colon":           {own: described("Use: this"), want: `github-copilot dropped ["description: \"Use: this\""]`},
		"a wrapped colon":   {own: described("Use: this\n  too"), want: `claude-code misread ["description: \"Use: this too\""], codex dropped ["description: \"Use: this too\""], github-copilot dropped ["description: \"Use: this too\""]`},
		"too long":          {own: described(strings.Repeat("x", 1025)), want: "github-copilot dropped"},
		"nested":            {own: files{skillFile: plain[skillFile], "more/b/SKILL.md": front("name: b\ndescription: d")}, want: "codex nested p/.agents/skills/a/more/b"},
		"switched off":      {own: plain, others: files{"p/.claude/settings.json": `{"skillOverrides": {"a": "off"}}`}, want: "claude-code off"},
		"unreadable switch": {own: plain, others: files{"h/.codex/config.toml": "["}, want: "codex uncertain"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, c.others)
			f.readOnly()
			selection := f.complete(Selection{Agents: strings.Fields("claude codex copilot cursor")})
			var got []string
			for _, concern := range Foresee(selection, []Planned{f.plan("p/.claude/skills", c.own), f.plan("p/.agents/skills", c.own)}) {
				line := strings.TrimSpace(fmt.Sprint(concern.Agent, " ", concern.Kind, " ", f.short(concern.Other)))
				if concern.Mendable {
					line += fmt.Sprintf(" %q", concern.QuotedLines)
				}
				got = append(got, line)
			}
			if got := strings.Join(slices.Compact(got), ", "); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestQuoted(t *testing.T) {
	for before, after := range map[string]string{
		"description: Use: this":                    `description: "Use: this"`,
		"description: `x` says \"y\"":               "description: '`x` says \"y\"'",
		"name: 2048\nversion: 1.0":                  "name: \"2048\"\nversion: 1.0",
		"argument-hint: [a]\nallowed-tools: [Read]": "argument-hint: \"[a]\"\nallowed-tools: [Read]",
		"metadata:\n  note: a: b\n  name: 1":        "metadata:\n  note: \"a: b\"\n  name: 1",
		"description: |\n  a: b: c":                 "",
		"description: a\n  license: MIT":            "",
		"description: &a text\nagain: *a":           "",
	} {
		if after == "" {
			after = before
		}
		for _, lineEnd := range []string{"\n", "\r\n"} {
			saved := func(fields string) string { return strings.ReplaceAll(front(fields)+"a: b: c\n", "\n", lineEnd) }
			if got := string(Quoted([]byte(lineEnd + saved(before)))); got != saved(after) {
				t.Errorf("%q became %q", before, got)
			}
		}
	}
}

func TestPluginOf(t *testing.T) {
	f := newFixture(t, nil)
	contents := files{
		skillFile:          front("name: a\ndescription: d"),
		plugin.Manifest:    `{"name": "a"}`,
		"hooks/hooks.json": `{"hooks": {"SessionStart": [{"matcher": "", "hooks": [{"type": "command", "command": "./start.sh"}]}]}}`,
	}
	pluginIn := func(selection Selection, dir string, contents files) *Plugin {
		planned := f.plan(dir, contents)
		return PluginOf(f.complete(selection), planned, planned.Tree.Files)
	}
	if got := fmt.Sprint(pluginIn(only("codex"), "h/.claude/skills", contents)); got != "&{a Claude Code false [SessionStart: ./start.sh] false []}" {
		t.Errorf("got %s", got)
	}
	if got := pluginIn(Selection{}, "p/.claude/skills", contents); got == nil || !got.NeedsTrust {
		t.Errorf("in a project: got %v", got)
	}
	hooksAlone := maps.Clone(contents)
	delete(hooksAlone, plugin.Manifest)
	for dir, contents := range map[string]files{"p/.agents/skills": contents, "h/.claude/skills": hooksAlone} {
		if got := pluginIn(only("claude"), dir, contents); got != nil {
			t.Errorf("%s: got %v", dir, got)
		}
	}
}
