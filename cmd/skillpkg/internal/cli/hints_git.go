package cli

import (
	"errors"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"skillpkg/internal/git"
	"skillpkg/internal/git/remote"
	"skillpkg/internal/report"
	"skillpkg/internal/source"
)

// gitFixes are for a locked commit that its repository no longer has.
func gitFixes(_ *cobra.Command, err error) []report.Fix {
	lost, isLost := errors.AsType[*source.NoSuchRefError](err)
	name := report.Of(err).Skill
	if !isLost || !git.IsID(lost.Ref) || name == "" {
		return nil
	}
	return []report.Fix{report.Run("the history may have been rewritten;", "update", name).Then(" takes what the repository has now")}
}

// hintAtMoves says how to follow the repositories that have moved, as the command has left the project.
func (a *app) hintAtMoves(moves map[string]string) {
	if len(moves) == 0 || len(a.opened) == 0 {
		return
	}
	view, err := a.opened[0].Project.View()
	if err != nil {
		return
	}
	defer view.Close()
	for _, from := range slices.Sorted(maps.Keys(moves)) {
		for _, fix := range view.WaysToFollow(from, moves[from]) {
			a.hint(fix)
		}
	}
}

// gitDeniedFixes say how to give git a credential.
func gitDeniedFixes(_ *cobra.Command, err error) []report.Fix {
	denied, isDenied := errors.AsType[*remote.DeniedError](err)
	switch {
	case !isDenied:
		return nil
	case denied.Tried != "":
		return advice("check the name, and that the credential has not expired and may read that repository; a CI job's own token mostly reads only the job's")
	case denied.Server == remote.GitHub:
		return advice("check the name; for a private repository, put a token that may read it in GH_TOKEN, or give git a credential helper, as `gh auth setup-git` does")
	}
	return advice("check the name; for a private repository, give git a credential helper for %s (see `git help credentials`), or use its ssh address", denied.Server)
}
