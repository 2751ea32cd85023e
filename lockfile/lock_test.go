package lockfile

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"skillpkg/skill"
)

func version1Lock() *Lock {
	lock := &Lock{Skills: map[skill.Name]Entry{}}
	for _, entry := range []Entry{
		{
			Name: "pdf", Source: "ghcr.io/acme/skills/pdf", Version: must(skill.ParseVersion("1.2.0+b.7")), Digest: digest("1"),
			Layers: []string{digest("2")}, Signatures: []string{digest("3")}, Tree: skill.Sum(digest("a")), Requires: []string{"ocr@^2"},
			Signer: Signer{
				Issuer: "https://token.actions.githubusercontent.com", Subject: "https://github.com/acme/skills/.github/workflows/push.yml@refs/tags/v1",
				Repository: "https://github.com/acme/skills", RepositoryID: "42",
			},
		},
		{Name: "office", Source: "quay.io/acme/office", Collection: true, Ref: "latest", Digest: digest("4"), Signer: Signer{Key: digest("5")}},
		{Name: "deploy", Source: "git+https://github.com/acme/skills", Ref: "main", Commit: strings.Repeat("c", 40), Path: "skills/deploy", Tree: skill.Sum(digest("b"))},
		{Name: "技能", Source: "./team/技能", Tree: skill.Sum(digest("d"))},
	} {
		lock.Skills[entry.Name] = entry
	}
	return lock
}

func TestLockVersion1(t *testing.T) {
	asVersion2 := bytes.Replace(golden(LockName), []byte("\nversion = 1\n"), []byte("\nversion = 2\n"), 1)
	if got := version1Lock().Bytes(); !bytes.Equal(got, asVersion2) {
		t.Errorf("wrote\n%s", got)
	}
	if got := must(ParseLock(golden(LockName))); !reflect.DeepEqual(got, version1Lock()) {
		t.Errorf("read %+v", got)
	}
}

func TestLockFaults(t *testing.T) {
	for _, c := range [][3]string{
		{"version = 1\n", "", "empty or damaged"},
		{"version = 1\n", "version = 3\nnew = true\n", "newer skillpkg"},
		{`name = "office"`, `name = "deploy"`, `:12: skill "deploy": it is listed twice`},
		{`name = "office"`, `name = "../x"`, "the name"},
		{`ref = "main"`, `branch = "main"`, `:7: unknown key "skill.branch"`},
		{"1.2.0+b.7", "one", "not a semantic version"},
		{"ghcr.io/acme/skills/pdf", "pdf", "not a full reference"},
		{"ghcr.io/acme/skills/pdf", "ghcr.io/acme/../evil/pdf", "cannot be part of a repository"},
		{`digest = "` + digest("1") + `"`, "", "a digest is given"},
		{strings.Repeat("c", 40), "ccccccc", "a full commit"},
		{`tree = "` + digest("d") + `"`, "", "a tree hash is given"},
		{digest("2"), "sha256:../x", "not a SHA-256 digest"},
		{digest("3"), "", "not a SHA-256 digest"},
		{"ocr@^2", "./ocr", "depends on the machine"},
	} {
		_, err := ParseLock([]byte(strings.Replace(string(golden(LockName)), c[0], c[1], 1)))
		wantError(t, err, c[2])
	}
	_, err := ParseLock(nil)
	wantError(t, err, "empty or damaged")
}

func TestParseConflict(t *testing.T) {
	conflicted := func(old, theirs string) []byte {
		text := string(golden(LockName))
		line := text[lineStart([]byte(text), strings.Index(text, old)):lineEnd([]byte(text), strings.Index(text, old))]
		return []byte(crlf(strings.Replace(text, line, "<<<<<<< HEAD\n"+line+"||||||| base\nx\n=======\n"+strings.Replace(line, old, theirs, 1)+">>>>>>> other\n", 1)))
	}
	ours, theirs, err := ParseConflict(conflicted("1.2.0+b.7", "1.3.0"))
	if err != nil || !reflect.DeepEqual(ours, version1Lock()) || theirs.Skills["pdf"].Version.String() != "1.3.0" {
		t.Errorf("got %+v, %+v, %v", ours, theirs, err)
	}
	for _, c := range [][3]string{
		{"refs/tags/v1", "refs/tags/v2", ""},
		{"push.yml", "other.yml", "different signers"},
		{"ghcr.io/acme/skills/pdf", "ghcr.io/other/pdf", "different sources"},
		{"1.2.0+b.7", "one", "one side cannot be read"},
	} {
		_, _, err := ParseConflict(conflicted(c[0], c[1]))
		if wantError(t, err, c[2]); err != nil && !errors.Is(err, ErrConflict) {
			t.Errorf("%v is no ErrConflict", err)
		}
	}
}

