package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"skillpkg/internal/report"
	"skillpkg/internal/trust"
	"skillpkg/skill"
)

func (a *app) auditCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "audit", Short: "Ask what has become of the locked versions",
		Long: `Asks each source whether the locked version was yanked or deprecated, or its
tag was moved, scans it by today's rules, and holds it to every key of the
policy. It exits with 3 on a yanked version, a moved tag, a status that does not
count, a blocking finding, hooks that nobody has agreed to, or a breach.`,
		Example: "  skillpkg audit",
		Args:    takes(0, 0),
		RunE: a.inProject(func(ctx context.Context, project *openProject, _ []string) error {
			a.console.progress("Asking the sources", 0, 0)
			notices, err := project.Audit(ctx)
			var failures []error
			for _, failure := range report.Split(err) {
				note := a.noteOf(failure)
				if !note.Refuses {
					failures = append(failures, failure)
					continue
				}
				if breach, ok := errors.AsType[*trust.PolicyError](failure); ok {
					note.Kind, note.Subject = report.Policy, cmp.Or(note.Subject, breach.Key)
				}
				notices = append(notices, note)
			}
			if err = errors.Join(failures...); err != nil && len(notices) == 0 {
				return err
			}
			if slices.ContainsFunc(notices, func(notice report.Note) bool { return notice.Refuses }) {
				err = errors.Join(err, exitError(exitRefused))
			}
			if a.json {
				return errors.Join(err, printArray(a.console, a.noticesJSON(notices)))
			}
			a.printNotes(notices, a.printNotice)
			if err == nil {
				a.console.summaryf("No version is yanked, no tag has moved, and the scan blocks nothing.")
			}
			return err
		}),
	}
	a.globalFlag(command)
	return command
}

// printNotice prints to stdout, since an audit's notes are its result.
func (a *app) printNotice(same cause) {
	label, colour := "note  ", yellow
	if same[0].Refuses {
		label, colour = "fail  ", red
	}
	for _, notice := range same {
		a.record(told{Hints: a.fixesJSON(notice.Fixes)})
	}
	a.console.headed(label, colour, same.String())
}

type noticeJSON struct {
	Name skill.Name `json:"name"`
	noteJSON
	Fails bool `json:"fails"`
}

func (a *app) noticesJSON(notes []report.Note) (notices []noticeJSON) {
	for _, note := range a.notesJSON(notes) {
		notices = append(notices, noticeJSON{note.Skill, note, note.Refuses})
	}
	return notices
}
