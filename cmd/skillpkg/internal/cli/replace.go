package cli

import (
	"context"

	"github.com/spf13/cobra"

	"skillpkg/install"
)

func (s *syncer) carryFlag(command *cobra.Command) {
	command.Flags().Var(namesFlag(&s.request.CarryKept), "carry-kept", "give the kept files of the skill with this `NAME` to its new source")
}

// syncMoving is sync for a request that may change a skill's source. A person at
// the terminal is asked whether the new one gets the kept files.
func (s *syncer) syncMoving(ctx context.Context, project *openProject) error {
	if !s.canAsk() || s.json || s.dryRun {
		return s.sync(ctx, project)
	}
	return s.carryOut(ctx, func(ctx context.Context, request install.Request) (*install.Plan, error) {
		// A failure is left to Sync, which also hands over a conflict.
		if plan, err := project.Plan(ctx, request); err == nil {
			for _, change := range plan.Changes {
				question := string(change.Name) + " has kept files, which may hold your keys. Give them to its new source, and not archive them?"
				if change.KeptArchived && s.confirm(ctx, question) {
					request.CarryKept = append(request.CarryKept, change.Name)
				}
			}
		}
		return project.Sync(ctx, request)
	})
}
