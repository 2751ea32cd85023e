package install

import (
	"context"
	"errors"
	"slices"

	"skillpkg/internal/parallel"
	"skillpkg/lockfile"
	"skillpkg/registry"
	"skillpkg/skill"
)

// An Outdated skill has something newer than what is locked, or was recalled.
type Outdated struct {
	Name    skill.Name `json:"name"`
	Current string     `json:"current"`
	// Wanted is the newest that its ranges allow, and Latest the newest release.
	// Either is empty if there is none.
	Wanted     string `json:"wanted"`
	Latest     string `json:"latest"`
	Yanked     bool   `json:"yanked,omitempty"`
	Deprecated bool   `json:"deprecated,omitempty"`
}

// Outdated asks the sources for newer versions, and changes nothing. A look-up
// that fails is an error beside the other results, never "up to date".
func (p *Project) Outdated(ctx context.Context) ([]Outdated, error) {
	r, err := p.current(ctx)
	if err != nil {
		return nil, err
	}
	r.warnOfMirrors()
	entries, needs := r.old.Sorted(), r.rootNeeds()
	for _, entry := range entries {
		// The lock has been walked already, so this cannot fail.
		more, _ := r.needsOf(entry)
		needs = append(needs, more...)
	}
	r.expect(ctx, entries)
	rows, errs := parallel.Map(entries, skillsInFlight, func(entry lockfile.Entry) (Outdated, error) {
		row, err := r.outdated(ctx, entry, slices.DeleteFunc(slices.Clone(needs), func(n need) bool { return n.Name != entry.Name || n.settled }))
		if err != nil {
			return Outdated{}, about(entry.Name, err)
		}
		return row, nil
	})
	return slices.DeleteFunc(rows, func(row Outdated) bool {
		return row.Wanted == row.Current && row.Latest == row.Current && !row.Yanked && !row.Deprecated
	}), errors.Join(errs...)
}

func (r *run) outdated(ctx context.Context, entry lockfile.Entry, needs []need) (row Outdated, err error) {
	if entry.Source.Kind() == skill.Remote && r.options.Offline {
		return row, registry.ErrOffline
	}
	status, err := r.recallOf(ctx, entry.Source)
	if err != nil {
		return row, err
	}
	row = Outdated{Name: entry.Name, Current: entry.Label()}
	_, row.Yanked = status.IsYanked(entry.Version)
	_, row.Deprecated = status.IsDeprecated(entry.Version)
	for _, n := range needs {
		offers, err := r.usableOffers(ctx, n)
		if err != nil {
			return row, err
		}
		at := slices.IndexFunc(offers, func(o offer) bool {
			return !slices.ContainsFunc(needs, func(n need) bool { return !allowsOffer(n, o) })
		})
		if at >= 0 && row.Wanted == "" {
			if row.Wanted, err = r.labelAgainst(ctx, offers[at], entry); err != nil {
				return row, err
			}
		}
	}
	if row.Latest = row.Wanted; entry.Version.IsZero() || entry.Ref != "" || signedDigest(r.old, entry) != entry.Digest {
		return row, nil
	}
	offers, err := r.offersFor(ctx, ask{name: entry.Name, source: entry.Source, versions: true})
	if err == nil {
		offers, err = r.withoutYanked(ctx, offers)
	}
	if at := slices.IndexFunc(offers, func(o offer) bool { return !o.Version.IsPrerelease() || o.Label() == row.Wanted }); at >= 0 {
		row.Latest = offers[at].Label()
	}
	return row, err
}

// labelAgainst names an offer. A new commit that leaves a skill's files alone is no news.
func (r *run) labelAgainst(ctx context.Context, o offer, locked lockfile.Entry) (string, error) {
	if o.Source.IsOCI() || !o.Version.IsZero() {
		return o.Label(), nil
	}
	entry, err := r.complete(ctx, o)
	if entry.Tree == locked.Tree {
		return locked.Label(), err
	}
	return entry.Label(), err
}
