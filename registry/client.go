// Package registry stores and fetches skills as OCI artifacts, in remote
// registries and in OCI image layouts on disk.
//
// Whatever it returns has been checked against its digest. Whether to trust
// that digest is for the verify package to say.
package registry

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"skillpkg/internal/confine"
	"skillpkg/skill"
)

// Options configure a [Client]. The zero value works for public registries.
type Options struct {
	// Dir is the folder from which the paths of layouts start.
	Dir string
	// LocalDir holds the layouts of the "local" registry.
	LocalDir string
	// Cache, if set, keeps whatever is fetched by digest. It may be a [FileCache].
	Cache Cache
	// CountList, if set, returns one more than it last did for the repository,
	// in any process. With it, a publisher is never served a tag list that the
	// registry cached for one of its own recent runs.
	CountList func(ctx context.Context, repository string) uint32
	// Offline makes every request to a remote registry fail with ErrOffline.
	Offline bool
	// Hosts says how to reach each host; the key "" applies to all of them.
	Hosts map[string]Host
	// Mirrors maps a namespace to the one that is read in its place.
	Mirrors map[skill.Namespace]skill.Namespace
	// Timeout is how long a connection may be silent. Zero means 30 seconds.
	Timeout time.Duration
	// DockerConfig is the path of Docker's config.json, which holds or names
	// the credentials. If it is empty, none are used.
	DockerConfig string
	// AuthFiles are the paths of podman's auth.json. The first that knows a registry
	// is tried after Docker's credential. They are never written.
	AuthFiles []string
	// GitHubToken is offered to ghcr.io, and to no other host.
	GitHubToken string
	// Credentials, if set, is asked once for each host that wants a credential,
	// and what it returns is tried first. The zero Credential means none.
	Credentials func(host string) (Credential, error)
	// Transport, if set, carries every request. It takes the place of the proxy
	// settings, the CA files and Timeout; retries and the log stay.
	Transport http.RoundTripper
	// Warn, if set, receives what the user should know about a request that
	// succeeded or is being retried. Log receives a line for every request.
	Warn, Log func(message string)

	// backoff gives the pause before a request is repeated. Tests shorten it.
	backoff func(attempt int) time.Duration
}

// A Host says how to reach a registry.
type Host struct {
	// PlainHTTP is needed for any host but loopback that has no TLS.
	PlainHTTP bool
	// CAFile names PEM certificates to trust beside the system's.
	CAFile string
}

// A Cache keeps blobs and manifests. Blob must check what it returns.
type Cache interface {
	Blob(digest string) ([]byte, bool)
	PutBlob(digest string, data []byte) error
}

// A Client opens repositories, and shares connections and tokens among them.
// It is safe for concurrent use.
type Client struct {
	options Options
	files   FileCache

	mu    sync.Mutex
	hosts map[string]*host
}

// New returns a client. It reads no file and opens no connection.
func New(options Options) *Client {
	for _, report := range []*func(string){&options.Warn, &options.Log} {
		if *report == nil {
			*report = func(string) {}
		}
	}
	if options.Timeout == 0 {
		options.Timeout = defaultTimeout
	}
	if options.CountList == nil {
		options.CountList = countInMemory()
	}
	if options.backoff == nil {
		options.backoff = backoff
	}
	files, _ := options.Cache.(FileCache)
	return &Client{options: options, files: files, hosts: map[string]*host{}}
}

// Repository opens source for reading, through its mirror if it has one.
func (c *Client) Repository(source skill.Source) *Repository {
	label, mirror := string(source), c.Mirrored(source)
	if mirror != source {
		label += fmt.Sprintf(" (through the mirror %s)", mirror)
	}
	return &Repository{source: source, label: label, store: c.store(mirror, reading), cache: c.options.Cache, files: c.files}
}

// OpenAll is [Client.Repository] for several sources. Those of one host are
// then read with one token, however they are opened later.
func (c *Client) OpenAll(sources []skill.Source) []*Repository {
	return openTogether(sources, c.Repository)
}

// Destinations is [Client.Destination] for several sources, which then share tokens.
func (c *Client) Destinations(sources []skill.Source) []*Repository {
	return openTogether(sources, c.Destination)
}

func openTogether(sources []skill.Source, open func(skill.Source) *Repository) []*Repository {
	repositories := make([]*Repository, len(sources))
	for i, source := range sources {
		repositories[i] = open(source)
		if remote, ok := repositories[i].store.(*remoteStore); ok {
			remote.host.batches.expect(remote.scope())
		}
	}
	return repositories
}

// Destination opens source for publishing. It sees the registry itself, with
// neither mirror nor cache in between.
func (c *Client) Destination(source skill.Source) *Repository {
	return &Repository{source: source, label: string(source), store: c.store(source, publishing), files: c.files}
}

// Direct is like [Client.Destination], but only for reading. It never asks for
// the right to push, at which Quay creates the repository.
func (c *Client) Direct(source skill.Source) *Repository {
	return &Repository{source: source, label: string(source), store: c.store(source, readingDirectly), files: c.files}
}

// Mirrored returns where a source is read from: its mirror, or itself.
func (c *Client) Mirrored(source skill.Source) skill.Source {
	var longest skill.Namespace
	for namespace := range c.options.Mirrors {
		if namespace.Contains(source) && len(namespace) > len(longest) {
			longest = namespace
		}
	}
	if longest == "" {
		return source
	}
	return skill.Source(string(c.options.Mirrors[longest]) + strings.TrimPrefix(string(source), string(longest)))
}

// Reached reports whether a source costs no new connection: its registry has answered
// this client, or it is on this machine. It waits for that until ctx is done.
func (c *Client) Reached(ctx context.Context, source skill.Source) bool {
	if !source.IsOCI() {
		return false
	}
	remote, isRemote := c.store(c.Mirrored(source), reading).(*remoteStore)
	if !isRemote {
		return true
	}
	select {
	case <-remote.host.answered.opened:
	case <-ctx.Done():
	}
	// If both have happened, the answer counts.
	select {
	case <-remote.host.answered.opened:
		return true
	default:
		return false
	}
}

// A purpose is what a repository is opened for.
type purpose int

const (
	reading purpose = iota
	readingDirectly
	publishing
)

func (c *Client) store(source skill.Source, purpose purpose) store {
	switch source.Kind() {
	case skill.Local:
		return &layoutStore{dir: filepath.Join(c.options.LocalDir, source.Location())}
	case skill.Layout:
		return &layoutStore{dir: confine.From(c.options.Dir, source.Location())}
	}
	name, repository, _ := strings.Cut(string(source), "/")
	return &remoteStore{host: c.host(name), repository: repository, purpose: purpose}
}

func (c *Client) host(name string) *host {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.hosts[name] == nil {
		c.hosts[name] = newHost(name, &c.options)
	}
	return c.hosts[name]
}

func (c *Client) remoteHost(name string) (*host, error) {
	namespace, err := skill.ParseNamespace(name)
	if err != nil {
		return nil, err
	}
	if namespace.Join("x").Kind() != skill.Remote {
		return nil, fmt.Errorf("%s is on this machine, and has no credentials", namespace)
	}
	name, _, _ = strings.Cut(string(namespace), "/")
	return c.host(name), nil
}
