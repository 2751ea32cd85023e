package cli

import (
	"context"

	"github.com/spf13/cobra"
)

func (a *app) undoCommand() *cobra.Command {
	s := &syncer{app: a}
	s.request.Undo = true
	command := &cobra.Command{
		Use: "undo", Short: "Go back to before the last change",
		Long: `Puts the manifest, the lock and the patches back as they were before the last
command that changed them, and installs that. It refuses if they were changed
since, and archives the patches and kept files that it takes away. A second
undo redoes.`,
		Example: `  skillpkg undo
  skillpkg undo --dry-run`,
		Args: takes(0, 0),
		RunE: a.inProject(func(ctx context.Context, project *openProject, _ []string) error {
			return s.syncMoving(ctx, project)
		}),
	}
	command.Flags().StringArrayVar(&s.request.Loosen, "loosen", nil, "let it loosen the trust rules for the namespace `NS`")
	s.declare(command)
	s.forceFlag(command)
	s.carryFlag(command)
	return command
}
