package cli

import (
	"os"
	"slices"

	"github.com/spf13/cobra"

	"skillpkg/cmd/skillpkg/internal/inventory"
	"skillpkg/internal/agent"
	"skillpkg/internal/confine"
	"skillpkg/internal/report"
)

// viewFlags say through whose eyes to look.
func viewFlags(command *cobra.Command, v *agent.View) {
	flags := command.Flags()
	flags.StringSliceVar(&v.Agents, "agent", nil, "look as the agent `A` does")
	flags.StringVar(&v.Workspace, "workspace", "", "the `ID` of an AstrBot conversation or a QwenPaw agent")
	flags.StringVar(&v.Channel, "channel", "", "look as QwenPaw does on this `CHANNEL`")
	flags.StringSliceVar(&v.Only, "only", nil, "apply a persona's list of skills, as `A,B`")
}

func (a *app) asksForView() bool { return a.wasGiven("--agent", "--workspace", "--channel", "--only") }

// visible looks as an agent does that is started in the working directory, and
// tells what the answer cannot show.
func (a *app) visible(inv *inventory.Inventory, v agent.View) ([]agent.Seen, error) {
	v.OnlySet = a.wasGiven("--only")
	if workDir, err := os.Getwd(); err == nil {
		v.StartDir = confine.Real(workDir)
	}
	sight, err := inv.Visible(v)
	a.printRemarks(sight.Notes)
	for _, s := range sight.Skills {
		for _, fix := range inventory.AgreeFixes(s.Err) {
			a.hint(report.Advice(about(s.Name, fix.Why)))
		}
	}
	return sight.Skills, err
}

func (a *app) printRemarks(notes []string) {
	for i, note := range notes {
		if !slices.Contains(notes[:i], note) {
			a.console.note("note: " + note)
		}
	}
}
