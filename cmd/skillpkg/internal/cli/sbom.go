package cli

import (
	"context"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"skillpkg/cmd/skillpkg/internal/sbom"
)

func (a *app) sbomCommand() *cobra.Command {
	var name string
	command := &cobra.Command{
		Use: "sbom", Short: "Print a bill of materials for the lock",
		Long: `Prints CycloneDX 1.6 as JSON, with each locked skill's source, hashes, licence,
signer, patch and dependencies. The same lock gives the same bytes, and a warm
cache needs no network.`,
		Example: "  skillpkg sbom > skills.cdx.json",
		Args:    takes(0, 0),
		RunE: a.inProject(func(ctx context.Context, project *openProject, _ []string) error {
			lock, err := project.CheckLock(ctx)
			if err != nil {
				return err
			}
			licences, err := project.Licenses(ctx, lock)
			if err != nil {
				return err
			}
			direct := slices.Collect(maps.Keys(project.Manifest.Skills))
			document, err := sbom.CycloneDX(sbom.Project{Name: name, Lock: lock, Direct: direct, Licences: licences})
			if err != nil {
				return err
			}
			a.console.jsonText(string(document))
			return nil
		}),
	}
	// The folder's name would differ from one checkout to the next.
	command.Flags().StringVar(&name, "name", "skills", "call the project `NAME` in the document")
	a.globalFlag(command)
	return command
}
