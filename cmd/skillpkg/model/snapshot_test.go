package model

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A snapshot holds files and folders, by their slash-separated paths from the world's root.
type snapshot map[string]file

type file struct {
	text string
	mode fs.FileMode
}

// read adds all that is below a folder, less what skip names.
func (s snapshot) read(root, folder string, skip func(name string) bool) {
	entries, _ := os.ReadDir(filepath.Join(root, folder))
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		switch {
		case skip != nil && skip(name):
		case entry.IsDir():
			s[name] = file{mode: fs.ModeDir | 0o755}
			s.read(root, name, skip)
		default:
			s[name] = file{string(must(os.ReadFile(filepath.Join(root, name)))), must(entry.Info()).Mode()}
		}
	}
}

// writeOver turns a folder that holds old into one that holds s.
func (s snapshot) writeOver(root string, old snapshot) {
	for _, name := range differences(old, s) {
		target := filepath.Join(root, name)
		if _, existed := old[name]; existed {
			mustDo(os.RemoveAll(target))
		}
		wanted, exists := s[name]
		switch {
		case !exists:
		case wanted.mode.IsDir():
			mustDo(os.MkdirAll(target, wanted.mode.Perm()))
		default:
			mustDo(os.MkdirAll(filepath.Dir(target), 0o755))
			mustDo(os.WriteFile(target, []byte(wanted.text), wanted.mode))
		}
	}
}

// differences returns the paths that are not the same in both, sorted.
func differences(a, b snapshot) (names []string) {
	for name, f := range a {
		if b[name] != f {
			names = append(names, name)
		}
	}
	for name := range b {
		if _, inBoth := a[name]; !inBoth {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (s snapshot) has(name string) bool {
	_, exists := s[name]
	return exists
}

// below returns the files in a folder, by their paths from it.
func (s snapshot) below(folder string) snapshot {
	inside := snapshot{}
	for name, f := range s {
		if rest, ok := strings.CutPrefix(name, folder+"/"); ok && !f.mode.IsDir() {
			inside[rest] = f
		}
	}
	return inside
}

// matching returns the paths that fit a pattern, sorted.
func (s snapshot) matching(pattern string) []string {
	names := slices.Sorted(maps.Keys(s))
	return slices.DeleteFunc(names, func(name string) bool { return !must(path.Match(pattern, name)) })
}

// A stamp is the stat data by which an ownership state spares itself a hash.
var stamp = regexp.MustCompile(`,\s*"stamp":\s*"[^"]*"`)

// lasting leaves out what any command may write: the cache, and the stamps.
func (s snapshot) lasting() snapshot {
	kept := snapshot{}
	for name, f := range s {
		if path.Base(name) == "state.json" {
			f.text = stamp.ReplaceAllString(f.text, "")
		}
		if !strings.HasPrefix(name, "home/.cache") {
			kept[name] = f
		}
	}
	return kept
}

// changes returns the paths at which a command has left something different.
func changes(before, after snapshot) []string { return differences(before.lasting(), after.lasting()) }

// look returns all that a command could change. The result must not be modified.
func (w *world) look() snapshot {
	if w.seen == nil {
		w.seen = snapshot{}
		w.seen.read(w.root, "home", nil)
		w.seen.read(w.root, "project", isHistory)
	}
	return w.seen
}

// isHistory is true of the parts of the project's repository that only a commit changes.
func isHistory(name string) bool {
	inside, inGit := strings.CutPrefix(name, "project/.git/")
	return inGit && inside != "index" && !strings.HasPrefix(inside, "info")
}

func (w *world) restore(s snapshot) {
	s.writeOver(w.root, w.look())
	w.seen = s
}
