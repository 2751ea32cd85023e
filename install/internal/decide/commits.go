package decide

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/install/internal/check"
	"skillpkg/install/internal/project"
	"skillpkg/install/internal/target"
	"skillpkg/internal/git"
	"skillpkg/internal/ignore"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A CommitGuard sees to it that `git add -A` takes none of a skill's kept files,
// and says so where it would take only some of the others.
type CommitGuard struct {
	dirs *Directories
	lock *lockfile.Lock
	// kept are the keep patterns in each directory, and dropped those just taken away.
	kept, dropped []git.Private
	// sources are the editable skills' own folders, which the project commits.
	sources map[string]bool
	// orElse is the folder whose .gitignore serves where there is no checkout yet.
	orElse string
	// shipped holds the files of each folder that is written, but for the kept ones.
	shipped map[string][]string
}

func (d decider) commitGuard(items []check.Item, lock *lockfile.Lock, folders *target.Plan) CommitGuard {
	g := CommitGuard{dirs: d.Directories, lock: lock, shipped: map[string][]string{}, sources: map[string]bool{}}
	if len(d.Keep) > 0 && !d.state.IsGlobal() {
		g.orElse = d.state.Dir
	}
	for _, item := range items {
		for _, dir := range d.Listed {
			want, wanted := d.wantIn(dir, item)
			if !wanted {
				want.Keep = nil
			}
			g.add(filepath.Join(dir.Dir, string(item.Name)), want.Keep, d.DropKeep[item.Name])
		}
		if item.Entry.Editable && item.Err == nil && d.state.CheckSource(item.Entry, lock) == nil {
			source := d.state.SourceFolder(item.Entry)
			g.add(source, item.Options.Keep, d.DropKeep[item.Name])
			g.sources[source] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(d.skills.skills)) {
		one := d.skills.skills[name]
		for _, dir := range d.Listed {
			if want, wanted := d.skills.wantIn(dir, name); wanted {
				g.add(filepath.Join(dir.Dir, string(name)), want.Keep, ignore.KeepBelow(one.folder, d.DropKeep[one.plugin.Name]))
			}
		}
	}
	personal := folders.Personal()
	for _, folder := range slices.Sorted(maps.Keys(personal)) {
		g.kept = append(g.kept, git.Private{Path: folder, Patterns: git.Exactly(personal[folder])})
	}
	for _, folder := range folders.Outcomes() {
		if _, isSplitOff := d.ownerIn(folder.Dir, folder.Name); folder.Written && !isSplitOff {
			item := d.items[folder.Name]
			files, _ := d.store.Entries(item.Installed)
			g.shipped[filepath.Join(folder.Dir, string(folder.Name))] = unkept(files, item.Options.Keep)
		}
	}
	return g
}

func (g *CommitGuard) add(folder string, keep, dropped []string) {
	if len(dropped) > 0 {
		g.dropped = append(g.dropped, git.Private{Path: folder, Patterns: dropped})
	}
	if len(keep) > 0 {
		g.kept = append(g.kept, git.Private{Path: folder, Patterns: keep})
	}
}

// unkept returns the paths of the shipped files that a clone must have.
func unkept(files []skill.Entry, keep []string) (paths []string) {
	kept := project.SetOf(target.Keepable(keep, files))
	for _, file := range files {
		if !kept[file.Path] {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// Run follows the writing of the folders, since a skill may ship a .gitignore. It
// stops nothing: a sandbox may have a .git that cannot be written.
func (g CommitGuard) Run(ctx context.Context) (notes []report.Note) {
	for _, private := range g.dropped {
		// A line that stays behind lets no file out.
		_ = git.Unignore(ctx, g.dirs.state.Env.Environ, g.behindLink(private))
	}
	for _, private := range g.kept {
		notes = append(notes, g.ignore(ctx, g.behindLink(private))...)
	}
	// Where git cannot answer it cannot commit either, and doctor says why.
	partial, _ := g.dirs.PartlyIgnored(ctx, g.lock, g.shipped)
	return append(notes, partial...)
}

func (g CommitGuard) ignore(ctx context.Context, private git.Private) []report.Note {
	environ := g.dirs.state.Env.Environ
	err := git.Ignore(ctx, environ, private, g.orElse)
	if err == nil {
		return nil
	}
	note := report.Note{
		Skill: skill.Name(filepath.Base(private.Path)), Kind: report.NotIgnored, Subject: strings.Join(private.Lines(), "\n"),
		Message: fmt.Sprintf("git cannot be made to ignore its kept files, so a commit may take them: %v", err),
	}
	_, isTakenIn := errors.AsType[*git.TakenInError](err)
	switch {
	case !isTakenIn:
		note.Fixes = []report.Fix{report.Advice("have git ignore them, as with these lines in the repository's .gitignore:\n" + note.Subject)}
	// Git reads no list in a folder that it ignores.
	case !g.sources[private.Path] && git.Ignore(ctx, environ, git.Private{Path: private.Path}, g.orElse) == nil:
		note.Message = fmt.Sprintf("git now ignores all new files in its folder, to keep the private ones out of a commit: %v", err)
		note.Fixes = []report.Fix{report.Advice("to commit the folder, delete that line and record it with a patch, and take the folder out of .git/info/exclude")}
	default:
		note.Fixes = []report.Fix{report.Advice("delete that line")}
	}
	return []report.Note{note}
}

// PartlyIgnored reports each folder of which git would commit only some of the given
// files. Its fixes never add a private file to git.
func (d *Directories) PartlyIgnored(ctx context.Context, lock *lockfile.Lock, folders map[string][]string) (notes []report.Note, _ error) {
	partial, err := git.PartlyIgnored(ctx, d.state.Env.Environ, folders)
	for _, folder := range slices.Sorted(maps.Keys(partial)) {
		name, shown, files := skill.Name(filepath.Base(folder)), d.state.Shown(folder), partial[folder]
		if _, refusal := d.store.CheckFolder(ctx, lock.Skills[name]); refusal != nil {
			notes = append(notes, report.Of(refusal))
			continue
		}
		add := append([]string{"git", "-C", shown, "--literal-pathspecs", "add", "--force", "--"}, files...)
		fix := report.Fix{Why: "run", Program: add, After: ", or have git ignore the whole folder"}
		private := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !target.IsPersonal("", file) })
		if len(private) > 0 {
			fix = target.KeepFix("leave its private files to each machine with", name, git.Exactly(private))
		}
		notes = append(notes, report.Note{
			Skill: name, Kind: report.PartlyIgnored, Subject: folder, Fixes: []report.Fix{fix},
			Message: fmt.Sprintf("git ignores a part of %s, so a clone gets it without %s", shown, strings.Join(files, ", ")),
		})
	}
	return notes, err
}

// behindLink names the folder where git sees the files, if a link stands in a skill's place.
func (g CommitGuard) behindLink(private git.Private) git.Private {
	if path, outside := g.dirs.state.Bounds.Resolve(private.Path); outside == nil {
		private.Path = path
	}
	return private
}
