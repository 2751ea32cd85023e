package install

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"skillpkg/install/internal/target"
	"skillpkg/internal/atomicfs"
	adapt "skillpkg/internal/patch"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A storedPatch is a skill's patch file, as it was read.
type storedPatch struct {
	name        skill.Name
	path, shown string
	// data is nil if there is no file, or if err says why it cannot be read.
	data []byte
	err  error
}

func readPatch(here place, name skill.Name) storedPatch {
	path := here.path(lockfile.PatchPath(name))
	data, err := here.bounds.ReadFile(path, adapt.MaxPatchBytes)
	return storedPatch{name: name, path: path, shown: here.shown(path), data: data, err: err}
}

func (s storedPatch) digest() string {
	if s.data == nil {
		return ""
	}
	return adapt.Digest(s.data)
}

// check refuses any file but the one with the digest.
func (s storedPatch) check(digest string) error {
	switch {
	case s.err != nil:
		return s.err
	case s.data == nil:
		return &PatchError{Name: s.name, Path: s.shown, Missing: true}
	case s.digest() != digest:
		return &PatchError{Name: s.name, Path: s.shown, Changed: true}
	}
	return nil
}

// becomes returns the change that writes data to the file, or deletes it for nil.
func (s storedPatch) becomes(data []byte) target.File {
	return target.File{Path: s.path, Old: s.data, New: data}
}

// A displacedPatch is one that is deleted or replaced. It may be the only record
// of somebody's work, so it is saved first.
type displacedPatch struct {
	name skill.Name
	data []byte
}

func (d displacedPatch) saveIn(dir string) (path string, _ error) {
	path = filepath.Join(dir, fmt.Sprintf("%s-%.12s.patch", d.name, adapt.Digest(d.data)[len("sha256:"):]))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return path, atomicfs.WriteFile(path, d.data, 0o600)
}

// safeguards are steps before a change that harm nothing if the change then fails.
type safeguards struct {
	displaced []displacedPatch
	// writesLocal is set if this person's own file is written.
	writesLocal bool
}

// take returns the files in which the displaced patches are saved.
func (s safeguards) take(ctx context.Context, here place, archiveDir string, environ []string) (saved []string, _ error) {
	for _, patch := range s.displaced {
		path, err := patch.saveIn(archiveDir)
		if err != nil {
			return nil, err
		}
		saved = append(saved, path)
	}
	if s.writesLocal {
		return saved, ignoreLocalFile(ctx, here, environ)
	}
	return saved, nil
}

// A Recording says what a new patch holds.
type Recording struct {
	Name skill.Name `json:"name"`
	// Edits lead from upstream's files to the patched ones.
	Edits []Edit `json:"edits"`
	// LeftOut are the files that are not the skill's, each with the reason. They stay where they are.
	LeftOut []string `json:"left_out,omitempty"`
}

func editsBetween(old, next *skill.Tree) []Edit {
	edits := []Edit{}
	for _, file := range next.Files() {
		before, existed := old.File(file.Path)
		if !existed || !bytes.Equal(before.Data, file.Data) {
			edits = append(edits, editOf(file.Path, existed))
		} else if before.Executable != file.Executable {
			edits = append(edits, Edit{Kind: EditMode, Path: file.Path})
		}
	}
	for _, file := range old.Files() {
		if _, stays := next.File(file.Path); !stays {
			edits = append(edits, Edit{Kind: EditDeleted, Path: file.Path})
		}
	}
	return edits
}

// A patcher works out one skill's patch, and the files that it gives.
type patcher struct {
	adapter adapter
	entry   lockfile.Entry
	// base is what the patch applies to: upstream's files, renamed.
	base   *skill.Tree
	stored storedPatch
}

// patched is what a [patcher] gives.
type patched struct {
	tree *skill.Tree
	// patch leads from the base to tree, and is empty if they are equal.
	patch []byte
	// absorbed are the hashes of the folders whose edits tree holds.
	absorbed []skill.Sum
	// leftOut are the files of those folders that are not the skill's, each with the reason.
	leftOut []string
}

