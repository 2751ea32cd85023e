package cli

import (
	"context"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"skillpkg/install"
)

// maxPasswordBytes is several times the longest token that a registry issues.
const maxPasswordBytes = 64 << 10

type loginJSON struct {
	Registry string `json:"registry"`
	Changed  bool   `json:"changed"`
}

func (a *app) loginCommand() *cobra.Command {
	var username string
	var fromStdin bool
	command := &cobra.Command{
		Use: "login HOST", Short: "Sign in to a registry",
		Long: `Checks a credential, and saves it where Docker does: with the configured helper,
or else in Docker's config.json. Credentials from "docker login" work as they
are, and so does GITHUB_TOKEN for ghcr.io.`,
		Example: `  echo "$TOKEN" | skillpkg login ghcr.io --username acme --password-stdin`,
		Args:    takes(1, 1),
		RunE: a.inProject(func(ctx context.Context, project *install.Project, args []string) (err error) {
			if !a.canAsk() && (username == "" || !fromStdin) {
				return misuse("there is no terminal to ask on: pass --username and --password-stdin")
			}
			if username == "" {
				if username, err = a.askLine(ctx, "Username:"); err != nil {
					return err
				}
			}
			password, err := a.readPassword(ctx, fromStdin)
			if err != nil {
				return err
			}
			if username == "" || password == "" {
				return misuse("the username or the password is empty")
			}
			if err := project.Registry().Login(ctx, args[0], username, password); err != nil {
				return err
			}
			return a.printLogin(args[0], true, "Signed in to %s")
		}),
	}
	command.Flags().StringVarP(&username, "username", "u", "", "sign in as `USER`")
	command.Flags().BoolVar(&fromStdin, "password-stdin", false, "read the password or token from standard input")
	return command
}

func (a *app) readPassword(ctx context.Context, fromStdin bool) (string, error) {
	if !fromStdin {
		return a.askSecret(ctx, "Password or token:")
	}
	password, err := io.ReadAll(io.LimitReader(a.Stdin, maxPasswordBytes))
	return strings.TrimRight(string(password), "\r\n"), err
}

func (a *app) logoutCommand() *cobra.Command {
	return &cobra.Command{
		Use: "logout HOST", Short: "Forget a registry's credential",
		Long:    "Removes the saved credential, which Docker then lacks too.",
		Example: "  skillpkg logout ghcr.io",
		Args:    takes(1, 1),
		RunE: a.inProject(func(ctx context.Context, project *install.Project, args []string) error {
			removed, err := project.Registry().Logout(ctx, args[0])
			if err != nil {
				return err
			}
			if !removed {
				return a.printLogin(args[0], false, "No credential was saved for %s")
			}
			return a.printLogin(args[0], true, "Signed out of %s")
		}),
	}
}

func (a *app) printLogin(host string, changed bool, format string) error {
	if a.json {
		return printJSON(a.console, loginJSON{host, changed})
	}
	a.console.summaryf(format, host)
	return nil
}
