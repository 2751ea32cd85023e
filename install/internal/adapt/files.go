package adapt

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/install/internal/check"
	"skillpkg/install/internal/patch"
	"skillpkg/install/internal/project"
	"skillpkg/install/internal/target"
	"skillpkg/internal/atomicfs"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

// Files are the changes that an install makes to patch files.
type Files struct {
	Changes []target.File
	// displaced are the patches that are deleted or replaced, and may be the only record of somebody's work.
	displaced map[skill.Name][]byte
}

// FilesOf gathers the items' new patches, and deletes each that the manifest ceases to name.
func FilesOf(state *project.State, items []check.Item) (Files, error) {
	files := Files{displaced: map[skill.Name][]byte{}}
	changed := project.Names{}
	for _, item := range items {
		if change := item.Patched.File; item.Err == nil && change.Path != "" {
			files.Changes, changed[item.Name] = append(files.Changes, change), true
			if item.Patched.Displaces {
				files.displaced[item.Name] = change.Old
			}
		}
	}
	before := state.Stored.Manifest.Options
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if before[name].Patch == "" || state.Manifest.Options[name].Patch != "" || changed[name] {
			continue
		}
		stored := state.ReadPatch(name)
		if stored.Err != nil {
			return Files{}, report.About(name, stored.Err)
		}
		if stored.Data != nil {
			files.Changes, files.displaced[name] = append(files.Changes, stored.Becomes(nil)), stored.Data
		}
	}
	return files, nil
}

// Restoring returns the changes that put earlier patch files back. Each displaces the present one.
func Restoring(changes []target.File) Files {
	files := Files{Changes: changes, displaced: map[skill.Name][]byte{}}
	for _, change := range changes {
		if change.Old != nil {
			files.displaced[skill.Name(strings.TrimSuffix(filepath.Base(change.Path), ".patch"))] = change.Old
		}
	}
	return files
}

// SaveDisplaced keeps the patches that would be lost, and returns their new paths.
// It harms nothing if the change then fails.
func (f Files) SaveDisplaced(dir string) (saved []string, _ error) {
	for _, name := range slices.Sorted(maps.Keys(f.displaced)) {
		data := f.displaced[name]
		path := filepath.Join(dir, fmt.Sprintf("%s-%.12s.patch", name, strings.TrimPrefix(patch.Digest(data), "sha256:")))
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
		if err := atomicfs.WriteFile(path, data, 0o600); err != nil {
			return nil, err
		}
		saved = append(saved, path)
	}
	return saved, nil
}
