package install

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"skillpkg/internal/atomicfs"
	"skillpkg/skill"
)

// settleTime covers the coarsest clock of a file system, FAT's. A file changed
// so recently could change again without its stamp changing.
const settleTime = 2 * time.Second

// regeneratedNames come back by themselves when a skill is run or its folder is
// opened. They are no edit, and go with the old version.
var regeneratedNames = []string{"__pycache__", "node_modules", ".venv", ".DS_Store", "Thumbs.db"}

// A stamped file need not be hashed again while its stamp stays the same.
type stamped struct {
	skill.Entry
	Stamp string `json:"stamp,omitempty"`
}

func unstamped(entries []skill.Entry) []stamped {
	files := make([]stamped, len(entries))
	for i, entry := range entries {
		files[i].Entry = entry
	}
	return files
}

func sumOf(files []stamped) skill.Sum {
	if len(files) == 0 {
		return ""
	}
	entries := make([]skill.Entry, len(files))
	for i, file := range files {
		entries[i] = file.Entry
	}
	return skill.SumOf(entries)
}

// A folder is what stands where a skill belongs. A file or link in its place is
// one file with the path ".".
type folder struct {
	path   string
	exists bool
	files  []stamped
	// sum is empty if there are no files, so that there is nothing to lose.
	sum         skill.Sum
	regenerated []string
	// recognised is set if a stamp matched, which a cloned state cannot fake.
	recognised bool

	known map[string]stamped
}

// inspect reads a folder, trusting the stamps of known files. A known path is
// read even if its name is that of something regenerated.
func inspect(dir string, known ...[]stamped) (*folder, error) {
	f := &folder{path: dir, known: map[string]stamped{}}
	for _, file := range slices.Backward(slices.Concat(known...)) {
		f.known[file.Path] = file
	}
	info, err := os.Lstat(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return f, nil
	}
	if f.exists = true; err == nil && info.IsDir() {
		err = f.walk("", false)
	} else if err == nil {
		err = f.add(".", info)
	}
	slices.SortFunc(f.files, func(a, b stamped) int { return strings.Compare(a.Path, b.Path) })
	f.sum = sumOf(f.files)
	return f, err
}

func (f *folder) walk(dir string, inRegenerated bool) error {
	entries, err := os.ReadDir(filepath.Join(f.path, dir))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		regenerated := inRegenerated || slices.Contains(regeneratedNames, entry.Name())
		if regenerated && !f.knowsAnyAt(name) {
			f.regenerated = append(f.regenerated, name)
			continue
		}
		var info fs.FileInfo
		if entry.IsDir() {
			err = f.walk(name, regenerated)
		} else if info, err = entry.Info(); err == nil {
			err = f.add(name, info)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *folder) knowsAnyAt(name string) bool {
	for known := range f.known {
		if known == name || strings.HasPrefix(known, name+"/") {
			return true
		}
	}
	return false
}

func (f *folder) add(name string, info fs.FileInfo) (err error) {
	file, known := stamped{Entry: skill.Entry{Path: name}}, f.known[name]
	location := filepath.Join(f.path, name)
	switch {
	case !info.Mode().IsRegular():
		// No skill holds a link or a device, so this matches no hash.
		target, _ := os.Readlink(location)
		file.SHA256 = info.Mode().Type().String() + target
	case known.Stamp == atomicfs.Stamp(info):
		file, f.recognised = known, true
	default:
		if time.Since(info.ModTime()).Abs() > settleTime {
			file.Stamp = atomicfs.Stamp(info)
		}
		if file.Executable = info.Mode()&0o100 != 0; !atomicfs.HasExecuteBits {
			file.Executable = known.Executable
		}
		file.SHA256, err = hashFile(location)
	}
	f.files = append(f.files, file)
	return err
}

func hashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}

const editLineEnds = "line ends"

// editsFrom lists how the folder differs from the files that belong there.
func (f *folder) editsFrom(expected []stamped) []Edit {
	if len(f.files) == 1 && f.files[0].Path == "." {
		return []Edit{{"replaced", "by a link or a file"}}
	}
	missing := map[string]skill.Entry{}
	for _, file := range expected {
		missing[file.Path] = file.Entry
	}
	var edits []Edit
	for _, file := range f.files {
		want, belongs := missing[file.Path]
		delete(missing, file.Path)
		switch {
		case !belongs:
			edits = append(edits, Edit{"added", file.Path})
		case want.SHA256 != file.SHA256 && f.differsInLineEnds(want):
			edits = append(edits, Edit{editLineEnds, file.Path})
		case want.SHA256 != file.SHA256:
			edits = append(edits, Edit{"modified", file.Path})
		case want.Executable != file.Executable:
			edits = append(edits, Edit{"mode", file.Path})
		}
	}
	for name := range missing {
		edits = append(edits, Edit{"deleted", name})
	}
	slices.SortFunc(edits, func(a, b Edit) int { return strings.Compare(a.Path, b.Path) })
	return edits
}

func (f *folder) differsInLineEnds(want skill.Entry) bool {
	data, ok := f.read(want.Path)
	unix := bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	return ok && slices.ContainsFunc([][]byte{unix, bytes.ReplaceAll(unix, []byte("\n"), []byte("\r\n"))}, func(converted []byte) bool {
		sum := sha256.Sum256(converted)
		return hex.EncodeToString(sum[:]) == want.SHA256
	})
}

// read returns a regular file that is not too large for a skill.
func (f *folder) read(name string) ([]byte, bool) {
	location := filepath.Join(f.path, name)
	if info, err := os.Lstat(location); err != nil || !info.Mode().IsRegular() || info.Size() > skill.MaxBytes {
		return nil, false
	}
	data, err := os.ReadFile(location)
	return data, err == nil
}

// contents returns the folder's files. What cannot be read is described instead.
func (f *folder) contents() []skill.File {
	files := make([]skill.File, len(f.files))
	for i, file := range f.files {
		data, ok := f.read(file.Path)
		if !ok {
			data = []byte("(not a regular file, or too large: " + file.SHA256 + ")\n")
		}
		files[i] = skill.File{Path: file.Path, Data: data, Executable: file.Executable}
	}
	return files
}
