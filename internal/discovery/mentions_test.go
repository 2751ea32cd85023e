package discovery

import (
	"fmt"
	"strings"
	"testing"

	"skillpkg/skill"
)

func TestMentions(t *testing.T) {
	for _, c := range [][3]string{
		{"SKILL.md", "See [forms](../forms/SKILL.md#top), and `../forms/SKILL.md`.", "../forms/SKILL.md forms true"},
		{"SKILL.md", "Read ../../docs/setup.md.", "../../docs/setup.md  false"},
		{"SKILL.md", "```js\n[a](../components/a)\n```", "../components/a components false"},
		{"SKILL.md", "cd ../.. and wait.../then", ""},
		{"references/a.md", "[b](../SKILL.md) and [c](../../other/c.md)", "../other/c.md other true"},
		{"scripts/a.py", `sys.path.append(str(Path(__file__).parents[2] / "_shared"))`, "../_shared _shared true"},
		{"scripts/a.py", `Path(__file__).resolve().parent.parent / "data"`, ""},
		{"scripts/a.py", `os.path.join(os.path.dirname(__file__), "..", "..", "lib")`, "../lib lib true"},
		{"scripts/a.js", `import x from "../../lib/x.js"`, "../lib/x.js lib true"},
		{"scripts/a.sh", `. "$(dirname "$0")/../../lib/x.sh"`, "../lib/x.sh lib true"},
		{"SKILL.md", "Run ${CLAUDE_PLUGIN_ROOT}/a, not ${CLAUDE_SKILL_DIR}/a.", "CLAUDE_PLUGIN_ROOT  true"},
		{"references/plugins.md", "Use ${CLAUDE_PLUGIN_ROOT}.", ""},
		{"logo.png", "\x00../x", ""},
	} {
		var got []string
		for _, m := range Mentions([]skill.File{{Path: c[0], Data: []byte(c[1])}}) {
			got = append(got, fmt.Sprint(m.Path+m.Variable, " ", m.Sibling(), " ", m.Certain))
		}
		if strings.Join(got, "; ") != c[2] {
			t.Errorf("%s: got %q, want %q", c[1], got, c[2])
		}
	}
}
