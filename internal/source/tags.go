package source

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"skillpkg/internal/lazy"
	"skillpkg/skill"
)

// A Release is a tag that names a version.
type Release struct {
	Version     skill.Version
	Tag, Commit string
	// Short is set for a tag such as v0.5 or v2.
	Short bool
}

// Releases returns, newest first, the versions that a repository's tags give to
// the whole of it, and those that they give to a skill that has one of the names:
// NAME-v1.2.0, NAME--v1.2.0, NAME/v1.2.0 or NAME@1.2.0.
func Releases(tags map[string]string, names ...string) (plain, own []Release) {
	for _, tag := range slices.Sorted(maps.Keys(tags)) {
		if version, short := versionOf(tag); !version.IsZero() {
			plain = append(plain, Release{version, tag, tags[tag], short})
		} else if version, short := ownVersion(tag, names); !version.IsZero() {
			own = append(own, Release{version, tag, tags[tag], short})
		}
	}
	return newestFirst(plain), newestFirst(own)
}

// shortTag leaves out bare numbers and dates, which would pass for the newest release.
var shortTag = lazy.Pattern(`^(v\d{1,3}|v?\d{1,3}\.\d+)$`)

// versionOf returns the zero version for a tag that names none.
func versionOf(tag string) (version skill.Version, short bool) {
	if shortTag().MatchString(tag) {
		version, _ = skill.ParseVersion(tag)
		return version, true
	}
	version, _ = skill.VersionOfTag(tag)
	return version, false
}

func ownVersion(tag string, names []string) (version skill.Version, short bool) {
	for _, name := range names {
		for _, separator := range []string{"--", "-", "/", "@"} {
			rest, named := strings.CutPrefix(tag, name+separator)
			version, short := versionOf(rest)
			// Without a dot, pdf-v2 is as likely the name of another skill.
			if named && name != "" && !version.IsZero() && strings.Contains(rest, ".") {
				return version, short
			}
		}
	}
	return skill.Version{}, false
}

// newestFirst keeps, of two tags for one version, the one that a registry would have.
// It drops a short tag on a commit that has a full one, since that is an alias that moves.
func newestFirst(releases []Release) []Release {
	hasFullTag := map[string]bool{}
	for _, release := range releases {
		hasFullTag[release.Commit] = hasFullTag[release.Commit] || !release.Short
	}
	byVersion := map[skill.Version]Release{}
	for _, release := range releases {
		if release.Short && hasFullTag[release.Commit] {
			continue
		}
		other, taken := byVersion[release.Version]
		if !taken || other.Short && !release.Short || release.Tag == release.Version.Tag() {
			byVersion[release.Version] = release
		}
	}
	return slices.SortedFunc(maps.Values(byVersion), func(a, b Release) int { return b.Version.Compare(a.Version) })
}

// VersionOfTag returns the version that a tag gives the named skill, or zero.
func VersionOfTag(tag, name string) skill.Version {
	shared, _ := versionOf(tag)
	own, _ := ownVersion(tag, []string{name})
	return cmp.Or(own, shared)
}
