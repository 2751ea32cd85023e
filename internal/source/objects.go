package source

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"skillpkg/internal/discovery"
	"skillpkg/internal/git"
	"skillpkg/internal/git/remote"
	"skillpkg/skill"
)

const (
	// maxTreeBytes bounds one folder's listing: some 300,000 entries.
	maxTreeBytes = 16 << 20
	// maxBatches is how many requests for files a commit gets before the next
	// takes all that is left. Installing needs two, or three with links.
	maxBatches = 6
	// maxRenewals allows for a damaged copy and for a server that refuses single files.
	maxRenewals = 2
)

var (
	errClosed      = errors.New("the repository was closed")
	errLongListing = fmt.Errorf("%w: the paths in one folder take more than %d MiB", skill.ErrTooLarge, maxTreeBytes>>20)
)

// A repositoryError is a failure to get at a repository's files. It says nothing
// about those files, so it is never a reason to pass over a skill.
type repositoryError struct{ err error }

func (e *repositoryError) Error() string { return e.err.Error() }
func (e *repositoryError) Unwrap() error { return e.err }

// objects is the store of one commit. It reads git's objects as they were
// committed, so no attribute, filter or line-end setting has any effect. It
// fetches files when they are needed, and a damaged copy again.
type objects struct {
	copy   *bare
	commit string
	// announced returns the skills whose files will be needed.
	announced func() []*Found
	plugins   discovery.Owners

	mu sync.Mutex
	// ctx is that of the latest call that opened the commit. Reading has no
	// context of its own, since a folder and a zip need none.
	ctx    context.Context
	reader catFile
	trees  map[string]*tree // by id
	// present has the ids of the objects in the copy. It is nil where no more can be had.
	present           map[string]bool
	batches, renewals int
	closed            bool
	// offline is the failure of the first request that was not allowed.
	offline error
}

// A tree is a folder's entries, with bare names for paths.
type tree struct {
	children []entry
	byName   map[string]int
}

// use reads through that git from now on.
func (o *objects) use(runner git.Runner) error {
	o.reader.stop()
	o.reader.git = runner
	if runner.Borrows() {
		// What a repository on this machine lacks cannot be had.
		o.present, o.renewals = nil, maxRenewals
		return nil
	}
	// The reader starts while the objects are listed. If it cannot, the first read says so.
	_ = o.reader.start()
	// Asking what is missing takes ten times as long: git looks for new packs after each miss.
	listing, err := runner.Run(o.ctx, "cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objectname)")
	if errors.As(err, new(*git.Error)) && o.renewals < maxRenewals {
		return o.renew(false)
	}
	o.present = map[string]bool{}
	for id := range strings.FieldsSeq(listing) {
		o.present[id] = true
	}
	return err
}

func (o *objects) renew(whole bool) error {
	o.renewals++
	o.reader.stop()
	runner, err := o.copy.renew(o.ctx, o.commit, whole)
	if err != nil {
		return err
	}
	return o.use(runner)
}

func (o *objects) within(ctx context.Context) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.ctx = ctx
}

func (o *objects) context() context.Context {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.ctx
}

// lacks reports whether a file or link is still on the server.
func (o *objects) lacks(e entry) bool {
	hasContent := e.kind == kindFile || e.kind == kindLink
	return o.present != nil && hasContent && !o.present[e.object]
}

func (o *objects) lacksAny(files []entry) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.ContainsFunc(files, o.lacks)
}

// checkOnline fails once it is known that no request can be made.
func (o *objects) checkOnline() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.failure(o.offline)
}

func (o *objects) expect(files []entry) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.failure(o.fetch(files))
}

func (o *objects) failure(err error) error {
	if err == nil {
		return nil
	}
	return &repositoryError{fmt.Errorf("%s at %.12s: %w", shown(o.copy.source), o.commit, err)}
}

// fetch brings those of the files that are missing.
func (o *objects) fetch(files []entry) error {
	wanted := map[string]bool{}
	for _, file := range files {
		if o.lacks(file) {
			wanted[file.object] = true
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	if o.batches >= maxBatches {
		// If this fails, the files that were asked for are still fetched.
		listing, _ := o.reader.git.Run(o.ctx, "rev-list", "--objects", "--missing=print", "--quiet", "--no-walk", o.commit)
		for id := range strings.FieldsSeq(listing) {
			wanted[strings.TrimPrefix(id, "?")] = true
		}
	}
	err := o.copy.fetchFiles(o.ctx, slices.Sorted(maps.Keys(wanted)))
	// Nothing was tried, so the copy is not to blame.
	if errors.Is(err, remote.ErrOffline) {
		o.offline = err
		return err
	}
	o.batches++
	unobtainable := errors.Is(err, remote.ErrPlain) || git.Says(err, refusesObject()) || git.Says(err, lacksObjects())
	if err != nil && o.renewals < maxRenewals && (unobtainable || o.copy.isDamaged(o.ctx)) {
		if err := o.renew(unobtainable); err != nil {
			return err
		}
		return o.fetch(files)
	}
	if err == nil {
		maps.Copy(o.present, wanted)
	}
	return err
}

func (o *objects) tree(folder entry) (*tree, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if folder == top {
		folder.object = o.commit + "^{tree}"
	}
	if known := o.trees[folder.object]; known != nil {
		return known, nil
	}
	read := &tree{byName: map[string]int{}}
	err := o.object(folder, "tree", func(size int64, content io.Reader) error {
		if size > maxTreeBytes {
			return errLongListing
		}
		data, err := io.ReadAll(content)
		if err == nil {
			read.children, err = parseTree(data, len(o.commit)/2)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for i, child := range read.children {
		read.byName[child.path] = i
	}
	o.trees[folder.object] = read
	return read, nil
}

func (o *objects) list(folder entry) ([]entry, error) {
	read, err := o.tree(folder)
	if err != nil {
		return nil, err
	}
	if len(read.children)*len(folder.path) > maxTreeBytes {
		return nil, errLongListing
	}
	entries := make([]entry, len(read.children))
	for i, child := range read.children {
		entries[i] = child.in(folder)
	}
	return entries, nil
}

func (o *objects) child(folder entry, name string) (entry, bool, error) {
	read, err := o.tree(folder)
	if err != nil {
		return entry{}, false, err
	}
	at, exists := read.byName[name]
	if !exists {
		return entry{}, false, nil
	}
	return read.children[at].in(folder), true, nil
}

// in gives a tree's entry its whole path.
func (e entry) in(folder entry) entry {
	if folder.path != "" {
		e.path = folder.path + "/" + e.path
	}
	return e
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

// object passes use the content of an entry's object. If that turns out to be
// damaged, use is called again with what a new copy holds.
func (o *objects) object(e entry, wantType string, use func(int64, io.Reader) error) error {
	for {
		if o.closed {
			return o.failure(errClosed)
		}
		if err := errors.Join(o.ctx.Err(), o.fetch([]entry{e})); err != nil {
			return o.failure(err)
		}
		err := o.reader.object(e.object, wantType, use)
		if !errors.Is(err, errDamaged) {
			return err
		}
		if o.renewals >= maxRenewals {
			return &skill.PathError{Path: e.path, Reason: errDamaged.Error()}
		}
		if err := o.renew(false); err != nil {
			return o.failure(fmt.Errorf("the cached copy is damaged, and cannot be fetched again: %w", err))
		}
	}
}

func (o *objects) owners() *discovery.Owners { return &o.plugins }

func (o *objects) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.reader.stop()
	o.closed = true
}
