package cli

import (
	"context"

	"github.com/spf13/cobra"

	"skillpkg/skill"
)

func (a *app) disableCommand() *cobra.Command {
	s := &syncer{app: a}
	return s.switching(&s.request.Adapt.Disable, &cobra.Command{
		Use: "disable NAME...", Short: "Take skills out of the directories, and leave them locked",
		Long: `Agents no longer see a disabled skill. It stays in the manifest and the lock,
and its edits and kept files come back with "enable". A collection's member can
be disabled by itself, and disabling a collection disables its members.`,
		Example: `  skillpkg disable pdf
  skillpkg disable pdf --local`,
	})
}

func (a *app) enableCommand() *cobra.Command {
	s := &syncer{app: a}
	command := s.switching(&s.request.Adapt.Enable, &cobra.Command{
		Use: "enable NAME...", Short: "Bring disabled skills back",
		Long: `Puts disabled skills back into the directories, with their edits and kept files.
With --local, it does so for you even where the project has disabled them.`,
		Example: "  skillpkg enable pdf",
	})
	s.carryFlag(command)
	return command
}

// switching completes a command that puts the names it is given into names.
func (s *syncer) switching(names *[]skill.Name, command *cobra.Command) *cobra.Command {
	command.Long += groupHelp
	command.Args = takes(1, unlimited)
	command.ValidArgsFunction = s.completeSkills
	command.RunE = s.inProject(func(ctx context.Context, project *openProject, args []string) (err error) {
		if *names, err = project.group(args); err != nil {
			return err
		}
		return s.sync(ctx, project)
	})
	s.declare(command)
	s.forceFlag(command)
	s.localFlag(command, "make it your own choice, in skillpkg.local.toml, which git ignores")
	return command
}

func (s *syncer) localFlag(command *cobra.Command, usage string) {
	command.Flags().BoolVar(&s.request.Adapt.Local, "local", false, usage)
	command.MarkFlagsMutuallyExclusive("local", "global")
}
