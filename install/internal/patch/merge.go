package patch

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"strings"

	"skillpkg/internal/report"
	"skillpkg/skill"
)

// A Conflict is a file that a merge could not settle.
type Conflict struct {
	Path   string `json:"path"`
	Reason Reason `json:"reason"`
}

func (c Conflict) String() string { return c.Path + ": " + string(c.Reason) }

// A Reason says why two changes to a file conflict, and so what stands for the
// file in [ConflictError.Files].
type Reason string

// The reasons for a conflict.
const (
	SameLines       Reason = "both changed the same lines"
	BothBinary      Reason = "both changed this binary file; the copy has yours"
	DeletedUpstream Reason = "upstream deleted it; the copy has yours"
	DeletedByPatch  Reason = "the patch deletes it; the copy has upstream's new one"
	DeletedByBoth   Reason = "the patch deletes it, and so has upstream"
	NoLongerFits    Reason = "a change no longer fits, and is marked near its old line"
	PathTaken       Reason = "upstream now uses this path; the copy has the files that you added in " + asideFolder
)

// asideFolder takes added files that cannot stand beside upstream's.
const asideFolder = "added-by-patch/"

// A ConflictError reports a merge that a person must finish.
type ConflictError struct {
	Conflicts []Conflict
	// Files is the skill with all else merged, and with conflict markers. Its
	// paths are safe to write, but never into a skills directory.
	Files []skill.File
}

func (e *ConflictError) Error() string {
	return report.List("your changes conflict with upstream's", e.Conflicts)
}

// Merge returns upstream with the changes that lead from base to patched, or a
// [ConflictError]. As in git, changes to the same or to adjacent lines conflict
// unless they are equal, and so do two insertions at one place.
func Merge(base, patched, upstream *skill.Tree) (*skill.Tree, error) {
	var files []skill.File
	var conflicts []Conflict
	for _, path := range pathsOf(base, patched, upstream) {
		merged, reason := mergeFile(fileAt(base, path), fileAt(patched, path), fileAt(upstream, path))
		if merged != nil {
			files = append(files, *merged)
		}
		if reason != "" {
			conflicts = append(conflicts, Conflict{path, reason})
		}
	}
	tree, taken, err := writable(files, upstream)
	if err != nil {
		return nil, err
	}
	conflicts = append(conflicts, taken...)
	if len(conflicts) > 0 {
		return nil, &ConflictError{conflicts, tree.Files()}
	}
	return tree, nil
}

// writable makes a tree of merged files. If those that the patch adds collide
// with upstream's, they are set aside, which is a conflict.
func writable(files []skill.File, upstream *skill.Tree) (*skill.Tree, []Conflict, error) {
	tree, err := skill.NewTree(files)
	taken, collides := errors.AsType[*skill.PathError](err)
	if !collides {
		return tree, nil, err
	}
	for i, file := range files {
		if fileAt(upstream, file.Path) == nil {
			files[i].Path = asideFolder + file.Path
		}
	}
	tree, err = skill.NewTree(files)
	return tree, []Conflict{{taken.Path, PathTaken}}, err
}

func pathsOf(trees ...*skill.Tree) []string {
	paths := map[string]bool{}
	for _, tree := range trees {
		for _, file := range tree.Files() {
			paths[file.Path] = true
		}
	}
	return slices.Sorted(maps.Keys(paths))
}

// fileAt returns nil for a file that the tree lacks.
func fileAt(tree *skill.Tree, path string) *skill.File {
	if file, found := tree.File(path); found {
		return &file
	}
	return nil
}

func sameFile(a, b *skill.File) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Executable == b.Executable && bytes.Equal(a.Data, b.Data)
}

// mergeFile takes and gives nil for a file that is absent.
func mergeFile(base, ours, theirs *skill.File) (*skill.File, Reason) {
	switch {
	case sameFile(base, ours), sameFile(ours, theirs):
		return theirs, ""
	case sameFile(base, theirs):
		return ours, ""
	case theirs == nil:
		return ours, DeletedUpstream
	case ours == nil:
		return theirs, DeletedByPatch
	case base == nil:
		base = &skill.File{}
	}
	merged := *theirs
	if ours.Executable != base.Executable {
		merged.Executable = ours.Executable
	}
	var reason Reason
	merged.Data, reason = mergeData(base.Data, ours.Data, theirs.Data)
	return &merged, reason
}

