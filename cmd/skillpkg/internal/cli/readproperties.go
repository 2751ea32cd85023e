package cli

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"skillpkg/internal/authoring"
	"skillpkg/skill"
)

func (a *app) readPropertiesCommand() *cobra.Command {
	var level strictness
	command := &cobra.Command{
		Use: "read-properties PATH", Short: "Print a skill's front matter as JSON",
		Long: `Prints the JSON that the specification's reference library prints, or an array
of such objects where the path holds several skills.` + pathHelp,
		Example: "  skillpkg read-properties skills/pdf",
		Args:    takes(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			skills, err := authoring.Describe(args, level.or(skill.Lenient))
			if err != nil {
				return err
			}
			if len(skills) == 1 {
				a.console.writeJSON(string(skills[0].Properties()))
				return nil
			}
			objects := make([]json.RawMessage, len(skills))
			for i, described := range skills {
				objects[i] = described.Properties()
			}
			return printArray(a.console, objects)
		},
	}
	level.declareStrict(command)
	return command
}
