package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"skillpkg/skill"
)

// A Member is a published skill to put into a collection of the same namespace.
type Member struct {
	Name     skill.Name
	Source   skill.Source
	Version  skill.Version
	Manifest *Manifest
}

// Ref returns the member as its collection requires it. As a bare name, it is
// found in whichever namespace holds a copy.
func (m Member) Ref() skill.Ref {
	return skill.Ref{Name: m.Name, Source: skill.Source(m.Name.Repository()), Tag: m.Version.Tag(), Digest: m.Manifest.Digest}
}

// IsCollection reports whether the manifest is a set of skills.
func (m *Manifest) IsCollection() bool {
	return m.isIndex() && (strings.HasSuffix(m.body.ArtifactType, "skills.collection.v1") || m.body.Annotations[collectionNameKey] != "")
}

// PackCollection returns the index for a set of skills. Registries take it only
// once each member has been copied into the collection's own repository.
func PackCollection(name skill.Name, description string, members []Member, options PackOptions) (*Artifact, error) {
	body := manifestBody{MediaType: ocispec.MediaTypeImageIndex, Manifests: []ocispec.Descriptor{}}
	if !options.Compat {
		body.ArtifactType = collectionType
	}
	var siblings []skill.Ref
	for _, member := range members {
		entry := member.Manifest.listing()
		reference := string(member.Source) + ":" + member.Version.Tag()
		entry.Annotations = map[string]string{
			nameKey:                       string(member.Name),
			ocispec.AnnotationTitle:       string(member.Name),
			ocispec.AnnotationVersion:     member.Version.String(),
			ocispec.AnnotationDescription: member.Manifest.Description(),
		}
		// Other tools disagree on the key. A path on this machine would help neither.
		if member.Source.Kind() == skill.Remote {
			entry.Annotations[memberRefKey], entry.Annotations[ocispec.AnnotationRefName] = reference, reference
		}
		body.Manifests = append(body.Manifests, entry)
		siblings = append(siblings, member.Ref())
	}
	var err error
	body.Annotations, err = options.annotations(name, description, siblings, map[string]string{collectionNameKey: string(name)})
	if err != nil {
		return nil, err
	}
	manifest, err := newManifest(body)
	return &Artifact{Manifest: manifest}, err
}

// Members returns the skills of a collection as references with digests.
//
// Those of our own collections are bare names. Another tool's member is the
// bare name with no tag if the collection's repository holds a copy of it;
// otherwise it is the reference that the index gives.
func (r *Repository) Members(ctx context.Context, collection *Manifest) ([]skill.Ref, error) {
	if refs, stated, err := collection.Requires(); stated {
		return refs, err
	}
	var members []skill.Ref
	for _, entry := range collection.body.Manifests {
		name, err := skill.ParseName(cmp.Or(entry.Annotations[nameKey], entry.Annotations[ocispec.AnnotationTitle]))
		if err != nil {
			return nil, fmt.Errorf("a member of the collection: %w", err)
		}
		member := skill.Ref{Name: name, Source: skill.Source(name.Repository())}
		_, err = r.listed(ctx, entry)
		if elsewhere := cmp.Or(entry.Annotations[memberRefKey], entry.Annotations[ocispec.AnnotationRefName]); errors.Is(err, ErrNotFound) && elsewhere != "" {
			member, err = skill.ParseRequirement(string(name) + "=" + elsewhere)
		}
		if err != nil {
			return nil, fmt.Errorf("the member %s: %w", name, err)
		}
		member.Digest = entry.Digest.String()
		members = append(members, member)
	}
	return members, nil
}
