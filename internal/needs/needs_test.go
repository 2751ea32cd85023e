package needs_test

import (
	"context"
	"errors"
	"maps"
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
	".git/HEAD":                       "",
	".claude-plugin/plugin.json":      `{"name": "geo", "agents": ["./Crew/tile-cutter.md"], "commands": "./orders", "hooks": "./Crew/on.json"}`,
	".claude-plugin/marketplace.json": `{"plugins": [{"name": "geo", "source": "./", "mcpServers": {"depths": {"command": "sound"}}}]}`,
	"Crew/on.json":                    `{"hooks": {"SessionEnd": [{"hooks": [{"type": "prompt", "prompt": "Sum up."}]}]}}`,
	"Crew/tile-cutter.md":             "", "orders/chart.md": "", "commands/.gitignore": "", "scripts/fold-map.sh": "", "scripts/build.sh": "",
	".mcp.json":               `{"mcpServers": {"tiles": {"url": "https://tiles.example.invalid"}}}`,
	"hooks/hooks.json":        `{"hooks": {"Stop": [{"hooks": [{"command": "sh tidy-up.sh"}]}]}}`,
	"agents/route-checker.md": "", "agents/planner.md": "", "commands/survey.md": "", "commands/legend.md": "", "bin/geo-fetch": "",
	"tools/draw.py": "", "README.md": "", "src/main.py": "",
	"skills/legend/SKILL.md": "", "skills/legend/keys.sh": "", "skills/maps/own.sh": "",
}

