package publish

import (
	"context"
	"slices"

	"skillpkg/registry"
	"skillpkg/skill"
)

// Others returns what a namespace has on offer beside the results of a push: the newest
// release of each other repository, unless that is deprecated. It is advice, so
// whatever cannot be looked up is left out.
func (p *Publisher) Others(ctx context.Context, namespace skill.Namespace, results []Result) []registry.Offered {
	sources, _ := p.Registry.Repositories(ctx, namespace)
	sources = slices.DeleteFunc(sources, func(source skill.Source) bool {
		return slices.ContainsFunc(results, func(result Result) bool { return result.Source == source })
	})
	offers, _ := p.Registry.Newest(ctx, sources)
	return slices.DeleteFunc(offers, func(offer registry.Offered) bool { return offer.Deprecated })
}

// A Change is a new release beside the one that it follows.
type Change struct {
	// Follows is zero for a first release.
	Follows skill.Version
	// From and Patch are what the artifact will record of its upstream.
	From  []skill.Upstream
	Patch string
	// Trees reads both. Last is nil for a first release, and next is set even if last cannot be had.
	Trees func(context.Context) (last, next *skill.Tree, _ error)
}

func (r *release) change() *Change {
	change := &Change{From: r.skill.Provenance().From, Patch: r.skill.Provenance().Patch}
	var follows *registry.Manifest
	if len(r.slot.follows) > 0 {
		change.Follows, follows = r.slot.follows[0].version, r.slot.follows[0].manifest
	}
	change.Trees = func(ctx context.Context) (_, next *skill.Tree, err error) {
		if next, err = r.skill.Tree(); err != nil || follows == nil {
			return nil, next, err
		}
		last, err := r.slot.repository.Pull(ctx, follows, r.skill.name)
		if err != nil {
			return nil, next, err
		}
		return last.Tree, next, nil
	}
	return change
}
