package script

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/internal/confine"
	"skillpkg/internal/needs"
	"skillpkg/internal/needs/packages"
	"skillpkg/internal/parallel"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

//go:embed missing.py
var missingProgram string

// Missing takes the lists of the skills in some folders, and tells for each folder which
// packages this machine lacks. It runs nothing of a skill, and uses no network.
func Missing(ctx context.Context, lists map[string][]needs.Need, environ []string) map[string][]report.Note {
	machines := map[string]*machine{}
	all := &commonQuestion{}
	for dir, list := range lists {
		m := &machine{system: thisSystem(), dir: dir, environ: environ}
		m.sort(list)
		machines[dir] = m
		if !m.hasOwnPython() {
			all.list = append(all.list, m.python...)
		}
	}
	notes := map[string][]report.Note{}
	for dir, m := range machines {
		for _, file := range m.inline {
			m.notes = append(m.notes, m.missingInUV(ctx, file, lists[dir])...)
		}
		notes[dir] = slices.Concat(m.notes, m.missingInPython(ctx, all), m.missingInNode(m.node))
	}
	return notes
}

// A commonQuestion has the Python packages of all skills without an environment of
// their own, so that Python starts once and not for each.
type commonQuestion struct {
	list   []needs.Need
	answer parallel.Memo[string, []string]
}

// A machine is where the skill in dir would run.
type machine struct {
	system
	dir     string
	environ []string

	// python are the packages to ask Python for, and node those that Node lacks.
	python, node []needs.Need
	// inline are the scripts whose packages uv provides.
	inline []string
	notes  []report.Note
}

func (m *machine) sort(list []needs.Need) {
	for _, need := range list {
		switch {
		case need.Form == needs.Unreadable:
			message := fmt.Sprintf("its packages are unknown, since %s cannot be read: %s", need.File, need.Name)
			m.notes = append(m.notes, report.Warning(report.Package, "", message, report.Advice("correct that file")))
		case need.Registry == packages.NPM && !m.hasNodePackage(need):
			m.node = append(m.node, need)
		case need.Registry != packages.PyPI, slices.Contains(m.inline, need.File):
		case m.uvFor(filepath.Join(m.dir, need.File)) != "":
			m.inline = append(m.inline, need.File)
		default:
			m.python = append(m.python, need)
		}
	}
}

// ask runs a program in its own folder, where no file of a project or a skill is picked up.
func (m machine) ask(ctx context.Context, program string, args ...string) ([]byte, error) {
	command := exec.CommandContext(ctx, program, args...)
	command.Dir, command.Env = filepath.Dir(program), m.environ
	return command.Output()
}

func lacking(what string, list []needs.Need, fixes ...report.Fix) []report.Note {
	message := fmt.Sprintf("it needs %s that are not installed: %s", what, report.Some(namesOf(list)))
	return []report.Note{report.Warning(report.Package, "", message, fixes...)}
}

func namesOf(list []needs.Need) (names []string) {
	for _, need := range list {
		if !slices.Contains(names, need.Name) {
			names = append(names, need.Name)
		}
	}
	return names
}

// installing waits for the user, who is to judge a stranger's choice of packages.
func installing(words ...string) report.Fix {
	return report.Fix{Why: "if you trust them, run", Program: words, Waits: true}
}

func (m machine) missingInUV(ctx context.Context, file string, list []needs.Need) []report.Note {
	script := filepath.Join(m.dir, file)
	// Building a package would run its code.
	if _, err := m.ask(ctx, m.uvFor(script), "sync", "--script", script, "--offline", "--no-build", "--dry-run"); err == nil {
		return nil
	}
	own := slices.DeleteFunc(slices.Clone(list), func(need needs.Need) bool { return need.Kind != report.Package || need.File != file })
	return lacking("Python packages for "+file, own, installing("uv", "sync", "--script", script))
}

func (m machine) hasOwnPython() bool { return confine.Exists(filepath.Join(m.dir, ".venv")) }

func question(need needs.Need) string {
	if need.Form == needs.Imported {
		return "import " + need.Name
	}
	return need.Name
}

// askPython returns the questions for those of a list that Python lacks. It also looks in further folders.
func (m machine) askPython(ctx context.Context, python string, list []needs.Need, further []string) ([]string, error) {
	var questions []string
	for _, need := range list {
		questions = append(questions, question(need))
	}
	slices.Sort(questions)
	args := []string{"-B", "-c", missingProgram, strings.Join(further, string(os.PathListSeparator))}
	output, err := m.ask(ctx, python, append(args, slices.Compact(questions)...)...)
	return strings.Split(strings.ReplaceAll(string(output), "\r", ""), "\n"), err
}

