package skill

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"

	"skillpkg/internal/lazy"
)

// maxTagLength is the OCI distribution specification's limit.
const maxTagLength = 128

// A Version is a semantic version. Versions can be compared with == and used
// as map keys. The zero Version stands for content that has no version.
type Version struct {
	parsed semver.Version
}

// A date such as 2024-01-01 is not taken for 2024.0.0-01-01.
var shortVersion = lazy.Pattern(`^\d+(\.\d+)?$`)

// ParseVersion reads a version as a person states it: a leading "v" is
// dropped, and "1.10" is 1.10.0.
func ParseVersion(text string) (Version, error) {
	full := strings.TrimPrefix(strings.TrimSpace(text), "v")
	if shortVersion().MatchString(full) {
		full += strings.Repeat(".0", 2-strings.Count(full, "."))
	}
	parsed, err := semver.StrictNewVersion(full)
	if err != nil || len(full) > maxTagLength {
		return Version{}, fmt.Errorf("%q is not a semantic version such as 1.2.0 or 2.0.0-rc.1", text)
	}
	return Version{*parsed}, nil
}

// VersionOfTag reads a registry or git tag. Only a full version counts, with
// an optional "v" and with "_" for "+"; otherwise a date or an all-digit
// commit would pass for the newest release.
func VersionOfTag(tag string) (Version, bool) {
	parsed, err := semver.StrictNewVersion(strings.Replace(strings.TrimPrefix(tag, "v"), "_", "+", 1))
	if err != nil || len(parsed.Original()) > maxTagLength {
		return Version{}, false
	}
	return Version{*parsed}, true
}

// IsStatedBy reports whether each text, unless it is empty, is v as a tag or as
// a person writes it.
func (v Version) IsStatedBy(texts ...string) bool {
	for _, text := range texts {
		stated, isTag := VersionOfTag(text)
		if !isTag {
			stated, _ = ParseVersion(text)
		}
		if text != "" && stated != v {
			return false
		}
	}
	return true
}

// IsZero reports whether v stands for no version.
func (v Version) IsZero() bool { return v == Version{} }

// String returns the version, or "" for the zero Version.
func (v Version) String() string {
	if v.IsZero() {
		return ""
	}
	return v.parsed.String()
}

// Tag returns the version as a registry tag, which cannot hold "+".
func (v Version) Tag() string { return strings.Replace(v.String(), "+", "_", 1) }

// IsPrerelease reports whether v has a part after "-".
func (v Version) IsPrerelease() bool { return v.parsed.Prerelease() != "" }

// Compare orders versions by precedence, and then by their build metadata so
// that the order is total.
func (v Version) Compare(other Version) int {
	return cmp.Or(v.parsed.Compare(&other.parsed), strings.Compare(v.parsed.Metadata(), other.parsed.Metadata()))
}

// Bump returns the version that follows v when part, one of "major", "minor"
// and "patch", changes. A pre-release is followed by its own release where
// that is such a change.
func (v Version) Bump(part string) (Version, error) {
	major, minor, patch := v.parsed.Major(), v.parsed.Minor(), v.parsed.Patch()
	released := !v.IsPrerelease()
	switch part {
	case "major":
		if released || minor != 0 || patch != 0 {
			major++
		}
		minor, patch = 0, 0
	case "minor":
		if released || patch != 0 {
			minor++
		}
		patch = 0
	case "patch":
		if released {
			patch++
		}
	default:
		return Version{}, fmt.Errorf("%q is not patch, minor or major", part)
	}
	return ParseVersion(fmt.Sprintf("%d.%d.%d", major, minor, patch))
}

// MarshalText writes the version as [Version.String] does.
func (v Version) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads what [Version.MarshalText] wrote.
func (v *Version) UnmarshalText(text []byte) (err error) {
	*v = Version{}
	if len(text) > 0 {
		*v, err = ParseVersion(string(text))
	}
	return err
}