func TestSameSigner(t *testing.T) {
	if (Signer{Subject: "ci@a.example"}).Same(Signer{Subject: "ci@b.example"}) {
		t.Error("two e-mail addresses are one signer")
	}
}

func FuzzLock(f *testing.F) {
	f.Add(golden(LockName))
	f.Add([]byte("version = 1\n<<<<<<< a\n=======\n[[skill]]\n>>>>>>> b\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _, _ = ParseConflict(data)
		lock, err := ParseLock(data)
		if err != nil {
			return
		}
		if again, err := ParseLock(lock.Bytes()); err != nil || !bytes.Equal(again.Bytes(), lock.Bytes()) {
			t.Fatalf("%v\n%s", err, lock.Bytes())
		}
	})
}

func version2Lock() *Lock {
	commit := strings.Repeat("c", 40)
	lock := &Lock{Skills: map[skill.Name]Entry{}}
	for _, entry := range []Entry{
		{Name: "pdf", Source: "ghcr.io/acme/skills/pdf", Digest: digest("1"), Tree: skill.Sum(digest("a")), Patch: digest("2"), AdaptedTree: skill.Sum(digest("b"))},
		{Name: "kit-draw", Source: "git+https://github.com/acme/kit", Commit: commit, Tree: skill.Sum(digest("c")), RenamedFrom: "kit::draw", AdaptedTree: skill.Sum(digest("d"))},
		{Name: "notes", Source: "./notes", Editable: true},
		{Name: "cuda", Source: "git+https://github.com/acme/gpu", Commit: commit, Tree: skill.Sum(digest("e")), Signer: Signer{Certificate: digest("3"), Subject: "CN=Acme"}},
		{Name: "docs", Source: "site:https://docs.example.com", Path: "docs", URL: "https://cdn.example.com/docs.zip", Digest: digest("4"), Tree: skill.Sum(digest("f"))},
		{Name: "tool", Source: "https://example.com/tool.tar.gz", Digest: digest("5"), Tree: skill.Sum(digest("0"))},
	} {
		lock.Skills[entry.Name] = entry
	}
	return lock
}

func TestLockVersion2(t *testing.T) {
	stored := must(os.ReadFile(filepath.Join("testdata", "v2", LockName)))
	if got := version2Lock().Bytes(); !bytes.Equal(got, stored) {
		t.Errorf("wrote\n%s", got)
	}
	if got := must(ParseLock(stored)); !reflect.DeepEqual(got, version2Lock()) {
		t.Errorf("read %+v", got)
	}
	for _, c := range [][3]string{
		{`adapted-tree = "` + digest("b") + `"`, "", "an adapted-tree is given"},
		{`renamed-from = "kit::draw"`, "", "an adapted-tree is given"},
		{`digest = "` + digest("5") + `"`, "", "a digest is given"},
		{digest("2"), "x", "not a SHA-256 digest"},
		{"https://cdn.", "file://cdn.", "a url starts with"},
		{"https://cdn.", "https://token@cdn.", "holds no user"},
		{"editable = true", "", "a tree hash is given"},
		{"editable = true", "editable = true\npatch = '" + digest("2") + "'", "takes no patch"},
		{"editable = true", "editable = true\nurl = 'https://a.example'", "a url is given only"},
		{`name = "pdf"`, "name = 'pdf'\neditable = true", "only a skill in a folder"},
	} {
		_, err := ParseLock([]byte(strings.Replace(string(stored), c[0], c[1], 1)))
		wantError(t, err, c[2])
	}
}

func TestCloneSharesNothing(t *testing.T) {
	lock := version1Lock()
	clone := lock.Clone()
	pdf := clone.Skills["pdf"]
	pdf.Layers[0], pdf.Signatures[0], pdf.Requires[0] = "", "", ""
	delete(clone.Skills, "deploy")
	if !reflect.DeepEqual(lock, version1Lock()) {
		t.Errorf("the lock became %+v", lock)
	}
}
