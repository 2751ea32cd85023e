package install_test

import (
	"path/filepath"
	"testing"

	"skillpkg/internal/confine"
)

func TestAFolderIsReadWithTheCallersGitSettings(t *testing.T) {
	f := newFixture(t)
	f.skill("project/vendor/pdf", "one", "")
	f.write("project/vendor/pdf/diary.txt", "private\n")
	f.write("home/.config/git/ignore", "diary.txt\n")
	f.git("init", "-q", "project")
	f.sync(f.open(f.options()), f.adding("./vendor/pdf"))
	installed := filepath.Join(f.dir, ".claude", "skills", "pdf")
	if !confine.Exists(filepath.Join(installed, "SKILL.md")) || confine.Exists(filepath.Join(installed, "diary.txt")) {
		t.Error("the skill was not installed without the file that this user's git ignores")
	}
}
