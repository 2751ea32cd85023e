package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"skillpkg/internal/authoring"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

const pathHelp = `
A path is a skill, any of its files, a zip, or a folder of skills.`

// changedFiles is set when the paths come from a hook, which passes every file
// of a commit.
type changedFiles bool

func (c *changedFiles) declare(command *cobra.Command) {
	command.Flags().BoolVar((*bool)(c), "changed", false, "take the paths as changed files, and pass over those that lie in no skill")
}

func (c changedFiles) paths(args []string) []string {
	if c {
		return authoring.Touched(args)
	}
	return args
}

func (a *app) validateCommand() *cobra.Command {
	var level strictness
	var changed changedFiles
	command := &cobra.Command{
		Use: "validate PATH...", Short: "Check skills against the specification",
		Long: `Reports every problem with its file, line and fix, and exits with 1 if a skill
is not valid. By default, keys that agents define are only warnings. The folder
of a plugin or a marketplace is also checked for what Claude Code rejects.` + pathHelp,
		Example: "  skillpkg validate skills/ --strict",
		Args:    takes(1, unlimited),
		RunE: func(_ *cobra.Command, args []string) error {
			results, err := authoring.Validate(changed.paths(args), level.or(skill.Standard))
			if err != nil {
				return err
			}
			if slices.ContainsFunc(results, func(result authoring.Validation) bool { return !result.Valid }) {
				err = exitError(exitFailure)
			}
			if a.json {
				return errors.Join(err, printArray(a.console, results))
			}
			for _, result := range results {
				a.printValidation(result)
			}
			return err
		},
	}
	level.declare(command)
	changed.declare(command)
	return command
}

// printValidation keeps to the lines and streams of the reference validator.
func (a *app) printValidation(result authoring.Validation) {
	failure := "Validation failed for " + result.Path + ":"
	var warnings []string
	for _, problem := range result.Problems {
		if problem.Severity == "error" {
			failure += "\n  - " + problem.String()
		} else {
			warnings = append(warnings, about(result.Path, problem.String()))
		}
	}
	switch {
	case result.Valid && result.Plugin:
		a.console.summaryf("Valid plugin: %s", result.Path)
	case result.Valid:
		a.console.summaryf("Valid skill: %s", result.Path)
	default:
		a.console.talk("", "", failure)
	}
	for _, warning := range warnings {
		a.warn(report.Warning(report.Validation, "", warning))
	}
}
