package patch

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"skillpkg/skill"
)

const head = "---\nname: pdf\ndescription: Reads PDF files.\n---\n"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// treeOf takes paths and contents in turn. A path that ends in * is executable.
func treeOf(pairs ...string) *skill.Tree {
	var files []skill.File
	if len(pairs) == 0 || pairs[0] != skill.MainFile {
		pairs = append([]string{skill.MainFile, head}, pairs...)
	}
	for i := 0; i < len(pairs); i += 2 {
		path, executable := strings.CutSuffix(pairs[i], "*")
		files = append(files, skill.File{Path: path, Data: []byte(pairs[i+1]), Executable: executable})
	}
	return must(skill.NewTree(files))
}

func textOf(tree *skill.Tree, path string) string {
	file, _ := tree.File(path)
	return string(file.Data)
}

func needGit(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
}

func git(dir string, args ...string) *exec.Cmd {
	command := exec.Command("git", args...)
	command.Dir = dir
	command.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES="+filepath.Dir(dir))
	return command
}

func writeTree(dir string, tree *skill.Tree) {
	for _, file := range tree.Files() {
		path := filepath.Join(dir, file.Path)
		must(0, os.MkdirAll(filepath.Dir(path), 0o755))
		must(0, os.WriteFile(path, file.Data, modeOf(&file).Perm()))
	}
}

func readTree(dir string) *skill.Tree {
	var files []skill.File
	must(0, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			data := must(os.ReadFile(filepath.Join(dir, path)))
			files = append(files, skill.File{Path: path, Data: data, Executable: must(entry.Info()).Mode()&0o100 != 0})
		}
		return err
	}))
	return must(skill.NewTree(files))
}

func TestRename(t *testing.T) {
	for _, c := range []struct {
		before string
		name   skill.Name
		after  string
	}{
		{"name: pdf # pdf\ndescription: pdf\n", "doc", "name: doc # pdf\ndescription: pdf\n"},
		{"description: pdf\r\nname:   'pdf'\r\n", "doc", "description: pdf\r\nname:   'doc'\r\n"},
		{"name: name\ndescription: Use when: asked\n", "doc", "name: doc\ndescription: Use when: asked\n"},
		{"name: kit::draw\n", "kit-draw", "name: kit-draw\n"},
		{"name: >-\n  pdf\n", "技能", "name: >-\n  技能\n"},
		{"name:\n  pdf\nmetadata:\n  name: pdf\n", "doc", "name:\n  doc\nmetadata:\n  name: pdf\n"},
		{"{description: pdf, name: pdf}\n", "doc", "{description: pdf, name: doc}\n"},
		{"name: \"\\x70df\"\n", "doc", "name: doc\n"},
		{"name: pdf\n", "2048", "name: \"2048\"\n"},
		{"name: pdf\n", "no", "name: \"no\"\n"},
		{"name: \"pdf\"\n", "2048", "name: \"2048\"\n"},
		{"name: &n pdf\ndescription: *n\n", "doc", ""},
	} {
		renamed, err := Rename(treeOf(skill.MainFile, "---\n"+c.before+"---\nname: pdf\n", "a.txt", "pdf"), c.name)
		if c.after == "" {
			if !errors.Is(err, ErrCannotRename) {
				t.Errorf("%q: got %v", c.before, err)
			}
			continue
		}
		if err != nil {
			t.Errorf("%q: %v", c.before, err)
		} else if renamed.Sum() != treeOf(skill.MainFile, "---\n"+c.after+"---\nname: pdf\n", "a.txt", "pdf").Sum() {
			t.Errorf("%q became %q", c.before, textOf(renamed, skill.MainFile))
		}
	}
}

func drawText(t *rapid.T) string {
	words := []string{"a", "b", "c", "", "", "-- x", "++ y", "@@ -1 +1 @@", `\ No newline at end of file`, "é"}
	lines := rapid.SliceOfN(rapid.SampledFrom(words), 0, 20).Draw(t, "lines")
	newline := rapid.SampledFrom([]string{"\n", "\n", "\r\n"}).Draw(t, "newline")
	return strings.Join(lines, newline) + rapid.SampledFrom([]string{newline, newline, "", "\n", "\r", "\x00", "\xff"}).Draw(t, "end")
}

func drawTree(t *rapid.T) *skill.Tree {
	var pairs []string
	for _, path := range []string{"a.txt", "with space/b c.md", "技能/x.sh"} {
		switch rapid.IntRange(0, 4).Draw(t, path) {
		case 0:
		case 1:
			pairs = append(pairs, path+"*", drawText(t))
		default:
			pairs = append(pairs, path, drawText(t))
		}
	}
	return treeOf(pairs...)
}

