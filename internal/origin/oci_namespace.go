package origin

import (
	"context"
	"errors"
	"slices"

	"skillpkg/internal/discovery"
	"skillpkg/registry"
	"skillpkg/skill"
)

// mayBeNamespace reports whether a failure to find a release is how a namespace would
// answer. Some registries deny access to a repository that does not exist.
func mayBeNamespace(ref skill.Ref, err error) bool {
	_, denied := errors.AsType[*registry.DeniedError](err)
	return !ref.NamesVersion() && (denied || errors.Is(err, registry.ErrNotFound))
}

// browse takes the source for a namespace. If that has nothing either, the error is notRepository.
// A set must be named, since the versions that it pins need not be the newest.
func (o *ociOrigin) browse(ctx context.Context, query discovery.Query, notRepository error) (found Discovery, _ error) {
	sources, err := o.config.Registry.Repositories(ctx, skill.Namespace(o.source))
	sources = slices.DeleteFunc(sources, func(source skill.Source) bool { return o.config.Allow(source) != nil })
	if err != nil || len(sources) == 0 {
		return found, notRepository
	}
	offers, err := o.config.Registry.Newest(ctx, sources)
	for _, offer := range offers {
		name, badName := skill.ParseName(offer.Name)
		description, version := offer.Manifest.Description(), offer.Version.String()
		switch {
		case badName != nil:
		case !offer.Manifest.IsCollection():
			found.Skills = append(found.Skills, Found{Ref: skill.Ref{Name: name, Source: offer.Source}, Description: description, Version: version})
		case query.List:
			set := discovery.Offer{Name: name, PassedOver: discovery.Set}
			set.Path, set.Description, set.Version = string(offer.Source), description, version
			found.PassedOver = append(found.PassedOver, set)
		}
	}
	if err == nil && len(found.Skills)+len(found.PassedOver) == 0 {
		err = notRepository
	}
	return found, err
}