func (p patcher) run(ctx context.Context) (patched, error) {
	switch {
	case p.stored.err != nil:
		return patched{}, p.stored.err
	case !p.adapter.records(p.entry.Name):
		return p.current(ctx)
	case p.adapter.request.Adapt.Quote:
		return p.recordQuotes(ctx)
	case p.adapter.request.Adapt.PatchFrom != "":
		return p.recordFrom(ctx, p.adapter.place.typedPath(p.adapter.request.Adapt.PatchFrom))
	}
	return p.recordEdits(ctx)
}

// leadingTo makes the patch that gives tree.
func (p patcher) leadingTo(tree *skill.Tree) (patched, error) {
	patch, err := adapt.Make(p.base, tree)
	return patched{tree: tree, patch: patch}, err
}

// current applies the manifest's patch. Where upstream's files have changed, it
// merges the two changes, and gives a patch for the new files.
func (p patcher) current(ctx context.Context) (patched, error) {
	if p.entry.Patch == "" {
		return patched{tree: p.base}, nil
	}
	if err := p.stored.check(p.entry.Patch); err != nil {
		return patched{}, err
	}
	if earlier, ok := p.earlierBase(ctx); ok {
		if mine, err := adapt.Apply(earlier, p.stored.data); err == nil {
			return p.merge(earlier, mine, p.base, nil)
		}
	}
	// With no earlier files to merge from, the patch must fit as it is.
	tree, err := adapt.Apply(p.base, p.stored.data)
	if _, misfits := errors.AsType[*adapt.MismatchError](err); misfits && p.upstreamChanges() {
		var conflict *adapt.ConflictError
		if conflict, err = adapt.Salvage(p.base, p.stored.data); err == nil {
			return p.handOver(conflict, conflictDir(p.adapter.place, p.entry.Name, skill.Sum(p.entry.Patch), p.base.Sum()), nil)
		}
	}
	if err != nil {
		return patched{}, &PatchError{Name: p.entry.Name, Path: p.stored.shown, Err: err}
	}
	return patched{tree: tree, patch: p.stored.data}, nil
}

// upstreamChanges reports whether the patch meets other files than the lock had it for.
func (p patcher) upstreamChanges() bool {
	return p.entry.AdaptedTree == "" && p.adapter.old.Skills[p.entry.Name].Tree != p.entry.Tree
}

// earlierBase returns what the patch applied to in the old lock, if upstream's
// files are changing. A site or a folder may no longer have them.
func (p patcher) earlierBase(ctx context.Context) (*skill.Tree, bool) {
	old := p.adapter.old.Skills[p.entry.Name]
	if !p.upstreamChanges() || old.Tree == "" {
		return nil, false
	}
	upstream, err := p.adapter.upstream(ctx, old)
	if err != nil {
		return nil, false
	}
	earlier, err := renamed(upstream, old)
	return earlier, err == nil
}

// merge returns theirs with the changes from base to mine. Absorbed are the
// folders that mine was read from.
func (p patcher) merge(base, mine, theirs *skill.Tree, absorbed []skill.Sum) (patched, error) {
	merged, err := adapt.Merge(base, mine, theirs)
	if conflict, ok := errors.AsType[*adapt.ConflictError](err); ok {
		return p.handOver(conflict, conflictDir(p.adapter.place, p.entry.Name, base.Sum(), mine.Sum(), theirs.Sum()), absorbed)
	}
	if err != nil {
		return patched{}, err
	}
	result, err := p.leadingTo(merged)
	result.absorbed = absorbed
	return result, err
}

// Unpatched returns the locked files of a skill as they are before its patch:
// upstream's, under the name that it is installed as.
func (p *Project) Unpatched(ctx context.Context, name skill.Name) (*skill.Tree, error) {
	old, err := p.stored()
	if err != nil {
		return nil, err
	}
	entry := old.lock.Skills[name]
	if entry.Patch == "" {
		return p.Tree(ctx, name)
	}
	c := p.begin(Request{}, old)
	defer c.close()
	tree, err := c.checker.upstream(ctx, old.lock, entry)
	if err == nil {
		tree, err = renamed(tree, entry)
	}
	return tree, about(name, err)
}
