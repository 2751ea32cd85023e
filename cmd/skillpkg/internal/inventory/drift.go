package inventory

import (
	"fmt"

	"skillpkg/install"
	"skillpkg/lockfile"
)

// IsPresent reports whether the copy has a folder that could be read.
func IsPresent(c install.Copy) bool {
	return c.State == install.CopyOK || c.State == install.CopyOutdated || c.State == install.CopyEdited
}

// A DriftError reports a folder that is not what the lock pins.
type DriftError struct {
	install.Copy
	// OfUser is set for a skill that was found among the user's own.
	OfUser bool
	// Editable is set for a skill whose source folder is the place for edits.
	Editable bool
}

// Drift returns a [*DriftError] if the copy differs from the lock.
func Drift(lock *lockfile.Lock, c install.Copy) error {
	if c.State == install.CopyMissing || c.State == install.CopyOutdated || c.State == install.CopyEdited {
		return &DriftError{Copy: c, Editable: lock.Skills[c.Name].Editable}
	}
	return nil
}

// IsEdited reports whether installing would replace somebody's changes.
func (e *DriftError) IsEdited() bool { return e.State == install.CopyEdited }

// OnlyLineEnds reports whether git's conversion of line ends explains the edits.
func (e *DriftError) OnlyLineEnds() bool {
	return (&install.OccupiedError{Edits: e.Edits}).OnlyLineEnds()
}

func (e *DriftError) Error() string {
	const shown = 20
	relation := map[string]string{
		install.CopyMissing: "is missing from", install.CopyOutdated: "is not the locked version in", install.CopyEdited: "differs from the lock in",
	}[e.State]
	text := fmt.Sprintf("%s %s %s", e.Name, relation, e.Dir)
	for _, edit := range e.Edits[:min(len(e.Edits), shown)] {
		text += "\n  " + edit.String()
	}
	if len(e.Edits) > shown {
		text += fmt.Sprintf("\n  and %d more", len(e.Edits)-shown)
	}
	return text
}
