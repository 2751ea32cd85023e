package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"skillpkg/install"
	"skillpkg/internal/search"
)

func (a *app) searchCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "search [TEXT...]", Short: "Find skills in the configured registries",
		Long: `Lists the skills whose name and description hold every word, in the default
registry and the named ones. The list is unverified advice: "info" checks a
skill, and "install" refuses one that does not pass.`,
		Example: "  skillpkg search pdf --registry ghcr.io/acme/skills",
		RunE: a.inProject(func(ctx context.Context, project *install.Project, args []string) error {
			namespaces, err := project.Namespaces()
			if err != nil {
				return err
			}
			a.console.progress("Searching", 0, 0)
			hits, err := search.Find(ctx, project.Registry(), namespaces, strings.Join(args, " "))
			if err != nil && len(hits) == 0 {
				return err
			}
			rows := [][]string{{"NAME", "VERSION", "DESCRIPTION"}}
			for _, hit := range hits {
				if len(namespaces) > 1 {
					hit.Name = string(hit.Source)
				}
				if hit.Deprecated {
					hit.Description = "(deprecated) " + hit.Description
				}
				rows = append(rows, []string{hit.Name, hit.Version.String(), hit.Description})
			}
			return errors.Join(printRows(a, hits, rows, "Nothing matches in "+strings.Join(texts(namespaces), ", ")), err)
		}),
	}
	a.registryFlag(command)
	return command
}
