package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"

	"skillpkg/skill"
)

// statusTag names a repository's [Status]. It is no version. Where the registry
// does not let it move, or several signers have written one, the later ones are
// "skillpkg-status.2", ".3" and so on.
const statusTag = "skillpkg-status"

const (
	statusType    = "application/vnd.skillpkg.status.v1+json"
	statusVersion = 1
	// maxStatusesRead bounds the requests for a repository with a long history.
	// The older ones matter only while every newer one is by a stranger.
	maxStatusesRead = 16
)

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
		return s.Repository.LastElement() == source.LastElement()
	}
	return s.Repository == source
}

// IsStatusTag reports whether a tag names a [Status].
func IsStatusTag(tag string) bool { return statusNumber(tag) > 0 }

// statusNumber counts from 1 for statusTag, and is 0 for a tag of another kind.
func statusNumber(tag string) uint64 {
	if tag == statusTag {
		return 1
	}
	digits, numbered := strings.CutPrefix(tag, statusTag+".")
	number, err := strconv.ParseUint(digits, 10, 32)
	if !numbered || err != nil || number < 2 {
		return 0
	}
	return number
}

func nextStatusTag(tags []string) string {
	highest := uint64(1)
	for _, tag := range tags {
		highest = max(highest, statusNumber(tag))
	}
	return fmt.Sprintf("%s.%d", statusTag, highest+1)
}

// A StoredStatus is a status document as a registry serves it. Anyone who can
// push may have written it: it counts only under a trusted signature of Digest.
type StoredStatus struct {
	Status
	// Digest is that of Manifest, which holds the document.
	Digest   string
	Manifest *Manifest
	// Unreadable is set, and Status is zero, for what this release cannot read.
	Unreadable bool

	tags []string
}

// Statuses fetches the status documents among a repository's tags, the newest
// first. One that is listed and cannot be fetched is an error, and never
// [ErrNotFound]: it may hold a yank.
func (r *Repository) Statuses(ctx context.Context, tags Tags) ([]StoredStatus, error) {
	tags = slices.DeleteFunc(slices.Clone(tags), func(tag string) bool { return !IsStatusTag(tag) })
	slices.SortFunc(tags, func(a, b string) int { return cmp.Compare(statusNumber(b), statusNumber(a)) })
	if len(tags) > maxStatusesRead {
		// The last is statusTag, which moves, and so may hold the newest of all.
		tags = append(tags[:maxStatusesRead-1], tags[len(tags)-1])
	}
	fetched, err := gather(tags, func(tag string) (StoredStatus, error) { return r.storedStatus(ctx, tag) })
	if err != nil {
		return nil, fmt.Errorf("the status is listed, but could not be fetched: %w", listedButMissing(err))
	}
	var statuses []StoredStatus
	for _, stored := range fetched {
		at := slices.IndexFunc(statuses, func(other StoredStatus) bool { return other.Digest == stored.Digest })
		if at >= 0 {
			statuses[at].tags = append(statuses[at].tags, stored.tags...)
		} else {
			statuses = append(statuses, stored)
		}
	}
	// An unreadable one has no serial, so it keeps the place that its tag gives it.
	readable := slices.DeleteFunc(slices.Clone(statuses), func(stored StoredStatus) bool { return stored.Unreadable })
	slices.SortStableFunc(readable, func(a, b StoredStatus) int { return cmp.Compare(b.Serial, a.Serial) })
	for i := range statuses {
		if !statuses[i].Unreadable {
			statuses[i], readable = readable[0], readable[1:]
		}
	}
	return statuses, nil
}

func (r *Repository) storedStatus(ctx context.Context, tag string) (StoredStatus, error) {
	manifest, err := r.Manifest(ctx, tag)
	if err != nil {
		return StoredStatus{}, err
	}
	stored := StoredStatus{Digest: manifest.Digest, Manifest: manifest, tags: []string{tag}}
	layers := manifest.body.Layers
	if len(layers) != 1 || layers[0].MediaType != statusType || layers[0].Size > maxManifestBytes {
		stored.Unreadable = true
		return stored, nil
	}
	data, err := r.described(ctx, layers[0], maxManifestBytes)
	if err != nil {
		return stored, err
	}
	var document statusDocument
	stored.Unreadable = json.Unmarshal(data, &document) != nil || document.Version != statusVersion
	if !stored.Unreadable {
		stored.Status = document.Status
	}
	return stored, nil
}

// KeepStatus gives a numbered tag to the status that has only the moving one, so
// that it is still read once that has moved. It takes what [Repository.Statuses]
// returned, and returns the same with that tag.
func (r *Repository) KeepStatus(ctx context.Context, statuses []StoredStatus) ([]StoredStatus, error) {
	at := slices.IndexFunc(statuses, func(stored StoredStatus) bool { return slices.Equal(stored.tags, []string{statusTag}) })
	if at < 0 {
		return statuses, nil
	}
	tag := nextStatusTag(tagsOfStatuses(statuses))
	statuses = slices.Clone(statuses)
	statuses[at].tags = []string{statusTag, tag}
	return statuses, r.MoveTag(ctx, statuses[at].Manifest, tag, "")
}

func tagsOfStatuses(statuses []StoredStatus) (tags []string) {
	for _, stored := range statuses {
		tags = append(tags, stored.tags...)
	}
	return tags
}

// SetStatus makes a pushed status the newest, after those that
// [Repository.Statuses] returned. It fails with [ErrTagChanged] if another has
// been set since. The first tag moves to it wherever the registry allows that,
// so that publishers take turns at one tag, and a cached tag list hides no recall.
func (r *Repository) SetStatus(ctx context.Context, manifest *Manifest, earlier []StoredStatus) error {
	tags, first := tagsOfStatuses(earlier), ""
	for _, stored := range earlier {
		if slices.Contains(stored.tags, statusTag) {
			first = stored.Digest
		}
	}
	numbered := slices.ContainsFunc(tags, func(tag string) bool { return tag != statusTag })
	err := r.MoveTag(ctx, manifest, statusTag, first)
	immutable := errors.Is(err, ErrTagImmutable)
	if !immutable && (err != nil || !numbered) {
		return err
	}
	return r.MoveTag(ctx, manifest, nextStatusTag(tags), "")
}

// PushStatus uploads a status by digest, to be signed and then given to [Repository.SetStatus].
func (r *Repository) PushStatus(ctx context.Context, status Status) (*Manifest, error) {
	data, err := json.Marshal(statusDocument{statusVersion, status})
	if err != nil {
		return nil, err
	}
	layers := []ocispec.Descriptor{content.NewDescriptorFromBytes(statusType, data)}
	return r.pushEitherForm(ctx, manifestBody{ArtifactType: statusType, Layers: layers}, data)
}
