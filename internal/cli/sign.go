package cli

import (
	"context"

	"github.com/spf13/cobra"

	"skillpkg/install"
	"skillpkg/internal/publish"
)

func (a *app) signCommand() *cobra.Command {
	s := &signing{app: a}
	command := &cobra.Command{
		Use: "sign REF", Short: "Add a signature to a published skill",
		Long: `Signs the digest that a reference has in its registry now, and keeps the
signatures that are there. Name a digest to be sure of what you sign.`,
		Example: "  skillpkg sign ghcr.io/acme/skills/pdf:1.2.0 --key skillpkg.key",
		Args:    takes(1, 1),
		RunE: a.inProject(func(ctx context.Context, project *install.Project, args []string) error {
			if !s.signs() {
				return misuse("say who signs: --key FILE or --keyless")
			}
			ref, err := artifactRef(project, args[0])
			if err != nil {
				return err
			}
			publisher, err := s.signingPublisher(ctx, project)
			if err != nil {
				return err
			}
			a.console.progress("Signing", 0, 0)
			result, err := publisher.Sign(ctx, ref)
			if err != nil {
				return err
			}
			return a.printResults([]publish.Result{result}, false)
		}),
	}
	a.registryFlag(command)
	s.declare(command)
	return command
}
