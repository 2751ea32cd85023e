package resolve

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"skillpkg/internal/origin"
	"skillpkg/internal/parallel"
	"skillpkg/internal/report"
	"skillpkg/internal/trust"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A HeldBack is a release that min-age made a resolution pass over.
type HeldBack struct {
	Name    skill.Name `json:"name"`
	Release string     `json:"release"`
	// Date is zero for a release that has none, and so never comes of age.
	Date time.Time `json:"date,omitzero"`
	// Reason names the date, the key and the file.
	Reason string `json:"reason"`
}

// An ageLimit applies min-age. It is safe for concurrent use.
type ageLimit struct {
	policy trust.Policy
	now    time.Time
	dates  parallel.Memo[origin.Offer, time.Time]

	mu sync.Mutex
	// young holds the releases of each skill that were found too young, newest first.
	young map[skill.Name][]youngRelease
}

type youngRelease struct {
	offer origin.Offer
	date  time.Time
}

func (a *ageLimit) cutoff() time.Time { return a.now.Add(-a.policy.MinAge()) }

func (a *ageLimit) isOldEnough(date time.Time) bool { return !date.IsZero() && !date.After(a.cutoff()) }

func (a *ageLimit) passedOver(name skill.Name) []youngRelease {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.young[name])
}

func (a *ageLimit) passOver(name skill.Name, release youngRelease) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !slices.Contains(a.young[name], release) {
		a.young[name] = append(a.young[name], release)
	}
}

func (a *ageLimit) explain(release youngRelease) error {
	const minute = "2006-01-02 15:04 MST"
	age, label := a.policy.MinAge(), release.offer.Label()
	fact, wait := label+" has no date, and so counts as too young", "its source states no dates, so waiting will not help; publish a signed copy to your own registry"
	if !release.date.IsZero() {
		fact = fmt.Sprintf("%s is from %s, and too young until %s", label, release.date.UTC().Format(minute), release.date.Add(age).UTC().Format(minute))
		wait = "wait until then"
	} else if origin.TraitsOf(release.offer.Source).Artifacts {
		wait = "a release gets its date from a signature, so ask its publisher to sign it again"
	}
	err := a.policy.Refuse("min-age", func(layer lockfile.Policy) bool { return layer.MinAge == age }, errors.New(fact))
	refusal, _ := errors.AsType[*trust.PolicyError](err)
	advice := wait + "; " + refusal.HowToChange()
	if !refusal.OfProject {
		return report.Wrap(report.TooYoung, err, report.Advice(advice))
	}
	return report.Wrap(report.TooYoung, err, report.Fix{Why: wait + ", or to take it now,", Flags: []string{"--min-age", "0"}, Else: advice})
}

// refusal says why the oldest release that was passed over cannot be taken, or is nil.
func (a *ageLimit) refusal(name skill.Name) error {
	releases := a.passedOver(name)
	if len(releases) == 0 {
		return nil
	}
	return a.explain(releases[len(releases)-1])
}

// HeldBack lists the newest release that was passed over for each skill of a lock.
func (c *Catalogue) HeldBack(lock *lockfile.Lock) (held []HeldBack) {
	for _, entry := range lock.Sorted() {
		if releases := c.age.passedOver(entry.Name); len(releases) > 0 {
			newest := releases[0]
			held = append(held, HeldBack{entry.Name, newest.offer.Label(), newest.date, c.age.explain(newest).Error()})
		}
	}
	return held
}

// dateOf returns when an artifact was signed, or when any other source says
// that an entry was made.
func (c *Catalogue) dateOf(ctx context.Context, entry lockfile.Entry) (time.Time, error) {
	if !origin.TraitsOf(entry.Source).Artifacts {
		return c.origins.Date(ctx, entry)
	}
	from, err := c.origins.For(ctx, entry.Source)
	if err != nil {
		return time.Time{}, err
	}
	return c.verifier.SignedAt(ctx, from, entry.Source, entry.Digest)
}

// CheckAge holds a locked entry to min-age, which resolving does not.
func (c *Catalogue) CheckAge(ctx context.Context, entry lockfile.Entry) error {
	if c.age.policy.MinAge() == 0 || origin.TraitsOf(entry.Source).InPlace {
		return nil
	}
	date, err := c.dateOf(ctx, entry)
	if err != nil || c.age.isOldEnough(date) {
		return err
	}
	return c.age.explain(youngRelease{origin.OfferOf(entry), date})
}

// isTooYoung dates a candidate. What is locked is never too young, and neither
// are the files on this machine.
func (r resolver) isTooYoung(ctx context.Context, name skill.Name, c candidate) (bool, error) {
	if r.catalogue.age.policy.MinAge() == 0 || c.wasPinned || origin.TraitsOf(c.offer.Source).InPlace {
		return false, nil
	}
	entry, err := r.pin(ctx, name, c)
	if err != nil {
		return false, err
	}
	old := r.old.Skills[name]
	sameFiles := entry.Tree != "" && entry.Tree == old.Tree || entry.Digest != "" && entry.Digest == old.Digest
	if sameFiles && entry.Source == old.Source {
		return false, nil
	}
	date, err := r.catalogue.age.dates.Get(ctx, c.offer, func() (time.Time, error) { return r.catalogue.dateOf(ctx, entry) })
	if err != nil || r.catalogue.age.isOldEnough(date) {
		return false, err
	}
	r.catalogue.age.passOver(name, youngRelease{c.offer, date})
	return true, nil
}

// withoutYoung drops the candidates that are too young. Each date costs requests,
// so it stops at the first that is old enough; the solver asks for the others'.
func (r resolver) withoutYoung(ctx context.Context, n need, candidates []candidate) ([]candidate, error) {
	if r.catalogue.age.policy.MinAge() == 0 {
		return candidates, nil
	}
	for _, c := range candidates {
		if !n.allowsOffer(c.offer) {
			continue
		}
		young, err := r.isTooYoung(ctx, n.name, c)
		if err != nil {
			return nil, err
		}
		if !young {
			break
		}
	}
	passedOver := r.catalogue.age.passedOver(n.name)
	left := slices.DeleteFunc(slices.Clone(candidates), func(c candidate) bool {
		return slices.ContainsFunc(passedOver, func(release youngRelease) bool { return release.offer == c.offer })
	})
	if len(left) > 0 || len(candidates) != 1 || origin.Ask(n.ref).Versions {
		return left, nil
	}
	return r.earlier(ctx, n, candidates[0].offer)
}

// earlier stands in for the head of a branch or a moving tag that is too young:
// what it was at the cutoff, unless the locked entry is newer than that.
func (r resolver) earlier(ctx context.Context, n need, head origin.Offer) ([]candidate, error) {
	var offers []origin.Offer
	history, err := r.catalogue.origins.HistoryOf(ctx, head.Source)
	if history != nil {
		offers, err = history.Before(ctx, head, r.catalogue.age.cutoff())
	}
	if err != nil {
		return nil, err
	}
	var candidates []candidate
	for _, offer := range offers {
		// The skill may not have existed yet, and is then simply too young.
		if _, err := r.catalogue.pin(ctx, offer); err == nil {
			candidates = append(candidates, candidate{offer: offer})
		}
	}
	locked := r.old.Skills[n.name]
	if !n.allows(locked) {
		return candidates, nil
	}
	if len(candidates) == 0 {
		return []candidate{lockedCandidate(locked)}, nil
	}
	date, err := history.Date(ctx, locked.Upstream())
	if err == nil && date.After(r.catalogue.age.cutoff()) {
		return []candidate{lockedCandidate(locked)}, nil
	}
	return candidates, nil
}
