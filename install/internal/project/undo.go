package project

import (
	"bytes"
	"path/filepath"

	"skillpkg/install/internal/patch"
	"skillpkg/install/internal/target"
	"skillpkg/internal/cache"
	"skillpkg/internal/report"
)

// lastChanges is a folder beside the consents. No clone can bring a record, and
// cleaning the cache loses none.
const lastChanges cache.Kind = "undo"

// A changedFile is one of the project's files in the last command that changed any.
type changedFile struct {
	// Name is its path from the project's folder.
	Name string `json:"name"`
	// Before is nil if there was no file, and After is then empty.
	Before []byte `json:"before"`
	After  string `json:"after"`
}

func digestOf(data []byte) string {
	if data == nil {
		return ""
	}
	return cache.Digest(data)
}

// RememberChange notes how to undo a change that has been made. One that changed no file is not noted.
func (p Place) RememberChange(files []target.File) error {
	var noted []changedFile
	changed := false
	for _, file := range files {
		name, err := filepath.Rel(p.Dir, file.Path)
		if err != nil {
			return err
		}
		noted = append(noted, changedFile{Name: name, Before: file.Old, After: digestOf(file.New)})
		changed = changed || file.Changes()
	}
	if !changed {
		return nil
	}
	return cache.Store(p.consents(), lastChanges, p.Dir, noted)
}

// BeforeLastChange returns the place as it was before its last change, and the changes
// that lead back there. The place reads those files from memory.
func (p Place) BeforeLastChange() (Place, []target.File, error) {
	noted, found := cache.Load[[]changedFile](p.consents(), lastChanges, p.Dir)
	if !found {
		return p, nil, report.Failure(report.Undo, "there is nothing to undo: no command has changed this project on this machine")
	}
	earlier := p
	earlier.restored = map[string][]byte{}
	var back []target.File
	for _, file := range noted {
		path := p.Path(file.Name)
		now, err := p.Bounds.ReadFile(path, patch.MaxPatchBytes)
		if err != nil {
			return p, nil, err
		}
		if digestOf(now) != file.After {
			return p, nil, report.Failure(report.Undo, p.Shown(path)+" was changed after skillpkg's last change, and undoing that would lose it",
				report.Advice("take that change back first, or go back with version control"))
		}
		earlier.restored[path] = bytes.Clone(file.Before)
		back = append(back, target.File{Path: path, Old: now, New: file.Before})
	}
	return earlier, back, nil
}

// readFile returns nil if there is no file.
func (p Place) readFile(path string, limit int64) ([]byte, error) {
	if data, isRestored := p.restored[path]; isRestored {
		return data, nil
	}
	return p.Bounds.ReadFile(path, limit)
}
