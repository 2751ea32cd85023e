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
	"skillpkg/internal/report"
	"skillpkg/skill"
)

//go:embed missing.py
var missingProgram string

// Missing tells which packages of a list this machine lacks, for the skill in dir.
// It runs nothing of the skill, and uses no network.
func Missing(ctx context.Context, dir string, list []needs.Need, environ []string) (notes []report.Note) {
	m := machine{system: thisSystem(), dir: dir, environ: environ}
	var python, node []needs.Need
	var inline []string
	for _, need := range list {
		switch {
		case need.Form == needs.Unreadable:
			message := fmt.Sprintf("its packages are unknown, since %s cannot be read: %s", need.File, need.Name)
			notes = append(notes, report.Warning(report.Package, "", message, report.Advice("correct that file")))
		case need.Registry == packages.NPM && !m.hasNodePackage(need):
			node = append(node, need)
		case need.Registry != packages.PyPI, slices.Contains(inline, need.File):
		case m.uvFor(filepath.Join(dir, need.File)) != "":
			inline = append(inline, need.File)
		default:
			python = append(python, need)
		}
	}
	for _, file := range inline {
		notes = append(notes, m.missingInUV(ctx, file, list)...)
	}
	return slices.Concat(notes, m.missingInPython(ctx, python), m.missingInNode(node))
}

// A machine is where the skill in dir would run.
type machine struct {
	system
	dir     string
	environ []string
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

func (m machine) missingInPython(ctx context.Context, list []needs.Need) []report.Note {
	if len(list) == 0 {
		return nil
	}
	runner, _ := m.interpreterFor(".py")
	python, err := m.find(runner)
	if err != nil {
		return []report.Note{report.Warning(report.Program, "", err.Error(), report.Advice("install Python"))}
	}
	question := func(need needs.Need) string {
		if need.Form == needs.Imported {
			return "import " + need.Name
		}
		return need.Name
	}
	// A skill may keep an environment of its own, which is read and not started.
	own, _ := filepath.Glob(filepath.Join(m.dir, ".venv", "lib", "*", "site-packages"))
	own = append(own, filepath.Join(m.dir, ".venv", "Lib", "site-packages"))
	args := []string{"-B", "-c", missingProgram, strings.Join(own, string(os.PathListSeparator))}
	for _, need := range list {
		args = append(args, question(need))
	}
	output, err := m.ask(ctx, python, args...)
	if err != nil {
		message := fmt.Sprintf("whether its Python packages are installed is unknown: %s: %v", python, err)
		return []report.Note{report.Warning(report.Package, "", message, report.Advice("put Python 3.8 or later first on PATH"))}
	}
	missing := strings.Split(strings.ReplaceAll(string(output), "\r", ""), "\n")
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
	return Missing(ctx, dir, slices.DeleteFunc(list, func(need needs.Need) bool { return !need.Serves(name) }), environ)
}