func TestPatchSurvivesAnyCheckout(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base, wanted := drawTree(t), drawTree(t)
		patch := must(Make(base, wanted))
		if (len(patch) == 0) != (base.Sum() == wanted.Sum()) {
			t.Fatalf("the patch is %q", patch)
		}
		if len(patch) == 0 {
			return
		}
		withLF := bytes.ReplaceAll(patch, []byte("\r\n"), []byte("\n"))
		withCRLF := bytes.ReplaceAll(withLF, []byte("\n"), []byte("\r\n"))
		if Digest(patch) != fmt.Sprintf("sha256:%x", sha256.Sum256(withLF)) {
			t.Fatalf("the digest is not that of the file:\n%q", patch)
		}
		withBOM := append([]byte("\ufeff"), patch...)
		for _, saved := range [][]byte{patch, withLF, withCRLF, withBOM, bytes.TrimRight(patch, "\n"), slices.Concat(patch, []byte("\n\n"))} {
			got, err := Apply(base, saved)
			if err != nil || got.Sum() != wanted.Sum() || Digest(saved) != Digest(patch) {
				t.Fatalf("%v\n%q", err, saved)
			}
		}
	})
}

func TestGitReadsOursAndWeReadGits(t *testing.T) {
	needGit(t)
	if runtime.GOOS == "windows" {
		t.Skip("files have no execute bit")
	}
	long := strings.Repeat("line\n", 20)
	blob := strings.Repeat("\x00binary data ", 200)
	base := treeOf("text.md", "one\n"+long+"two", "dos.txt", "a\r\nb\r\n", "gone.txt", "x\n", "logo.png", blob, "old.bin", "\x00", "run", "x\n", "a b/é.md", "x\n", "moved", long+"m\n")
	wanted := treeOf("text.md", "1\n"+long+"2\n", "dos.txt", "a\r\nc\r\n", "new.txt", "y\n", "logo.png", blob+"!", "empty", "", "run*", "x\n", "a b/é.md", "y\n", "there", long+"m\n")

	dir := t.TempDir()
	writeTree(filepath.Join(dir, "a"), base)
	writeTree(filepath.Join(dir, "b"), wanted)
	theirs, _ := git(dir, "diff", "--no-index", "--no-prefix", "--binary", "--no-renames", "a", "b").Output()
	if got, err := Apply(base, theirs); err != nil || got.Sum() != wanted.Sum() {
		t.Errorf("git's patch: %v\n%s", err, theirs)
	}

	ours := must(Make(base, wanted))
	apply := git(filepath.Join(dir, "a"), "apply")
	apply.Stdin = bytes.NewReader(ours)
	if out, err := apply.CombinedOutput(); err != nil || readTree(filepath.Join(dir, "a")).Sum() != wanted.Sum() {
		t.Errorf("git apply: %v\n%s\n%s", err, out, ours)
	}
	if !bytes.Contains(ours, []byte("\n+c\r\n")) {
		t.Errorf("a change to a CRLF file cannot be read:\n%s", ours)
	}
}

