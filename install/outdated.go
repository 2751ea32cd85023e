package install

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"skillpkg/internal/origin"
	"skillpkg/internal/parallel"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// An Outdated skill has something newer than what is locked, or was recalled.
type Outdated struct {
	Name    skill.Name `json:"name"`
	Current string     `json:"current"`
	// Wanted is what an update would give, and Latest the newest release.
	// Either is empty if there is none.
	Wanted     string `json:"wanted"`
	Latest     string `json:"latest"`
	Yanked     bool   `json:"yanked,omitempty"`
	Deprecated bool   `json:"deprecated,omitempty"`
	// Gone is set if the source no longer has the skill.
	Gone bool `json:"gone,omitempty"`
	// Patched is set if an update must merge the project's patch.
	Patched bool `json:"patched,omitempty"`
	// HeldBack is the newest release that min-age keeps from being wanted.
	HeldBack string `json:"held_back,omitempty"`
}

func (o Outdated) isNews() bool {
	return o.Wanted != o.Current || o.Latest != o.Current || o.Yanked || o.Deprecated || o.HeldBack != ""
}

// Outdated asks the sources for newer versions, and changes nothing. A look-up
// that fails is an error beside the other results, never "up to date".
func (p *Project) Outdated(ctx context.Context) ([]Outdated, error) {
	c, draft, err := p.current(ctx, p.begin)
	if err != nil {
		return nil, err
	}
	defer c.close()
	c.warnOfMirrors()
	wanted, failures, err := c.resolveUpdate(ctx, draft)
	if err != nil {
		return nil, err
	}
	embedders := origin.Embedders(c.old.lock)
	rows, errs := parallel.Map(c.old.lock.Sorted(), skillsInFlight, func(entry lockfile.Entry) (Outdated, error) {
		// The rest follow a default branch, a sibling or a collection, and have no releases of their own.
		isPinned := entry.Ref != "" || draft.roots[entry.Name].GitRef != ""
		hasReleases := embedders[entry.Name] == "" && (isPinned || !entry.Version.IsZero())
		row, err := c.outdated(ctx, entry, wanted, failures[entry.Name], hasReleases)
		if err != nil {
			return Outdated{}, about(entry.Name, err)
		}
		return row, nil
	})
	return slices.DeleteFunc(rows, func(row Outdated) bool { return !row.isNews() }), errors.Join(errs...)
}

// resolveUpdate returns the lock that updating every skill would give, and why
// some could not be updated.
func (c *call) resolveUpdate(ctx context.Context, d *draft) (*lockfile.Lock, map[skill.Name]error, error) {
	out, tally, err := inPasses(ctx, nil, func(ctx context.Context, held names) (*outcome, error) {
		r := c.resolver(d, held)
		// A new dependency needs consent only when it is really fetched.
		r.request, r.graph.passOverNew = Request{UpdateAll: true}, true
		lock, err := r.run(ctx)
		return &outcome{lock: lock}, err
	})
	if err != nil {
		return nil, nil, err
	}
	failures := map[skill.Name]error{}
	for _, skipped := range tally.skipped {
		failures[skipped.Name] = skipped.Err
	}
	return out.lock, failures, nil
}

// leavesNothing reports a failure that is an answer: there is nothing to update to.
func leavesNothing(failure error) bool {
	_, gone := errors.AsType[*GoneError](failure)
	_, conflict := errors.AsType[*ConflictError](failure)
	_, young := errors.AsType[*TooYoungError](failure)
	_, unfit := errors.AsType[*SiblingVersionError](failure)
	return gone || conflict || young || unfit
}

func (c *call) outdated(ctx context.Context, entry lockfile.Entry, wanted *lockfile.Lock, failure error, hasReleases bool) (Outdated, error) {
	if failure != nil && !leavesNothing(failure) {
		return Outdated{}, failure
	}
	recall, err := c.freshRecall(ctx, entry.Source)
	if err != nil {
		return Outdated{}, err
	}
	row := Outdated{Name: entry.Name, Current: entry.Label(), Patched: entry.Patch != ""}
	_, row.Yanked = recall.Status.IsYanked(entry.Version)
	_, row.Deprecated = recall.Status.IsDeprecated(entry.Version)
	_, row.Gone = errors.AsType[*GoneError](failure)
	if next, stays := wanted.Skills[entry.Name]; stays && failure == nil {
		row.Wanted = next.Label()
		// A new commit that leaves a skill's files alone is no news, even if a sibling takes it along.
		if differsOnlyInCommit(entry, next) {
			row.Wanted = row.Current
		}
	}
	if young := c.age.passedOver(entry.Name); len(young) > 0 {
		row.HeldBack = young[0].offer.Label()
	}
	row.Latest = row.Wanted
	if !hasReleases || row.Gone {
		return row, nil
	}
	if row.Wanted != row.Current && row.Wanted != "" {
		entry = wanted.Skills[entry.Name]
	}
	latest, err := c.latestRelease(ctx, entry)
	row.Latest = cmp.Or(latest, row.Wanted)
	return row, err
}

// latestRelease names the newest release of an entry's skill. For an entry that
// is pinned by a git tag or a commit, it is "" unless there is a newer one.
func (c *call) latestRelease(ctx context.Context, entry lockfile.Entry) (string, error) {
	if entry.Version.IsZero() || entry.Ref != "" {
		from, err := c.origins.For(ctx, entry.Source)
		history, hasHistory := from.(origin.History)
		if !hasHistory {
			return "", err
		}
		version, err := history.NewerRelease(ctx, entry)
		return version.String(), err
	}
	question := origin.Question{Name: skill.Name(entry.UpstreamName()), Source: entry.Source, Path: entry.Path, Versions: true}
	offers, err := c.catalogue.usable(ctx, question)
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
