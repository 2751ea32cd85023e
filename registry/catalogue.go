package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"

	"skillpkg/internal/parallel"
	"skillpkg/skill"
)

// The catalogue is a repository with one tag for each skill of its namespace.
// Tags are written one by one, so publishers cannot overwrite each other.
const (
	catalogueRepository = "skillpkg.catalogue"
	catalogueType       = "application/vnd.skillpkg.catalogue.v1+json"
)

// Repositories lists the repositories directly in a namespace, from its
// catalogue and from the registry's own list. It fails with
// [errors.ErrUnsupported] where there is neither.
func (c *Client) Repositories(ctx context.Context, namespace skill.Namespace) ([]skill.Source, error) {
	names, err := c.repositoryNames(ctx, namespace)
	slices.Sort(names)
	var sources []skill.Source
	for _, name := range slices.Compact(names) {
		if _, invalid := skill.ParseNamespace(string(namespace.Join(name))); invalid == nil && name != catalogueRepository {
			sources = append(sources, namespace.Join(name))
		}
	}
	return sources, err
}

func (c *Client) repositoryNames(ctx context.Context, namespace skill.Namespace) ([]string, error) {
	catalogue := c.Repository(namespace.Join(catalogueRepository))
	remote, isRemote := catalogue.store.(*remoteStore)
	if !isRemote {
		return listLayouts(filepath.Dir(catalogue.store.(*layoutStore).dir))
	}
	tags, tagsErr := catalogue.Tags(ctx)
	names, err := remote.siblings(ctx)
	missing := errors.Is(tagsErr, ErrNotFound)
	_, private := errors.AsType[*DeniedError](tagsErr)
	switch {
	case err != nil && !errors.Is(err, errNoCatalog):
		return tags, err
	case missing:
		return names, err
	case private && len(names) > 0:
		return names, nil
	case private:
		// Quay gives strangers an empty list, so that alone proves nothing.
		return nil, &CatalogueError{Source: catalogue.source, cause: tagsErr}
	}
	return append(names, tags...), tagsErr
}

// A CatalogueError reports that a namespace cannot be listed because access to
// its catalogue was denied. Its skills may still be open to everyone.
type CatalogueError struct {
	Source skill.Source

	cause error
}

func (e *CatalogueError) Error() string { return "its catalogue cannot be read: " + e.cause.Error() }

func (e *CatalogueError) Unwrap() error { return e.cause }

// Catalogue adds repositories to their namespace's catalogue. A folder needs none.
func (c *Client) Catalogue(ctx context.Context, namespace skill.Namespace, sources []skill.Source, provenance Provenance) error {
	catalogue := c.Destination(namespace.Join(catalogueRepository))
	remote, isRemote := catalogue.store.(*remoteStore)
	if !isRemote {
		return nil
	}
	listed, err := catalogue.Tags(ctx)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	sources = slices.DeleteFunc(slices.Clone(sources), func(source skill.Source) bool { return slices.Contains(listed, source.LastElement()) })
	if len(sources) == 0 {
		return nil
	}
	marker := []byte(`{"version":1}`)
	body := manifestBody{ArtifactType: catalogueType, Layers: []ocispec.Descriptor{content.NewDescriptorFromBytes(catalogueType, marker)}}
	if provenance.Source != "" {
		body.Annotations = map[string]string{ocispec.AnnotationSource: provenance.Source}
	}
	manifest, err := catalogue.pushEitherForm(ctx, body, marker)
	if _, uncreated := errors.AsType[*UncreatedError](err); uncreated && remote.isListedByRegistry(ctx) {
		return nil
	}
	if err != nil {
		return err
	}
	err = cmp.Or(parallel.Each(sources, requestsAtOnce, func(source skill.Source) error {
		// The tag is the entry, so one that another publisher wrote is as good.
		if err := catalogue.Tag(ctx, manifest, source.LastElement()); !errors.Is(err, ErrTagImmutable) {
			return err
		}
		return nil
	})...)
	if err == nil && len(listed) == 0 && remote.isPrivate(ctx) && !remote.isListedByRegistry(ctx) {
		c.options.Warn(fmt.Sprintf("the new catalogue %s is private, and searching needs it: if you make the skills public, make it public too", catalogue.source))
	}
	return err
}

// isListedByRegistry reports whether the registry's own list shows the namespace
// of a catalogue, which can then be done without.
func (s *remoteStore) isListedByRegistry(ctx context.Context) bool {
	names, _ := s.siblings(ctx)
	return len(names) > 0
}

// siblings asks the registry for the repositories beside a catalogue.
func (s *remoteStore) siblings(ctx context.Context) ([]string, error) {
	// GHCR's list is that of all its owners, and has no end in practice.
	if s.host.name == gitHubRegistry {
		return nil, errNoCatalog
	}
	return s.host.catalog(ctx, strings.TrimSuffix(s.repository, catalogueRepository))
}

func (s *remoteStore) isPrivate(ctx context.Context) bool {
	stranger := remoteStore{host: s.host.as(credential{}), repository: s.repository, purpose: readingDirectly}
	_, err := stranger.tags(ctx)
	_, denied := errors.AsType[*DeniedError](err)
	return denied
}
