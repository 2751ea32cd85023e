package authoring

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"skillpkg/internal/report"
	"skillpkg/skill"
)

// enterCheckout makes a repository of skills the working directory. It lies
// inside another skill, which must never be reached.
func enterCheckout(t *testing.T) {
	t.Chdir(t.TempDir())
	main := func(name string) string { return "---\nname: " + name + "\ndescription: Does a job.\n---\n" }
	for path, text := range map[string]string{
		"SKILL.md": main("outer"), "repo/.git/HEAD": "", "repo/README.md": "",
		"repo/pdf/SKILL.md": main("pdf"), "repo/pdf/scripts/run.sh": "", "repo/pdf/assets/empty.zip": "PK\x05\x06" + string(make([]byte, 18)),
		"repo/pdf/forms/SKILL.md": main("forms"), "repo/pdf/forms/a.md": "",
		"repo/bad/SKILL.md": main("Bad Name"), "repo/bad/a.md": "",
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir("repo")
}

func verdicts(t *testing.T, paths ...string) (lines []string) {
	t.Helper()
	results, err := Validate(paths, skill.Standard)
	if err != nil {
		t.Fatal(err)
	}
	for _, result := range results {
		lines = append(lines, filepath.ToSlash(result.Path)+map[bool]string{true: " valid", false: " invalid"}[result.Valid])
	}
	return lines
}

func TestAnyFileStandsForItsSkill(t *testing.T) {
	enterCheckout(t)
	got := verdicts(t, "pdf/scripts/run.sh", "pdf/assets/empty.zip", "pdf/SKILL.md", "pdf/forms/a.md", "bad/a.md", "README.md")
	if want := []string{"pdf valid", "pdf/forms valid", "bad invalid", "README.md invalid"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if _, err := Validate([]string{"pdf/typo.md"}, skill.Standard); !report.Is(err, report.Usage) {
		t.Errorf("a missing file gives %v", err)
	}
	t.Chdir("pdf/scripts")
	if got := verdicts(t, "run.sh"); !slices.Equal(got, []string{".. valid"}) {
		t.Errorf("from inside the skill, got %q", got)
	}
}

func TestTouchedPassesOverOtherFiles(t *testing.T) {
	enterCheckout(t)
	got := verdicts(t, Touched([]string{"README.md", "bad/deleted/file.md", "bad/a.md", "gone/SKILL.md", "pdf/forms"})...)
	if want := []string{"bad invalid", "pdf/forms valid"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestScanAndDescribeTakeAFileToo(t *testing.T) {
	enterCheckout(t)
	scanned, err := Scan([]string{"pdf/forms/a.md", "pdf/forms"})
	if err != nil || len(scanned) != 1 || scanned[0].Name != "forms" {
		t.Errorf("the scan gives %v, %v", scanned, err)
	}
	described, err := Describe([]string{"pdf/forms/a.md"}, skill.Standard)
	if err != nil || len(described) != 1 || described[0].Listing().Name != "forms" || !filepath.IsAbs(described[0].Location) {
		t.Errorf("the description is %v, %v", described, err)
	}
}
