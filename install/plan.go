package install

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"

	"skillpkg/internal/parallel"
	"skillpkg/internal/source"
	"skillpkg/lockfile"
	"skillpkg/registry"
	"skillpkg/skill"
)

// A run is one command's view of a project, and what it has learnt so far.
type run struct {
	*Project
	request Request

	// draft is the manifest as it will be written.
	draft     *lockfile.Manifest
	draftData []byte
	newRules  []lockfile.Rule
	// roots are the draft's references in full; added are those of the request.
	roots, added map[skill.Name]skill.Ref

	// old is the lock on disk. If that is conflicted, theirs is its other side.
	old      *lockfile.Lock
	theirs   map[skill.Name]lockfile.Entry
	lockData []byte

	tags         parallel.Memo[skill.Source, registry.Tags]
	recalls      parallel.Memo[skill.Source, recall]
	sets         parallel.Memo[skill.Source, *source.Set]
	offers       parallel.Memo[ask, []offer]
	completed    parallel.Memo[string, lockfile.Entry]
	trustedRoots parallel.Memo[string, string]
	// recalled maps each source whose status was consulted to a skill in it.
	recalled  sync.Map
	trees     treeStore
	unpacking chan struct{}
}

// newRun starts from the manifest as last read, and from no lock.
func (p *Project) newRun(request Request) *run {
	return &run{
		Project: p, request: request, draft: p.manifest, draftData: p.manifestData, added: map[skill.Name]skill.Ref{}, old: emptyLock(),
		trees:     treeStore{cache: p.cache, held: map[skill.Sum]*skill.Tree{}, listed: map[skill.Sum][]skill.Entry{}},
		unpacking: make(chan struct{}, runtime.GOMAXPROCS(0)),
	}
}

func (r *run) readLock() (err error) {
	if r.lockData, err = readIfPresent(r.lockPath()); err != nil {
		return err
	}
	if r.lockData == nil {
		if r.request.Locked {
			return errNoLock()
		}
		return nil
	}
	lock, err := lockfile.ParseLock(r.lockData)
	if errors.Is(err, lockfile.ErrConflict) && !r.request.Locked {
		var theirs *lockfile.Lock
		if lock, theirs, err = lockfile.ParseConflict(r.lockData); err == nil {
			r.theirs = maps.Clone(theirs.Skills)
			maps.Copy(theirs.Skills, lock.Skills)
			lock = theirs
		}
	}
	r.old = lock
	return err
}

func errNoLock() error { return &StaleError{Reasons: []string{"there is no " + lockfile.LockName}} }

// A Plan is a checked set of changes that has not been made yet.
type Plan struct {
	// Lock is the lock as it will be.
	Lock *lockfile.Lock
	// Changes are sorted by name.
	Changes  []Change
	Warnings []Warning
	// Rules are the trust rules that the manifest gains.
	Rules []lockfile.Rule
	// Dirs are the skills directories, as the user would type them.
	Dirs                       []string
	WritesManifest, WritesLock bool
	// Archives are where [Plan.Apply] saved the files that Force displaced, and
	// a host's settings for a skill that it removed.
	Archives []string

	run     *run
	targets []*target
}

// Plan works out and checks what a request would change. It writes only to the
// cache. Every refusal is returned together, joined with [errors.Join].
func (p *Project) Plan(ctx context.Context, request Request) (*Plan, error) {
	r, err := p.begin(ctx, request)
	if err != nil {
		return nil, err
	}
	plan := &Plan{run: r}
	if !request.LockOnly {
		if plan.targets, err = r.openTargets(); err != nil {
			return nil, err
		}
	}
	resolved, err := r.resolveLock(ctx)
	if err != nil {
		return nil, err
	}
	plan.Lock = &lockfile.Lock{Skills: maps.Clone(resolved.Skills)}
	if err := plan.checkFolders(ctx); err != nil {
		return nil, err
	}
	results, err := plan.checkEntries(ctx)
	if err != nil {
		return nil, err
	}
	if err := plan.planSteps(ctx); err != nil {
		return nil, err
	}
	if !request.Locked {
		plan.Rules = r.newRules
		plan.WritesManifest = !bytes.Equal(r.draftData, p.manifestData) || p.manifestData == nil
		plan.WritesLock = r.lockData == nil || r.theirs != nil || !bytes.Equal(plan.Lock.Bytes(), r.old.Bytes())
	}
	plan.describe(ctx, results)
	return plan, nil
}

