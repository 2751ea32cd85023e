package source

import (
	"slices"
	"strings"
	"testing"

	"skillpkg/internal/ignore"

	"pgregory.net/rapid"
)

func TestIgnoreAgreesWithGit(t *testing.T) {
	r := newRepo(t)
	files := layout{}
	for _, folder := range []string{"", "a/", "a/b/", "a/b/a/", "b.c/"} {
		for _, name := range []string{"c", "ab", "a.md", "C.md", ".x", "#x", "!x", "a b", "[a]", "{a,b}", "-", "1"} {
			files[folder+name] = ""
		}
	}
	files.writeTo(t, r.dir)
	piece := rapid.SampledFrom([]string{
		"a", "b", "c", "x", ".md", ".", "/", "/", "/", "*", "*", "**", "**/", "/**", "?", " ", `\ `, "#", `\#`, "!", `\!`, `\`, "-", "[", "]", `\[`,
		"[a-c]", "[!a]", "[^.]", "[]a]", "[c-a]", "[+-1]", "[a-]", "[[:digit:]]", "[[:upper:]a]", "[[:nothing:]]", "{a,b}",
	})
	line := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"", "", "!"}).Draw(t, "sign") + strings.Join(rapid.SliceOfN(piece, 1, 4).Draw(t, "pieces"), "")
	})
	// Git takes a run of stars after a name's first letters for a whole
	// element, against its own manual.
	documented := line.Filter(func(line string) bool {
		at := strings.IndexAny(line, `*?[\`)
		return at < 1 || !strings.HasPrefix(line[at:], "**") || line[at-1] == '/' || line[:at] == "!"
	})
	rapid.Check(t, func(check *rapid.T) {
		for _, folder := range []string{"", "a/"} {
			lines := rapid.SliceOfN(documented, 0, 4).Draw(check, "lines")
			layout{folder + ignore.FileName: strings.Join(lines, rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(check, "line end"))}.writeTo(t, r.dir)
		}
		want := strings.FieldsFunc(r.git("ls-files", "-z", "--others", "--exclude-per-directory="+ignore.FileName), func(r rune) bool { return r == 0 })
		var got []string
		for _, e := range must(Whole(r.dir).survey(asItIs)).kept {
			got = append(got, e.path)
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			check.Fatalf("kept %q\ngit  %q", got, want)
		}
	})
}

func TestIgnoreLimits(t *testing.T) {
	for text, want := range map[string]string{
		strings.Repeat("x\n", maxIgnorePatterns): "", strings.Repeat("x\n", maxIgnorePatterns+1): "more than 1000 patterns",
		strings.Repeat("#", maxIgnoreBytes): "", strings.Repeat("#", maxIgnoreBytes+1): "more than 65536 bytes",
	} {
		_, err := onlyTree(layout{"SKILL.md": mainOf("pdf"), ignore.FileName: text}.folder(t))
		wantError(t, err, want)
	}
}
