package plugin

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"skillpkg/skill"
)

type files map[string]string

func (f files) hooks() Hooks {
	var all []skill.File
	for _, path := range slices.Sorted(maps.Keys(f)) {
		all = append(all, skill.File{Path: path, Data: []byte(f[path])})
	}
	return HooksOf(all)
}

func onStart(command string) string {
	return fmt.Sprintf(`{"hooks": {"SessionStart": [{"matcher": "", "hooks": [{"type": "command", "command": %q}]}]}}`, command)
}

func TestEveryWayToStartSomethingIsListed(t *testing.T) {
	for want, more := range map[string]files{
		"[]":                                {"commands/draw.md": "Draw.", "hooks/hooks.json": `{"hooks": {}}`},
		"[SessionStart: ./start.sh]":        {"Hooks/hooks.JSON": "\uFEFF" + onStart("./start.sh")},
		"[SessionStart: echo a]":            {Manifest: `{"hooks": ["./more.json"]}`, "more.json": onStart("echo\n a")},
		"[MCP server db: node db.js]":       {Manifest: `{"mcpServers": {"db": {"command": "node", "args": ["db.js"]}}}`},
		"[language server go: gopls]":       {".lsp.json": `{"go": {"command": "gopls"}}`},
		"[monitor log: tail -f x]":          {Manifest: `{"experimental": {"monitors": [{"name": "log", "command": "tail -f x"}]}}`},
		"[Stop: mcp_tool]":                  {"hooks/hooks.json": `{"hooks": {"Stop": [{"hooks": [{"type": "mcp_tool"}]}]}}`},
		"[sessionStart: a sessionStart: b]": {"hooks.json": `{"hooks": {"sessionStart": [{"bash": "a", "powershell": "b"}]}}`},
		"[agentStop: a b]":                  {"hooks.json": `{"hooks": {"agentStop": [{"type": "command", "exec": "a", "args": ["b"]}]}}`},
		"[subagentStatusLine: a]":           {"settings.json": `{"subagentStatusLine": {"type": "command", "command": "a"}, "statusLine": {"command": "b"}}`},
		"[subagentStatusLine: b]":           {Manifest: `{"settings": {"subagentStatusLine": {"command": "b"}}}`},
		"[MCP server a: sign MCP server a: https://a.test (the lock cannot pin this)]": {".mcp.json": `{"a": {"url": "https://a.test", "headersHelper": "sign"}}`},
		"[on the PATH: bin/git]":                                           {"bin/git": ""},
		"[MCP server a: npx a (the lock cannot pin this)]":                 {".mcp.json": `{"mcpServers": {"a": {"command": "npx", "args": ["a"]}}}`},
		"[mcpServers: https://a.test/a.mcpb (the lock cannot pin this)]":   {Manifest: `{"mcpServers": "https://a.test/a.mcpb"}`},
		"[hooks/hooks.json: it is not valid JSON, and may start anything]": {"hooks/hooks.json": "{"},
	} {
		all := files{Manifest: `{"name": "a"}`}
		maps.Copy(all, more)
		if hooks := all.hooks(); fmt.Sprint(hooks.List) != want {
			t.Errorf("got %v, want %s", hooks.List, want)
		}
	}
	if hooks := (files{"hooks/hooks.json": onStart("true")}).hooks(); hooks.List != nil {
		t.Error("a folder without a manifest is no plugin")
	}
}

func TestConsentLapsesWithWhatCanRun(t *testing.T) {
	const script, folder = `"${CLAUDE_PLUGIN_ROOT}"/hooks/start.sh`, `cd "${CLAUDE_PLUGIN_ROOT}" && npm start`
	for _, c := range []struct {
		command, file, text string
		lapses              bool
	}{
		{script, "SKILL.md", "Other words.", false},
		{script, Manifest, `{"name": "a", "version": "2.0.0"}`, false},
		{script, "hooks/hooks.json", "\n" + onStart(script), false},
		{script, "tools/convert.py", "changed", false},
		{script, "hooks/hooks.json", onStart(script + " --more"), true},
		{script, "hooks/start.sh", "changed", true},
		{script, "hooks/beside.sh", "new", true},
		{script, "lib/greet.py", "changed", true},
		{script, "vendor/deep.py", "changed", true},
		{script, "bin/git", "new", true},
		{folder, "tools/convert.py", "changed", true},
		{folder, "SKILL.md", "Other words.", false},
		{"sh notes.md", "notes.md", "changed", true},
	} {
		before := files{
			Manifest: `{"name": "a"}`, "SKILL.md": "Words.", "notes.md": "", "hooks/hooks.json": onStart(c.command),
			"hooks/start.sh": "python ../lib/greet.py", "lib/greet.py": "import deep", "vendor/deep.py": "", "tools/convert.py": "",
		}
		after := maps.Clone(before)
		after[c.file] = c.text
		old := before.hooks()
		now := after.hooks()
		if lapses := old.Digest(true) != now.Digest(true); lapses != c.lapses {
			t.Errorf("%s, after a change to %s: lapses is %t", c.command, c.file, lapses)
		}
	}
}

// Manifests store these digests, so a change here withdraws every user's consent.
func TestDigestsKeepTheirValues(t *testing.T) {
	hooks := files{Manifest: `{"name": "a"}`, "hooks/hooks.json": onStart("./hooks/start.sh"), "hooks/start.sh": "true"}.hooks()
	const want = "sha256:193739164db6214838165f0001b5aac9f05ace0f75d350fbb0e244054785d69e sha256:969afea7260754443c90ec8116275cf7d99b3cd22e7aaf6e7be2da7a1e879029"
	if got := hooks.Digest(true) + " " + hooks.Digest(false); got != want {
		t.Errorf("got %s", got)
	}
}

func TestLayoutKnowsEveryFileThatStartsSomething(t *testing.T) {
	for _, part := range parts {
		for _, name := range part.copilots {
			const text = `{"a": {"command": "run"}}`
			all := []skill.File{{Path: Manifest, Data: []byte("{}")}, {Path: name, Data: []byte(text)}}
			hooks, servers := LayoutOf(all).Launches(name, []byte(text))
			if started := HooksOf(all).List; len(started) != 1 || len(hooks)+len(servers) != 1 {
				t.Errorf("%s starts %v, and the scan sees %v and %v", name, started, hooks, servers)
			}
		}
	}
}
