package install

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"skillpkg/install/internal/resolve/pubgrub"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A resolver is the second phase. It turns a draft into a lock whose entries
// are pinned, and not yet checked.
type resolver struct {
	request   Request
	graph     graph
	catalogue *catalogue
	age       *ageLimit
	old       storedLock
	// imported holds what another tool had pinned.
	imported map[skill.Name]importedPin
	// added are the skills that the request adds, and held those to leave as they are.
	added    map[skill.Name]skill.Ref
	held     names
	progress func(stage string, done, total int)
}

// run returns a lock of its own, which the caller may change.
func (r resolver) run(ctx context.Context) (*lockfile.Lock, error) {
	r.graph.roots = r.roots()
	if err := r.checkRoots(); err != nil {
		return nil, err
	}
	reasons, err := r.graph.staleness(r.old.lock)
	fits := err == nil && len(reasons) == 0
	switch {
	case fits && (r.request.Locked || !r.mustLookAgain()):
		return r.old.lock.Clone(), nil
	case r.request.Locked && err != nil:
		return nil, err
	case r.request.Locked:
		return nil, &StaleError{reasons}
	}
	r.progress("Resolving", 0, 0)
	lock, err := r.solve(ctx)
	if err != nil {
		return nil, err
	}
	r.keepUnchanged(ctx, lock)
	return lock, errors.Join(r.checkMoves(lock), r.checkStays(lock), r.checkSiblings(ctx, lock))
}

// roots returns the manifest's needs as this request resolves them.
func (r resolver) roots() map[skill.Name]need {
	roots := maps.Clone(r.graph.roots)
	for name, root := range roots {
		entry, locked := r.old.lock.Skills[name]
		switch {
		case r.request.Locked:
		case r.held[name] && !locked:
			delete(roots, name)
		case r.held[name]:
			root.ref.Source, root.settled = entry.Source, true
			roots[name] = root
		case r.request.Latest && r.updates(name):
			root.ref = widened(root.ref)
			root.text = root.ref.Range.String()
			roots[name] = root
		}
	}
	return roots
}

func (r resolver) updates(name skill.Name) bool { return r.request.updates(name) && !r.held[name] }

// widened returns a root as Latest resolves it: any release, or whatever its
// range admits. A digest and a named tag stay as they are.
func widened(ref skill.Ref) skill.Ref {
	wanted := ref.Range.String()
	if version, exact := skill.VersionOfTag(ref.Tag); exact && ref.Digest == "" {
		wanted = version.String()
	} else if ref.Range.IsZero() {
		return ref
	}
	wider, err := skill.ParseRange(wanted + " || *")
	if err == nil {
		ref.Range, ref.Tag = wider, ""
	}
	return ref
}

// checkRoots reports every source that is ruled out, even where the lock
// already has it and nothing would be asked.
func (r resolver) checkRoots() error {
	var errs []error
	for _, root := range r.graph.rootNeeds() {
		if !r.held[root.name] {
			errs = append(errs, about(root.name, r.graph.policy.AllowSource(root.ref.Source)))
		}
	}
	return errors.Join(errs...)
}

// mustLookAgain reports whether a lock that fits the manifest may still change.
// An editable skill's requirements are whatever its folder says now.
func (r resolver) mustLookAgain() bool {
	hasEditable := slices.ContainsFunc(slices.Collect(maps.Values(r.graph.options)), func(o lockfile.Options) bool { return o.Editable })
	return r.request.changesSkills() || r.old.theirs != nil || hasEditable
}

// solve gives up the locked versions step by step, and only as far as it must.
func (r resolver) solve(ctx context.Context) (*lockfile.Lock, error) {
	strategies := []strategy{{holdLocked: true}, {}}
	if len(r.request.Update) > 0 {
		strategies = []strategy{{holdLocked: true, forceNewest: true}, {forceNewest: true}, {}}
	}
	ahead := newLookahead(ctx, r)
	defer ahead.stop()
	var conflict *pubgrub.ConflictError
	for _, how := range strategies {
		lock, err := newAttempt(r, how, ahead).solve(ctx)
		if err == nil {
			return lock, nil
		}
		if !errors.As(err, &conflict) {
			return nil, ahead.withOtherFailures(err)
		}
	}
	return nil, r.explain(conflict)
}

