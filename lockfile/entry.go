package lockfile

import (
	"fmt"
	"strings"

	"skillpkg/skill"
)

// Label names what the entry pins, for a person: its version, or else the
// start of its commit, digest or tree hash.
func (e Entry) Label() string {
	if !e.Version.IsZero() {
		return e.Version.String()
	}
	for _, hash := range []string{e.Commit, e.Digest, string(e.Tree)} {
		if hash != "" {
			return strings.TrimPrefix(fmt.Sprintf("%s@%.8s", e.Ref, strings.TrimPrefix(hash, "sha256:")), "@")
		}
	}
	return e.Ref
}

// Requirements returns Requires as references. [ParseLock] has refused any
// that cannot be read.
func (e Entry) Requirements() []skill.Ref {
	var refs []skill.Ref
	for _, text := range e.Requires {
		if ref, err := skill.ParseRequirement(text); err == nil {
			refs = append(refs, ref)
		}
	}
	return refs
}
