package cli

import (
	"context"

	"github.com/spf13/cobra"

	"skillpkg/cmd/skillpkg/internal/inventory"
	"skillpkg/cmd/skillpkg/internal/review"
	"skillpkg/cmd/skillpkg/internal/script"
	"skillpkg/internal/report"
)

func (a *app) showCommand() *cobra.Command {
	var raw bool
	command := &cobra.Command{
		Use: "show NAME [FILE]", Short: "Print a skill's instructions, or one of its files",
		Long: `Prints the instructions of an installed skill, without their front matter, or a
file of it. It follows no path or link out of the skill, and prints no kept
file.`,
		Example: `  skillpkg show pdf
  skillpkg show pdf references/forms.md`,
		Args: takes(1, 2), ValidArgsFunction: a.completeSkills,
		RunE: a.inProject(func(ctx context.Context, project *openProject, args []string) error {
			place, err := a.find(ctx, project, args[0])
			if err != nil {
				return err
			}
			data, err := readShown(place, args[1:])
			switch {
			case err != nil:
				return err
			case raw:
				return a.console.raw(data)
			case !review.IsText(data):
				return report.Failure(report.Other, args[len(args)-1]+" is not UTF-8 text", report.Pass("", "--raw").Then(" for its bytes"))
			case a.json:
				return printObject(a, showJSON{args[0], place.Dir, string(data)})
			default:
				a.console.data(string(data))
			}
			return nil
		}),
	}
	command.Flags().BoolVar(&raw, "raw", false, "print the bytes, with control characters as they are")
	a.globalFlag(command)
	return command
}

// readShown returns the named file of a skill, or else its instructions.
func readShown(place inventory.Place, files []string) ([]byte, error) {
	if len(files) == 0 {
		return script.Instructions(place.Dir)
	}
	path, err := script.Locate(place.Dir, files[0])
	if err != nil {
		return nil, err
	}
	if err := place.CheckNotKept(path); err != nil {
		return nil, err
	}
	return script.Read(place.Dir, files[0])
}

type showJSON struct {
	Name string `json:"name"`
	Dir  string `json:"dir"`
	Text string `json:"text"`
}

func (a *app) find(ctx context.Context, project *openProject, name string) (inventory.Place, error) {
	names, err := parseNames([]string{name})
	if err != nil {
		return inventory.Place{}, err
	}
	installed, err := a.inventory(project)
	if err != nil {
		return inventory.Place{}, err
	}
	return installed.Find(ctx, names[0])
}
