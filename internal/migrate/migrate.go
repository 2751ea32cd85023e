// Package migrate reads what other skill managers have recorded in a project,
// and says it in skillpkg's terms. It writes nothing and uses no network.
package migrate

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"skillpkg/lockfile"
	"skillpkg/skill"
)

// ErrNothing reports a folder that no other tool has left its records in.
var ErrNothing = errors.New("there is no skills-lock.json, skills.json, toolhive.lock.yaml or skill installed by gh")

// Findings is what the other tools' files say. Paths are slash-separated and
// relative to the project.
type Findings struct {
	// Files are those that were read.
	Files []string
	// Skills is sorted by name.
	Skills []Skill
	// Dirs are the skills directories in use, sorted.
	Dirs []string
	// Skipped says what cannot be carried over, and why.
	Skipped []string
}

// A Skill is one skill that another tool manages.
type Skill struct {
	// Ref is what the manifest should say. It has a Name.
	Ref skill.Ref
	// Digest, Commit and Version are what was installed, where that is recorded.
	Digest, Commit string
	Version        skill.Version
	// Rule is the decision on trust that the other tool recorded, if any.
	Rule *lockfile.Rule
	// Indirect is set for a skill that was installed only because another needs it.
	Indirect bool
	// Installed lists the folders, and links to folders, that hold it now. One
	// may be named otherwise than the skill.
	Installed []string
	// From is the file that names it.
	From string
}

// A project gathers the findings in one folder.
type project struct {
	dir string
	Findings
	// outside lists the directories already reported as out of reach.
	outside []string
}

// Read looks at the project in dir. A file that cannot be understood is an
// error; an entry that cannot is listed in [Findings.Skipped].
func Read(dir string) (*Findings, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	p := &project{dir: dir}
	copies := p.findCopies()
	// Where two tools name one skill, the first wins: it pins the most.
	if err := errors.Join(p.readToolHive(), p.readSkillsJSON(), p.readSkillsLock()); err != nil {
		return nil, err
	}
	p.readTrackingKeys(copies)
	p.noteUnsupported()
	if len(p.Files) == 0 {
		if len(p.Skipped) > 0 {
			return nil, fmt.Errorf("%w (%s)", ErrNothing, strings.Join(p.Skipped, "; "))
		}
		return nil, ErrNothing
	}
	p.matchCopies(copies)
	slices.SortFunc(p.Skills, func(a, b Skill) int { return strings.Compare(string(a.Ref.Name), string(b.Ref.Name)) })
	slices.Sort(p.Dirs)
	return &p.Findings, nil
}

func (p *project) locate(name string) string { return filepath.Join(p.dir, filepath.FromSlash(name)) }

// text returns a file as UTF-8. Its size is bounded like our own lock's.
func (p *project) text(name string) ([]byte, error) {
	switch info, err := os.Stat(p.locate(name)); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > lockfile.MaxBytes:
		return nil, fmt.Errorf("the file is larger than %d MiB", lockfile.MaxBytes>>20)
	}
	data, err := os.ReadFile(p.locate(name))
	if err != nil {
		return nil, err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return data, err
}

// load decodes one of the other tools' files, if it exists.
func load[T any](p *project, name string, decode func([]byte, any) error) (document T, found bool, err error) {
	text, err := p.text(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return document, false, nil
	case err != nil:
	case strings.Contains("\n"+string(text), "\n<<<<<<<"):
		err = lockfile.ErrConflict
	default:
		err = decode(text, &document)
	}
	if err != nil {
		return document, false, fmt.Errorf("%s: %w", name, err)
	}
	p.Files = append(p.Files, name)
	return document, true, nil
}

func (p *project) skip(file, name string, why error) {
	p.Skipped = append(p.Skipped, fmt.Sprintf("%s: %q: %v", file, name, why))
}

// add takes the skill that convert makes of a file's entry, or says why not.
func (p *project) add(file, typed string, convert func(skill.Name) (Skill, error)) {
	var added Skill
	name, err := skill.ParseName(typed)
	if err == nil {
		added, err = convert(name)
	}
	if err == nil {
		// The manifest must be able to say it.
		added.Ref, err = skill.ParseRefFor(name, added.Ref.Target())
	}
	switch at := slices.IndexFunc(p.Skills, func(s Skill) bool { return s.Ref.Name.Folded() == name.Folded() }); {
	case err != nil:
		p.skip(file, typed, err)
	case at < 0:
		added.From = file
		p.Skills = append(p.Skills, added)
	case p.Skills[at].Ref.String() != added.Ref.String():
		p.skip(file, typed, fmt.Errorf("%s takes that skill from %s, not %s", p.Skills[at].From, p.Skills[at].Ref.Target(), added.Ref.Target()))
	}
}

func (p *project) noteUnsupported() {
	for _, name := range []string{"apm.yml", ".clawhub/lock.json", "grimoire.toml", "skillctl.yaml"} {
		if _, err := os.Stat(p.locate(name)); err == nil {
			p.Skipped = append(p.Skipped, name+": this format is not read")
		}
	}
}
