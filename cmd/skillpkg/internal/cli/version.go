package cli

import (
	"runtime/debug"

	"github.com/spf13/cobra"
)

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print skillpkg's version",
		Example: "  skillpkg version",
		Args:    takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			if a.json {
				return printObject(a, map[string]string{"version": a.version()})
			}
			a.console.printf("skillpkg %s", a.version())
			return nil
		},
	}
}

// version is the packager's, or else what the go command took from git.
func (a *app) version() string {
	if a.Version != "" {
		return a.Version
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}
