package ignore

import (
	"slices"
	"testing"
)

// The syntax is compared with git's own in package source, which walks folders.
func TestCovers(t *testing.T) {
	top := Parse("", []byte("data/\n!data/keep.txt\n*.log\n"))
	inner := Parse("a", []byte("/own\n!this.log\n"))
	patterns := slices.Concat(top, inner)
	for name, want := range map[string]bool{
		"data": false, "data/keep.txt": true, "x/data/y": true,
		"a/own": true, "own": false, "a/this.log": false, "b/this.log": true,
	} {
		if got := patterns.Covers(name, false); got != want {
			t.Errorf("the file %s is covered: %v", name, got)
		}
	}
}

func FuzzIgnore(f *testing.F) {
	f.Add("*.md\n!/a/**/[b-d[:digit:]]\\ \n", "a/b/c")
	f.Fuzz(func(t *testing.T, text, name string) {
		patterns := Parse("", []byte(text))
		patterns.Covers(name, false)
		nothing := Parse("", []byte("!*"))
		if slices.Concat(patterns, nothing).Match("a/"+name+"x", false) {
			t.Fatal("the last pattern did not decide")
		}
	})
}

func TestKeepBelowKeepsWhatTheWholePatternsDo(t *testing.T) {
	for _, line := range []string{
		"data/", "data/ ", "*.json", "/data", "skills/a/data/", "skills/b/data/", "skills/*/data", "skills/[!b]/data", "skills/[!a]/data",
		"skills/[[:alpha:]]/data", "**/data", "skills/**/x.json", "**/a/data/", "**/b/data/", "**/skills/**/data", "a/", "b/",
		"skills/a", "skills/**", "skills/a/**", "skills/a/*", "**/a/**/x.json",
	} {
		keep := []string{line}
		want := ParseKeep(keep).Covers("skills/a/data/x.json", false)
		if got := ParseKeep(KeepBelow("skills/a", keep)).Covers("data/x.json", false); got != want {
			t.Errorf("%q keeps the file in the plugin: %v, and in the skill by itself: %v", line, want, got)
		}
	}
}
