package decide

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/install/internal/check"
	"skillpkg/install/internal/project"
	"skillpkg/install/internal/target"
	"skillpkg/internal/git"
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
	// orElse is the folder whose .gitignore serves where there is no checkout yet.
	orElse string
	// shipped holds the files of each folder that is written, but for the kept ones.
	shipped map[string][]string
}

func (d decider) commitGuard(items []check.Item, lock *lockfile.Lock, folders *target.Plan) CommitGuard {
	g := CommitGuard{dirs: d.Directories, lock: lock, shipped: map[string][]string{}}
	if len(d.Keep) > 0 && !d.state.IsGlobal() {
		g.orElse = d.state.Dir
	}
	for _, item := range items {
		guard := func(folder string, keep []string) {
			if patterns := d.DropKeep[item.Name]; len(patterns) > 0 {
				g.dropped = append(g.dropped, git.Private{Path: folder, Patterns: patterns})
			}
			if len(keep) > 0 {
				g.kept = append(g.kept, git.Private{Path: folder, Patterns: keep})
			}
		}
		for _, dir := range d.Listed {
			want, wanted := d.wantIn(dir, item)
			if !wanted {
				want.Keep = nil
			}
			guard(filepath.Join(dir.Dir, string(item.Name)), want.Keep)
		}
		if item.Entry.Editable && item.Err == nil && d.state.CheckSource(item.Entry, lock) == nil {
			guard(d.state.SourceFolder(item.Entry), item.Options.Keep)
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
		private = g.behindLink(private)
		if err := git.Ignore(ctx, g.dirs.state.Env.Environ, private, g.orElse); err != nil {
			lines := strings.Join(private.Lines(), "\n")
			notes = append(notes, report.Note{
				Skill: skill.Name(filepath.Base(private.Path)), Kind: report.NotIgnored, Subject: lines,
				Fixes:   []report.Fix{report.Advice("have git ignore them, as with these lines in the repository's .gitignore:\n" + lines)},
				Message: fmt.Sprintf("git cannot be made to ignore its kept files, so a commit may take them: %v", err),
			})
		}
	}
	// Where git cannot answer it cannot commit either, and doctor says why.
	partial, _ := g.dirs.PartlyIgnored(ctx, g.lock, g.shipped)
	return append(notes, partial...)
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
