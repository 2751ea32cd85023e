package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"skillpkg/install"
)

func (a *app) outdatedCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "outdated", Short: "Show the skills that have newer versions",
		Long: `Shows each skill's locked version, the newest in its range (wanted), and the
newest of all (latest). It changes nothing.`,
		Example: "  skillpkg outdated",
		Args:    takes(0, 0),
		RunE: a.inProject(func(ctx context.Context, project *install.Project, _ []string) error {
			a.console.progress("Asking the sources", 0, 0)
			skills, err := project.Outdated(ctx)
			rows := [][]string{{"NAME", "CURRENT", "WANTED", "LATEST"}}
			for _, s := range skills {
				if s.Yanked {
					s.Current += " (yanked)"
				} else if s.Deprecated {
					s.Current += " (deprecated)"
				}
				rows = append(rows, []string{string(s.Name), s.Current, cmp.Or(s.Wanted, "none"), cmp.Or(s.Latest, "none")})
			}
			// After a failure, an empty list would read as "up to date".
			if err != nil && len(skills) == 0 {
				return err
			}
			return errors.Join(printRows(a, skills, rows, "Every skill is up to date."), err)
		}),
	}
	a.globalFlag(command)
	return command
}
