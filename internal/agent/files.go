package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"skillpkg/internal/bom"
	"skillpkg/internal/confine"
	"skillpkg/internal/jsontext"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

const (
	skillFile       = skill.MainFile
	legacySkillFile = "skill.md"

	// maxSettingsBytes limits a settings file. A skill's file has the limit of a
	// whole skill.
	maxSettingsBytes = 16 << 20
)

// absolute leaves a path as it is if the working directory is gone, and then
// using the path fails.
func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil {
		return full
	}
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// resolvesWithin reports whether path exists, and lies in dir once links are followed.
func resolvesWithin(dir, path string) bool {
	realDir, dirErr := filepath.EvalSymlinks(dir)
	realPath, pathErr := filepath.EvalSymlinks(path)
	return dirErr == nil && pathErr == nil && confine.Within(realDir, realPath)
}

// subfolders lists the folders in dir, and the links to folders, sorted. A
// missing dir has none.
func subfolders(dir string) ([]string, error) {
	if info, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return nil, nil
	}
	entries, err := os.ReadDir(dir)
	var folders []string
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); entry.IsDir() || confine.IsDir(path) {
			folders = append(folders, path)
		}
	}
	return folders, err
}

// skillFolders lists the subfolders of dir that hold SKILL.md.
func skillFolders(dir string) ([]string, error) {
	folders, err := subfolders(dir)
	return slices.DeleteFunc(folders, func(folder string) bool { return !isFile(filepath.Join(folder, skillFile)) }), err
}

// readText reads a settings file without its byte-order mark. A missing file
// gives nil.
func readText(bounds confine.Bounds, path string) ([]byte, error) {
	data, err := bounds.ReadFile(path, maxSettingsBytes)
	if err != nil {
		return nil, err
	}
	return bom.Decode(data), nil
}

// readSkillFile reads a file of a skill, which must exist, as it was saved.
func readSkillFile(bounds confine.Bounds, path string) ([]byte, error) {
	data, err := bounds.ReadFile(path, skill.MaxBytes)
	if data == nil && err == nil {
		return nil, &fs.PathError{Op: "read", Path: path, Err: fs.ErrNotExist}
	}
	return data, err
}

// unparsable says that a file of a host or a skill cannot be understood.
func unparsable(path string, err error) error {
	return report.Wrap(report.Host, fmt.Errorf("cannot parse %s: %w", path, err), report.Advice("mend that file, which skillpkg leaves alone until then"))
}

// readJSON decodes a file. A missing one gives nil.
func readJSON[T any](bounds confine.Bounds, path string) (*T, error) {
	data, err := readText(bounds, path)
	if data == nil || err != nil {
		return nil, err
	}
	value := new(T)
	if err := jsontext.Decode(data, value); err != nil {
		return nil, unparsable(path, err)
	}
	return value, nil
}
