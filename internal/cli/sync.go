package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"skillpkg/install"
	"skillpkg/verify"
)

// A syncer is the one path that install, update, remove and lock share.
type syncer struct {
	*app
	request install.Request
	dryRun  bool
}

func (s *syncer) declare(command *cobra.Command) {
	s.globalFlag(command)
	dryRunFlag(command, &s.dryRun)
	consentFlags(command, &s.request)
}

func (s *syncer) forceFlag(command *cobra.Command) {
	command.Flags().BoolVar(&s.request.Force, "force", false, "replace local files, after saving them in an archive")
}

func (s *syncer) sync(ctx context.Context, project *install.Project) error {
	if s.dryRun {
		return s.carryOut(ctx, project.Plan)
	}
	return s.carryOut(ctx, project.Sync)
}

func (s *syncer) carryOut(ctx context.Context, do func(context.Context, install.Request) (*install.Plan, error)) error {
	plan, err := do(ctx, s.request)
	for err != nil && s.askConsent(ctx, err) {
		plan, err = do(ctx, s.request)
	}
	if plan != nil {
		// The user must learn this, whatever else happened.
		for _, archive := range plan.Archives {
			s.console.talk("", "", "What was replaced or removed is saved in "+archive)
		}
	}
	if err != nil {
		return err
	}
	return s.printPlan(plan)
}

// askConsent adds to the request what a person at the terminal agrees to. It
// asks only if a yes to everything would lift the refusal.
func (s *syncer) askConsent(ctx context.Context, err error) bool {
	if !s.canAsk() || s.request.Locked || s.json {
		return false
	}
	request := s.request
	var questions []string
	for _, part := range parts(err) {
		if consent, ok := errors.AsType[*install.ConsentError](part); ok {
			request.AcceptSources = append(request.AcceptSources, consent.Namespace)
			questions = append(questions, consent.Error()+".\nContact it?")
		} else if refusal, ok := errors.AsType[*verify.RefusedError](part); ok && refusal.Reason == verify.NoRuleKeyless {
			request.Trust = append(request.Trust, *refusal.Proposed)
			questions = append(questions, fmt.Sprintf("%s has %s.\nTrust that signer for it?", refusal.Source, refusal.Found[0]))
		} else {
			return false
		}
	}
	for _, question := range questions {
		if !s.confirm(ctx, question) {
			return false
		}
	}
	s.request = request
	return true
}
