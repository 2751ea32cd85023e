package cli

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"skillpkg/internal/report"
	"skillpkg/skill"
)

func (a *app) installCommand() *cobra.Command {
	s := &syncer{app: a}
	var pick picker
	command := &cobra.Command{
		Use: "install [REF...]", Aliases: []string{"add"}, Short: "Add skills, and make the directories match the lock",
		Long: `Adds skills to skillpkg.toml, pins them in skillpkg.lock, and makes the skills
directories match the lock. It never moves a locked skill that you do not name.

A reference is one of:
  pdf, pdf@^1, pdf@1.2.3         in the default registry
  oss/pdf@~2.1                   in the registry named oss
  ghcr.io/acme/skills/pdf@^1     in full; also :TAG or @sha256:DIGEST
  review=quay.io/acme/other@^1   where the repository has another name
  oci:vendor/skills/pdf@^1       an OCI layout in a folder
  acme/skills, acme/skills@pdf   on GitHub; in full, github:acme/skills/pdf
  git+URL, or a forge's page     any git repository
  ./pdf, ./skills.zip            a folder or a zip
  kit@oss                        the whole plugin kit, in the registry named oss`,
		Example: `  skillpkg install pdf@^1
  skillpkg install github:acme/skills --skill pdf --agent claude-code
  skillpkg install github:acme/plugins --plugin kit
  skillpkg install --locked`,
		RunE: a.inProject(func(ctx context.Context, project *openProject, args []string) error {
			full, err := a.spelledOut(ctx, project, pick.fromMarket(project, args))
			if err != nil {
				return err
			}
			return a.withFolderHint(s.searchInstead(ctx, project, s.installChosen(ctx, project, pick, full)), args)
		}),
	}
	command.Flags().BoolVar(&s.request.Locked, "locked", false, "fail on a missing or stale lock or on local edits, and write neither manifest nor lock")
	command.Flags().BoolVar(&s.request.Locked, "frozen", false, "the same as --locked")
	command.Flags().Var(namesFlag(&s.request.Update), "update", "also let the locked skill with this `NAME` move")
	command.Flags().BoolVar(&s.request.Adapt.Replace, "replace", false, "put it in the place of the skill of that name, with its options and patch")
	command.Flags().BoolVar(&s.request.Gitignore, "gitignore", false, "keep the installed folders in the project's .gitignore from now on")
	s.carryFlag(command)
	s.declare(command)
	s.forceFlag(command)
	a.registryFlag(command)
	s.skipFlags(command)
	s.adaptFlags(command)
	pick.declareForInstall(command)
	targetFlags(command, &s.request)
	for _, other := range []string{"locked", "frozen", "local"} {
		command.MarkFlagsMutuallyExclusive("replace", other)
		command.MarkFlagsMutuallyExclusive("gitignore", other)
	}
	command.MarkFlagsMutuallyExclusive("gitignore", "global")
	return command
}

// withFolderHint guesses that a short name which failed was meant as a path.
func (a *app) withFolderHint(err error, args []string) error {
	if err == nil || len(args) != 1 || exitCodeOf(a.noteOf(err)) != exitFailure || report.Is(err, report.Occupied) {
		return err
	}
	ref, _ := skill.ParseRef(args[0])
	if _, missing := os.Stat(args[0]); errors.Is(missing, os.ErrNotExist) || ref.Source.Kind() != skill.Short {
		return err
	}
	return report.Wrap(report.Source, err, folderFix(args[0]))
}

func folderFix(name string) report.Fix {
	return report.Advice("for the folder of that name, write " + shellWord("./"+name))
}
