package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"skillpkg/install"
	"skillpkg/lockfile"
)

// A syncer is the one path that every command which changes a project takes.
type syncer struct {
	*app
	request install.Request
	dryRun  bool
	// mayGoOn is set for a command that can go on without the skills that fail.
	mayGoOn bool
	// done, if set, is given the plan once it has been carried out.
	done func(*install.Plan) error
}

func (s *syncer) declare(command *cobra.Command) {
	s.globalFlag(command)
	dryRunFlag(command, &s.dryRun)
	consentFlags(command, &s.request)
	command.Flags().BoolVarP(&s.yes, "yes", "y", false, "answer yes to questions of convenience, but never give consent")
	command.Flags().Var(parsedFlag(func(text string) error {
		age, err := lockfile.ParseAge(text)
		s.request.MinAge = &age
		return err
	}), "min-age", "pass over releases younger than `AGE`, such as 7d, in place of the project's min-age")
}

func (s *syncer) forceFlag(command *cobra.Command) {
	command.Flags().BoolVar(&s.request.Force, "force", false, "replace local files, after saving them in an archive")
}

// skipFlags declares the flags that leave skills out.
func (s *syncer) skipFlags(command *cobra.Command) {
	s.mayGoOn = true
	command.Flags().BoolVar(&s.request.KeepGoing, "keep-going", false, "do all that can be done, and leave each skill that fails as it was")
	command.Flags().Var(namesFlag(&s.request.Exclude), "exclude", "leave out the skill with this `NAME`")
}

func (s *syncer) sync(ctx context.Context, project *openProject) error {
	do := project.Sync
	if s.dryRun {
		do = project.Plan
	}
	return s.carryOut(ctx, do)
}

func (s *syncer) carryOut(ctx context.Context, do func(context.Context, install.Request) (*install.Plan, error)) error {
	s.couldGoOn = s.mayGoOn && isAboutSeveral(s.request)
	plan, err := withConsent(ctx, s, do)
	s.tellArchives(plan)
	if err != nil {
		return err
	}
	if s.json || !s.console.quiet {
		plan.Warnings = append(plan.Warnings, s.foreseen(plan)...)
	}
	err = s.printPlan(plan)
	if s.done != nil {
		err = errors.Join(err, s.done(plan))
	}
	return errors.Join(err, s.offerFixes(ctx, plan.Warnings), failuresOf(plan.Skipped))
}

// tellArchives is for what the user must learn, whatever else happened.
func (s *syncer) tellArchives(plan *install.Plan) {
	if plan == nil {
		return
	}
	for _, archive := range plan.Archives {
		s.console.talk("", "", "What was replaced or removed is saved in "+archive)
	}
}

// A skippedError is the failure of a skill that the command went on without.
type skippedError struct{ error }

func (e skippedError) Unwrap() error { return e.error }

// failuresOf gives the skipped skills' errors, and so the exit code that the
// command would have had.
func failuresOf(skipped []install.Skipped) error {
	var errs []error
	seen := map[string]bool{}
	for _, s := range skipped {
		if !seen[s.Reason] {
			errs = append(errs, skippedError{s.Err})
		}
		seen[s.Reason] = true
	}
	return errors.Join(errs...)
}
