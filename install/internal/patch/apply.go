package patch

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"skillpkg/skill"
)

var (
	// ErrDamaged reports a file that is no patch in git's format.
	ErrDamaged = errors.New("the patch is damaged")
	// ErrChangesName reports a change that only the manifest may make.
	ErrChangesName = errors.New("a patch cannot change a skill's name")
	// ErrChangesRequirements reports a change that only the publisher may make.
	ErrChangesRequirements = errors.New("a patch cannot change a skill's requirements")
)

// A MismatchError reports a patch that was made for other content.
type MismatchError struct {
	Path   string
	Reason string
}

func (e *MismatchError) Error() string {
	return fmt.Sprintf("the patch does not fit %s: %s", e.Path, e.Reason)
}

// A MarkerError reports a conflict marker that a patch would bring into a skill.
type MarkerError struct {
	Path string
	Line int
}

func (e *MarkerError) Error() string {
	return fmt.Sprintf("%s:%d holds a conflict marker", e.Path, e.Line)
}

// Apply returns base with a patch in git's format. A hunk may have moved, but
// all its lines must match. A path outside the skill is a [skill.PathError].
func Apply(base *skill.Tree, patch []byte) (*skill.Tree, error) {
	diffs, err := parse(patch)
	if err != nil {
		return nil, err
	}
	files, err := applyEach(base, diffs, applyFile)
	if err != nil {
		return nil, err
	}
	patched, err := skill.NewTree(slices.Collect(maps.Values(files)))
	if err != nil {
		return nil, err
	}
	if err := checkResult(base, patched); err != nil {
		return nil, err
	}
	return patched, nil
}

// AddedLines returns, for each file that a patch writes, the lines that it adds.
// A patch that cannot be read writes none.
func AddedLines(patch []byte) map[string][]string {
	diffs, _ := parse(patch)
	added := map[string][]string{}
	for _, diff := range diffs {
		if diff.IsDelete {
			continue
		}
		var lines []string
		for _, fragment := range diff.TextFragments {
			for _, line := range fragment.Lines {
				if line.Op == gitdiff.OpAdd {
					lines = append(lines, line.Line)
				}
			}
		}
		added[diff.NewName] = lines
	}
	return added
}

// A fileApplier returns a file as a diff leaves it, in at most room bytes. The
// file has no path if it is deleted.
type fileApplier func(files map[string]skill.File, diff *gitdiff.File, room int) (skill.File, error)

func applyEach(base *skill.Tree, diffs []*gitdiff.File, apply fileApplier) (map[string]skill.File, error) {
	files := map[string]skill.File{}
	for _, file := range base.Files() {
		files[file.Path] = file
	}
	// A few bytes of a patch can stand for many, so the limit holds as it goes.
	room := skill.MaxBytes
	for _, diff := range diffs {
		file, err := apply(files, diff, room)
		if err != nil {
			return nil, err
		}
		room -= max(len(file.Data), len(files[diff.OldName].Data))
		if room < 0 {
			return nil, skill.ErrTooLarge
		}
		if !diff.IsCopy {
			delete(files, diff.OldName)
		}
		if file.Path != "" {
			files[file.Path] = file
		}
	}
	return files, nil
}

func parse(patch []byte) ([]*gitdiff.File, error) {
	if len(patch) > MaxPatchBytes {
		return nil, ErrPatchTooLarge
	}
	diffs, _, err := gitdiff.Parse(bytes.NewReader(plainText(patch)))
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: %s", ErrDamaged, strings.TrimPrefix(err.Error(), "gitdiff: "))
	case len(diffs) == 0:
		return nil, fmt.Errorf("%w: it holds no change in git's format", ErrDamaged)
	case len(diffs) > 2*skill.MaxFiles:
		return nil, skill.ErrTooLarge
	}
	for _, diff := range diffs {
		if err := checkHeader(diff); err != nil {
			return nil, err
		}
	}
	return diffs, nil
}

func checkHeader(diff *gitdiff.File) error {
	path := cmp.Or(diff.NewName, diff.OldName)
	for _, name := range []string{diff.OldName, diff.NewName} {
		if name != "" && !fs.ValidPath(name) {
			return &skill.PathError{Path: name, Reason: "lies outside the skill"}
		}
	}
	for _, mode := range []fs.FileMode{diff.OldMode, diff.NewMode} {
		if mode != 0 && mode != plainMode && mode != executableMode {
			return &skill.PathError{Path: path, Reason: fmt.Sprintf("has the mode %o, and a patch may hold only regular files", uint32(mode))}
		}
	}
	hasContent := len(diff.TextFragments) > 0 || diff.BinaryFragment != nil
	changesEntry := diff.IsNew || diff.IsDelete || diff.IsRename || diff.IsCopy || diff.NewMode != 0
	if !hasContent && (diff.IsBinary || !changesEntry) {
		return fmt.Errorf("%w: it names %s without saying what changes", ErrDamaged, path)
	}
	return nil
}

func applyFile(files map[string]skill.File, diff *gitdiff.File, room int) (skill.File, error) {
	old, exists := files[diff.OldName]
	_, taken := files[diff.NewName]
	switch {
	case !exists && !diff.IsNew:
		return old, &MismatchError{diff.OldName, "the skill has no such file"}
	case taken && (diff.IsNew || diff.NewName != diff.OldName):
		return old, &MismatchError{diff.NewName, "the skill already has this file"}
	}
	file := skill.File{Path: diff.NewName, Executable: old.Executable}
	if diff.NewMode != 0 {
		file.Executable = diff.NewMode == executableMode
	}
	var err error
	if diff.IsBinary {
		file.Data, err = applyBinary(old, diff, room)
	} else {
		file.Data, err = applyText(old, diff.TextFragments)
	}
	switch {
	case err != nil || !diff.IsDelete:
		return file, err
	case len(file.Data) > 0:
		return file, &MismatchError{old.Path, "it holds more than the patch deletes"}
	}
	return skill.File{}, nil
}

