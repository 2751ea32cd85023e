package cli

import (
	"context"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"skillpkg/cmd/skillpkg/internal/typed"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

type registryJSON struct {
	Name   string          `json:"name"`
	Source skill.Namespace `json:"source"`
	// Global is set for one of the user's own manifest.
	Global bool `json:"global"`
}

func (a *app) registryCommand() *cobra.Command {
	var asDefault bool
	command := &cobra.Command{
		Use: "registry [list | add NAME SOURCE | remove NAME]", Short: "Name the places that short references go to",
		Long: `Edits [registries] in the manifest. A source is a registry's namespace, a git
repository or a site. NAME/pdf then stands for its skill pdf, and "search" looks
there. With --default, a bare pdf does too. Nobody is contacted.`,
		Example: `  skillpkg registry add default github:anthropics/skills
  skillpkg registry add acme ghcr.io/acme/skills -g
  skillpkg registry list`,
		ValidArgs: []string{"list", "add", "remove"}, Args: takes(0, 3),
		RunE: a.inProject(func(ctx context.Context, project *openProject, args []string) error {
			verb := append(args, "list")[0]
			switch {
			case verb == "add" && len(args) == 3:
				return a.addRegistry(ctx, project, args[1], args[2], asDefault)
			case asDefault:
				return misuse("--default goes with skillpkg registry add NAME SOURCE")
			case verb == "remove" && len(args) == 2:
				return a.removeRegistry(ctx, project, args[1])
			case verb == "list" && len(args) <= 1:
				return a.listRegistries(project)
			}
			return misuse("write skillpkg registry list, add NAME SOURCE, or remove NAME")
		}),
	}
	command.Flags().BoolVar(&asDefault, "default", false, "also send bare names there")
	a.globalFlag(command)
	return command
}

func (a *app) addRegistry(ctx context.Context, project *openProject, name, source string, asDefault bool) error {
	// A source means here what it means to install.
	if reading, err := typed.Parse(source, typed.Surroundings{}); err == nil && (reading.Guessed || reading.Ref.Source.Kind() == skill.Site) {
		source = reading.Ref.Target()
	}
	namespace, err := project.AddRegistry(ctx, name, source, asDefault)
	switch err := project.reread(err); {
	case err != nil:
		return err
	case a.json:
		return a.listRegistries(project)
	case asDefault || name == lockfile.DefaultRegistry:
		a.console.summaryf("added    %s: %s, which now serves bare names", name, namespace)
	default:
		a.console.summaryf("added    %s: %s, whose skills are %s/NAME", name, namespace, name)
	}
	return nil
}

func (a *app) removeRegistry(ctx context.Context, project *openProject, name string) error {
	if err := project.reread(project.RemoveRegistry(ctx, name)); err != nil {
		return err
	}
	if a.json {
		return a.listRegistries(project)
	}
	a.console.summaryf("removed  %s", name)
	return nil
}

func (a *app) listRegistries(project *openProject) error {
	var items []registryJSON
	rows := [][]string{{"NAME", "SET IN", "SOURCE"}}
	add := func(registries map[string]skill.Namespace, global bool) {
		for _, name := range slices.Sorted(maps.Keys(registries)) {
			where := "this project"
			if global {
				where = "your own manifest"
			}
			items = append(items, registryJSON{name, registries[name], global})
			rows = append(rows, []string{name, where, string(registries[name])})
		}
	}
	add(project.Manifest.Registries, project.IsGlobal())
	if !project.IsGlobal() {
		add(project.User.Registries, true)
	}
	return printRows(a, items, rows, "No registry has a name.")
}