func (m machine) missingInPython(ctx context.Context, all *commonQuestion) []report.Note {
	list := m.python
	if len(list) == 0 {
		return nil
	}
	runner, _ := m.interpreterFor(".py")
	python, err := m.find(runner)
	if err != nil {
		return []report.Note{report.Warning(report.Program, "", err.Error(), report.Advice("install Python"))}
	}
	var missing []string
	if !m.hasOwnPython() {
		missing, err = all.answer.Get(ctx, python, func() ([]string, error) { return m.askPython(ctx, python, all.list, nil) })
	}
	// One skill's package may be what made the common question fail.
	if m.hasOwnPython() || err != nil {
		// A skill's own environment is read and not started.
		own, _ := filepath.Glob(filepath.Join(m.dir, ".venv", "lib", "*", "site-packages"))
		missing, err = m.askPython(ctx, python, list, append(own, filepath.Join(m.dir, ".venv", "Lib", "site-packages")))
	}
	if err != nil {
		message := fmt.Sprintf("whether its Python packages are installed is unknown: %s: %v", python, err)
		return []report.Note{report.Warning(report.Package, "", message, report.Advice("put Python 3.8 or later first on PATH"))}
	}
	var declared, imported []needs.Need
	for _, need := range list {
		switch {
		case !slices.Contains(missing, question(need)):
		case need.Form == needs.Imported:
			imported = append(imported, need)
		default:
			declared = append(declared, need)
		}
	}
	var notes []report.Note
	if len(declared) > 0 {
		pip := []string{filepath.Base(python), "-m", "pip", "install"}
		notes = lacking("Python packages", declared, installing(append(pip, namesOf(declared)...)...))
	}
	if len(imported) > 0 {
		// A module's name need not be its package's, and a guess could be a squatter's.
		notes = append(notes, lacking("Python modules", imported, report.Advice("it does not declare their packages: see its SKILL.md, and install those with pip"))...)
	}
	return notes
}

// hasNodePackage looks where Node does: in each node_modules from the file's folder upwards.
func (m machine) hasNodePackage(need needs.Need) bool {
	for dir := filepath.Join(m.dir, path.Dir(need.File)); ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "node_modules", need.Name)); err == nil {
			return true
		}
		if dir == filepath.Dir(dir) {
			return false
		}
	}
}

func (m machine) missingInNode(list []needs.Need) (notes []report.Note) {
	byFolder := map[string][]needs.Need{}
	var folders []string
	for _, need := range list {
		folder := m.dir
		if need.Form == needs.Declared {
			folder = filepath.Join(m.dir, path.Dir(need.File))
		}
		if byFolder[folder] == nil {
			folders = append(folders, folder)
		}
		byFolder[folder] = append(byFolder[folder], need)
	}
	for _, folder := range folders {
		// Saving would count as an edit of the skill.
		npm := []string{"npm", "install", "--no-save", "--omit=dev", "--prefix", folder}
		imported := slices.DeleteFunc(slices.Clone(byFolder[folder]), func(need needs.Need) bool { return need.Form == needs.Declared })
		notes = append(notes, lacking("Node packages", byFolder[folder], installing(append(npm, namesOf(imported)...)...))...)
	}
	return notes
}

// MissingFor is [Missing] for the packages that are declared for one script, at its real path.
func MissingFor(ctx context.Context, dir, script string, environ []string) []report.Note {
	name, err := filepath.Rel(confine.Real(dir), script)
	if err != nil {
		return nil
	}
	name = filepath.ToSlash(name)
	declaring := []string{name}
	for folder := name; folder != "." && thisSystem().uvFor(script) == ""; {
		folder = path.Dir(folder)
		for _, manifest := range packages.Manifests {
			declaring = append(declaring, path.Join(folder, manifest))
		}
	}
	var list []needs.Need
	for _, file := range declaring {
		// Most of these do not exist.
		data, _ := Read(dir, file)
		list = append(list, needs.DeclaredIn(skill.File{Path: file, Data: data})...)
	}
	list = slices.DeleteFunc(list, func(need needs.Need) bool { return !need.Serves(name) })
	return Missing(ctx, map[string][]needs.Need{dir: list}, environ)[dir]
}
