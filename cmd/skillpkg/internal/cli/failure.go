package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"skillpkg/internal/report"
)

const (
	exitFailure     = 1
	exitMisuse      = 2
	exitRefused     = 3
	exitInterrupted = 130
)

// A usageError is a command line that cannot be understood.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func misuse(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// An exitError ends a command that has printed all that there is to say.
type exitError int

func (e exitError) Error() string { return fmt.Sprint("exit code ", int(e)) }

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// isSkippable reports whether --keep-going could go on without all that has failed.
func isSkippable(err error) bool {
	return !slices.ContainsFunc(report.Split(err), func(failure error) bool { return !report.Of(failure).Skippable })
}

// maxErrorsShown keeps forty failures from pushing the first off the screen.
const maxErrorsShown = 10

// finish prints a failure, if there is one, and all that waits for it. It returns the exit code.
func (a *app) finish(ctx context.Context, err error) (code int) {
	switch {
	case err == nil:
	case ctx.Err() != nil:
		code = a.printFailures(errInterrupted)
	default:
		code = a.printFailures(err)
	}
	if err := a.flushJSON(); err != nil {
		a.console.fail(err.Error())
		return max(code, exitFailure)
	}
	return code
}

var errInterrupted = report.Failure(report.Interrupted, "interrupted")

// printFailures prints the hints last, each once, and returns the exit code.
func (a *app) printFailures(err error) (code int) {
	var notes []report.Note
	var goOn []report.Fix
	if a.couldGoOn && isSkippable(err) && !is[skippedError](err) {
		goOn = pass("to do all the rest and leave these as they are,", "--keep-going")
	}
	for _, part := range report.Split(err) {
		if silent, ok := errors.AsType[exitError](part); ok {
			code = max(code, int(silent))
			continue
		}
		note := a.noteOf(part)
		notes = append(notes, note)
		code = max(code, exitCodeOf(note))
		note.Fixes = slices.Concat(note.Fixes, goOn)
		a.record(told{Errors: a.notesJSON([]report.Note{note})})
	}
	var hints []string
	ordinary := 0
	for _, same := range byCause(notes) {
		if exitCodeOf(same[0]) == exitFailure && !a.verbose {
			if ordinary++; ordinary > maxErrorsShown {
				continue
			}
		}
		a.console.fail(same.String())
		for _, note := range same {
			if hint := a.wordFixes(note.Fixes); !slices.Contains(hints, hint) {
				hints = append(hints, hint)
			}
		}
	}
	if ordinary > maxErrorsShown {
		a.console.fail(fmt.Sprintf("and %d more, which --verbose shows", ordinary-maxErrorsShown))
	}
	for _, hint := range append(hints, a.wordFixes(goOn)) {
		if hint != "" {
			a.console.talk("hint: ", cyan, hint)
		}
	}
	return code
}

func exitCodeOf(failure report.Note) int {
	switch {
	case failure.Kind == report.Interrupted:
		return exitInterrupted
	case failure.Kind == report.Usage:
		return exitMisuse
	case failure.Refuses:
		return exitRefused
	}
	return exitFailure
}
