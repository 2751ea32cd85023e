package install

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"skillpkg/internal/atomicfs"
	"skillpkg/internal/confine"
	adapt "skillpkg/internal/patch"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A merge that conflicts is handed to the user as a folder. It lies in the data
// directory, where no agent looks and git sees nothing, beside a record of the
// update that it belongs to:
//
//	conflicts/ID/NAME/
//	conflicts/ID/.update.json
const (
	conflictsFolder = "conflicts"
	pendingFile     = ".update.json"
)

// conflictDir is the same for the same merge, so that running an update again
// leads back to the user's work on it.
func conflictDir(here place, name skill.Name, inputs ...skill.Sum) string {
	id := sha256.Sum256(fmt.Append(nil, here.dir, inputs))
	return filepath.Join(here.env.dataDir, conflictsFolder, fmt.Sprintf("%x", id[:6]), string(name))
}

// A pendingUpdate is what an update would have written but for a conflict.
type pendingUpdate struct {
	Project string `json:"project"`
	// Before and After hold the entries of the skills that change together. Like
	// a lock's, those of After are checked before they count.
	Before map[skill.Name]lockfile.Entry `json:"before"`
	After  map[skill.Name]lockfile.Entry `json:"after"`
	// Refs are the manifest's references that change with them.
	Refs map[skill.Name]string `json:"refs,omitempty"`
	// Absorbed are the hashes of the installed folders whose edits were merged.
	Absorbed []skill.Sum `json:"absorbed,omitempty"`
	// Files are those that the copy was given. They are the skill's whatever their names.
	Files []string `json:"files,omitempty"`
}

// handOver leaves a conflict to the user. While another skill's update is being
// finished, a copy that the user has settled already is taken too: the members of
// a set can only move together.
func (p patcher) handOver(conflict *adapt.ConflictError, dir string, absorbed []skill.Sum) (patched, error) {
	if p.adapter.draft.finishing != nil && exists(dir) {
		if settled, err := p.recordSettled(confine.Real(dir)); err == nil {
			return settled, nil
		}
	}
	pending, err := p.adapter.pendingUpdateOf(p.entry.Name)
	if err != nil {
		return patched{}, err
	}
	pending.Absorbed, pending.Files = absorbed, pathsOfFiles(conflict.Files)
	if err := writeConflict(dir, conflict.Files, pending); err != nil {
		return patched{}, fmt.Errorf("%w\nand the copy for settling that cannot be written: %w", conflict, err)
	}
	return patched{}, &PatchConflictError{Name: p.entry.Name, Dir: dir, Conflicts: conflictLines(conflict.Conflicts)}
}

func (a adapter) pendingUpdateOf(name skill.Name) (pendingUpdate, error) {
	before, after := emptyLock(), emptyLock()
	ranges := newDraft(a.draft.before)
	for member := range a.changingWith(name) {
		if old, wasLocked := a.old.Skills[member]; wasLocked {
			before.Skills[member] = old
		}
		after.Skills[member] = a.lock.Skills[member]
		if root, listed := a.draft.roots[member]; listed {
			ranges.roots[member] = root
		}
	}
	if err := ranges.recordRanges(a.lock, nil); err != nil {
		return pendingUpdate{}, err
	}
	pending := pendingUpdate{Project: a.place.dir, Before: before.Skills, After: after.Skills, Refs: map[skill.Name]string{}}
	for member, root := range ranges.roots {
		pending.Refs[member] = root.Target()
	}
	return pending, nil
}

// changingWith returns a skill, and those that change with it and are tied to it
// by requirements, in either direction.
func (a adapter) changingWith(name skill.Name) names {
	parents := requirers(a.lock)
	group := names{name: true}
	for queue := []skill.Name{name}; len(queue) > 0; queue = queue[1:] {
		tied := slices.Clone(parents[queue[0]])
		for _, ref := range a.lock.Skills[queue[0]].Requirements() {
			tied = append(tied, ref.Name)
		}
		for _, other := range tied {
			entry, locked := a.lock.Skills[other]
			if locked && !group[other] && !samePin(entry, a.old.Skills[other]) {
				group[other] = true
				queue = append(queue, other)
			}
		}
	}
	return group
}

