package query

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"skillpkg/install/internal/adapt"
	"skillpkg/install/internal/check"
	"skillpkg/internal/git/remote"
	"skillpkg/internal/origin"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/registry"
	"skillpkg/skill"
	"skillpkg/verify"
)

// recheck takes locked items through the checks of a locked install.
func (v *View) recheck(ctx context.Context, items []check.Item, reportOnly bool) []check.Item {
	checker := check.Checker{Store: v.store, State: v.State, Lock: v.Locked(), Frozen: true, ReportOnly: reportOnly}
	return checker.VetAdapted(v.adapter().Run(ctx, checker.Run(ctx, items)))
}

func (v *View) adapter() adapt.Adapter {
	return adapt.Adapter{Store: v.store, State: v.State, Lock: v.Locked()}
}

// CheckLock returns the lock, unless a locked install would refuse it. It uses no
// network: of what is neither on this machine nor in its cache, it checks only
// that the manifest leads to it and that the trust rules name its signer.
func (v *View) CheckLock(ctx context.Context) (*lockfile.Lock, error) {
	items, err := v.current()
	if err != nil {
		return nil, err
	}
	// Whether this user agrees to a directory is no matter of the manifest or the lock.
	if dirs, err := v.dirs(); err == nil {
		items = check.Each(items, 1, dirs.CheckOverlap)
	}
	world := v.store.World
	world.Registry.Offline = true
	offline := New(v.State, world)
	defer offline.Close()
	items = offline.recheck(ctx, items, false)
	rememberErr := check.Checker{Store: offline.store, State: v.State}.Remember(items)
	for i, item := range items {
		if IsOffline(item.Err) {
			items[i] = v.checkUnseen(ctx, item)
		}
	}
	if err := errors.Join(check.Failures(items), rememberErr); err != nil {
		return nil, err
	}
	return v.Locked(), nil
}

// IsOffline reports a failure for want of a network that is switched off.
func IsOffline(err error) bool {
	return errors.Is(err, registry.ErrOffline) || errors.Is(err, remote.ErrOffline) || errors.Is(err, verify.ErrNoRoot)
}

// checkUnseen makes the checks that need none of a skill's files.
func (v *View) checkUnseen(ctx context.Context, item check.Item) check.Item {
	item.Err = nil
	if !v.store.Verifier.CouldHaveSigned(item.Old.Source, item.Old.Signer) {
		item.Fail(check.SignerDistrusted(item.Old))
	}
	return v.adapter().Run(ctx, []check.Item{item})[0]
}

// Verify checks that the manifest leads to the lock, every signature in it again, and
// the installed folders, which it returns. It needs no network once the project has been installed.
func (v *View) Verify(ctx context.Context) ([]Copy, error) {
	copies, copiesErr := v.Copies(ctx)
	if copies == nil && copiesErr != nil {
		return nil, copiesErr
	}
	items, err := v.current()
	errs := []error{copiesErr, err, v.verifySignatures(ctx, items), v.CheckSettings()}
	drifted := map[string]bool{}
	for _, c := range copies {
		drift := v.Drift(ctx, c)
		errs, drifted[c.Dir] = append(errs, drift), drift != nil
	}
	for _, refusal := range v.unlisted(ctx) {
		path := report.Of(refusal).Subject
		// A folder that skillpkg wrote is for install to take away, and is no stranger.
		if drifted[path] {
			continue
		}
		errs = append(errs, refusal)
		if path != "" {
			copies = append(copies, Copy{Name: skill.Name(filepath.Base(path)), Dir: path, State: CopyUnlocked})
		}
	}
	return copies, errors.Join(errs...)
}

func (v *View) verifySignatures(ctx context.Context, items []check.Item) error {
	var signed, others []check.Item
	for _, item := range items {
		rules, _ := v.store.Verifier.RulesFor(item.Entry.Source)
		switch {
		case item.IsIdle():
		case origin.TraitsOf(item.Entry.Source).Artifacts || rules.Any():
			item.Again, item.NoReport = true, true
			signed = append(signed, item)
		default:
			item.Fail(cmp.Or(v.Policy.AllowSource(item.Entry.Source), v.Policy.Deny(item.Entry.Lineage())))
			others = append(others, item)
		}
	}
	return check.Failures(slices.Concat(v.recheck(ctx, signed, true), v.adapter().Run(ctx, others)))
}

// CheckSettings refuses each plugin that lacks a setting which an agent needs to load it.
func (v *View) CheckSettings() error {
	dirs, err := v.dirs()
	if err != nil {
		return err
	}
	return dirs.CheckSettings()
}

// unlisted applies the policy "exclusive".
func (v *View) unlisted(ctx context.Context) []error {
	if !v.Policy.IsExclusive() {
		return nil
	}
	dirs, err := v.dirs()
	if err != nil {
		return []error{err}
	}
	return dirs.Unlisted(ctx, check.Items(v.State, v.Locked()), nil)
}
