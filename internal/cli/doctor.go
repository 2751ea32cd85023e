package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"skillpkg/install"
	"skillpkg/internal/doctor"
)

func (a *app) doctorCommand() *cobra.Command {
	var budget uint
	command := &cobra.Command{
		Use: "doctor", Short: "Find what keeps skills from working",
		Long: `Looks for drift from the lock, shadowed and duplicate names, skills that a host
cannot load, missing programs and variables, CRLF from git, and descriptions
that pass their budget. Each problem comes with a fix, and any makes it exit
with 1.`,
		Example: "  skillpkg doctor --budget 5000",
		Args:    takes(0, 0),
		RunE: a.inProject(func(ctx context.Context, project *install.Project, _ []string) error {
			inventory, err := a.inventory(project)
			if err != nil {
				return err
			}
			problems := doctor.Examine(ctx, inventory, int(budget))
			for i := range problems {
				problems[i].Fix, err = a.console.scoped(problems[i].Fix), exitError(exitFailure)
			}
			if a.json {
				return errors.Join(err, printArray(a.console, problems))
			}
			for _, problem := range problems {
				a.console.printf("%s\n  fix: %s", about(problem.Skill, problem.Message), problem.Fix)
			}
			a.console.summaryf("Found %s.", count(len(problems), "problem"))
			return err
		}),
	}
	command.Flags().UintVar(&budget, "budget", 0, "allow `N` characters of descriptions (default: the manifest's description-budget, or 8000)")
	a.globalFlag(command)
	return command
}
