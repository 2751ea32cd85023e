package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"skillpkg/install"
	"skillpkg/internal/agent"
)

// A viewer holds the flags that say through whose eyes to look.
type viewer struct {
	agent.View
	command *cobra.Command
}

func (v *viewer) declare(command *cobra.Command) {
	v.command = command
	flags := command.Flags()
	flags.StringSliceVar(&v.Agents, "agent", nil, "look as the agent `A` does")
	flags.StringVar(&v.Workspace, "workspace", "", "the `ID` of an AstrBot conversation or a QwenPaw agent")
	flags.StringVar(&v.Channel, "channel", "", "look as QwenPaw does on this `CHANNEL`")
	flags.StringSliceVar(&v.Only, "only", nil, "apply a persona's list of skills, as `A,B`")
	_ = command.RegisterFlagCompletionFunc("agent", completeAgents)
}

func (v *viewer) isAsked() bool {
	return slices.ContainsFunc([]string{"agent", "workspace", "channel", "only"}, v.command.Flags().Changed)
}

func (a *app) visible(project *install.Project, v *viewer) ([]agent.Seen, error) {
	inventory, err := a.inventory(project)
	if err != nil {
		return nil, err
	}
	v.OnlySet = v.command.Flags().Changed("only")
	return inventory.Visible(v.View)
}
