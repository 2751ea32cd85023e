package patch

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"skillpkg/skill"
)

// TestRealHistory carries patches through every commit of real skills, with
// `git merge-file` as the oracle. SKILLPKG_TEST_HISTORY lists the skills, with
// spaces between them, each as GIT_DIR@COMMIT:FOLDER.
func TestRealHistory(t *testing.T) {
	const patchesPerSkill = 20
	listed := strings.Fields(os.Getenv("SKILLPKG_TEST_HISTORY"))
	if len(listed) == 0 {
		t.Skip("SKILLPKG_TEST_HISTORY is not set")
	}
	for _, address := range listed {
		repository, revision, _ := strings.Cut(address, "@")
		trees := history(repository, revision)
		oracle := &historyCheck{t: t, dir: t.TempDir(), random: rand.New(rand.NewPCG(1, uint64(len(trees))))}
		for range patchesPerSkill {
			oracle.carry(trees)
		}
		t.Logf("%s: %d contents, %d clean merges, %d conflicts", revision, len(trees), oracle.clean, oracle.conflicts)
	}
}

// history returns the skill at each commit that changed it, oldest first.
func history(repository, revision string) []*skill.Tree {
	commit, folder, _ := strings.Cut(revision, ":")
	log := must(git(repository, "log", "--first-parent", "--reverse", "--format=%H", commit, "--", "./"+folder).Output())
	var trees []*skill.Tree
	for commit := range strings.FieldsSeq(string(log)) {
		var collector skill.Collector
		archive, err := git(repository, "archive", commit+":"+folder).Output()
		if err != nil || collector.AddTar(bytes.NewReader(archive)) != nil {
			continue
		}
		if tree, err := collector.Tree(""); err == nil && frontMatter(tree) != nil {
			trees = append(trees, tree)
		}
	}
	return trees
}

type historyCheck struct {
	t                *testing.T
	dir              string
	random           *rand.Rand
	clean, conflicts int
}

// carry makes a patch at the first commit and merges it into each later one.
// After a conflict it starts again with a new patch, as a person would.
func (h *historyCheck) carry(trees []*skill.Tree) {
	patch := must(Make(trees[0], h.edit(trees[0])))
	for i, upstream := range trees[1:] {
		base := trees[i]
		patched := base
		if len(patch) > 0 {
			patched = must(Apply(base, patch))
		}
		merged, err := Merge(base, patched, upstream)
		h.compare(base, patched, upstream, merged, err)
		if err != nil {
			merged = h.edit(upstream)
		}
		patch = must(Make(upstream, merged))
	}
}

func (h *historyCheck) compare(base, patched, upstream, merged *skill.Tree, err error) {
	text := func(tree *skill.Tree) []byte { return []byte(textOf(tree, skill.MainFile)) }
	want, clean := gitMerge(h.dir, text(base), text(patched), text(upstream))
	_, conflict := errors.AsType[*ConflictError](err)
	switch {
	case !clean && conflict:
		h.conflicts++
	case clean && err == nil && bytes.Equal(text(merged), want):
		h.clean++
	default:
		h.t.Errorf("git's merge is clean: %v; ours: %v", clean, err)
	}
}

// edit inserts, replaces or deletes lines at up to three places in the instructions.
func (h *historyCheck) edit(tree *skill.Tree) *skill.Tree {
	body := frontMatter(tree).Body()
	lines := splitLines(body)
	for range 1 + h.random.IntN(3) {
		start := h.random.IntN(len(lines) + 1)
		end := min(len(lines), start+h.random.IntN(3))
		added := [][]string{nil, {"Always use A4.\n"}, {"\n", "## House rules\n", "\n", "Ask first.\n"}}[h.random.IntN(3)]
		lines = slices.Replace(lines, start, end, added...)
	}
	files := slices.Clone(tree.Files())
	main := &files[slices.IndexFunc(files, func(file skill.File) bool { return file.Path == skill.MainFile })]
	main.Data = slices.Concat(main.Data[:len(main.Data)-len(body)], []byte(strings.Join(lines, "")))
	return must(skill.NewTree(files))
}
