package patch

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1" //nolint:gosec // Git names the two sides of a binary patch by SHA-1.
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"skillpkg/internal/bom"
	"skillpkg/skill"
)

// MaxPatchBytes bounds a patch. It is a file that is committed and reviewed, and
// GitHub warns of those above 50 MiB.
const MaxPatchBytes = 50 << 20

// ErrPatchTooLarge reports a patch past [MaxPatchBytes].
var ErrPatchTooLarge = fmt.Errorf("the patch is larger than %d MiB", MaxPatchBytes>>20)

const contextLines = 3

// Git's modes for regular files.
const (
	plainMode      os.FileMode = 0o100644
	executableMode os.FileMode = 0o100755
)

// Make returns the patch, in git's format, that leads from base to wanted. It is
// empty if they are equal. What [Apply] would refuse is refused here.
func Make(base, wanted *skill.Tree) ([]byte, error) {
	if err := checkResult(base, wanted); err != nil {
		return nil, err
	}
	var patch []byte
	for _, path := range pathsOf(base, wanted) {
		old, next := fileAt(base, path), fileAt(wanted, path)
		if sameFile(old, next) {
			continue
		}
		patch = append(patch, diffFile(old, next).String()...)
		if len(patch) > MaxPatchBytes {
			return nil, ErrPatchTooLarge
		}
	}
	return patch, nil
}

// Digest identifies a patch, whatever line ends a checkout has given it.
func Digest(patch []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(plainText(patch))) }

// plainText returns a patch as UTF-8 with LF line ends.
//
// Git may add carriage returns to a patch or take them away, so none can carry
// meaning. Hunks for a file with CRLF throughout get theirs back from that file,
// and any other file with a carriage return is written as a binary.
func plainText(patch []byte) []byte {
	text := bytes.ReplaceAll(bom.Decode(patch), []byte("\r"), nil)
	// Editors add and remove empty lines at the end. Git writes one only after a binary file.
	text = append(bytes.TrimRight(text, "\n"), '\n')
	if bytes.LastIndex(text, []byte("\nGIT binary patch\n")) > bytes.LastIndex(text, []byte("\ndiff --git ")) {
		text = append(text, '\n')
	}
	return text
}

// isCRLF reports whether data has line ends, all of them CRLF, and no other carriage return.
func isCRLF(data []byte) bool {
	pairs := bytes.Count(data, []byte("\r\n"))
	return pairs > 0 && pairs == bytes.Count(data, []byte("\n")) && pairs == bytes.Count(data, []byte("\r"))
}

// fitsTextHunks reports whether the change survives [plainText] when it is written line by line.
func fitsTextHunks(old, next []byte) bool {
	for _, data := range [][]byte{old, next} {
		if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
			return false
		}
	}
	if isCRLF(old) {
		return isCRLF(next) || !bytes.ContainsAny(next, "\r\n")
	}
	return !bytes.Contains(old, []byte("\r")) && !bytes.Contains(next, []byte("\r"))
}

func modeOf(file *skill.File) os.FileMode {
	if file.Executable {
		return executableMode
	}
	return plainMode
}

// diffFile takes nil for the side that lacks the file.
func diffFile(old, next *skill.File) *gitdiff.File {
	diff := &gitdiff.File{IsNew: old == nil, IsDelete: next == nil}
	var oldData, newData []byte
	if old != nil {
		diff.OldName, diff.OldMode, oldData = old.Path, modeOf(old), old.Data
	}
	if next != nil {
		diff.NewName, diff.NewMode, newData = next.Path, modeOf(next), next.Data
	}
	if diff.NewMode == diff.OldMode {
		diff.NewMode = 0
	}
	switch {
	case bytes.Equal(oldData, newData):
	case fitsTextHunks(oldData, newData):
		diff.TextFragments = fragments(splitLines(oldData), splitLines(newData))
	default:
		diff.IsBinary = true
		diff.OldOIDPrefix, diff.NewOIDPrefix = objectID(old), objectID(next)
		diff.BinaryFragment = &gitdiff.BinaryFragment{Method: gitdiff.BinaryPatchLiteral, Size: int64(len(newData)), RawData: deflate(newData)}
	}
	return diff
}

// objectID returns git's name for a file's content, which is zeros for no file.
func objectID(file *skill.File) string {
	var sum [sha1.Size]byte
	if file != nil {
		sum = sha1.Sum(append(fmt.Appendf(nil, "blob %d\x00", len(file.Data)), file.Data...)) //nolint:gosec // See the import.
	}
	return fmt.Sprintf("%x", sum)
}

func deflate(data []byte) []byte {
	var out bytes.Buffer
	// Writes to a buffer cannot fail.
	writer := zlib.NewWriter(&out)
	_, _ = writer.Write(data)
	_ = writer.Close()
	return out.Bytes()
}

// fragments groups the hunks whose context would meet.
func fragments(old, next []string) []*gitdiff.TextFragment {
	var all []*gitdiff.TextFragment
	for hunks := diffLines(old, next); len(hunks) > 0; {
		count := 1
		for count < len(hunks) && hunks[count].start-hunks[count-1].end <= 2*contextLines {
			count++
		}
		all = append(all, fragment(old, next, hunks[:count]))
		hunks = hunks[count:]
	}
	return all
}

func fragment(old, next []string, hunks []hunk) *gitdiff.TextFragment {
	first, last := hunks[0], hunks[len(hunks)-1]
	before, after := min(contextLines, first.start), min(contextLines, len(old)-last.end)
	f := &gitdiff.TextFragment{}
	f.OldPosition, f.OldLines = span(first.start-before, last.end+after)
	f.NewPosition, f.NewLines = span(first.newStart-before, last.newEnd+after)
	add := func(op gitdiff.LineOp, lines []string) {
		for _, line := range lines {
			f.Lines = append(f.Lines, gitdiff.Line{Op: op, Line: line})
		}
	}
	shown := first.start - before
	for _, h := range hunks {
		add(gitdiff.OpContext, old[shown:h.start])
		add(gitdiff.OpDelete, old[h.start:h.end])
		add(gitdiff.OpAdd, next[h.newStart:h.newEnd])
		shown = h.end
	}
	add(gitdiff.OpContext, old[shown:shown+after])
	return f
}

// span counts lines from 1. An empty span is placed at the line before it.
func span(start, end int) (position, length int64) {
	if start == end {
		return int64(start), 0
	}
	return int64(start + 1), int64(end - start)
}

// WithLineEndsOf returns files with LF where an editor or git has turned a whole
// shipped file to CRLF. Such a change would hide the real one in a patch, and
// conflict with every update. Batch files need CRLF, so there it is meant.
func WithLineEndsOf(shipped *skill.Tree, files []skill.File) []skill.File {
	files = slices.Clone(files)
	for i, file := range files {
		old, _ := shipped.File(file.Path)
		hadLF := bytes.Contains(old.Data, []byte("\n")) && fitsTextHunks(nil, old.Data)
		isBatch := slices.Contains([]string{".bat", ".cmd"}, strings.ToLower(path.Ext(file.Path)))
		if hadLF && isCRLF(file.Data) && !isBatch {
			files[i].Data = bytes.ReplaceAll(file.Data, []byte("\r\n"), []byte("\n"))
		}
	}
	return files
}
