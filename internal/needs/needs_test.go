package needs_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"skillpkg/internal/needs"
	"skillpkg/internal/report"
	"skillpkg/internal/source"
	"skillpkg/skill"
)

// around is a plugin, in which the skill under test is skills/maps.
var around = map[string]string{
	".git/HEAD":                  "",
	".claude-plugin/plugin.json": `{"name": "geo"}`,
	".mcp.json":                  `{"mcpServers": {"tiles": {"url": "https://tiles.example.invalid"}}}`,
	"hooks/hooks.json":           `{"hooks": {"Stop": [{"hooks": [{"command": "sh tidy-up.sh"}]}]}}`,
	"agents/route-checker.md":    "", "agents/planner.md": "", "commands/survey.md": "", "commands/legend.md": "", "bin/geo-fetch": "",
	"tools/draw.py": "", "README.md": "", "src/main.py": "",
	"skills/legend/SKILL.md": "", "skills/legend/keys.sh": "", "skills/maps/own.sh": "",
}

func TestOf(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"", "See [it](../legend/SKILL.md), not ../gone/SKILL.md.", "../legend/SKILL.md"},
		{"", "Run `python tools/draw.py` on src/main.py and tools/other.py.", "tools/draw.py"},
		{"", "For example, tools/draw.py is a script.", ""},
		{"", "Get https://example.invalid/tools/draw.py, and cat ../../README.md", ""},
		{"", "sh $HOME/.claude/skills/maps/own.sh", "~/.claude/skills/maps/own.sh"},
		{"", "sh /path/to/skills/maps/own.sh or skills/maps/gone.sh", ""},
		{"", "sh .claude/skills/legend/keys.sh", ".claude/skills/legend/keys.sh"},
		{"", `python "${CLAUDE_PLUGIN_ROOT}"/tools/draw.py`, "${CLAUDE_PLUGIN_ROOT}"},
		{"", "Your hook can run ${CLAUDE_PLUGIN_ROOT}/yours.sh.", ""},
		{"a.sh", "# ${CLAUDE_PLUGIN_ROOT}/tools/draw.py\ntop=${CLAUDE_PLUGIN_ROOT:-.}", ""},
		{"a.sh", "cd $CLAUDE_PLUGIN_ROOT", "${CLAUDE_PLUGIN_ROOT} (in a.sh)"},
		{"s/a.py", `Path(__file__).resolve().parents[3] / "tools"`, "../../tools (in s/a.py)"},
		{"a.js", `join(__dirname, "..", "..", "tools")`, "../../tools (in a.js)"},
		{"", "Call `mcp__plugin_geo_tiles__find`.", "the MCP server tiles"},
		{"", "Ask the Tiles MCP server.", "the MCP server tiles"},
		{"", "Call `get_tile`.\nThen use `list_layers`.", "the MCP server tiles"},
		{"", "The Tiles MCP server helps.\nThis also works without MCP.", ""},
		{"", "Write an MCP server, or call mcp__other__find.", ""},
		{"", "Hand it to `route-checker`, then the planner agent.", "the subagent route-checker; the subagent planner"},
		{"", "A planner would survey the land, and read /legend.", ""},
		{"", "Run /geo:survey first.", "the command /survey"},
		{"", "The `Stop` hook saves it.", "the hook Stop"},
		{"", "```\ngeo-fetch now\n```", "the program geo-fetch"},
		{"requirements.txt", "\ufeffproj>=2  # why\r\n-e .\r\n--index-url x\r\n", "pypi:proj>=2"},
		{"pyproject.toml", "[project]\ndependencies = ['proj', '--user']", "pypi:proj"},
		{"a.py", "# /// script\r\n# dependencies = [\r\n#  'proj',\r\n# ]\r\n# ///\r\nimport other\r\n", "pypi:proj"},
		{"a.py", "import proj.crs\nimport a\ntry:\n    import fast\n", "pypi:proj"},
		{"a.py", "try:\n  import fast\nexcept ImportError:\n  pass\ntry:\n  import proj\nexcept ImportError:\n  sys.exit(1)", "pypi:proj"},
		{"package.json", `{"dependencies": {"@geo/tiles": "1", "-g": "1"}, "devDependencies": {"lint": "1"}}`, "npm:@geo/tiles"},
		{"a.mjs", "import fs from 'fs/promises'\nimport a from './a.js'\nimport t from 'tiles/x'", "npm:tiles"},
		{"templates/app/package.json", `{"dependencies": {"tiles": "1"}}`, ""},
	} {
		top := t.TempDir()
		write := func(name, text string) {
			name = filepath.Join(top, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
				t.Fatal(err)
			}
		}
		for name, text := range around {
			write(name, text)
		}
		main := "---\nname: maps\ndescription: Draws.\n---\n"
		if c.file == "" {
			main += c.text
		} else {
			write("skills/maps/"+c.file, c.text)
		}
		write("skills/maps/SKILL.md", main)
		set, err := new(source.Folders).Browse(context.Background(), filepath.Join(top, "skills/maps"))
		if err != nil {
			t.Fatal(err)
		}
		tree, err := set.Skills[0].Tree()
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(report.Strings(needs.Of(tree.Files(), set.Skills[0].Around())), "; "); got != c.want {
			t.Errorf("%q: got %q, want %q", c.text, got, c.want)
		}
	}
}

func TestOfWithoutSource(t *testing.T) {
	text := "Read [forms](forms.md), [this](#top), [that](https://example.invalid/a.md) and [it](../legend/SKILL.md). Edit ../src/a.js."
	got := report.Strings(needs.Of([]skill.File{{Path: skill.MainFile, Data: []byte(text)}}, nil))
	if want := "forms.md; ../legend/SKILL.md"; strings.Join(got, "; ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
