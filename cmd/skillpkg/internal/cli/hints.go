package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"skillpkg/internal/confine"
	"skillpkg/internal/origin"
	"skillpkg/internal/report"
	"skillpkg/internal/site"
	"skillpkg/internal/trust"
	"skillpkg/lockfile"
	"skillpkg/registry"
	"skillpkg/skill"
	"skillpkg/verify"
	"skillpkg/verify/scan"
)

// topics give a kind and fixes to the libraries' errors, which state only facts.
// The first that has a fix wins.
var topics = []struct {
	kind  report.Kind
	fixes func(*cobra.Command, error) []report.Fix
}{
	{report.Policy, policyFixes},
	{report.Signer, signatureFixes},
	{report.Finding, findingFixes},
	{report.Source, siteFixes},
	{report.Source, sourceFixes},
	{report.Source, gitFixes},
	{report.Denied, gitDeniedFixes},
	{report.Directory, linkFixes},
	{report.Lock, lockFixes},
	{report.Validation, validationFixes},
	{report.Signing, signingFixes},
	{report.Denied, refusedFixes},
	{report.Registry, registryFixes},
	{report.Network, networkFixes},
}

// noteOf makes a note of any failure. One that is a note already keeps what it says.
func (a *app) noteOf(err error) report.Note {
	note := report.Of(err)
	note.Message += choicesIn(err)
	note.Refuses = note.Refuses || isRefusal(err)
	if is[usageError](err) {
		note.Kind = report.Usage
	}
	if refusal, ok := errors.AsType[*skill.SecretError](err); ok {
		note.Fixes = []report.Fix{secretFix(refusal)}
	}
	if len(note.Fixes) == 0 && is[usageError](err) {
		note.Fixes = []report.Fix{{Why: "see", Command: strings.Fields(a.command.CommandPath())[1:], Flags: []string{"--help"}}}
	}
	for _, topic := range topics {
		if len(note.Fixes) > 0 {
			break
		}
		note.Fixes = topic.fixes(a.command, err)
		if note.Fixes != nil {
			note.Kind = cmp.Or(note.Kind, topic.kind)
		}
	}
	note.Kind = cmp.Or(note.Kind, report.Other)
	if a.command.Name() == "undo" {
		note.Fixes = a.withoutDetours(note.Fixes)
	}
	return note
}

// isRefusal reports the errors that exit with 3, and are no notes.
func isRefusal(err error) bool {
	return is[*verify.RefusedError](err) || is[*verify.FilesError](err) || is[*scan.BlockedError](err) || is[*trust.PolicyError](err) ||
		is[*site.DigestError](err) || is[*site.GoneError](err) || errors.Is(err, origin.ErrMismatch) || errors.Is(err, registry.ErrCorrupt)
}

// advice and pass give an error its only fix.
func advice(format string, args ...any) []report.Fix {
	return []report.Fix{report.Advice(fmt.Sprintf(format, args...))}
}

func pass(why string, flags ...string) []report.Fix { return []report.Fix{report.Pass(why, flags...)} }

func linkFixes(_ *cobra.Command, err error) []report.Fix {
	if link, ok := errors.AsType[*confine.OutsideError](err); ok {
		return advice("delete the link %s, or put a file of the project's own in its place", shellWord(shownPath(link.Path)))
	}
	return nil
}

// lockFixes are for a lock that cannot be read.
func lockFixes(_ *cobra.Command, err error) []report.Fix {
	parse, unreadable := errors.AsType[*lockfile.ParseError](err)
	inLock := unreadable && strings.HasSuffix(parse.File, lockfile.LockName)
	switch {
	case errors.Is(err, lockfile.ErrNewerVersion):
		return advice("upgrade skillpkg")
	case errors.Is(err, lockfile.ErrUnmergeable):
		return advice("keep one side of the lock, as git checkout --ours or --theirs does, and run the command again")
	case inLock && errors.Is(err, lockfile.ErrConflict):
		merge := report.Run[string]("", "install")
		return []report.Fix{merge.Then(" without --locked merges both sides")}
	case inLock:
		return advice("restore the lock from version control, or delete it to resolve every skill anew")
	}
	return nil
}

func validationFixes(command *cobra.Command, err error) []report.Fix {
	invalid, ok := errors.AsType[*skill.InvalidError](err)
	if !ok || command.Flags().Lookup("lenient") == nil {
		return nil
	}
	if unusable, _ := invalid.Problems.Judge(skill.Lenient); len(unusable) > 0 {
		return nil
	}
	lenient := report.Pass("mend those, or", "--lenient").Then(" to take the skill as it is")
	if command.Flags().Changed("strict") {
		lenient = lenient.Replacing("--strict").Then(" in place of --strict")
	}
	return []report.Fix{lenient}
}

// secretFix says where the secret of an address belongs.
func secretFix(refusal *skill.SecretError) report.Fix {
	switch {
	case refusal.Git:
		return report.Advice("leave it out, and save it in git's credential helper, which does for a repository what login does for a site")
	case refusal.Site == "":
		return report.Run("leave it out, and save it with", "login", "HOST").Later()
	}
	return report.Run("leave it out, and save the token with", "login", refusal.Site).Then("; a signed address can only be downloaded first").Later()
}