func mergeData(base, ours, theirs []byte) ([]byte, Reason) {
	hasNUL := func(data []byte) bool { return bytes.IndexByte(data, 0) >= 0 }
	switch {
	case bytes.Equal(base, ours), bytes.Equal(ours, theirs):
		return theirs, ""
	case bytes.Equal(base, theirs):
		return ours, ""
	case hasNUL(base), hasNUL(ours), hasNUL(theirs):
		return ours, BothBinary
	}
	return mergeLines(base, ours, theirs)
}

// A branch walks through one side's changes to the base.
type branch struct {
	lines []string
	hunks []hunk
	// shift is how much longer the hunks taken so far have made the text.
	shift int
}

func newBranch(base []string, data []byte) *branch {
	lines := splitLines(data)
	return &branch{lines: lines, hunks: diffLines(base, lines)}
}

// nextStart returns the line of the base where the next change starts.
func (b *branch) nextStart(otherwise int) int {
	if len(b.hunks) == 0 {
		return otherwise
	}
	return b.hunks[0].start
}

// take passes the next change if it starts by the line end, and extends end over it.
func (b *branch) take(end *int) bool {
	if len(b.hunks) == 0 || b.hunks[0].start > *end {
		return false
	}
	next := b.hunks[0]
	b.hunks = b.hunks[1:]
	b.shift = next.newEnd - next.end
	*end = max(*end, next.end)
	return true
}

func mergeLines(baseData, oursData, theirsData []byte) ([]byte, Reason) {
	base := splitLines(baseData)
	ours, theirs := newBranch(base, oursData), newBranch(base, theirsData)
	var merged []string
	var reason Reason
	copied, newline := 0, lineEndOf(theirsData)
	for len(ours.hunks)+len(theirs.hunks) > 0 {
		// A region is a chain of changes, from either side, that touch each other.
		start := min(ours.nextStart(len(base)), theirs.nextStart(len(base)))
		oursStart, theirsStart := start+ours.shift, start+theirs.shift
		end := start
		oursChanged, theirsChanged := false, false
		for {
			tookOurs, tookTheirs := ours.take(&end), theirs.take(&end)
			if !tookOurs && !tookTheirs {
				break
			}
			oursChanged = oursChanged || tookOurs
			theirsChanged = theirsChanged || tookTheirs
		}
		oursLines := ours.lines[oursStart : end+ours.shift]
		theirsLines := theirs.lines[theirsStart : end+theirs.shift]

		merged = append(merged, base[copied:start]...)
		copied = end
		switch {
		case !theirsChanged:
			merged = append(merged, oursLines...)
		case !oursChanged, slices.Equal(oursLines, theirsLines):
			merged = append(merged, theirsLines...)
		default:
			merged = append(merged, marked(oursLines, theirsLines, newline)...)
			reason = SameLines
		}
	}
	merged = append(merged, base[copied:]...)
	return []byte(strings.Join(merged, "")), reason
}

func lineEndOf(data []byte) string {
	if isCRLF(data) {
		return "\r\n"
	}
	return "\n"
}

const (
	oursMarker   = "<<<<<<< your patch"
	theirsMarker = ">>>>>>> upstream"
)

// marked writes a conflict as git does, with the lines that both sides start or
// end with outside the markers.
func marked(ours, theirs []string, newline string) []string {
	head, tail := commonEnds(ours, theirs)
	middle := func(lines []string) string { return ended(strings.Join(lines[head:len(lines)-tail], ""), newline) }
	conflict := oursMarker + newline + middle(ours) + "=======" + newline + middle(theirs) + theirsMarker + newline
	return slices.Concat(ours[:head], []string{conflict}, ours[len(ours)-tail:])
}

// ended gives text a last line end, so that a marker can follow it.
func ended(text, newline string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + newline
}
