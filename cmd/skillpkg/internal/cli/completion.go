package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"skillpkg/internal/agent"
)

func (a *app) completionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "completion bash|zsh|fish|powershell", Short: "Print a shell's completion script",
		Long:      "Prints a script that completes commands, flags, skill names and agents.",
		Example:   "  source <(skillpkg completion bash)",
		ValidArgs: []string{"bash", "zsh", "fish", "powershell"}, Args: cobra.MatchAll(takes(1, 1), cobra.OnlyValidArgs),
		RunE: func(command *cobra.Command, args []string) error {
			switch root := command.Root(); args[0] {
			case "bash":
				return root.GenBashCompletionV2(a.Stdout, true)
			case "zsh":
				return root.GenZshCompletion(a.Stdout)
			case "fish":
				return root.GenFishCompletion(a.Stdout, true)
			default:
				return root.GenPowerShellCompletionWithDesc(a.Stdout)
			}
		},
	}
}

// completeFlags is called only where a shell asks, since cobra keeps each function,
// and with it the whole tree of commands, for as long as the process lives.
func completeFlags(root *cobra.Command) {
	functions := map[string]cobra.CompletionFunc{
		"agent": completeAgents,
		"for":   completeAgents,
		"bump":  cobra.FixedCompletions(bumps(), cobra.ShellCompDirectiveNoFileComp),
	}
	for _, command := range root.Commands() {
		for flag, function := range functions {
			// This fails for a command without that flag.
			_ = command.RegisterFlagCompletionFunc(flag, function)
		}
	}
}

// completeSkills offers the locked names. Where it cannot tell, it offers none.
func (a *app) completeSkills(command *cobra.Command, args []string, typed string) (names []string, _ cobra.ShellCompDirective) {
	if len(args) > 0 && !strings.Contains(command.Use, "NAME...") || a.enterWorkDir() != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	if project, err := a.open(); err == nil {
		for _, name := range project.lockedNames() {
			if strings.HasPrefix(name, typed) && !slices.Contains(args, name) {
				names = append(names, name)
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func completeCommands(help *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	for _, command := range help.Root().Commands() {
		names = append(names, cobra.CompletionWithDesc(command.Name(), command.Short))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// completeAgents completes the last id of a list.
func completeAgents(_ *cobra.Command, _ []string, typed string) (ids []string, _ cobra.ShellCompDirective) {
	before := typed[:strings.LastIndex(typed, ",")+1]
	for _, known := range agent.Table() {
		if strings.HasPrefix(before+known.ID, typed) {
			ids = append(ids, cobra.CompletionWithDesc(before+known.ID, known.Name))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
