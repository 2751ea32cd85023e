// Package source finds skills in folders, zips and git repositories, and reads
// them as trees. All three are walked by the same code, so the same files give
// the same tree hash wherever they are kept.
package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"skillpkg/internal/alloc"
	"skillpkg/internal/discovery"
	"skillpkg/skill"
)

type kind int

const (
	kindFile kind = iota
	kindFolder
	kindLink
	kindSubmodule
	kindSpecial
)

// An entry is one thing in a folder of a store.
type entry struct {
	path       string // slash-separated, from the top of the store
	kind       kind
	executable bool
	size       int64  // zero where only opening tells
	object     string // git's id
}

func (e entry) name() string { return e.path[strings.LastIndexByte(e.path, '/')+1:] }

// top is the folder that holds everything in a store.
var top = entry{kind: kindFolder}

// A store is a hierarchy of files. It is safe for concurrent use.
type store interface {
	// list returns what lies directly in a folder.
	list(folder entry) ([]entry, error)
	// child returns the entry of that name in a folder.
	child(folder entry, name string) (_ entry, exists bool, _ error)
	// expect announces that files will be read, so that they can be fetched together.
	expect(files []entry) error
	// read passes use the content of a file, or the target of a link.
	// It must not be called again from within use.
	read(file entry, use func(size int64, content io.Reader) error) error
	// owners is the same for all the skills in the store.
	owners() *discovery.Owners
}

// maxLinkBytes is Linux's longest link target.
const maxLinkBytes = 4096

// A tooLongError reports a file past the limit that its reader has.
type tooLongError struct {
	path  string
	limit int64
}

func (e *tooLongError) Error() string {
	return fmt.Sprintf("%v: %q holds more than %d bytes", skill.ErrTooLarge, e.path, e.limit)
}

func (e *tooLongError) Unwrap() error { return skill.ErrTooLarge }

// readAll returns the content of a file or link that holds at most limit bytes.
func readAll(files store, file entry, limit int64) (data []byte, err error) {
	err = files.read(file, func(size int64, content io.Reader) error {
		if size > limit {
			return &tooLongError{file.path, limit}
		}
		// The spare room lets the read reach the end, where a zip checks its sum.
		buffer := bytes.NewBuffer(alloc.Bytes(size + bytes.MinRead)[:0])
		_, err := buffer.ReadFrom(io.LimitReader(content, size+1))
		if errors.Is(err, io.ErrUnexpectedEOF) {
			return fmt.Errorf("%q is cut short: %w", file.path, err)
		}
		if err != nil {
			return fmt.Errorf("%q: %w", file.path, err)
		}
		data = buffer.Bytes()
		if int64(len(data)) != size {
			return &skill.PathError{Path: file.path, Reason: "does not have its stated size"}
		}
		return nil
	})
	return data, err
}

// readWithin reads one of several files that share the limit of a skill.
func readWithin(files store, file entry, room *int64) ([]byte, error) {
	data, err := readAll(files, file, *room)
	if errors.As(err, new(*tooLongError)) {
		return nil, errTooManyBytes
	}
	*room -= int64(len(data))
	return data, err
}

// readEach reads files under their paths in the store.
func readEach(files store, entries []entry) ([]skill.File, error) {
	var read []skill.File
	room := int64(skill.MaxBytes)
	for _, e := range entries {
		data, err := readWithin(files, e, &room)
		if err != nil {
			return nil, err
		}
		read = append(read, skill.File{Path: e.path, Data: data, Executable: e.executable})
	}
	return read, nil
}

// entriesBelow returns all that is no folder at any depth of one, but for what
// skip names. On a failure, or past the limit, it also returns what it had found.
func entriesBelow(files store, root entry, limit int, skip func(entry) bool) (found []entry, _ error) {
	seen := 0
	for queue := []entry{root}; len(queue) > 0; queue = queue[1:] {
		entries, err := files.list(queue[0])
		if err != nil {
			return found, err
		}
		for _, e := range entries {
			switch {
			case skip(e):
			case e.kind == kindFolder:
				queue = append(queue, e)
			default:
				found = append(found, e)
			}
		}
		seen += weigh(entries)
		if seen > limit {
			return found, errTooManyEntries
		}
	}
	return found, nil
}

func isLink(e entry) bool { return e.kind == kindLink }

// weigh counts entries towards a limit. A path longer than any real one counts
// several times, so that the limit also bounds memory.
func weigh(entries []entry) (count int) {
	const longPath = 512
	for _, e := range entries {
		count += 1 + len(e.path)/longPath
	}
	return count
}

// mainFile returns the SKILL.md among the entries of one folder.
func mainFile(entries []entry) (entry, bool) {
	for _, name := range []string{skill.MainFile, strings.ToLower(skill.MainFile)} {
		if at := slices.IndexFunc(entries, func(e entry) bool { return e.name() == name && e.kind != kindFolder }); at >= 0 {
			return entries[at], true
		}
	}
	return entry{}, false
}
