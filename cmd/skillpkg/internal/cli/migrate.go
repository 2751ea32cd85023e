package cli

import (
	"context"

	"github.com/spf13/cobra"

	"skillpkg/install"
)

func (a *app) migrateCommand() *cobra.Command {
	s := &syncer{app: a}
	command := &cobra.Command{
		Use: "migrate", Short: "Take over the skills that another tool installed",
		Long: `Turns skills-lock.json, skills.json with its lock, apm.yml, toolhive.lock.yaml
and the tracking keys of "gh skill" into a manifest and a lock. With -g it reads
~/.agents/.skill-lock.json. It locks the commit that has the recorded files,
changes neither the other tool's files nor any skill's folder, and lists what it
could not carry over. The next "install" keeps local edits. It also takes the
plugins that the settings of Claude Code and Copilot enable.`,
		Example: `  skillpkg migrate --dry-run
  skillpkg migrate`,
		Args: takes(0, 0),
		RunE: a.inProject(func(ctx context.Context, project *openProject, _ []string) error {
			return s.carryOut(ctx, func(ctx context.Context, request install.Request) (*install.Plan, error) {
				return project.Migrate(ctx, request, s.dryRun)
			})
		}),
	}
	dryRunFlag(command, &s.dryRun)
	consentFlags(command, &s.request)
	s.skipFlags(command)
	s.globalFlag(command)
	return command
}
