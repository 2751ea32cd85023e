package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"skillpkg/install"
	"skillpkg/internal/inventory"
)

func (a *app) verifyCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "verify", Short: "Check the installed files and signatures, offline",
		Long: `Hashes every installed file against the lock, and checks each signature again
from the cache. It uses no network, and exits with 3 if anything differs.`,
		Example: "  skillpkg verify",
		Args:    takes(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			project, err := a.open(func(options *install.Options) { options.Offline = true })
			if err != nil {
				return err
			}
			copies, err := project.Copies(command.Context())
			if err != nil {
				return err
			}
			errs := []error{project.Verify(command.Context())}
			for _, c := range copies {
				if errs = append(errs, inventory.Drift(c)); len(c.Regenerated) > 0 {
					a.console.note(fmt.Sprintf("%s also holds what running it leaves, which is not checked: %s", shownPath(c.Dir), strings.Join(c.Regenerated, ", ")))
				}
			}
			if a.json {
				errs = append(errs, printArray(a.console, copies))
			} else if errors.Join(errs...) == nil {
				a.console.summaryf("Verified %s against the lock and the trust rules.", count(len(copies), "skill folder"))
			}
			return errors.Join(errs...)
		},
	}
	a.globalFlag(command)
	return command
}
