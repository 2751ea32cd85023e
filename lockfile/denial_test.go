package lockfile

import (
	"strings"
	"testing"

	"skillpkg/skill"
)

func TestDenialsMatch(t *testing.T) {
	commit, digest := strings.Repeat("ab", 20), "sha256:"+strings.Repeat("cd", 32)
	inGit := skill.Upstream{Name: "pdf", Source: "git+https://github.com/them/skills", Path: "skills/pdf", Version: "1.2.0", Commit: commit}
	inRegistry := skill.Upstream{Name: "pdf", Source: "ghcr.io/them/skills/pdf", Version: "2.0.0-rc.1", Digest: digest}
	for text, want := range map[string][2]bool{
		"pdf":                                  {true, true},
		"pd":                                   {},
		"pdf@1.2.0":                            {true, false},
		"pdf:1.2.0":                            {true, false},
		"pdf@>=2":                              {false, true},
		"pdf@*":                                {true, true},
		"github:Them":                          {true, false},
		"github:the":                           {},
		"https://github.com/them/skills":       {true, false},
		"github:them/skills/pdf":               {true, false},
		"github:them/skills/skills":            {true, false},
		"github:them/skills/ocr":               {},
		"github:them/skills#ref=v1.2.0":        {true, false},
		"github:them/skills#ref=" + commit[:8]: {true, false},
		"ghcr.io":                              {false, true},
		"ghcr.io/them":                         {false, true},
		"ghcr.io/them/skills/pdf@<2":           {},
		commit:                                 {true, false},
		digest:                                 {false, true},
	} {
		denial, err := parseDenial(text)
		if got := [2]bool{denial.Matches(inGit), denial.Matches(inRegistry)}; err != nil || got != want {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "them/skills", "ghcr.io/them/*", "https://github.com/them/skills/tree/main/pdf"} {
		if _, err := parseDenial(text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}
