package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"skillpkg/install"
	"skillpkg/internal/review"
	"skillpkg/skill"
)

func (a *app) diffCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "diff NAME [VERSION]", Short: "Show local edits, or what an update would change",
		Long: `With a name alone, shows how its folders differ from the lock. With a version, a
range, a git ref or "latest", shows what moving to that would change: signer,
capabilities, requirements, and then a unified diff. Secrets are masked.`,
		Example: `  skillpkg diff pdf
  skillpkg diff pdf latest`,
		Args: takes(1, 2), ValidArgsFunction: a.completeSkills,
		RunE: a.inProject(func(ctx context.Context, project *install.Project, args []string) error {
			names, err := parseNames(args[:1])
			if err != nil {
				return err
			}
			reviews, err := a.reviews(ctx, project, names[0], args[1:])
			switch {
			case err != nil:
				return err
			case a.json:
				return printArray(a.console, reviews)
			case len(reviews) == 0:
				a.console.note(string(names[0]) + " has no local edits.")
			}
			for _, r := range reviews {
				a.printReview(r)
			}
			return nil
		}),
	}
	a.globalFlag(command)
	return command
}

func (a *app) reviews(ctx context.Context, project *install.Project, name skill.Name, wanted []string) ([]review.Review, error) {
	if len(wanted) == 0 {
		return review.Edits(ctx, project, name)
	}
	atRoot, err := a.open(func(options *install.Options) { options.Dir = project.Dir() })
	if err != nil {
		return nil, err
	}
	a.console.progress("Fetching", 0, 0)
	return review.Update(ctx, atRoot, name, wanted[0])
}

func (a *app) printReview(r review.Review) {
	a.console.printf("%s %s -> %s", r.Name, r.From, shownPath(r.To))
	a.printSignerChange(r.OldSigner, r.NewSigner)
	a.console.field("not trusted", r.Refusal)
	a.printCapabilities("new ", r.Gained)
	a.printCapabilities("no ", r.Lost)
	a.console.field("now requires", strings.Join(r.Required, ", "))
	a.console.field("no longer", strings.Join(r.Dropped, ", "))
	a.printFindings(r.Findings)
	if r.Diff != "" {
		a.console.data("\n" + r.Diff)
	} else if !r.Collection {
		a.console.note("No file differs.")
	}
}
