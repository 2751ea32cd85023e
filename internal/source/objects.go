package source

import (
	"bufio"
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"sync"

	"skillpkg/skill"
)

const (
	// maxTreeBytes bounds one folder's listing: some 300,000 entries.
	maxTreeBytes = 16 << 20
	// maxSkippedBytes is the most that is read only to reach the next object.
	// Past it, starting git again is cheaper.
	maxSkippedBytes = 1 << 20
)

var (
	errClosed      = errors.New("the repository was closed")
	errLongListing = fmt.Errorf("%w: the paths in one folder take more than %d MiB", skill.ErrTooLarge, maxTreeBytes>>20)
)

// objects is the store of one commit. It reads git's objects as they were
// committed, so no attribute, filter or line-end setting has any effect.
type objects struct {
	git    runner
	commit string

	mu       sync.Mutex
	trees    map[string][]entry // by id, with bare names for paths
	closed   bool
	process  *exec.Cmd // git cat-file, started on demand
	requests io.WriteCloser
	answers  *bufio.Reader
	output   io.Closer
}

func (o *objects) list(folder entry) ([]entry, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	prefix := folder.path + "/"
	if folder == top {
		prefix, folder.object = "", o.commit+"^{tree}"
	}
	children, known := o.trees[folder.object]
	if !known {
		err := o.object(folder, "tree", func(size int64, content io.Reader) error {
			if size > maxTreeBytes {
				return errLongListing
			}
			data, err := io.ReadAll(content)
			if err == nil {
				children, err = parseTree(data, len(o.commit)/2)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		o.trees[folder.object] = children
	}
	if len(children)*len(prefix) > maxTreeBytes {
		return nil, errLongListing
	}
	entries := make([]entry, len(children))
	for i, child := range children {
		entries[i] = child
		entries[i].path = prefix + child.path
	}
	return entries, nil
}

// parseTree reads git's records of "mode name", NUL and a binary id.
func parseTree(data []byte, idBytes int) ([]entry, error) {
	var entries []entry
	for len(data) > 0 {
		head, rest, _ := bytes.Cut(data, []byte{0})
		digits, name, _ := strings.Cut(string(head), " ")
		mode, err := strconv.ParseUint(digits, 8, 32)
		if err != nil || len(rest) < idBytes {
			return nil, errors.New("the commit holds a malformed folder")
		}
		if name == "" || name == "." || name == ".." || strings.Contains(name, "/") {
			return nil, &skill.PathError{Path: name, Reason: "is a name that leads out of its folder"}
		}
		child := entry{path: name, kind: kindSpecial, object: hex.EncodeToString(rest[:idBytes])}
		switch mode &^ 0o7777 {
		case 0o100000:
			child.kind, child.executable = kindFile, mode&0o100 != 0
		case 0o040000:
			child.kind = kindFolder
		case 0o120000:
			child.kind = kindLink
		case 0o160000:
			child.kind = kindSubmodule
		}
		entries, data = append(entries, child), rest[idBytes:]
	}
	return entries, nil
}

func (o *objects) read(file entry, use func(int64, io.Reader) error) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.object(file, "blob", use)
}

// object passes use the content of an entry's object.
func (o *objects) object(e entry, wantType string, use func(int64, io.Reader) error) error {
	header, err := o.request(e.object)
	if err != nil {
		o.stop()
		return fmt.Errorf("read %q from git: %w", e.path, err)
	}
	var id, objectType string
	var size int64
	if _, err := fmt.Sscanf(header, "%s %s %d", &id, &objectType, &size); err != nil || objectType != wantType {
		o.stop()
		return &skill.PathError{Path: e.path, Reason: "is missing from the repository, or damaged"}
	}
	content := &io.LimitedReader{R: o.answers, N: size}
	err = use(size, content)
	// A newline follows each object.
	if content.N > maxSkippedBytes {
		o.stop()
	} else if _, skipErr := o.answers.Discard(int(content.N) + 1); skipErr != nil {
		o.stop()
		return fmt.Errorf("read %q from git: %w", e.path, io.ErrUnexpectedEOF)
	}
	return err
}

// request asks for an object, and returns the line that precedes it.
func (o *objects) request(id string) (header string, err error) {
	if o.closed {
		return "", errClosed
	}
	if o.process == nil {
		if err := o.start(); err != nil {
			return "", err
		}
	}
	if _, err := io.WriteString(o.requests, id+"\n"); err != nil {
		return "", err
	}
	return o.answers.ReadString('\n')
}

func (o *objects) start() (err error) {
	// The process outlives the call that opened the commit.
	process := o.git.command(context.Background(), "cat-file", "--batch")
	if o.requests, err = process.StdinPipe(); err != nil {
		return err
	}
	output, err := process.StdoutPipe()
	if err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	o.process, o.output, o.answers = process, output, bufio.NewReaderSize(output, 64<<10)
	return nil
}

// stop closes both pipes, which ends git whether it is reading or writing.
func (o *objects) stop() {
	if o.process != nil {
		_, _ = o.requests.Close(), o.output.Close()
		_ = o.process.Wait()
		o.process = nil
	}
}

func (o *objects) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.stop()
	o.closed = true
}
