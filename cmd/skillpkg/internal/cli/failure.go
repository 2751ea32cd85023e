package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"skillpkg/internal/authoring"
	"skillpkg/internal/origin"
	"skillpkg/internal/report"
	"skillpkg/internal/trust"
	"skillpkg/registry"
	"skillpkg/verify"
	"skillpkg/verify/scan"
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

// A hintedError carries advice that only its command can give.
type hintedError struct {
	error
	hint string
}

func (e hintedError) Unwrap() error { return e.error }

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// parts splits joined errors, so that each is reported with its own hint.
func parts(err error) []error { return report.Split(err) }

// isSkippable reports whether --keep-going could go on without all that has failed.
func isSkippable(err error) bool {
	return !slices.ContainsFunc(parts(err), func(failure error) bool { return !report.Of(failure).Skippable })
}

// maxErrorsShown keeps forty failures with one cause from hiding its hint.
const maxErrorsShown = 10

// report prints a failure, and returns the exit code.
func (a *app) reportFailure(ctx context.Context, command *cobra.Command, err error) int {
	if err == nil {
		return 0
	}
	if ctx.Err() != nil {
		a.console.fail("interrupted")
		return exitInterrupted
	}
	var hints []string
	code, shown := 0, map[int]int{}
	for _, part := range parts(err) {
		own := exitCodeOf(part)
		if code = max(code, own); is[exitError](part) {
			continue
		}
		if shown[own]++; own == exitFailure && shown[own] > maxErrorsShown && !a.verbose {
			continue
		}
		a.console.fail(messageFor(part))
		if hint := hintFor(command, part); hint != "" && !slices.Contains(hints, hint) {
			hints = append(hints, hint)
		}
	}
	if hidden := shown[exitFailure] - maxErrorsShown; hidden > 0 && !a.verbose {
		a.console.fail(fmt.Sprintf("and %d more, which --verbose shows", hidden))
	}
	if hint := keepGoingHint(command, err); hint != "" {
		hints = append(hints, hint)
	}
	for _, hint := range hints {
		a.console.talk("hint: ", cyan, hint)
	}
	return code
}

func exitCodeOf(err error) int {
	if code, ok := errors.AsType[exitError](err); ok {
		return int(code)
	}
	switch {
	case is[usageError](err), is[*authoring.MissingError](err):
		return exitMisuse
	case report.Of(err).Refuses, is[*verify.RefusedError](err), is[*scan.BlockedError](err), is[*trust.PolicyError](err), isSiteRefusal(err),
		errors.Is(err, origin.ErrMismatch), errors.Is(err, trust.ErrSourceNotAllowed), errors.Is(err, registry.ErrCorrupt):
		return exitRefused
	}
	return exitFailure
}
