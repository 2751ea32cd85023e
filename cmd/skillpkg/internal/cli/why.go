package cli

import (
	"context"

	"github.com/spf13/cobra"

	"skillpkg/cmd/skillpkg/internal/inventory"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
)

func (a *app) whyCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "why NAME", Short: "Show who needs a skill",
		Long:    "Follows the requirements on a skill back to the manifest, each as written.",
		Example: "  skillpkg why ocr",
		Args:    takes(1, 1), ValidArgsFunction: a.completeSkills,
		RunE: a.inProject(func(_ context.Context, project *openProject, args []string) error {
			names, err := parseNames(args)
			if err != nil {
				return err
			}
			if _, err := project.Entry(names[0]); err != nil {
				return err
			}
			lock := project.Locked()
			return a.printWhy(lock, labelled(lock, names[0]), inventory.Up(inventory.Edges(project.Manifest, lock), names[0]))
		}),
	}
	a.globalFlag(command)
	return command
}

func (a *app) printWhy(lock *lockfile.Lock, heading string, lines []inventory.Line) error {
	if a.json {
		edges := make([]inventory.Edge, len(lines))
		for i, line := range lines {
			edges[i] = line.Edge
		}
		return printArray(a.console, edges)
	}
	a.console.printf("%s", heading)
	for _, line := range lines {
		who := lockfile.ManifestName
		if line.Depth++; line.By != "" {
			who = labelled(lock, line.By)
		}
		a.printLine(line, who+" requires "+line.As)
	}
	if len(lines) == 0 {
		a.hint(report.Run[string]("nothing requires it any more, so", "install").Then(" removes it"))
	}
	return nil
}
