package target

import (
	"cmp"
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
	"skillpkg/internal/ignore"
	"skillpkg/internal/slash"
	"skillpkg/skill"
)

// settleTime covers the coarsest clock of a file system, FAT's. A file changed
// so recently could change again without its stamp changing.
const settleTime = 2 * time.Second

// A stamped file need not be hashed again while its stamp stays the same.
type stamped struct {
	skill.Entry
	Stamp string `json:"stamp,omitempty"`
}

func unstamped(entries []skill.Entry) []stamped {
	var files []stamped
	for _, entry := range entries {
		files = append(files, stamped{Entry: entry})
	}
	return files
}

func entriesOf(files []stamped) []skill.Entry {
	entries := make([]skill.Entry, len(files))
	for i, file := range files {
		entries[i] = file.Entry
	}
	return entries
}

func sumOf(files []stamped) skill.Sum {
	if len(files) == 0 {
		return ""
	}
	return skill.SumOf(entriesOf(files))
}

func sortByPath(files []stamped) {
	slices.SortFunc(files, func(a, b stamped) int { return strings.Compare(a.Path, b.Path) })
}

// A folder is what stands where a skill belongs. A file or link in its place is
// one file with the path ".".
type folder struct {
	path   string
	exists bool
	rules  rules
	// files are neither litter nor kept. They are sorted by path.
	files []stamped
	// sum is the hash of files, and is empty if there are none.
	sum skill.Sum
	// litter and kept list files, and folders that count as a whole.
	litter, kept []string
	// leftOut are those of kept that no pattern names, and that are not the skill's all the same.
	leftOut []ignore.LeftOut
	// mode is that of the folder itself.
	mode fs.FileMode
	// added is made for the first file that did not come with the skill.
	added *addedFiles
	// gitErr is why git could not say whether it tracks the litter or kept files.
	gitErr error
}

// read looks at the folder at dir, and opens only the files that it must hash.
func (r rules) read(dir string) (*folder, error) {
	f := &folder{path: dir, rules: r}
	info, err := os.Lstat(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return f, nil
	}
	if err != nil {
		return nil, err
	}
	f.exists, f.mode = true, info.Mode()
	if info.IsDir() {
		err = f.walk("", false)
	} else {
		err = f.add(".", info)
	}
	sortByPath(f.files)
	f.sum = sumOf(f.files)
	return f, err
}

// readAgain reads the folder by the same rules, at the place where it is now.
func (f *folder) readAgain(dir string) (*folder, error) {
	return f.rules.trusting(f.files).read(dir)
}

func (f *folder) walk(dir string, inLitter bool) error {
	entries, err := os.ReadDir(filepath.Join(f.path, dir))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := f.visit(path.Join(dir, entry.Name()), entry, inLitter); err != nil {
			return err
		}
	}
	return nil
}

func (f *folder) visit(name string, entry fs.DirEntry, inLitter bool) error {
	_, isKnown := f.rules.known[name]
	holdsKnown := f.rules.knownFolders[name]
	looksLikeLitter := inLitter || ignore.IsLitter(entry.Name(), entry.IsDir())
	// A kept folder with shipped files is entered, to see which of them are absent.
	mustEnter := entry.IsDir() && holdsKnown
	switch {
	case !mustEnter && f.keeps(name, entry.IsDir()):
		f.kept = append(f.kept, name)
		return nil
	case looksLikeLitter && !isKnown && !holdsKnown && !f.tracked(name):
		f.litter = append(f.litter, name)
		return nil
	}
	info, err := entry.Info()
	if err != nil {
		return err
	}
	if !isKnown && !holdsKnown && f.setsAside(name, info) {
		return nil
	}
	if entry.IsDir() {
		return f.walk(name, looksLikeLitter)
	}
	return f.add(name, info)
}

// keeps reports whether a path belongs to this machine, whether or not it exists.
func (f *folder) keeps(name string, isFolder bool) bool {
	return f.matchesKeep(name, isFolder) && !f.tracked(name)
}

func (f *folder) matchesKeep(name string, isFolder bool) bool {
	return len(f.rules.keep) > 0 && f.rules.keep.Covers(name, isFolder) && !f.rules.unkeepable[name]
}

func (f *folder) tracked(name string) bool {
	tracked, err := f.rules.git.touches(path.Join(string(f.rules.name), name))
	f.gitErr = cmp.Or(f.gitErr, err)
	return tracked
}

// unkept returns those of a tree's files that this folder is compared with.
func (f *folder) unkept(files []stamped) []stamped {
	if len(f.rules.keep) == 0 {
		return files
	}
	return slices.DeleteFunc(slices.Clone(files), func(file stamped) bool { return f.keeps(file.Path, false) })
}

// holds reports whether the folder has exactly these files, kept ones aside.
func (f *folder) holds(files []stamped) bool {
	return f.sum != "" && f.sum == sumOf(f.unkept(files))
}

// lacksKept returns the shipped files that are kept, and so are written only
// because nothing stands in their place.
func (f *folder) lacksKept(shipped []stamped) []stamped {
	if len(f.rules.keep) == 0 {
		return nil
	}
	kept, holdsKept := map[string]bool{}, map[string]bool{}
	for _, name := range f.kept {
		kept[name] = true
		slash.AddFolders(holdsKept, name)
	}
	var absent []stamped
	for _, file := range shipped {
		taken := holdsKept[file.Path] || coveredBy(kept, file.Path)
		if !taken && f.keeps(file.Path, false) {
			absent = append(absent, file)
		}
	}
	return absent
}

func (f *folder) add(name string, info fs.FileInfo) error {
	location := filepath.Join(f.path, name)
	file := stamped{Entry: skill.Entry{Path: name}}
	if !info.Mode().IsRegular() {
		// No skill holds a link or a device, so this matches no hash.
		target, _ := os.Readlink(location)
		file.SHA256 = info.Mode().Type().String() + target
		f.files = append(f.files, file)
		return nil
	}
	known := f.rules.known[name]
	file.Executable = info.Mode()&0o100 != 0
	if !atomicfs.HasExecuteBits {
		file.Executable = known.Executable
	}
	stamp := atomicfs.Stamp(info)
	// A umask may have taken the execute bit of a file as it was written.
	lostExecuteBit := known.Executable && !file.Executable
	if known.Stamp == stamp && !lostExecuteBit {
		f.files = append(f.files, known)
		return nil
	}
	if time.Since(info.ModTime()).Abs() > settleTime {
		file.Stamp = stamp
	}
	var err error
	file.SHA256, err = hashFile(location)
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
