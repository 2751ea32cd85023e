package typed

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.MkdirAll(filepath.Join("skills", "pdf"), 0o755); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		text, registries, want string
		guessed                bool
		doubt                  Doubt
	}{
		{"Acme/Skills", "default", "github:Acme/Skills", true, Certain},
		{"acme/next.js/a/pdf", "", "github:acme/next.js/a/pdf", true, Certain},
		{"acme/skills@pdf", "", "github:acme/skills/pdf", true, Certain},
		{"acme/skills@kit::draw", "", "github:acme/skills/kit::draw", true, Certain},
		{"acme/skills#fix/x@My Notes", "", "github:acme/skills/My Notes#ref=fix/x", true, Certain},
		{"pdf=acme/skills#ref=v1", "", "pdf=github:acme/skills#ref=v1", true, Certain},
		{"acme/pdf@^1", "", "github:acme/pdf@^1", true, HasRange},
		{"acme/skills@pdf", "default oss", "github:acme/skills/pdf", true, Certain},
		{"osss/pdf@^1", "default oss", "github:osss/pdf@^1", true, NamedRegistries},
		{"osss/pdf", "default oss", "github:osss/pdf", true, NamedRegistries},
		{"skills/pdf", "", "github:skills/pdf", true, FolderExists},
		{"github:acme/skills@pdf", "oss", "github:acme/skills/pdf", false, Certain},
		{"git@a.io:b/c.git#main", "", "git+git@a.io:b/c.git#ref=main", false, Certain},
		{"https://github.com/acme/skills#v1.0", "", "github:acme/skills#ref=v1.0", false, Certain},
		{"https://github.com/acme/skills#readme", "", "github:acme/skills", false, Certain},
		{"https://github.com/acme/skills?tab=readme-ov-file#usage", "", "github:acme/skills", false, Certain},
		{"https://github.com/acme/skills?tab=readme-ov-file#v1.0", "", "github:acme/skills#ref=v1.0", false, Certain},
		{"https://github.com/acme/skills#file-upload", "", "github:acme/skills#ref=file-upload", false, Certain},
		{"https://GitHub.com/acme/skills#pdf@1.2.0", "", "github:acme/skills#ref=pdf%401.2.0", false, Certain},
		{"https://github.com/acme/skills@^1#usage", "", "github:acme/skills@^1", false, Certain},
		{"https://github.com/acme/skills/releases/tag/v1.2.0", "", "https://github.com/acme/skills/tree/v1.2.0", false, Certain},
		{"https://github.com/acme/skills/commit/0123abc", "", "https://github.com/acme/skills/tree/0123abc", false, Certain},
		{"https://github.com/acme/skills/commit", "", "github:acme/skills/commit", false, Certain},
		{"https://github.a.io/o/next.js", "", "git+https://github.a.io/o/next.js.git", false, Certain},
		{"https://github.a.io/o/r.git", "", "git+https://github.a.io/o/r.git", false, Certain},
		{"https://a.io/o/r/tree/v1.x/.claude#usage", "", "git+https://a.io/o/r.git#page=v1.x/.claude", false, Certain},
		{"https://a.io/o/r/tree/main/pdf.zip?v=1", "", "https://a.io/o/r/tree/main/pdf.zip?v=1", false, Certain},
		{"https://a.io/o/r/?tab=readme-ov-file#usage", "", "git+https://a.io/o/r", false, Certain},
		{"ssh://git@a.io:2222/b/c.git#v1", "", "git+ssh://git@a.io:2222/b/c.git#ref=v1", false, Certain},
		{"ssh://git@a.io/b/c.git@pdf", "", "git+ssh://git@a.io/b/c.git#skill=pdf", false, Certain},
		{"me@10.0.0.5:skills", "", "git+me@10.0.0.5:skills", false, Certain},
		{"me@box:skills#v1", "", "git+me@box:skills#ref=v1", false, Certain},
		{"gitlab:g/r#v1", "", "git+https://gitlab.com/g/r.git#ref=v1", false, Certain},
		{"https://a.io/O/r#v1", "", "git+https://a.io/O/r#ref=v1", false, Certain},
		{"org-1@a.io:b/c#v1", "", "git+org-1@a.io:b/c#ref=v1", false, Certain},
		{"acme/pdf.skill", "", "github:acme/pdf.skill", true, Certain},
		{"gitlab:g/sub/r@pdf", "", "git+https://gitlab.com/g/sub/r.git#skill=pdf", false, Certain},
		{"gitlab:5050/g/pdf", "", "gitlab:5050/g/pdf", false, Certain},
		{"oss/pdf@^1", "oss", "oss/pdf@^1", false, Certain},
		{"oss/pdf:1.0.0", "", "oss/pdf:1.0.0", false, Certain},
		{"local/pdf", "", "local/pdf", false, Certain},
		{"localhost/pdf", "", "localhost/pdf", false, Certain},
		{"pdf/SKILL.md", "", "./pdf", false, Certain},
		{"pdf", "", "pdf", false, Certain},
	} {
		got, err := Parse(c.text, Surroundings{Registries: strings.Fields(c.registries)})
		if err != nil || got.Ref.String() != c.want || got.Guessed != c.guessed || got.Doubt != c.doubt {
			t.Errorf("%s: got %s, guessed %v, doubt %v, error %v", c.text, got.Ref, got.Guessed, got.Doubt, err)
		}
	}
	for _, text := range []string{"acme/skills@^x1", "acme/skills@latest", "local/pdf@notes", "a.io/b/pdf@notes"} {
		if got, err := Parse(text, Surroundings{}); err == nil {
			t.Errorf("%s was read as %s", text, got.Ref)
		}
	}
}

func TestOnlyAPagesFragmentMayBeAnAnchor(t *testing.T) {
	for text, want := range map[string]bool{
		"https://github.com/o/r#usage":              true,
		"github.com/o/r#1-getting-started":          true,
		"https://github.com/o/r#%E5%AE%89%E8%A3%85": true,
		"https://gitlab.com/g/r#usage":              true,
		"https://skills.sh/o/r/pdf#installation":    true,
		"https://a.io/o/r#usage":                    true,
		"https://github.com/o/r#v2":                 false,
		"https://github.com/o/r#1.2":                false,
		"https://github.com/o/r#0123abc":            false,
		"https://github.com/o/r#fix/x":              false,
		"https://github.com/o/r#ref=usage":          false,
		"https://github.com/o/r.git#usage":          false,
		"gitlab:g/r#usage":                          false,
		"o/r#usage":                                 false,
	} {
		got, err := Parse(text, Surroundings{})
		if err != nil || got.Ref.GitRef == "" || got.MayBeAnchor != want {
			t.Errorf("%s: got %+v, error %v", text, got, err)
		}
	}
}
