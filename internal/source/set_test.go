package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"skillpkg/internal/discovery"
	"skillpkg/skill"
)

func TestOpenFolder(t *testing.T) {
	dir := layout{
		"skills/pdf/SKILL.md": mainOf("pdf"), "skills/pdf/inner/SKILL.md": mainOf("inner"), "skills/pdf-2/skill.md": mainOf("pdf-2"),
		".claude/skills/own/SKILL.md": mainOf("own"), ".claude/skills/pdf": "-> ../../skills/pdf", "loop": "-> .",
		".claude/.skillpkg/new/SKILL.md": "", "node_modules/x/SKILL.md": "", ".git/x/SKILL.md": "", "docs/Skill.md": "", "odd/SKILL.md/x": "",
	}.folder(t)
	wantList(t, placesOf(must(skillsAt(dir))), ".claude/skills/own", "skills/pdf", "skills/pdf-2")
	linked := must(skillsAt(filepath.Join(dir, ".claude", "skills")))
	wantList(t, placesOf(linked), "own", "pdf")
	wantList(t, pathsOf(must(linked[1].Tree()).Files()), "SKILL.md", "inner/SKILL.md")

	t.Chdir(filepath.Join(dir, "skills", "pdf"))
	for _, path := range []string{".", "SKILL.md", "./", "../pdf/", "inner/.."} {
		if found := must(skillsAt(path))[0]; found.Path != "" || found.Folder != "pdf" || found.Dir != must(filepath.Abs(".")) {
			t.Errorf("%s: got %+v", path, found)
		}
	}
	for path, want := range map[string]error{"missing": fs.ErrNotExist, "docs": skill.ErrNoSkill, "odd": skill.ErrNoSkill, "docs/Skill.md": skill.ErrNoSkill} {
		if _, err := skillsAt(filepath.Join(dir, path)); !errors.Is(err, want) {
			t.Errorf("%s: got %v", path, err)
		}
	}
	_, err := skillsAt(filepath.Join(dir, "docs"))
	wantError(t, err, `"Skill.md" is not named exactly so`)
}

// describe gives the path that was chosen, or the choices that were offered.
func describe(found *Found, err error) string {
	if several, ok := errors.AsType[*discovery.SeveralError](err); ok {
		return fmt.Sprint("several ", several.Choices)
	}
	if missing, ok := errors.AsType[*discovery.NoSuchSkillError](err); ok {
		return fmt.Sprint("none of ", len(missing.Choices))
	}
	return must(found, err).Path
}

func TestSelect(t *testing.T) {
	inEveryStore(t, layout{
		".claude/skills/pdf/SKILL.md": mainOf("pdf"), "plugins/office/pdf/SKILL.md": mainOf("pdf"), "skills/pdf/SKILL.md": mainOf("pdf"),
		".gemini/pdf/SKILL.md": "-> ../../skills/pdf/SKILL.md", ".windows/pdf/SKILL.md": "../../skills/pdf/SKILL.md",
		"en/ocr/SKILL.md": mainOf("ocr"), "zh/ocr/SKILL.md": mainOf("ocr"), "zh/ocr/more": "",
		"react/SKILL.md": mainOf("acme-react"), "react/hooks/SKILL.md": mainOf("hooks"), "skills/broken/SKILL.md": "# No front matter",
	}, func(t *testing.T, set *Set) {
		for selector, want := range map[string]string{
			"pdf": "skills/pdf", "plugins/office/pdf": "plugins/office/pdf", ".gemini/pdf": "skills/pdf", ".windows/pdf": "skills/pdf",
			"acme-react": "react", "react": "react", "react/hooks": "react/hooks", "broken": "skills/broken",
			"./zh/ocr/": "zh/ocr", `zh\ocr\SKILL.md`: "zh/ocr", "ocr": "several [{ocr en/ocr} {ocr zh/ocr}]",
			"hooks": "react/hooks", ".": "none of 3", "skills": "none of 3", "../react": "none of 3", "/react": "none of 3", "zh/ocr/more": "none of 3",
		} {
			if got := describe(set.Select(selector)); got != want {
				t.Errorf("Select(%q) = %s, want %s", selector, got, want)
			}
		}
		if got := describe(set.At("pdf")); got != "none of 3" {
			t.Errorf("At took a name: %s", got)
		}
	})
}