func TestBadPatches(t *testing.T) {
	base := treeOf("a.txt", "one\ntwo\n", "b.bin", "\x00")
	adding := func(path, mode string) string {
		return "diff --git a/" + path + " b/" + path + "\nnew file mode " + mode + "\n--- /dev/null\n+++ b/" + path + "\n@@ -0,0 +1 @@\n+x\n"
	}
	changing := func(path, hunk string) string {
		return "diff --git a/" + path + " b/" + path + "\n--- a/" + path + "\n+++ b/" + path + "\n" + hunk
	}
	binary := string(must(Make(base, treeOf("a.txt", "one\ntwo\n", "b.bin", "\x00\x01"))))
	for patch, want := range map[string]string{
		"":                              "holds no change",
		"hello\n":                       "holds no change",
		adding("../x", "100644"):        "lies outside the skill",
		adding("/etc/x", "100644"):      "the patch is damaged|outside",
		adding(`..\x`, "100644"):        "a file name cannot hold",
		adding(".git/config", "100644"): "git's own data",
		adding("A.TXT", "100644"):       "only in case",
		adding("link", "120000"):        "only regular files",
		adding("a.txt", "100644"):       "already has this file",
		"diff --git a/a.txt b/../a.txt\nrename from a.txt\nrename to ../a.txt\n":                   "lies outside the skill",
		changing("../../x", "@@ -1 +1 @@\n-a\n+b\n"):                                               "lies outside the skill",
		changing("c.txt", "@@ -1 +1 @@\n-a\n+b\n"):                                                 "no such file",
		changing("a.txt", "@@ -1,2 +1,2 @@\n-one\n"):                                               "the patch is damaged",
		changing("a.txt", ""):                                                                      "without saying what changes",
		changing("a.txt", "@@ -1 +1 @@\n-uno\n+1\n"):                                               "does not fit a.txt",
		changing("a.txt", "@@ -1 +1,2 @@\n+<<<<<<< HEAD\n one\n"):                                  "a.txt:1 holds a conflict marker",
		changing("SKILL.md", "@@ -2 +2 @@\n-name: pdf\n+name: doc\n"):                              "cannot change a skill's name",
		changing("SKILL.md", "@@ -2,0 +3 @@\n+metadata: {skillpkg.requires: ocr}\n"):               "cannot change a skill's requirements",
		changing("SKILL.md", "@@ -1 +1 @@\n----\n+x\n"):                                            "does not start with front matter",
		strings.Replace(binary, "index f", "index 0", 1):                                           "not the file that the patch replaces",
		strings.Replace(binary, "literal 2", "literal 3", 1):                                       "the patch is damaged",
		strings.Replace(binary, "literal 2", "literal 999999999", 1):                               "too large",
		"diff --git a/b.bin b/b.bin\nindex 1..2 100644\nBinary files a/b.bin and b/b.bin differ\n": "without saying what changes",
	} {
		_, err := Apply(base, []byte(patch))
		if err == nil || !regexp.MustCompile(want).MatchString(err.Error()) {
			t.Errorf("got %v, want %q, for\n%s", err, want, patch)
		}
	}
}

func TestPatchSizeLimit(t *testing.T) {
	patch := must(Make(treeOf(), treeOf("a", "b\n")))
	full := append(append(bytes.Repeat([]byte("#"), MaxPatchBytes-len(patch)-1), '\n'), patch...)
	if _, err := Apply(treeOf(), full); err != nil {
		t.Error(err)
	}
	if _, err := Apply(treeOf(), append(full, '\n')); !errors.Is(err, ErrPatchTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestHunkMayHaveMoved(t *testing.T) {
	const old, edited = "1\n2\n3\n4\n5\n6\n7\n", "1\n2\n3\nfour\n5\n6\n7\n"
	patch := must(Make(treeOf("a", old), treeOf("a", edited)))
	if got := textOf(must(Apply(treeOf("a", "0\n"+old), patch)), "a"); got != "0\n"+edited {
		t.Errorf("got %q", got)
	}
	if _, err := Apply(treeOf("a", "0\n"+old+old), patch); err == nil {
		t.Error("one of two places was guessed")
	}
}

func TestMarkersThatUpstreamShowsMayStay(t *testing.T) {
	const lesson = "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> topic\n"
	if _, err := Make(treeOf("a", lesson), treeOf("a", "Read this.\n"+lesson)); err != nil {
		t.Error(err)
	}
	_, err := Make(treeOf("a", lesson), treeOf("a", lesson+">>>>>>> upstream\n"))
	if marker, _ := errors.AsType[*MarkerError](err); marker == nil || marker.Line != 6 {
		t.Errorf("got %v", err)
	}
}

func FuzzApply(f *testing.F) {
	base := treeOf("a.txt", "one\ntwo\n", "b.bin", "\x00")
	f.Add(must(Make(base, treeOf("a.txt*", "one\n2", "b.bin", "\x00\x01", "c", "x\n"))))
	f.Fuzz(func(t *testing.T, patch []byte) {
		_, _ = Salvage(base, patch)
		patched, err := Apply(base, patch)
		if err != nil || patched.Sum() == base.Sum() {
			return
		}
		if again, err := Apply(base, must(Make(base, patched))); err != nil || again.Sum() != patched.Sum() {
			t.Fatalf("the patch cannot be written again: %v", err)
		}
	})
}

func TestAnEditorsLineEndsAreNoEdit(t *testing.T) {
	shipped := treeOf("a.md", "1\n", "b.bat", "1\n", "c.md", "1\r\n", "d.bin", "\x00\n")
	saved := treeOf("a.md", "1\r\n2\r\n", "b.bat", "1\r\n", "c.md", "2\r\n", "d.bin", "\x00\r\n", "e.md", "3\r\n")
	want := treeOf("a.md", "1\n2\n", "b.bat", "1\r\n", "c.md", "2\r\n", "d.bin", "\x00\r\n", "e.md", "3\r\n")
	if got := must(skill.NewTree(WithLineEndsOf(shipped, saved.Files()))); got.Sum() != want.Sum() {
		t.Errorf("got %+v", got.Files())
	}
}
