package cli

import (
	"context"

	"github.com/spf13/cobra"

	"skillpkg/install"
	"skillpkg/install/query"
)

func (a *app) lockCommand() *cobra.Command {
	s := &syncer{app: a, request: install.Request{LockOnly: true}}
	var check bool
	command := &cobra.Command{
		Use: "lock", Short: "Write the lock, and leave the directories alone",
		Long: `Resolves the manifest into skillpkg.lock, with every check that an install
makes. Locked versions stay unless they must move.`,
		Example: `  skillpkg lock
  skillpkg lock --check`,
		Args: takes(0, 0),
		RunE: a.inProject(func(ctx context.Context, project *openProject, _ []string) error {
			if !check {
				return s.sync(ctx, project)
			}
			lock, err := project.CheckLock(ctx)
			if err != nil {
				return err
			}
			// Other commands do without the lock of a project that has no skill, but a locked install does not.
			if !project.HasLock() {
				return query.ErrNoLock
			}
			return s.printPlan(&install.Plan{Lock: lock})
		}),
	}
	command.Flags().BoolVar(&check, "check", false, "fail if the lock is missing or stale; this needs no network")
	s.declare(command)
	return command
}
