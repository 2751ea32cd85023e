package cli

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"skillpkg/skill"
)

func (a *app) keepCommand() *cobra.Command {
	s := &syncer{app: a}
	var drop bool
	command := &cobra.Command{
		Use: "keep NAME PATTERN...", Short: "Declare the files of a skill that belong to each machine",
		Long: `Names a skill's data and your own settings, as .gitignore would from the skill's
folder. Such files are no edits, stay in place through updates, and are never
hashed, shown or exported. A shipped file that matches is written only where it
is absent. "remove" saves them in an archive.

SKILL.md, the scripts that a skill ships, and files that git tracks cannot be
kept.`,
		Example: `  skillpkg keep notes data/ .env
  skillpkg keep notes .env --drop`,
		Args: takes(2, unlimited), ValidArgsFunction: a.completeSkills,
		RunE: a.inProject(func(ctx context.Context, project *openProject, args []string) error {
			names, err := parseNames(args[:1])
			if err != nil {
				return err
			}
			patterns, err := parsePatterns(project, names[0], args[1:])
			if err != nil {
				return err
			}
			if drop {
				s.request.Adapt.DropKeep = map[skill.Name][]string{names[0]: patterns}
			} else {
				s.request.Adapt.Keep = map[skill.Name][]string{names[0]: patterns}
			}
			return s.sync(ctx, project)
		}),
	}
	command.Flags().BoolVar(&drop, "drop", false, "take these patterns away again")
	s.declare(command)
	return command
}

// parsePatterns also takes what a shell completes: ./data, and a path that leads
// into one of the skill's folders.
func parsePatterns(project *openProject, name skill.Name, args []string) (patterns []string, _ error) {
	// A fault in the directories is reported by the change itself.
	dirs, _ := project.Dirs()
	for _, arg := range args {
		if strings.TrimSpace(arg) == "" || strings.ContainsFunc(arg, unicode.IsControl) {
			return nil, misuse("%q is no pattern: write one such as data/ or .env", arg)
		}
		pattern := filepath.ToSlash(arg)
		for _, dir := range dirs {
			folder := filepath.Join(dir, string(name))
			for _, spelling := range []string{folder, shownPath(folder), "./" + shownPath(folder)} {
				if below, inside := strings.CutPrefix(pattern, filepath.ToSlash(spelling)+"/"); inside {
					pattern = "./" + below
				}
			}
		}
		if strings.HasPrefix(pattern, "./") {
			pattern = pattern[1:]
		}
		if !canMatch(pattern) {
			return nil, misuse("%q names no file in the skill: write a pattern as .gitignore would from its folder, such as data/ or .env", arg)
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

// canMatch is false for what .gitignore would take in silence, and never match.
func canMatch(pattern string) bool {
	_, malformed := path.Match(pattern, "")
	climbs := slices.Contains(strings.Split(pattern, "/"), "..")
	isComment := strings.HasPrefix(pattern, "#")
	return malformed == nil && !climbs && !isComment && pattern != "/" && pattern != "."
}
