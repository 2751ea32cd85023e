package registry

import (
	"context"
	"errors"
	"path"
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

func lastElement(source skill.Source) string { return path.Base(source.Location()) }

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
	names, err := []string(nil), errNoCatalog
	// GHCR's list is that of all its owners, and has no end in practice.
	if remote.host.name != gitHubRegistry {
		names, err = remote.host.catalog(ctx, strings.TrimSuffix(remote.repository, catalogueRepository))
	}
	switch {
	case !errors.Is(err, errNoCatalog):
		return append(names, tags...), err
	case errors.Is(tagsErr, ErrNotFound):
		return nil, err
	}
	return tags, tagsErr
}

// Catalogue adds repositories to their namespace's catalogue. A folder needs none.
func (c *Client) Catalogue(ctx context.Context, namespace skill.Namespace, sources []skill.Source, provenance Provenance) error {
	catalogue := c.Destination(namespace.Join(catalogueRepository))
	if namespace.Join(catalogueRepository).Kind() != skill.Remote {
		return nil
	}
	listed, err := catalogue.Tags(ctx)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	sources = slices.DeleteFunc(slices.Clone(sources), func(source skill.Source) bool { return slices.Contains(listed, lastElement(source)) })
	if len(sources) == 0 {
		return nil
	}
	marker := []byte(`{"version":1}`)
	body := manifestBody{ArtifactType: catalogueType, Layers: []ocispec.Descriptor{content.NewDescriptorFromBytes(catalogueType, marker)}}
	if provenance.Source != "" {
		body.Annotations = map[string]string{ocispec.AnnotationSource: provenance.Source}
	}
	manifest, err := catalogue.pushEitherForm(ctx, body, marker)
	if err != nil {
		return err
	}
	return parallel.First(parallel.Each(sources, requestsAtOnce, func(source skill.Source) error {
		return catalogue.Tag(ctx, manifest, lastElement(source))
	}))
}
