package trust

import (
	"fmt"
	"strings"
	"testing"

	"skillpkg/lockfile"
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
		policy, err := denying(text)
		if got := [2]bool{denies(policy, inGit), denies(policy, inRegistry)}; err != nil || got != want {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "them/skills", "ghcr.io/them/*", "https://github.com/them/skills/tree/main/pdf"} {
		if _, err := denying(text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}

func TestADenialHoldsForEverySpellingOfASource(t *testing.T) {
	for text, sources := range map[string][]skill.Source{
		"git+https://git.example.com/them/skills.git": {
			"git+https://git.example.com/them/skills", "git+ssh://git@git.example.com:2222/them/skills.git",
			"git+git@git.example.com:them/skills", "git+https://me@GIT.example.com:443/Them/skills/", "git+http://git.example.com/them/skills",
		},
		"github:them":                   {"git+ssh://git@ssh.github.com:443/them/skills", "https://raw.githubusercontent.com/them/skills/main/SKILL.md"},
		"docker.io/them":                {"index.docker.io/them/pdf", "docker.io:443/them/pdf"},
		"https://example.com/a/pdf.zip": {"https://example.com/a/pdf.zip?again", "https://example.com/b/../a/pdf.zip"},
		"site:https://docs.example.com": {"https://docs.example.com/pdf.zip"},
	} {
		policy, err := denying(text)
		for _, source := range sources {
			if err != nil || !denies(policy, skill.Upstream{Name: "pdf", Source: source}) {
				t.Errorf("%s lets %s in (%v)", text, source, err)
			}
		}
		if denies(policy, skill.Upstream{Name: "pdf", Source: "git+https://git.example.com/them/skills-two"}) {
			t.Errorf("%s denies another repository", text)
		}
	}
}

func denying(text string) (Policy, error) {
	policy, err := lockfile.ParsePolicy("policy.toml", fmt.Appendf(nil, "denied = [%q]", text))
	return Policy{Organisation: Layer{Policy: policy}}, err
}

func denies(policy Policy, release skill.Upstream) bool {
	return policy.Deny([]skill.Upstream{release}) != nil
}
