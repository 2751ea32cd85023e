// Package migrate reads what other skill managers have recorded in a project,
// and says it in skillpkg's terms. It writes nothing and uses no network.
package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/internal/bom"
	"skillpkg/internal/confine"
	"skillpkg/internal/discovery"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// ErrNothing reports a folder that no other tool has left its records in.
var ErrNothing = errors.New("there is no skills-lock.json, skills.json, apm.yml, toolhive.lock.yaml or skill installed by gh")

// ErrNothingForUser is the same of a home folder.
var ErrNothingForUser = errors.New("there is no " + userLockFile + " in the home folder, and no skill installed there by gh")

// Findings is what the other tools' files say. Paths are slash-separated and
// relative to the project.
type Findings struct {
	// Files are those that were read.
	Files []string
	// Skills is sorted by name.
	Skills []Skill
	// Packages are repositories and folders of which every skill is wanted. They
	// have no Name, and no Installed.
	Packages []Skill
	Plugins  []Plugin
	// Dirs are the skills directories in use, sorted.
	Dirs []string
	// Skipped says what cannot be carried over, why, and what to do about it.
	Skipped []report.Note

	dir    string
	copies []installedCopy
}

// A Skill is one skill that another tool manages.
type Skill struct {
	// Ref is what the manifest should say. It has a Name.
	Ref skill.Ref
	// Digest, Commit and Version are what was installed, where that is recorded.
	Digest, Commit string
	Version        skill.Version
	// Hash identifies the files that were installed, where no commit is recorded.
	// It is git's id of the folder, or what [HasHash] takes.
	Hash string
	// Rule is the decision on trust that the other tool recorded, if any.
	Rule *lockfile.Rule
	// Installed lists the folders, and links to folders, that hold it now. One
	// may be named otherwise than the skill.
	Installed []string
	// Dirs are the skills directories that have it, or that its file sends it to.
	// With none, nothing says that any agent should lack it.
	Dirs []string
	// From is the file that names it.
	From string
}

// A reader gathers the findings in one folder.
type reader struct {
	Findings
	// outside lists the directories already reported as out of reach.
	outside []string
}

// Read looks at the project in dir. A file that cannot be understood is an
// error; an entry that cannot is listed in [Findings.Skipped].
func Read(dir string) (*Findings, error) {
	return read(dir, ErrNothing, func(p *reader) error {
		p.readEnabledPlugins(".github/copilot/settings.json")
		// Where two tools name one skill, the first wins: it pins the most.
		return errors.Join(p.readToolHive(), p.readSkillsJSON(), p.readAPM(), p.readSkillsLock(skillsLockFile, skillsLockVersion))
	})
}

// ReadUser is [Read] for the skills that are installed for the user. Its paths
// are relative to home. The stateHome is XDG_STATE_HOME, and may be "".
func ReadUser(home, stateHome string) (*Findings, error) {
	return read(home, ErrNothingForUser, func(p *reader) error {
		p.readEnabledPlugins(".copilot/settings.json")
		var err error
		if stateHome != "" {
			err = p.readSkillsLock(filepath.Join(stateHome, "skills", ".skill-lock.json"), userLockVersion)
		}
		return errors.Join(err, p.readSkillsLock(userLockFile, userLockVersion))
	})
}

func read(dir string, nothing error, readFiles func(*reader) error) (*Findings, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	p := &reader{Findings: Findings{dir: dir}}
	p.copies = p.findCopies()
	if err := readFiles(p); err != nil {
		return nil, err
	}
	p.readTrackingKeys(p.copies)
	p.noteUnsupported()
	if len(p.Files) == 0 {
		if len(p.Skipped) > 0 {
			return nil, fmt.Errorf("%w (%s)", nothing, strings.Join(p.reasons(), "; "))
		}
		return nil, nothing
	}
	for i := range p.Skills {
		p.matchCopies(&p.Skills[i])
	}
	p.sort()
	return &p.Findings, nil
}

func (f *Findings) sort() {
	slices.SortFunc(f.Skills, func(a, b Skill) int { return strings.Compare(string(a.Ref.Name), string(b.Ref.Name)) })
	slices.Sort(f.Dirs)
}

// indexOf returns the place of a skill in Skills, or -1.
func (f *Findings) indexOf(name skill.Name) int {
	folded := name.Folded()
	return slices.IndexFunc(f.Skills, func(s Skill) bool { return s.Ref.Name.Folded() == folded })
}

