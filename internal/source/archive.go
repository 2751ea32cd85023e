package source

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"slices"
	"strings"

	"skillpkg/internal/discovery"
	"skillpkg/internal/lazy"
	"skillpkg/internal/slash"
	"skillpkg/skill"
)

// Limits on a whole archive, which may hold many skills or a repository's download.
const (
	// maxArchiveEntries leaves room for a skill packed with its node_modules.
	maxArchiveEntries = 10 * skill.MaxFiles
	// maxIndexBytes bounds the table of contents, which is held in memory.
	maxIndexBytes = 24 << 20
)

var (
	errArchiveIndex   = fmt.Errorf("%w: the archive's table of contents is longer than %d MiB", skill.ErrTooLarge, maxIndexBytes>>20)
	errArchiveEntries = fmt.Errorf("%w: the archive has more than %d entries", skill.ErrTooLarge, maxArchiveEntries)

	absoluteName = lazy.Pattern(`^(/|[A-Za-z]:)`)
)

// An archive is the store in a zip or a tarball.
type archive struct {
	folders  map[string][]entry
	contents map[string]content
	// published is set for a download. Its publisher chose its files, as for a commit.
	published bool
	plugins   discovery.Owners
}

// A content passes use the bytes of a file, or the target of a link.
type content func(use func(size int64, content io.Reader) error) error

func inMemory(data []byte) content {
	return func(use func(int64, io.Reader) error) error { return use(int64(len(data)), bytes.NewReader(data)) }
}

// A packed is an entry as an archive states it, under a name that is not yet checked.
type packed struct {
	name    string
	mode    fs.FileMode
	size    int64
	content content
}

func newArchive(members []packed) (*archive, error) {
	a := &archive{folders: map[string][]entry{"": nil}, contents: map[string]content{}}
	for _, member := range members {
		if err := a.add(member); err != nil {
			return nil, err
		}
	}
	for _, entries := range a.folders {
		slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.path, b.path) })
	}
	return a, nil
}

// IsArchive reports whether data starts as a zip or a tarball does. The bytes
// decide, since the cache keeps no name and people misname their files.
func IsArchive(data []byte) bool { return isZip(data) || IsGzip(data) || isTar(data) }

// OpenDownload returns the skills of a zip, a tarball or a lone SKILL.md. A link
// out of an archive is refused.
func OpenDownload(data []byte) (_ *Set, err error) {
	var members []packed
	switch {
	case isZip(data):
		members, err = (&zipped{file: bytes.NewReader(data)}).members(int64(len(data)))
	case IsArchive(data):
		members, err = readTar(bytes.NewReader(data), IsGzip(data))
	default:
		members = []packed{{name: skill.MainFile, size: int64(len(data)), content: inMemory(data)}}
	}
	if err != nil {
		return nil, err
	}
	files, err := newArchive(members)
	if err != nil {
		return nil, err
	}
	files.published = true
	return strictSet(files)
}

// archiveOnDisk takes whatever is no tarball for a zip, which may start with anything.
func archiveOnDisk(location string, size int64) (*archive, error) {
	file, err := os.Open(location)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	buffered := bufio.NewReader(file)
	// A file that is shorter, or cannot be read, fails as a zip.
	start, _ := buffered.Peek(tarMagicEnd)
	var members []packed
	if IsArchive(start) && !isZip(start) {
		members, err = readTar(buffered, IsGzip(start))
	} else {
		members, err = (&zipped{location: location}).members(size)
	}
	if err != nil {
		return nil, err
	}
	return newArchive(members)
}

func (a *archive) add(member packed) error {
	// Windows PowerShell writes backslashes, against the format's rules.
	name := strings.ReplaceAll(member.name, `\`, "/")
	added := entry{path: path.Clean(name), kind: kindOf(member.mode), executable: member.mode&0o100 != 0, size: member.size}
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
	case added.path == ".":
		return nil
	default:
		return a.place(added, member.content)
	}
	return &skill.PathError{Path: name, Reason: fault}
}

// place lists an entry in its folder, and that folder in its own.
func (a *archive) place(added entry, data content) error {
	_, isFolder := a.folders[added.path]
	_, isFile := a.contents[added.path]
	switch {
	case isFolder && added.kind == kindFolder:
		return nil
	case isFile && added.kind != kindFolder:
		return &skill.PathError{Path: added.path, Reason: "appears twice"}
	case isFile || isFolder:
		return &skill.PathError{Path: added.path, Reason: "is both a file and a folder"}
	case len(a.folders)+len(a.contents) > maxArchiveEntries:
		return errArchiveEntries
	case added.kind == kindFolder:
		a.folders[added.path] = nil
	default:
		a.contents[added.path] = data
	}
	folder := slash.Parent(added.path)
	if err := a.place(entry{path: folder, kind: kindFolder}, nil); err != nil {
		return err
	}
	a.folders[folder] = append(a.folders[folder], added)
	return nil
}

// checkLinks refuses a link out of the archive, even where no skill holds it.
// Litter is exempt, since a virtual environment links to its Python.
func (a *archive) checkLinks() error {
	// Listing cannot fail, and the archive has limits of its own.
	links, _ := entriesBelow(a, top, math.MaxInt, func(e entry) bool { return isClutter(e) || e.kind == kindFile })
	for _, link := range links {
		target, err := readAll(a, link, maxLinkBytes)
		if err != nil {
			return err
		}
		if absoluteName().Match(target) || slash.LeavesTop(path.Join(slash.Parent(link.path), string(target))) {
			return &skill.PathError{Path: link.path, Reason: fmt.Sprintf("is a link to %q, which is outside the archive", target)}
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
	return a.contents[file.path](use)
}

func (a *archive) owners() *discovery.Owners { return &a.plugins }
