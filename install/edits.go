package install

import (
	"fmt"

	"skillpkg/install/internal/target"
	"skillpkg/skill"
)

// An Edit is one difference between a folder and the skill that belongs there.
type Edit struct {
	// Kind is one of the constants that start with Edit.
	Kind string `json:"kind"`
	Path string `json:"path"`
}

// The kinds of [Edit].
const (
	EditModified = "modified"
	EditAdded    = "added"
	EditDeleted  = "deleted"
	EditMode     = "mode"
	EditLineEnds = "line ends"
	// EditReplaced is a folder in whose place a link or a file stands.
	EditReplaced = "replaced"
)

func (e Edit) String() string { return fmt.Sprintf("%-9s  %s", e.Kind, e.Path) }

func editsOf(found []target.Edit) (edits []Edit) {
	for _, edit := range found {
		edits = append(edits, Edit{Kind: edit.Kind, Path: edit.Path})
	}
	return edits
}

func onlyLineEnds(edits []Edit) bool {
	for _, edit := range edits {
		if edit.Kind != EditLineEnds {
			return false
		}
	}
	return len(edits) > 0
}

// LineEndsFix is the advice for a skill whose line ends git has converted.
//
// Deprecated: word the advice yourself, for [OccupiedError.OnlyLineEnds] and [WarnLineEnds].
const LineEndsFix = "mark the skills directory -text in .gitattributes, then run `skillpkg install --force`"

// An OccupiedError reports a folder that cannot be changed without losing
// somebody's work.
type OccupiedError struct {
	Name skill.Name
	Dir  string
	// Ours is set if skillpkg wrote the folder for this manifest.
	Ours bool
	// Owner is the other manifest that it belongs to, if any.
	Owner string
	Edits []Edit
	// BeyondForce is set if the request names other skills, so that its Force
	// would not reach this one. Listed is set if the manifest names the skill.
	BeyondForce, Listed bool
	// Patchable is set if the edits could become a patch. Keep has patterns for
	// those that look like this machine's own files.
	Patchable bool
	Keep      []string
	// Tracked are the edited files that would be kept if git did not track them.
	Tracked []string
}

func (e *OccupiedError) Error() string {
	switch {
	case e.Owner != "":
		return fmt.Sprintf("%s belongs to another project, %s", e.Dir, e.Owner)
	case e.Ours:
		return indented(fmt.Sprintf("%s has local edits in %s", e.Name, e.Dir), asLines(e.Edits))
	}
	return indented(fmt.Sprintf("%s was not written by skillpkg, and differs from %s", e.Dir, e.Name), asLines(e.Edits))
}

// OnlyLineEnds reports whether git's conversion of line ends explains the edits.
func (e *OccupiedError) OnlyLineEnds() bool { return onlyLineEnds(e.Edits) }
