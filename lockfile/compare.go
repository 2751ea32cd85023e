package lockfile

import (
	"slices"

	"skillpkg/skill"
)

// Upstream returns the entry as its source knows it.
func (e Entry) Upstream() Entry {
	e.Name = skill.Name(e.UpstreamName())
	return e
}

// SamePin reports whether two entries pin the same release of the same source.
func (e Entry) SamePin(other Entry) bool {
	sameRelease := e.Source == other.Source && e.Version == other.Version
	return sameRelease && e.Digest == other.Digest && e.Commit == other.Commit && e.Tree == other.Tree
}

// SameContent also compares what is installed of them.
func (e Entry) SameContent(other Entry) bool {
	return e.SamePin(other) && e.AdaptedTree == other.AdaptedTree && e.Patch == other.Patch && e.Editable == other.Editable
}

// DiffersOnlyInCommit reports whether two entries pin the same files of a repository at different commits.
func (e Entry) DiffersOnlyInCommit(other Entry) bool {
	moved := e.Commit != other.Commit
	other.Commit = e.Commit
	return moved && e.SamePin(other) && e.Ref == other.Ref && e.Path == other.Path
}

// Requirers maps each skill to those of the lock that require it, sorted.
func (l *Lock) Requirers() map[skill.Name][]skill.Name {
	parents := map[skill.Name][]skill.Name{}
	for _, entry := range l.Sorted() {
		for _, ref := range entry.Requirements() {
			if ref.Name != entry.Name {
				parents[ref.Name] = append(parents[ref.Name], entry.Name)
			}
		}
	}
	for name, all := range parents {
		parents[name] = slices.Compact(all)
	}
	return parents
}

// WithMembers returns the named skills, and the members of the collections among them.
func (l *Lock) WithMembers(names []skill.Name) map[skill.Name]bool {
	all := map[skill.Name]bool{}
	for _, name := range names {
		all[name] = true
		if set := l.Skills[name]; set.Collection {
			for _, member := range set.Requirements() {
				all[member.Name] = true
			}
		}
	}
	return all
}
