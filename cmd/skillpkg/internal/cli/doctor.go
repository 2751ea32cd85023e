package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"skillpkg/cmd/skillpkg/internal/doctor"
	"skillpkg/internal/confine"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
)

type problemJSON struct {
	Kind    doctor.Kind `json:"kind"`
	Skill   string      `json:"skill,omitempty"`
	Message string      `json:"message"`
	Fix     string      `json:"fix"`
}

func (a *app) doctorCommand() *cobra.Command {
	var budget uint
	command := &cobra.Command{
		Use: "doctor", Short: "Find what keeps skills from working",
		Long: `Looks for drift from the lock, skills that an agent drops or replaces with
another copy, missing programs, variables and files, disabled requirements,
unused patches, CRLF from git, and descriptions that pass an agent's room. Each
problem comes with a fix, and any makes it exit with 1.`,
		Example: "  skillpkg doctor --budget 5000",
		Args:    takes(0, 0),
	}
	command.RunE = a.inProject(func(ctx context.Context, project *openProject, _ []string) error {
		inventory, err := a.inventory(project)
		if err != nil {
			return err
		}
		return a.printReport(command, project, doctor.Examine(ctx, inventory, a.Environ, int(budget)))
	})
	command.Flags().UintVar(&budget, "budget", 0, "allow `N` characters of descriptions (default: the manifest's description-budget, or each agent's own room)")
	a.globalFlag(command)
	return command
}

func (a *app) printReport(command *cobra.Command, project *openProject, found doctor.Report) error {
	var problems []problemJSON
	for _, problem := range found.Problems {
		problems = append(problems, a.wordProblem(command, project, problem))
	}
	var outcome error
	if len(problems) > 0 {
		outcome = exitError(exitFailure)
	}
	for _, remark := range groupConcerns(found.Remarks) {
		a.console.note(about(remark.subject(), a.concernMessage(remark)))
	}
	for _, plugin := range found.Plugins {
		a.console.note(describePlugin(&plugin))
	}
	a.printNotes(found.Notes)
	if a.json {
		return errors.Join(outcome, printArray(a.console, problems))
	}
	for _, problem := range problems {
		a.console.printf("%s\n  fix: %s", about(problem.Skill, problem.Message), strings.ReplaceAll(problem.Fix, "\n", "\n    "))
	}
	a.console.summaryf("Found %s.", count(len(problems), "problem"))
	return outcome
}

func (a *app) wordProblem(command *cobra.Command, project *openProject, problem doctor.Problem) problemJSON {
	worded := problemJSON{Kind: problem.Kind, Skill: problem.Skill, Message: problem.Message}
	if problem.Concern != nil {
		concern := toldConcern{Concern: *problem.Concern, agents: []string{problem.Concern.AgentName}}
		worded.Message, worded.Fix = a.concernMessage(concern), wordFixes(command, []report.Fix{concernFix(project.Manifest, concern)})
		return worded
	}
	var hint string
	if outside, ok := errors.AsType[*confine.OutsideError](problem.Err); ok && problem.Kind == doctor.Agent {
		hint = agreeHint(outside)
	} else if problem.Err != nil && !report.Is(problem.Err, report.Stale) {
		hint = hintFor(command, problem.Err)
	}
	worded.Fix = cmp.Or(hint, problem.HostsFix, a.usualFix(problem))
	return worded
}

// usualFix is for a problem that has no more particular one.
func (a *app) usualFix(problem doctor.Problem) string {
	if problem.Kind == doctor.Lock || is[*doctor.LagError](problem.Err) {
		return "run " + a.scope().suggest("install")
	}
	name := shellWord(problem.Skill)
	switch problem.Kind {
	case doctor.Shadowed:
		return "remove or rename one of the two"
	case doctor.Unloadable:
		return "switch it on in the agent, or see what " + suggest("validate", shellWord(problem.Dir)) + " says"
	case doctor.Program:
		return "install that program"
	case doctor.Variable:
		return "set it where the agent runs"
	case doctor.Yanked:
		return "once a newer version is published, run " + a.scope().suggest("update", name)
	case doctor.Outside:
		copyIn := "copy what it needs into the skill, point to it there, and record that with " + a.scope().suggest("patch", name)
		if !problem.Siblings {
			return copyIn
		}
		return "install those that are skills from the same source; otherwise " + copyIn
	case doctor.Requirement:
		return "give both to the same agents, under [options] in the manifest, and run " + a.scope().suggest("install")
	case doctor.Unused:
		return "delete it, if it is no longer wanted"
	case doctor.Tracked:
		return fmt.Sprintf("run `git rm --cached %[1]s`, and list %[1]s in .gitignore", lockfile.LocalName)
	case doctor.Budget:
		return "remove skills that you do not use, or set description-budget in the manifest"
	}
	return "mend that, in the manifest or in the file that is named"
}