func (p *Project) begin(ctx context.Context, request Request) (*run, error) {
	if request.Locked && request.changesSkills() && len(request.Add) == 0 {
		return nil, errors.New("a locked request cannot remove or update skills")
	}
	if err := p.readManifests(); err != nil {
		return nil, err
	}
	// A host would keep these after the run, with nothing in the manifest to say why.
	if request.Locked && len(request.Channels) > 0 && !slices.Equal(request.Channels, p.manifest.Channels) {
		return nil, &StaleError{[]string{fmt.Sprintf("the manifest does not have the channels %q", request.Channels)}}
	}
	if !p.Exists() && (len(request.Add) == 0 || request.Locked) && request.imported == nil {
		return nil, ErrNoManifest
	}
	r := p.newRun(request)
	if err := r.readLock(); err != nil {
		return nil, err
	}
	if err := r.applyRequest(ctx); err != nil {
		return nil, err
	}
	for name, ref := range r.added {
		if listed, ok := p.manifest.Skills[name]; request.Locked && (!ok || r.draft.Skills[name].Target() != listed.Target()) {
			return nil, &StaleError{[]string{fmt.Sprintf("the manifest does not have %s", ref)}}
		}
	}
	return r, nil
}

// checkFolders looks at the folders and zips that are sources. One that has
// changed stays pinned, as a registry's newer version would.
func (plan *Plan) checkFolders(ctx context.Context) error {
	r := plan.run
	var errs []error
	for _, entry := range plan.Lock.Sorted() {
		if err := r.checkOverlap(entry, plan.targets); err != nil {
			errs = append(errs, about(entry.Name, err))
			continue
		}
		if entry.Source.Kind() != skill.Path || entry.Tree != r.old.Skills[entry.Name].Tree {
			continue
		}
		tree, err := r.readCurrent(ctx, entry)
		switch {
		case err == nil && tree.Sum() == entry.Tree:
		case r.request.Locked && err == nil:
			errs = append(errs, about(entry.Name, changedSource(entry)))
		case r.request.Locked:
			errs = append(errs, about(entry.Name, err))
		case err == nil:
			plan.warn(entry.Name, fmt.Sprintf("%s has changed since it was locked", entry.Source), fmt.Sprintf("take the changes with `skillpkg update %s`", entry.Name))
		default:
			plan.warn(entry.Name, fmt.Sprintf("its source cannot be read: %v", err), "")
		}
	}
	return errors.Join(errs...)
}

