package install

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/install/internal/target"
	"skillpkg/internal/git"
	"skillpkg/internal/ignore"
	"skillpkg/skill"
)

// A commitGuard sees to it that `git add -A` takes none of a skill's kept files,
// and says so where it would take only some of the others.
type commitGuard struct {
	here    place
	environ []string
	// kept are the keep patterns in each directory, and dropped those just taken away.
	kept, dropped []git.Private
	// orElse is the folder whose .gitignore serves where there is no checkout yet.
	orElse string
	// shipped holds the files of each folder that is written, but for the kept ones.
	shipped map[string][]string
}

func (c *call) commitGuard(out *outcome, installed map[skill.Name]skill.Sum) commitGuard {
	g := commitGuard{here: c.project.place, environ: c.project.options.Environ, shipped: map[string][]string{}}
	if len(c.request.Adapt.Keep) > 0 && !g.here.isGlobal() {
		g.orElse = g.here.dir
	}
	chosen := newChoices(&out.draft.manifest, out.draft.personal.local, out.lock)
	for _, dir := range out.listed {
		for _, entry := range out.entries() {
			folder := filepath.Join(dir.Dir, string(entry.Name))
			if patterns := c.request.Adapt.DropKeep[entry.Name]; len(patterns) > 0 {
				g.dropped = append(g.dropped, git.Private{Path: folder, Patterns: patterns})
			}
			if want, wanted := wantIn(g.here, dir, entry, chosen.of(entry.Name), ""); wanted && len(want.Keep) > 0 {
				g.kept = append(g.kept, git.Private{Path: folder, Patterns: want.Keep})
			}
		}
	}
	for _, folder := range out.folders.Outcomes() {
		if folder.Written {
			files, _ := c.trees.Entries(installed[folder.Name])
			g.shipped[filepath.Join(folder.Dir, string(folder.Name))] = unkept(files, chosen.of(folder.Name).Keep)
		}
	}
	return g
}

// unkept returns the paths of the shipped files that a clone must have.
func unkept(files []skill.Entry, keep []string) (paths []string) {
	// The plan has failed over patterns that cannot be read.
	patterns, _ := ignore.ParseKeep(keep)
	unkeepable, _ := target.Unkeepable(keep, files)
	for _, file := range files {
		if !patterns.Covers(file.Path, false) || slices.Contains(unkeepable, file.Path) {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// run follows the writing of the folders, since a skill may ship a .gitignore. It
// stops nothing: a sandbox may have a .git that cannot be written.
func (g commitGuard) run(ctx context.Context) (warnings []Warning) {
	for _, private := range g.dropped {
		// A line that stays behind lets no file out.
		_ = git.Unignore(ctx, g.environ, private)
	}
	for _, private := range g.kept {
		if err := git.Ignore(ctx, g.environ, private, g.orElse); err != nil {
			warnings = append(warnings, Warning{
				Skill: skill.Name(filepath.Base(private.Path)), Kind: WarnNotIgnored, Subject: strings.Join(private.Lines(), "\n"),
				Message: fmt.Sprintf("git cannot be made to ignore its kept files, so a commit may take them: %v", err),
			})
		}
	}
	// Where git cannot answer it cannot commit either, and doctor says why.
	partial, _ := git.PartlyIgnored(ctx, g.environ, g.shipped)
	for _, folder := range slices.Sorted(maps.Keys(partial)) {
		warnings = append(warnings, Warning{
			Skill: skill.Name(filepath.Base(folder)), Kind: WarnPartlyIgnored, Subject: folder + "\n" + strings.Join(partial[folder], "\n"),
			Message: fmt.Sprintf("git ignores a part of %s, so a clone gets it without %s", g.here.shown(folder), strings.Join(partial[folder], ", ")),
		})
	}
	return warnings
}
