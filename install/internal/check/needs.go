package check

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/install/internal/project"
	"skillpkg/internal/agent"
	"skillpkg/internal/cache"
	"skillpkg/internal/confine"
	"skillpkg/internal/needs"
	"skillpkg/internal/origin"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// ErrNeedsUnknown comes with a list that was made without a look at the skill's source.
var ErrNeedsUnknown = errors.New("what it needs of its source is unknown, since this machine has not looked there")

// needsKey names the list of an entry among the verdicts.
func needsKey(entry lockfile.Entry) string {
	return strings.Join([]string{"needs", string(entry.Source), entry.Commit, entry.Digest, entry.Path, string(entry.InstalledTree())}, "\n")
}

// Needs returns the list that was made when an entry of the stored lock was checked.
// Failing that, it makes one from the installed files. It uses no network.
func (s *Store) Needs(ctx context.Context, entry lockfile.Entry, files func() []skill.File) ([]needs.Need, error) {
	if list, known := cache.Load[[]needs.Need](s.state.Cache, cache.Verdicts, needsKey(entry)); known {
		return list, nil
	}
	traits := origin.TraitsOf(entry.Source)
	if traits.InPlace && s.state.CheckSource(entry, s.state.Locked()) == nil {
		if content, err := s.Origins.Read(ctx, entry); err == nil {
			return needs.Of(files(), content.Around), nil
		}
	}
	if traits.Artifacts {
		return needs.Of(files(), nil), nil
	}
	return needs.Of(files(), nil), ErrNeedsUnknown
}

// NeedNotes tells what the skills that were checked or will be written lack in the skills directories.
func (c Checker) NeedNotes(items []Item, written project.Names, dirs []string) (notes []report.Note) {
	var realDirs []string
	for _, dir := range dirs {
		realDirs = append(realDirs, confine.Real(dir)+string(filepath.Separator))
	}
	isComing := func(name string) bool {
		name = confine.Real(name)
		return slices.ContainsFunc(realDirs, func(dir string) bool {
			inside, isBelow := strings.CutPrefix(name, dir)
			folder, _, _ := strings.Cut(inside, string(filepath.Separator))
			return isBelow && written[skill.Name(folder)]
		})
	}
	for _, item := range items {
		if !written[item.Name] {
			continue
		}
		list, _ := cache.Load[[]needs.Need](c.State.Cache, cache.Verdicts, needsKey(item.Entry))
		if item.proof != nil {
			list = item.proof.needs
		}
		var copies []string
		for _, dir := range dirs {
			copies = append(copies, filepath.Join(dir, string(item.Name)))
		}
		notes = append(notes, Lacking{State: c.State, Lock: c.Lock, Entry: item.Entry, isComing: isComing}.Notes(list, copies)...)
	}
	return notes
}

// Lacking words what one skill of a lock lacks, with the commands that supply it.
type Lacking struct {
	State *project.State
	Lock  *lockfile.Lock
	Entry lockfile.Entry
	// isComing, if set, reports a path that is about to be written.
	isComing func(path string) bool
}

// Notes takes the skill's list and its folders.
func (l Lacking) Notes(list []needs.Need, copies []string) (notes []report.Note) {
	var parts, siblings, fixed, files []needs.Need
	for _, need := range l.place(copies).Lacks(list) {
		switch {
		case need.Kind == report.Plugin && need.Form != needs.Variable && l.hasPlugin(need.Plugin):
		case need.Kind == report.Plugin:
			parts = append(parts, need)
		case need.Form == needs.OwnPlace:
			fixed = append(fixed, need)
		case need.Sibling != "" && need.IsInSource && l.installedAs(need.Sibling) == "":
			siblings = append(siblings, need)
		default:
			if name := l.installedAs(need.Sibling); name != "" && string(name) != need.Sibling {
				need.Name += ", whose skill is installed as " + string(name)
			}
			files = append(files, need)
		}
	}
	tell := func(kind report.Kind, message string, lacking []needs.Need, fixes func([]needs.Need) []report.Fix) {
		if len(lacking) > 0 {
			notes = append(notes, report.Warning(kind, l.Entry.Name, message+report.Some(report.Strings(lacking)), fixes(lacking)...))
		}
	}
	tell(report.Plugin, "it uses parts of its plugin that are not installed: ", parts, l.supply)
	tell(report.Outside, "it refers to skills beside it that are not installed: ", siblings, l.addSiblings)
	tell(report.Outside, "it looks for its own files where it is not installed: ", fixed, l.move)
	tell(report.Outside, "it refers to what does not come with it: ", files, l.supply)
	return notes
}