// writeConflict never touches a copy that is there, which may hold the user's work.
func writeConflict(dir string, files []skill.File, pending pendingUpdate) error {
	parent := filepath.Dir(dir)
	record, err := json.Marshal(pending)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return err
	}
	if err := atomicfs.WriteFile(filepath.Join(parent, pendingFile), record, 0o600); err != nil || exists(dir) {
		return err
	}
	// The copy appears whole or not at all, since a missing file would count as deleted.
	staged, err := os.MkdirTemp(parent, ".staged")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staged)
	for _, file := range files {
		if err := writeFileIn(staged, file); err != nil {
			return err
		}
	}
	return os.Rename(staged, dir)
}

func writeFileIn(dir string, file skill.File) error {
	path := filepath.Join(dir, filepath.FromSlash(file.Path))
	mode := fs.FileMode(0o666)
	if file.Executable {
		mode = 0o777
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, file.Data, mode)
}

var errConflictOutdated = errors.New("that copy is of an update that no longer fits this project: update the skill again")

func isConflictCopy(here place, dir string) bool {
	return filepath.Dir(filepath.Dir(dir)) == confine.Real(filepath.Join(here.env.dataDir, conflictsFolder))
}

// readPending returns the update that a folder belongs to, or nil if it is no
// conflict's copy.
func readPending(here place, dir string) (*pendingUpdate, error) {
	if !isConflictCopy(here, dir) {
		return nil, nil
	}
	data, err := confine.ReadFile(filepath.Join(filepath.Dir(dir), pendingFile), lockfile.MaxBytes)
	if err != nil {
		return nil, err
	}
	var pending pendingUpdate
	if json.Unmarshal(data, &pending) != nil || pending.Project != here.dir {
		return nil, errConflictOutdated
	}
	return &pending, nil
}

// resume puts into the draft the update that a conflict stopped, if the request
// takes its patch from that conflict's copy.
func (d drafter) resume(draft *draft) error {
	request, here := d.request.Adapt, d.directories.place
	if request.PatchFrom == "" || d.held[request.Patch[0]] {
		return nil
	}
	name := request.Patch[0]
	pending, err := readPending(here, here.typedPath(request.PatchFrom))
	if pending == nil {
		return about(name, err)
	}
	locked := d.old.Skills[name]
	isUnchanged := func(member skill.Name) bool { return sameContent(d.old.Skills[member], pending.Before[member]) }
	if !isUnchanged(name) {
		// Once its update is done, the copy has nothing left to resume. An artifact's
		// tree is known only after its check, which the record does not wait for.
		next := pending.After[name]
		next.Tree = cmp.Or(next.Tree, locked.Tree)
		if samePin(locked, next) {
			return nil
		}
		return about(name, errConflictOutdated)
	}
	maps.DeleteFunc(pending.After, func(member skill.Name, _ lockfile.Entry) bool { return !isUnchanged(member) })
	for _, member := range slices.Sorted(maps.Keys(pending.After)) {
		text, listed := pending.Refs[member]
		if !listed || text == draft.roots[member].Target() {
			continue
		}
		ref, err := skill.ParseRefFor(member, text)
		if err != nil {
			return about(name, err)
		}
		draft.setSkill(ref)
	}
	draft.finishing = pending
	return nil
}

// startingFrom returns the lock that resolving starts from: the stored one, with
// the entries of the update that is being finished.
func (d *draft) startingFrom(old storedLock, held names) storedLock {
	if d.finishing == nil {
		return old
	}
	old.lock = old.lock.Clone()
	for name, entry := range d.finishing.After {
		if !held[name] {
			old.lock.Skills[name] = entry
		}
	}
	return old
}
