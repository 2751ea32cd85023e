package install

import (
	"context"
	"errors"
	"slices"

	"skillpkg/install/internal/target"
	"skillpkg/internal/agent"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// An outcome is what one pass through the phases has come to.
type outcome struct {
	draft *draft
	lock  *lockfile.Lock
	held  names
	// results are the skills that were checked, for want of a verdict.
	results         []checked
	listed, dropped []agent.Target
	folders         *target.Plan
	adapted         adapted
	warnings        []Warning
	// failures are those that did not stop the pass.
	failures []error
}

// pass takes a request through draft, resolve, check, adapt and decide. It leaves
// the held skills as they are. After an error, the outcome says how far it came.
func (c *call) pass(ctx context.Context, held names) (*outcome, error) {
	out := &outcome{held: held}
	drafter := c.drafter(held)
	drafted, err := drafter.run(ctx, c.settings)
	if err != nil {
		return out, err
	}
	out.draft, out.warnings, out.failures = drafted.draft, drafted.warnings, drafted.failures

	if !c.request.LockOnly {
		if out.listed, err = drafter.directories.listed(&out.draft.manifest, out.draft.personal.local); err != nil {
			return out, err
		}
		out.dropped = drafter.directories.dropped(out.listed)
	}

	if out.lock, err = c.resolver(out.draft, held).run(ctx); err != nil {
		return out, err
	}
	if err := c.checkAndAdapt(ctx, out); err != nil {
		return out, err
	}
	if err := c.checkKeep(ctx, out); err != nil {
		return out, err
	}
	return out, c.decide(ctx, out)
}

// entries returns those of the lock that the pass works on.
func (o *outcome) entries() []lockfile.Entry {
	return slices.DeleteFunc(o.lock.Sorted(), func(entry lockfile.Entry) bool { return o.held[entry.Name] })
}

// checkAndAdapt passes what this machine has no verdict for through both
// phases, and carries what they learn into the lock and the draft.
func (c *call) checkAndAdapt(ctx context.Context, out *outcome) error {
	entries, adapter := out.entries(), c.adapter(out.draft, out.lock)
	warnings, err := c.checker.checkFolders(ctx, entries, c.request.Locked)
	if err := errors.Join(checkOverlap(c.project.place, entries, out.listed), err); err != nil {
		return err
	}
	unchecked, err := c.unchecked(out, adapter)
	if err != nil {
		return err
	}
	results, err := c.checker.run(ctx, out.lock, unchecked, c.vetter(), adapter.adapts)
	if err != nil {
		return err
	}
	// This comes second, since a refusal of the release itself says more.
	if err := c.catalogue.checkStatuses(entries); err != nil {
		return err
	}
	adapted, err := adapter.run(ctx, entries, results)
	if err != nil {
		return err
	}
	out.results, out.adapted = adapted.results, adapted
	out.warnings = slices.Concat(out.warnings, warnings, adapted.warnings)
	return c.record(out)
}

// unchecked returns the entries that are new, or that have no verdict.
func (c *call) unchecked(out *outcome, adapter adapter) (entries []lockfile.Entry, _ error) {
	passed := c.verdicts(out)
	for _, entry := range out.entries() {
		known, err := passed.has(entry)
		if err != nil {
			return nil, err
		}
		if !known || !adapter.isSettled(entry) || !sameContent(entry, c.old.lock.Skills[entry.Name]) {
			entries = append(entries, entry)
		}
	}
	return entries, nil
}

func (c *call) verdicts(out *outcome) verdicts {
	return newVerdicts(c.project.cache, c.verifier, out.draft, out.lock)
}

// record notes what the checks showed: in the lock and the draft unless those may
// not change, and in the cache.
func (c *call) record(out *outcome) error {
	var err error
	if c.request.Locked {
		err = checkSigners(out.lock, out.results)
	} else {
		accept(out.draft, c.old.lock, out.lock, out.results)
		err = out.draft.recordRanges(out.lock, out.held)
	}
	// Consent that is not written down must be given again.
	if err != nil || len(out.results) == 0 || c.request.Locked && c.request.givesConsent() {
		return err
	}
	return c.verdicts(out).keep(out.lock, out.results)
}

// decide settles every folder, and makes sure that applying needs no network.
func (c *call) decide(ctx context.Context, out *outcome) error {
	decider := decider{
		place: c.project.place, request: c.request, draft: out.draft, old: c.old.lock, lock: out.lock,
		listed: out.listed, dropped: out.dropped, editable: map[skill.Name]skill.Sum{}, held: out.held,
		trees: c.trees, environ: c.project.options.Environ, takesOver: c.imported != nil, absorbed: out.adapted.absorbed,
		warn: c.project.options.Warn,
	}
	for _, result := range out.results {
		decider.editable[result.entry.Name] = result.installed
	}
	survey, err := decider.look(ctx)
	if err != nil {
		return err
	}
	if len(survey.Needs()) > 0 {
		c.project.useCache(ctx)
	}
	if _, err := c.restore(ctx, out.draft, out.lock, decider.missing(survey), c.vetter()); err != nil {
		return err
	}
	if out.folders, err = decider.decide(ctx, survey); err != nil || !c.request.Locked {
		return err
	}
	return c.checkExclusive(&out.draft.manifest, out.folders.Outcomes())
}

// restore checks and adapts entries of a lock again, which brings their files
// back into the cache.
func (c *call) restore(ctx context.Context, d *draft, lock *lockfile.Lock, entries []lockfile.Entry, v vetter) ([]checked, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	adapter := c.adapter(d, lock)
	// The request's own changes have been made by now, or are not wanted.
	adapter.request, adapter.vetter = Request{Locked: true}, v
	results, checkErr := c.checker.run(ctx, lock, entries, v, adapter.adapts)
	failed := namesOf(concerned(checkErr))
	results = slices.DeleteFunc(results, func(result checked) bool { return failed[result.entry.Name] || result.entry.Name == "" })
	passed := make([]lockfile.Entry, len(results))
	for i, result := range results {
		passed[i] = result.entry
	}
	adapted, err := adapter.run(ctx, passed, results)
	return adapted.results, errors.Join(checkErr, err)
}
