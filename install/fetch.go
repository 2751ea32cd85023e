package install

import (
	"context"

	"skillpkg/internal/origin"
	"skillpkg/internal/trust"
	"skillpkg/skill"
)

// A Policy is all that the organisation, the user and the project demand of a skill.
type Policy = trust.Policy

// Policy returns the policy that holds in the project.
func (p *Project) Policy() Policy { return p.settings.policy }

// Fetch is [Project.Inspect] for skills that will be published again. It takes
// what a new resolution would, so nothing that is yanked or too young.
func (p *Project) Fetch(ctx context.Context, typed skill.Ref, all bool) ([]*Release, error) {
	// The publisher meets require-signatures by signing, so upstream need not.
	settings := *p.settings
	for _, layer := range []*trust.Layer{&settings.policy.Organisation, &settings.policy.User, &settings.policy.Project} {
		layer.RequireSignatures = false
	}
	upstream := &Project{options: p.options, place: p.place, cache: p.cache, registry: p.registry, sigstore: p.sigstore, settings: &settings}
	defer upstream.Close()
	return upstream.inspect(ctx, typed, all, (*call).resolvable)
}

// resolvable returns the best offer that a new resolution may take.
func (c *call) resolvable(ctx context.Context, from origin.Origin, ref skill.Ref) (origin.Offer, error) {
	r := c.resolver(newDraft(c.settings), nil)
	r.old = storedLock{lock: emptyLock()}
	n := need{name: ref.Name, ref: ref}
	candidates, err := r.offered(ctx, n)
	if err != nil {
		return origin.Offer{}, err
	}
	// Where no rule applies, naming the source is the consent, to its status too.
	if recall := c.catalogue.consulted(ref.Source); recall.Unverified && !recall.NoRule {
		return origin.Offer{}, &StatusError{Reason: recall.Doubt}
	}
	if best := n.first(candidates); best >= 0 {
		return candidates[best].offer, nil
	}
	if young := c.age.refusal(ref.Name); young != nil {
		return origin.Offer{}, young
	}
	// This says what the source has, and what of that is yanked.
	return origin.Best(ctx, from, ref)
}