func (l Lacking) place(copies []string) needs.Place {
	place := needs.Place{Copies: copies, Home: l.State.Env.Home}
	if !l.State.IsGlobal() {
		place.Project = l.State.Dir
	}
	place.Has = func(name string) bool {
		_, err := os.Stat(name)
		return err == nil || l.isComing != nil && l.isComing(name)
	}
	place.Read = func(name string) []byte {
		// A file that cannot be read supplies nothing.
		data, _ := confine.ReadFile(l.State.Path(name), skill.MaxBytes)
		return data
	}
	return place
}

// beside returns the reference of the skill in a folder beside this one's.
func (l Lacking) beside(folder string) skill.Ref {
	source := l.Entry.Source
	if l.Entry.Path == "" {
		return skill.Ref{Source: skill.PathSource(source.Location() + "/../" + folder)}
	}
	ref := l.whole()
	ref.Skill = path.Join(l.Entry.Path, "..", folder)
	return ref
}

// whole returns the reference of the skill's source, at the branch or tag that was asked for.
func (l Lacking) whole() skill.Ref {
	root := l.State.Roots[l.Entry.Name]
	return skill.Ref{Source: l.Entry.Source, GitRef: root.GitRef, Range: root.Range}
}

// installedAs returns the name that the lock has for the skill in a folder beside this one's, or "".
func (l Lacking) installedAs(folder string) skill.Name {
	if folder == "" {
		return ""
	}
	ref := l.beside(folder)
	isThere := func(entry lockfile.Entry) bool { return entry.Source == ref.Source && entry.Path == ref.Skill }
	if name := skill.Name(folder); isThere(l.Lock.Skills[name]) {
		return name
	}
	for name, entry := range l.Lock.Skills {
		if isThere(entry) {
			return name
		}
	}
	return ""
}

func (l Lacking) hasPlugin(name string) bool { return l.Lock.Skills[skill.Name(name)].Plugin }

func (l Lacking) copyIn() report.Fix {
	if l.Entry.Editable {
		return report.Advice("copy what it needs into the skill's folder, and point to it there")
	}
	return report.Run("copy what it needs into the skill, point to it there, and record that with", "patch", l.Entry.Name).Later()
}

// supply names the plugin that has what is lacking, if there is one.
func (l Lacking) supply(lacking []needs.Need) []report.Fix {
	at := slices.IndexFunc(lacking, func(need needs.Need) bool { return need.Plugin != "" })
	if at < 0 {
		return []report.Fix{l.copyIn()}
	}
	ref, name := l.whole(), lacking[at].Plugin
	if l.hasPlugin(name) {
		return []report.Fix{report.Run("the plugin "+name+" is installed and has this skill, so run", "remove", l.Entry.Name)}
	}
	if l.Entry.Path == "" {
		ref.Source = skill.PathSource(ref.Source.Location() + "/" + lacking[at].Top)
	}
	fix := report.Run("install the whole plugin with", "install", ref.Target()).With("--plugin", name)
	return []report.Fix{fix.Asking("Install the whole plugin " + name + "?")}
}

func (l Lacking) addSiblings(lacking []needs.Need) []report.Fix {
	var references []string
	folders := needs.Siblings(lacking)
	for _, folder := range folders {
		references = append(references, l.beside(folder).Target())
	}
	fix := report.Run("add them with", "install", references...).With("--with-linked")
	return []report.Fix{fix.Asking("Also install " + report.Some(folders) + "?")}
}

// move names the command that puts the skill where it expects to be, if an agent reads that directory.
func (l Lacking) move(lacking []needs.Need) []report.Fix {
	correct := report.Run("correct those paths in its files, and record that with", "patch", l.Entry.Name).Later()
	root, isListed := l.State.Roots[l.Entry.Name]
	for _, need := range lacking {
		dir, _, isOwnName := strings.Cut(need.Name+"/", "/"+string(l.Entry.Name)+"/")
		id, inHome := agent.Reading(dir), strings.HasPrefix(dir, "~/")
		switch {
		case id == "" || !isOwnName || !isListed:
		case inHome && !l.State.IsGlobal():
			return report.Globally(report.Run("install it there with", "install", root.Target()).With("--agent", id))
		case inHome == l.State.IsGlobal() && !slices.Contains(l.State.Manifest.Agents, id):
			agents := strings.Join(append(slices.Clone(l.State.Manifest.Agents), id), ",")
			return []report.Fix{report.Run[string]("also install there with", "install").With("--agent", agents)}
		}
	}
	return []report.Fix{correct}
}
