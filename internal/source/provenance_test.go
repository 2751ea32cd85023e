package source

import (
	"os"
	"path/filepath"
	"testing"
)

func TestProvenance(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_DIR", t.TempDir())
	r := newRepo(t)
	want := func(folder, wantURL, wantRevision string) {
		t.Helper()
		if url, revision := new(Folders).Provenance(t.Context(), filepath.Join(r.dir, folder)); url != wantURL || revision != wantRevision {
			t.Errorf("%q: got %q at %q", folder, url, revision)
		}
	}
	want("", "", "")
	commit := r.commit(layout{"a/SKILL.md": "x", "b/SKILL.md": "x", "c/SKILL.md": "x", ".gitignore": "ignored", ".gitattributes": "* filter=mark"})
	want("a", "", commit)

	const origin = "https://example.com/acme/skills"
	r.git("remote", "add", "origin", "git@example.com:acme/skills.git")
	layout{"b/SKILL.md": "edited", "c/new": "", "ignored/SKILL.md": ""}.writeTo(t, r.dir)
	want("a", origin, commit)
	for _, folder := range []string{"", "b", "c", "ignored"} {
		want(folder, origin, "")
	}
	want("..", "", "")

	mark := filepath.Join(t.TempDir(), "ran")
	r.git("config", "filter.mark.clean", "tee "+filepath.ToSlash(mark))
	layout{"a/SKILL.md": "x"}.writeTo(t, r.dir)
	want("a", origin, "")
	if _, err := os.Stat(mark); err == nil {
		t.Error("the repository's filter ran")
	}
}

func TestProvenanceAsksGitOncePerCheckout(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	r := newRepo(t)
	commit := r.commit(layout{"a/SKILL.md": "x", "deep/b/SKILL.md": "x", "deep/c/SKILL.md": "x"})
	layout{"deep/c/new/file": ""}.writeTo(t, r.dir)
	var folders Folders
	folders.Provenance(t.Context(), filepath.Join(r.dir, "a"))
	t.Setenv("PATH", "")
	for folder, want := range map[string]string{"a": commit, "deep/b": commit, "deep/c": ""} {
		if _, got := folders.Provenance(t.Context(), filepath.Join(r.dir, folder)); got != want {
			t.Errorf("without git, %s is at %q", folder, got)
		}
	}
}

func TestProvenanceUndoesAbbreviations(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	ssh := layout{"ssh*": "#!/bin/sh\ncase $3 in work) echo hostname ssh.github.com;; git.example.com) echo hostname 10.0.0.1;; *) echo hostname $3;; esac\n"}.folder(t)
	t.Setenv("PATH", ssh+string(os.PathListSeparator)+os.Getenv("PATH"))
	r := newRepo(t)
	r.git("config", "url.https://example.com/.insteadOf", "ex:")
	for origin, want := range map[string]string{
		"git@work:acme/skills.git": "https://github.com/acme/skills", "git@git.example.com:a/b": "https://git.example.com/a/b",
		"ex:a/b": "https://example.com/a/b", "unknown:a/b": "",
	} {
		r.git("config", "remote.origin.url", origin)
		if got, _ := new(Folders).Provenance(t.Context(), r.dir); got != want {
			t.Errorf("%s: got %q, want %q", origin, got, want)
		}
	}
}

func TestProvenanceOfAnotherUsersCheckout(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	r := newRepo(t)
	commit := r.commit(layout{"a/SKILL.md": "x"})
	for _, name := range []string{"", ".git"} {
		if err := os.Chown(filepath.Join(r.dir, name), 12345, 12345); err != nil {
			t.Skip("needs root:", err)
		}
	}
	if _, revision := new(Folders).Provenance(t.Context(), filepath.Join(r.dir, "a")); revision != "" {
		t.Error("a repository that another user put above the folder was believed")
	}
	must(0, os.Chown(filepath.Join(r.dir, "a"), 12345, 12345))
	if _, revision := new(Folders).Provenance(t.Context(), filepath.Join(r.dir, "a")); revision != commit {
		t.Errorf("got %q", revision)
	}
}
