package verify

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/tuf"
	"github.com/theupdateframework/go-tuf/v2/metadata/fetcher"

	"skillpkg/internal/atomicfs"
)

const (
	rootTarget          = "trusted_root.json"
	signingConfigTarget = "signing_config.v0.2.json"

	// maxRootAge is how long a key that Sigstore has withdrawn may still be
	// trusted here. Its own TUF timestamp lasts a week too.
	maxRootAge = 7 * 24 * time.Hour
	// updateTimeout bounds a whole TUF update, which is a dozen small requests.
	updateTimeout = time.Minute
)

// ErrNoRoot means that a keyless signature was met offline, before any was checked online.
var ErrNoRoot = errors.New("a keyless signature cannot be checked offline: Sigstore's trusted root is not in the cache")

// publicInstance is what one Sigstore has learned of the public instance.
type publicInstance struct {
	// mirror and tufRoot replace Sigstore's own in tests.
	mirror  string
	tufRoot []byte

	mu   sync.Mutex
	root *root.TrustedRoot
	// updated and err record the one update that is tried, so that a network
	// that is down costs one time-out and not one for each skill.
	updated bool
	err     error
}

func (s *Sigstore) cachePath(name string) string { return filepath.Join(s.CacheDir, "sigstore", name) }

// cachedPublicRoot reads our own copy of the root, since the TUF client refuses
// its cache once the metadata has expired, even with no network to renew it.
func (s *Sigstore) cachedPublicRoot() (*root.TrustedRoot, error) {
	s.public.mu.Lock()
	defer s.public.mu.Unlock()
	if s.public.root != nil {
		return s.public.root, nil
	}
	path := s.cachePath(rootTarget)
	info, err := os.Stat(path)
	if s.CacheDir == "" || err != nil || !s.Offline && time.Since(info.ModTime()).Abs() > maxRootAge {
		return nil, ErrNoRoot
	}
	data, err := os.ReadFile(path)
	if err == nil {
		s.public.root, err = parseRoot(data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s.public.root, nil
}

// currentPublicRoot returns the root as the TUF repository has it now.
func (s *Sigstore) currentPublicRoot(ctx context.Context) (*root.TrustedRoot, error) {
	s.public.mu.Lock()
	defer s.public.mu.Unlock()
	if !s.public.updated {
		trusted, err := s.updatePublicRoot(ctx)
		if err != nil && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		s.public.updated, s.public.err = true, err
		if err == nil {
			s.public.root = trusted
		}
	}
	return s.public.root, s.public.err
}

func (s *Sigstore) updatePublicRoot(ctx context.Context) (*root.TrustedRoot, error) {
	data, err := s.fetchTarget(ctx, rootTarget)
	if err != nil {
		return nil, fmt.Errorf("the trusted root of Sigstore could not be fetched: %w", err)
	}
	return parseRoot(data)
}

// fetchTarget updates the TUF metadata, and returns a file that it vouches for.
func (s *Sigstore) fetchTarget(ctx context.Context, name string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, updateTimeout)
	defer cancel()
	// A cache that cannot be written is done without.
	if s.CacheDir == "" || !s.canWriteCache() {
		return s.download(ctx, name, false)
	}
	// The TUF client writes its files with no thought of another process.
	release, err := atomicfs.Lock(ctx, s.cachePath("lock"), nil)
	if err != nil {
		return nil, err
	}
	defer release()
	data, err := s.download(ctx, name, true)
	if err != nil {
		return nil, err
	}
	path := s.cachePath(name)
	if err := os.WriteFile(path+".new", data, 0o600); err != nil {
		return nil, err
	}
	return data, os.Rename(path+".new", path)
}

func (s *Sigstore) canWriteCache() bool {
	if os.MkdirAll(s.cachePath(""), 0o700) != nil {
		return false
	}
	lock, err := os.OpenFile(s.cachePath("lock"), os.O_CREATE|os.O_WRONLY, 0o600)
	return err == nil && lock.Close() == nil
}

func (s *Sigstore) download(ctx context.Context, name string, cached bool) ([]byte, error) {
	download := fetcher.NewDefaultFetcher()
	download.SetHTTPClient(&http.Client{Transport: contextTransport{ctx}})
	options := &tuf.Options{
		RepositoryBaseURL: tuf.DefaultMirror, Root: tuf.DefaultRoot(), Fetcher: download,
		CachePath: s.cachePath("tuf"), DisableLocalCache: !cached,
	}
	if s.public.mirror != "" {
		options.RepositoryBaseURL, options.Root = s.public.mirror, s.public.tufRoot
	}
	client, err := tuf.New(options)
	if err != nil {
		return nil, err
	}
	return client.GetTarget(name)
}

// contextTransport lends a context to clients that make requests without one.
type contextTransport struct{ ctx context.Context }

func (t contextTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	return http.DefaultTransport.RoundTrip(request.WithContext(t.ctx))
}
