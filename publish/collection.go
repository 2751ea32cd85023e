package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"skillpkg/internal/parallel"
	"skillpkg/registry"
	"skillpkg/skill"
)

// planCollection adds to the batch the set of its skills, once they have their versions.
func (b *batch) planCollection(ctx context.Context) {
	name := b.options.Collection
	b.set = &release{
		label:  "the collection " + string(name),
		result: Result{Name: name, Source: b.options.Namespace.Source(name)},
		slot:   slot{versioning: versioning{given: b.options.Version, bump: b.options.Bump}, collection: true, holds: b.isCollectedIn},
		pack:   b.packCollection,
	}
	// Without all its members there is nothing to compare it by.
	if b.failures() != nil {
		return
	}
	b.set.fail(b.publisher.plan(ctx, b.set, b.options))
	if b.set.failure != nil || b.set.slot.manifest != nil {
		return
	}
	b.set.fail(errors.Join(parallel.Each(b.skills, skillsAtOnce, func(r *release) error { return r.checkNotYanked(ctx) })...))
}

func (b *batch) isCollectedIn(_ context.Context, manifest *registry.Manifest, version skill.Version) (bool, error) {
	listed, _, unreadable := manifest.Requires()
	sameSet := manifest.IsCollection() && manifest.Name() == string(b.options.Collection) && version.IsStatedBy(manifest.StatedVersion())
	sameMembers := slices.EqualFunc(listed, b.skills, func(ref skill.Ref, r *release) bool {
		return r.slot.manifest != nil && sameRef(ref, r.member().Ref())
	})
	return unreadable == nil && sameSet && sameMembers, nil
}

// checkNotYanked keeps a collection from pinning what no new install may take.
func (r *release) checkNotYanked(ctx context.Context) error {
	if r.slot.manifest == nil {
		return nil
	}
	statuses, err := r.slot.repository.Statuses(ctx, r.slot.tags)
	current, _ := currentStatus(statuses, r.result.Source)
	if _, yanked := current.IsYanked(r.slot.version); yanked {
		return fmt.Errorf("%s: %s is yanked, so a collection with it could not be installed: change the skill, leave it out, or undo the yank", r.label, r.slot.version)
	}
	return err
}

func (r *release) member() registry.Member {
	return registry.Member{Name: r.result.Name, Source: r.result.Source, Version: r.slot.version, Manifest: r.slot.manifest}
}

// packCollection also copies the members into the collection's repository:
// registries take an index only if its own repository has all that it lists.
func (b *batch) packCollection(ctx context.Context, version skill.Version) (*registry.Artifact, error) {
	b.publisher.progress("Collecting", 0, 0)
	errs := parallel.Each(b.skills, skillsAtOnce, func(r *release) error {
		return b.set.slot.repository.CopyFrom(ctx, r.slot.repository, r.slot.manifest)
	})
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	members := make([]registry.Member, len(b.skills))
	for i, r := range b.skills {
		members[i] = r.member()
	}
	description := cmp.Or(b.options.Description, fmt.Sprintf("A collection of %d skills.", len(members)))
	options := registry.PackOptions{Version: version, Provenance: b.skills[0].skill.Provenance(), Compat: b.options.Compat}
	return registry.PackCollection(b.options.Collection, description, members, options)
}
