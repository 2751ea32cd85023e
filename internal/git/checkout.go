package git

import (
	"context"
	"path"
	"path/filepath"

	"skillpkg/internal/confine"
)

// A Checkout is the work tree that holds a folder.
type Checkout struct {
	Top string
	// Inside is the slash path of the folder below Top, and empty for Top itself.
	Inside string
}

// IsTop reports whether a folder is the top of a clone, a worktree or a submodule.
func IsTop(dir string) bool { return confine.Exists(filepath.Join(dir, ".git")) }

// Find returns the nearest checkout at or above an absolute path, which need not
// exist. It runs no git, and resolves no links.
func Find(dir string) (checkout Checkout, found bool) {
	dir = filepath.Clean(dir)
	top := dir
	for !IsTop(top) {
		if top == filepath.Dir(top) {
			return Checkout{}, false
		}
		top = filepath.Dir(top)
	}
	return Checkout{Top: top, Inside: below(top, dir)}, true
}

// HoldsHome reports whether the user's own files lie in the checkout. Nothing
// that a project or a skill supplies may then lead around in it.
func (c Checkout) HoldsHome(home string) bool {
	return c.Top == filepath.Dir(c.Top) || confine.Within(c.Top, confine.Real(home))
}

// Git returns a runner at the top of the checkout, which takes no optional lock and
// reaches no remote. A nil environ is the process's own.
func (c Checkout) Git(environ []string) Runner {
	runner := Runner{Env: environ}.With("-C", c.Top, "-c", "safe.bareRepository=explicit")
	runner = runner.Setting("GIT_OPTIONAL_LOCKS=0", "GIT_ALLOW_PROTOCOL=none")
	// Git distrusts another user's repository, as a job in a container has one,
	// because it may have been planted above the folder. One that belongs to the
	// folder's own owner was not.
	gitDir := filepath.Join(c.Top, ".git")
	if sameOwner(gitDir, filepath.Join(c.Top, c.Inside)) {
		runner = runner.With("--git-dir", gitDir, "--work-tree", c.Top)
	}
	return runner
}

// Tracks reports whether git tracks the file at an absolute path that leads
// through no link. Environ is the environment for git.
func Tracks(ctx context.Context, environ []string, file string) (bool, error) {
	checkout, inCheckout := Find(filepath.Dir(file))
	if !inCheckout {
		return false, nil
	}
	names, err := checkout.Tracked(ctx, environ, path.Join(checkout.Inside, filepath.Base(file)))
	return len(names) > 0, err
}

// Tracked returns the tracked files at or below a path of the checkout.
func (c Checkout) Tracked(ctx context.Context, environ []string, name string) ([]string, error) {
	args := []string{"ls-files", "-z", "--cached"}
	if name != "" {
		args = append(args, "--", ":(icase,literal)"+name)
	}
	listing, err := c.Git(environ).Run(ctx, args...)
	if IsNoRepository(err) {
		return nil, nil
	}
	return Records(listing), err
}
