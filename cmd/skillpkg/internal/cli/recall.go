package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"skillpkg/internal/report"
	"skillpkg/publish"
	"skillpkg/skill"
)

func (a *app) yankCommand() *cobra.Command {
	return a.recallCommand(publish.Recall{Yank: true}, "yanked", &cobra.Command{
		Use: "yank REF", Short: "Keep new installs away from a version",
		Long: `Marks a version, or every version in a range, in the repository's signed status.
New resolutions skip it, existing locks still install it, and "audit" fails on
it. Nothing is deleted. Sign as the release was signed.`,
		Example: `  skillpkg yank pdf@1.2.0 --reason "drops pages" --key skillpkg.key
  skillpkg yank pdf@1.2.0 --undo --key skillpkg.key`,
	})
}

func (a *app) deprecateCommand() *cobra.Command {
	return a.recallCommand(publish.Recall{}, "deprecated", &cobra.Command{
		Use: "deprecate REF", Short: "Warn those who install a skill or some versions",
		Long: `Marks a skill, or the versions in a range, in the repository's signed status.
They still install, with a warning. Sign as the release was signed.`,
		Example: `  skillpkg deprecate pdf --reason "use documents" --key skillpkg.key`,
	})
}

type recallJSON struct {
	Source   skill.Source `json:"source"`
	Versions []string     `json:"versions"`
	Changed  bool         `json:"changed"`
}

func (a *app) recallCommand(recall publish.Recall, state string, command *cobra.Command) *cobra.Command {
	s := &signing{app: a}
	command.Args = takes(1, 1)
	command.RunE = a.inProject(func(ctx context.Context, project *openProject, args []string) (err error) {
		recall.Ref, err = artifactRef(project, args[0])
		if err != nil {
			return err
		}
		publisher, err := s.signingPublisher(ctx, project)
		if err != nil {
			return err
		}
		versions, changed, err := publisher.Recall(ctx, recall)
		if stranger, ok := errors.AsType[*publish.StrangerError](err); ok {
			why := "sign as the releases were signed; only if installers trust this signer too, first run"
			return report.Wrap(report.Signing, err, s.signFix(why, string(stranger.Source)+"@"+stranger.Version.String()))
		}
		switch {
		case err != nil:
			return err
		case a.json:
			return printObject(a, recallJSON{recall.Ref.Source, versions, changed})
		case recall.Undo && changed:
			state = "no longer " + state
		case recall.Undo:
			state = "was not " + state
		case !changed:
			state = "already " + state
		}
		a.console.summaryf("%s: %s %s", state, recall.Ref.Source, versionsText(versions))
		return nil
	})
	command.Flags().BoolVar(&recall.Undo, "undo", false, "take the mark away again")
	command.Flags().StringVar(&recall.Reason, "reason", "", "tell those who install why, in `TEXT`")
	command.MarkFlagsMutuallyExclusive("undo", "reason")
	a.registryFlag(command)
	s.declare(command)
	return command
}
