package source

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"skillpkg/internal/cache"
	"skillpkg/internal/git"
	"skillpkg/internal/git/remote"
	"skillpkg/internal/parallel"
	"skillpkg/skill"
)

// Git reads skills from repositories, through bare copies in the cache. In its
// lifetime it lists each repository once and fetches each commit once, so each
// command, or call of the library, needs one of its own. It is safe
// for concurrent use, and must not be copied.
type Git struct {
	Cache cache.Cache
	remote.Options
	// Progress, if set, hears how many of a fetch's objects have arrived.
	Progress func(stage string, done, total int)
	// Fetching, if set, is called before each request for objects.
	Fetching func()

	remotes  remote.Pool
	sets     parallel.Memo[pin, *Set]
	commits  parallel.Memo[pin, *objects]
	copies   parallel.Memo[string, *bare]
	writable parallel.Memo[struct{}, cache.Cache]

	mu      sync.Mutex
	readers []*objects
	// expected has the folders that [Git.Expect] was told of.
	expected map[skill.Source][]string
	// scratch stands in for a cache that cannot be written to.
	scratch string
}

type pin struct {
	source skill.Source
	commit string
}

func (g *Git) log(format string, args ...any) {
	if g.Log != nil {
		g.Log(fmt.Sprintf(format, args...))
	}
}

func (g *Git) progress(stage string, done, total int) {
	if g.Progress != nil {
		g.Progress(stage, done, total)
	}
}

// writableCache returns the cache, or a temporary one if that is read-only.
func (g *Git) writableCache(ctx context.Context) (cache.Cache, error) {
	return g.writable.Get(ctx, struct{}{}, func() (cache.Cache, error) {
		if canWrite(g.Cache.Folder(cache.Git)) && canWrite(g.Cache.Folder(cache.Locks)) {
			return g.Cache, nil
		}
		g.mu.Lock()
		defer g.mu.Unlock()
		var err error
		g.scratch, err = os.MkdirTemp("", "skillpkg-git-")
		return cache.Cache{Dir: g.scratch}, err
	})
}

func canWrite(dir string) bool {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return false
	}
	probe, err := os.MkdirTemp(dir, ".probe-")
	return err == nil && os.Remove(probe) == nil
}

// reach returns the means to talk to a repository.
func (g *Git) reach(ctx context.Context, source skill.Source) (*remote.Remote, error) {
	return g.remotes.Reach(ctx, source.Location(), g.Options)
}

// Expect says that the skills in these folders of a repository will be read,
// at whichever commit, so that one request can bring all their files.
func (g *Git) Expect(source skill.Source, folders ...string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.expected == nil {
		g.expected = map[skill.Source][]string{}
	}
	g.expected[source] = append(g.expected[source], folders...)
}

// Open returns the skills of a commit, given in full, of which there may be
// none. It uses no network for what was fetched before. The set can be read until
// [Git.Close], or until the context of the latest Open of that commit ends.
func (g *Git) Open(ctx context.Context, source skill.Source, commit string) (*Set, error) {
	files, err := g.objectsOf(ctx, source, commit)
	if err != nil {
		return nil, err
	}
	return g.sets.Get(ctx, pin{source, commit}, func() (*Set, error) {
		set, err := newSet(files, ctx.Err)
		if errors.As(err, new(*repositoryError)) {
			return nil, err
		}
		if err != nil {
			return nil, fmt.Errorf("%s at %.12s: %w", shown(source), commit, err)
		}
		files.announced = func() []*Found { return g.expectedIn(set, source) }
		return set, nil
	})
}

func (g *Git) expectedIn(set *Set, source skill.Source) (skills []*Found) {
	g.mu.Lock()
	folders := slices.Clone(g.expected[source])
	g.mu.Unlock()
	for _, folder := range folders {
		// A folder that is gone is reported when its skill is asked for.
		if found, _ := set.lookUp(folder); found != nil {
			skills = append(skills, found)
		}
	}
	return skills
}

func (g *Git) objectsOf(ctx context.Context, source skill.Source, commit string) (*objects, error) {
	files, err := g.commits.Get(ctx, pin{source, commit}, func() (*objects, error) {
		one, err := g.obtain(ctx, source, commit)
		if err != nil {
			return nil, err
		}
		files, err := one.open(ctx, commit)
		g.mu.Lock()
		defer g.mu.Unlock()
		g.readers = append(g.readers, files)
		return files, err
	})
	if err != nil {
		return nil, err
	}
	files.within(ctx)
	return files, nil
}

// Close ends the processes that read commits, and its own conversations.
func (g *Git) Close() {
	g.mu.Lock()
	readers, scratch := g.readers, g.scratch
	g.readers, g.scratch = nil, ""
	g.mu.Unlock()
	for _, files := range readers {
		files.close()
	}
	g.remotes.Close()
	if scratch != "" {
		_ = os.RemoveAll(scratch)
	}
}

func shown(source skill.Source) string {
	if address := source.Location(); strings.HasPrefix(address, "http") {
		return git.WithoutCredentials(address)
	}
	return source.Location()
}
