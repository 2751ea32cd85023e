package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"skillpkg/cmd/skillpkg/internal/typed"
	"skillpkg/internal/nearest"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

// spelledOut gives the abbreviations among typed references their full form. It
// asks where taking one for GitHub's could be a mistake.
func (a *app) spelledOut(ctx context.Context, project *openProject, args []string) ([]string, error) {
	around := typed.Surroundings{Registries: project.registryNames(), Chooses: a.wasGiven("--skill", "--ref", "--plugin")}
	full := slices.Clone(args)
	for i, arg := range args {
		reading, err := typed.Parse(arg, around)
		if err != nil {
			return nil, usageError{err}
		}
		if reading.MayBeAnchor && project.LacksRef(ctx, reading.Ref) {
			message := fmt.Sprintf("%s has no branch or tag %q, so that is taken for a place on its page, and the default branch is used", reading.Ref.Source.Location(), reading.Ref.GitRef)
			a.warn(report.Warning(report.Source, "", message))
			reading.Ref.GitRef = ""
		}
		full[i] = reading.Ref.String()
		if reading.Doubt != typed.Certain {
			if err := a.settleDoubt(ctx, arg, reading); err != nil {
				return nil, err
			}
		}
	}
	return full, nil
}

// settleDoubt never lets --yes answer: a mistyped registry must not reach a stranger.
func (a *app) settleDoubt(ctx context.Context, arg string, reading typed.Reading) error {
	full := reading.Ref.String()
	owner, _, _ := strings.Cut(arg, "/")
	doubt, other := fmt.Sprintf("no registry is named %q", owner), report.Run[string]("or see the registries' names with", "registry list")
	if reading.Doubt == typed.FolderExists {
		doubt, other = arg+" could be a folder here or a repository on GitHub", folderFix(arg)
	}
	if a.canAsk() && !a.json && a.confirm(ctx, fmt.Sprintf("%s.\nTake it for %s?", doubt, full)) {
		return nil
	}
	return report.Failure(report.Source, doubt, report.Advice("for GitHub, write "+shellWord(full)), other)
}

// firstSource is a public repository of skills that a new user can start with.
const firstSource = "github:anthropics/skills"

// hasNoRegistry reports whether bare names lead only to this machine's own registry.
func hasNoRegistry(project *openProject) bool {
	namespace, err := project.Namespace("")
	return err == nil && namespace == skill.LocalRegistry
}

// withNearestName guesses which skill a name that the project lacks meant: one of the user's own, or one spelt alike.
func (a *app) withNearestName(err error, project *openProject) error {
	return a.withOwnSkills(withNearestSpelling(err, project), project)
}

func withNearestSpelling(err error, project *openProject) error {
	if !report.Is(err, report.NotInstalled) || len(report.Split(err)) != 1 {
		return err
	}
	known := project.lockedNames()
	near := nearest.To(string(report.Of(err).Skill), known)
	if len(near) == 0 || is[*noMatchError](err) || slices.Contains(known, string(report.Of(err).Skill)) {
		return err
	}
	return report.Wrap(report.NotInstalled, err, report.Run[string](didYouMean(near), "list").Then(" shows them all"))
}
