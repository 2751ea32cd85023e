package check

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"skillpkg/install/internal/patch"
	"skillpkg/install/internal/project"
	"skillpkg/internal/confine"
	"skillpkg/internal/origin"
	"skillpkg/internal/parallel"
	"skillpkg/internal/source"
	"skillpkg/internal/trust"
	"skillpkg/lockfile"
	"skillpkg/registry"
	"skillpkg/skill"
	"skillpkg/verify"
)

// A World says how to reach sources.
type World struct {
	// Registry holds what the caller decides. The user's settings fill in the rest.
	Registry registry.Options
	// Host applies to every registry.
	Host                       registry.Host
	BypassMirror               skill.Namespace
	TrustedRoot, SigningConfig string
	// Interactive lets git and ssh ask for passwords on the terminal.
	Interactive bool
	Progress    func(stage string, done, total int)
}

// Counter reports a stage's progress each time that advance is called.
func (w World) Counter(stage string, total int) (advance func()) {
	var mu sync.Mutex
	done := 0
	w.Progress(stage, done, total)
	return func() {
		mu.Lock()
		defer mu.Unlock()
		done++
		w.Progress(stage, done, total)
	}
}

// A Store gives the files that entries pin, from the cache or else fetched and
// verified. It serves one call, is safe for concurrent use, and must be closed.
type Store struct {
	*Trees
	World    World
	Registry *registry.Client
	Verifier *trust.Verifier
	Origins  *origin.Set

	state     *project.State
	keeping   project.KeepChange
	embedders func() map[skill.Name]string
	editable  parallel.Memo[skill.Name, skill.Sum]
	// keepPatterns are those of each project that [Store.Kept] has asked, by its folder.
	keepPatterns parallel.Memo[string, map[string][]string]
	places       parallel.Memo[string, []project.Place]
	// working bounds how many skills are unpacked at once.
	working chan struct{}

	cacheUse     sync.Once
	releaseCache func()
}

// Open contacts nobody. It reads folders as if the keep patterns had changed already.
func Open(state *project.State, world World, consent Consent, keeping project.KeepChange) *Store {
	s := &Store{
		Trees: newTrees(state.Cache), World: world, Registry: world.client(state),
		state: state, keeping: keeping, working: make(chan struct{}, runtime.GOMAXPROCS(0)),
	}
	s.embedders = sync.OnceValue(func() map[skill.Name]string { return origin.Embedders(state.Locked()) })
	offline := world.Registry.Offline
	s.Verifier = &trust.Verifier{
		Policy: state.Policy, Cache: state.Cache, Offline: offline, AcceptSigner: consent.AcceptSigner, AllowUnsigned: consent.AllowUnsigned,
		Sigstore: &verify.Sigstore{
			TrustedRoot:   confine.From(state.WorkDir, cmp.Or(world.TrustedRoot, state.Env.Get("SKILLPKG_TRUSTED_ROOT"))),
			SigningConfig: confine.From(state.WorkDir, cmp.Or(world.SigningConfig, state.Env.Get("SKILLPKG_SIGNING_CONFIG"))),
			CacheDir:      state.Cache.Dir, Offline: offline,
		},
	}
	s.Origins = origin.NewSet(origin.Config{
		Dir: state.Dir, Cache: state.Cache, Registry: s.Registry, Allow: state.Policy.AllowSource, Judge: s.Verifier,
		Folders:  &source.Folders{Keep: s.Kept, Released: s.released(), Environ: state.Env.Environ},
		Fetching: warmScan,
		Touch:    s.UseCache, Log: world.Registry.Log, Warn: world.Registry.Warn, Progress: world.Progress,
		Network: origin.Network{
			Offline: offline, Interactive: world.Interactive, Environ: state.Env.Environ, Timeout: world.Registry.Timeout,
			PlainHTTP: func(host string) bool { return world.Host.PlainHTTP || state.User.Hosts[host].PlainHTTP },
			CAFiles: func(host string) []string {
				hosts := world.hosts(state)
				return slices.DeleteFunc([]string{hosts[""].CAFile, hosts[host].CAFile}, func(file string) bool { return file == "" })
			},
		},
	})
	return s
}

// hosts returns the settings of each host, and under "" those of all.
func (w World) hosts(state *project.State) map[string]registry.Host {
	env := state.Env
	hosts := map[string]registry.Host{"": {PlainHTTP: w.Host.PlainHTTP, CAFile: confine.From(state.WorkDir, w.Host.CAFile)}}
	for name, host := range state.User.Hosts {
		hosts[name] = registry.Host{PlainHTTP: host.PlainHTTP, CAFile: confine.From(env.ConfigDir, env.ExpandHome(host.CAFile))}
	}
	return hosts
}

