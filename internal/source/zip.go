package source

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"skillpkg/skill"
)

// Limits on a whole zip, which may hold many skills or a repository's download.
const (
	// maxZipEntries leaves room for a skill zipped with its node_modules.
	maxZipEntries = 10 * skill.MaxFiles
	// maxZipBytes keeps a bomb from being spread over many skills.
	maxZipBytes = 4 * skill.MaxBytes
	// maxZipIndexBytes bounds the table of contents, which archive/zip holds
	// in memory before its entries can be counted.
	maxZipIndexBytes = 24 << 20
)

var (
	errZipIndex   = fmt.Errorf("%w: the zip's table of contents is longer than %d MiB", skill.ErrTooLarge, maxZipIndexBytes>>20)
	errZipEntries = fmt.Errorf("%w: the zip has more than %d entries", skill.ErrTooLarge, maxZipEntries)
	errZipBytes   = fmt.Errorf("%w: the zip unpacks to more than %d MiB", skill.ErrTooLarge, maxZipBytes>>20)

	absoluteName = lazyPattern(`^(/|[A-Za-z]:)`)
)

// An archive is the store in a zip file. The file is open only while it is
// read, so that a Set needs no closing.
type archive struct {
	// open returns the bytes of the zip, and what ends their use.
	open    func() (io.ReaderAt, func(), error)
	folders map[string][]entry
	members map[string]*zip.File
	// published is set for a download. Its publisher chose its files, as for a commit.
	published bool

	mu   sync.Mutex
	file io.ReaderAt
	// budget is how much more may be read from the file.
	budget int64
}

// ReadAt serves archive/zip, during a call of withFile.
func (a *archive) ReadAt(p []byte, offset int64) (int, error) {
	if a.budget -= int64(len(p)); a.budget < 0 {
		return 0, errZipIndex
	}
	return a.file.ReadAt(p, offset)
}

func (a *archive) withFile(budget int64, use func() error) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	file, done, err := a.open()
	if err != nil {
		return err
	}
	defer done()
	a.file, a.budget = file, budget
	return use()
}

func zipOnDisk(location string, size int64) (*archive, error) {
	return readZip(size, func() (io.ReaderAt, func(), error) {
		file, err := os.Open(location)
		return file, func() { _ = file.Close() }, err
	})
}

// OpenZip returns the skills of a zip that is in memory. A link out of the zip
// is refused.
func OpenZip(data []byte) (*Set, error) {
	files, err := readZip(int64(len(data)), func() (io.ReaderAt, func(), error) { return bytes.NewReader(data), func() {}, nil })
	if err != nil {
		return nil, err
	}
	files.published = true
	return strictSet(files)
}

func readZip(size int64, open func() (io.ReaderAt, func(), error)) (*archive, error) {
	a := &archive{open: open, folders: map[string][]entry{"": nil}, members: map[string]*zip.File{}}
	var index *zip.Reader
	err := a.withFile(maxZipIndexBytes, func() (err error) {
		index, err = zip.NewReader(a, size)
		return err
	})
	switch {
	case errors.Is(err, zip.ErrFormat), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return nil, fmt.Errorf("%w: the file is not a zip, or is damaged or cut short", skill.ErrNoSkill)
	case err != nil && !errors.Is(err, zip.ErrInsecurePath):
		return nil, err
	}
	var total uint64
	for _, member := range index.File {
		if total += min(member.UncompressedSize64, maxZipBytes+1); total > maxZipBytes {
			return nil, errZipBytes
		}
		if err := a.add(member); err != nil {
			return nil, err
		}
	}
	for _, entries := range a.folders {
		slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.path, b.path) })
	}
	return a, nil
}

