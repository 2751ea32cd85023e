package install

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"skillpkg/internal/origin"
	"skillpkg/internal/parallel"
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

// A TooYoungError reports a skill of which min-age leaves no release to take.
// It is wrapped in a [PolicyError].
type TooYoungError struct {
	Release string
	// Date is zero for a release that has none. Until is when it is old enough.
	Date, Until time.Time
	// Signable is set if a signature can give the release a date.
	Signable bool
}

func (e *TooYoungError) Error() string {
	if e.Date.IsZero() {
		return e.Release + " has no date, and so counts as too young"
	}
	const minute = "2006-01-02 15:04 MST"
	return fmt.Sprintf("%s is from %s, and too young until %s", e.Release, e.Date.UTC().Format(minute), e.Until.UTC().Format(minute))
}

// An ageLimit applies min-age. It is safe for concurrent use.
type ageLimit struct {
	policy trust.Policy
	now    time.Time
	// dateOf is handed in, since an artifact's date is that of a trusted signature.
	dateOf func(context.Context, lockfile.Entry) (time.Time, error)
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
	age := a.policy.MinAge()
	young := &TooYoungError{Release: release.offer.Label(), Date: release.date, Until: release.date.Add(age), Signable: traitsOf(release.offer.Source).Artifacts}
	return a.policy.Refuse("min-age", func(layer lockfile.Policy) bool { return layer.MinAge == age }, young)
}

// refusal says why the oldest release that was passed over cannot be taken, or is nil.
func (a *ageLimit) refusal(name skill.Name) error {
	releases := a.passedOver(name)
	if len(releases) == 0 {
		return nil
	}
	return a.explain(releases[len(releases)-1])
}

// heldBack lists the newest release that was passed over for each skill of a lock.
func (a *ageLimit) heldBack(lock *lockfile.Lock) (held []HeldBack) {
	for _, entry := range lock.Sorted() {
		if releases := a.passedOver(entry.Name); len(releases) > 0 {
			newest := releases[0]
			held = append(held, HeldBack{entry.Name, newest.offer.Label(), newest.date, a.explain(newest).Error()})
		}
	}
	return held
}

// isTooYoung dates a candidate. What is locked is never too young, and neither
// are the files on this machine.
func (r resolver) isTooYoung(ctx context.Context, name skill.Name, c candidate) (bool, error) {
	if r.age.policy.MinAge() == 0 || c.locked != nil || c.offer == r.imported[name].offer || traitsOf(c.offer.Source).InPlace {
		return false, nil
	}
	entry, err := r.pin(ctx, name, c)
	if err != nil {
		return false, err
	}
	old := r.old.lock.Skills[name]
	sameFiles := entry.Tree != "" && entry.Tree == old.Tree || entry.Digest != "" && entry.Digest == old.Digest
	if sameFiles && entry.Source == old.Source {
		return false, nil
	}
	date, err := r.age.dates.Get(ctx, c.offer, func() (time.Time, error) { return r.age.dateOf(ctx, entry) })
	if err != nil || r.age.isOldEnough(date) {
		return false, err
	}
	r.age.passOver(name, youngRelease{c.offer, date})
	return true, nil
}

// withoutYoung drops the candidates that are too young. Each date costs requests,
// so it stops at the first that is old enough; the solver asks for the others'.
func (r resolver) withoutYoung(ctx context.Context, n need, candidates []candidate) ([]candidate, error) {
	if r.age.policy.MinAge() == 0 {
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
	passedOver := r.age.passedOver(n.name)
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
	from, err := r.catalogue.origins.For(ctx, head.Source)
	if err != nil {
		return nil, err
	}
	offers, err := from.Before(ctx, head, r.age.cutoff())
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
	locked := r.old.lock.Skills[n.name]
	if !n.allows(locked) {
		return candidates, nil
	}
	date, err := from.Date(ctx, upstreamOf(locked))
	if len(candidates) == 0 || err == nil && date.After(r.age.cutoff()) {
		return []candidate{lockedCandidate(locked)}, nil
	}
	return candidates, nil
}
