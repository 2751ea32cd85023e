package origin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"skillpkg/internal/cache"
	"skillpkg/internal/confine"
	"skillpkg/registry"
	"skillpkg/skill"
)

// A Recall is the status that counts for a source.
type Recall struct {
	Status registry.Status
	// Doubt says why what the registry serves does not count, if so.
	Doubt string
	// Unverified is set if the doubt is about a document that is served, which may
	// hide a yank. Otherwise the registry has only fallen behind what was seen.
	Unverified bool
	// NoRule is set if no trust rule covers the source. Status is then the served
	// one, which keeps a copy or a look away from what it yanks.
	NoRule bool
	// Offline is set if the registry could not be asked, so that the status is
	// only the last one seen.
	Offline bool
}

// Usable returns the offers that are not yanked.
func (r Recall) Usable(offers []Offer) []Offer {
	return slices.DeleteFunc(slices.Clone(offers), func(offer Offer) bool {
		_, yanked := r.Status.IsYanked(offer.Version)
		return yanked
	})
}

// Yanks gives a line for each yanked version of the named skill.
func (r Recall) Yanks(name skill.Name) []string {
	var lines []string
	for _, version := range slices.Sorted(maps.Keys(r.Status.Yanked)) {
		lines = append(lines, WithReason(fmt.Sprintf("%s %s is yanked", name, version), r.Status.Yanked[version]))
	}
	return lines
}

// WithReason adds to a fact the publisher's reason for it, if there is one.
func WithReason(fact, reason string) string {
	if reason == "" {
		return fact
	}
	return fmt.Sprintf("%s: %.200q", fact, reason)
}

// A Judge says whether a status document was written by somebody whom the user
// trusts for the source. That keeps trust out of this package.
type Judge interface {
	// JudgeServed looks up the signatures of a document that the source serves.
	JudgeServed(ctx context.Context, from Origin, source skill.Source, digest string) (Judgement, error)
	// Trusts judges a document that was seen before, under today's rules.
	Trusts(ctx context.Context, source skill.Source, digest string, signatures [][]byte) bool
}

// A Judgement is what a [Judge] made of a document.
type Judgement struct {
	// Refusal is empty if the document counts.
	Refusal string
	// NoRule is set if it is refused only because no trust rule covers the source.
	NoRule     bool
	Signer     string
	Signatures [][]byte
}

// A seenStatus is a status that once counted, with what it takes to judge it
// again under another project's rules.
type seenStatus struct {
	Status     registry.Status `json:"status"`
	Digest     string          `json:"digest"`
	Signatures [][]byte        `json:"signatures"`

	signer string
	noRule bool
}

// Recall returns the newest status that the source's trusted signer wrote: the
// one served, or the one remembered if the registry has gone back.
func (o *ociOrigin) Recall(ctx context.Context) (Recall, error) {
	return o.status.Get(ctx, struct{}{}, func() (Recall, error) {
		served, doubt, err := o.servedStatus(ctx)
		recall := Recall{Status: served.Status, Doubt: doubt, Unverified: doubt != "", NoRule: served.noRule}
		recall.Offline = errors.Is(err, registry.ErrOffline)
		if err != nil && !recall.Offline {
			return Recall{}, err
		}
		remembered := o.rememberedStatuses()
		recall.Status = o.newestTrusted(ctx, recall.Status, remembered)
		if !recall.Offline && doubt == "" && recall.Status.Serial > served.Status.Serial {
			recall.Doubt = fmt.Sprintf("it is missing or older than serial %d, which was seen before and still counts", recall.Status.Serial)
		}
		if served.noRule || served.Status.Serial <= remembered[served.signer].Status.Serial {
			return recall, nil
		}
		remembered[served.signer] = served
		return recall, cache.Store(o.config.Cache, cache.Projects, o.statusKey(), remembered)
	})
}

// LastRecall returns what this machine last learnt of a source's recalls. It makes
// no request, so finding nothing proves nothing.
func (s *Set) LastRecall(ctx context.Context, from skill.Source) Recall {
	kind, hasRecalls := KindOf(from).(ociKind)
	if !hasRecalls {
		return Recall{}
	}
	o := &ociOrigin{kind: kind, config: &s.config, source: from}
	return Recall{Status: o.newestTrusted(ctx, registry.Status{}, o.rememberedStatuses()), Offline: true}
}

func (o *ociOrigin) newestTrusted(ctx context.Context, newest registry.Status, remembered map[string]seenStatus) registry.Status {
	for _, signer := range slices.Sorted(maps.Keys(remembered)) {
		seen := remembered[signer]
		if seen.Status.Serial > newest.Serial && o.config.Judge.Trusts(ctx, o.source, seen.Digest, seen.Signatures) {
			newest = seen.Status
		}
	}
	return newest
}

// rememberedStatuses returns the newest status that was seen of each signer.
func (o *ociOrigin) rememberedStatuses() map[string]seenStatus {
	remembered, found := cache.Load[map[string]seenStatus](o.config.Cache, cache.Projects, o.statusKey())
	if !found {
		return map[string]seenStatus{}
	}
	return remembered
}

// statusKey tells apart the layouts that two projects call by one path.
func (o *ociOrigin) statusKey() string {
	if o.kind.form == skill.Layout {
		return "status " + confine.From(o.config.Dir, o.source.Location())
	}
	return "status " + string(o.source)
}

// servedStatus returns the registry's newest status that counts, and why a
// newer one does not.
func (o *ociOrigin) servedStatus(ctx context.Context) (served seenStatus, doubt string, err error) {
	tags, err := o.tags(ctx)
	if errors.Is(err, registry.ErrNotFound) {
		return served, "", nil
	}
	if err != nil {
		return served, "", err
	}
	documents, err := o.repository.Statuses(ctx, tags)
	if err != nil {
		return served, "", err
	}
	for _, document := range documents {
		judgement, err := o.judge(ctx, document)
		if err != nil {
			return served, "", err
		}
		if judgement.Refusal == "" {
			return seenStatus{Status: document.Status, Digest: document.Digest, Signatures: judgement.Signatures, signer: judgement.Signer}, doubt, nil
		}
		doubt = cmp.Or(doubt, judgement.Refusal)
		if judgement.NoRule {
			return seenStatus{Status: document.Status, noRule: true}, doubt, nil
		}
	}
	return served, doubt, nil
}

func (o *ociOrigin) judge(ctx context.Context, document registry.StoredStatus) (Judgement, error) {
	switch {
	case document.Unreadable:
		return Judgement{Refusal: "it is not a status document that this release can read"}, nil
	case !document.Describes(o.source):
		return Judgement{Refusal: fmt.Sprintf("it was written for %q", document.Repository)}, nil
	}
	return o.config.Judge.JudgeServed(ctx, o, o.source, document.Digest)
}
