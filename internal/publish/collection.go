package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"skillpkg/registry"
	"skillpkg/skill"
)

// A collection is a set of releases on its way out.
type collection struct {
	Result
	repository *registry.Repository
	// manifest is set if this set is published already.
	manifest *registry.Manifest
}

func (p *Publisher) planCollection(ctx context.Context, members []*release, options PushOptions) (set *collection, err error) {
	set = &collection{Result: Result{Name: options.Collection, Source: options.Namespace.Source(options.Collection), Action: "published"}}
	set.repository = p.Registry.Destination(set.Source)
	v := versioning{repository: set.repository, given: options.Version, bump: options.Bump, collection: true}
	v.holds = func(manifest *registry.Manifest, version skill.Version) (bool, error) {
		listed, _, unreadable := manifest.Requires()
		return unreadable == nil && manifest.IsCollection() && manifest.Name() == string(set.Name) && version.IsStatedBy(manifest.StatedVersion()) &&
			slices.EqualFunc(listed, members, func(ref skill.Ref, r *release) bool {
				return r.manifest != nil && ref.String() == r.member().Ref().String()
			}), nil
	}
	if set.Version, set.manifest, err = v.choose(ctx); err != nil {
		return nil, fmt.Errorf("the collection %s: %w", set.Name, err)
	}
	if set.manifest != nil {
		set.Action, set.Digest = "unchanged", set.manifest.Digest
		return set, nil
	}
	return set, p.each("Comparing", members, func(r *release) error { return r.checkNotYanked(ctx) })
}

// checkNotYanked keeps a collection from pinning what no new install may take.
func (r *release) checkNotYanked(ctx context.Context) error {
	if r.manifest == nil {
		return nil
	}
	status, _, err := r.repository.Status(ctx)
	if _, yanked := status.IsYanked(r.Result.Version); yanked {
		return fmt.Errorf("%s is yanked, so a collection with it could not be installed: change the skill, leave it out, or undo the yank", r.Result.Version)
	}
	if errors.Is(err, registry.ErrBadStatus) {
		return nil
	}
	return err
}

func (r *release) member() registry.Member {
	return registry.Member{Name: r.Name, Source: r.Source, Version: r.Result.Version, Manifest: r.manifest}
}

func (p *Publisher) publishCollection(ctx context.Context, set *collection, releases []*release, options PushOptions) error {
	if set.manifest != nil {
		return p.release(ctx, set.repository, &set.Result, set.manifest, nil)
	}
	// Registries take an index only if its own repository has all that it lists.
	if err := p.each("Collecting", releases, func(r *release) error { return set.repository.CopyFrom(ctx, r.repository, r.manifest) }); err != nil {
		return err
	}
	members := make([]registry.Member, len(releases))
	for i, r := range releases {
		members[i] = r.member()
	}
	description := cmp.Or(options.Description, fmt.Sprintf("A collection of %d skills.", len(members)))
	artifact, err := registry.PackCollection(set.Name, description, members,
		registry.PackOptions{Version: set.Version, Provenance: releases[0].Provenance(), Compat: options.Compat})
	if err != nil {
		return err
	}
	return p.release(ctx, set.repository, &set.Result, artifact.Manifest, artifact)
}
