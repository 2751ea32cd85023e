package publish

import (
	"testing"

	"skillpkg/registry"
	"skillpkg/skill"
)

func TestWhichSourceContinuesWhich(t *testing.T) {
	const acme, stranger = "https://github.com/acme/skills", "https://github.com/stranger/skills"
	fromGit, downloaded := must(skill.ParseRef("github:acme/skills")).Source, must(skill.ParseRef("https://example.com/pdf.zip")).Source
	for _, c := range []struct {
		was, is string
		fetched skill.Source
		want    bool
	}{
		{acme, acme, fromGit, true},
		{stranger, acme, fromGit, false},
		{"", acme, fromGit, false},
		{"", acme, "", true},
		{acme, "", "", false},
		{"", "", "", true},
		{"https://example.com/v1.0/pdf-1.0.zip", "https://example.com/v1.1/pdf-1.1.zip", downloaded, true},
		{"https://example.com/team1/pdf.zip", "https://example.com/team2/pdf.zip", downloaded, false},
		{"https://192.0.2.1/pdf.zip", "https://192.0.2.2/pdf.zip", downloaded, false},
	} {
		s := vetted{Input: Input{fetched: c.fetched, Provenance: func() registry.Provenance { return registry.Provenance{Source: c.is} }}}
		if got := s.continues(c.was); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}
