// Package install makes a project's skills directories match its manifest.
//
// [Project.Plan] resolves the manifest into a lock, and fetches, verifies,
// validates and scans every skill; it writes only to the cache. [Plan.Apply]
// then changes the directories, the manifest and the lock in one transaction,
// and uses no network. [Project.Sync] does both.
//
// Errors and warnings state facts. What to do about them is for the caller to
// say, from their types and kinds.
package install

import (
	"cmp"
	"context"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"skillpkg/install/internal/target"
	"skillpkg/internal/atomicfs"
	"skillpkg/internal/cache"
	"skillpkg/internal/confine"
	"skillpkg/lockfile"
	"skillpkg/registry"
	"skillpkg/skill"
	"skillpkg/verify"
)

// Options say where a project is and how to reach the world. The zero value is
// the project around the working directory, with the user's own settings.
type Options struct {
	// Dir is where the search for the manifest starts, and where relative
	// paths in a [Request] start.
	Dir string
	// Here takes Dir itself for the project, without searching upwards.
	Here bool
	// Global opens the user's own manifest instead.
	Global bool
	// Environ is the environment, as "KEY=value". Nil means the process's.
	Environ []string
	// Policy is the file of an organisation's policy, as SKILLPKG_POLICY names one.
	Policy string

	// Registry overrides the default registry, by namespace or by name.
	Registry string
	Offline  bool
	// PlainHTTP and CAFile apply to every registry.
	PlainHTTP bool
	CAFile    string
	// Timeout is how long a connection may be silent. Zero means 30 seconds.
	Timeout time.Duration
	// Transport, if set, carries the requests to registries and sites.
	Transport http.RoundTripper
	// Credentials, if set, is asked for a host's credential before Docker's are.
	Credentials func(host string) (registry.Credential, error)
	// BypassMirror reads from upstream whatever the user mirrors in this
	// namespace, so that the mirror can be filled.
	BypassMirror skill.Namespace
	// TrustedRoot and SigningConfig are the files of a private Sigstore.
	TrustedRoot, SigningConfig string

	// Interactive lets git and ssh ask for passwords on the terminal.
	Interactive bool

	// Warn receives what the user should hear at once, such as a wait for a
	// lock, and Log a line per request. Progress counts the skills of a stage.
	// Each may be nil, and is called from many goroutines.
	Warn, Log func(message string)
	Progress  func(stage string, done, total int)
}

// withDefaults fills in what the caller left out.
func (o Options) withDefaults() (Options, error) {
	if o.Warn == nil {
		o.Warn = func(string) {}
	}
	if o.Log == nil {
		o.Log = func(string) {}
	}
	if o.Progress == nil {
		o.Progress = func(string, int, int) {}
	}
	if o.Environ == nil {
		o.Environ = os.Environ()
	}
	dir, err := filepath.Abs(o.Dir)
	o.Dir = confine.Real(dir)
	return o, err
}

// A Project is a manifest, its lock and its skills directories. It is not safe
// for concurrent use, but several processes may work on one project.
type Project struct {
	options  Options
	place    place
	cache    cache.Cache
	registry *registry.Client
	sigstore *verify.Sigstore

	// settings are the last that could be read, or that were written.
	settings *snapshot

	cacheUse     sync.Once
	releaseCache func()
	// fault lets tests fail each step of a transaction.
	fault func(step string) error
}

// Open finds and reads a project's manifest. Where there is none, the project
// is an empty one in Options.Dir. Nothing is written.
func Open(options Options) (*Project, error) {
	options, err := options.withDefaults()
	if err != nil {
		return nil, err
	}
	env, err := readEnvironment(options.Environ)
	if err != nil {
		return nil, err
	}
	p := &Project{options: options, place: findPlace(options, env), cache: cache.Cache{Dir: env.cacheDir}}
	if err := p.refresh(); err != nil {
		return nil, err
	}
	p.registry, p.sigstore = p.connect(options.Offline)
	return p, nil
}

// refresh reads the settings again. If they cannot be read, the last ones stay.
func (p *Project) refresh() error {
	settings, err := readSnapshot(p.place, p.options.Policy)
	if err == nil {
		p.settings = settings
	}
	return err
}

