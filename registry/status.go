package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"

	"skillpkg/skill"
)

// StatusTag names a repository's [Status]. It is no version.
const StatusTag = "skillpkg-status"

const (
	statusType    = "application/vnd.skillpkg.status.v1+json"
	statusVersion = 1
)

// ErrBadStatus reports that [StatusTag] holds something that cannot be read.
var ErrBadStatus = errors.New("it is not a status document that this release can read")

// A Status recalls versions of one skill without deleting or retagging them.
type Status struct {
	// Repository keeps a signed status from being replayed in another place.
	Repository skill.Source `json:"repository"`
	// Serial rises with every change, so that an older one cannot undo a yank.
	Serial uint64 `json:"serial"`
	// Yanked and Deprecated map a version to the reason, which may be empty.
	// In Deprecated, [EveryVersion] stands for the whole skill.
	Yanked     map[string]string `json:"yanked,omitempty"`
	Deprecated map[string]string `json:"deprecated,omitempty"`
}

// EveryVersion is the key in [Status.Deprecated] for the whole skill.
const EveryVersion = "*"

type statusDocument struct {
	Version int `json:"version"`
	Status
}

// IsYanked reports whether the version is yanked, and why.
func (s Status) IsYanked(version skill.Version) (reason string, yanked bool) {
	reason, yanked = s.Yanked[version.String()]
	return reason, yanked && !version.IsZero()
}

// IsDeprecated reports whether the version or its skill is deprecated, and why.
func (s Status) IsDeprecated(version skill.Version) (reason string, deprecated bool) {
	if reason, deprecated = s.Deprecated[version.String()]; !deprecated {
		reason, deprecated = s.Deprecated[EveryVersion]
	}
	return reason, deprecated
}

// Describes reports whether the status is that of source. A layout has no
// fixed address, so only its last element is compared.
func (s Status) Describes(source skill.Source) bool {
	if s.Repository.Kind() == skill.Layout && source.Kind() == skill.Layout {
		return lastElement(s.Repository) == lastElement(source)
	}
	return s.Repository == source
}

// Status fetches the repository's status and the manifest that its signatures
// cover. The manifest is nil if there is none. Nothing has been verified.
func (r *Repository) Status(ctx context.Context) (Status, *Manifest, error) {
	manifest, err := r.optional(ctx, StatusTag)
	if manifest == nil {
		return Status{}, nil, err
	}
	layers := manifest.body.Layers
	if len(layers) != 1 || layers[0].MediaType != statusType || layers[0].Size > maxManifestBytes {
		return Status{}, manifest, fmt.Errorf("%s:%s: %w", r.label, StatusTag, ErrBadStatus)
	}
	data, err := r.described(ctx, layers[0], maxManifestBytes)
	if err != nil {
		return Status{}, manifest, err
	}
	var document statusDocument
	if json.Unmarshal(data, &document) != nil || document.Version != statusVersion {
		return Status{}, manifest, fmt.Errorf("%s:%s: %w", r.label, StatusTag, ErrBadStatus)
	}
	return document.Status, manifest, nil
}

// PushStatus uploads a status by digest, to be signed and then given [StatusTag].
func (r *Repository) PushStatus(ctx context.Context, status Status) (*Manifest, error) {
	data, err := json.Marshal(statusDocument{statusVersion, status})
	if err != nil {
		return nil, err
	}
	layers := []ocispec.Descriptor{content.NewDescriptorFromBytes(statusType, data)}
	return r.pushEitherForm(ctx, manifestBody{ArtifactType: statusType, Layers: layers}, data)
}
