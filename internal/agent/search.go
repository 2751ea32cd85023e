package agent

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/internal/confine"
	"skillpkg/internal/ignore"
	"skillpkg/internal/plugin"
	"skillpkg/skill"
)

// A candidate is a folder with a SKILL.md, on disk or about to be written.
type candidate struct {
	skillsDir, origin string
	// below is the folder's slash path in the skills directory.
	below string
	// err is set for a folder that could not be looked into.
	err error
	// plugin is set if it is found only as a skill of the plugin with that name.
	plugin string
}

func (c candidate) dir() string  { return filepath.Join(c.skillsDir, c.below) }
func (c candidate) file() string { return filepath.Join(c.dir(), skillFile) }

// A search goes through one skills directory as an agent does.
type search struct {
	location
	layout
	// planned holds, by folder name, the skills that are about to replace what
	// is on disk.
	planned map[string]*skill.Tree
	// entered holds the real paths of the folders above, to end a cycle of links.
	entered []string
	// budget counts down the folders that may still be entered.
	budget int
	found  []candidate
}

// maxFoldersSearched ends a search through links that multiply a tree.
const maxFoldersSearched = 200_000

var errTooManyFolders = errors.New("it has too many folders to search")

// run returns the candidates in the order of their paths.
func (s *search) run() []candidate {
	if _, err := s.bounds.Resolve(s.path); err != nil && confine.IsDir(s.path) {
		return []candidate{{s.path, s.origin, ".", err, ""}}
	}
	s.budget = maxFoldersSearched
	if confine.IsDir(s.path) {
		s.enter(".", confine.Real(s.path))
	}
	for name, tree := range s.planned {
		s.enterTree(name, tree)
	}
	slices.SortFunc(s.found, func(a, b candidate) int {
		return slices.Compare(strings.Split(a.below, "/"), strings.Split(b.below, "/"))
	})
	return s.found
}

func (s *search) add(below string, err error) {
	s.found = append(s.found, candidate{s.path, s.origin, below, err, ""})
}

// reaches reports whether the agent enters a folder, given by its slash path.
func (l layout) reaches(below string) bool {
	names := strings.Split(below, "/")
	return len(names) <= l.depth && !slices.ContainsFunc(names, func(name string) bool {
		return l.skipsHidden && strings.HasPrefix(name, ".") || l.skipsModules && name == "node_modules"
	})
}

func (s *search) enter(below, realPath string) {
	s.budget--
	if s.budget == 0 {
		s.add(".", &fs.PathError{Op: "search", Path: s.path, Err: errTooManyFolders})
	}
	if s.budget <= 0 || slices.Contains(s.entered, realPath) {
		return
	}
	entries, err := os.ReadDir(realPath)
	if err != nil {
		s.add(below, err)
		return
	}
	isSkill := below != "." && slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		skipped := entry.IsDir() || s.skipsLinkedFile && entry.Type()&fs.ModeSymlink != 0
		return entry.Name() == skillFile && !skipped
	})
	if isSkill {
		s.add(below, nil)
		if !s.nested {
			return
		}
	}
	if s.plugins && below != "." {
		s.enterPlugin(below, realPath)
	}
	s.entered = append(s.entered, realPath)
	for _, entry := range entries {
		s.visit(path.Join(below, entry.Name()), filepath.Join(realPath, entry.Name()), entry)
	}
	s.entered = s.entered[:len(s.entered)-1]
}

// enterPlugin adds the skills of a folder that is a plugin.
func (s *search) enterPlugin(below, realPath string) {
	manifest, _ := s.read(path.Join(below, plugin.Manifest))
	head, _ := skill.ParsePluginFile(manifest)
	if head == nil {
		return
	}
	files := []skill.File{{Path: plugin.Manifest, Data: manifest}}
	_ = fs.WalkDir(os.DirFS(realPath), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == skillFile {
			files = append(files, skill.File{Path: name})
		}
		return nil
	})
	for _, folder := range plugin.SkillFolders(files) {
		s.found = append(s.found, candidate{s.path, s.origin, path.Join(below, folder), nil, head.Get("name").Text()})
	}
}

func (s *search) visit(below, location string, entry fs.DirEntry) {
	switch {
	case entry.Type().IsRegular(), s.planned[below] != nil, !s.reaches(below):
	case entry.IsDir():
		s.enter(below, location)
	case confine.IsDir(location):
		target, err := s.bounds.Resolve(filepath.Join(s.path, below))
		if err != nil {
			s.add(below, err)
			return
		}
		s.enter(below, target)
	}
}

func (s *search) enterTree(name string, tree *skill.Tree) {
	for _, file := range tree.Files() {
		below := path.Join(name, path.Dir(file.Path))
		if path.Base(file.Path) == skillFile && s.reaches(below) && (s.nested || below == name) {
			s.add(below, nil)
		}
	}
}

// read returns a file by its slash path in the skills directory, or nil if
// there is none.
func (s *search) read(below string) ([]byte, error) {
	name, inside, _ := strings.Cut(below, "/")
	if tree := s.planned[name]; tree != nil {
		file, _ := tree.File(inside)
		return file.Data, nil
	}
	return s.bounds.ReadFile(filepath.Join(s.path, below), skill.MaxBytes)
}

// hiddenBy returns the ignore file that hides a candidate from the agent, or "".
func (s *search) hiddenBy(c candidate) string {
	var patterns ignore.Patterns
	culprit, folder := "", ""
	for name := range strings.SplitSeq(c.below+"/", "/") {
		for _, file := range s.ignoreFiles {
			data, _ := s.read(path.Join(folder, file))
			more := ignore.Parse(folder, data)
			patterns = append(patterns, more...)
			if !patterns.Covers(path.Join(c.below, skillFile), false) {
				culprit = ""
			} else if culprit == "" {
				culprit = filepath.Join(s.path, folder, file)
			}
		}
		folder = path.Join(folder, name)
	}
	return culprit
}
