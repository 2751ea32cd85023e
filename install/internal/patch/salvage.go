package patch

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"skillpkg/skill"
)

// Salvage is for a patch that does not fit base, where the files that it was made
// for cannot be had, and so [Merge] cannot be used. Its [ConflictError] holds base
// with all of the patch that fits, and markers around the rest.
func Salvage(base *skill.Tree, patch []byte) (*ConflictError, error) {
	diffs, err := parse(patch)
	if err != nil {
		return nil, err
	}
	var conflicts []Conflict
	files, err := applyEach(base, diffs, func(files map[string]skill.File, diff *gitdiff.File, room int) (skill.File, error) {
		file, err := applyFile(files, diff, room)
		mismatch, misfits := errors.AsType[*MismatchError](err)
		if !misfits {
			return file, err
		}
		file, reason, err := salvageFile(files, diff, room)
		conflicts = append(conflicts, Conflict{mismatch.Path, reason})
		return file, err
	})
	if err != nil {
		return nil, err
	}
	tree, taken, err := writable(slices.Collect(maps.Values(files)), base)
	if err != nil {
		return nil, err
	}
	return &ConflictError{append(conflicts, taken...), tree.Files()}, nil
}

func salvageFile(files map[string]skill.File, diff *gitdiff.File, room int) (skill.File, Reason, error) {
	old, exists := files[diff.OldName]
	if !exists {
		old = files[diff.NewName]
	}
	file := skill.File{Path: diff.NewName, Executable: old.Executable || diff.NewMode == executableMode}
	switch {
	case diff.IsDelete && !exists:
		return skill.File{}, DeletedByBoth, nil
	case diff.IsDelete:
		return old, DeletedByPatch, nil
	case diff.IsBinary:
		var err error
		file.Data, err = binaryResult(old, diff, room)
		return file, BothBinary, err
	}
	file.Data = markMisfits(string(old.Data), diff.TextFragments)
	return file, NoLongerFits, nil
}

// markMisfits applies the fragments that fit. Each other one stands between
// markers at the line that it gives, with the text that it was to replace.
func markMisfits(text string, fragments []*gitdiff.TextFragment) []byte {
	newline, starts := lineEndOf([]byte(text)), lineStarts(text)
	var out strings.Builder
	copied := 0
	for _, fragment := range fragments {
		before, after := sidesOf(fragment, newline)
		at, found := locate(text, starts, copied, before, fragment)
		if found && before != "" {
			out.WriteString(text[copied:at] + after)
			copied = at + len(before)
			continue
		}
		line := min(max(fragment.OldPosition-1, 0), int64(len(starts)-1))
		at = max(starts[line], copied)
		out.WriteString(text[copied:at])
		if out.Len() > 0 && !strings.HasSuffix(out.String(), "\n") {
			out.WriteString(newline)
		}
		out.WriteString(oursMarker + newline + ended(after, newline))
		out.WriteString("||||||| the lines that it replaced" + newline + ended(before, newline))
		out.WriteString("=======" + newline + theirsMarker + newline)
		copied = at
	}
	return []byte(out.String() + text[copied:])
}
