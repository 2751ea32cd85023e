// Package conflict keeps the merges that a person must settle. Each is a folder in
// the data directory, where no agent looks and git sees nothing, beside a record
// of the update that it belongs to:
//
//	conflicts/ID/NAME/
//	conflicts/ID/.update.json
package conflict

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"skillpkg/install/internal/project"
	"skillpkg/internal/atomicfs"
	"skillpkg/internal/confine"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

const (
	conflictsFolder = "conflicts"
	pendingFile     = ".update.json"
)

// A Copy is a skill with conflict markers, as it is handed to the user.
type Copy struct {
	Dir     string
	Files   []skill.File
	Pending Pending
}

// Dir is the same for the same merge, so that running an update again
// leads back to the user's work on it.
func Dir(here project.Place, name skill.Name, inputs ...skill.Sum) string {
	id := sha256.Sum256(fmt.Append(nil, here.Dir, inputs))
	return filepath.Join(here.Env.DataDir, conflictsFolder, fmt.Sprintf("%x", id[:6]), string(name))
}

// A Pending update is what an update would have written but for a conflict.
type Pending struct {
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

// Write never touches a copy that is there, which may hold the user's work.
func (c Copy) Write() error {
	parent := filepath.Dir(c.Dir)
	record, err := json.Marshal(c.Pending)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return err
	}
	if err := atomicfs.WriteFile(filepath.Join(parent, pendingFile), record, 0o600); err != nil || confine.Exists(c.Dir) {
		return err
	}
	// The copy appears whole or not at all, since a missing file would count as deleted.
	staged, err := os.MkdirTemp(parent, ".staged")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staged)
	for _, file := range c.Files {
		if err := writeFileIn(staged, file); err != nil {
			return err
		}
	}
	return os.Rename(staged, c.Dir)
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

// ErrOutdated reports a copy whose update cannot be finished.
var ErrOutdated = errors.New("that copy is of an update that no longer fits this project: update the skill again")

// IsCopy reports whether a real path is that of a conflict's copy.
func IsCopy(here project.Place, dir string) bool {
	return filepath.Dir(filepath.Dir(dir)) == confine.Real(filepath.Join(here.Env.DataDir, conflictsFolder))
}

// Read returns the update that a folder belongs to, or nil if it is no
// conflict's copy.
func Read(here project.Place, dir string) (*Pending, error) {
	if !IsCopy(here, dir) {
		return nil, nil
	}
	pending, err := readPending(dir)
	if err != nil {
		return nil, err
	}
	if pending.Project != here.Dir {
		return nil, ErrOutdated
	}
	return &pending, nil
}

func readPending(dir string) (pending Pending, _ error) {
	data, err := confine.ReadFile(filepath.Join(filepath.Dir(dir), pendingFile), lockfile.MaxBytes)
	if err == nil && json.Unmarshal(data, &pending) != nil {
		return Pending{}, ErrOutdated
	}
	return pending, err
}

// All returns the copies of all the user's projects, without their files.
func All(here project.Place) (copies []Copy) {
	top := filepath.Join(here.Env.DataDir, conflictsFolder)
	// No skill's name starts with a dot.
	found, _ := fs.Glob(os.DirFS(top), "*/[^.]*")
	for _, name := range found {
		dir := filepath.Join(top, name)
		// A copy may hold the user's work even if its record is lost.
		pending, _ := readPending(dir)
		copies = append(copies, Copy{Dir: dir, Pending: pending})
	}
	return copies
}
