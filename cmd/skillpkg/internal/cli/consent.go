package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"skillpkg/install"
	"skillpkg/internal/report"
	"skillpkg/internal/trust"
	"skillpkg/verify"
	"skillpkg/verify/scan"
)

// A question is one consent that would lift a refusal.
type question struct {
	text  string
	grant func()
}

// withConsent repeats an attempt for as long as the user lifts its refusals.
func withConsent[T any](ctx context.Context, s *syncer, attempt func(context.Context, install.Request) (T, error)) (T, error) {
	for {
		result, err := attempt(ctx, s.request)
		if err == nil || !s.askToLift(ctx, err) {
			return result, err
		}
	}
}

// askToLift asks a person at the terminal about the refusals in err, and adds to
// the request what they agree to. It reports whether another try can do better.
func (s *syncer) askToLift(ctx context.Context, err error) bool {
	if !s.canAsk() || s.request.Locked || s.json {
		return false
	}
	var questions []question
	var standing []error
	for _, failure := range report.Split(err) {
		if q, ok := s.questionFor(failure); ok {
			questions = append(questions, q)
		} else {
			standing = append(standing, failure)
		}
	}
	canGoOn := s.couldGoOn && !s.request.KeepGoing && isSkippable(err)
	// A yes would be wasted where another refusal stops the command anyway.
	if len(standing) > 0 && !canGoOn {
		return false
	}
	refused := len(standing)
	for _, q := range questions {
		switch {
		case s.confirm(ctx, q.text):
			q.grant()
		case !canGoOn || ctx.Err() != nil:
			return false
		default:
			refused++
		}
	}
	return refused == 0 || s.askToGoOn(ctx, standing, refused)
}

func isAboutSeveral(request install.Request) bool {
	named := len(request.Add) + len(request.Update) + len(request.Adapt.Patch) + len(request.Adapt.DropPatch)
	return request.All || request.UpdateAll || named > 1
}

func (s *syncer) askToGoOn(ctx context.Context, standing []error, refused int) bool {
	if !s.yes {
		for _, failure := range standing[:min(len(standing), maxErrorsShown)] {
			first, _, _ := strings.Cut(failure.Error(), "\n")
			s.console.talk("", "", first)
		}
	}
	s.request.KeepGoing = s.yes || s.confirm(ctx, fmt.Sprintf("Leave %s out, and do the rest?", count(refused, "skill")))
	return s.request.KeepGoing
}

func (s *syncer) questionFor(failure error) (question, bool) {
	if policy, ok := errors.AsType[*trust.PolicyError](failure); ok && !policy.OfProject {
		return question{}, false
	}
	if refusal, ok := errors.AsType[*verify.RefusedError](failure); ok && refusal.Reason == verify.NoRuleKeyless {
		// The flag would accept the signers of other skills too.
		text := fmt.Sprintf("%s has %s.\nTrust that signer for it?", refusal.Source, refusal.Found[0])
		return question{text, func() { s.request.Trust = append(s.request.Trust, *refusal.Proposed) }}, true
	}
	for _, fix := range s.noteOf(failure).Fixes {
		if blocked, ok := errors.AsType[*scan.BlockedError](failure); ok {
			return question{findingsQuestion(blocked), func() { s.consent(fix) }}, true
		}
		if fix.Question != "" {
			return question{failure.Error() + "\n" + fix.Question, func() { s.consent(fix) }}, true
		}
	}
	return question{}, false
}

// consent sets a fix's flags, each of which has a value that is known to be right.
func (s *syncer) consent(fix report.Fix) {
	for pair := range slices.Chunk(fix.Flags, 2) {
		_ = s.command.Flags().Set(strings.TrimPrefix(pair[0], "--"), pair[1])
	}
}

// findingsQuestion shows every flagged line, since a yes covers them all.
func findingsQuestion(blocked *scan.BlockedError) string {
	lines := []string{fmt.Sprintf("The scan blocks %s:", blocked.Name)}
	for _, finding := range blocked.Findings {
		lines = append(lines, "  "+oneLine(finding.String()))
		for _, evidence := range finding.Evidence() {
			lines = append(lines, "      "+oneLine(evidence))
		}
	}
	return strings.Join(append(lines, "Accept these lines, for as long as their files stay the same?"), "\n")
}
