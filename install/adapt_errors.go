package install

import (
	"errors"
	"fmt"

	adapt "skillpkg/internal/patch"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// ErrNoEdits reports a request for a patch of a skill that nobody has edited.
var ErrNoEdits = errors.New("it has no local edits to record")

// A PatchError reports a patch file that cannot be used.
type PatchError struct {
	Name skill.Name
	// Path is the file's, as the user would type it.
	Path string
	// Missing is set if there is no such file, and Changed if its digest is not the
	// manifest's. Editable is set if the skill was to become so. Otherwise Err
	// says why the patch does not apply.
	Missing, Changed, Editable bool
	Err                        error
}

func (e *PatchError) Error() string {
	switch {
	case e.Missing:
		return "its patch " + e.Path + " is missing"
	case e.Editable:
		return "it has the patch " + e.Path + ", and an editable skill takes none"
	case e.Changed:
		return "the patch " + e.Path + " is not the one that " + lockfile.ManifestName + " names"
	}
	return fmt.Sprintf("%s: %v", e.Path, e.Err)
}

func (e *PatchError) Unwrap() error { return e.Err }

// Is matches [ErrMismatch] for a changed file.
func (e *PatchError) Is(target error) bool { return e.Changed && target == ErrMismatch }

// A PatchConflictError reports changes that a person must merge. The skill is as
// it was. Once the files in Dir are right, [Adaptation.PatchFrom] finishes the job.
type PatchConflictError struct {
	Name skill.Name
	// Dir holds the merged skill, with conflict markers. It is in no skills directory.
	Dir string
	// Conflicts has a line for each file.
	Conflicts []string
}

func (e *PatchConflictError) Error() string {
	return indented("your changes conflict with upstream's", e.Conflicts)
}

// A FinishedCopyError reports a conflict's copy whose update is done, and which
// would replace the patch that the skill has now.
type FinishedCopyError struct {
	Name skill.Name
}

func (e *FinishedCopyError) Error() string {
	return "the update of that copy is finished, and the copy would replace the patch that the skill has now"
}

func conflictLines(conflicts []adapt.Conflict) (lines []string) {
	for _, conflict := range conflicts {
		lines = append(lines, fmt.Sprintf("%s: %s", conflict.Path, conflict.Reason))
	}
	return lines
}

// An UnclearEditsError reports edits from which no one patch follows: they differ
// between folders, or were made to a version whose files are no longer at hand.
type UnclearEditsError struct {
	Name skill.Name
	// Copies are the edited folders, with Dir as the user would type it.
	Copies []Copy
}

func (e *UnclearEditsError) Error() string {
	if len(e.Copies) == 1 {
		return e.Copies[0].Dir + " holds edits to another version, whose files are no longer in the cache"
	}
	text := "its folders have different edits"
	for _, c := range e.Copies {
		text += "\n  " + c.Dir
		for _, edit := range c.Edits {
			text += "\n    " + edit.String()
		}
	}
	return text
}

// A PrivateFileError reports files that hold one person's secrets, and so must
// stay out of a patch, which is shared.
type PrivateFileError struct {
	Name  skill.Name
	Paths []string
}

func (e *PrivateFileError) Error() string {
	return indented("a patch is shared with everyone in the project, and would hold secrets", e.Paths)
}

// A KeepError reports files that match a pattern, and cannot be kept.
type KeepError struct {
	Name  skill.Name
	Paths []string
	// TrackedIn is the folder in which git tracks them. If it is empty, they are
	// the skill's own instructions or scripts.
	TrackedIn string
}

func (e *KeepError) Error() string {
	if e.TrackedIn != "" {
		return indented("git tracks files in "+e.TrackedIn+", so they do not belong to this machine", e.Paths)
	}
	return indented("SKILL.md and the scripts that a skill ships cannot be kept", e.Paths)
}

// An UnsignedChangeError reports a patched or editable skill where every skill
// must be as its publisher signed it.
type UnsignedChangeError struct {
	Name     skill.Name
	Source   skill.Source
	Editable bool
}

func (e *UnsignedChangeError) Error() string {
	if e.Editable {
		return "an editable skill is signed by nobody"
	}
	return "a patch is signed by nobody"
}
