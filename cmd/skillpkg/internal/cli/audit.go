package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"skillpkg/install"
)

func (a *app) auditCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "audit", Short: "Ask what has become of the locked versions",
		Long: `Asks each source whether the locked version was yanked or deprecated, or its
tag was moved, and scans it by today's rules. It exits with 3 on a yanked
version, a moved tag, a status that does not count, a blocking finding, or a
release younger than min-age.`,
		Example: "  skillpkg audit",
		Args:    takes(0, 0),
		RunE: a.inProject(func(ctx context.Context, project *install.Project, _ []string) error {
			a.console.progress("Asking the sources", 0, 0)
			notices, err := project.Audit(ctx)
			if err != nil && len(notices) == 0 {
				return err
			}
			if slices.ContainsFunc(notices, func(notice install.Notice) bool { return notice.Fails }) {
				err = errors.Join(err, exitError(exitRefused))
			}
			if a.json {
				return errors.Join(err, printArray(a.console, notices))
			}
			a.printNotices(notices)
			a.adviseOnNotices(notices)
			if err == nil {
				a.console.summaryf("No version is yanked, no tag has moved, and the scan blocks nothing.")
			}
			return err
		}),
	}
	a.globalFlag(command)
	return command
}

// printNotices prints every notice that fails. The scan's warnings, of which a
// large project has hundreds, are only counted once they pass a screen.
func (a *app) printNotices(notices []install.Notice) {
	isMinor := func(notice install.Notice) bool { return notice.Kind == install.NoticeFinding && !notice.Fails }
	var flagged []string
	minor := 0
	for _, notice := range notices {
		if isMinor(notice) {
			minor, flagged = minor+1, append(flagged, string(notice.Name))
		}
	}
	brief := minor > fewWarnings && !a.verbose
	for _, notice := range notices {
		switch {
		case notice.Fails:
			a.console.printf("fail  %s: %s", notice.Name, notice.Message)
		case !brief || !isMinor(notice):
			a.console.printf("note  %s: %s", notice.Name, notice.Message)
		}
	}
	if brief {
		a.console.printf("note  the scan has %s, which --verbose shows, for %s", count(minor, "warning"), a.listed(slices.Compact(flagged)))
	}
}

// adviseOnNotices gives a way on for each kind of notice that fails.
func (a *app) adviseOnNotices(notices []install.Notice) {
	failing := func(kind string) (names []string) {
		for _, notice := range notices {
			if notice.Fails && notice.Kind == kind {
				names = append(names, shellWord(string(notice.Name)))
			}
		}
		return slices.Compact(names)
	}
	if names := failing(install.NoticeYanked); len(names) > 0 {
		a.console.hint("once a newer version is published, or if an older one fits, run " + a.scope().suggest("update", names...))
	}
	if names := failing(install.NoticeMoved); len(names) > 0 {
		a.console.hint("a locked version keeps its bytes; once a newer version is published, run " + a.scope().suggest("update", names...))
		a.console.hint("an update also follows a tag that is given as a ref; for anything else on offer now, remove the skill and install it again")
	}
	if len(failing(install.NoticeYoung)) > 0 {
		a.console.hint("wait until then, or go back to the earlier lock: min-age keeps " + a.scope().suggest("update") + " from taking such a release")
	}
	if len(failing(install.NoticeFinding)) > 0 {
		a.console.hint(a.scope().suggest("install") + " shows the flagged lines, and how to accept them")
	}
	if len(failing(install.NoticeStatus)) > 0 {
		a.console.hint("ask the publisher to repeat the last yank or deprecation, signed as the release was")
	}
}
