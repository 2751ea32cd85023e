package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"skillpkg/install/query"
	"skillpkg/internal/report"
)

func (a *app) outdatedCommand() *cobra.Command {
	var exitCode bool
	command := &cobra.Command{
		Use: "outdated [NAME...]", Short: "Show the skills that have newer versions",
		Long: `Shows each skill's locked version, the one that "update" would give (wanted),
and the newest of all (latest). It changes nothing.` + groupHelp,
		Example:           "  skillpkg outdated",
		ValidArgsFunction: a.completeSkills,
		RunE: a.inProject(func(ctx context.Context, project *openProject, args []string) error {
			isAsked, err := project.filter(args)
			if err != nil {
				return err
			}
			a.console.progress("Asking the sources", 0, 0)
			skills, err := project.Outdated(ctx)
			skills = slices.DeleteFunc(skills, func(s query.Outdated) bool { return !isAsked(s.Name) })
			err = errors.Join(slices.DeleteFunc(report.Split(err), func(failure error) bool {
				name := report.Of(failure).Skill
				return name != "" && !isAsked(name)
			})...)
			rows := [][]string{{"NAME", "CURRENT", "WANTED", "LATEST"}}
			for _, s := range skills {
				rows = append(rows, []string{string(s.Name), currentOf(s), cmp.Or(s.Wanted, "none"), cmp.Or(s.Latest, "none")})
			}
			// After a failure, an empty list would read as "up to date".
			if err != nil && len(skills) == 0 {
				return err
			}
			err = errors.Join(printRows(a, skills, rows, "Every skill is up to date."), err)
			a.noteOutdated(skills)
			if err == nil && !a.json {
				err = a.noteGains(ctx, project, isAsked)
			}
			if exitCode && len(skills) > 0 {
				return errors.Join(err, exitError(exitFailure))
			}
			return err
		}),
	}
	command.Flags().BoolVar(&exitCode, "exit-code", false, "exit with 1 if any skill is listed")
	a.globalFlag(command)
	return command
}

// currentOf gives the locked version, with what is special about it.
func currentOf(s query.Outdated) string {
	var marks []string
	for mark, applies := range map[string]bool{"yanked": s.Yanked, "deprecated": s.Deprecated && !s.Yanked, "gone": s.Gone, "patched": s.Patched} {
		if applies {
			marks = append(marks, mark)
		}
	}
	if len(marks) == 0 {
		return s.Current
	}
	slices.Sort(marks)
	return s.Current + " (" + strings.Join(marks, ", ") + ")"
}

// noteOutdated says what the table has no column for.
func (a *app) noteOutdated(skills []query.Outdated) {
	for _, s := range skills {
		if s.HeldBack != "" {
			a.console.note(fmt.Sprintf("%s %s is held back by min-age.", s.Name, s.HeldBack))
		}
		if s.Gone {
			a.warn(report.Of(s.Failure))
		}
	}
}