func (p *Project) connect(offline bool) (*registry.Client, *verify.Sigstore) {
	options, env := p.options, p.place.env
	hosts := map[string]registry.Host{"": {PlainHTTP: options.PlainHTTP, CAFile: confine.From(options.Dir, options.CAFile)}}
	for name, host := range p.settings.user.Hosts {
		hosts[name] = registry.Host{PlainHTTP: host.PlainHTTP, CAFile: confine.From(env.configDir, env.expandHome(host.CAFile))}
	}
	client := registry.New(registry.Options{
		Dir: p.place.dir, LocalDir: filepath.Join(env.dataDir, "registry"), Offline: offline,
		Cache: p.cache, CountList: p.cache.Count,
		Hosts: hosts, Mirrors: p.mirrors(), Timeout: options.Timeout, Transport: options.Transport, Credentials: options.Credentials,
		DockerConfig: filepath.Join(cmp.Or(env.get("DOCKER_CONFIG"), filepath.Join(env.home, ".docker")), "config.json"),
		GitHubToken:  env.get("GITHUB_TOKEN"), Warn: options.Warn, Log: options.Log,
	})
	return client, &verify.Sigstore{
		TrustedRoot:   confine.From(options.Dir, cmp.Or(options.TrustedRoot, env.get("SKILLPKG_TRUSTED_ROOT"))),
		SigningConfig: confine.From(options.Dir, cmp.Or(options.SigningConfig, env.get("SKILLPKG_SIGNING_CONFIG"))),
		CacheDir:      p.cache.Dir, Offline: offline,
	}
}

func (p *Project) mirrors() map[skill.Namespace]skill.Namespace {
	mirrors := map[skill.Namespace]skill.Namespace{}
	for upstream, typed := range p.settings.user.Mirrors {
		mirror := p.place.rebased(skill.Source(typed), p.place.env.configDir)
		bypass := p.options.BypassMirror
		if bypass != "" && (bypass.Contains(mirror) || skill.Namespace(mirror).Contains(skill.Source(bypass))) {
			continue
		}
		mirrors[upstream] = skill.Namespace(mirror)
	}
	return mirrors
}

// useCache keeps the cache from being cleaned until the project is closed.
func (p *Project) useCache(ctx context.Context) {
	p.cacheUse.Do(func() {
		// A cache that cannot be locked cannot be cleaned by this user either.
		p.releaseCache, _ = p.cache.Use(ctx, func() { p.options.Warn("waiting for the cache to be cleaned") })
	})
}

// lock keeps other processes from changing the project. The lock in the cache
// also serves a folder that does not exist yet, and the lock on the folder also
// serves users with different caches. What a killed process left half done is
// finished first.
func (p *Project) lock(ctx context.Context) (release func(), err error) {
	waiting := sync.OnceFunc(func() { p.options.Warn("waiting for another skillpkg in this project") })
	releaseCache, err := p.cache.Lock(ctx, "project "+p.place.dir, waiting)
	if err != nil {
		return nil, err
	}
	releaseFolder, err := atomicfs.LockFolder(ctx, p.place.dir, waiting)
	if err != nil {
		releaseCache()
		return nil, err
	}
	release = func() {
		releaseFolder()
		releaseCache()
	}
	if err := target.Recover(p.place.journal(), p.place.bounds); err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// Close releases what the project holds.
func (p *Project) Close() {
	if p.releaseCache != nil {
		p.releaseCache()
	}
	p.cacheUse, p.releaseCache = sync.Once{}, nil
}

// Dir returns the folder of the manifest and the lock.
func (p *Project) Dir() string { return p.place.dir }

// CacheDir returns the folder of the user's cache.
func (p *Project) CacheDir() string { return p.cache.Dir }

// ManifestPath returns the path of the manifest, which may not exist.
func (p *Project) ManifestPath() string { return p.place.path(lockfile.ManifestName) }

// Exists reports whether the project has a manifest.
func (p *Project) Exists() bool { return p.settings.manifestData != nil }

// Manifest returns the manifest as it was last read or written.
func (p *Project) Manifest() *lockfile.Manifest { return p.settings.manifest }

// Local returns this person's own choices in the project, as they were last read.
func (p *Project) Local() *lockfile.Local { return p.settings.local }

// Registry returns the client, set up with the user's credentials and mirrors.
func (p *Project) Registry() *registry.Client { return p.registry }

// Sigstore returns the Sigstore instance that the options and environment name.
func (p *Project) Sigstore() *verify.Sigstore { return p.sigstore }

// Lock reads the lock. A project that wants no skill needs none, and then the
// lock is empty.
func (p *Project) Lock() (*lockfile.Lock, error) {
	stored, err := readLock(p.place, false)
	switch {
	case err != nil:
		return nil, err
	case stored.data == nil && len(p.settings.manifest.Skills) > 0:
		return nil, errNoLock()
	}
	return stored.lock, nil
}
