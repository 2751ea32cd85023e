package target

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/internal/confine"
	"skillpkg/skill"
)

// The kinds of [Edit].
const (
	Added    = "added"
	Deleted  = "deleted"
	Modified = "modified"
	Mode     = "mode"
	LineEnds = "line ends"
	// Replaced says that a link or a file stands in the place of the folder.
	Replaced = "replaced"
)

// An Edit is one difference between a folder and the skill that belongs there.
type Edit struct {
	Kind string `json:"kind"`
	Path string `json:"path"`
}

func (e Edit) String() string { return fmt.Sprintf("%-9s  %s", e.Kind, e.Path) }

// editsFrom lists how the folder differs from the files that belong there.
func (f *folder) editsFrom(expected []stamped) []Edit {
	if len(f.files) == 1 && f.files[0].Path == "." {
		return []Edit{{Replaced, "by a link or a file"}}
	}
	missing := map[string]skill.Entry{}
	for _, file := range f.unkept(expected) {
		missing[file.Path] = file.Entry
	}
	var edits []Edit
	for _, file := range f.files {
		want, belongs := missing[file.Path]
		delete(missing, file.Path)
		switch {
		case !belongs:
			edits = append(edits, Edit{Added, file.Path})
		case want.SHA256 != file.SHA256 && f.differsInLineEnds(want):
			edits = append(edits, Edit{LineEnds, file.Path})
		case want.SHA256 != file.SHA256:
			edits = append(edits, Edit{Modified, file.Path})
		case want.Executable != file.Executable:
			edits = append(edits, Edit{Mode, file.Path})
		}
	}
	for name := range missing {
		edits = append(edits, Edit{Deleted, name})
	}
	slices.SortFunc(edits, func(a, b Edit) int { return strings.Compare(a.Path, b.Path) })
	return edits
}

// keptButTracked returns the edited files that only git's tracking stops from being kept.
func (f *folder) keptButTracked(edits []Edit) (paths []string) {
	for _, edit := range edits {
		if edit.Kind != Replaced && f.matchesKeep(edit.Path, false) && f.tracked(edit.Path) {
			paths = append(paths, edit.Path)
		}
	}
	return paths
}

// inGit returns the folder's files that git tracks. It serves only advice, so a
// failure is left for the advised command to report.
func (f *folder) inGit() (paths []string) {
	for _, file := range f.files {
		if tracked, _ := f.rules.git.touches(path.Join(string(f.rules.name), file.Path)); tracked {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

func (f *folder) differsInLineEnds(want skill.Entry) bool {
	data, readable := f.readFile(want.Path)
	if !readable {
		return false
	}
	unix := bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	windows := bytes.ReplaceAll(unix, []byte("\n"), []byte("\r\n"))
	return hashOf(unix) == want.SHA256 || hashOf(windows) == want.SHA256
}

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// readFile returns a regular file that is not too large for a skill. It follows no link.
func (f *folder) readFile(name string) ([]byte, bool) {
	location := filepath.Join(f.path, name)
	if !isRegular(location) {
		return nil, false
	}
	data, err := confine.ReadFile(location, skill.MaxBytes)
	return data, err == nil
}

// contents returns the folder's files. What cannot be read is described instead,
// and its path is listed.
func (f *folder) contents() (files []skill.File, unread []string) {
	room := skill.MaxBytes
	for _, file := range f.files {
		data, readable := f.readFile(file.Path)
		if !readable || len(data) > room {
			data = []byte("(not a regular file, or too large: " + file.SHA256 + ")\n")
			unread = append(unread, file.Path)
		}
		room = max(room-len(data), 0)
		files = append(files, skill.File{Path: file.Path, Data: data, Executable: file.Executable})
	}
	return files, unread
}
