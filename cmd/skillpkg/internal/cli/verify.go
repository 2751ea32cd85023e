package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"skillpkg/cmd/skillpkg/internal/inventory"
	"skillpkg/install"
	"skillpkg/internal/agent"
)

func (a *app) verifyCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "verify", Short: "Check the installed files and signatures, offline",
		Long: `Hashes every installed file against the lock, and checks each signature again
from the cache. A patched or renamed skill is checked as it was adapted, and
kept files are left out. Under the policy "exclusive", a skill that the lock
lacks fails too. It uses no network, and exits with 3 if anything differs.

It warns where an agent will use another copy in place of the locked one.`,
		Example: "  skillpkg verify",
		Args:    takes(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			project, err := a.openOffline()
			if err != nil {
				return err
			}
			return a.verify(command.Context(), project)
		},
	}
	a.globalFlag(command)
	return command
}

func (a *app) verify(ctx context.Context, project *install.Project) error {
	lock, err := lockOf(project)
	if err != nil {
		return err
	}
	copies, err := project.Copies(ctx)
	if err != nil {
		return err
	}
	installed, err := a.inventory(project)
	if err != nil {
		return err
	}
	errs := []error{project.Verify(ctx)}
	verified := 0
	for _, c := range copies {
		if inventory.IsPresent(c) {
			verified++
		}
		if len(c.Kept) > 0 {
			a.console.note(fmt.Sprintf("%s also holds kept files, which are not checked: %s", shownPath(c.Dir), a.listed(c.Kept)))
		}
		errs = append(errs, inventory.Drift(lock, c))
		if len(c.Regenerated) > 0 {
			a.console.note(fmt.Sprintf("%s also holds what running it leaves, which is not checked: %s", shownPath(c.Dir), strings.Join(c.Regenerated, ", ")))
		}
	}
	// The locked files being right is of no use where an agent reads others.
	a.warnOfConcerns(slices.DeleteFunc(installed.Concerns(copies), func(c agent.Concern) bool { return c.Kind != agent.Outranked }))
	if a.json {
		errs = append(errs, printArray(a.console, copies))
	} else if errors.Join(errs...) == nil {
		a.console.summaryf("Verified %s against the lock and the trust rules.", count(verified, "skill folder"))
	}
	return errors.Join(errs...)
}
