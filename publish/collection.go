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

// A Set is a collection of skills of one push.
type Set struct {
	Name skill.Name
	// Members is nil for all of them.
	Members     []skill.Name
	Description string
}

func (o PushOptions) sets() []Set {
	if o.Collection == "" {
		return o.Sets
	}
	return append([]Set{{o.Collection, o.Members, o.Description}}, o.Sets...)
}

// planCollection returns the release of a set, once its members have their versions.
func (b *batch) planCollection(ctx context.Context, set Set) *release {
	r := &release{label: "the collection " + string(set.Name), result: Result{Name: set.Name, Source: b.options.Namespace.Source(set.Name)}}
	r.members = slices.DeleteFunc(slices.Clone(b.skills), func(s *release) bool { return set.Members != nil && !slices.Contains(set.Members, s.result.Name) })
	r.pack = func(ctx context.Context, version skill.Version) (*registry.Artifact, error) {
		return b.packCollection(ctx, r, set.Description, version)
	}
	r.slot = slot{versioning: versioning{bump: cmp.Or(b.options.Bump, "patch")}, collection: true}
	if set.Name == b.options.Collection {
		r.slot.versioning = versioning{given: b.options.Version, bump: b.options.Bump}
	}
	r.slot.holds = func(_ context.Context, manifest *registry.Manifest, version skill.Version) (bool, error) {
		sameDescription := set.Description == "" || set.Description == manifest.Description()
		return sameDescription && r.isCollectedIn(manifest, version), nil
	}
	for _, name := range set.Members {
		if !slices.ContainsFunc(r.members, func(s *release) bool { return s.result.Name == name }) {
			r.fail(fmt.Errorf("its member %s is not among the skills of this push", name))
		}
	}
	// Without all its members there is nothing to compare it by.
	if r.failure != nil || slices.ContainsFunc(r.members, func(s *release) bool { return s.failure != nil }) {
		return r
	}
	r.fail(b.publisher.plan(ctx, r, b.options))
	if r.failure == nil && r.slot.manifest == nil {
		r.fail(errors.Join(parallel.Each(r.members, skillsAtOnce, func(s *release) error { return s.checkNotYanked(ctx) })...))
	}
	return r
}

func (r *release) isCollectedIn(manifest *registry.Manifest, version skill.Version) bool {
	listed, _, unreadable := manifest.Requires()
	sameSet := manifest.IsCollection() && manifest.Name() == string(r.result.Name) && version.IsStatedBy(manifest.StatedVersion())
	sameMembers := slices.EqualFunc(listed, r.members, func(ref skill.Ref, s *release) bool {
		return s.slot.manifest != nil && sameRef(ref, s.member().Ref())
	})
	return unreadable == nil && sameSet && sameMembers
}

// checkNotYanked keeps a collection from pinning what no new install may take.
func (r *release) checkNotYanked(ctx context.Context) error {
	if r.slot.manifest == nil {
		return nil
	}
	yanked, err := r.isYanked(ctx)
	if yanked {
		return fmt.Errorf("%s: %s is yanked, so a collection with it could not be installed: change the skill, leave it out, or undo the yank", r.label, r.slot.version)
	}
	return err
}

func (r *release) member() registry.Member {
	return registry.Member{Name: r.result.Name, Source: r.result.Source, Version: r.slot.version, Manifest: r.slot.manifest}
}

// packCollection also copies the members into the collection's repository:
// registries take an index only if its own repository has all that it lists.
func (b *batch) packCollection(ctx context.Context, set *release, description string, version skill.Version) (*registry.Artifact, error) {
	b.publisher.progress("Collecting", 0, 0)
	errs := parallel.Each(set.members, skillsAtOnce, func(r *release) error {
		return set.slot.repository.CopyFrom(ctx, r.slot.repository, r.slot.manifest)
	})
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	members := make([]registry.Member, len(set.members))
	for i, r := range set.members {
		members[i] = r.member()
	}
	description = cmp.Or(description, fmt.Sprintf("A collection of %d skills.", len(members)))
	first := set.members[0].skill.Provenance()
	options := registry.PackOptions{Version: version, Provenance: registry.Provenance{Source: first.Source, Revision: first.Revision}, Compat: b.options.Compat}
	return registry.PackCollection(set.result.Name, description, members, options)
}
