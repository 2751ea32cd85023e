package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"skillpkg/registry"
	"skillpkg/skill"
)

// ErrNoVersion reports a skill or collection for which no version follows.
var ErrNoVersion = errors.New("it has no version")

// A TakenError reports a version that is published with other files.
type TakenError struct {
	Version skill.Version
}

func (e *TakenError) Error() string {
	return fmt.Sprintf("version %s is already published with other content, and a published version never changes", e.Version)
}

// A versioning picks the version for one content in one repository.
type versioning struct {
	repository *registry.Repository
	// given is from the command, and stated from the content. Either may be zero.
	given, stated skill.Version
	bump          string
	collection    bool
	// holds reports whether a published manifest has this content.
	holds func(*registry.Manifest, skill.Version) (bool, error)
}

// choose returns the version, and its manifest if the content is published.
func (v versioning) choose(ctx context.Context) (skill.Version, *registry.Manifest, error) {
	version := cmp.Or(v.given, v.stated)
	if version.IsZero() && v.bump == "" {
		return version, nil, ErrNoVersion
	}
	versions, err := versionsOf(ctx, v.repository)
	if err != nil {
		return version, nil, err
	}
	bumping, published := v.given.IsZero() && v.bump != "", newestFirst(versions)
	if len(published) > 0 {
		newest, err := v.repository.Manifest(ctx, versions[published[0]])
		if err != nil {
			return version, nil, err
		}
		if newest.IsCollection() != v.collection {
			return version, nil, errors.New("its repository holds a skill where this is a collection, or the reverse: choose another name")
		}
		if bumping && version.Compare(published[0]) <= 0 {
			if same, err := v.holds(newest, published[0]); err != nil || same {
				return published[0], newest, err
			}
			// A pre-release of the next major version must not lend its number to a patch.
			if base := published[max(slices.IndexFunc(published, skill.Range{}.Allows), 0)]; version.Compare(base) < 0 {
				version = base
			}
		}
	}
	if version.IsZero() {
		version, _ = skill.ParseVersion("0.1.0")
	}
	tag, taken := versions[version]
	if !taken {
		return version, nil, nil
	}
	manifest, err := v.repository.Manifest(ctx, tag)
	if err != nil {
		return version, nil, err
	}
	if same, err := v.holds(manifest, version); err != nil || same {
		return version, manifest, err
	}
	if !bumping {
		return version, nil, &TakenError{version}
	}
	version, err = version.Bump(v.bump)
	return version, nil, err
}

func (r *release) chooseVersion(ctx context.Context, options PushOptions) (err error) {
	v := versioning{repository: r.repository, stated: r.Input.Version, bump: options.Bump}
	if options.Collection == "" {
		v.given = options.Version
	}
	if r.stated != "" && v.given.IsZero() {
		if v.stated, err = skill.ParseVersion(r.stated); err != nil {
			return fmt.Errorf("%w that can be used: in its front matter, %w", ErrNoVersion, err)
		}
	}
	if v.stated.IsZero() && v.bump == "" {
		v.stated = options.Version
	}
	v.holds = func(manifest *registry.Manifest, version skill.Version) (bool, error) {
		return r.isIn(ctx, manifest, version)
	}
	r.Result.Version, r.manifest, err = v.choose(ctx)
	if r.Action = "published"; r.manifest != nil {
		r.Action, r.Digest = "unchanged", r.manifest.Digest
	}
	return err
}

// isIn compares the files themselves, and all else that installing relies on:
// a manifest that passes may be signed, and anyone can write an annotation.
func (r *release) isIn(ctx context.Context, manifest *registry.Manifest, version skill.Version) (bool, error) {
	if manifest.IsCollection() {
		return false, nil
	}
	content, err := r.repository.Pull(ctx, manifest, r.Name)
	if errors.Is(err, registry.ErrNotSkill) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	requires, stated, badRequires := manifest.Requires()
	sameRequires := !stated || badRequires == nil && sameRefs(requires, r.requires)
	return content.Tree.Sum() == r.sum && sameRequires && version.IsStatedBy(content.StatedVersions...), nil
}

func sameRefs(a, b []skill.Ref) bool {
	return slices.EqualFunc(a, b, func(a, b skill.Ref) bool { return a.String() == b.String() })
}