// explain adds to a conflict the versions that it could not use.
func (r resolver) explain(conflict *pubgrub.ConflictError) error {
	var lines []string
	for _, step := range conflict.Steps {
		required := step.Requires
		if young := r.age.refusal(required.Name); young != nil {
			return about(required.Name, young)
		}
		lines = append(lines, r.catalogue.consulted(required.Source).Yanks(required.Name)...)
	}
	if len(lines) == 0 {
		return conflict
	}
	slices.Sort(lines)
	return fmt.Errorf("%w\n  %s", conflict, strings.Join(slices.Compact(lines), "\n  "))
}

// keepUnchanged puts back each locked entry from which the new one differs only
// in its commit, so that an update rewrites no entry whose files are the same.
// A commit that can no longer be had, or that its tag has left, is not put back.
func (r resolver) keepUnchanged(ctx context.Context, lock *lockfile.Lock) {
	unwanted := r.noLongerAllowed(lock)
	for name, entry := range lock.Skills {
		old := r.old.lock.Skills[name]
		if !differsOnlyInCommit(old, entry) || unwanted[name] || r.tagHasMoved(ctx, old) {
			continue
		}
		if _, err := fetch(ctx, r.catalogue.origins, old); err == nil {
			lock.Skills[name] = r.named(name, upstreamOf(old))
		}
	}
}

// tagHasMoved is what an audit fails on until the lock follows the tag.
func (r resolver) tagHasMoved(ctx context.Context, entry lockfile.Entry) bool {
	from, err := r.catalogue.origins.For(ctx, entry.Source)
	if err != nil {
		return false
	}
	tag, err := from.Tagged(ctx, upstreamOf(entry))
	return err == nil && tag.Now != tag.Locked
}

func differsOnlyInCommit(old, next lockfile.Entry) bool {
	moved := old.Commit != next.Commit
	next.Commit = old.Commit
	return moved && samePin(old, next) && old.Ref == next.Ref && old.Path == next.Path
}

// noLongerAllowed returns the skills whose old entries a new lock's needs rule out.
func (r resolver) noLongerAllowed(lock *lockfile.Lock) names {
	needs := r.graph.rootNeeds()
	for _, entry := range lock.Skills {
		// The solver has read these requirements already.
		more, _ := r.graph.needsOf(entry)
		needs = append(needs, more...)
	}
	ruledOut := names{}
	for _, n := range needs {
		if !n.allows(r.old.lock.Skills[n.name]) {
			ruledOut[n.name] = true
		}
	}
	return ruledOut
}

// named turns upstream's entry into the project's, with the manifest's options.
// The adapted tree is left for a later phase to work out.
func (r resolver) named(name skill.Name, entry lockfile.Entry) lockfile.Entry {
	upstream := entry.Name
	entry = entry.Clone()
	entry.Name, entry.RenamedFrom = name, ""
	if upstream != name {
		entry.RenamedFrom = string(upstream)
	}
	if r.held[name] {
		return entry
	}
	options := r.graph.options[name]
	if entry.Patch != options.Patch {
		entry.Patch, entry.AdaptedTree = options.Patch, ""
	}
	entry.Editable = options.Editable
	if entry.Editable {
		entry.Tree, entry.AdaptedTree = "", ""
	}
	return entry
}

// checkMoves refuses a name that changes its source. Naming a dependency in the
// manifest, or removing a skill from it, is asking for that.
func (r resolver) checkMoves(lock *lockfile.Lock) error {
	var errs []error
	folders := map[string]skill.Name{}
	wasRequired := requirers(r.old.lock)
	for _, entry := range lock.Sorted() {
		old, wasLocked := r.old.lock.Skills[entry.Name]
		_, listed := r.graph.roots[entry.Name]
		asked := slices.Contains(r.request.Remove, entry.Name) || listed && len(wasRequired[entry.Name]) > 0
		if wasLocked && old.Source != entry.Source && !asked {
			errs = append(errs, &MovedError{Name: entry.Name, From: old.Source, To: entry.Source, Dependency: !listed})
		}
		if other, taken := folders[entry.Name.Folded()]; taken {
			errs = append(errs, fmt.Errorf("%q and %q would share one folder", other, entry.Name))
		}
		folders[entry.Name.Folded()] = entry.Name
	}
	return errors.Join(errs...)
}
