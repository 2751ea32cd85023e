package install

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"skillpkg/internal/confine"
	"skillpkg/internal/origin"
	"skillpkg/internal/trust"
	"skillpkg/lockfile"
	"skillpkg/registry"
	"skillpkg/skill"
	"skillpkg/verify"
)

// A call is one call of the API. It makes the phases, and holds what they learn
// from the sources, which ends with it. No phase can reach it.
type call struct {
	project  *Project
	request  Request
	settings *snapshot
	old      storedLock
	// imported holds what another tool had pinned, in a call that takes over from it.
	imported map[skill.Name]importedPin

	verifier  *trust.Verifier
	origins   *origin.Set
	catalogue *catalogue
	age       *ageLimit
	trees     *treeStore
	checker   *checker
}

// begin starts a call from the settings as they were last read. It must be closed.
func (p *Project) begin(request Request, old storedLock) *call {
	return p.beginWith(request, old, p.registry, p.sigstore)
}

// beginOffline starts a call that uses no network, whatever the options say.
func (p *Project) beginOffline(request Request, old storedLock) *call {
	client, sigstore := p.connect(true)
	return p.beginWith(request, old, client, sigstore)
}

func (p *Project) beginWith(request Request, old storedLock, client *registry.Client, sigstore *verify.Sigstore) *call {
	options, offline := p.options, sigstore.Offline
	policy := p.settings.policy.WithProjectRules(slices.Concat(p.settings.manifest.Trust, request.Trust))
	if request.MinAge != nil {
		policy.Project.MinAge = *request.MinAge
		if *request.MinAge > p.settings.manifest.MinAge {
			policy.Project.File = "this command"
		}
	}
	c := &call{project: p, request: request, settings: p.settings, old: old, trees: newTreeStore(p.cache)}
	c.verifier = &trust.Verifier{
		Policy: policy, Sigstore: sigstore, Cache: p.cache, Offline: offline,
		AcceptSigner: request.AcceptSigner, AllowUnsigned: request.AllowUnsigned,
	}
	keep := editableKeep(p.place, p.settings, old.lock)
	c.origins = origin.NewSet(origin.Config{
		Keep: func(dir string) []string { return keep[confine.Real(dir)] },
		Dir:  p.place.dir, Cache: p.cache, Registry: client, Allow: policy.AllowSource, Judge: c.verifier,
		Touch: p.useCache, Log: options.Log, Progress: options.Progress,
		Network: origin.Network{
			Offline: offline, Interactive: options.Interactive, Environ: options.Environ, Timeout: options.Timeout,
			PlainHTTP: func(host string) bool { return options.PlainHTTP || c.settings.user.Hosts[host].PlainHTTP },
		},
	})
	c.catalogue = &catalogue{origins: c.origins, recalls: map[skill.Source]origin.Recall{}}
	c.age = &ageLimit{policy: policy, now: time.Now(), dateOf: c.dateOf, young: map[skill.Name][]youngRelease{}}
	c.checker = &checker{
		origins: c.origins, verifier: c.verifier, trees: c.trees, old: old.lock, sources: p.sourceBounds(old.lock),
		working: make(chan struct{}, runtime.GOMAXPROCS(0)), progress: options.counter,
	}
	return c
}

func (c *call) close() { c.origins.Close() }

// dateOf returns when an artifact was signed, or when any other source says
// that an entry was made.
func (c *call) dateOf(ctx context.Context, entry lockfile.Entry) (time.Time, error) {
	from, err := c.origins.For(ctx, entry.Source)
	if err != nil {
		return time.Time{}, err
	}
	if traitsOf(entry.Source).Artifacts {
		return c.verifier.SignedAt(ctx, from, entry.Source, entry.Digest)
	}
	return from.Date(ctx, upstreamOf(entry))
}

// counter reports a stage's progress each time that advance is called.
func (o Options) counter(stage string, total int) (advance func()) {
	var mu sync.Mutex
	done := 0
	o.Progress(stage, done, total)
	return func() {
		mu.Lock()
		defer mu.Unlock()
		done++
		o.Progress(stage, done, total)
	}
}

func (c *call) drafter(held names) drafter {
	return drafter{
		request: c.request, references: c.project.references(), directories: c.project.directories(c.request.Dirs),
		origins: c.origins, old: c.old.lock, held: held,
	}
}

func (c *call) resolver(d *draft, held names) resolver {
	c.checker.sources.named = append(c.checker.sources.named, namedFolders(c.project.place, c.request, d)...)
	return resolver{
		request: c.request, graph: newGraph(d, c.verifier.Policy), catalogue: c.catalogue, age: c.age,
		old: d.startingFrom(c.old, held), imported: c.imported, added: d.added, held: held, progress: c.project.options.Progress,
	}
}

func (c *call) vetter() vetter {
	v := vetter{policy: c.verifier.Policy, project: c.settings.manifest.Exceptions, allowed: c.request.AllowFindings, old: c.old.lock, trees: c.trees}
	v.options, v.allowHooks = c.settings.manifest.Options, c.request.AllowHooks
	if !c.project.place.isGlobal() {
		v.user = c.settings.user.Exceptions
	}
	return v
}

func (c *call) adapter(d *draft, lock *lockfile.Lock) adapter {
	return adapter{
		place: c.project.place, request: c.request, draft: d, old: c.old.lock, lock: lock, trees: c.trees, vetter: c.vetter(),
		upstream: func(ctx context.Context, entry lockfile.Entry) (*skill.Tree, error) {
			return c.checker.upstream(ctx, c.old.lock, entry)
		},
		inspect: func(ctx context.Context, name skill.Name) ([]Copy, error) { return c.copies(ctx, []skill.Name{name}) },
	}
}
