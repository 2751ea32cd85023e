package target

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/internal/confine"
	"skillpkg/internal/ignore"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

// A State says how a folder compares with the skill that is wanted there.
type State string

// The states of a [Copy].
const (
	OK      State = "ok"
	Missing State = "missing"
	Edited  State = "edited"
	// Outdated is another version that skillpkg wrote, a folder with the kept files of
	// another source, or a disabled skill that is still in the directory.
	Outdated State = "outdated"
	// Migrated is the wanted version as another tool installs it, which the next
	// install replaces.
	Migrated State = "migrated"
	Disabled State = "disabled"
)

// A Copy is one skill's folder in one directory.
type Copy struct {
	// Path is the folder's. That of a disabled skill lies beside the directory.
	Path  string
	State State
	// Sum is the hash of the folder's files, without litter and kept files.
	Sum skill.Sum
	// Written is the tree that skillpkg last put there or took over, if it ever did.
	Written skill.Sum
	// Edits are listed for a disabled skill too.
	Edits []Edit
	// Litter and Kept are the files and folders that were not compared.
	Litter, Kept []string
	// Unchecked is an [UncheckedError] if git could not say whether it tracks those.
	Unchecked error

	found *folder
}

// HasEdits is true of a disabled skill's edited folder too.
func (c Copy) HasEdits() bool { return c.State == Edited || len(c.Edits) > 0 }

// Files returns what the folder holds, without litter and kept files. If shipped
// is not nil, its version stands in for each kept file, so that the result
// differs from it only by the edits. A link, a device or a file past the limits
// holds a description of itself, and is listed in unread.
func (c Copy) Files(shipped *skill.Tree) (files []skill.File, unread []string) {
	files, unread = c.found.contents()
	if shipped == nil || len(files) == 0 {
		return files, unread
	}
	for _, file := range shipped.Files() {
		if c.found.keeps(file.Path, false) {
			files = append(files, file)
		}
	}
	slices.SortFunc(files, func(a, b skill.File) int { return strings.Compare(a.Path, b.Path) })
	return files, unread
}

// LeftOut returns the added files that are not the skill's, litter aside.
func (c Copy) LeftOut() []ignore.LeftOut {
	leftOut := slices.Clone(c.found.leftOut)
	for _, name := range c.Kept {
		if c.found.matchesKeep(name, isFolder(filepath.Join(c.Path, name))) {
			leftOut = append(leftOut, ignore.LeftOut{Path: name, Reason: ignore.Kept})
		}
	}
	return leftOut
}

// Tracked returns the edited files that would be kept if git did not track them.
func (c Copy) Tracked() []string { return c.found.keptButTracked(c.Edits) }

// InGit returns the files that git tracks. Git is asked once for the whole directory.
func (c Copy) InGit() []string { return c.found.inGit() }

// An Inspector compares the folders of one directory with what is wanted. It
// writes nothing, and is safe for concurrent use.
type Inspector struct {
	dir   *directory
	trees Trees
}

// NewInspector reads a directory's records. Environ is the environment for git.
// A link in a skill's place is followed only within the bounds.
func NewInspector(ctx context.Context, dir string, trees Trees, environ []string, bounds confine.Bounds) (*Inspector, error) {
	opened, err := openDirectory(ctx, Dir{Path: dir}, environ, bounds)
	if err != nil {
		return nil, err
	}
	return &Inspector{opened, trees}, nil
}

// Inspect hashes a skill's files, trusting no stamp. It lists no edits if
// neither the records nor the trees have the wanted version.
func (i *Inspector) Inspect(name skill.Name, want Want) (Copy, error) {
	recorded := i.dir.state.Skills[name]
	entries := entriesOf(recorded.filesOf(want.Tree))
	if len(entries) == 0 && want.Tree != "" {
		entries, _ = i.trees.Entries(want.Tree)
	}
	expected := unstamped(entries)
	known := [][]stamped{expected, unstamped(entriesOf(slices.Concat(recorded.Files, recorded.Next)))}
	live, err := i.dir.readLive(name, want.Keep, known...)
	if err != nil {
		return Copy{}, report.About(name, err)
	}
	found, liveErr := i.dir.shownBy(live, recorded)
	parked, parkedErr := i.dir.readParked(name, want.Keep, known...)
	if err := errors.Join(liveErr, parkedErr); err != nil {
		return Copy{}, report.About(name, err)
	}
	// As in an install, a parked folder counts unless the live one holds something of the user's.
	isUntouched := found.sum == "" || found.holds(expected) || found.holds(recorded.Files)
	isParked := parked.exists && isUntouched && len(found.kept) == 0 && !want.InPlace
	if isParked {
		found = parked
	}
	result := Copy{Path: live.path, Sum: found.sum, Litter: found.litter, Kept: found.kept, found: found}
	result.Written = cmp.Or(recorded.Migrated, sumOf(recorded.Files))
	if found.holds(recorded.Next) {
		result.Written = sumOf(recorded.Next)
	}
	isWanted := found.sum == want.Tree || found.holds(expected)
	switch {
	case found.sum == "":
		result.State = Missing
	case isWanted && !want.InPlace && want.shedsKept(recorded, found):
		result.State = Outdated
	case isWanted || want.InPlace:
		result.State = OK
	case recorded.Migrated != "" && recorded.Migrated == want.Tree && found.holds(recorded.Files):
		result.State = Migrated
	case found.holds(recorded.Files) || found.holds(recorded.Next):
		result.State = Outdated
	default:
		result.State = Edited
	}
	if result.State == Edited && len(expected) > 0 {
		result.Edits = found.editsFrom(expected)
	}
	// A disabled skill's edits can wait only while they are edits to the wanted version.
	// The records list the version that was written, so one with no list is another.
	wasOtherVersion := sumOf(found.unkept(recorded.Files)) != sumOf(found.unkept(expected))
	holdsBackUpdate := result.State == Edited && recorded.Owner != "" && want.Tree != "" && wasOtherVersion
	switch {
	case want.Disabled && !holdsBackUpdate:
		result.State = disabledState(result.State, live.exists, recorded.Owner != "")
	case isParked && result.State != Edited && live.exists:
		result.State = Outdated
	case isParked && result.State != Edited:
		result.State = Missing
	}
	if result.State == Disabled && !live.exists || isParked && len(result.Edits) > 0 {
		result.Path = parked.path
	}
	if found.gitErr != nil {
		result.Unchecked = &UncheckedError{found.path, found.gitErr}
	}
	return result, nil
}

// disabledState is Outdated if the next install would take the folder out. A
// folder of the user's own under the skill's name stays.
func disabledState(compared State, isLive, isRecorded bool) State {
	if isLive && (isRecorded || compared == OK) {
		return Outdated
	}
	return Disabled
}

// Tracked returns the files in a skill's folder that match the patterns, but
// cannot be kept because git tracks them.
func (i *Inspector) Tracked(name skill.Name, keep []string) ([]string, error) {
	found, err := i.dir.readLive(name, keep)
	if err != nil {
		return nil, err
	}
	var tracked []string
	for _, file := range found.files {
		if found.rules.keep.Covers(file.Path, false) && found.tracked(file.Path) {
			tracked = append(tracked, file.Path)
		}
	}
	return tracked, nil
}