// checkEntries checks what this user's cache holds no verdict for, and carries
// what it learns into the lock and the draft.
func (plan *Plan) checkEntries(ctx context.Context) (map[skill.Name]checked, error) {
	r, lock := plan.run, plan.Lock
	var unchecked []lockfile.Entry
	for _, entry := range lock.Sorted() {
		passed, err := r.hasVerdict(lock, entry)
		if err != nil {
			return nil, err
		}
		if !passed || !samePin(entry, r.old.Skills[entry.Name]) {
			unchecked = append(unchecked, entry)
		}
	}
	results, err := r.checkAll(ctx, lock, unchecked)
	if err != nil {
		return nil, err
	}
	byName := map[skill.Name]checked{}
	var errs []error
	for _, result := range results {
		byName[result.entry.Name] = result
		errs = append(errs, about(result.entry.Name, r.accept(lock, result)))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	if !r.request.Locked {
		if err := errors.Join(r.recordRanges(lock), r.dropStaleExceptions(lock)); err != nil {
			return nil, err
		}
	} else if r.request.AcceptSigner || r.request.AllowUnsigned || len(r.request.AllowFindings) > 0 {
		// Consent that is not written down must be given again.
		return byName, nil
	}
	return byName, parallel.First(parallel.Each(results, runtime.GOMAXPROCS(0), func(result checked) error { return r.keepVerdict(lock, result) }))
}

func samePin(a, b lockfile.Entry) bool {
	return a.Source == b.Source && a.Digest == b.Digest && a.Commit == b.Commit && a.Tree == b.Tree && a.Version == b.Version
}

// accept puts a checked entry into the lock, and its consents into the draft.
func (r *run) accept(lock *lockfile.Lock, result checked) error {
	entry, claimed := result.entry, lock.Skills[result.entry.Name]
	if r.request.Locked {
		if !entry.Signer.Same(claimed.Signer) {
			return fmt.Errorf("%w: the lock gives its signer as %s, and the trust rules now pass it as %s; `skillpkg lock` records that", ErrMismatch, claimed.Signer, entry.Signer)
		}
		return nil
	}
	if old := r.old.Skills[entry.Name]; samePin(old, entry) && old.Signer.Same(entry.Signer) && len(old.Signatures) > 0 {
		// Another valid signature is no reason to rewrite the lock.
		entry.Signer, entry.Signatures = old.Signer, old.Signatures
	}
	lock.Skills[entry.Name] = entry
	if err := r.addRules(result.trust.NewRules); err != nil {
		return err
	}
	for _, rule := range r.request.AllowFindings[entry.Name] {
		if slices.Contains(r.exceptedRules(entry), rule) || !slices.ContainsFunc(result.report.Findings, blocksBy(rule)) {
			continue
		}
		if err := r.edit(func(e *lockfile.Editor) {
			e.AddException(lockfile.Exception{Skill: entry.Name, Rule: rule, Tree: entry.Tree})
		}); err != nil {
			return err
		}
	}
	return nil
}

// dropStaleExceptions removes the exceptions for content that leaves the lock.
func (r *run) dropStaleExceptions(lock *lockfile.Lock) error {
	leaves := func(exception lockfile.Exception) bool {
		return r.old.Skills[exception.Skill].Tree == exception.Tree && lock.Skills[exception.Skill].Tree != exception.Tree
	}
	if !slices.ContainsFunc(r.draft.Exceptions, leaves) {
		return nil
	}
	return r.edit(func(e *lockfile.Editor) { e.RemoveExceptions(leaves) })
}

// planSteps decides on every folder, and makes sure that Apply needs no network.
func (plan *Plan) planSteps(ctx context.Context) error {
	r := plan.run
	steps, err := r.survey(ctx, plan.Lock, plan.targets)
	if err != nil {
		return err
	}
	needed := emptyLock()
	for _, s := range steps {
		if r.needsTree(s) {
			needed.Skills[s.name] = s.want
		}
	}
	if err := r.fetchTrees(ctx, plan.Lock, needed.Sorted()); err != nil {
		return err
	}
	if r.request.imported != nil {
		return plan.takeOver(steps)
	}
	errs := []error{r.settleSteps(steps)}
	for _, t := range plan.targets {
		// A host's file that cannot be parsed stops the command before any swap.
		_, err := t.Pending(t.present())
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// fetchTrees checks again the entries whose files have gone from the cache.
func (r *run) fetchTrees(ctx context.Context, lock *lockfile.Lock, entries []lockfile.Entry) error {
	if len(entries) > 0 {
		r.useCache(ctx)
	}
	cached, _ := parallel.Map(entries, runtime.GOMAXPROCS(0), func(entry lockfile.Entry) (bool, error) {
		_, ok := r.trees.entries(entry.Tree)
		return ok, nil
	})
	var missing []lockfile.Entry
	for i, entry := range entries {
		if !cached[i] {
			missing = append(missing, entry)
		}
	}
	_, err := r.checkAll(ctx, lock, missing)
	return err
}

// maxReplans is reached only while other projects keep changing a shared target.
const maxReplans = 50

// Sync plans and applies a request, holding the project's lock throughout.
func (p *Project) Sync(ctx context.Context, request Request) (*Plan, error) {
	release, err := p.lockProject(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	for attempt := 0; ; attempt++ {
		plan, err := p.Plan(ctx, request)
		if err != nil {
			return nil, err
		}
		if err = plan.apply(ctx); !errors.Is(err, ErrChanged) || attempt == maxReplans {
			return plan, err
		}
	}
}

// lockProject keeps its file in the cache, so that it needs no ignoring.
func (p *Project) lockProject(ctx context.Context) (release func(), err error) {
	return p.cache.Lock(ctx, "project "+p.dir, func() { p.options.Warn("waiting for another skillpkg in this project") })
}
