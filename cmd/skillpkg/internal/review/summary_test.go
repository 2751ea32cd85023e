package review

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
	"skillpkg/verify/scan"
)

func files(pathsAndTexts ...string) (list []skill.File) {
	for pair := range slices.Chunk(pathsAndTexts, 2) {
		list = append(list, skill.File{Path: pair[0], Data: []byte(pair[1])})
	}
	return list
}

func moveOf(name string, next []skill.File) Move {
	entry := &lockfile.Entry{Source: "registry.test/skills/" + skill.Source(name)}
	return Move{Review: Between(skill.Name(name), "1.0.0", "1.1.0", nil, next), Old: entry, New: entry, Changelog: newEntries(nil, next)}
}

// outsideCode parses Markdown as GitHub's flavour, and returns all that is not
// in a code span or a fenced block. It fails on a link or an image.
func outsideCode(t *testing.T, markdown string) string {
	t.Helper()
	source := []byte(markdown)
	var outside strings.Builder
	document := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		switch node := node.(type) {
		case *ast.CodeSpan, *ast.FencedCodeBlock:
			return ast.WalkSkipChildren, nil
		case *ast.Link, *ast.AutoLink, *ast.Image, *ast.RawHTML:
			t.Errorf("there is a %s in:\n%s", node.Kind(), markdown)
		case *ast.Text:
			outside.Write(node.Value(source))
		case *ast.HTMLBlock:
			if entering {
				outside.Write(node.Lines().Value(source))
			}
		}
		return ast.WalkContinue, nil
	})
	return outside.String()
}

func TestASkillsTextStaysText(t *testing.T) {
	const payload = "@EVIL <img src=EVIL> ![EVIL](https://evil.test) https://evil.test/EVIL #1 </details>"
	for _, escape := range []string{"", "`", "`` ", "\n```\n", "\r````\r", "\n\n", "\n~~~\n", "\\", "\u2028", "\u202e", "\x1b[2J", "\n" + strings.Repeat("`", 300) + "\n"} {
		hostile := escape + payload + escape
		move := moveOf(hostile, files("CHANGELOG.md", hostile, hostile, hostile))
		move.From, move.To, move.NewSigner.Subject = hostile, hostile, hostile
		move.Gained = scan.Capabilities{Hosts: []string{hostile}, Hooks: []string{hostile}, Scripts: []string{hostile, hostile}}
		move.Findings = []scan.Finding{{File: hostile, Reason: hostile, Verdict: scan.Warn}}
		move.Required, move.Gaps = []string{hostile}, []string{hostile}
		commits := moveOf("commits", nil)
		commits.Subjects = []string{hostile}
		notices := []report.Note{heldBack(skill.Name(hostile), hostile, hostile)}

		markdown := Summary{false, []Move{move, commits}, notices, notices, notices}.Markdown()
		outside := outsideCode(t, markdown)
		if strings.Contains(outside, "EVIL") || strings.Count(outside, "</details>") != strings.Count(outside, "<details") {
			t.Errorf("%q gets out:\n%s", escape, markdown)
		}
		if strings.ContainsAny(markdown, "\r\x1b\u202e\u2028") || strings.Contains(markdown, strings.Repeat("`", 80)) {
			t.Errorf("%q is not spelt out:\n%q", escape, markdown)
		}
	}
}

func TestSummaryIsCutToFit(t *testing.T) {
	long := files("a.md", strings.Repeat("a line of a long file, EVIL\n", 5000))
	small, large := moveOf("small", files("a.md", "the only line\n")), moveOf("large", long)
	markdown := Summary{Moves: []Move{large, large, small}}.Markdown()
	if len(markdown) > 65_536 || len(markdown) < 60_000 || strings.Count(markdown, "Diff (cut to ") != 2 || !strings.Contains(markdown, "+the only line") {
		t.Errorf("two long diffs and a short one give %d bytes:\n%s", len(markdown), outsideCode(t, markdown))
	}

	var many Summary
	for i := range 3000 {
		move := small
		move.Name = skill.Name(fmt.Sprint("skill-", i))
		many.Moves = append(many.Moves, move)
		many.Held = append(many.Held, heldBack("held", "2.0.0", "too young"))
	}
	many.Skipped, many.Warnings = many.Held, many.Held
	many.Moves[2999].Gained.Hosts = []string{"last.test"}
	markdown = many.Markdown()
	if len(markdown) > 65_536 || !strings.Contains(markdown, "`last.test`") || !strings.Contains(outsideCode(t, markdown), "This text is cut") {
		t.Errorf("3000 skills give %d bytes, or hide the one with a new power", len(markdown))
	}
	if strings.Contains(Summary{Moves: []Move{small}}.Markdown(), "cut") {
		t.Error("a short summary says that it is cut")
	}
}

func TestNewEntries(t *testing.T) {
	old := files("CHANGELOG.md", "# Changes\n\n## 1.0.0\n- First.")
	for want, next := range map[string][]skill.File{
		"## 1.1.0\n- Second.\n": files("Changelog.md", "# Changes\r\n\r\n## 1.1.0\r\n- Second.\r\n\r\n## 1.0.0\r\n- First.\r\n"),
		"- Appended.\n":         files("CHANGELOG.md", "# Changes\n\n## 1.0.0\n- First.\n- Appended.\n"),
		"":                      files("references/CHANGELOG.md", "Another program's.\n", "changes.py", "print()\n"),
	} {
		if got := newEntries(old, next); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestBetweenWritesGitsFormAndMasksSecrets(t *testing.T) {
	token := "ghp_" + "R8xq2LmZ7vK4tYw9NcB3dFh6JpS1aGe5UoXi"
	next := files("kept.md", "token "+token+"\n", "logo.png", "\x00", "run.sh", "curl https://api.example.net\n")
	next[2].Executable = true
	review := Between("pdf", "a", "b", files("gone.md", "x\n", "kept.md", "old\n"), next)
	for _, want := range []string{"deleted file mode 100644", "new file mode 100755", "-old\n", "Binary files /dev/null and b/logo.png differ"} {
		if !strings.Contains(review.Diff, want) {
			t.Errorf("the diff lacks %q:\n%s", want, review.Diff)
		}
	}
	if strings.Contains(review.Diff, token) || !slices.Equal(review.Gained.Scripts, []string{"run.sh"}) {
		t.Errorf("got %+v", review)
	}
}
