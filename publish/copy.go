package publish

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"skillpkg/internal/parallel"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/registry"
	"skillpkg/skill"
)

// Copy puts locked artifacts into a namespace with their signatures and their
// repositories' status, every digest unchanged. It verifies no signature: that
// is for whoever installs them.
func (p *Publisher) Copy(ctx context.Context, entries []lockfile.Entry, to skill.Namespace) ([]Result, error) {
	if err := checkNamespace(to); err != nil {
		return nil, err
	}
	from := map[skill.Source]skill.Source{}
	var destinations []skill.Source
	for _, entry := range entries {
		destination := to.Join(entry.Source.LastElement())
		switch other, taken := from[destination]; {
		case taken && other != entry.Source:
			return nil, fmt.Errorf("%s and %s would both be copied to %s: copy them to different namespaces", other, entry.Source, destination)
		case destination == entry.Source:
			return nil, fmt.Errorf("%s is in %s already", entry.Name, to)
		case !taken:
			from[destination] = entry.Source
			destinations = append(destinations, destination)
		}
	}
	results, errs := parallel.Map(entries, skillsAtOnce, func(entry lockfile.Entry) (Result, error) {
		result, err := p.copyEntry(ctx, entry, to.Join(entry.Source.LastElement()), isEmbedded(entries, entry))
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
		return inRounds(func() error {
			return copyStatus(ctx, p.originOf(from[destination], destination), p.Registry.Destination(destination), destination)
		})
	})
	p.catalogue(ctx, to, destinations, registry.Provenance{})
	return results, errors.Join(errs...)
}

// originOf opens a source through its mirror, unless that is what is being filled.
func (p *Publisher) originOf(source, destination skill.Source) *registry.Repository {
	if p.Registry.Mirrored(source) == destination {
		return p.Registry.Direct(source)
	}
	return p.Registry.Repository(source)
}

// isEmbedded reports whether the entry lies in a collection's repository, whose
// tags are not its own.
func isEmbedded(entries []lockfile.Entry, entry lockfile.Entry) bool {
	return !entry.Collection && slices.ContainsFunc(entries, func(other lockfile.Entry) bool { return other.Collection && other.Source == entry.Source })
}

func (p *Publisher) copyEntry(ctx context.Context, entry lockfile.Entry, destination skill.Source, embedded bool) (Result, error) {
	result := Result{Name: entry.Name, Source: destination, Version: entry.Version, Digest: entry.Digest, Action: Copied}
	from, to := p.originOf(entry.Source, destination), p.Registry.Destination(destination)
	manifest, err := from.Manifest(ctx, entry.Digest)
	if err != nil {
		return result, err
	}
	if !embedded && !entry.Version.IsZero() && !p.AllowUnsigned {
		if err := checkCopyIsSigned(ctx, entry, from, to); err != nil {
			return result, err
		}
	}
	if err := to.CopyFrom(ctx, from, manifest); err != nil {
		return result, err
	}
	signatures, err := to.CopySignatures(ctx, from, entry.Digest)
	result.Signed = signatures > 0
	switch {
	case err != nil || embedded:
		return result, err
	case entry.Ref != "":
		return result, to.Tag(ctx, manifest, entry.Ref)
	case entry.Version.IsZero():
		return result, nil
	}
	err = to.MoveTag(ctx, manifest, entry.Version.Tag(), "")
	if errors.Is(err, registry.ErrTagChanged) {
		err = taken(entry.Version, report.Advice("there is no way to replace it: copy to another namespace"))
	}
	return result, err
}

// checkCopyIsSigned refuses an unsigned version where a push would.
func checkCopyIsSigned(ctx context.Context, entry lockfile.Entry, from, to *registry.Repository) error {
	signatures, err := from.Bundles(ctx, entry.Digest, nil)
	if len(signatures) > 0 || err != nil {
		return err
	}
	place := slot{versioning: versioning{given: entry.Version}, repository: to, collection: entry.Collection}
	place.holds = func(_ context.Context, manifest *registry.Manifest, _ skill.Version) (bool, error) {
		return manifest.Digest == entry.Digest, nil
	}
	if err := place.find(ctx); err != nil {
		return err
	}
	return place.checkUnsignedSoFar(ctx, report.Pass("sign it where it is, and copy it again; if it is meant to have no signature,", "--allow-unsigned"))
}

// copyStatus lets a mirror show yanks. It never replaces a newer status, but
// does bring along the signatures that the same one has gained.
func copyStatus(ctx context.Context, from, to *registry.Repository, destination skill.Source) error {
	theirs, err := statusesOf(ctx, from)
	theirs = slices.DeleteFunc(theirs, func(stored registry.StoredStatus) bool { return stored.Unreadable })
	if err != nil || len(theirs) == 0 {
		return err
	}
	newest := theirs[0]
	existing, err := statusesOf(ctx, to)
	if err != nil {
		return err
	}
	own, has := currentStatus(existing, destination)
	if has && (!newest.Describes(destination) || losesRecall(own.Status, newest.Status)) {
		return fmt.Errorf("%s has recalls of its own, which those of %s would hide: copy to another namespace", destination, newest.Repository)
	}
	isThere := slices.ContainsFunc(existing, func(stored registry.StoredStatus) bool { return stored.Digest == newest.Digest })
	outdated := slices.ContainsFunc(existing, func(stored registry.StoredStatus) bool { return stored.Serial >= newest.Serial })
	if outdated && !isThere {
		return nil
	}
	if err := to.CopyFrom(ctx, from, newest.Manifest); err != nil {
		return err
	}
	if _, err := to.CopySignatures(ctx, from, newest.Digest); err != nil || isThere {
		return err
	}
	return to.SetStatus(ctx, newest.Manifest, existing)
}

// losesRecall reports whether two statuses were written in different layouts, and
// the later one, which alone would count, lacks a recall of the earlier.
func losesRecall(earlier, later registry.Status) bool {
	// A layout is recorded as it was typed, from any folder.
	tail := func(status registry.Status) string { return path.Join("/", status.Repository.Location()) }
	if strings.HasSuffix(tail(earlier), tail(later)) || strings.HasSuffix(tail(later), tail(earlier)) {
		return false
	}
	if earlier.Serial >= later.Serial {
		earlier, later = later, earlier
	}
	addsTo := func(marks, others map[string]string) bool { return len(union(marks, others)) > len(others) }
	return addsTo(earlier.Yanked, later.Yanked) || addsTo(earlier.Deprecated, later.Deprecated)
}

func statusesOf(ctx context.Context, repository *registry.Repository) ([]registry.StoredStatus, error) {
	tags, err := tagsOf(ctx, repository)
	if err != nil {
		return nil, err
	}
	if tags, err = repository.Recheck(ctx, tags); err != nil {
		return nil, err
	}
	return repository.Statuses(ctx, tags)
}
