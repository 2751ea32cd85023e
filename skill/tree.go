package skill

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"skillpkg/internal/bom"
)

// MainFile holds a skill's front matter and instructions.
const MainFile = "SKILL.md"

// Limits on one skill. They stop archive bombs and leave ample room: the
// largest public skill measured has 5.6 MB in 187 files.
const (
	MaxBytes       = 256 << 20
	MaxFiles       = 10_000
	MaxDepth       = 64
	MaxFrontMatter = 1 << 20
)

var (
	// ErrNoSkill reports a set of files with no SKILL.md.
	ErrNoSkill = errors.New("no " + MainFile + " was found")
	// ErrTooLarge reports a skill past MaxBytes or MaxFiles.
	ErrTooLarge = errors.New("the skill is too large")

	errTooManyBytes = fmt.Errorf("%w: its files hold more than %d MiB", ErrTooLarge, MaxBytes>>20)
	errTooManyFiles = fmt.Errorf("%w: it has more than %d files", ErrTooLarge, MaxFiles)
)

// A File is one regular file of a skill.
type File struct {
	Path       string // relative and slash-separated
	Data       []byte
	Executable bool
}

// An Entry describes a [File] without holding its bytes.
type Entry struct {
	Path       string `json:"path"`
	SHA256     string `json:"sha256"`
	Executable bool   `json:"executable,omitempty"`
}

// A Sum identifies a set of files by their paths, bytes and execute bits.
type Sum string

// SumOf returns "sha256:" and the SHA-256 of one line per file, in byte order
// of the paths: "644" or "755", a space, the file's hash, a space, its path.
func SumOf(entries []Entry) Sum {
	sorted := slices.SortedFunc(slices.Values(entries), func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
	var lines []byte
	for _, entry := range sorted {
		lines = append(strconv.AppendInt(lines, mode(entry.Executable), 8), " "+entry.SHA256+" "+entry.Path+"\n"...)
	}
	return Sum("sha256:" + hashHex(lines))
}

func mode(executable bool) int64 {
	if executable {
		return 0o755
	}
	return 0o644
}

func hashHex(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// A Tree is the files of one skill or plugin, checked to be safe to write anywhere.
// It is immutable: callers must not change the slices that it returns.
type Tree struct {
	files   []File
	entries []Entry
	// mainAsSaved lets validation report what normalising removed.
	mainAsSaved []byte
}

// NewTree checks files against the limits and the path rules.
//
// Files keep their bytes, with three exceptions that make agents load and run
// the skill: skill.md becomes SKILL.md, that file loses its byte-order mark
// (UTF-16 becoming UTF-8), and a file that starts with "#!" is executable.
func NewTree(files []File) (*Tree, error) {
	if len(files) > MaxFiles {
		return nil, errTooManyFiles
	}
	files = slices.Clone(files)
	size := 0
	for _, file := range files {
		if err := checkPath(file.Path); err != nil {
			return nil, err
		}
		size += len(file.Data)
	}
	if size > MaxBytes {
		return nil, errTooManyBytes
	}
	if err := checkCollisions(files); err != nil {
		return nil, err
	}
	at := slices.IndexFunc(files, func(file File) bool { return IsMainFile(file.Path) })
	tree := &Tree{files: files}
	if at >= 0 {
		tree.mainAsSaved = files[at].Data
		files[at].Path, files[at].Data = MainFile, withoutBOM(files[at].Data)
	} else if !slices.ContainsFunc(files, func(file File) bool { return file.Path == PluginFile }) {
		return nil, ErrNoSkill
	}
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	for i, file := range files {
		files[i].Executable = file.Executable || bytes.HasPrefix(file.Data, []byte("#!"))
		tree.entries = append(tree.entries, Entry{file.Path, hashHex(file.Data), files[i].Executable})
	}
	return tree, nil
}

// IsMainFile reports whether name is one of the two spellings of SKILL.md that
// the specification's reference library reads.
func IsMainFile(name string) bool { return name == MainFile || name == "skill.md" }

// withoutBOM removes repeated marks too, or a tree's hash would change each
// time that it is packed and read again.
func withoutBOM(data []byte) []byte {
	text := bom.Decode(bytes.TrimLeft(data, bom.UTF8))
	return bytes.TrimLeft(text, bom.UTF8)
}

// Files returns the files in byte order of their paths.
func (t *Tree) Files() []File { return t.files }

// Entries describes the files, in the order of [Tree.Files].
func (t *Tree) Entries() []Entry { return t.entries }

// Size returns the bytes that the files hold together.
func (t *Tree) Size() (size int) {
	for _, file := range t.files {
		size += len(file.Data)
	}
	return size
}

// Sum returns the tree hash that a lock records.
func (t *Tree) Sum() Sum { return SumOf(t.entries) }

// File returns the file at path.
func (t *Tree) File(path string) (File, bool) {
	at, found := slices.BinarySearchFunc(t.files, path, func(file File, path string) int { return strings.Compare(file.Path, path) })
	if !found {
		return File{}, false
	}
	return t.files[at], true
}