func (w World) client(state *project.State) *registry.Client {
	options, env := w.Registry, state.Env
	options.Dir, options.LocalDir = state.Dir, filepath.Join(env.DataDir, "registry")
	options.Cache, options.CountList = state.Cache, state.Cache.Count
	options.DockerConfig = filepath.Join(cmp.Or(env.Get("DOCKER_CONFIG"), filepath.Join(env.Home, ".docker")), "config.json")
	options.AuthFiles = podmanFiles(env)
	options.GitHubToken = env.Get("GITHUB_TOKEN")
	options.Hosts = w.hosts(state)
	options.Mirrors = map[skill.Namespace]skill.Namespace{}
	for upstream, typed := range state.User.Mirrors {
		mirror := state.Rebased(skill.Source(typed), env.ConfigDir)
		overlaps := w.BypassMirror.Contains(mirror) || skill.Namespace(mirror).Contains(skill.Source(w.BypassMirror))
		if w.BypassMirror == "" || !overlaps {
			options.Mirrors[upstream] = skill.Namespace(mirror)
		}
	}
	return registry.New(options)
}

// podmanFiles returns where podman, buildah and skopeo look for credentials, in their order.
func podmanFiles(env project.Env) (files []string) {
	if named := env.Get("REGISTRY_AUTH_FILE"); named != "" {
		return []string{named}
	}
	for _, dir := range []string{env.Get("XDG_RUNTIME_DIR"), cmp.Or(env.Get("XDG_CONFIG_HOME"), filepath.Join(env.Home, ".config"))} {
		if dir != "" {
			files = append(files, filepath.Join(dir, "containers", "auth.json"))
		}
	}
	return files
}

// UseCache keeps the cache from being cleaned until the store is closed.
func (s *Store) UseCache(ctx context.Context) {
	s.cacheUse.Do(func() {
		// A cache that cannot be locked cannot be cleaned by this user either.
		s.releaseCache, _ = s.state.Cache.Use(ctx, func() { s.World.Registry.Warn("waiting for the cache to be cleaned") })
	})
}

// Close ends the processes that sources have started, and lets the cache be cleaned.
func (s *Store) Close() {
	s.Origins.Close()
	if s.releaseCache != nil {
		s.releaseCache()
	}
}

// Installed returns the files that a skills directory gets of an entry of the stored
// lock. They are bound by its hashes, and are neither validated nor scanned again.
func (s *Store) Installed(ctx context.Context, entry lockfile.Entry) (*skill.Tree, error) {
	sum, err := s.InstalledSum(ctx, entry)
	if tree, ok := s.Tree(sum); ok || err != nil {
		return tree, err
	}
	tree, err := s.Unpatched(ctx, entry)
	if err == nil && entry.Patch != "" {
		tree, err = s.state.ReadPatch(entry.Name).Apply(entry.Patch, tree)
	}
	if err != nil {
		return nil, err
	}
	return tree, cmp.Or(MatchAdapted(entry, tree), s.Put(entry, tree, entry.Tree))
}

// InstalledSum returns the hash of those files, which for an editable skill takes reading its folder.
func (s *Store) InstalledSum(ctx context.Context, entry lockfile.Entry) (skill.Sum, error) {
	if !entry.Editable {
		return entry.InstalledTree(), nil
	}
	return s.editable.Get(ctx, entry.Name, func() (skill.Sum, error) {
		if err := s.state.CheckSource(entry, s.state.Locked()); err != nil {
			return "", err
		}
		tree, err := s.Unpatched(ctx, entry)
		if err != nil {
			return "", err
		}
		s.Hold(tree)
		return tree.Sum(), nil
	})
}

// Unpatched returns what the patch of an entry of the stored lock applies to:
// upstream's files, under the name that they are installed as.
func (s *Store) Unpatched(ctx context.Context, entry lockfile.Entry) (*skill.Tree, error) {
	tree, cached := s.Tree(entry.Tree)
	if !cached {
		item := Item{Name: entry.Name, Entry: entry, embedder: s.embedders()[entry.Name]}
		err := s.fetch(ctx, &item, func(fetched *skill.Tree) error {
			tree = fetched
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return Renamed(tree, entry)
}

// CanRestore reports whether the locked files of an entry can still be had. A folder
// or a site may no longer have them.
func (s *Store) CanRestore(ctx context.Context, entry lockfile.Entry) bool {
	if origin.TraitsOf(entry.Source).Ranges {
		return true
	}
	_, err := s.Unpatched(ctx, entry)
	return err == nil
}

// Renamed returns upstream's files under the name that an entry installs them as.
func Renamed(upstream *skill.Tree, entry lockfile.Entry) (*skill.Tree, error) {
	if entry.RenamedFrom == "" {
		return upstream, nil
	}
	return patch.Rename(upstream, entry.Name)
}

// MatchAdapted refuses files that are not those which the lock gives an adapted skill.
func MatchAdapted(entry lockfile.Entry, tree *skill.Tree) error {
	if entry.AdaptedTree == "" || entry.AdaptedTree == tree.Sum() {
		return nil
	}
	return fmt.Errorf("%w: the lock gives the adapted tree hash %.19s, and the files have %.19s", origin.ErrMismatch, entry.AdaptedTree, tree.Sum())
}
