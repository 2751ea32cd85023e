package publish

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"skillpkg/internal/parallel"
	"skillpkg/lockfile"
	"skillpkg/registry"
	"skillpkg/skill"
)

// Copy puts locked artifacts into a namespace with their signatures and their
// repositories' status, every digest unchanged. It verifies no signature: that
// is for whoever installs them.
func (p *Publisher) Copy(ctx context.Context, entries []lockfile.Entry, to skill.Namespace) ([]Result, error) {
	from := map[skill.Source]skill.Source{}
	var destinations []skill.Source
	for _, entry := range entries {
		destination := to.Join(path.Base(entry.Source.Location()))
		switch other, taken := from[destination]; {
		case taken && other != entry.Source:
			return nil, fmt.Errorf("%s and %s would both be copied to %s: copy them to different namespaces", other, entry.Source, destination)
		case destination == entry.Source:
			return nil, fmt.Errorf("%s is in %s already", entry.Name, to)
		case !taken:
			from[destination], destinations = entry.Source, append(destinations, destination)
		}
	}
	results, errs := parallel.Map(entries, skillsAtOnce, func(entry lockfile.Entry) (Result, error) {
		result, err := p.copyEntry(ctx, entry, to.Join(path.Base(entry.Source.Location())), isEmbedded(entries, entry))
		if err != nil {
			return Result{}, fmt.Errorf("%s: %w", entry.Name, err)
		}
		return result, nil
	})
	results = slices.DeleteFunc(results, func(result Result) bool { return result.Name == "" })
	if err := errors.Join(errs...); err != nil {
		return results, err
	}
	errs = parallel.Each(destinations, skillsAtOnce, func(destination skill.Source) error {
		return copyStatus(ctx, p.Registry.Repository(from[destination]), p.Registry.Destination(destination))
	})
	if err := p.Registry.Catalogue(ctx, to, destinations, registry.Provenance{}); err != nil {
		p.Warn(fmt.Sprintf("the catalogue could not be written: %v", err))
	}
	return results, errors.Join(errs...)
}

// isEmbedded reports whether the entry lies in a collection's repository, whose
// tags are not its own.
func isEmbedded(entries []lockfile.Entry, entry lockfile.Entry) bool {
	return !entry.Collection && slices.ContainsFunc(entries, func(other lockfile.Entry) bool { return other.Collection && other.Source == entry.Source })
}

func (p *Publisher) copyEntry(ctx context.Context, entry lockfile.Entry, destination skill.Source, embedded bool) (Result, error) {
	result := Result{Name: entry.Name, Source: destination, Version: entry.Version, Digest: entry.Digest, Action: "copied"}
	from, to := p.Registry.Repository(entry.Source), p.Registry.Destination(destination)
	manifest, err := from.Manifest(ctx, entry.Digest)
	if err != nil {
		return result, err
	}
	if err := to.CopyFrom(ctx, from, manifest); err != nil {
		return result, err
	}
	signatures, err := to.CopySignatures(ctx, from, entry.Digest)
	switch result.Signed = signatures > 0; {
	case err != nil || embedded:
		return result, err
	case entry.Ref != "":
		return result, to.Tag(ctx, manifest, entry.Ref)
	case entry.Version.IsZero():
		return result, nil
	}
	return result, tagOnce(ctx, to, manifest, entry.Version, entry.Version.Tag())
}

// copyStatus lets a mirror show yanks. It never replaces a newer status.
func copyStatus(ctx context.Context, from, to *registry.Repository) error {
	status, manifest, err := from.Status(ctx)
	if errors.Is(err, registry.ErrBadStatus) {
		return nil
	}
	if err != nil || manifest == nil {
		return err
	}
	existing, _, err := to.Status(ctx)
	if err != nil && !errors.Is(err, registry.ErrBadStatus) || existing.Serial >= status.Serial {
		return err
	}
	if err := to.CopyFrom(ctx, from, manifest); err != nil {
		return err
	}
	if _, err := to.CopySignatures(ctx, from, manifest.Digest); err != nil {
		return err
	}
	return to.Tag(ctx, manifest, registry.StatusTag)
}
