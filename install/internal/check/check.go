// Package check is the third phase of an install. It fetches what each entry pins,
// proves that it is what upstream signed and what was asked for, and validates and
// scans the files that will be installed.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"skillpkg/install/internal/project"
	"skillpkg/internal/origin"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
	"skillpkg/verify"
)

// A Consent lets pass what the manifest does not.
type Consent struct {
	// AcceptSigner and AllowUnsigned are for an artifact that no trust rule matches.
	AcceptSigner, AllowUnsigned bool
	// Findings are the scan rules that each skill may pass, and Hooks the skills that may start theirs.
	Findings map[skill.Name][]string
	Hooks    []skill.Name
}

// IsGiven reports whether there is any consent.
func (c Consent) IsGiven() bool {
	return c.AcceptSigner || c.AllowUnsigned || len(c.Findings)+len(c.Hooks) > 0
}

// A Checker checks the skills of one lock for one state of a project.
type Checker struct {
	Store   *Store
	State   *project.State
	Lock    *lockfile.Lock
	Consent Consent
	// Frozen refuses whatever would change the lock, and a source folder that has changed.
	Frozen bool
	// ReportOnly lets a blocking finding pass, for a caller that only lists it.
	ReportOnly bool
}

// Run fetches and verifies the items that this machine has no verdict for. It vets
// those that will be installed as they are, while their files are at hand.
func (c Checker) Run(ctx context.Context, items []Item) []Item {
	known := c.verdicts()
	items = Each(items, runtime.GOMAXPROCS(0), func(item *Item) error { return c.triage(ctx, item, known) })
	var expected []origin.Offer
	for _, item := range items {
		if item.Again && item.Err == nil {
			expected = append(expected, origin.OfferOf(item.Entry))
		}
	}
	if len(expected) == 0 {
		return items
	}
	c.Store.Origins.Expect(expected)
	advance := c.Store.World.Counter("Checking", len(expected))
	return Each(items, origin.InFlight, func(item *Item) error {
		if !item.Again {
			return nil
		}
		defer advance()
		return c.check(ctx, item)
	})
}

// triage makes the checks that no verdict can stand for, and sets Again if the item has none.
func (c Checker) triage(ctx context.Context, item *Item, known verdicts) error {
	if item.IsIdle() {
		return c.compareRequirements(ctx, item.Entry)
	}
	entry := item.Entry
	if err := cmp.Or(c.State.Policy.AllowSource(entry.Source), c.State.Policy.Deny(entry.Lineage()), c.State.CheckSource(entry, c.Lock)); err != nil {
		return err
	}
	if err := c.compareFolder(ctx, item); err != nil {
		return err
	}
	passed, err := known.has(*item)
	isSettled := !item.IsAdapted() || entry.AdaptedTree != "" && !item.NewPatch
	item.Again = item.Again || !passed || !isSettled || !entry.SameContent(item.Old)
	return err
}

// compareRequirements is for an editable skill that only this person has disabled. The
// others install it, so the lock must agree with its folder where that can be read.
func (c Checker) compareRequirements(ctx context.Context, entry lockfile.Entry) error {
	othersInstall := entry.Editable && !c.State.Manifest.Options[entry.Name].Disabled()
	mayRead := othersInstall && c.State.CheckSource(entry, c.Lock) == nil
	if !mayRead {
		return nil
	}
	if content, err := c.Store.Origins.Read(ctx, entry); err == nil {
		if err := Bind(entry, content.Tree); errors.Is(err, origin.ErrMismatch) {
			return err
		}
	}
	return nil
}

// compareFolder looks at a folder or zip that was pinned earlier. One that has
// changed stays pinned, as a registry's newer version would, unless the lock is frozen.
func (c Checker) compareFolder(ctx context.Context, item *Item) error {
	entry := item.Entry
	if !origin.TraitsOf(entry.Source).InPlace || entry.Editable || entry.Tree != item.Old.Tree || c.ReportOnly {
		return nil
	}
	content, err := c.Store.Origins.Read(ctx, entry)
	switch {
	case err != nil && c.Frozen:
		return err
	case err != nil:
		item.Note(report.Source, fmt.Sprintf("its source cannot be read: %v", err))
	case content.Tree.Sum() == entry.Tree:
	case c.Frozen:
		return sourceChanged(entry)
	default:
		item.Note(report.SourceChanged, fmt.Sprintf("%s has changed since it was locked", entry.Source), report.Run("take the changes with", "update", entry.Name))
	}
	return nil
}

