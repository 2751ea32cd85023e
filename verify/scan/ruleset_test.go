package scan

import (
	"crypto/sha256"
	"fmt"
	goscanner "go/scanner"
	gotoken "go/token"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// parsers are the modules that the engines read text with.
var parsers = []string{"github.com/yuin/goldmark", "golang.org/x/text", "mvdan.cc/sh/v3", "go.yaml.in/yaml/v3"}

// ruleSetOf digests the code and data of the scan and of every engine below it,
// the readers of text, plugins and packages, and the versions of Go and of the parsers.
func ruleSetOf(module fs.FS) (string, error) {
	digest := sha256.New()
	visit := func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "testdata":
			return fs.SkipDir
		case entry.IsDir(), name == "verify/scan/ruleset.go", strings.HasSuffix(name, "_test.go"), strings.HasPrefix(entry.Name(), "."):
			return nil
		}
		return digestFile(digest, module, name)
	}
	for _, folder := range []string{"verify/scan", "internal/bom", "internal/plugin", "internal/needs/packages"} {
		if err := fs.WalkDir(module, folder, visit); err != nil {
			return "", err
		}
	}
	requirements, err := fs.ReadFile(module, "go.mod")
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(string(requirements)) {
		if words := strings.Fields(line); len(words) >= 2 && (words[0] == "go" || slices.Contains(parsers, words[0])) {
			fmt.Fprintln(digest, words[0], words[1])
		}
	}
	return fmt.Sprintf("%x", digest.Sum(nil)[:8]), nil
}

// digestFile reads code as tokens, so that comments and layout leave cached verdicts valid.
func digestFile(digest io.Writer, module fs.FS, name string) error {
	source, err := fs.ReadFile(module, name)
	if err != nil {
		return err
	}
	if path.Ext(name) != ".go" {
		fmt.Fprintf(digest, "%s %q\n", name, strings.ReplaceAll(string(source), "\r\n", "\n"))
		return nil
	}
	var tokens goscanner.Scanner
	tokens.Init(gotoken.NewFileSet().AddFile(name, -1, len(source)), source, nil, 0)
	for _, kind, text := tokens.Scan(); kind != gotoken.EOF; _, kind, text = tokens.Scan() {
		fmt.Fprintf(digest, "%s %q\n", kind, text)
	}
	return nil
}

func TestRuleSetIsTheDigestOfTheCode(t *testing.T) {
	want, err := ruleSetOf(os.DirFS("../.."))
	if err != nil {
		t.Fatal(err)
	}
	if RuleSet != want {
		t.Errorf("the rules or their parsers have changed: set RuleSet in ruleset.go to %q", want)
	}
}

func TestRuleSetCoversEnginesDataAndParsers(t *testing.T) {
	const engine, words = "verify/scan/internal/prose/a.go", "verify/scan/internal/prose/words.txt"
	digestWith := func(name, content string) string {
		module := fstest.MapFS{
			engine:                         {Data: []byte("package a\nconst n = 1\n")},
			words:                          {Data: []byte("ignore\n")},
			"internal/bom/bom.go":          {Data: []byte("package bom\n")},
			"internal/plugin/a.go":         {Data: []byte("package plugin\n")},
			"internal/needs/packages/a.go": {Data: []byte("package packages\n")},
			"go.mod":                       {Data: []byte("mvdan.cc/sh/v3 v3.1.0\nexample.com/other v1.0.0\n")},
		}
		module[name] = &fstest.MapFile{Data: []byte(content)}
		digest, err := ruleSetOf(module)
		if err != nil {
			t.Fatal(err)
		}
		return digest
	}
	before := digestWith("README.md", "")
	for _, test := range []struct {
		name, content string
		changes       bool
	}{
		{engine, "package a\nconst n = 2\n", true},
		{engine, "package a\n// A comment.\nconst n = 1\n", false},
		{words, "ignore\nskip\n", true},
		{"go.mod", "mvdan.cc/sh/v3 v3.2.0\nexample.com/other v1.0.0\n", true},
		{"go.mod", "mvdan.cc/sh/v3 v3.1.0\nexample.com/other v2.0.0\n", false},
	} {
		if changes := digestWith(test.name, test.content) != before; changes != test.changes {
			t.Errorf("%s as %q changes the digest: %v, want %v", test.name, test.content, changes, test.changes)
		}
	}
}

func TestDocumentationListsEveryRule(t *testing.T) {
	page, err := os.ReadFile("../../docs/scan.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, rule := range allRules() {
		if row := fmt.Sprintf("| `%s` | %s | %s |", rule.ID, rule.Blocks, rule.Warns); !strings.Contains(string(page), row) {
			t.Errorf("docs/scan.md lacks the row\n%s", row)
		}
	}
}
