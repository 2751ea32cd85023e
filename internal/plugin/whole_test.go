package plugin

import (
	"fmt"
	"testing"

	"skillpkg/skill"
)

func TestAPluginKeepsTheSkillsThatItLists(t *testing.T) {
	shared := []skill.File{{Path: "a/SKILL.md"}, {Path: "more/b/SKILL.md"}}
	for item, want := range map[string]string{
		"./a": "[a]", "./a/SKILL.md": "[a]", "./more/": "[more/b]", `.\more\b`: "[more/b]", "./": "[a]", "../a": "[]",
	} {
		completion := Completion{Manifest: fmt.Sprintf(`{"skills": [%q]}`, item), ListedOnly: true}
		if got := fmt.Sprint(SkillFolders(completion.Apply(shared))); got != want {
			t.Errorf("a plugin that lists %q has the skills %s, want %s", item, got, want)
		}
	}
}
