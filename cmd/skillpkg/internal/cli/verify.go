package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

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

func (a *app) verify(ctx context.Context, project *openProject) error {
	copies, failures := project.Verify(ctx)
	if copies == nil && failures != nil {
		return failures
	}
	installed, err := a.inventory(project)
	if err != nil {
		return err
	}
	verified := 0
	for _, c := range copies {
		if c.IsPresent() {
			verified++
		}
		if len(c.Kept) > 0 {
			a.console.note(fmt.Sprintf("%s also holds kept files, which are not checked: %s", shownPath(c.Dir), a.listed(c.Kept)))
		}
		if len(c.Regenerated) > 0 {
			a.console.note(fmt.Sprintf("%s also holds what running it leaves, which is not checked: %s", shownPath(c.Dir), strings.Join(c.Regenerated, ", ")))
		}
	}
	// The locked files being right is of no use where an agent reads others.
	outranked := slices.DeleteFunc(installed.Concerns(copies), func(c agent.Concern) bool { return c.Kind != agent.Outranked })
	a.warn(a.concernNotes(project.Manifest, outranked)...)
	if a.json {
		return errors.Join(failures, printArray(a.console, copies))
	}
	if failures == nil {
		a.console.summaryf("Verified %s against the lock and the trust rules.", count(verified, "skill folder"))
	}
	return failures
}
