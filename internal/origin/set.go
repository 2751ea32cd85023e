package origin

import (
	"context"
	"sync"
	"time"

	"skillpkg/internal/cache"
	"skillpkg/internal/source"
	"skillpkg/lockfile"
	"skillpkg/registry"
	"skillpkg/skill"
)

// KindOf returns the rules of a source. It is the only switch on a source's kind.
func KindOf(from skill.Source) Kind {
	switch form := from.Kind(); form {
	case skill.Git:
		return gitKind{}
	case skill.Path:
		return pathKind{}
	case skill.Site, skill.Download:
		return siteKind{}
	default:
		// A short reference stands for a repository until it is expanded.
		return ociKind{form}
	}
}

// Config is what origins need from the outside.
type Config struct {
	// Dir is the folder from which the paths of sources start.
	Dir      string
	Cache    cache.Cache
	Registry *registry.Client
	Network  Network
	// Allow refuses the sources that the user has ruled out.
	Allow func(skill.Source) error
	// Judge says whose recalls count.
	Judge Judge
	// Folders opens the folders and zips on this machine.
	Folders *source.Folders
	// Touch is called before anything is fetched into the cache.
	Touch func(context.Context)

	Log, Warn func(message string)
	// Fetching, if set, hears that files are about to be asked of a git server.
	Fetching func()
	Progress func(stage string, done, total int)
}

// Network says how to reach what is not a registry.
type Network struct {
	Offline bool
	// Interactive lets git and ssh ask for passwords on the terminal.
	Interactive bool
	Environ     []string
	Timeout     time.Duration
	// PlainHTTP reports whether a host may be reached without TLS.
	PlainHTTP func(host string) bool
	// CAFiles names the certificates that the user trusts for a host.
	CAFiles func(host string) []string
}

// A Set holds the origins of one call. What they learn ends with it, so that
// the next call sees what has changed upstream.
type Set struct {
	config Config
	git    *source.Git
	// offline reads only what the cache has of a repository.
	offline *source.Git

	mu      sync.Mutex
	origins map[skill.Source]Origin
}

// NewSet contacts nobody. The caller must close the set.
func NewSet(config Config) *Set {
	offline := newGit(config)
	offline.Offline = true
	return &Set{config: config, git: newGit(config), offline: offline, origins: map[skill.Source]Origin{}}
}

// For is the only way to a source, and so the place where allowed-sources holds.
func (s *Set) For(ctx context.Context, from skill.Source) (Origin, error) {
	if err := s.config.Allow(from); err != nil {
		return nil, err
	}
	s.config.Touch(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.origins[from] == nil {
		s.origins[from] = KindOf(from).open(s, from)
	}
	return s.origins[from], nil
}

// Expect announces what is about to be read, so that one token can serve all the
// repositories of a registry, and one request all the folders of a commit.
func (s *Set) Expect(offers []Offer) {
	var repositories []skill.Source
	for _, offer := range offers {
		switch {
		case s.config.Allow(offer.Source) != nil:
		case TraitsOf(offer.Source).Artifacts:
			repositories = append(repositories, offer.Source)
		default:
			expectFolder(s.git, offer)
		}
	}
	s.config.Registry.OpenAll(repositories)
}

// Close ends the processes that the origins have started.
func (s *Set) Close() {
	s.git.Close()
	s.offline.Close()
}

// Cached lists the files and folders of the cache that an entry needs.
func Cached(store cache.Cache, entry lockfile.Entry) []string {
	return KindOf(entry.Source).cached(store, entry)
}
