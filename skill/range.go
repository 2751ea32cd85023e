package skill

import (
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"skillpkg/internal/lazy"
)

// A Range is a set of versions, in npm's notation. The zero Range is "*":
// every release.
type Range struct {
	text         string
	exact        Version
	alternatives []alternative
}

// An alternative is the part of a range between two "||".
type alternative struct {
	constraints *semver.Constraints
	// prereleasesOf lists the X.Y.Z whose pre-releases this part names. The
	// library would admit pre-releases of every later version as well.
	prereleasesOf []string
}

var (
	namedPrerelease = lazy.Pattern(`(\d+\.\d+\.\d+)-[0-9A-Za-z]`)
	// The library lets ~0.0.0 match everything and ^* nothing.
	tildeZero     = lazy.Pattern(`~>?\s*v?0\.0\.0($|[\s,])`)
	caretWildcard = lazy.Pattern(`\^\s*[*xX]`)
)

// ParseRange reads a range such as "^1.2", "~2.1.0", ">=1 <3" or "1.2.3".
// A full version stands for itself alone.
func ParseRange(text string) (Range, error) {
	r := Range{text: strings.TrimSpace(text)}
	r.exact, _ = VersionOfTag(strings.TrimPrefix(r.text, "="))
	if r.namesBuild() {
		return r, nil
	}
	for part := range strings.SplitSeq(r.text, "||") {
		part = caretWildcard().ReplaceAllString(tildeZero().ReplaceAllString(part, "~0.0$1"), "*")
		constraints, err := semver.NewConstraint(part)
		if err != nil {
			return Range{}, fmt.Errorf("%q is not a version range such as ^1.2, ~1.2.3, 1.2.3 or \">=1 <3\"", text)
		}
		next := alternative{constraints: constraints}
		for _, match := range namedPrerelease().FindAllStringSubmatch(part, -1) {
			next.prereleasesOf = append(next.prereleasesOf, match[1])
		}
		r.alternatives = append(r.alternatives, next)
	}
	return r, nil
}

// Exact returns the version that the range consists of, or else the zero Version.
func (r Range) Exact() Version { return r.exact }

// namesBuild reports a full version with build metadata, which the library would ignore.
func (r Range) namesBuild() bool { return r.exact.parsed.Metadata() != "" }

// IsZero reports whether no range was written.
func (r Range) IsZero() bool { return r.text == "" }

// String returns the range as it was written, or "*" for the zero Range.
func (r Range) String() string {
	if r.IsZero() {
		return "*"
	}
	return r.text
}

// Allows reports whether v is in the range. A pre-release is in it only when
// the range names a pre-release of the same version.
func (r Range) Allows(v Version) bool {
	switch {
	case r.IsZero():
		return !v.IsPrerelease()
	case v.IsZero():
		return false
	case r.namesBuild():
		return v == r.exact
	}
	return slices.ContainsFunc(r.alternatives, func(a alternative) bool {
		if v.IsPrerelease() {
			release, _, _ := strings.Cut(v.String(), "-")
			if !slices.Contains(a.prereleasesOf, release) {
				return false
			}
		}
		return a.constraints.Check(&v.parsed)
	})
}
