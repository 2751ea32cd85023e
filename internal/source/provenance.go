package source

import (
	"cmp"
	"context"

	"skillpkg/internal/confine"
	"skillpkg/internal/git"
	"skillpkg/internal/git/remote"
	"skillpkg/internal/lazy"
)

// ownFilter finds a filter in a repository's own configuration, as
// `git config --null --show-scope --list` prints it.
var ownFilter = lazy.Pattern(`(^|\x00)(local|worktree)\x00filter\.[^\n]*\.(clean|process)\n`)

// A standing is what git says of a whole checkout. The zero value knows nothing.
type standing struct {
	url, head string
	// committed has the folders of the head, and changed the paths that differ from
	// it, with the folders above them. In both "" is the top.
	committed, changed map[string]bool
}

// Provenance returns the web address of the origin, and the commit, of the git
// work tree that holds an absolute folder. Each is "" when unknown, and the revision
// also when the folder differs from it. The address never holds credentials.
func (f *Folders) Provenance(ctx context.Context, dir string) (url, revision string) {
	checkout, found := git.Find(confine.Real(dir))
	if !found {
		return "", ""
	}
	known, _ := f.standings.Get(ctx, checkout.Top, func() (standing, error) {
		return standingOf(ctx, checkout.Git(nil)), ctx.Err()
	})
	if !known.committed[checkout.Inside] || known.changed[checkout.Inside] {
		return known.url, ""
	}
	return known.url, known.head
}

func standingOf(ctx context.Context, runner git.Runner) standing {
	if inside, _ := runner.Run(ctx, "rev-parse", "--is-inside-work-tree"); inside != "true" {
		return standing{}
	}
	known := standing{url: remote.OriginAddress(ctx, runner)}
	// Status runs filters, and the folder may be a stranger's with its .git.
	settings, err := runner.Run(ctx, "config", "--null", "--show-scope", "--list")
	if err != nil || ownFilter().MatchString(settings) {
		return known
	}
	head, headErr := runner.Run(ctx, "rev-parse", "HEAD")
	folders, foldersErr := runner.Run(ctx, "ls-tree", "-r", "-d", "-z", "--name-only", "HEAD")
	status, statusErr := runner.Run(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=dirty")
	if cmp.Or(headErr, foldersErr, statusErr) != nil {
		return known
	}
	var changes []string
	for _, record := range git.Records(status) {
		changes = append(changes, record[len("XY "):])
	}
	known.head, known.committed, known.changed = head, withFolders(git.Records(folders)), withFolders(changes)
	known.committed[""], known.changed[""] = true, len(changes) > 0
	return known
}
