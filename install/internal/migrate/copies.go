package migrate

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/internal/report"
	"skillpkg/skill"
)

// copyPatterns cover the skills directories of every agent that the other
// tools serve. Earlier releases of gh put a skill below its author's folder.
var copyPatterns = []string{".*/skills/*", ".*/*/skills/*", "skills/*", "data/skills/*", "agent/skills/*", ".*/skills/*/*"}

// An installedCopy is a skill's folder in a skills directory.
type installedCopy struct {
	folder   string
	name     string
	metadata map[string]string
	isLink   bool
}

func (c installedCopy) dir() string {
	return c.folder[:strings.LastIndex(path.Dir(c.folder)+"/", "skills/")+len("skills")]
}

func (p *reader) findCopies() []installedCopy {
	var copies []installedCopy
	seen := map[string]bool{}
	for _, pattern := range copyPatterns {
		// The patterns are well formed, which leaves no error.
		folders, _ := fs.Glob(os.DirFS(p.dir), pattern)
		for _, folder := range folders {
			if seen[folder] || seen[path.Dir(folder)] || strings.Contains(folder, "/.") || strings.HasPrefix(folder, ".git/") {
				continue
			}
			if found, ok := p.copyAt(folder); ok {
				copies, seen[folder] = append(copies, found), true
			}
		}
	}
	return copies
}

func (p *reader) copyAt(folder string) (installedCopy, bool) {
	text, err := p.text(folder + "/" + skill.MainFile)
	if err != nil {
		return installedCopy{}, false
	}
	found := installedCopy{folder: folder, name: path.Base(folder)}
	if front, _ := skill.ParseFrontMatter(text); front != nil {
		name, _ := front.Name()
		found.name, found.metadata = cmp.Or(string(name), found.name), front.Metadata()
	}
	_, err = os.Readlink(p.locate(folder))
	found.isLink = err == nil
	return found, true
}

// matchCopies finds where a skill is installed, and so the directories in use.
func (f *Findings) matchCopies(managed *Skill) {
	for _, found := range f.copies {
		if found.name != string(managed.Ref.Name) && path.Base(found.folder) != string(managed.Ref.Name) {
			continue
		}
		// Authors keep their sources in skills/, so a plain folder there
		// counts only when no agent's own directory has the skill.
		isSource := skill.Namespace(managed.Ref.Source).Contains(skill.PathSource(found.folder)) && managed.Ref.Source != "."
		mayBeSource := !strings.HasPrefix(found.folder, ".") && (len(managed.Installed) > 0 || managed.Ref.Source == ".")
		if found.isLink || isTracked(found.metadata) || !isSource && !mayBeSource {
			managed.Installed = append(managed.Installed, found.folder)
			managed.Dirs = append(slices.Clip(managed.Dirs), found.dir())
		}
	}
	for _, dir := range managed.Dirs {
		f.useDir(dir)
	}
}

func (f *Findings) useDir(dir string) {
	if !slices.Contains(f.Dirs, dir) {
		f.Dirs = append(f.Dirs, dir)
	}
}

// useDirs records the skills directories that a file names.
func (p *reader) useDirs(file string, dirs ...string) {
	for _, dir := range dirs {
		switch dir = p.relative(dir); {
		case !filepath.IsLocal(dir) || dir == "." || strings.HasPrefix(dir, "~") || strings.Contains(dir, ":"):
			if !slices.Contains(p.outside, dir) {
				p.outside = append(p.outside, dir)
				fix := report.Run[string]("if it is meant for this project's skills, run", "install").With("--dir", dir)
				p.skip(file, dir, report.Failure(report.Source, "that skills directory is not inside the project", fix))
			}
		default:
			p.useDir(dir)
		}
	}
}
