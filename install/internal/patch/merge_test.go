package patch

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"skillpkg/skill"
)

// gitMerge is the oracle. It returns the merged text, and whether it is clean.
func gitMerge(dir string, base, ours, theirs []byte) ([]byte, bool) {
	for name, data := range map[string][]byte{"base": base, "ours": ours, "theirs": theirs} {
		must(0, os.WriteFile(filepath.Join(dir, name), data, 0o644))
	}
	out, err := git(dir, "merge-file", "-p", "ours", "base", "theirs").Output()
	if _, ran := errors.AsType[*exec.ExitError](err); err != nil && !ran {
		panic(err)
	}
	return out, err == nil
}

// drawEdits changes a text in a few places. Lines repeat often, which is where
// equally short differences are many.
func drawEdits(t *rapid.T, lines []string, line *rapid.Generator[string]) []string {
	lines = slices.Clone(lines)
	for range rapid.IntRange(1, 3).Draw(t, "edits") {
		start := rapid.IntRange(0, len(lines)).Draw(t, "start")
		end := min(len(lines), start+rapid.IntRange(0, 3).Draw(t, "deleted"))
		lines = slices.Replace(lines, start, end, rapid.SliceOfN(line, 0, 4).Draw(t, "added")...)
	}
	return lines
}

func TestMergeAgreesWithGit(t *testing.T) {
	needGit(t)
	dir := t.TempDir()
	line := rapid.SampledFrom([]string{"\n", "\n", "\n", "```\n", "a\n", "b\n", "c\n", "d\n", "e\n", "f\n", "g\n", "h"})
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(line, 10, 60).Draw(t, "base")
		join := func(lines []string) []byte { return []byte(strings.Join(lines, "")) }
		base, ours, theirs := join(lines), join(drawEdits(t, lines, line)), join(drawEdits(t, lines, line))
		want, clean := gitMerge(dir, base, ours, theirs)
		got, reason := mergeData(base, ours, theirs)
		if clean != (reason == "") || clean && string(got) != string(want) {
			t.Fatalf("base %q\nours %q\ntheirs %q\ngot  %q\nwant %q", base, ours, theirs, got, want)
		}
	})
}

func TestUnlikeTextsStillGiveARightPatch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() *skill.Tree {
		var text strings.Builder
		for range 5000 {
			fmt.Fprintln(&text, random.IntN(500))
		}
		return treeOf("a", text.String())
	}
	base, wanted := draw(), draw()
	if must(Apply(base, must(Make(base, wanted)))).Sum() != wanted.Sum() {
		t.Error("the patch leads elsewhere")
	}
}

func TestMergeOfTrees(t *testing.T) {
	base := treeOf("a", "1\n2\n3\n", "b", "\x00", "c", "c\n", "d", "d\n")
	patched := treeOf("a*", "one\n2\n3\n", "b", "\x00!", "d", "d\n", "mine", "m\n", "both", "x\n")
	upstream := treeOf("a", "1\n2\nthree\n", "b*", "\x00", "c", "c\n", "theirs", "t\n", "both", "x\n")
	want := treeOf("a*", "one\n2\nthree\n", "b*", "\x00!", "mine", "m\n", "theirs", "t\n", "both", "x\n")
	if got := must(Merge(base, patched, upstream)); got.Sum() != want.Sum() {
		t.Errorf("got %v", got.Entries())
	}
	if must(Merge(base, patched, patched)).Sum() != patched.Sum() {
		t.Error("a patch that upstream has absorbed still changes it")
	}
}

func TestConflicts(t *testing.T) {
	for _, c := range []struct {
		base, patched, upstream, copy *skill.Tree
		want                          Conflict
	}{
		{treeOf("a", "1\n"), treeOf("a", "1\nx\nmine"), treeOf("a", "1\nx\ntheirs\n"),
			treeOf("a", "1\nx\n<<<<<<< your patch\nmine\n=======\ntheirs\n>>>>>>> upstream\n"), Conflict{"a", SameLines}},
		{treeOf(), treeOf("a", "mine\r\n"), treeOf("a", "theirs\r\n"),
			treeOf("a", "<<<<<<< your patch\r\nmine\r\n=======\r\ntheirs\r\n>>>>>>> upstream\r\n"), Conflict{"a", SameLines}},
		{treeOf("a", "\x00"), treeOf("a", "\x001"), treeOf("a", "\x002"), treeOf("a", "\x001"), Conflict{"a", BothBinary}},
		{treeOf("a", "1"), treeOf("a", "2"), treeOf(), treeOf("a", "2"), Conflict{"a", DeletedUpstream}},
		{treeOf("a", "1"), treeOf(), treeOf("a", "2"), treeOf("a", "2"), Conflict{"a", DeletedByPatch}},
		{treeOf(), treeOf("a", "1"), treeOf("a/b", "2"), treeOf(asideFolder+"a", "1", "a/b", "2"), Conflict{"a", PathTaken}},
	} {
		_, err := Merge(c.base, c.patched, c.upstream)
		got, _ := errors.AsType[*ConflictError](err)
		if got == nil || !reflect.DeepEqual(got.Conflicts, []Conflict{c.want}) || must(skill.NewTree(got.Files)).Sum() != c.copy.Sum() {
			t.Errorf("%s: got %+v", c.want.Reason, err)
		}
	}
}

func TestSalvageKeepsWhatFits(t *testing.T) {
	const middle = "a\nb\nc\nd\ne\nf\ng\nh\n"
	base := treeOf("text", "1\n"+middle+"2\n", "logo", "\x00", "old", "x\n")
	patch := must(Make(base, treeOf("text", "one\n"+middle+"two\n", "logo", "\x00mine", "new", "mine\n", "more", "m\n")))
	got := must(Salvage(treeOf("text", "1\n"+middle+"II\n", "logo", "\x00theirs", "new", "theirs\n", "old", "y\n"), patch))

	const replaced, end = "||||||| the lines that it replaced\n", "=======\n>>>>>>> upstream\n"
	want := treeOf(
		"text", "one\na\nb\nc\nd\ne\n<<<<<<< your patch\nf\ng\nh\ntwo\n"+replaced+"f\ng\nh\n2\n"+end+"f\ng\nh\nII\n",
		"new", "<<<<<<< your patch\nmine\n"+replaced+end+"theirs\n", "logo", "\x00mine", "old", "y\n", "more", "m\n",
	)
	if !reflect.DeepEqual(got.Files, want.Files()) {
		t.Errorf("got %+v", got.Files)
	}
	if want := []Conflict{{"logo", BothBinary}, {"new", NoLongerFits}, {"old", DeletedByPatch}, {"text", NoLongerFits}}; !reflect.DeepEqual(got.Conflicts, want) {
		t.Errorf("got %v", got.Conflicts)
	}
}
