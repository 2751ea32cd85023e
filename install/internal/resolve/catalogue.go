package resolve

import (
	"context"
	"sync"
	"time"

	"skillpkg/install/internal/project"
	"skillpkg/internal/origin"
	"skillpkg/internal/parallel"
	"skillpkg/internal/trust"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A Catalogue asks the origins what they have, each question once. It is safe
// for concurrent use.
type Catalogue struct {
	origins  *origin.Set
	verifier *trust.Verifier
	age      *ageLimit
	progress func(stage string, done, total int)

	offers parallel.Memo[origin.Question, []origin.Offer]
	pins   parallel.Memo[origin.Offer, lockfile.Entry]

	mu sync.Mutex
	// Choices were made beside the recalls. Those overheard only warn.
	recalls, overheard map[skill.Source]origin.Recall
}

// NewCatalogue serves one call, so that the next sees what has changed upstream.
// The verifier's policy gives the min-age, and its rules say whose signature dates an artifact.
func NewCatalogue(origins *origin.Set, verifier *trust.Verifier, progress func(stage string, done, total int)) *Catalogue {
	return &Catalogue{
		origins: origins, verifier: verifier, progress: progress,
		recalls: map[skill.Source]origin.Recall{}, overheard: map[skill.Source]origin.Recall{},
		age: &ageLimit{policy: verifier.Policy, now: time.Now(), young: map[skill.Name][]youngRelease{}},
	}
}

// all returns what a source has, newest first. The caller must not change the slice.
func (c *Catalogue) all(ctx context.Context, question origin.Question) ([]origin.Offer, error) {
	return c.offers.Get(ctx, question, func() ([]origin.Offer, error) {
		from, err := c.origins.For(ctx, question.Source)
		if err != nil {
			return nil, err
		}
		return from.Offers(ctx, question)
	})
}

// usable leaves out the yanked versions.
func (c *Catalogue) usable(ctx context.Context, question origin.Question) ([]origin.Offer, error) {
	offers, err := c.all(ctx, question)
	// A reference by digest skips the yank check: the user asked for these exact bytes.
	if err != nil || len(offers) == 0 || question.Digest != "" && question.Tag == "" {
		return offers, err
	}
	recall, err := c.Recall(ctx, question.Source)
	return recall.Usable(offers), err
}

// Recall asks a source which versions are yanked or deprecated.
func (c *Catalogue) Recall(ctx context.Context, source skill.Source) (origin.Recall, error) {
	return c.recallInto(ctx, source, c.recalls)
}

func (c *Catalogue) recallInto(ctx context.Context, source skill.Source, answers map[skill.Source]origin.Recall) (origin.Recall, error) {
	from, err := c.origins.For(ctx, source)
	if err != nil {
		return origin.Recall{}, err
	}
	recall, err := origin.RecallOf(ctx, from)
	if err != nil {
		return recall, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	answers[source] = recall
	return recall, nil
}

// consulted returns a source's status if it has been asked for, and makes no request.
func (c *Catalogue) consulted(source skill.Source) origin.Recall {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.recalls[source]
}

func (c *Catalogue) pin(ctx context.Context, offer origin.Offer) (lockfile.Entry, error) {
	return c.pins.Get(ctx, offer, func() (lockfile.Entry, error) {
		from, err := c.origins.For(ctx, offer.Source)
		if err != nil {
			return lockfile.Entry{}, err
		}
		return from.Pin(ctx, offer)
	})
}

// Subjects returns the first lines of the commits that changed a skill between
// two of its entries, newest first. A source with no history has none.
func (c *Catalogue) Subjects(ctx context.Context, old, next lockfile.Entry, limit int) ([]string, error) {
	if old.Source != next.Source {
		return nil, nil
	}
	past, err := c.origins.HistoryOf(ctx, next.Source)
	if past == nil {
		return nil, err
	}
	return past.Subjects(ctx, old, next, limit)
}

// Best returns the release that a new resolution would take for a reference in full.
func (c *Catalogue) Best(ctx context.Context, ref skill.Ref) (origin.Offer, error) {
	r := resolver{catalogue: c, old: project.EmptyLock()}
	n := need{name: ref.Name, ref: ref}
	candidates, err := r.offered(ctx, n)
	if err != nil {
		return origin.Offer{}, err
	}
	// Where no rule applies, naming the source is the consent, to its status too.
	if err := c.CheckStatus(ref.Source); err != nil && !c.consulted(ref.Source).NoRule {
		return origin.Offer{}, err
	}
	if best := n.first(candidates); best >= 0 {
		return candidates[best].offer, nil
	}
	if young := c.age.refusal(ref.Name); young != nil {
		return origin.Offer{}, young
	}
	from, err := c.origins.For(ctx, ref.Source)
	if err != nil {
		return origin.Offer{}, err
	}
	// This says what the source has, and what of that is yanked.
	return origin.Best(ctx, from, ref)
}

// Latest names the newest release of an entry's skill. For an entry that
// is pinned by a git tag or a commit, it is "" unless there is a newer one.
func (c *Catalogue) Latest(ctx context.Context, entry lockfile.Entry) (string, error) {
	if entry.Version.IsZero() || entry.Ref != "" {
		history, err := c.origins.HistoryOf(ctx, entry.Source)
		if history == nil {
			return "", err
		}
		version, err := history.NewerRelease(ctx, entry)
		return version.String(), err
	}
	question := origin.Question{Name: skill.Name(entry.UpstreamName()), Source: entry.Source, Path: entry.Path, Versions: true}
	offers, err := c.usable(ctx, question)
	for _, offer := range offers {
		// In git the offers are two series, of which the first may be the older.
		isBehind := entry.Commit != "" && offer.Version.Compare(entry.Version) < 0
		isRelease := !offer.Version.IsPrerelease() || offer.Version == entry.Version
		if isRelease && !isBehind {
			return offer.Label(), err
		}
	}
	return "", err
}
