package doctor

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"skillpkg/cmd/skillpkg/internal/inventory"
	"skillpkg/install/query"
	"skillpkg/internal/confine"
	"skillpkg/internal/git"
	"skillpkg/internal/needs"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// checkRequirements finds the skills that lie in a directory without one that
// they require, because that is disabled or is for other agents.
func (e *examination) checkRequirements(lock *lockfile.Lock, copies []query.Copy) {
	wanted := map[string]bool{}
	for _, c := range copies {
		wanted[c.Dir] = c.State != query.CopyDisabled
	}
	for _, c := range copies {
		if !c.IsPresent() {
			continue
		}
		dir := filepath.Dir(c.Dir)
		for _, ref := range lock.Skills[c.Name].Requirements() {
			required, locked := lock.Skills[ref.Name]
			if !locked || required.Collection || wanted[filepath.Join(dir, string(ref.Name))] {
				continue
			}
			if err := inventory.Disabled(e.Project, ref.Name); err != nil {
				e.add(report.Requirement, c.Name, fmt.Sprintf("it requires %s, which is disabled", ref.Name), report.Of(err).Fixes...)
				continue
			}
			e.add(report.Requirement, c.Name, fmt.Sprintf("it requires %s, which is not given to the agents that read %s", ref.Name, dir),
				report.Run[string]("give both to the same agents, under [options] in the manifest, and run", "install").Later())
		}
	}
}

var deleteFix = report.Advice("delete it, if it is no longer wanted")

// checkOptions finds what is left of adaptations that no longer apply.
func (e *examination) checkOptions(lock *lockfile.Lock) {
	options := e.Project.Manifest.Options
	e.checkAdapted(lock, options, lockfile.ManifestName)
	e.checkAdapted(lock, e.Project.Local.Options, lockfile.LocalName)
	named := map[string]bool{}
	for name, option := range options {
		named[lockfile.PatchPath(name)] = option.Patch != ""
	}
	dir := e.Project.Path(lockfile.PatchDir)
	if _, err := e.Selection().Bounds().Resolve(dir); err != nil {
		return
	}
	// A folder that cannot be read has failed the check of the lock, if it matters.
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		name := path.Join(lockfile.PatchDir, file.Name())
		if path.Ext(name) == ".patch" && !named[name] {
			e.add(report.Unused, "", name+" is not applied, since the manifest names no such patch", deleteFix)
		}
	}
}

func (e *examination) checkAdapted(lock *lockfile.Lock, options map[skill.Name]lockfile.Options, file string) {
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if _, locked := lock.Skills[name]; !locked {
			e.add(report.Unused, name, file+" has options for it, but the lock has no such skill", deleteFix)
		}
	}
}

// checkLocalFile finds one person's choices on their way to everybody.
func (e *examination) checkLocalFile(ctx context.Context) {
	path := e.Project.Path(lockfile.LocalName)
	if !confine.Exists(path) {
		return
	}
	tracked, err := git.Tracks(ctx, e.Project.Env.Environ, path)
	if err != nil {
		e.Notes = append(e.Notes, fmt.Sprintf("whether git tracks %s is unknown: %v", lockfile.LocalName, err))
	} else if tracked {
		untrack := report.Fix{Why: "run", Program: []string{"git", "rm", "--cached", lockfile.LocalName}}
		e.add(report.Tracked, "", "git tracks "+lockfile.LocalName+", which holds one person's choices", untrack.Then(", and list "+lockfile.LocalName+" in .gitignore"))
	}
}

// checkIgnored finds the skills that would be broken in every clone.
func (e *examination) checkIgnored(ctx context.Context, copies []query.Copy) {
	folders := map[string][]string{}
	for _, c := range copies {
		// Git answers for no path beyond a link, and two copies may be one folder.
		dir := confine.Real(c.Dir)
		if c.State != query.CopyOK || folders[dir] != nil {
			continue
		}
		for _, file := range c.Files() {
			if !slices.Contains(c.Kept, file.Path) {
				folders[dir] = append(folders[dir], file.Path)
			}
		}
	}
	partial, err := e.Project.PartlyIgnored(ctx, folders)
	if err != nil {
		e.Notes = append(e.Notes, fmt.Sprintf("whether git ignores a part of a skill is unknown: %v", err))
	}
	for _, note := range partial {
		e.add(report.Ignored, note.Skill, note.Message, note.Fixes...)
	}
}

// checkFolders finds where the lock and git's rules disagree with a skill's own folder.
func (e *examination) checkFolders(ctx context.Context) {
	for _, entry := range e.Project.Locked().Sorted() {
		notes, err := e.Project.CheckFolder(ctx, entry.Name)
		if err != nil {
			e.Problems = append(e.Problems, report.Note{Kind: report.Ignored, Skill: entry.Name, Message: report.Of(err).Message, Cause: err, Fixes: []report.Fix{mendFix}})
		}
		for _, note := range notes {
			e.Notes = append(e.Notes, string(entry.Name)+": "+note)
		}
	}
}

// checkRecalls tells what was known when the sources were last asked.
func (e *examination) checkRecalls(ctx context.Context) {
	for _, entry := range e.Project.Locked().Sorted() {
		for _, note := range e.Project.Recalled(ctx, entry) {
			if note.Kind == report.Yanked {
				e.add(report.Yanked, note.Skill, note.Message, report.Run("once a newer version is published, run", "update", note.Skill).Later())
			}
		}
	}
}

// needsOf returns, by their folders, the lists of the copies that are as locked.
// An edited one has been told of already.
func (e *examination) needsOf(ctx context.Context, copies []query.Copy) map[string][]needs.Need {
	lists := map[string][]needs.Need{}
	for _, c := range copies {
		if c.State != query.CopyOK {
			continue
		}
		var err error
		lists[c.Dir], err = e.Project.Needs(ctx, c)
		if err != nil {
			e.Notes = append(e.Notes, fmt.Sprintf("%s: %v; `skillpkg install` does", c.Name, err))
		}
	}
	return lists
}
