package decide

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/install/internal/project"
	"skillpkg/install/internal/target"
	"skillpkg/internal/git"
	"skillpkg/internal/ignore"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

// A CommitGuard sees to it that `git add -A` takes none of a skill's kept files,
// and says so where it would take only some of the others.
type CommitGuard struct {
	place project.Place
	// kept are the keep patterns in each directory, and dropped those just taken away.
	kept, dropped []git.Private
	// orElse is the folder whose .gitignore serves where there is no checkout yet.
	orElse string
	// shipped holds the files of each folder that is written, but for the kept ones.
	shipped map[string][]string
}

func (d decider) commitGuard(folders *target.Plan) CommitGuard {
	g := CommitGuard{place: d.state.Place, shipped: map[string][]string{}}
	if len(d.Keep) > 0 && !d.state.IsGlobal() {
		g.orElse = d.state.Dir
	}
	for _, item := range d.sorted() {
		for _, dir := range d.Listed {
			folder := filepath.Join(dir.Dir, string(item.Name))
			if patterns := d.DropKeep[item.Name]; len(patterns) > 0 {
				g.dropped = append(g.dropped, git.Private{Path: folder, Patterns: patterns})
			}
			if want, wanted := d.wantIn(dir, item); wanted && len(want.Keep) > 0 {
				g.kept = append(g.kept, git.Private{Path: folder, Patterns: want.Keep})
			}
		}
	}
	for _, folder := range folders.Outcomes() {
		if folder.Written {
			item := d.items[folder.Name]
			files, _ := d.store.Entries(item.Installed)
			g.shipped[filepath.Join(folder.Dir, string(folder.Name))] = unkept(files, item.Options.Keep)
		}
	}
	return g
}

// unkept returns the paths of the shipped files that a clone must have.
func unkept(files []skill.Entry, keep []string) (paths []string) {
	// The plan has failed over patterns that cannot be read.
	patterns := ignore.ParseKeep(keep)
	unkeepable := target.Unkeepable(keep, files)
	for _, file := range files {
		if !patterns.Covers(file.Path, false) || slices.Contains(unkeepable, file.Path) {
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
		_ = git.Unignore(ctx, g.place.Env.Environ, g.behindLink(private))
	}
	for _, private := range g.kept {
		private = g.behindLink(private)
		if err := git.Ignore(ctx, g.place.Env.Environ, private, g.orElse); err != nil {
			lines := strings.Join(private.Lines(), "\n")
			notes = append(notes, report.Note{
				Skill: skill.Name(filepath.Base(private.Path)), Kind: report.NotIgnored, Subject: lines,
				Fixes:   []report.Fix{report.Advice("have git ignore them, as with these lines in the repository's .gitignore:\n" + lines)},
				Message: fmt.Sprintf("git cannot be made to ignore its kept files, so a commit may take them: %v", err),
			})
		}
	}
	// Where git cannot answer it cannot commit either, and doctor says why.
	partial, _ := git.PartlyIgnored(ctx, g.place.Env.Environ, g.shipped)
	for _, folder := range slices.Sorted(maps.Keys(partial)) {
		notes = append(notes, report.Note{
			Skill: skill.Name(filepath.Base(folder)), Kind: report.PartlyIgnored, Subject: folder, Fixes: []report.Fix{git.TrackFix(g.place.Shown(folder), partial[folder])},
			Message: fmt.Sprintf("git ignores a part of %s, so a clone gets it without %s", g.place.Shown(folder), strings.Join(partial[folder], ", ")),
		})
	}
	return notes
}

// behindLink names the folder where git sees the files, if a link stands in a skill's place.
func (g CommitGuard) behindLink(private git.Private) git.Private {
	if path, outside := g.place.Bounds.Resolve(private.Path); outside == nil {
		private.Path = path
	}
	return private
}
