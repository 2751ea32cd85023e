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
		if url, revision := Provenance(t.Context(), filepath.Join(r.dir, folder)); url != wantURL || revision != wantRevision {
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

func TestWebAddress(t *testing.T) {
	for remote, want := range map[string]string{
		"https://me:token@example.com:8443/a/b.git/?key=1": "https://example.com:8443/a/b",
		"ssh://git@example.com:22/a/b.git":                 "https://example.com/a/b",
		"example.com:/a/b":                                 "https://example.com/a/b",
		"/srv/git/a":                                       "", "../a": "", "file:///srv/a": "", "file://host/a": "", `C:\a`: "", "": "",
	} {
		if got := webAddress(remote); got != want {
			t.Errorf("webAddress(%q) = %q", remote, got)
		}
	}
}
