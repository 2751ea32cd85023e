package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"skillpkg/internal/report"
	"skillpkg/registry"
	"skillpkg/skill"
)

// errNoVersion reports a skill or collection for which no version follows.
var errNoVersion = report.Failure(report.Version, "it has no version",
	report.Pass("", "--version", "1.0.0").Then(" or --bump patch, or set metadata.version in SKILL.md"))

func taken(version skill.Version, fix report.Fix) error {
	message := fmt.Sprintf("version %s is already published with other content, and a published version never changes", version)
	return report.Failure(report.Exists, message, fix)
}

// A versioning is all that the choice of a version depends on, apart from what
// is published.
type versioning struct {
	// given is from the caller, and stated from the content. Either may be zero.
	given, stated skill.Version
	bump          string
	// claimed are versions that a rival may still publish, which a bump passes over.
	claimed []skill.Version
}

func (v versioning) bumps() bool { return v.given.IsZero() && v.bump != "" }

func (v versioning) lacksVersion() bool { return v.given.IsZero() && v.stated.IsZero() && v.bump == "" }

// choose returns the version for some content, and whether it is published as
// that already. The published versions come newest first, and holds reports
// whether one of them has this content.
func (v versioning) choose(published []skill.Version, holds func(skill.Version) (bool, error)) (skill.Version, bool, error) {
	if v.bumps() {
		version, same, err := v.bumped(published, holds)
		for err == nil && !same && slices.Contains(v.claimed, version) {
			version, err = version.Bump(v.bump)
		}
		return version, same, err
	}
	version := cmp.Or(v.given, v.stated)
	if version.IsZero() {
		return version, false, errNoVersion
	}
	if !slices.Contains(published, version) {
		return version, false, nil
	}
	same, err := holds(version)
	if err == nil && !same {
		err = taken(version, v.anotherVersion())
	}
	return version, same, err
}

// anotherVersion is the way on from a version that is taken.
func (v versioning) anotherVersion() report.Fix {
	switch {
	case v.given.IsZero():
		return report.Pass("give it a new version, or", "--bump", "patch")
	case v.bump == "":
		return report.Pass("give --version a new version, or leave it out and", "--bump", "patch").Replacing("--version")
	}
	return report.Drop("give --version a new version, or leave it out so that --bump chooses", "--version")
}

func (v versioning) bumped(published []skill.Version, holds func(skill.Version) (bool, error)) (skill.Version, bool, error) {
	if len(published) == 0 || v.stated.Compare(published[0]) > 0 {
		first, _ := skill.ParseVersion("0.1.0")
		return cmp.Or(v.stated, first), false, nil
	}
	// A bump starts from the newest release: a pre-release of the next major
	// version must not lend its number to a patch.
	newest := published[0]
	base := published[max(slices.IndexFunc(published, skill.Range{}.Allows), 0)]
	same, err := holds(newest)
	if err != nil {
		return newest, false, err
	}
	if same {
		next, err := base.Bump(v.bump)
		releases := newest.IsPrerelease() && newest != v.stated && next.Compare(newest) > 0
		if releases {
			return next, false, err
		}
		return newest, true, err
	}
	if v.stated.Compare(base) > 0 {
		base = v.stated
	}
	if !slices.Contains(published, base) {
		return base, false, nil
	}
	if base != newest {
		if same, err := holds(base); same || err != nil {
			return base, same, err
		}
	}
	next, err := base.Bump(v.bump)
	return next, false, err
}

// A slot is the place of one skill or collection in its repository.
type slot struct {
	versioning
	repository *registry.Repository
	collection bool
	// holds reports whether a published manifest has the content.
	holds func(context.Context, *registry.Manifest, skill.Version) (bool, error)

	// These are set by find. The manifest is nil unless the content is published.
	tags     registry.Tags
	version  skill.Version
	manifest *registry.Manifest
	// follows holds the releases that a new version comes after: the last below it
	// that is no pre-release, and then the newest of all, if that is another.
	follows []target
}

// find chooses the version, by what the repository has now.
func (s *slot) find(ctx context.Context) error {
	if s.lacksVersion() {
		return errNoVersion
	}
	tags, err := s.repository.Tags(ctx)
	if errors.Is(err, registry.ErrNotFound) {
		// No version is hidden in a repository that does not exist.
		return s.chooseAmong(ctx, nil)
	}
	if err != nil {
		return err
	}
	for range maxRounds {
		if err := s.chooseAmong(ctx, tags); err != nil || s.manifest != nil {
			return err
		}
		// A cached list can lack a version that was pushed a moment ago.
		_, err := s.repository.Manifest(ctx, s.version.Tag())
		if errors.Is(err, registry.ErrNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		tags = append(tags, s.version.Tag())
	}
	return fmt.Errorf("the registry has version %s and those before it, but does not list them", s.version)
}

func (s *slot) chooseAmong(ctx context.Context, tags registry.Tags) error {
	published, tagOf := tags.NewestFirst(), tags.Versions()
	manifests := map[skill.Version]*registry.Manifest{}
	fetch := func(version skill.Version) (err error) {
		if manifests[version] == nil {
			manifests[version], err = s.repository.Manifest(ctx, tagOf[version])
		}
		return err
	}
	if len(published) > 0 {
		if err := fetch(published[0]); err != nil {
			return err
		}
		if manifests[published[0]].IsCollection() != s.collection {
			return errors.New("its repository holds a skill where this is a collection, or the reverse: choose another name")
		}
	}
	version, isPublished, err := s.choose(published, func(version skill.Version) (bool, error) {
		if err := fetch(version); err != nil {
			return false, err
		}
		return s.holds(ctx, manifests[version], version)
	})
	// To the registry package, nil tags mean "not listed yet".
	s.tags, s.version, s.manifest = append(registry.Tags{}, tags...), version, nil
	if isPublished {
		s.manifest = manifests[version]
	}
	s.follows = nil
	if err != nil || isPublished || len(published) == 0 {
		return err
	}
	below := slices.IndexFunc(published, func(other skill.Version) bool { return !other.IsPrerelease() && other.Compare(version) < 0 })
	for _, at := range slices.Compact([]int{max(below, 0), 0}) {
		if err := fetch(published[at]); err != nil {
			return err
		}
		s.follows = append(s.follows, target{version: published[at], manifest: manifests[published[at]]})
	}
	return nil
}
