package scan

import (
	"crypto/sha256"
	"fmt"
	goscanner "go/scanner"
	gotoken "go/token"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The digest is of tokens, so that comments and layout leave cached verdicts valid.
func TestRuleSetIsTheDigestOfTheCode(t *testing.T) {
	paths, err := filepath.Glob("*.go")
	if err != nil {
		t.Fatal(err)
	}
	digest := sha256.New()
	for _, path := range paths {
		if path == "ruleset.go" || strings.HasSuffix(path, "_test.go") {
			continue
		}
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var tokens goscanner.Scanner
		tokens.Init(gotoken.NewFileSet().AddFile(path, -1, len(source)), source, nil, 0)
		for _, kind, text := tokens.Scan(); kind != gotoken.EOF; _, kind, text = tokens.Scan() {
			fmt.Fprintf(digest, "%s %q\n", kind, text)
		}
	}
	if want := fmt.Sprintf("%x", digest.Sum(nil)[:8]); RuleSet != want {
		t.Errorf("the rules have changed: set RuleSet in ruleset.go to %q", want)
	}
}

func TestDocumentationListsEveryRule(t *testing.T) {
	page, err := os.ReadFile("../../docs/scan.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, rule := range Rules() {
		if row := fmt.Sprintf("| `%s` | %s | %s |", rule.ID, rule.Blocks, rule.Warns); !strings.Contains(string(page), row) {
			t.Errorf("docs/scan.md lacks the row\n%s", row)
		}
	}
}
