package source

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"skillpkg/internal/slash"
	"skillpkg/skill"
)

var packable = layout{
	"pdf/SKILL.md": mainOf("pdf"), "pdf/.skillignore": "\ufeff*.md\r\n!keep.md\r\nbuild/\r\n", "pdf/keep.md": "kept", "pdf/copy.txt": "-> keep.md",
	"pdf/.env.example": "", "pdf/assets/metadata.json": "", "pdf/scripts/__init__.py": "", "pdf/scripts/tool*": "x", "pdf/scripts/run.sh": "#!/bin/sh\n",
	"pdf/SKILL.local.md": "", "pdf/build/out": "", "pdf/.env": "KEY=1", "pdf/.DS_Store": "", "pdf/._keep.md": "",
	"pdf/scripts/__pycache__/a.pyc": "", "pdf/build/node_modules/x/SKILL.md": "",
}

func TestWhatIsPacked(t *testing.T) {
	inEveryStore(t, packable, func(t *testing.T, set *Set) {
		found := must(set.Select(set.Skills[0].Path))
		tree := must(found.Tree())
		wantList(t, pathsOf(tree.Files()), ".env.example", ".skillignore", "SKILL.md", "assets/metadata.json", "copy.txt", "keep.md",
			"scripts/__init__.py", "scripts/run.sh", "scripts/tool")
		wantList(t, must(found.LeftOut()), ".DS_Store", "._keep.md", ".env", "SKILL.local.md", "build/", "scripts/__pycache__/")
		wantList(t, pathsOf(slices.DeleteFunc(slices.Clone(tree.Files()), func(f skill.File) bool { return !f.Executable })), "scripts/run.sh", "scripts/tool")
		if copied, _ := tree.File("copy.txt"); string(copied.Data) != "kept" {
			t.Errorf("the link became %q", copied.Data)
		}
		if files, unread, err := found.Everything(); len(files) != len(packable) || len(unread) > 0 || err != nil {
			t.Errorf("got %q, %v, %v", pathsOf(files), unread, err)
		}
	})
}

func TestMainAndName(t *testing.T) {
	saved := "\ufeff" + strings.ReplaceAll(mainOf("ｐdf"), "\n", "\r\n")
	inEveryStore(t, layout{
		"a/skill.md": saved, "b/SKILL.md": "-> README.md", "b/README.md": saved,
		"c/SKILL.md": "---\nname: ''\n---\n", "d/SKILL.md": "../../x/SKILL.md", "e/SKILL.md": "-> README.md",
	}, func(t *testing.T, set *Set) {
		for i, want := range []string{"", "", "name is empty", "unresolved git link", "does not exist"} {
			name, err := set.Skills[i].Name()
			if wantError(t, err, want); err == nil && (name != "pdf" || string(must(set.Skills[i].Main())) != saved) {
				t.Errorf("got %q", name)
			}
		}
	})
}

func TestEverythingNeverFails(t *testing.T) {
	dir := layout{
		"skill.md": "\ufeffText", "what?.md": "x", "bad\xff": "x", "out": "-> x", ".git/config": "x", ".skillignore": "*",
		strings.Repeat("d/", skill.MaxDepth) + "deep": "x", "large": "",
	}.folder(t)
	must(0, os.Truncate(filepath.Join(dir, "large"), skill.MaxBytes+1))
	files, unread, err := Whole(dir).Everything()
	wantError(t, err, "")
	wantList(t, pathsOf(files), ".skillignore", "SKILL.md", "bad\xff", "what?.md")
	wantList(t, slices.Sorted(maps.Values(unread)), `is a link to "x", which does not exist`, tooDeep, "lies past the limit of 256 MiB")
	if string(files[1].Data) != "Text" {
		t.Errorf("got %q", files[1].Data)
	}
}

func TestSpecialFile(t *testing.T) {
	t.Chdir(layout{"SKILL.md": mainOf("pdf")}.folder(t))
	socket, err := net.Listen("unix", "socket")
	if err != nil {
		t.Skip(err)
	}
	defer socket.Close()
	_, err = onlyTree(".")
	wantError(t, err, "special file")
	_, err = skillsAt("socket")
	wantError(t, err, "special file")
	if _, unread, _ := Whole(".").Everything(); unread["socket"] != specialFile {
		t.Errorf("got %v", unread)
	}
}

// filler returns the zip of a skill with count entries besides SKILL.md.
func filler(t *testing.T, count int, format string, more ...member) *Found {
	members := slices.Concat(more, []member{{name: "SKILL.md", content: mainOf("pdf")}})
	for i := range count {
		members = append(members, member{name: fmt.Sprintf(format, i)})
	}
	return must(skillsAt(zipFile(t, members...)))[0]
}

func TestFileLimit(t *testing.T) {
	_, err := filler(t, skill.MaxFiles-1, "%d").Tree()
	wantError(t, err, "")
	_, err = filler(t, skill.MaxFiles, "%d").Tree()
	wantError(t, err, "more than 10000 files")

	files, unread, _ := filler(t, skill.MaxFiles, "node_modules/%d", member{name: "run.sh"}).Everything()
	if len(files) != skill.MaxFiles || len(unread) != 2 || files[len(files)-1].Path != "run.sh" {
		t.Errorf("got %d files, and %v unread", len(files), unread)
	}
}

func TestDepthLimit(t *testing.T) {
	for depth, want := range map[int]string{skill.MaxDepth: "", skill.MaxDepth + 1: "levels deep"} {
		_, err := filler(t, 1, strings.Repeat("d/", depth-1)+"%d").Tree()
		wantError(t, err, want)
	}
}