// needsOf writes files, and lists what the skill in one of their folders needs.
func needsOf(t *testing.T, folder string, more map[string]string) []needs.Need {
	t.Helper()
	top, files := t.TempDir(), maps.Clone(around)
	maps.Copy(files, more)
	for name, text := range files {
		name = filepath.Join(top, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	set, err := new(source.Folders).Browse(context.Background(), filepath.Join(top, folder))
	if err != nil {
		t.Fatal(err)
	}
	tree, err := set.Skills[0].Tree()
	if err != nil {
		t.Fatal(err)
	}
	return needs.Of(tree.Files(), set.Skills[0].Around())
}

const head = "---\nname: maps\ndescription: Draws.\n---\n"

func TestPluginThatSupplies(t *testing.T) {
	// The plugin does not load a skill in "extras", so it can give that one a server but no file.
	for folder, want := range map[string]string{"skills/maps": "geo geo", "extras/maps": " geo"} {
		var plugins []string
		for _, need := range needsOf(t, folder, map[string]string{folder + "/SKILL.md": head + "Run tools/draw.py, and call mcp__tiles__find."}) {
			plugins = append(plugins, need.Plugin)
		}
		if got := strings.Join(plugins, " "); got != want {
			t.Errorf("%s: got %q, want %q", folder, got, want)
		}
	}
}

func TestSkillOutsideItsPlugin(t *testing.T) {
	for text, want := range map[string]string{
		"Run ${CLAUDE_PLUGIN_ROOT}/dive.sh": "${CLAUDE_PLUGIN_ROOT}",
		"Run ${CLAUDE_PLUGIN_ROOT}/gone.sh": "",
	} {
		list := needsOf(t, "copies/maps", map[string]string{
			".claude-plugin/marketplace.json": `{"plugins": [{"name": "sea", "source": "./sea"}]}`,
			"copies/maps/SKILL.md":            head + text, "sea/skills/maps/SKILL.md": head + text, "sea/dive.sh": "",
		})
		if got := strings.Join(report.Strings(list), "; "); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	if list := needsOf(t, "extras/review", map[string]string{"extras/review/SKILL.md": head + "Check that each skill uses the MCP server."}); len(list) > 0 {
		t.Errorf("a maker's skill needs %v", list)
	}
}

func TestOf(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"", "See [it](../legend/SKILL.md), not ../gone/SKILL.md.", "../legend/SKILL.md"},
		{"", "Run `python tools/draw.py` on src/main.py and tools/other.py.", "tools/draw.py"},
		{"", "For example, tools/draw.py is a script.", ""},
		{"", "Serve `GET /chart` with\n@app.get(\"/chart\")", ""},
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
		{"", "Call `get_tile`.\nThen use `list_layers`.", "the MCP server depths or tiles"},
		{"", "Use `Tiles:tile-search`.", "the MCP server depths or tiles"},
		{"", "Use the `cut_tile` MCP tool.", "the MCP server depths or tiles"},
		{"", "```\ngetTile(x=1)\nlistLayers(\n)\n```", "the MCP server depths or tiles"},
		{"", "```js\ngetTile(1)\nlistLayers()\n```\nUse `other:tile-search`, or the `tiles-mcp` skill.", ""},
		{"", "Call mcp__depths__sound.", "the MCP server depths"},
		{"", "Run /chart, and then `tile-cutter`.", "the command /chart; the subagent tile-cutter"},
		{"", "The SessionEnd hook sums up.", "the hook SessionEnd"},
		{"", "North / south.", ""},
		{"", `DRAW="$GEO_HOME/tools/draw.py"`, "tools/draw.py"},
		{"", "Run $PROJECT_ROOT/tools/draw.py and $CODEX_HOME/skills/maps/own.sh", ""},
		{"", "Run ~/.claude/plugins/marketplaces/geo/tools/draw.py", "tools/draw.py"},
		{"", "Run .claude/skills/maps/tools/draw.py", "tools/draw.py"},
		{"", "Find `fold-map.sh`, and your build.sh.", "scripts/fold-map.sh"},
		{"", "cd ~/.claude/skills/maps", "~/.claude/skills/maps"},
		{"", "It may lie in ~/.claude/skills/maps, beside skills/legend.", ""},
		{".notes/plan.md", "Run tools/draw.py", ""},
		{"server-template.py", "import proj", ""},
		{"", "The Tiles MCP server helps.\nThis also works without MCP.", ""},
		{"", "Write an MCP server, or call mcp__other__find.", ""},
		{"", "Hand it to `route-checker`, then the planner agent.", "the subagent route-checker; the subagent planner"},
		{"", "A planner would survey the land, and read /legend.", ""},
		{"", "Run /geo:survey first.", "the command /survey"},
		{"", "The `Stop` hook saves it.", "the hook Stop"},
		{"", "```\ngeo-fetch now\n```", "the program geo-fetch"},
		{"requirements.txt", "\ufeffproj>=2  # why\r\n-e .\r\n--index-url x\r\n", "pypi:proj>=2"},
		{"requirements.txt", "# libs\rproj\rtiles\r", "pypi:proj; pypi:tiles"},
		{"pyproject.toml", "[project\n", "what pyproject.toml declares, which cannot be read"},
		{"a.py", "# /// script \n# dependencies = ['proj']\n# /// \n", "what a.py declares, which cannot be read"},
		{"package.json", `{"dependencies": {"tiles": "1"}, "scripts": []}`, "npm:tiles"},
		{"pyproject.toml", "[project]\ndependencies = ['proj', '--user']", "pypi:proj"},
		{"a.py", "# /// script\r\n# dependencies = [\r\n#  'proj',\r\n# ]\r\n# ///\r\nimport other\r\n", "pypi:proj"},
		{"a.py", "import proj.crs\nimport a\ntry:\n    import fast\n", "pypi:proj"},
		{"a.py", "import a, proj.crs as crs, tiles  # both\nimport these words first\n", "pypi:proj; pypi:tiles"},
		{"a.py", "try:\n  import fast\nexcept ImportError:\n  pass\ntry:\n  import proj\nexcept ImportError:\n  sys.exit(1)", "pypi:proj"},
		{"package.json", `{"dependencies": {"@geo/tiles": "1", "-g": "1"}, "devDependencies": {"lint": "1"}}`, "npm:@geo/tiles"},
		{"a.mjs", "import fs from 'fs/promises'\nimport a from './a.js'\nimport t from 'tiles/x'", "npm:tiles"},
		{"templates/app/package.json", `{"dependencies": {"tiles": "1"}}`, ""},
	} {
		files := map[string]string{"skills/maps/SKILL.md": head + c.text}
		if c.file != "" {
			files = map[string]string{"skills/maps/SKILL.md": head, "skills/maps/" + c.file: c.text}
		}
		if got := strings.Join(report.Strings(needsOf(t, "skills/maps", files)), "; "); got != c.want {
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
