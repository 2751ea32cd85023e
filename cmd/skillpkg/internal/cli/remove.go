package cli

import (
	"context"

	"github.com/spf13/cobra"
)

func (a *app) removeCommand() *cobra.Command {
	s := &syncer{app: a}
	command := &cobra.Command{
		Use: "remove NAME...", Aliases: []string{"uninstall", "rm"}, Short: "Remove skills, and what only they needed",
		Long: `Takes skills out of the manifest, the lock and the directories, together with
the dependencies that nothing needs any more. A folder with local edits stays
unless --force is given.`,
		Example: "  skillpkg remove pdf",
		Args:    takes(1, unlimited), ValidArgsFunction: a.completeSkills,
		RunE: a.inProject(func(ctx context.Context, project *openProject, args []string) (err error) {
			if s.request.Remove, err = parseNames(args); err != nil {
				return err
			}
			return s.sync(ctx, project)
		}),
	}
	s.declare(command)
	s.forceFlag(command)
	return command
}
