package skill

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

const plainMain = "---\nname: pdf\ndescription: Reads PDFs.\n---\nBody\n"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// wantError expects an error that holds text, or none if text is "".
func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if (err == nil) != (text == "") || err != nil && !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want %q", err, text)
	}
}

func treeOf(main string, more ...File) *Tree {
	return must(NewTree(append(more, File{Path: MainFile, Data: []byte(main)})))
}

func withPaths(paths ...string) error {
	files := []File{{Path: MainFile}}
	for _, path := range paths {
		files = append(files, File{Path: path})
	}
	tree, err := NewTree(files)
	if err != nil {
		return err
	}
	return tree.CheckPortable()
}

func TestOnlyWindowsRefusesItsOwnNames(t *testing.T) {
	defer func(before bool) { onWindows = before }(onWindows)
	for windows, want := range map[bool]string{false: "", true: "Windows"} {
		onWindows = windows
		for _, path := range []string{"a: b.md", "aux.md", "etc./x"} {
			_, err := NewTree([]File{{Path: MainFile}, {Path: path}})
			wantError(t, err, want)
		}
	}
}

func TestPaths(t *testing.T) {
	deep, long := strings.Repeat("d/", MaxDepth-1)+"f", strings.Repeat("x", maxElementBytes)
	for want, paths := range map[string][]string{
		"":                  {"what's.md", "a b/技能 (1).md", ".gitignore", ".github/x", "console.md", "com10", "..x", "-rf", deep, long},
		"leads out":         {"..", "../x", "a/../b"},
		"absolute":          {"/x"},
		"empty part":        {"", "a//b", "./a", "a/"},
		"not valid UTF-8":   {"\xff"},
		"longer than 255":   {long + "x"},
		"levels deep":       {"d/" + deep},
		"control character": {"a\x00", "a\nb", "\x1b[2J", "a\u202etxt.sh"},
		"on every system":   {`a\b`},
		"hold on Windows":   {"C:x", "a?", "a*", `"a"`, "a|b", "<a>"},
		"Windows drops":     {"a.", "a /b"},
		"device name":       {"nul", "CON.txt", "a/aux.tar.gz", "com1", "LPT¹", "nul .txt"},
		"git's own data":    {".git/config", "a/.GIT/x", "git~1/x", ".git./x", ".git::$INDEX_ALLOCATION/x", ".g\u200cit/x"},
		"only in case":      {"skill.md", "Skill.MD/x"},
		"appears twice":     {MainFile},
		"file and a folder": {MainFile + "/x"},
	} {
		for _, path := range paths {
			t.Run(excerpt(path), func(t *testing.T) { wantError(t, withPaths(path), want) })
		}
	}
	wantError(t, withPaths("caf\u00e9", "cafe\u0301"), "Unicode form")
	wantError(t, withPaths("Docs/a", "docs/b"), "only in case")
	wantError(t, withPaths("a/b", "a"), "both a file and a folder")
	wantError(t, withPaths("a/b/c", "a/b/d", "a/e"), "")
}

func TestTreeLimits(t *testing.T) {
	paths := make([]string, MaxFiles)
	for i := range paths {
		paths[i] = fmt.Sprint(i)
	}
	wantError(t, withPaths(paths[1:]...), "")
	wantError(t, withPaths(paths...), "more than 10000 files")

	files := bulk(MaxBytes, make([]byte, 1<<20))
	_, err := NewTree(append(files, File{Path: MainFile}))
	wantError(t, err, "")
	_, err = NewTree(append(files, File{Path: MainFile, Data: []byte("x")}))
	wantError(t, err, "more than 256 MiB")
}

// bulk returns files that hold size bytes in all, and share their memory.
func bulk(size int, block []byte) (files []File) {
	for ; size > 0; size -= len(block) {
		files = append(files, File{Path: fmt.Sprint(size), Data: block[:min(size, len(block))]})
	}
	return files
}

func TestSumIsAsSpecified(t *testing.T) {
	// Worked out with printf and sha256sum.
	const want = "sha256:084eeb088b59d003b8600092494bbbc04f40a91310ad7e43ce8d014f3b5cbf92"
	tree := treeOf("a", File{Path: "z.md"}, File{Path: "aa/run", Data: []byte("#!")}, File{Path: "aa.md"})
	if tree.Sum() != want {
		t.Errorf("got %s for %+v", tree.Sum(), tree.Entries())
	}
}

func TestMainFileIsNormalised(t *testing.T) {
	for _, file := range []File{{Path: "skill.md", Data: []byte("é")}, {Path: MainFile, Data: []byte("\ufeffé")}, {Path: MainFile, Data: []byte("\xff\xfe\xe9\x00")}} {
		if got := must(NewTree([]File{file})); got.Sum() != treeOf("é").Sum() {
			t.Errorf("%q became %q", file.Data, got.Files()[0].Data)
		}
	}
	if other, _ := treeOf("", File{Path: "a.csv", Data: []byte("\ufeffa\r\n")}).File("a.csv"); string(other.Data) != "\ufeffa\r\n" {
		t.Errorf("another file became %q", other.Data)
	}
	if _, err := NewTree([]File{{Path: "pdf/" + MainFile}}); !errors.Is(err, ErrNoSkill) {
		t.Errorf("got %v", err)
	}
}

func TestNames(t *testing.T) {
	for text, want := range map[string]string{
		"\tpdf\n": "pdf pdf", "ｐｄｆ": "pdf pdf", "QA_Index": "QA_Index qa_index", "技能": "技能 xn--2quq29d", "a.b": "a.b a.b",
		"": "", ".hidden": "", "..": "", "a/b": "", "a／b": "", `a\b`: "", "nul": "", "a:b": "", "a\nb": "", "a.": "",
	} {
		name, err := ParseName(text)
		if got := string(name) + " " + name.Repository(); (err == nil) != (want != "") || err == nil && got != want {
			t.Errorf("ParseName(%q) = %q, %v", text, got, err)
		}
	}
	if name := must(ParseName("\u02dcx")); name != "\u0303x" {
		t.Errorf("a name that opens with a lone accent is %q", name)
	}
	seen := map[string]bool{}
	for _, name := range []Name{"a-b", "a b", "a  b", "a+b", "-a-b", "+", "++", "é é"} {
		if repository := name.Repository(); seen[repository] || !repositoryElement().MatchString(repository) {
			t.Errorf("%q is kept in %q", name, repository)
		}
		seen[name.Repository()] = true
	}
}
