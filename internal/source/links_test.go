package source

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"skillpkg/skill"
)

func omissionsOf(content *Content) string { return fmt.Sprint(content.Omitted) }

func TestLinks(t *testing.T) {
	copied := map[string]string{
		"docs/a": "", "../pdf/docs/a": "", "second": "", "docs": "/a", "../shared/a": "", "../shared": "/a", "../alias/a": "",
	}
	omitted := map[string]string{
		"missing": "does not exist", "docs/a/b": "does not exist", "loop": "round in a circle", ".": "holds the link itself", "..": "holds the link itself",
		"../../x": "outside the source", "/etc/hostname": "outside the source",
		".env": "left out of skills", "../shared/.env": "left out of skills", "../shared/key": "left out of skills",
	}
	files := layout{"shared/a": "x", "shared/.env": "x", "shared/key": "x", ".skillignore": "key", "alias": "-> shared"}
	var targets []string
	for _, kind := range []map[string]string{copied, omitted} {
		for target := range kind {
			folder := fmt.Sprint("s", len(targets))
			targets = append(targets, target)
			files[folder+"/SKILL.md"], files[folder+"/docs/a"], files[folder+"/.env"] = mainOf("pdf"), "x", "x"
			files[folder+"/second"], files[folder+"/link"] = "-> docs/a", "-> "+strings.NewReplacer("pdf", folder, "loop", "link").Replace(target)
		}
	}
	inEveryStore(t, files, func(t *testing.T, set *Set) {
		for i, target := range targets {
			found := must(set.At(fmt.Sprint("s", i)))
			content := must(found.Read(""))
			_, err := found.Tree()
			wantError(t, err, omitted[target])
			want := []string{"SKILL.md", "docs/a", "second"}
			if below, ok := copied[target]; ok {
				want = []string{"SKILL.md", "docs/a", "link" + below, "second"}
			}
			wantList(t, pathsOf(content.Tree.Files()), want...)
			if !strings.Contains(omissionsOf(content), omitted[target]) {
				t.Errorf("%s: omitted %s", target, omissionsOf(content))
			}
		}
	})
}

func TestLinksOnDisk(t *testing.T) {
	files := layout{"pdf/SKILL.md": mainOf("pdf"), "pdf/a": "-> ../shared/secret", "pdf/b": "-> ../shared", "pdf/c": "-> ../pdf/SKILL.md",
		"shared/secret": "x", "shared/open": "x", ".gitignore": "secret"}
	read := func(dir string) *Content { return must(must(skillsAt(filepath.Join(dir, "pdf")))[0].Read("")) }

	dir := files.writeTo(t, newRepo(t).dir)
	layout{"pdf/d": "-> " + filepath.Join(dir, "shared", "open")}.writeTo(t, dir)
	wantList(t, pathsOf(read(dir).Tree.Files()), "SKILL.md", "b/open", "c", "d")
	if got := omissionsOf(read(dir)); !strings.Contains(got, "which git ignores") {
		t.Errorf("omitted %s", got)
	}

	// Without a checkout there is no telling where the source ends, and one that holds the home is none.
	wantList(t, pathsOf(read(files.folder(t)).Tree.Files()), "SKILL.md", "c")
	for _, home := range []string{dir, filepath.Join(dir, "shared")} {
		t.Setenv("HOME", home)
		t.Setenv("USERPROFILE", home)
		wantList(t, pathsOf(read(dir).Tree.Files()), "SKILL.md", "c")
	}
}

func TestLinksThatMultiply(t *testing.T) {
	files := layout{"pdf/SKILL.md": mainOf("pdf"), "pdf/all": "-> ../0", "30/file": "x"}
	for level := range 30 {
		for _, name := range []string{"a", "b"} {
			files[fmt.Sprint(level, "/", name)] = fmt.Sprint("-> ../", level+1)
		}
	}
	_, err := must(skillsAt(zipFile(t, files.members()...)))[0].Read("")
	wantError(t, err, "too large")
}

func TestFolderReadsAlikeOnEverySystem(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	r := newRepo(t)
	r.commit(layout{"pdf/SKILL.md": mainOf("pdf"), "pdf/tool*": "binary\x00\r\n", "pdf/run.py*": "a\nb\n", "pdf/go.bat": "a\n", ".gitattributes": "*.bat eol=crlf"})
	clone := func(settings ...string) string {
		dir := t.TempDir()
		r.git(append(append([]string{"clone", "--quiet"}, settings...), r.dir, dir)...)
		return filepath.Join(dir, "pdf")
	}
	linux, windows := clone(), clone("--config=core.autocrlf=true")
	for _, name := range []string{"tool", "run.py"} {
		must(0, os.Chmod(filepath.Join(windows, name), 0o644))
	}
	onLinux, onDisk := must(Whole(linux).Tree()).Sum(), must(Whole(windows).Tree())
	if onDisk.Sum() == onLinux || must(Whole(linux).Read("")).Tree.Sum() != onLinux {
		t.Fatal("the checkouts are alike, or the one of Linux is not read as it is")
	}
	check := func(title string, got, want skill.Sum) {
		t.Helper()
		if got != want {
			t.Errorf("%s: got %s, want %s", title, got, want)
		}
	}
	read := func(locked skill.Sum) skill.Sum {
		return must(Whole(windows).portable(onDisk, locked, true)).Sum()
	}
	check("a new lock", read(""), onLinux)
	check("a lock that an earlier release made on Windows", read(onDisk.Sum()), onDisk.Sum())
	check("a lock of other files", read("sha256:0"), onLinux)

	t.Setenv("PATH", t.TempDir())
	check("a lock from Linux, without git", read(onLinux), onLinux)
	check("a new lock made without git, on Linux", must(Whole(linux).Read(read(""))).Tree.Sum(), read(""))
}
