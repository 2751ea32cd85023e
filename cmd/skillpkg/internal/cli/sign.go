package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"skillpkg/publish"
	"skillpkg/registry"
)

type signer struct {
	signing
	sign   publish.SignOptions
	oldKey string
}

func (a *app) signCommand() *cobra.Command {
	s := &signer{signing: signing{app: a}}
	command := &cobra.Command{
		Use: "sign REF|NAMESPACE", Short: "Add a signature to a published skill, or to a whole namespace",
		Long: `Signs the digest that a reference has in its registry now, and keeps the
signatures that are there. Name a digest to be sure of what you sign.

Given a namespace, it signs every version of every skill in it. Yanks and
deprecations are signed too, so that they outlive the key that made them.

Once anything there is signed, it takes only what you or --old-key have signed,
unless you name one version exactly.`,
		Example: `  skillpkg sign ghcr.io/acme/skills/pdf:1.2.0 --key skillpkg.key
  skillpkg sign ghcr.io/acme/skills --key new.key --old-key old.pub`,
		Args: takes(1, 1),
		RunE: a.inProject(s.run),
	}
	command.Flags().BoolVar(&s.sign.All, "all", false, "sign every version that the reference allows, not only the newest")
	command.Flags().StringVar(&s.oldKey, "old-key", "", "sign what the public key in `FILE` has signed")
	command.Flags().BoolVar(&s.sign.AnySigner, "any-signer", false, "also sign what someone else has signed, or nobody")
	command.MarkFlagsMutuallyExclusive("old-key", "any-signer")
	a.registryFlag(command)
	dryRunFlag(command, &s.sign.DryRun)
	s.declare(command)
	return command
}

func (s *signer) run(ctx context.Context, project *openProject, args []string) (err error) {
	if !s.signs() {
		return misuse("say who signs: --key FILE or --keyless")
	}
	if s.sign.OldKey, err = s.publicKey(ctx, s.oldKey); err != nil {
		return err
	}
	publisher, err := s.signingPublisher(ctx, project)
	if err != nil {
		return err
	}
	s.console.progress("Signing", 0, 0)
	results, err := s.signEither(ctx, project, publisher, args[0])
	if err != nil && len(results) == 0 {
		return err
	}
	err = errors.Join(err, s.printResults(results, nil, s.sign.DryRun))
	s.warnOfUncarried(results)
	return err
}

// signEither takes the text for a namespace if it ends in a slash, or if there is
// no skill of that name. The two are written alike.
func (s *signer) signEither(ctx context.Context, project *openProject, publisher *publish.Publisher, text string) ([]publish.Result, error) {
	namespace, noNamespace := project.Namespace(text)
	if strings.HasSuffix(text, "/") && noNamespace == nil {
		return publisher.SignNamespace(ctx, namespace, s.sign)
	}
	ref, asSkill := artifactRef(project, text)
	if asSkill == nil {
		results, err := publisher.Sign(ctx, ref, s.sign)
		denied, isDenied := errors.AsType[*registry.DeniedError](err)
		noMatch, isEmpty := errors.AsType[*publish.NoMatchError](err)
		noSuchSkill := errors.Is(err, registry.ErrNotFound) || isDenied && !denied.Write || isEmpty && len(noMatch.Versions) == 0
		if !noSuchSkill || ref.NamesVersion() || len(results) > 0 {
			return results, err
		}
		asSkill = err
	}
	if noNamespace != nil {
		return nil, asSkill
	}
	results, err := publisher.SignNamespace(ctx, namespace, s.sign)
	if len(results) == 0 && (errors.Is(err, registry.ErrNotFound) || errors.Is(err, errors.ErrUnsupported) || is[*registry.CatalogueError](err)) {
		return nil, asSkill
	}
	return results, err
}