// namesake is the reason to leave a skill whose name another has taken.
func namesake(first, second Skill) error {
	reason := fmt.Sprintf("%s takes that skill from %s, not %s", first.From, first.Ref.Target(), second.Ref.Target())
	return report.Failure(report.Source, reason, report.Run("to have both, run", "install", second.Ref.String()).With("--as", "NAME"))
}

// Add takes a skill of one of the Packages, and reports false if a file has named it already.
func (f *Findings) Add(added Skill) bool {
	if at := f.indexOf(added.Ref.Name); at >= 0 {
		if first := f.Skills[at]; !first.Ref.Source.Same(added.Ref.Source) {
			f.skip(added.From, string(added.Ref.Name), namesake(first, added))
		}
		return false
	}
	f.matchCopies(&added)
	f.Skills = append(f.Skills, added)
	f.sort()
	return true
}

func (p *reader) locate(name string) string { return confine.From(p.dir, name) }

// text returns a file as UTF-8. Its size is bounded like our own lock's.
func (p *reader) text(name string) ([]byte, error) {
	data, err := confine.ReadExisting(p.locate(name), lockfile.MaxBytes)
	return bom.Decode(data), err
}

// load decodes one of the other tools' files, if it exists.
func load[T any](p *reader, name string, decode func([]byte, any) error) (document T, found bool, err error) {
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

func (f *Findings) skip(file, name string, why error) {
	f.leave(fmt.Errorf("%s: %q: %w", file, name, why))
}

// leave records what stays behind.
func (f *Findings) leave(why error) {
	note := report.Of(why)
	if len(note.Fixes) == 0 {
		note.Fixes = []report.Fix{report.Run("if you know its source, add it with", "install", "REF")}
	}
	f.Skipped = append(f.Skipped, report.Warning(report.Source, "", skill.MaskSecrets(note.Message), note.Fixes...))
}

func (f *Findings) reasons() (reasons []string) {
	for _, note := range f.Skipped {
		reasons = append(reasons, note.Message)
	}
	return reasons
}

// noWay is the reason for what no command of skillpkg can supply.
func noWay(reason string) error {
	return report.Failure(report.Source, reason, report.Advice("there is no way to carry that over: keep the other tool for it"))
}

// installLater is the command for a skill whose source fails now.
func installLater(why string, ref skill.Ref) report.Fix {
	return report.Run(why, "install", ref.String()).Later()
}

// add takes the skill that convert makes of a file's entry, or says why not.
func (p *reader) add(file, typed string, convert func(skill.Name) (Skill, error)) {
	var added Skill
	name, err := skill.ParseName(typed)
	if nearest := discovery.NearestName(typed); err != nil && nearest != "" {
		name, err = nearest, nil
	}
	if err == nil {
		added, err = convert(name)
	}
	if err == nil {
		// The manifest must be able to say it.
		added.Ref, err = skill.ParseRefFor(name, added.Ref.Target())
	}
	if err == nil {
		err = skill.CheckAddress(string(added.Ref.Source))
	}
	switch at := p.indexOf(name); {
	case err != nil:
		p.skip(file, typed, err)
	case at < 0:
		added.From = file
		p.Skills = append(p.Skills, added)
	case p.Skills[at].Ref.Source == added.Ref.Source && p.Skills[at].From == userLockFile:
		// Gh records one install twice, and spells its ref differently in each.
		p.Skills[at].takePin(added)
	case p.Skills[at].Ref.String() != added.Ref.String():
		p.skip(file, typed, namesake(p.Skills[at], added))
	default:
		p.Skills[at].takePin(added)
	}
}

// takePin keeps what a second record of the skill pins, where the first pins less.
func (s *Skill) takePin(other Skill) {
	if s.Digest+s.Commit == "" {
		s.Digest, s.Commit = other.Digest, other.Commit
		s.Version, s.Hash = cmp.Or(s.Version, other.Version), cmp.Or(s.Hash, other.Hash)
	}
}

func (p *reader) noteUnsupported() {
	for _, name := range []string{".clawhub/lock.json", "grimoire.toml", "skillctl.yaml"} {
		if _, err := os.Stat(p.locate(name)); err == nil {
			p.leave(errors.New(name + ": this format is not read"))
		}
	}
}
