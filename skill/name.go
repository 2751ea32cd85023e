package skill

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/net/idna"
	"golang.org/x/text/unicode/norm"

	"skillpkg/internal/lazy"
)

// A Name is a skill's name in NFKC, safe to use as the name of its folder.
// It may still break the specification's rules, which [Validate] reports.
type Name string

// ParseName trims and normalises text, and refuses what cannot be a folder.
func ParseName(text string) (Name, error) {
	// Trimming comes last, since NFKC spells a lone accent with a leading space.
	name := strings.TrimSpace(norm.NFKC.String(text))
	if name == "" {
		return "", errors.New("the skill's name is empty")
	}
	if reason := cmp.Or(faultAnywhere(name), faultOnWindows(name)); reason != "" {
		return "", fmt.Errorf("the name %q %s", text, reason)
	}
	if strings.HasPrefix(name, ".") {
		return "", fmt.Errorf("the name %q starts with a dot, which would hide its folder", text)
	}
	return Name(name), nil
}

// Folded is equal for names whose folders would be one on macOS or Windows.
func (n Name) Folded() string { return fold(string(n)) }

var (
	// repositoryElement is the OCI distribution specification's grammar.
	repositoryElement = lazy.Pattern(`^[a-z0-9]+(?:(?:\.|_|__|-+)[a-z0-9]+)*$`)
	notAlphanumeric   = lazy.Pattern(`[^a-z0-9]+`)
)

// Repository returns the last element of the repository that holds the skill:
// the name in lower case, in Punycode if it is not ASCII. Where that is still
// no repository name, its letters and digits are joined by hyphens and eight
// digits of the name's SHA-256 follow, so that two names never share one.
func (n Name) Repository() string {
	lower := strings.ToLower(string(n))
	if encoded, err := idna.Punycode.ToASCII(lower); err == nil && repositoryElement().MatchString(encoded) {
		return encoded
	}
	return strings.TrimPrefix(notAlphanumeric().ReplaceAllString(lower+"-", "-")+hashHex([]byte(n))[:8], "-")
}
