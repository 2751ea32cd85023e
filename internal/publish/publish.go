// Package publish puts skills into registries, and signs, recalls and copies
// what is there. No tag of a version is ever moved, and nothing is deleted.
package publish

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"skillpkg/registry"
	"skillpkg/skill"
	"skillpkg/verify"
)

// skillsAtOnce keeps a large push below the rate limits of hosted registries.
const skillsAtOnce = 8

// A Publisher writes to registries.
type Publisher struct {
	Registry *registry.Client
	Sigstore *verify.Sigstore
	// Signer is nil for unsigned work. It is called only once there is
	// something to sign, since it may ask for a password or a sign-in.
	Signer func() (*verify.Signer, error)
	// Warn receives what the publisher should know. Progress counts skills.
	Warn     func(message string)
	Progress func(stage string, done, total int)
}

// A Result says what became of one skill or collection.
type Result struct {
	Name    skill.Name    `json:"name"`
	Source  skill.Source  `json:"source"`
	Version skill.Version `json:"version"`
	Digest  string        `json:"digest"`
	// Action is "published", "signed" if only a signature was added,
	// "copied" or "unchanged".
	Action string `json:"action"`
	Signed bool   `json:"signed"`
	// Files and LeftOut are listed by a dry run.
	Files   []skill.Entry `json:"files,omitempty"`
	LeftOut []string      `json:"left_out,omitempty"`
}

// versionsOf lists a repository's versions. One that is missing has none.
func versionsOf(ctx context.Context, repository *registry.Repository) (map[skill.Version]string, error) {
	tags, err := repository.Tags(ctx)
	if errors.Is(err, registry.ErrNotFound) {
		err = nil
	}
	return tags.Versions(), err
}

func newestFirst(versions map[skill.Version]string) []skill.Version {
	return slices.SortedFunc(maps.Keys(versions), func(a, b skill.Version) int { return b.Compare(a) })
}

// locate returns the version and manifest that a reference names: the newest
// in its range. The version is zero where a digest or another tag was named.
func locate(ctx context.Context, repository *registry.Repository, ref skill.Ref) (skill.Version, *registry.Manifest, error) {
	version, isVersion := skill.VersionOfTag(ref.Tag)
	reference := ref.Digest
	switch {
	case reference != "":
	case ref.Tag != "" && !isVersion:
		reference = ref.Tag
	default:
		matching, tags, err := matchingVersions(ctx, repository, ref)
		if err != nil {
			return version, nil, err
		}
		version, reference = matching[0], tags[matching[0]]
	}
	manifest, err := repository.Manifest(ctx, reference)
	return version, manifest, err
}

// matchingVersions returns at least one version, newest first.
func matchingVersions(ctx context.Context, repository *registry.Repository, ref skill.Ref) ([]skill.Version, map[skill.Version]string, error) {
	tags, err := repository.Tags(ctx)
	if err != nil {
		return nil, nil, err
	}
	versions := tags.Versions()
	exact, isExact := skill.VersionOfTag(ref.Tag)
	all := newestFirst(versions)
	matching := slices.DeleteFunc(slices.Clone(all), func(version skill.Version) bool {
		return isExact && version != exact || !isExact && !ref.Range.Allows(version)
	})
	if len(matching) == 0 {
		return nil, nil, fmt.Errorf("no version matches %s; the newest that exist are %v", ref.Target(), all[:min(len(all), 10)])
	}
	return matching, versions, nil
}

// Sign adds a signature to the artifact that a reference names, unless the same
// signer's is there already.
func (p *Publisher) Sign(ctx context.Context, ref skill.Ref) (Result, error) {
	repository := p.Registry.Destination(ref.Source)
	version, manifest, err := locate(ctx, repository, ref)
	if err != nil {
		return Result{}, err
	}
	result := Result{Name: ref.Name, Source: ref.Source, Version: version, Digest: manifest.Digest, Action: "unchanged", Signed: true}
	added, err := p.sign(ctx, repository, ref.Source, manifest)
	if added {
		result.Action = "signed"
	}
	return result, err
}

// sign reports whether it added a signature. It does nothing without a signer.
func (p *Publisher) sign(ctx context.Context, repository *registry.Repository, source skill.Source, manifest *registry.Manifest) (bool, error) {
	if p.Signer == nil {
		return false, nil
	}
	signer, err := p.Signer()
	if err != nil {
		return false, err
	}
	signatures, err := signaturesOf(ctx, repository, manifest)
	if signer.HasSigned(ctx, manifest.Digest, signatures) {
		return false, nil
	}
	if err != nil {
		// A second signature does no harm, and a missing one does.
		p.Warn(err.Error())
	}
	bundle, err := signer.Sign(ctx, source, manifest.Digest)
	if err != nil {
		return false, err
	}
	return true, repository.Attach(ctx, manifest, bundle)
}

func signaturesOf(ctx context.Context, repository *registry.Repository, manifest *registry.Manifest) ([][]byte, error) {
	stored, err := repository.Signatures(ctx, manifest.Digest)
	return registry.Encoded(stored, verify.Cosign2), err
}
