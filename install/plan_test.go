package install_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"skillpkg/install"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

func TestAPlanDoesNotUndoALaterEdit(t *testing.T) {
	f := newFixture(t)
	f.skill("project/src/pdf", "one", "")
	project := f.open(f.options())
	plan, err := project.Plan(t.Context(), f.adding("./src/pdf"))
	f.must(err)
	f.must(project.Trust(t.Context(), lockfile.Rule{Namespace: "registry.example/acme", Unsigned: true}, false))

	if err := plan.Apply(t.Context()); !errors.Is(err, install.ErrChanged) {
		t.Errorf("applying an outdated plan gives %v", err)
	}
	if !strings.Contains(f.read("project/skillpkg.toml"), "registry.example/acme") {
		t.Error("the rule is gone")
	}
}

func TestChangingAPlansLockChangesNothing(t *testing.T) {
	f := newFixture(t)
	f.skill("project/src/pdf", "one", "")
	plan, err := f.open(f.options()).Plan(t.Context(), f.adding("./src/pdf"))
	f.must(err)
	delete(plan.Lock.Skills, "pdf")
	f.must(plan.Apply(t.Context()))

	f.read("project/.claude/skills/pdf/SKILL.md")
	if !strings.Contains(f.read("project/skillpkg.lock"), `name = "pdf"`) {
		t.Error("the skill is installed, and missing from the lock")
	}
}

func TestALongLivedProjectSeesNewCommits(t *testing.T) {
	f := newFixture(t)
	f.skill("skills/pdf", "one", "")
	f.commit("skills")
	project := f.open(f.options())
	f.sync(project, f.adding("github:acme/skills/pdf"))
	f.skill("skills/pdf", "two", "")
	f.commit("skills")

	view, err := project.View()
	f.must(err)
	defer view.Close()
	outdated, err := view.Outdated(t.Context())
	if err != nil || len(outdated) != 1 {
		t.Errorf("after a commit upstream, %v are outdated, with %v", outdated, err)
	}
}

func TestAProjectOutlivesABrokenManifest(t *testing.T) {
	f := newFixture(t)
	project := f.open(f.options())
	f.write("project/skillpkg.toml", "agents = [")
	if _, err := project.Plan(t.Context(), install.Request{}); err == nil {
		t.Fatal("a broken manifest was planned")
	}
	f.write("project/skillpkg.toml", "agents = []")
	f.sync(project, install.Request{})
}

func TestAViewKeepsTheManifestAndTheLockOfOneMoment(t *testing.T) {
	f := newFixture(t)
	f.skill("project/src/pdf", "one", "")
	f.skill("project/src/ocr", "one", "")
	project := f.open(f.options())
	f.sync(project, f.adding("./src/pdf"))
	before, err := project.View()
	f.must(err)
	defer before.Close()
	f.sync(f.open(f.options()), f.adding("./src/ocr"))
	if lock, err := before.CheckLock(t.Context()); err != nil || len(lock.Skills) != 1 {
		t.Errorf("the earlier view has %v, with %v", lock, err)
	}
	after, err := project.View()
	f.must(err)
	defer after.Close()
	if copies, err := after.Verify(t.Context()); err != nil || len(copies) != 2 {
		t.Errorf("the later view has %v, with %v", copies, err)
	}
}

func TestAForbiddenSourceIsNotFetchedForComparing(t *testing.T) {
	f := newFixture(t)
	f.skill("old/ocr", "one", "")
	f.commit("old")
	f.skill("new/ocr", "two", "")
	f.skill("new/pdf", "one", "github:acme/old/ocr")
	f.commit("new")
	request := f.adding("github:acme/new/pdf")
	request.AcceptSources = []skill.Namespace{"git+https://github.com/acme/old"}
	f.sync(f.open(f.options()), request)
	f.write("project/skillpkg.toml", "allowed-sources = [\"github:acme/new\"]\n"+f.read("project/skillpkg.toml"))

	var mu sync.Mutex
	var log []string
	options := f.options()
	options.Environ = append(options.Environ, "SKILLPKG_CACHE_DIR="+filepath.Join(f.root, "empty"))
	options.Log = func(line string) {
		mu.Lock()
		defer mu.Unlock()
		log = append(log, line)
	}
	plan := f.sync(f.open(options), f.adding("github:acme/new/ocr"))

	if source := plan.Lock.Skills["ocr"].Source; source != "git+https://github.com/acme/new" {
		t.Errorf("ocr comes from %s", source)
	}
	if said := strings.Join(log, "\n"); strings.Contains(said, "acme/old") || !strings.Contains(said, "acme/new") {
		t.Errorf("only the allowed source may be contacted:\n%s", said)
	}
}

func TestAnEditBetweenPlanAndApplyStopsIt(t *testing.T) {
	for _, path := range []string{"skillpkg.toml", "skillpkg.lock", ".claude/skills/pdf/SKILL.md"} {
		f := newFixture(t)
		f.skill("project/src/pdf", "one", "")
		project := f.open(f.options())
		f.sync(project, f.adding("./src/pdf"))
		f.skill("project/src/pdf", "two", "")
		plan, err := project.Plan(t.Context(), install.Request{UpdateAll: true})
		f.must(err)
		edited := f.read("project/"+path) + "# mine\n"
		f.write("project/"+path, edited)

		if err := plan.Apply(t.Context()); !errors.Is(err, install.ErrChanged) || f.read("project/"+path) != edited {
			t.Errorf("after an edit of %s, applying gives %v", path, err)
		}
	}
}

func TestCleaningTheCacheDoesNotWaitForItsOwnProject(t *testing.T) {
	f := newFixture(t)
	f.skill("project/src/pdf", "one", "")
	project := f.open(f.options())
	f.sync(project, f.adding("./src/pdf"))

	if freed, err := project.CleanCache(t.Context(), false); err != nil || freed == 0 {
		t.Errorf("cleaning freed %d bytes, with %v", freed, err)
	}
	f.must(os.RemoveAll(filepath.Join(f.dir, ".claude", "skills")))
	if plan := f.sync(project, install.Request{Locked: true}); len(plan.Changes) != 1 {
		t.Errorf("restoring made the changes %v", plan.Changes)
	}
}