func applyBinary(old skill.File, diff *gitdiff.File, room int) ([]byte, error) {
	// New content replaces the whole file, so only the id can tell that it was meant for this one.
	if !diff.IsNew && !strings.HasPrefix(objectID(&old), diff.OldOIDPrefix) {
		return nil, &MismatchError{old.Path, "it is not the file that the patch replaces"}
	}
	return binaryResult(old, diff, room)
}

func binaryResult(old skill.File, diff *gitdiff.File, room int) ([]byte, error) {
	if diff.BinaryFragment.Size > int64(room) {
		return nil, skill.ErrTooLarge
	}
	var out bytes.Buffer
	err := gitdiff.Apply(&out, bytes.NewReader(old.Data), diff, gitdiff.WithMaxBinaryFragmentBytes(int64(room)))
	if err != nil {
		return nil, fmt.Errorf("%w: %s: %w", ErrDamaged, cmp.Or(diff.NewName, diff.OldName), err)
	}
	return out.Bytes(), nil
}

func applyText(old skill.File, fragments []*gitdiff.TextFragment) ([]byte, error) {
	text, newline := string(old.Data), lineEndOf(old.Data)
	starts := lineStarts(text)
	var out []byte
	copied := 0
	for _, fragment := range fragments {
		before, after := sidesOf(fragment, newline)
		at, found := locate(text, starts, copied, before, fragment)
		if !found {
			return nil, &MismatchError{old.Path, fmt.Sprintf("the lines from %d are not those that it changes", fragment.OldPosition)}
		}
		out = append(out, text[copied:at]...)
		out = append(out, after...)
		copied = at + len(before)
	}
	return append(out, text[copied:]...), nil
}

// lineStarts returns the offset of each line, and last that of the text's end.
func lineStarts(text string) []int {
	starts := []int{0}
	for line := range strings.Lines(text) {
		starts = append(starts, starts[len(starts)-1]+len(line))
	}
	return starts
}

func sidesOf(fragment *gitdiff.TextFragment, newline string) (before, after string) {
	var old, next strings.Builder
	for _, line := range fragment.Lines {
		text := strings.Replace(line.Line, "\n", newline, 1)
		if line.Old() {
			old.WriteString(text)
		}
		if line.New() {
			next.WriteString(text)
		}
	}
	return old.String(), next.String()
}

// locate finds the lines that a fragment replaces, from the offset from on:
// where it says, or else at the one other place that has them.
func locate(text string, starts []int, from int, before string, fragment *gitdiff.TextFragment) (at int, found bool) {
	line := fragment.OldPosition - 1
	if fragment.OldLines == 0 {
		line++
	}
	// Context follows every change but one at the end of the file.
	mustEndFile := fragment.TrailingContext == 0 && fragment.LeadingContext > 0 || before != "" && !strings.HasSuffix(before, "\n")
	fits := func(at int) bool {
		endsFile := at+len(before) == len(text)
		return at >= from && strings.HasPrefix(text[at:], before) && (endsFile || !mustEndFile)
	}
	if line >= 0 && line < int64(len(starts)) && fits(starts[line]) {
		return starts[line], true
	}
	if before == "" {
		return 0, false
	}
	rest := text[max(from-1, 0):]
	offset := strings.Index(rest, "\n"+before)
	if offset < 0 || strings.Contains(rest[offset+1:], "\n"+before) {
		return 0, false
	}
	at = len(text) - len(rest) + offset + 1
	return at, fits(at)
}

// checkResult refuses what no patch may do to a skill.
func checkResult(base, patched *skill.Tree) error {
	for _, file := range patched.Files() {
		old, _ := base.File(file.Path)
		if line := newMarker(old.Data, file.Data); line > 0 {
			return &MarkerError{file.Path, line}
		}
	}
	front, problems := patched.Head()
	switch {
	case patched.IsPlugin() != base.IsPlugin():
		return errors.New("a patch can neither add nor remove the SKILL.md at the top")
	case front == nil:
		return &skill.InvalidError{Problems: problems}
	case StatedName(patched) != StatedName(base):
		return ErrChangesName
	case requirements(front) != requirements(frontMatter(base)):
		return ErrChangesRequirements
	}
	return nil
}

// requirements returns text that is equal for equal requirements.
func requirements(front *skill.FrontMatter) string {
	if front == nil {
		return ""
	}
	refs, err := front.Requires()
	return fmt.Sprint(refs, err != nil)
}

// newMarker returns the line of the first conflict marker that old does not
// account for, or 0. A skill about git may well show some.
func newMarker(old, next []byte) int {
	isMarker := func(line []byte) bool {
		word, _, _ := bytes.Cut(bytes.TrimRight(line, "\r\n"), []byte(" "))
		return string(word) == "<<<<<<<" || string(word) == ">>>>>>>"
	}
	if bytes.Equal(old, next) {
		return 0
	}
	known := map[string]int{}
	for line := range bytes.Lines(old) {
		if isMarker(line) {
			known[string(bytes.TrimSpace(line))]++
		}
	}
	number := 0
	for line := range bytes.Lines(next) {
		number++
		if !isMarker(line) {
			continue
		}
		marker := string(bytes.TrimSpace(line))
		if known[marker] == 0 {
			return number
		}
		known[marker]--
	}
	return 0
}

// IsReadable reports whether data is a patch at all.
func IsReadable(patch []byte) bool {
	_, err := parse(patch)
	return err == nil
}
