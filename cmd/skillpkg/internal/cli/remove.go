package cli

import (
	"context"
	"maps"
	"slices"

	"skillpkg/cmd/skillpkg/internal/menu"
	"skillpkg/skill"

	"github.com/spf13/cobra"
)

func (a *app) removeCommand() *cobra.Command {
	s := &syncer{app: a}
	var all bool
	command := &cobra.Command{
		Use: "remove [NAME...]", Aliases: []string{"uninstall", "rm"}, Short: "Remove skills, and what only they needed",
		Long: `Takes skills out of the manifest, the lock and the directories, together with
the dependencies that nothing needs any more. A folder with local edits stays
unless --force is given. With no name, a terminal offers the list.` + groupHelp,
		Example: `  skillpkg remove pdf
  skillpkg remove acme/skills
  skillpkg remove --all`,
		ValidArgsFunction: a.completeSkills,
		RunE: a.inProject(func(ctx context.Context, project *openProject, args []string) (err error) {
			if s.request.Remove, err = s.toRemove(ctx, project, args, all); err != nil {
				return err
			}
			return s.sync(ctx, project)
		}),
	}
	command.Flags().BoolVar(&all, "all", false, "remove every skill and plugin")
	s.declare(command)
	s.forceFlag(command)
	return command
}

// toRemove lets a group take only what the manifest lists. Dependencies go by themselves.
func (s *syncer) toRemove(ctx context.Context, project *openProject, args []string, all bool) ([]skill.Name, error) {
	listed := slices.Sorted(maps.Keys(project.Roots))
	switch {
	case all && len(args) > 0:
		return nil, misuse("--all removes every skill, and takes no names")
	case len(args) > 0:
		return project.groupAmong(listed, args)
	case all:
		return listed, nil
	case !s.canPick():
		return nil, misuse("name the skills to remove, or pass --all")
	case len(listed) == 0:
		return nil, nil
	}
	var rows []menu.Row
	for _, name := range listed {
		rows = append(rows, menu.Row{Name: string(name), Description: project.Roots[name].Target()})
	}
	chosen, err := s.pick(ctx, "Remove which skills?", rows)
	var names []skill.Name
	for _, at := range chosen {
		names = append(names, listed[at])
	}
	return names, err
}
