package query

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"skillpkg/install/internal/conflict"
	"skillpkg/internal/cache"
)

// A Saved is a file or folder of the user's work, which skillpkg never deletes.
type Saved struct {
	Path     string    `json:"path"`
	Bytes    int64     `json:"bytes"`
	Modified time.Time `json:"modified"`
	// Project is the folder of the project that a conflict's copy belongs to.
	Project string `json:"project,omitempty"`
}

// Archives lists what was displaced in all of the user's projects, oldest first.
func (v *View) Archives() ([]Saved, error) {
	files, err := os.ReadDir(v.ArchiveDir())
	if os.IsNotExist(err) {
		err = nil
	}
	var archives []Saved
	for _, file := range files {
		archives = append(archives, Saved{Path: filepath.Join(v.ArchiveDir(), file.Name())})
	}
	return measured(archives), err
}

// ConflictCopies lists the copies in which the user was to settle a merge, oldest first.
func (v *View) ConflictCopies() []Saved {
	var copies []Saved
	for _, found := range conflict.All(v.Place) {
		copies = append(copies, Saved{Path: found.Dir, Project: found.Pending.Project})
	}
	return measured(copies)
}

func measured(list []Saved) []Saved {
	present := []Saved{}
	for _, saved := range list {
		if info, err := os.Lstat(saved.Path); err == nil {
			saved.Bytes, saved.Modified = cache.SizeOf(saved.Path), info.ModTime()
			present = append(present, saved)
		}
	}
	slices.SortStableFunc(present, func(a, b Saved) int { return a.Modified.Compare(b.Modified) })
	return present
}
