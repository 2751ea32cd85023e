package publish

import (
	"fmt"
	"strings"
	"testing"

	"skillpkg/skill"
)

func TestAddingRequirements(t *testing.T) {
	t.Parallel()
	const body = "---\nSee --- below.\n\n---\n"
	for metadata, want := range map[string]string{
		"":                             "[fonts ocr]",
		"metadata:\n":                  "[fonts ocr]",
		"metadata: {version: 1.10}\n":  "[fonts ocr]",
		"metadata:\n  version: 1.10\n": "[fonts ocr]",
		"metadata:\n  skillpkg.requires: zip@^1\n":        "[fonts ocr zip@^1]",
		"metadata:\n  skillpkg.requires: |\n    zip@^1\n": "[fonts ocr zip@^1]",
		"metadata:\n  skillpkg.requires: [zip@^1]\n":      "[fonts ocr zip@^1]",
		"metadata:\n  toolhive.requires: zip\n":           "[fonts ocr zip]",
		"metadata: {a: b}\nmetadata: {version: 1.10}\n":   "[fonts ocr]",
		"metadata: text\n":                                "line 3 of its front matter is not a map",
	} {
		for _, saved := range []func(string) string{
			func(text string) string { return text },
			func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
		} {
			changed, err := addRequirements([]byte(saved("---\nname: pdf\ndescription: Reads --- pages.\n"+metadata+body)), []string{"fonts", "ocr"}, false)
			if err != nil {
				if err.Error() != want {
					t.Errorf("%q: %v", metadata, err)
				}
				continue
			}
			front, _ := skill.ParseFrontMatter(changed)
			keptVersion := front.StatedVersion() == "1.10" || !strings.Contains(metadata, "version")
			keptBody := strings.HasSuffix(string(changed), strings.TrimPrefix(saved(body), "\ufeff"))
			if got := fmt.Sprint(must(front.Requires())); got != want || !keptVersion || !keptBody || front.Description() != "Reads --- pages." {
				t.Errorf("%q requires %s, as\n%s", metadata, got, changed)
			}
		}
	}
}
