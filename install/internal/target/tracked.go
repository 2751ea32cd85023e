package target

import (
	"context"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"skillpkg/internal/confine"
	"skillpkg/internal/git"
	"skillpkg/internal/slash"
)

// A gitView is what git says of the skills in one folder.
type gitView struct {
	git     *gitIndex
	ignores gitRules
}

// gitViews makes one view for each folder that is asked about.
func gitViews(ctx context.Context, environ []string) func(dir string) gitView {
	var mu sync.Mutex
	views := map[string]gitView{}
	return func(dir string) gitView {
		mu.Lock()
		defer mu.Unlock()
		if _, made := views[dir]; !made {
			views[dir] = gitView{newGitIndex(ctx, dir, environ), newGitRules(ctx, dir, environ)}
		}
		return views[dir]
	}
}

// A gitIndex says which paths below one folder git tracks. A tracked file came
// with a commit, so it is neither litter nor kept, whatever its name. Git runs
// at most once, and only when such a file is asked about.
type gitIndex struct {
	load func() (trackedPaths, error)
}

// trackedPaths are in lower case, since a commit's spelling need not be that of
// the disk on macOS and Windows.
type trackedPaths struct {
	files, folders map[string]bool
}

func newGitIndex(ctx context.Context, dir string, environ []string) *gitIndex {
	return &gitIndex{sync.OnceValues(func() (trackedPaths, error) { return listTracked(ctx, dir, environ) })}
}

// touches reports whether git tracks a slash-separated path, anything below it,
// or a submodule above it.
func (g *gitIndex) touches(name string) (bool, error) {
	tracked, err := g.load()
	name = strings.ToLower(name)
	return tracked.folders[name] || coveredBy(tracked.files, name), err
}

func listTracked(ctx context.Context, dir string, environ []string) (trackedPaths, error) {
	checkout, inCheckout := git.Find(dir)
	if !inCheckout {
		return trackedPaths{}, nil
	}
	prefix := strings.TrimPrefix(checkout.Inside+"/", "/")
	names, err := checkout.Tracked(ctx, environ, prefix)
	if err != nil {
		return trackedPaths{}, err
	}
	tracked := trackedPaths{files: map[string]bool{}, folders: map[string]bool{}}
	prefix = strings.ToLower(prefix)
	for _, listed := range names {
		name, below := strings.CutPrefix(strings.ToLower(listed), prefix)
		// In a skill's own place git tracks a submodule, or a link. Nothing in the
		// folder that has replaced a link came with a commit.
		wasLink := !strings.Contains(name, "/") && !confine.Exists(filepath.Join(checkout.Top, listed, ".git"))
		if below && name != "" && !wasLink {
			tracked.files[name] = true
			slash.AddFolders(tracked.folders, name)
		}
	}
	return tracked, nil
}

// coveredBy reports whether a set holds a slash-separated path, or a folder above it.
func coveredBy(set map[string]bool, name string) bool {
	for ; name != "." && name != "/"; name = path.Dir(name) {
		if set[name] {
			return true
		}
	}
	return false
}
