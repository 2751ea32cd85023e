package cache

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newCache(t *testing.T) Cache { return Cache{Dir: filepath.Join(t.TempDir(), "cache")} }

func TestDamagedBlobIsAMissUntilPutAgain(t *testing.T) {
	c, data := newCache(t), []byte("content")
	digest := Digest(data)
	if _, found := c.Blob(digest); found {
		t.Error("an empty cache has the blob")
	}
	for _, damage := range []string{"", "conten", "Content", "content!"} {
		check(t, c.PutBlob(digest, data))
		if got, found := c.Blob(digest); !found || string(got) != "content" {
			t.Errorf("the blob is %q, and found %t", got, found)
		}
		check(t, os.WriteFile(c.Path(Blobs, digest), []byte(damage), 0o600))
		if _, found := c.Blob(digest); found {
			t.Errorf("%q passes for the blob", damage)
		}
	}
}

func TestDamagedRecordIsAMissUntilStoredAgain(t *testing.T) {
	c := newCache(t)
	for _, damage := range []string{"", "\x00\x00", `{"a": 1`, `{"a": 1, "b": "2"}`, "[]", "null"} {
		check(t, Store(c, Artifacts, "key", map[string]int{"a": 1}))
		if record, found := Load[map[string]int](c, Artifacts, "key"); !found || record["a"] != 1 {
			t.Errorf("the record is %v, and found %t", record, found)
		}
		check(t, os.WriteFile(c.Path(Artifacts, "key"), []byte(damage), 0o600))
		if record, found := Load[map[string]int](c, Artifacts, "key"); found || record != nil {
			t.Errorf("%q is read as %v", damage, record)
		}
	}
}

func TestStoreLeavesAnEqualRecordAlone(t *testing.T) {
	c := newCache(t)
	store := func(record int) os.FileInfo {
		check(t, Store(c, Projects, "key", record))
		info, err := os.Stat(c.Path(Projects, "key"))
		check(t, err)
		return info
	}
	if first := store(1); !os.SameFile(first, store(1)) || os.SameFile(first, store(2)) {
		t.Error("the file is not replaced exactly when the record changes")
	}
}

func TestEveryKeyHasAFileOfItsOwn(t *testing.T) {
	c, seen := newCache(t), map[string]bool{}
	for _, key := range []string{"", "..", "../x", "sha256:", "sha256:ab", "sha256:../../x", Digest([]byte("other"))} {
		path := c.Path(Blobs, key)
		if seen[path] || filepath.Dir(path) != c.Folder(Blobs) || len(filepath.Base(path)) != 64 {
			t.Errorf("%q is kept at %s", key, path)
		}
		seen[path] = true
	}
}

func TestClean(t *testing.T) {
	c := newCache(t)
	in := func(path string) string { return filepath.Join(c.Dir, path) }
	stays := map[string]bool{
		c.Path(Blobs, "kept"): true, c.Path(Verdicts, "in a kept folder"): true, c.Path(Projects, "no content"): true,
		c.Path(Blobs, "unused"): false, filepath.Join(c.Path(Git, "repository"), "HEAD"): false, in("trees/.0a1b.tmp-CUTSHORT"): false,
		in("sigstore/trusted_root.json"): false, in("sigstore/tuf/root.json"): false, filepath.Join(c.Path(Git, "repository")+".new", "HEAD"): false,
		// The cache may have been pointed at a folder of the user's.
		in("git/project/main.go"): true, in("artifacts/report.pdf"): true, in("sigstore/README.md"): true, in("notes.txt"): true,
	}
	for path := range stays {
		check(t, os.MkdirAll(filepath.Dir(path), 0o777))
		check(t, os.WriteFile(path, []byte("x"), 0o666))
	}
	before := c.Size()
	freed, err := c.Clean(t.Context(), func() (map[string]bool, error) {
		return map[string]bool{c.Path(Blobs, "kept"): true, c.Folder(Verdicts): true}, nil
	}, nil)
	if check(t, err); before != 8 || freed != 6 || c.Size() != 2 {
		t.Errorf("of %d bytes, %d are freed and %d stay", before, freed, c.Size())
	}
	for path, want := range stays {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s should stay: %t", path, want)
		}
	}
}

func TestSweepLeavesACacheThatIsInUse(t *testing.T) {
	c := newCache(t)
	check(t, c.Write(Trees, "key", []byte("x")))
	check(t, os.Chtimes(c.Path(Trees, "key"), time.Time{}, time.Now().Add(-month-time.Minute)))
	release, err := c.Use(t.Context(), nil)
	check(t, err)
	if c.Sweep(t.Context(), nil); c.Size() != 1 {
		t.Error("content is dropped beside a user")
	}
	release()
	if c.Sweep(t.Context(), nil); c.Size() != 0 {
		t.Error("stale content stays")
	}
}

func TestAChoreThatCannotBeNotedIsNeverDue(t *testing.T) {
	c := newCache(t)
	if !c.Due("sweep") || c.Due("sweep") {
		t.Error("a chore is not due exactly once")
	}
	c = newCache(t)
	check(t, os.MkdirAll(c.Dir, 0o700))
	check(t, os.WriteFile(c.Folder(Chores), nil, 0o600))
	if c.Due("sweep") {
		t.Error("it would be due in every command")
	}
}

func TestCleanWaitsForUsers(t *testing.T) {
	c := newCache(t)
	check(t, c.Write(Trees, "key", []byte("x")))
	release, err := c.Use(t.Context(), nil)
	check(t, err)
	keepNothing := func() (map[string]bool, error) { return nil, nil }
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := c.Clean(ctx, keepNothing, cancel); !errors.Is(err, context.Canceled) || c.Size() != 1 {
		t.Errorf("beside a user the error is %v, and %d bytes stay", err, c.Size())
	}
	if freed, err := c.Clean(t.Context(), keepNothing, release); err != nil || freed != 1 {
		t.Errorf("afterwards %d bytes are freed, and the error is %v", freed, err)
	}
}
