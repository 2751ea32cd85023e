package skill

import (
	"slices"
	"strings"
	"testing"
)

func TestVersions(t *testing.T) {
	longest := "1.0.0-" + strings.Repeat("a", maxTagLength-len("1.0.0-"))
	for text, want := range map[string][2]string{
		// As a person states it, and as a tag.
		"1.2.3": {"1.2.3", "1.2.3"}, "v1.2.3-rc.1": {"1.2.3-rc.1", "1.2.3-rc.1"}, "0.0.0": {"0.0.0", "0.0.0"},
		"1.10": {"1.10.0", ""}, "2": {"2.0.0", ""}, "1.0.0_b": {"", "1.0.0+b"},
		"2024-01-01": {}, "01.2.3": {}, "1.2.3.4": {}, "1.0.0-": {}, "1.0.0+": {}, "latest": {}, "": {},
		longest: {longest, longest}, longest + "a": {},
	} {
		stated, _ := ParseVersion(text)
		tagged, _ := VersionOfTag(text)
		if got := [2]string{stated.String(), tagged.String()}; got != want {
			t.Errorf("%q reads as %q", text, got)
		}
	}
	built := must(ParseVersion("v1.0.0+b"))
	if tagged, _ := VersionOfTag(built.Tag()); tagged != built || built.Tag() != "1.0.0_b" {
		t.Errorf("%v has the tag %s", built, built.Tag())
	}
}

// ladder is in ascending order.
var ladder = strings.Fields("0.0.0 0.0.1 0.1.0 0.1.5 1.0.0-rc.2 1.0.0-rc.10 1.0.0 1.0.0+b 1.2.0 1.10.0 1.11.0-rc.1 2.0.0-rc.1 2.0.0")

func TestVersionOrder(t *testing.T) {
	for i := range ladder[1:] {
		if low, high := must(ParseVersion(ladder[i])), must(ParseVersion(ladder[i+1])); low.Compare(high) >= 0 || high.Compare(low) <= 0 {
			t.Errorf("%v is not below %v", low, high)
		}
	}
}

func TestBump(t *testing.T) {
	for from, want := range map[string]string{
		"1.2.3+b": "1.2.4 1.3.0 2.0.0", "1.2.3-rc": "1.2.3 1.3.0 2.0.0", "1.2.0-rc": "1.2.0 1.2.0 2.0.0", "2.0.0-rc": "2.0.0 2.0.0 2.0.0",
	} {
		var got []string
		for _, part := range []string{"patch", "minor", "major"} {
			got = append(got, must(must(ParseVersion(from)).Bump(part)).String())
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s is followed by %q", from, got)
		}
	}
	_, err := Version{}.Bump("huge")
	wantError(t, err, "not patch, minor or major")
}

func TestRanges(t *testing.T) {
	const releases = "0.0.0 0.0.1 0.1.0 0.1.5 1.0.0 1.0.0+b 1.2.0 1.10.0 2.0.0"
	for text, want := range map[string]string{
		"*": releases, "^*": releases, "x": releases,
		"^1": "1.0.0 1.0.0+b 1.2.0 1.10.0", "1": "1.0.0 1.0.0+b 1.2.0 1.10.0", "^1.2": "1.2.0 1.10.0", "~1.2": "1.2.0", "1.2.x": "1.2.0",
		"^0.1": "0.1.0 0.1.5", "^0.0.1": "0.0.1", "^0": "0.0.0 0.0.1 0.1.0 0.1.5", "~0.0.0": "0.0.0 0.0.1", "^0.0": "0.0.0 0.0.1",
		"v1.2.0": "1.2.0", "=1.0.0": "1.0.0 1.0.0+b", "1.0.0+b": "1.0.0+b", ">=1.2 <2": "1.2.0 1.10.0", ">1": "2.0.0", "1.2 - 1.10": "1.2.0 1.10.0",
		"^1.0.0-rc.3": "1.0.0-rc.10 1.0.0 1.0.0+b 1.2.0 1.10.0", ">=1.0.0-rc.1 <1.0.0": "1.0.0-rc.2 1.0.0-rc.10",
		"^1.10 || 2.0.0-rc.1": "1.10.0 2.0.0-rc.1", ">2 <1": "",
	} {
		r := must(ParseRange(text))
		got := slices.DeleteFunc(slices.Clone(ladder), func(v string) bool { return !r.Allows(must(ParseVersion(v))) })
		if strings.Join(got, " ") != want || r.String() != text || r.Allows(Version{}) {
			t.Errorf("%s allows %q", text, got)
		}
	}
	if !(Range{}).Allows(Version{}) || (Range{}).Allows(must(ParseVersion("1.0.0-rc"))) {
		t.Error("no range means any release, or no version")
	}
	for _, text := range []string{"", "main", "^", "1 ||", "1.2.3.4"} {
		_, err := ParseRange(text)
		wantError(t, err, "not a version range")
	}
}
