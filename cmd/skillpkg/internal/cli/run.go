package cli

import (
	"cmp"
	"context"
	"errors"
	"os/exec"

	"github.com/spf13/cobra"

	"skillpkg/cmd/skillpkg/internal/script"
	"skillpkg/internal/cache"
)

func (a *app) runCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "run NAME SCRIPT [-- ARG...]", Short: "Run a script of an installed skill",
		Long: `Runs a .py, .sh, .ps1, .bat, .cmd, .js, .mjs, .cjs or .ts file of a skill in the
current folder, with the skill's env defaults. A script with a PEP 723 header
goes through uv run --offline, if uv is installed. Missing packages are named
first. Output, signals and the exit code are the script's own. A locked skill
must still match its lock, with its patch if it has one; kept files may differ,
and are not run.

This is no sandbox: the script can do all that you can.`,
		Example: "  skillpkg run pdf scripts/pages.sh -- report.pdf",
		Args:    takes(2, unlimited), ValidArgsFunction: a.completeSkills,
		RunE: a.inProject(func(ctx context.Context, project *openProject, args []string) error {
			place, err := a.find(ctx, project, args[0])
			if err != nil || place.Drift != nil {
				return errors.Join(err, place.Drift)
			}
			path, err := script.LocateScript(place.Dir, args[1])
			if err != nil {
				return err
			}
			if err := cmp.Or(place.CheckNotKept(path), project.Selection().CheckScript(path)); err != nil {
				return err
			}
			command, err := script.Command(place.Dir, path, args[2:], a.Environ)
			if err != nil {
				return err
			}
			if place.Tree != "" {
				// No lock covers __pycache__, so Python must not look there.
				command.Env = append(command.Env, "PYTHONPYCACHEPREFIX="+project.Cache.Path(cache.Bytecode, string(place.Tree)))
			}
			a.warn(script.MissingFor(ctx, place.Dir, path, a.Environ)...)
			a.close()
			err = script.Become(command)
			if exit, ok := errors.AsType[*exec.ExitError](err); ok {
				return exitError(exit.ExitCode())
			}
			return err
		}),
	}
	a.globalFlag(command)
	return command
}
