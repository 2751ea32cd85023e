package lockfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"skillpkg/skill"
)

// Label names what the entry pins, for a person: its version, or else the
// start of its commit, digest or tree hash.
func (e Entry) Label() string {
	if e.Editable {
		return "editable"
	}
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

// InstalledTree returns the hash of the files that a skills directory gets. It
// is empty for a collection and for an editable skill.
func (e Entry) InstalledTree() skill.Sum { return cmp.Or(e.AdaptedTree, e.Tree) }

// UpstreamName returns the name that the skill states at its source.
func (e Entry) UpstreamName() string { return cmp.Or(e.RenamedFrom, string(e.Name)) }

// Clone returns a copy that shares nothing with the entry.
func (e Entry) Clone() Entry {
	e.Layers = slices.Clone(e.Layers)
	e.Signatures = slices.Clone(e.Signatures)
	e.Requires = slices.Clone(e.Requires)
	e.From = slices.Clone(e.From)
	return e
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

// Required returns the named skills, and all that they require in turn.
func (l *Lock) Required(names ...skill.Name) map[skill.Name]bool {
	reached := map[skill.Name]bool{}
	for queue := slices.Clone(names); len(queue) > 0; queue = queue[1:] {
		if reached[queue[0]] {
			continue
		}
		reached[queue[0]] = true
		for _, ref := range l.Skills[queue[0]].Requirements() {
			queue = append(queue, ref.Name)
		}
	}
	return reached
}

// HasPlugins reports whether any entry is a plugin.
func (l *Lock) HasPlugins() bool {
	for _, entry := range l.Skills {
		if entry.Plugin {
			return true
		}
	}
	return false
}