func TestCopiesAreOneSkill(t *testing.T) {
	files := layout{"a/pdf/SKILL.md": mainOf("pdf"), "b/pdf/SKILL.md": mainOf("pdf"), "b/pdf/.DS_Store": "", "c/SKILL.md": "-> ../a/pdf/SKILL.md"}
	inEveryStore(t, files, func(t *testing.T, set *Set) {
		all := must(discovery.Choose(t.Context(), set, skill.Ref{}, discovery.Query{All: true})).Taken
		if len(all) != 1 || all[0].Path != "a/pdf" {
			t.Errorf("got %+v", all)
		}
	})
}

func TestSkillAtTheTop(t *testing.T) {
	inEveryStore(t, layout{"SKILL.md": mainOf("pdf"), "inner/SKILL.md": mainOf("inner"), "skills/pdf/SKILL.md": mainOf("pdf")}, func(t *testing.T, set *Set) {
		wantList(t, placesOf([]*Found{must(set.Select(".")), must(set.Select("pdf")), must(set.At("")), must(set.Select("inner"))}),
			"", "", "", "inner")
	})
}

type recording struct {
	store
	mu     sync.Mutex
	opened []string
}

func (r *recording) read(file entry, use func(int64, io.Reader) error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.opened = append(r.opened, file.path)
	return r.store.read(file, use)
}

func TestOnlyWhatIsNeededIsRead(t *testing.T) {
	files := &recording{store: disk{root: layout{"x/a/SKILL.md": mainOf("a"), "x/a/more": "", "x/b/SKILL.md": mainOf("b"), "x/b/more": ""}.folder(t)}}
	set := must(newSet(files, t.Context().Err))
	must(must(set.At("x/a")).Tree())
	wantList(t, files.opened, "x/a/SKILL.md", "x/a/more")
	files.opened = nil
	must(set.Select("b"))
	wantList(t, slices.Sorted(slices.Values(files.opened)), "x/a/SKILL.md", "x/b/SKILL.md")
}

type counting struct {
	store
	calls atomic.Int64
}

func (c *counting) list(folder entry) ([]entry, error) {
	entries, err := c.store.list(folder)
	c.calls.Add(int64(len(entries)))
	return entries, err
}

func (c *counting) read(file entry, use func(int64, io.Reader) error) error {
	c.calls.Add(1)
	return c.store.read(file, use)
}

func TestChoosingAmongManyIsLinearAndCanBeStopped(t *testing.T) {
	const count = 500
	files := layout{}
	for i := range count {
		files[fmt.Sprint("folder-", i, "/SKILL.md")] = mainOf(fmt.Sprint("s", i))
	}
	counted := &counting{store: disk{root: files.folder(t)}}
	set := must(newSet(counted, t.Context().Err))
	for _, offer := range must(set.Discover(t.Context(), discovery.Scope{})).All() {
		must(set.Select(string(offer.Name)))
	}
	if counted.calls.Load() > 6*count {
		t.Errorf("%d entries were listed or read for %d skills", counted.calls.Load(), count)
	}

	ctx, cancel := context.WithCancel(t.Context())
	set = must(newSet(counted, ctx.Err))
	cancel()
	counted.calls.Store(0)
	_, searchErr := newSet(counted, ctx.Err)
	_, listErr := set.readListing(ctx)
	if !errors.Is(searchErr, context.Canceled) || !errors.Is(listErr, context.Canceled) || counted.calls.Load() > 0 {
		t.Errorf("got %v and %v, after %d entries", searchErr, listErr, counted.calls.Load())
	}
}

func TestLicencesAboveAreListedOnce(t *testing.T) {
	const count = 100
	files := layout{"LICENSE": "text"}
	for i := range count {
		files[fmt.Sprint("skills/s", i, "/SKILL.md")] = mainOf(fmt.Sprint("s", i))
	}
	counted := &counting{store: disk{root: files.folder(t)}}
	set := must(newSet(counted, t.Context().Err))
	counted.calls.Store(0)
	for _, found := range set.Skills {
		wantList(t, pathsOf(must(set.LicencesAbove(found))), "LICENSE")
	}
	if counted.calls.Load() > 2*count {
		t.Errorf("%d entries were listed or read for %d skills", counted.calls.Load(), count)
	}
}

func TestManifestLimit(t *testing.T) {
	for size, warnings := range map[int]int{maxManifestBytes: 0, maxManifestBytes + 1: 1} {
		files := layout{"pdf/SKILL.md": mainOf("pdf"), ".claude-plugin/marketplace.json": "{}" + strings.Repeat(" ", size-len("{}"))}
		catalogue := must(must(new(Folders).OpenSet(files.folder(t))).Discover(t.Context(), discovery.Scope{}))
		if len(catalogue.Warnings) != warnings || len(catalogue.All()) != 1 {
			t.Errorf("%d bytes give %q", size, catalogue.Warnings)
		}
	}
}
