// Package install makes a project's skills directories match its manifest.
//
// [Project.Plan] resolves the manifest into a lock, and fetches, verifies,
// validates and scans every skill; it writes only to the cache. [Plan.Apply]
// then changes the directories, the manifest and the lock in one transaction,
// and uses no network. [Project.Sync] does both.
package install

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"skillpkg/internal/agent"
	"skillpkg/internal/cache"
	"skillpkg/internal/source"
	"skillpkg/lockfile"
	"skillpkg/registry"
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

	// Registry overrides the default registry, by namespace or by name.
	Registry string
	Offline  bool
	// PlainHTTP and CAFile apply to every registry.
	PlainHTTP bool
	CAFile    string
	// Timeout is how long a connection may be silent. Zero means 30 seconds.
	Timeout time.Duration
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

// A Project is a manifest, its lock and its skills directories. It is not safe
// for concurrent use, but several processes may work on one project.
type Project struct {
	options  Options
	env      environment
	dir      string
	cache    cache.Cache
	registry *registry.Client
	sigstore *verify.Sigstore
	git      *source.Git

	// manifestData is nil while the project has no manifest.
	manifestData   []byte
	manifest, user *lockfile.Manifest

	cacheUse     sync.Once
	releaseCache func()
	// fault lets tests fail each step of a transaction.
	fault func(step string) error
}

// Open finds and reads a project's manifest. Where there is none, the project
// is an empty one in Options.Dir. Nothing is written.
func Open(options Options) (*Project, error) {
	for _, report := range []*func(string){&options.Warn, &options.Log} {
		if *report == nil {
			*report = func(string) {}
		}
	}
	if options.Progress == nil {
		options.Progress = func(string, int, int) {}
	}
	if options.Environ == nil {
		options.Environ = os.Environ()
	}
	env, err := readEnvironment(options.Environ)
	if err != nil {
		return nil, err
	}
	if options.Dir, err = filepath.Abs(options.Dir); err != nil {
		return nil, err
	}
	options.Dir = realPath(options.Dir)
	p := &Project{options: options, env: env, dir: options.Dir, cache: cache.Cache{Dir: env.cacheDir}}
	switch {
	case options.Global:
		p.dir = env.configDir
	case !options.Here:
		p.dir = findProject(options.Dir)
	}
	if err := p.readManifests(); err != nil {
		return nil, err
	}
	p.connect()
	return p, nil
}

// findProject looks upwards for a manifest, as far as the repository's root.
func findProject(start string) string {
	for dir := start; ; dir = filepath.Dir(dir) {
		if exists(filepath.Join(dir, lockfile.ManifestName)) {
			return dir
		}
		if exists(filepath.Join(dir, ".git")) || dir == filepath.Dir(dir) {
			return start
		}
	}
}

func (p *Project) readManifests() error {
	userPath := filepath.Join(p.env.configDir, lockfile.ManifestName)
	data, err := readIfPresent(userPath)
	if err != nil {
		return err
	}
	if p.user, err = lockfile.ParseUserManifest(data); err != nil {
		return located(err, userPath)
	}
	if data, err = readIfPresent(p.ManifestPath()); err != nil {
		return err
	}
	if p.manifest == nil || !bytes.Equal(data, p.manifestData) {
		p.manifest, err = p.parseManifest(data)
	}
	p.manifestData = data
	return err
}

func (p *Project) parseManifest(data []byte) (*lockfile.Manifest, error) {
	if p.isGlobal() {
		return lockfile.ParseUserManifest(data)
	}
	return lockfile.ParseManifest(data)
}

// located makes a parse error name a file that is not in the project.
func located(err error, path string) error {
	if failure, ok := errors.AsType[*lockfile.ParseError](err); ok {
		failure.File = path
	}
	return err
}

func (p *Project) connect() {
	hosts := map[string]registry.Host{"": {PlainHTTP: p.options.PlainHTTP, CAFile: pathFrom(p.options.Dir, p.options.CAFile)}}
	for name, host := range p.user.Hosts {
		hosts[name] = registry.Host{PlainHTTP: host.PlainHTTP, CAFile: pathFrom(p.env.configDir, p.env.expandHome(host.CAFile))}
	}
	p.registry = registry.New(registry.Options{
		Dir: p.dir, LocalDir: filepath.Join(p.env.dataDir, "registry"), Cache: p.cache, Offline: p.options.Offline,
		Hosts: hosts, Mirrors: p.mirrors(), Timeout: p.options.Timeout,
		DockerConfig: filepath.Join(cmp.Or(p.env.get("DOCKER_CONFIG"), filepath.Join(p.env.home, ".docker")), "config.json"),
		GitHubToken:  p.env.get("GITHUB_TOKEN"), Warn: p.options.Warn, Log: p.options.Log,
	})
	p.sigstore = &verify.Sigstore{
		TrustedRoot:   pathFrom(p.options.Dir, cmp.Or(p.options.TrustedRoot, p.env.get("SKILLPKG_TRUSTED_ROOT"))),
		SigningConfig: pathFrom(p.options.Dir, cmp.Or(p.options.SigningConfig, p.env.get("SKILLPKG_SIGNING_CONFIG"))),
		CacheDir:      p.cache.Dir, Offline: p.options.Offline,
	}
	p.git = &source.Git{Cache: p.cache, Offline: p.options.Offline, Env: p.options.Environ, Interactive: p.options.Interactive, Timeout: p.options.Timeout, Log: p.options.Log}
}

// useCache keeps the cache from being cleaned until the project is closed.
func (p *Project) useCache(ctx context.Context) {
	p.cacheUse.Do(func() {
		// Whatever keeps the lock from being taken also fails the first write.
		p.releaseCache, _ = p.cache.Use(ctx, func() { p.options.Warn("waiting for the cache to be cleaned") })
	})
}

// Close releases what the project holds.
func (p *Project) Close() {
	p.git.Close()
	if p.releaseCache != nil {
		p.releaseCache()
	}
}

func (p *Project) isGlobal() bool { return p.dir == p.env.configDir }

// Dir returns the folder of the manifest and the lock.
func (p *Project) Dir() string { return p.dir }

// CacheDir returns the folder of the user's cache.
func (p *Project) CacheDir() string { return p.cache.Dir }

// ManifestPath returns the path of the manifest, which may not exist.
func (p *Project) ManifestPath() string { return filepath.Join(p.dir, lockfile.ManifestName) }

func (p *Project) lockPath() string { return filepath.Join(p.dir, lockfile.LockName) }

// Exists reports whether the project has a manifest.
func (p *Project) Exists() bool { return p.manifestData != nil }

// Manifest returns the manifest as it was last read or written.
func (p *Project) Manifest() *lockfile.Manifest { return p.manifest }

// Registry returns the client, set up with the user's credentials and mirrors.
func (p *Project) Registry() *registry.Client { return p.registry }

// Sigstore returns the Sigstore instance that the options and environment name.
func (p *Project) Sigstore() *verify.Sigstore { return p.sigstore }

// Lock reads the lock. A project that wants no skill needs none, and then the
// lock is empty.
func (p *Project) Lock() (*lockfile.Lock, error) {
	data, err := readIfPresent(p.lockPath())
	switch {
	case err != nil:
		return nil, err
	case data != nil:
		return lockfile.ParseLock(data)
	case len(p.manifest.Skills) > 0:
		return nil, errNoLock()
	}
	return emptyLock(), nil
}

func (p *Project) agentEnv() agent.Env { return agent.Env{Home: p.env.home, Getenv: p.env.get} }

// readIfPresent returns nil for a missing file, and never for an empty one.
func readIfPresent(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}
