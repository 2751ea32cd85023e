package source

import (
	"context"
	"os"
	"path/filepath"

	"skillpkg/internal/confine"
	"skillpkg/internal/environ"
	"skillpkg/internal/git"
)

// A checkout is the git work tree that holds a folder.
type checkout struct {
	// Where there is none, its top is the folder itself.
	git.Checkout
	exists bool
	// holdsHome keeps links from leading around in it. Its ignore rules still count.
	holdsHome bool
	environ   []string
}

// checkout finds the work tree without running git. A home folder that keeps
// its settings in git is not one: all the user's secrets lie there, unignored.
func (f *Found) checkout() checkout {
	var variables []string
	if folder, onDisk := f.files.(disk); onDisk {
		variables = folder.Environ
	}
	dir := confine.Real(f.Dir)
	homeDir, _ := environ.Home(variables)
	home, _ := os.Stat(homeDir)
	found, exists := git.Find(dir)
	top, err := os.Stat(found.Top)
	if !exists || err != nil || os.SameFile(top, home) || found.Top == filepath.Dir(found.Top) {
		return checkout{Checkout: git.Checkout{Top: dir}, environ: variables}
	}
	return checkout{found, true, found.HoldsHome(homeDir), variables}
}

// git returns a runner that only reads, and takes paths as they are written.
func (c checkout) git() git.Runner { return c.Git(c.environ).With("--literal-pathspecs") }

// unignored returns the files at or below a path that git tracks or would track.
// Where git cannot say, there are none.
func (c checkout) unignored(name string) []string {
	listing, _ := c.git().Run(context.Background(), "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", name)
	return git.Records(listing)
}