func (a *archive) add(member *zip.File) error {
	// Windows PowerShell writes backslashes, against the format's rules.
	name := strings.ReplaceAll(member.Name, `\`, "/")
	added := entry{path: path.Clean(name), kind: kindOf(member.Mode()), executable: member.Mode()&0o100 != 0, size: int64(member.UncompressedSize64)}
	if strings.HasSuffix(name, "/") {
		added.kind = kindFolder
	}
	fault := ""
	switch {
	case name == "/":
		return nil
	case absoluteName().MatchString(name):
		fault = "is an absolute path"
	case slices.Contains(strings.Split(name, "/"), ".."):
		fault = "leads out of its folder"
	case strings.Count(name, "/") > 2*skill.MaxDepth:
		fault = tooDeep
	case added.kind == kindSpecial:
		fault = specialFile
	case member.Flags&1 != 0:
		fault = "is encrypted: unpack the zip and use the folder"
	case added.path == ".":
		return nil
	default:
		return a.place(added, member)
	}
	return &skill.PathError{Path: name, Reason: fault}
}

// place lists an entry in its folder, and that folder in its own.
func (a *archive) place(added entry, member *zip.File) error {
	_, isFolder := a.folders[added.path]
	_, isFile := a.members[added.path]
	switch {
	case isFolder && added.kind == kindFolder:
		return nil
	case isFile && added.kind != kindFolder:
		return &skill.PathError{Path: added.path, Reason: "appears twice"}
	case isFile || isFolder:
		return &skill.PathError{Path: added.path, Reason: "is both a file and a folder"}
	case len(a.folders)+len(a.members) > maxZipEntries:
		return errZipEntries
	case added.kind == kindFolder:
		a.folders[added.path] = nil
	default:
		a.members[added.path] = member
	}
	folder := parent(added.path)
	if err := a.place(entry{path: folder, kind: kindFolder}, nil); err != nil {
		return err
	}
	a.folders[folder] = append(a.folders[folder], added)
	return nil
}

// checkLinks refuses a link out of the zip, even where no skill holds it.
// Litter is exempt, since a virtual environment links to its Python.
func (a *archive) checkLinks(folder entry) error {
	for _, child := range a.folders[folder.path] {
		switch {
		case isClutter(child):
		case child.kind == kindFolder:
			if err := a.checkLinks(child); err != nil {
				return err
			}
		case child.kind == kindLink:
			target, err := readAll(a, child, maxLinkBytes)
			if err != nil {
				return err
			}
			if absoluteName().Match(target) || leavesTop(path.Join(folder.path, string(target))) {
				return &skill.PathError{Path: child.path, Reason: fmt.Sprintf("is a link to %q, which is outside the zip", target)}
			}
		}
	}
	return nil
}

func (a *archive) list(folder entry) ([]entry, error) { return a.folders[folder.path], nil }

func (a *archive) child(folder entry, name string) (entry, bool, error) {
	entries := a.folders[folder.path]
	at, exists := slices.BinarySearchFunc(entries, name, func(e entry, name string) int { return strings.Compare(e.name(), name) })
	if !exists {
		return entry{}, false, nil
	}
	return entries[at], true, nil
}

func (*archive) expect([]entry) error { return nil }

func (a *archive) read(file entry, use func(int64, io.Reader) error) error {
	member := a.members[file.path]
	// Deflate can pad without end, and entries can share their padding.
	err := a.withFile(2*file.size+packingAllowance, func() error {
		content, err := member.Open()
		if errors.Is(err, zip.ErrAlgorithm) {
			return &skill.PathError{Path: file.path, Reason: fmt.Sprintf("is compressed with method %d: zip it again with Deflate", member.Method)}
		}
		if err != nil {
			return fmt.Errorf("%q: %w", file.path, err)
		}
		defer content.Close()
		return use(file.size, content)
	})
	if errors.Is(err, errZipIndex) {
		return &skill.PathError{Path: file.path, Reason: "is far longer packed than unpacked"}
	}
	return err
}

// packingAllowance covers an entry's headers and the reader's buffer.
const packingAllowance = 16 << 10
