package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"skillpkg/install"
)

func (a *app) auditCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "audit", Short: "Ask what has become of the locked versions",
		Long: `Asks each source whether the locked version was yanked or deprecated, or its
tag was moved, and scans it by today's rules. It exits with 3 on a yanked
version, a moved tag, a status that does not count, or a blocking finding.`,
		Example: "  skillpkg audit",
		Args:    takes(0, 0),
		RunE: a.inProject(func(ctx context.Context, project *install.Project, _ []string) error {
			a.console.progress("Asking the sources", 0, 0)
			notices, err := project.Audit(ctx)
			if err != nil && len(notices) == 0 {
				return err
			}
			if slices.ContainsFunc(notices, func(notice install.Notice) bool { return notice.Fails }) {
				err = errors.Join(err, exitError(exitRefused))
			}
			if a.json {
				return errors.Join(err, printArray(a.console, notices))
			}
			for _, notice := range notices {
				a.console.printf("%s  %s: %s", map[bool]string{true: "fail", false: "note"}[notice.Fails], notice.Name, notice.Message)
			}
			if err == nil {
				a.console.summaryf("No version is yanked, no tag has moved, and the scan blocks nothing.")
			}
			return err
		}),
	}
	a.globalFlag(command)
	return command
}
