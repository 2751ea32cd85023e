package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"skillpkg/internal/confine"
	"skillpkg/internal/origin"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/registry"
	"skillpkg/skill"
)

// hintFor says what to do next about an error, or returns "".
func hintFor(command *cobra.Command, err error) string {
	if hinted, ok := errors.AsType[hintedError](err); ok {
		return hinted.hint
	}
	if refusal, ok := errors.AsType[*skill.SecretError](err); ok {
		return secretHint(refusal)
	}
	if fixes := report.Of(err).Fixes; len(fixes) > 0 {
		return wordFixes(command, fixes)
	}
	if is[usageError](err) {
		return fmt.Sprintf("see `%s --help`", command.CommandPath())
	}
	topics := []func(*cobra.Command, error) string{
		agentHint, policyHint, refusalHint, siteHint, contentHint, sourceHint, projectHint, lockHint, publishHint, networkHint,
	}
	for _, hint := range topics {
		if text := hint(command, err); text != "" {
			return text
		}
	}
	return ""
}

// passFlag sends the user to install where the command at hand lacks the flag.
func passFlag(command *cobra.Command, flag string, values ...string) string {
	var words []string
	for _, value := range values {
		words = append(words, "--"+flag, shellWord(value))
	}
	if len(values) == 0 {
		words = []string{"--" + flag}
	}
	if command.Flags().Lookup(flag) == nil {
		return "run " + scopeOf(command).suggest("install", words...)
	}
	return "pass " + strings.Join(words, " ")
}

// keepGoingHint offers to go on without the skills that failed, where the
// command was about more than one.
func keepGoingHint(command *cobra.Command, err error) string {
	flags := command.Flags()
	several := flags.Changed("all") || flags.NArg() > 1 || command.Name() == "update" && flags.NArg() == 0
	if flags.Lookup("keep-going") == nil || flags.Changed("keep-going") || !several || !isSkippable(err) || is[skippedError](err) {
		return ""
	}
	return "to do all the rest and leave these as they are, pass --keep-going"
}

// contentHint words the errors about content that is not what the lock or the tag says.
func contentHint(_ *cobra.Command, err error) string {
	if wrong, ok := errors.AsType[*origin.WrongVersionError](err); ok {
		byDigest := skill.Ref{Name: wrong.Entry.Name, Source: wrong.Entry.Source, Digest: wrong.Entry.Digest}
		return "if its publisher tags by another scheme, take exactly these bytes by digest, as " + shellWord(byDigest.String())
	}
	return ""
}

func projectHint(_ *cobra.Command, err error) string {
	if link, ok := errors.AsType[*confine.OutsideError](err); ok {
		return "delete the link " + shellWord(shownPath(link.Path)) + ", or put a file of the project's own in its place"
	}
	if is[*registry.SeveralSkillsError](err) {
		return "write NAME=REF for one of them, or pass --all"
	}
	return ""
}

// lockHint words the errors about the lock, and about resolving one.
func lockHint(command *cobra.Command, err error) string {
	here := scopeOf(command)
	parse, unreadable := errors.AsType[*lockfile.ParseError](err)
	inLock := unreadable && strings.HasSuffix(parse.File, lockfile.LockName)
	switch {
	case errors.Is(err, lockfile.ErrNewerVersion):
		return "upgrade skillpkg"
	case inLock && errors.Is(err, lockfile.ErrConflict):
		return here.suggest("install") + " without --locked merges both sides where they agree on sources and signers; otherwise keep one side"
	case inLock:
		return "restore the lock from version control, or delete it to resolve every skill anew"
	}
	return ""
}