// treeOf writes a git tree from lines of "MODE ID NAME", however odd.
func (r repo) treeOf(lines ...string) string {
	var data []byte
	for _, line := range lines {
		var mode, name string
		var id []byte
		must(fmt.Sscanf(line, "%s %x %s", &mode, &id, &name))
		data = fmt.Appendf(data, "%s %s\x00%s", mode, name, id)
	}
	return r.feed(string(data), "hash-object", "-w", "-t", "tree", "--literally", "--stdin")
}

func (r repo) blobOf(text string) string { return r.feed(text, "hash-object", "-w", "--stdin") }

func (r repo) openTree(lines ...string) (*Set, error) {
	commit := r.git("commit-tree", "-m", "change", r.treeOf(lines...))
	r.git("update-ref", "HEAD", commit)
	return newGit(r.t).Open(r.t.Context(), r.source(), commit)
}

func TestOddGitTrees(t *testing.T) {
	r := newRepo(t)
	main := "100644 " + r.blobOf(mainOf("pdf")) + " SKILL.md"
	submodule := "160000 " + strings.Repeat("1", 40) + " vendor"
	// repeated returns a folder of 10 to the power of levels empty folders.
	repeated := func(levels int) string {
		tree := r.treeOf()
		for range levels {
			var lines []string
			for i := range 10 {
				lines = append(lines, fmt.Sprint("40000 ", tree, " ", i))
			}
			tree = r.treeOf(lines...)
		}
		return "40000 " + tree + " many"
	}
	for _, c := range []struct {
		lines []string
		want  string
	}{
		{[]string{main, submodule}, `"vendor" is a git submodule`},
		{[]string{submodule}, `no SKILL.md was found: "vendor" is a git submodule`},
		{[]string{"100644 " + r.blobOf("vendor/") + " .skillignore", main, submodule}, ""},
		{[]string{"40000 " + r.treeOf(main) + " .."}, "leads out"},
		{[]string{main, main}, "appears twice"},
		{[]string{main, repeated(4)}, ""},
		{[]string{main, repeated(5)}, "more than 100000 files and folders"},
		{[]string{repeated(5), "40000 " + r.treeOf(main) + " pdf"}, ""},
		{[]string{repeated(12)}, "files and folders to search"},
		{[]string{main, repeated(4) + strings.Repeat("x", 8<<10)}, "more than 100000 files and folders"},
		{[]string{main, "40000 " + r.treeOf() + " " + strings.Repeat("x", maxTreeBytes/2)}, ""},
		{[]string{main, "40000 " + r.treeOf() + " " + strings.Repeat("x", maxTreeBytes)}, "paths in one folder"},
		{[]string{main, repeated(1) + strings.Repeat("x", maxTreeBytes/10)}, "paths in one folder"},
	} {
		set, err := r.openTree(c.lines...)
		if err == nil {
			err = set.CheckNotEmpty()
		}
		if err == nil {
			_, err = set.Skills[0].Tree()
		}
		wantError(t, err, c.want)
	}
}

func TestReadingGoesOnAfterAnObjectIsRefused(t *testing.T) {
	r := newRepo(t)
	g := newGit(t)
	set := must(g.Open(t.Context(), r.source(), r.commit(layout{
		"a/SKILL.md": mainOf("a"), "a/.skillignore": strings.Repeat("x", 2*maxSkippedBytes),
		"b/SKILL.md": mainOf("b"), "b/.skillignore": strings.Repeat("x", maxSkippedBytes/2), "c/SKILL.md": mainOf("c"),
	})))
	for i, want := range []string{"too large", "too large", ""} {
		_, err := set.Skills[i].Tree()
		wantError(t, err, want)
	}
	g.Close()
	if _, err := set.Skills[2].Tree(); !errors.Is(err, errClosed) {
		t.Errorf("got %v", err)
	}
}

func TestRepositoryThatLacksAnObject(t *testing.T) {
	r := newRepo(t)
	commit := r.commit(layout{"pdf/SKILL.md": mainOf("pdf"), "pdf/n": "1", "video/SKILL.md": mainOf("video"), "video/film": "large"})
	lost := r.blobOf("large")
	must(0, os.Remove(filepath.Join(r.dir, ".git", "objects", lost[:2], lost[2:])))
	g := newGit(t)
	wantVersion(t, g, r.source(), must(g.Resolve(t.Context(), r.source(), commit[:8])), 1)
	_, err := must(must(g.Open(t.Context(), r.source(), commit)).At("video")).Tree()
	wantError(t, err, `"video/film" is missing`)
}

func FuzzParseTree(f *testing.F) {
	f.Add([]byte("100644 SKILL.md\x00" + strings.Repeat("x", 20) + "40000 ..\x00" + strings.Repeat("y", 20)))
	f.Fuzz(func(t *testing.T, data []byte) {
		entries, _ := parseTree(data, 20)
		for _, e := range entries {
			if e.name() != e.path || slash.LeavesTop(e.path) || len(e.object) != 40 {
				t.Fatalf("got %+v", e)
			}
		}
	})
}

func TestOnlyADownloadBringsItsPackages(t *testing.T) {
	file := zipFile(t, layout{"pdf/SKILL.md": mainOf("pdf"), "pdf/node_modules/a.js": ""}.members()...)
	onDisk := must(skillsAt(file))[0]
	wantList(t, pathsOf(must(onDisk.Tree()).Files()), "SKILL.md")
	downloaded := must(OpenDownload(must(os.ReadFile(file)))).Skills[0]
	wantList(t, pathsOf(must(downloaded.Tree()).Files()), "SKILL.md", "node_modules/a.js")
}
