package cli

import (
	"github.com/spf13/cobra"

	"skillpkg/internal/authoring"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

func (a *app) newCommand() *cobra.Command {
	var description, from string
	command := &cobra.Command{
		Use: "new NAME", Short: "Start a skill",
		Long: `Makes a folder with a SKILL.md that passes "validate --strict". NAME may be a
path, whose last element names the skill. With --from it writes the SKILL.md
that a folder in QwenPaw's config.json layout lacks.`,
		Example: `  skillpkg new skills/pdf --description "Reads and fills PDF forms."
  skillpkg new --from weather`,
		Args: takes(0, 1),
		RunE: func(_ *cobra.Command, args []string) (err error) {
			var path string
			switch {
			case (from == "") == (len(args) == 0):
				err = misuse("write skillpkg new NAME, or skillpkg new --from DIR")
			case from == "":
				path, err = authoring.New(args[0], description)
			default:
				path, err = authoring.FromConfig(from)
			}
			if err != nil {
				return err
			}
			// A name that the folder cannot have is the author's to settle.
			if results, _ := authoring.Validate([]string{path}, skill.Standard); len(results) == 1 {
				for _, problem := range results[0].Problems {
					a.warn(report.Warning(report.Validation, "", problem.String()))
				}
			}
			return a.printWritten(path)
		},
	}
	command.Flags().StringVar(&description, "description", "", "the `TEXT` that tells an agent when to use it")
	command.Flags().StringVar(&from, "from", "", "describe the skill in `DIR` from its config.json")
	command.MarkFlagsMutuallyExclusive("description", "from")
	return command
}