func sourceChanged(entry lockfile.Entry) error {
	err := fmt.Errorf("%w: %s has changed since it was locked", origin.ErrMismatch, entry.Source)
	return report.Wrap(report.SourceChanged, err, report.Run("", "update", entry.Name).Then(" pins what is there now"))
}

var restoreLock = report.Advice("the lock has been changed since it was written: restore it, or remove the skill and install it again")

func (c Checker) check(ctx context.Context, item *Item) error {
	// The files that it replaces are for comparing. If they cannot be had, all that the new ones can do counts as new.
	if item.Old.Tree != "" && !item.Old.SamePin(item.Entry) {
		_, _ = c.Store.Unpatched(ctx, item.Old)
	}
	if err := c.checkCompletion(ctx, *item); err != nil {
		return err
	}
	locked := item.Entry
	err := c.Store.fetch(ctx, item, func(tree *skill.Tree) error {
		if item.IsAdapted() {
			return nil
		}
		return c.vet(item, tree)
	})
	// Such an entry could never have been locked, so its bytes are not to be offered.
	if report.Is(err, report.Version) && locked.SamePin(item.Old) {
		return report.Wrap(report.Version, err, restoreLock)
	}
	if c.mayBeRotated(locked, err) {
		return SignerDistrusted(locked)
	}
	if err != nil {
		return err
	}
	if c.Frozen && len(locked.From) > 0 && !slices.Equal(locked.From, item.Entry.From) {
		err := fmt.Errorf("%w: the lock and its source disagree on what it was republished from", origin.ErrMismatch)
		return report.Wrap(report.Version, err, restoreLock)
	}
	if rules := item.proof.trust.NewRules; len(rules) > 0 {
		item.Edit(func(d *project.Draft) { d.AddRules(rules...) })
	}
	return c.settleSigner(item, locked)
}

// mayBeRotated reports a refusal that says nothing of the source: offline, only the
// signature that the lock names is at hand, and the rules no longer name its signer.
func (c Checker) mayBeRotated(locked lockfile.Entry, err error) bool {
	refusal, isRefused := errors.AsType[*verify.RefusedError](err)
	verifier := c.Store.Verifier
	return isRefused && refusal.Reason == verify.WrongSigner && c.Frozen && verifier.Offline && !verifier.CouldHaveSigned(locked.Source, locked.Signer)
}

// settleSigner says which signer the lock will name. Locked is the entry as it was before its check.
func (c Checker) settleSigner(item *Item, locked lockfile.Entry) error {
	entry, old := &item.Entry, item.Old
	if !c.Frozen {
		// Another valid signature is no reason to rewrite the lock.
		if old.SamePin(*entry) && old.Signer.Same(entry.Signer) && len(old.Signatures) > 0 {
			entry.Signer, entry.Signatures = old.Signer, old.Signatures
		}
		return nil
	}
	// Where only the organisation says who may sign, a key can be rotated with no lock changing.
	if !entry.Signer.Same(locked.Signer) && !c.Store.Verifier.LeftToOrganisation(entry.Source) {
		return signerChanged(locked, fmt.Sprintf("and the trust rules now pass it as %s", entry.Signer))
	}
	*entry = locked
	return nil
}

// SignerDistrusted reports a lock whose signer the trust rules do not name.
func SignerDistrusted(locked lockfile.Entry) error {
	return signerChanged(locked, "which the trust rules do not pass")
}

// signerChanged reports a lock that names another signer than the trust rules pass.
func signerChanged(locked lockfile.Entry, how string) error {
	err := fmt.Errorf("%w: the lock gives its signer as %s, %s", origin.ErrMismatch, locked.Signer, how)
	return report.Wrap(report.Signer, err, report.Run[string]("", "lock").Then(" checks the signature again, and records its signer"))
}
