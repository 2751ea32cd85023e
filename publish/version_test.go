package publish

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"skillpkg/internal/report"
	"skillpkg/registry"
	"skillpkg/skill"
)

func TestChoosingAVersion(t *testing.T) {
	t.Parallel()
	// A star marks a published version that has the files being pushed.
	for _, c := range []struct{ given, stated, bump, published, want string }{
		{"", "", "", "", "no version"},
		{"2.0.0", "1.0.0", "patch", "1.0.0", "new 2.0.0"},
		{"1.0.0", "", "patch", "1.0.0", "taken"},
		{"1.0.0", "", "", "1.0.0* 1.1.0", "unchanged 1.0.0"},
		{"", "1.0.0", "", "1.0.0", "taken"},
		{"", "1.0.1", "", "1.0.0* 2.0.0", "new 1.0.1"},

		{"", "", "patch", "", "new 0.1.0"},
		{"", "1.2.0", "major", "", "new 1.2.0"},
		{"", "2.0.0", "patch", "1.0.0*", "new 2.0.0"},
		{"", "1.0.0", "patch", "1.0.0 1.0.1*", "unchanged 1.0.1"},
		{"", "1.0.0", "minor", "1.0.0 1.0.1", "new 1.1.0"},
		// Going back to older files is a change too.
		{"", "", "patch", "1.0.0* 1.0.1", "new 1.0.2"},

		// A bump releases a pre-release, if it is large enough to reach it.
		{"", "", "minor", "0.1.0 0.2.0-rc.1*", "new 0.2.0"},
		{"", "", "major", "0.1.0 0.2.0-rc.1*", "new 1.0.0"},
		{"", "", "patch", "1.0.0-rc.1*", "new 1.0.0"},
		{"", "1.0.0", "patch", "1.0.0 1.0.1-rc.1*", "new 1.0.1"},
		{"", "", "patch", "1.0.0 2.0.0-rc.1*", "unchanged 2.0.0-rc.1"},
		{"", "", "minor", "1.0.0 1.1.0-rc.1* 2.0.0-rc.1", "new 1.1.0"},
		// A skill that calls itself a pre-release stays one while its files do.
		{"", "2.0.0-rc.1", "major", "1.0.0 2.0.0-rc.1*", "unchanged 2.0.0-rc.1"},
		// A pre-release beyond the newest release lends its number to nothing.
		{"", "", "patch", "1.0.0 2.0.0-rc.1", "new 1.0.1"},
		{"", "", "patch", "1.0.0* 2.0.0-rc.1", "unchanged 1.0.0"},
		{"", "1.5.0", "patch", "1.0.0 2.0.0-rc.1", "new 1.5.0"},
	} {
		v := versioning{bump: c.bump}
		v.given, _ = skill.ParseVersion(c.given)
		v.stated, _ = skill.ParseVersion(c.stated)
		published := registry.Tags(strings.Fields(strings.ReplaceAll(c.published, "*", ""))).NewestFirst()
		version, isPublished, err := v.choose(published, func(version skill.Version) (bool, error) {
			return slices.Contains(strings.Fields(c.published), version.String()+"*"), nil
		})
		got := "new " + version.String()
		switch taken := report.Is(err, report.Exists); {
		case taken:
			got = "taken"
		case errors.Is(err, errNoVersion):
			got = "no version"
		case err != nil:
			got = err.Error()
		case isPublished:
			got = "unchanged " + version.String()
		}
		if got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
