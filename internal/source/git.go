package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"skillpkg/internal/cache"
	"skillpkg/internal/parallel"
	"skillpkg/skill"
)

// ErrOffline reports that the network would have been needed.
var ErrOffline = errors.New("that needs the network, which is switched off")

// Git reads skills from repositories, through bare copies in the cache. In its
// lifetime it lists each repository once and fetches each commit once. It is
// safe for concurrent use, and must not be copied.
type Git struct {
	Cache cache.Cache
	// Offline allows only cached commits, and repositories on this machine.
	Offline bool
	// Interactive lets git and ssh ask for passwords on the terminal.
	Interactive bool
	// Env is git's whole environment; nil is this process's.
	Env []string
	// Timeout is how long an HTTP connection may be silent. Zero means 30 seconds.
	Timeout time.Duration
	// Log, if set, hears of each use of a remote and of each wait.
	Log func(string)

	remotes parallel.Memo[skill.Source, *remote]
	refs    parallel.Memo[skill.Source, refs]
	sets    parallel.Memo[pin, *Set]
	// histories holds the folders of the copies that have every commit.
	histories parallel.Memo[string, struct{}]

	mu      sync.Mutex
	readers []*objects
}

type pin struct {
	source skill.Source
	commit string
}

// A remote is a repository whose address was found acceptable.
type remote struct {
	address string
	// folder is where the repository lies, if it is on this machine.
	folder string
	git    runner
}

var fullCommit = lazyPattern(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

func (g *Git) log(format string, args ...any) {
	if g.Log != nil {
		g.Log(fmt.Sprintf(format, args...))
	}
}

// reach returns the means to talk to a repository.
func (g *Git) reach(ctx context.Context, source skill.Source) (*remote, error) {
	return g.remotes.Get(ctx, source, func() (*remote, error) {
		address := source.Location()
		if _, err := transportOf(address); err != nil {
			return nil, err
		}
		// Naming a repository that does not exist keeps git from taking the
		// configuration of the one that we were started in.
		git := runner{env: g.Env}.with("--git-dir", filepath.Join(g.Cache.Folder(cache.Git), "none"))
		// The user's url.insteadOf decides where the address really leads.
		actual, err := git.run(ctx, "ls-remote", "--get-url", "--", address)
		if err != nil {
			return nil, err
		}
		way, err := transportOf(actual)
		if err != nil {
			return nil, err
		}
		silence := max(cmp.Or(g.Timeout, 30*time.Second)/time.Second, 1)
		git = git.with("-c", "http.lowSpeedLimit=1", "-c", fmt.Sprintf("http.lowSpeedTime=%d", silence))
		found := &remote{address: address, git: git.allowing(way, g.Interactive)}
		if way == overFile {
			found.folder = localPath(actual)
		} else if g.Offline {
			return nil, ErrOffline
		}
		return found, nil
	})
}

// Open returns the skills of a commit, given in full. It uses no network if
// the commit was fetched before. The set can be read until [Git.Close].
func (g *Git) Open(ctx context.Context, source skill.Source, commit string) (*Set, error) {
	if !fullCommit().MatchString(commit) {
		return nil, fmt.Errorf("%q is not a full commit id", commit)
	}
	set, err := g.sets.Get(ctx, pin{source, commit}, func() (*Set, error) {
		git, err := g.copyOf(source, commit).obtain(ctx, commit)
		if err != nil {
			return nil, err
		}
		files := g.newObjects(git, commit)
		set, err := newSet(files)
		if err != nil {
			return nil, err
		}
		set.Commit = commit
		return set, nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s at %.12s: %w", shown(source), commit, err)
	}
	return set, nil
}

func (g *Git) newObjects(git runner, commit string) *objects {
	g.mu.Lock()
	defer g.mu.Unlock()
	files := &objects{git: git, commit: commit, trees: map[string][]entry{}}
	g.readers = append(g.readers, files)
	return files
}

// Close ends the processes that read commits.
func (g *Git) Close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, files := range g.readers {
		files.close()
	}
	g.readers = nil
}

func shown(source skill.Source) string {
	if address := source.Location(); strings.HasPrefix(address, "http") {
		return urlCredentials().ReplaceAllString(address, "://")
	}
	return source.Location()
}
