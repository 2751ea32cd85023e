package target

import (
	"errors"
	"fmt"
)

// ErrChanged reports that a folder or a file is no longer what the plan started
// from. Nothing was changed, and planning again may succeed.
var ErrChanged = errors.New("the project changed while this command ran")

// ErrTreeLost reports that the cache was cleaned under a running command.
var ErrTreeLost = errors.New("its files have gone from the cache: run the command again")

// An OccupiedError reports a folder or a placement that cannot be changed
// without losing somebody's work.
type OccupiedError struct {
	// Dir is the folder, as [Request.Shown] words it. If Placed is set, it words a
	// file or a key, and no edits are listed.
	Dir    string
	Placed bool
	// Ours is set if skillpkg wrote the folder for this manifest.
	Ours bool
	// Owner is the other manifest that it belongs to, if any.
	Owner string
	Edits []Edit
	// Tracked are the edited files that would be kept if git did not track them.
	Tracked []string
	// InGit are all the folder's files that git tracks.
	InGit []string
}

func (e *OccupiedError) Error() string {
	switch {
	case e.Owner != "":
		return fmt.Sprintf("%s belongs to another project, %s", e.Dir, e.Owner)
	case e.Ours:
		return e.Dir + " has local edits"
	}
	return e.Dir + " was not written by skillpkg"
}

// A MountError reports a skill's folder that cannot be replaced or removed,
// because another file system is mounted on it or in it.
type MountError struct {
	Mount string
}

func (e *MountError) Error() string {
	return e.Mount + " is a mount point, which cannot move with the skill's folder: unmount it, and run the command again"
}

// An UncheckedError reports litter or kept files of which git could not say
// whether it tracks them, so that they may have come with a commit.
type UncheckedError struct {
	Dir string
	Err error
}

func (e *UncheckedError) Error() string {
	return fmt.Sprintf("%s holds files that are not the skill's, and git cannot say whether a commit brought them: %v", e.Dir, e.Err)
}

func (e *UncheckedError) Unwrap() error { return e.Err }

// An UnfinishedError reports a failure after the folders and the files were changed.
type UnfinishedError struct {
	Err error
}

func (e *UnfinishedError) Error() string {
	return "the skills are in place, but the next install must finish the job: " + e.Err.Error()
}

func (e *UnfinishedError) Unwrap() error { return e.Err }
