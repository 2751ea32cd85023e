package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"skillpkg/internal/report"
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

// changing are the commands among the fixes that write the manifest, the lock or a patch.
var changing = []string{"install", "update", "remove", "lock", "patch", "keep", "disable", "enable", "trust"}

// withoutDetours drops the fixes that would themselves become the last change,
// since the next undo would then undo the fix.
func (a *app) withoutDetours(fixes []report.Fix) []report.Fix {
	fixes = a.fitted(fixes)
	direct := slices.DeleteFunc(slices.Clone(fixes), func(fix report.Fix) bool {
		changes := len(fix.Command) > 0 && slices.Contains(changing, fix.Command[0])
		onlyResets := changes && fix.Command[0] == "install" && slices.Contains(fix.Flags, "--force")
		isElsewhere := fix.Global && !a.options.Global
		return changes && !onlyResets && !isElsewhere
	})
	if len(direct) == 0 && len(fixes) > 0 {
		return advice("undo has no way past this, since a command that mends it would be what is undone next: go back with version control")
	}
	return direct
}
