package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"skillpkg/install"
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
	if is[usageError](err) {
		return fmt.Sprintf("see `%s --help`", command.CommandPath())
	}
	topics := []func(*cobra.Command, error) string{
		agentHint, policyHint, refusalHint, siteHint, adaptHint, contentHint, sourceHint, projectHint, lockHint, publishHint, networkHint,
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
	if flags.Lookup("keep-going") == nil || flags.Changed("keep-going") || !several || !install.Skippable(err) || is[skippedError](err) {
		return ""
	}
	return "to do all the rest and leave these as they are, pass --keep-going"
}

// contentHint words the errors about content that is not what the lock or the tag says.
func contentHint(command *cobra.Command, err error) string {
	here := scopeOf(command)
	if changed, ok := errors.AsType[*install.SourceChangedError](err); ok {
		return here.suggest("update", shellWord(string(changed.Name))) + " pins what is there now"
	}
	if errors.Is(err, install.ErrNameLikeFlag) {
		return "install it under another name with --as NAME"
	}
	if is[*install.SignerChangedError](err) {
		return here.suggest("lock") + " checks the signature again, and records its signer"
	}
	if gone, ok := errors.AsType[*install.GoneError](err); ok {
		return goneHint(here, gone)
	}
	if wrong, ok := errors.AsType[*install.WrongVersionError](err); ok {
		byDigest := skill.Ref{Name: wrong.Entry.Name, Source: wrong.Entry.Source, Digest: wrong.Entry.Digest}
		return "if its publisher tags by another scheme, take exactly these bytes by digest, as " + shellWord(byDigest.String())
	}
	return ""
}

// goneHint offers to remove a skill that upstream has dropped, or to pin it
// where it last was.
func goneHint(here scope, gone *install.GoneError) string {
	entry := gone.Locked
	remove := here.suggest("remove", shellWord(string(entry.Name)))
	if !gone.Listed {
		return "another skill requires it: ask that skill's publisher, and until then pass --keep-going"
	}
	if entry.Editable {
		return "put its folder back, or remove it with " + remove + " and install it from where it is now"
	}
	if entry.Commit == "" {
		return "remove it with " + remove + "; until then it stays as it is locked, and --exclude " + shellWord(string(entry.Name)) + " updates the rest"
	}
	pinned := skill.Ref{Source: entry.Source, GitRef: entry.Commit, Skill: cmp.Or(entry.Path, ".")}
	words := []string{shellWord(pinned.Target())}
	if entry.RenamedFrom != "" {
		words = append(words, "--as", shellWord(string(entry.Name)))
	}
	return fmt.Sprintf("keep it for good with %s, or remove it with %s", here.suggest("install", words...), remove)
}

func projectHint(command *cobra.Command, err error) string {
	here := scopeOf(command)
	if outside, ok := errors.AsType[*install.OutsideError](err); ok {
		return "if that is a folder for this project's skills, " + passFlag(command, "dir", outside.Dir)
	}
	if link, ok := errors.AsType[*install.LinkError](err); ok {
		return "delete the link " + shellWord(shownPath(link.Path)) + ", or put a file of the project's own in its place"
	}
	if overlap, ok := errors.AsType[*install.OverlapError](err); ok && overlap.Inside {
		return "to work on it where it is, pass --editable; otherwise move it elsewhere"
	} else if ok {
		return "install it from another folder, or with -g"
	}
	if is[*install.NotListedError](err) {
		return here.suggest("why", shellWord(nameIn(err))) + " shows what keeps it, and " + here.suggest("disable", shellWord(nameIn(err))) + " hides it from the agents"
	}
	switch {
	case errors.Is(err, install.ErrNoManifest):
		return fmt.Sprintf("add a skill with %s, or work on your own skills with -g", suggest("install", "REF"))
	case errors.Is(err, install.ErrNotInstalled):
		return here.suggest("list") + " shows the skills that there are"
	case errors.Is(err, install.ErrNoSuchRegistry):
		return here.suggest("registry", "list") + " shows the names that there are"
	case is[*registry.SeveralSkillsError](err):
		return "write NAME=REF for one of them, or pass --all"
	}
	return ""
}

// nameIn returns the name of the skill that an error is about.
func nameIn(err error) string {
	if failure, ok := errors.AsType[*install.SkillError](err); ok {
		return string(failure.Name)
	}
	return "NAME"
}

// lockHint words the errors about the lock, and about resolving one.
func lockHint(command *cobra.Command, err error) string {
	here := scopeOf(command)
	parse, unreadable := errors.AsType[*lockfile.ParseError](err)
	inLock := unreadable && strings.HasSuffix(parse.File, lockfile.LockName)
	switch {
	case is[*install.StaleError](err) && command.Name() == "install" && asksForMore(command):
		return fmt.Sprintf("run it without --locked, and commit %s and %s", lockfile.ManifestName, lockfile.LockName)
	case is[*install.StaleError](err):
		return fmt.Sprintf("run %s without --locked, and commit %s and %s", here.suggest("install"), lockfile.ManifestName, lockfile.LockName)
	case errors.Is(err, lockfile.ErrNewerVersion):
		return "upgrade skillpkg"
	case inLock && errors.Is(err, lockfile.ErrConflict):
		return here.suggest("install") + " without --locked merges both sides where they agree on sources and signers; otherwise keep one side"
	case inLock:
		return "restore the lock from version control, or delete it to resolve every skill anew"
	case is[*install.SourceConflictError](err):
		return "settle it by naming one of the sources with " + here.suggest("install", "REF")
	case is[*install.ConflictError](err):
		return "change one of those ranges, or see what exists with " + here.suggest("info", "NAME")
	}
	return ""
}

// asksForMore reports whether a command line adds to the manifest, which a plain install would not.
func asksForMore(command *cobra.Command) bool {
	return command.Flags().NArg() > 0 || slices.ContainsFunc([]string{"agent", "dir", "workspace", "channel"}, command.Flags().Changed)
}
