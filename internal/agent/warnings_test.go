package agent

import (
	"slices"
	"strings"
	"testing"

	"skillpkg/internal/report"
)

func TestWarnings(t *testing.T) {
	local := runtimeConfig("local")
	off := `{"skills": {"pdf": {"active": false}}}`
	colon := front("name: pdf\ndescription: Use: this")
	for name, c := range map[string]struct {
		selection Selection
		files     files
		own       files // the skill's
		skill     Installed
		want      []string // part of each message
	}{
		"a coding agent": {selection: only("codex"), own: files{"SKILL.md": colon}},

		"AstrBot":              {selection: only("astrbot"), files: files{astrBotConfig: local}, skill: Installed{New: true}},
		"AstrBot workspace":    {selection: in("astrbot", "w"), files: files{astrBotConfig: local, "p/data/skills.json": off}},
		"workspace by default": {selection: in("astrbot", "w"), files: files{astrBotConfig: "{}"}, want: []string{`and it is "none"`}},
		"workspace in sandbox": {selection: in("astrbot", "w"), files: files{astrBotConfig: runtimeConfig("sandbox")}, want: []string{`and it is "sandbox"`}},
		"no runtime":           {selection: only("astrbot"), files: files{astrBotConfig: runtimeConfig("none")}, want: []string{"cannot run them"}},
		"sandbox, no change":   {selection: only("astrbot"), files: files{astrBotConfig: runtimeConfig("sandbox")}},
		"sandbox, an upgrade":  {selection: only("astrbot"), files: files{astrBotConfig: runtimeConfig("sandbox")}, skill: Installed{Upgraded: true}, want: []string{"running AstrBot sandbox"}},
		"AstrBot has it off":   {selection: only("astrbot"), files: files{"p/data/skills.json": off}, want: []string{"switched off"}},
		"AstrBot's bad file":   {selection: in("astrbot", "w"), files: files{astrBotConfig: "{"}, want: []string{"cannot parse"}},
		"AstrBot is not there": {selection: global(only("astrbot")), want: []string{"never run"}},
		"AstrBot and a colon":  {selection: only("astrbot"), own: files{"SKILL.md": colon}, want: []string{"not valid YAML"}},
		"for administrators":   {selection: only("astrbot"), files: files{astrBotConfig: local}, own: files{"scripts/a.py": ""}, skill: Installed{New: true}, want: []string{"only its administrators"}},
		"for everybody": {selection: only("astrbot"), own: files{"scripts/a.py": ""}, skill: Installed{New: true},
			files: files{astrBotConfig: `{"provider_settings": {"computer_use_runtime": "local", "computer_use_require_admin": false}}`}},
		"AstrBot and a name": {selection: only("astrbot"), skill: Installed{Name: "a b"}, want: []string{"its name has"}},

		"Neo-MoFox":                {selection: only("neo-mofox"), own: files{"SKILL.md": colon, "scripts/a.PY": "", "scripts/LICENSE": "text", "assets/a.js": "", "scripts/node_modules/a.js": ""}},
		"Neo-MoFox is off":         {selection: only("neo-mofox"), files: files{moFoxConfig: "[manager]\nenabled = false"}, want: []string{"manager.enabled"}},
		"a block description":      {selection: only("neo-mofox"), own: files{"SKILL.md": front("name: pdf\ndescription: |\n  Text.")}, want: []string{`description as "|"`}},
		"a nested name":            {selection: only("neo-mofox"), own: files{"SKILL.md": front("name: pdf\ndescription: d\nmetadata:\n  name: x")}, want: []string{`name as "x"`}},
		"other scripts":            {selection: only("neo-mofox"), own: files{"a.js": "", "scripts/deep/b.TS": "", "bin/c": "#!/bin/sh"}, want: []string{`"a.js" and 2 more`}},
		"other references":         {selection: only("neo-mofox"), own: files{"references/a.md": "", "references/b.txt": ""}, want: []string{`not "references/b.txt"`}},
		"one reminder":             {selection: only("neo-mofox"), files: files{moFoxConfig: "manager.inject_actor_reminder = false"}},
		"no reminder":              {selection: only("neo-mofox"), files: files{moFoxConfig: "[manager]\ninject_actor_reminder = false\ninject_sub_actor_reminder = false"}, want: []string{"of no skill"}},
		"a new skill":              {selection: only("neo-mofox"), files: files{moFoxConfig: ""}, skill: Installed{New: true}, want: []string{"come or gone"}},
		"an import of a neighbour": {selection: only("neo-mofox"), own: files{"scripts/a.py": "import os, b as c", "scripts/b.py": "from d.e import f", "scripts/d/__init__.py": ""}, want: []string{`cannot run "scripts/a.py"`}},
		"one that sets its path":   {selection: only("neo-mofox"), own: files{"a.py": "sys.path.append(here)\nimport b", "b.py": "import c", "c.py": "import json"}},
		"an upgrade":               {selection: only("neo-mofox"), skill: Installed{Upgraded: true}, want: []string{"restart"}},
		"a backup":                 {selection: only("neo-mofox"), files: files{"p/skill/pdf.bak/SKILL.md": colon}, want: []string{"pdf.bak"}},
		"a bad neighbour":          {selection: only("neo-mofox"), files: files{"p/skill/x/SKILL.md": "\xff"}, want: []string{"not UTF-8"}},
		"a loose SKILL.md":         {selection: only("neo-mofox"), files: files{"p/skill/SKILL.md": ""}, want: []string{"for one skill"}},

		"QwenPaw, before the commit": {selection: global(only("qwenpaw")), skill: Installed{New: true}},
		"QwenPaw has it off":         {selection: only("qwenpaw"), files: files{"p/skill.json": registerWith(`"pdf": {"enabled": false}`)}, want: []string{"switched off"}},
		"QwenPaw and a colon":        {selection: global(only("qwenpaw")), own: files{"SKILL.md": colon}, want: []string{"cannot register"}},
		"QwenPaw and a key":          {selection: global(only("qwenpaw")), own: files{"SKILL.md": front("name: pdf\ndescription: d\ncontent: x")}, want: []string{`"content"`}},
		"QwenPaw and metadata":       {selection: global(only("qwenpaw")), own: files{"SKILL.md": front("name: pdf\ndescription: d\nmetadata: [a]")}, want: []string{"not a map"}},
		"QwenPaw and defaults":       {selection: global(only("qwenpaw")), own: files{"config.json": `{"name": "a", "channels": 1}`}, want: []string{"not a list"}},
		"a misspelt channel":         {selection: Selection{Agents: []string{"qwenpaw"}, Channels: []string{"wechat", "onebot", "matrix", "dicsord"}, Global: true}, want: []string{`"dicsord"`}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, c.files)
			target := f.target(c.selection)
			if c.skill.Name == "" {
				c.skill.Name = "pdf"
			}
			c.skill.Dir = installed(target, c.skill.Name).Dir
			dir := f.short(c.skill.Dir) + "/"
			f.write(files{dir + "SKILL.md": ""})
			for name, content := range c.own {
				f.write(files{dir + name: content})
			}
			f.readOnly()
			got := target.WarningsAfter([]Installed{c.skill}, nil)
			if !slices.EqualFunc(got, c.want, func(w report.Note, part string) bool { return strings.Contains(w.Message, part) && len(w.Fixes) == 1 }) {
				t.Errorf("got %v, want %q", got, c.want)
			}
		})
	}
}
