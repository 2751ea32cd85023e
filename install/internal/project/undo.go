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

// Traces are what a change did to folders that the project's files do not tell.
type Traces struct {
	// Adopted are the folders that were there already, and that it took as they were.
	Adopted []string `json:"adopted,omitempty"`
	// Archives hold the user's files that it displaced.
	Archives []string `json:"archives,omitempty"`
	// Dirs are the skills directories that the user had agreed to before it.
	Dirs []string `json:"dirs,omitempty"`
}

type lastChange struct {
	Files []changedFile `json:"files"`
	Traces
}

func digestOf(data []byte) string {
	if data == nil {
		return ""
	}
	return cache.Digest(data)
}

// RememberChange notes how to undo a change that has been made. One that changed no file is not noted.
func (p Place) RememberChange(files []target.File, traces Traces) error {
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
	return cache.Store(p.consents(), lastChanges, p.Dir, lastChange{noted, traces})
}

// A WayBack leads to before a project's last change.
type WayBack struct {
	// Earlier is the place as it was, and reads the changed files from memory.
	Earlier Place
	// Files are the changes that lead there.
	Files []target.File
	Traces
}

// BeforeLastChange fails if one of the project's files was changed since.
func (p Place) BeforeLastChange() (WayBack, error) {
	noted, found := cache.Load[lastChange](p.consents(), lastChanges, p.Dir)
	if !found {
		return WayBack{}, report.Failure(report.Undo, "there is nothing to undo: no command has changed this project on this machine")
	}
	earlier := p
	earlier.restored, earlier.restoredDirs = map[string][]byte{}, noted.Dirs
	var back []target.File
	for _, file := range noted.Files {
		path := p.Path(file.Name)
		now, err := p.Bounds.ReadFile(path, patch.MaxPatchBytes)
		if err != nil {
			return WayBack{}, err
		}
		if digestOf(now) != file.After {
			return WayBack{}, report.Failure(report.Undo, p.Shown(path)+" was changed after skillpkg's last change, and undoing that would lose it",
				report.Advice("take that change back first, or go back with version control"))
		}
		earlier.restored[path] = bytes.Clone(file.Before)
		back = append(back, target.File{Path: path, Old: now, New: file.Before})
	}
	return WayBack{earlier, back, noted.Traces}, nil
}

// readFile returns nil if there is no file.
func (p Place) readFile(path string, limit int64) ([]byte, error) {
	if data, isRestored := p.restored[path]; isRestored {
		return data, nil
	}
	return p.Bounds.ReadFile(path, limit)
}
