package draft

import (
	"context"
	"runtime"
	"slices"

	"skillpkg/internal/origin"
	"skillpkg/internal/parallel"
)

// followNeeds adds, for [Choice.WithLinked], the skills that the added ones refer to, and theirs in turn.
func (d *drafter) followNeeds(ctx context.Context, added []origin.Found) {
	for len(added) > 0 && ctx.Err() == nil {
		offers := make([]origin.Offer, len(added))
		for i, found := range added {
			offers[i] = origin.Offer{Source: found.Ref.Source, Path: found.Path}
		}
		d.origins.Expect(offers)
		if !d.wish.Choose.WithLinked {
			return
		}
		// A skill that cannot be read fails when it is pinned.
		linked, _ := parallel.Map(added, runtime.GOMAXPROCS(0), func(found origin.Found) ([]origin.Found, error) {
			if found.Linked == nil || ctx.Err() != nil {
				return nil, ctx.Err()
			}
			return found.Linked()
		})
		added = nil
		for _, sibling := range slices.Concat(linked...) {
			if sibling = d.asLocked(sibling); !d.lists(sibling.Name()) && d.add(sibling) {
				added = append(added, sibling)
			}
		}
	}
}
