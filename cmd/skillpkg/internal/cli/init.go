package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"skillpkg/install"
)

func (a *app) initCommand() *cobra.Command {
	var request install.Request
	command := &cobra.Command{
		Use: "init [DIR]", Short: "Start a manifest",
		Long: `Writes skillpkg.toml with the agents that are named, or else those that are
detected. An existing manifest keeps all that it has. The first "install" does
the same, so this is optional.`,
		Example: "  skillpkg init --agent claude-code,codex --registry ghcr.io/acme/skills",
		Args:    takes(0, 1),
		RunE: func(command *cobra.Command, args []string) error {
			project, err := a.open(func(options *install.Options) { options.Dir, options.Here = strings.Join(args, ""), true })
			if err != nil {
				return err
			}
			if err := project.reread(project.Init(command.Context(), request)); err != nil {
				return err
			}
			dirs, err := project.Dirs()
			if err != nil {
				return err
			}
			if a.json {
				return printObject(a, initJSON{project.ManifestPath(), append([]string{}, project.Manifest.Agents...), dirs})
			}
			for i, dir := range dirs {
				dirs[i] = shownPath(dir)
			}
			a.console.summaryf("%s is ready. Skills go to %s", shownPath(project.ManifestPath()), strings.Join(dirs, ", "))
			return nil
		},
	}
	a.globalFlag(command)
	a.registryFlag(command)
	targetFlags(command, &request)
	return command
}

type initJSON struct {
	Manifest string   `json:"manifest"`
	Agents   []string `json:"agents"`
	Dirs     []string `json:"dirs"`
}
