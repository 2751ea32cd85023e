package cli

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"skillpkg/install"
	"skillpkg/internal/agent"
)

type agentJSON struct {
	ID         string `json:"id"`
	Name       string `json:"name"`
	ProjectDir string `json:"project_dir"`
	UserDir    string `json:"user_dir"`
	Detected   bool   `json:"detected"`
}

func (a *app) agentsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "agents", Short: "List the agents that skillpkg can serve",
		Long: `Lists each agent's id, whether this project or machine shows a sign of it, and
where its skills go in a project and with -g.`,
		Example: "  skillpkg agents",
		Args:    takes(0, 0),
		RunE: a.inProject(func(_ context.Context, project *install.Project, _ []string) error {
			env := a.agentEnv()
			items, rows := []agentJSON{}, [][]string{{"AGENT", "FOUND", "IN A PROJECT", "WITH -g"}}
			for _, known := range agent.Table() {
				item := agentJSON{known.ID, known.Name, known.ProjectDir, known.UserDir(env), known.Present(env, project.Dir())}
				userDir := cmp.Or(item.UserDir, "none")
				if below, err := filepath.Rel(env.Home, userDir); err == nil && filepath.IsLocal(below) {
					userDir = filepath.Join("~", below)
				}
				items, rows = append(items, item), append(rows, []string{item.ID, map[bool]string{true: "yes"}[item.Detected], item.ProjectDir, userDir})
			}
			return printRows(a, items, rows, "")
		}),
	}
}
