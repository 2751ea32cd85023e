package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"skillpkg/cmd/skillpkg/internal/doctor"
	"skillpkg/internal/agent"
	"skillpkg/internal/report"
)

func (a *app) doctorCommand() *cobra.Command {
	var budget uint
	command := &cobra.Command{
		Use: "doctor", Short: "Find what keeps skills from working",
		Long: `Looks for drift from the lock, skills that an agent drops or replaces with
another copy, missing files, parts of plugins, packages, programs and variables,
disabled requirements, unused patches, CRLF from git, and descriptions that pass
an agent's room. Each problem comes with a fix, and any makes it exit with 1.`,
		Example: "  skillpkg doctor --budget 5000",
		Args:    takes(0, 0),
	}
	command.RunE = a.inProject(func(ctx context.Context, project *openProject, _ []string) error {
		inventory, err := a.inventory(project)
		if err != nil {
			return err
		}
		word := func(concern agent.Concern) report.Note {
			return a.concernNotes(project.Manifest, []agent.Concern{concern})[0]
		}
		return a.printReport(project, doctor.Examine(ctx, inventory, int(budget), word))
	})
	command.Flags().UintVar(&budget, "budget", 0, "allow `N` characters of descriptions (default: the manifest's description-budget, or each agent's own room)")
	a.globalFlag(command)
	return command
}

func (a *app) printReport(project *openProject, found doctor.Report) (outcome error) {
	problems := found.Problems
	for i, problem := range problems {
		// A cause may have a more particular fix than its kind of problem.
		if problem.Cause != nil && !report.Is(problem.Cause, report.Stale) {
			if own := a.noteOf(problem.Cause).Fixes; len(own) > 0 {
				problems[i].Fixes = own
			}
		}
	}
	if len(problems) > 0 {
		outcome = exitError(exitFailure)
	}
	for _, remark := range a.concernNotes(project.Manifest, found.Remarks) {
		a.console.note(remark.Error())
	}
	for _, plugin := range found.Plugins {
		a.console.note(describePlugin(&plugin))
	}
	a.printRemarks(found.Notes)
	if a.json {
		return errors.Join(outcome, printArray(a.console, a.notesJSON(problems)))
	}
	for _, problem := range problems {
		a.record(told{Hints: a.fixesJSON(problem.Fixes)})
		fix := strings.ReplaceAll(a.wordFixes(problem.Fixes), "\n", "\n    ")
		a.console.printf("%s\n  fix: %s", about(string(problem.Skill), problem.Message), fix)
	}
	a.console.summaryf("Found %s.", count(len(problems), "problem"))
	return outcome
}
