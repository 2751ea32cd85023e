package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"skillpkg/install"
	"skillpkg/skill"
)

func (a *app) updateCommand() *cobra.Command {
	s := &syncer{app: a}
	var summary summaryFile
	command := &cobra.Command{
		Use: "update [NAME...]", Aliases: []string{"upgrade"}, Short: "Move skills to the newest version in their range",
		Long: `Moves the named skills, or all of them, to the newest version in range, and
shows what each can do that it could not before. A skill from git follows its
branch, and one from a folder or a site is read again. It also names the
skills that a repository has gained.` + groupHelp,
		Example: `  skillpkg update --dry-run
  skillpkg update pdf --latest
  skillpkg update --keep-going --summary pull-request.md`,
		ValidArgsFunction: a.completeSkills,
		RunE: a.inProject(func(ctx context.Context, project *openProject, args []string) (err error) {
			if s.request.Update, err = project.group(args); err != nil {
				return err
			}
			s.request.UpdateAll = len(args) == 0
			if err := summary.check(); err != nil {
				return err
			}
			s.done = func(plan *install.Plan) error {
				isUpdated := func(name skill.Name) bool { return len(args) == 0 || slices.Contains(s.request.Update, name) }
				// The update is done, and this is only news. The project's view is still the earlier one.
				_ = a.noteGains(ctx, project, func(name skill.Name) bool { return isUpdated(name) && !slices.Contains(s.request.Exclude, name) })
				return summary.write(ctx, project, plan)
			}
			return s.sync(ctx, project)
		}),
	}
	command.Flags().BoolVar(&s.request.Latest, "latest", false, "also move the range, to the newest release")
	summary.declare(command)
	s.declare(command)
	s.forceFlag(command)
	s.skipFlags(command)
	return command
}
