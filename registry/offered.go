package registry

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"skillpkg/internal/parallel"
	"skillpkg/skill"
)

const repositoriesAtOnce = 16

// An Offered is the newest release of a repository that is not yanked. Nothing of it is verified.
type Offered struct {
	Name       string
	Source     skill.Source
	Version    skill.Version
	Manifest   *Manifest
	Deprecated bool
}

// Newest returns what repositories have on offer. Those that could not be asked
// are an error beside the rest.
func (c *Client) Newest(ctx context.Context, sources []skill.Source) ([]Offered, error) {
	c.OpenAll(sources)
	offers, errs := parallel.Map(sources, repositoriesAtOnce, func(source skill.Source) (Offered, error) { return c.newest(ctx, source) })
	return slices.DeleteFunc(offers, func(offer Offered) bool { return offer.Manifest == nil }), errors.Join(errs...)
}

func (c *Client) newest(ctx context.Context, source skill.Source) (Offered, error) {
	repository := c.Repository(source)
	tags, err := repository.Tags(ctx)
	if errors.Is(err, ErrNotFound) {
		return Offered{}, nil
	}
	if err != nil {
		return Offered{}, err
	}
	statuses, err := repository.Statuses(ctx, tags)
	var status Status
	if at := slices.IndexFunc(statuses, func(stored StoredStatus) bool { return !stored.Unreadable }); at >= 0 {
		status = statuses[at].Status
	}
	versions := slices.DeleteFunc(tags.NewestFirst(), func(version skill.Version) bool {
		_, yanked := status.IsYanked(version)
		return yanked
	})
	if err != nil || len(versions) == 0 {
		return Offered{}, err
	}
	version := versions[max(slices.IndexFunc(versions, skill.Range{}.Allows), 0)]
	manifest, err := repository.Manifest(ctx, tags.Versions()[version])
	if err != nil {
		return Offered{}, err
	}
	_, deprecated := status.IsDeprecated(version)
	return Offered{cmp.Or(manifest.Name(), source.LastElement()), source, version, manifest, deprecated}, nil
}
