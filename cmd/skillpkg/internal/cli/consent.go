package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"skillpkg/install"
	"skillpkg/internal/report"
	"skillpkg/internal/trust"
	"skillpkg/skill"
	"skillpkg/verify"
	"skillpkg/verify/scan"
)

// A question is one consent that would lift a refusal.
type question struct {
	text  string
	grant func(*install.Request)
}

// askToLift asks a person at the terminal about the refusals in err, and adds to
// the request what they agree to. It reports whether another try can do better.
func (s *syncer) askToLift(ctx context.Context, err error) bool {
	if !s.canAsk() || s.request.Locked || s.json {
		return false
	}
	var questions []question
	var standing []error
	for _, failure := range parts(err) {
		if q, ok := s.questionFor(failure); ok {
			questions = append(questions, q)
		} else {
			standing = append(standing, failure)
		}
	}
	canGoOn := s.mayGoOn && !s.request.KeepGoing && s.isAboutSeveral() && isSkippable(err)
	// A yes would be wasted where another refusal stops the command anyway.
	if len(standing) > 0 && !canGoOn {
		return false
	}
	refused := len(standing)
	for _, q := range questions {
		switch {
		case s.confirm(ctx, q.text):
			q.grant(&s.request)
		case !canGoOn || ctx.Err() != nil:
			return false
		default:
			refused++
		}
	}
	return refused == 0 || s.askToGoOn(ctx, standing, refused)
}

func (s *syncer) isAboutSeveral() bool {
	return s.request.All || s.request.UpdateAll || len(s.request.Add)+len(s.request.Update) > 1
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
	for _, fix := range report.Of(failure).Fixes {
		if fix.Question != "" {
			// The flag is one of the consents, whose values the fix has right.
			return question{failure.Error() + "\n" + fix.Question, func(*install.Request) {
				_ = s.command.Flags().Set(strings.TrimPrefix(fix.Flags[0], "--"), fix.Flags[1])
			}}, true
		}
	}
	if refusal, ok := errors.AsType[*verify.RefusedError](failure); ok && refusal.Reason == verify.NoRuleKeyless {
		return question{fmt.Sprintf("%s has %s.\nTrust that signer for it?", refusal.Source, refusal.Found[0]), func(request *install.Request) {
			request.Trust = append(request.Trust, *refusal.Proposed)
		}}, true
	}
	if blocked, ok := errors.AsType[*scan.BlockedError](failure); ok {
		return question{findingsQuestion(blocked), func(request *install.Request) {
			allowed := map[skill.Name][]string{}
			maps.Copy(allowed, request.AllowFindings)
			allowed[blocked.Name] = slices.Concat(allowed[blocked.Name], rulesOf(blocked))
			request.AllowFindings = allowed
		}}, true
	}
	return question{}, false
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
