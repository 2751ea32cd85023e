// Package projecttest gives the phases' tests a project's state from text.
package projecttest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"skillpkg/install/internal/project"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// State reads a project with a manifest, a lock of the entries, and this person's file.
func State(t *testing.T, manifest, local string, entries ...lockfile.Entry) *project.State {
	t.Helper()
	dir := t.TempDir()
	files := map[string]string{lockfile.ManifestName: manifest, lockfile.LocalName: local, lockfile.LockName: string(Lock(entries...).Bytes())}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	home := t.TempDir()
	place, err := project.Find(project.Search{From: dir, Here: true, Environ: []string{"HOME=" + home, "USERPROFILE=" + home}})
	if err != nil {
		t.Fatal(err)
	}
	state, err := place.Read()
	if err != nil {
		t.Fatal(err)
	}
	return state
}

// Lock holds the entries.
func Lock(entries ...lockfile.Entry) *lockfile.Lock {
	lock := project.EmptyLock()
	for _, entry := range entries {
		lock.Skills[entry.Name] = entry
	}
	return lock
}

// Release is an entry from registry.example/acme.
func Release(name skill.Name, version string, requires ...string) lockfile.Entry {
	digest := "sha256:" + strings.Repeat("0", 64)
	parsed, _ := skill.ParseVersion(version)
	return lockfile.Entry{
		Name: name, Source: "registry.example/acme/" + skill.Source(name), Version: parsed, Digest: digest, Tree: skill.Sum(digest), Requires: requires,
	}
}

// Set is a collection of the members.
func Set(name skill.Name, members ...string) lockfile.Entry {
	entry := Release(name, "1.0.0", members...)
	entry.Collection, entry.Tree = true, ""
	return entry
}
