package cli

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"skillpkg/internal/agent"
)

type agentJSON struct {
	ID         string `json:"id"`
	Name       string `json:"name"`
	ProjectDir string `json:"project_dir"`
	UserDir    string `json:"user_dir"`
	Detected   bool   `json:"detected"`
	// Tested is empty for an agent that has never been run.
	Tested string `json:"tested"`
}

func (a *app) agentsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "agents", Short: "List the agents that skillpkg can serve",
		Long: `Lists each agent's id, whether this project or machine shows a sign of it, where
its skills go in a project and with -g, and which version was run against
skillpkg's rules. Of an agent that was never run, only the folders are known.`,
		Example: "  skillpkg agents",
		Args:    takes(0, 0),
		RunE: a.inProject(func(_ context.Context, project *openProject, _ []string) error {
			env := project.Env.ForAgents()
			items, rows := []agentJSON{}, [][]string{{"AGENT", "FOUND", "IN A PROJECT", "WITH -g", "RUN AT"}}
			for _, known := range agent.Table() {
				item := agentJSON{known.ID, known.Name, known.ProjectDir, known.UserDir(env), known.Present(env, project.Dir), known.Tested}
				items, rows = append(items, item), append(rows, agentRow(item, env.Home))
			}
			return printRows(a, items, rows, "")
		}),
	}
}

func agentRow(item agentJSON, home string) []string {
	found := ""
	if item.Detected {
		found = "yes"
	}
	userDir := cmp.Or(item.UserDir, "none")
	if below, err := filepath.Rel(home, userDir); err == nil && filepath.IsLocal(below) {
		userDir = filepath.Join("~", below)
	}
	return []string{item.ID, found, item.ProjectDir, userDir, cmp.Or(item.Tested, "never run")}
}
