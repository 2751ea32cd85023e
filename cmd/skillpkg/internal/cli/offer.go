package cli

import (
	"context"
	"slices"

	"skillpkg/internal/report"
)

// maxOffers keeps a large install from becoming an interview. The other fixes are printed.
const maxOffers = 3

// offerFixes asks a person at the terminal whether to run the commands that supply what the skills lack.
func (s *syncer) offerFixes(ctx context.Context, warnings []report.Note) error {
	isUnattended := s.json || s.yes || s.watches || s.console.quiet
	mayAdd := !s.request.Locked && !s.dryRun
	if !s.canAsk() || isUnattended || !mayAdd {
		return nil
	}
	var asked []string
	for _, warning := range warnings {
		for _, fix := range s.fitted(warning.Fixes) {
			if fix.Question == "" || fix.Command == nil || slices.Contains(asked, fix.Question) || len(asked) == maxOffers {
				continue
			}
			asked = append(asked, fix.Question)
			if !s.confirm(ctx, fix.Question) {
				continue
			}
			// This process has entered the folder of -C already.
			process := s.Process
			process.Args = slices.Concat(s.given("--plain-http", "--ca-file", "--trusted-root", "--policy", "--offline"), s.wordsOf(fix))
			if code := Run(ctx, process); code != 0 {
				return exitError(code)
			}
		}
	}
	return nil
}
