package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"skillpkg/install"
	"skillpkg/skill"
	"skillpkg/verify"
	"skillpkg/verify/scan"
)

// policyHint words a refusal by a key of a policy. Only the project's own can be
// got round from the command line.
func policyHint(command *cobra.Command, err error) string {
	refusal, ok := errors.AsType[*install.PolicyError](err)
	if !ok {
		return ""
	}
	change := fmt.Sprintf("change %s in %s", refusal.Key, refusal.File)
	if !refusal.OfProject {
		change = fmt.Sprintf("whoever keeps %s can change %s there: no flag or project loosens it", refusal.File, refusal.Key)
	}
	if young, ok := errors.AsType[*install.TooYoungError](err); ok {
		return ageHint(command, young, refusal.OfProject, change)
	}
	if unlocked, ok := errors.AsType[*install.UnlockedError](err); ok {
		if !unlocked.Lockable {
			return "move that folder away"
		}
		return fmt.Sprintf("move that folder away, or lock it with %s", scopeOf(command).suggest("install", "--editable", shellWord(string(skill.PathSource(unlocked.Path)))))
	}
	switch {
	case is[*scan.BlockedError](err) && refusal.OfProject:
		return refusalHint(command, err)
	case refusal.Key == "require-signatures" && is[*verify.RefusedError](err):
		return "ask the publisher to sign it: require-signatures allows no exception"
	case refusal.Key == "trust":
		return "ask the publisher for a signature that passes; " + change
	case refusal.OfProject:
		return "to allow it, " + change
	}
	return "there is no way round this: " + change
}

func ageHint(command *cobra.Command, young *install.TooYoungError, ofProject bool, change string) string {
	wait := "wait until then"
	switch {
	case young.Date.IsZero() && young.Signable:
		wait = "a release gets its date from a signature, so ask its publisher to sign it again"
	case young.Date.IsZero():
		wait = "its source states no dates, so waiting will not help; publish a signed copy to your own registry"
	}
	if ofProject {
		return wait + ", or to take it now, " + passFlag(command, "min-age", "0")
	}
	return wait + "; " + change
}

func refusalHint(command *cobra.Command, err error) string {
	if refusal, ok := errors.AsType[*verify.RefusedError](err); ok && refusal.Files == nil {
		return trustHint(command, refusal)
	}
	if blocked, ok := errors.AsType[*scan.BlockedError](err); ok {
		var exceptions []string
		for _, rule := range rulesOf(blocked) {
			exceptions = append(exceptions, string(blocked.Name)+":"+rule)
		}
		return "if you have read those lines and accept them, " + passFlag(command, "allow-finding", exceptions...)
	}
	if consent, ok := errors.AsType[*install.ConsentError](err); ok {
		return "to let skillpkg contact it, " + passFlag(command, "accept-source", string(consent.Namespace))
	}
	if hooks, ok := errors.AsType[*install.HooksError](err); ok {
		return "if you have read what those run and accept it, " + passFlag(command, "allow-hooks", string(hooks.Name))
	}
	if folder, ok := errors.AsType[*install.UnnamedFolderError](err); ok {
		return "if its files may be copied into this project, " + passFlag(command, "allow-folder", folder.Dir)
	}
	if yanked, ok := errors.AsType[*install.YankedError](err); ok {
		return "once a newer version is published, or if an older one fits, run " + scopeOf(command).suggest("update", shellWord(string(yanked.Name)))
	}
	if moving, ok := errors.AsType[*install.WouldMoveError](err); ok {
		return wouldMoveHint(command, moving)
	}
	if is[*install.StatusError](err) {
		return "ask the publisher to repeat the last yank or deprecation, signed as the release was; if this is a copy, name it under [mirrors] and install from its origin"
	}
	if moved, ok := errors.AsType[*install.MovedError](err); ok {
		return movedHint(command, moved)
	}
	return ""
}

// rulesOf returns the rules that block a skill, each once.
func rulesOf(blocked *scan.BlockedError) (rules []string) {
	for _, finding := range blocked.Findings {
		rules = append(rules, finding.Rule)
	}
	slices.Sort(rules)
	return slices.Compact(rules)
}

func wouldMoveHint(command *cobra.Command, moving *install.WouldMoveError) string {
	var names []string
	for _, name := range moving.Names {
		names = append(names, string(name))
	}
	if command.Name() != "update" {
		return "to let them move, " + passFlag(command, "update", strings.Join(names, ","))
	}
	var words []string
	for _, name := range slices.Concat(command.Flags().Args(), names) {
		words = append(words, shellWord(name))
	}
	if command.Flags().Changed("latest") {
		words = append(words, "--latest")
	}
	return "to let them move, run " + scopeOf(command).suggest("update", words...)
}

func movedHint(command *cobra.Command, moved *install.MovedError) string {
	here := scopeOf(command)
	if moved.Dependency {
		return "choose its source yourself, as with " + here.suggest("install", shellWord(skill.Ref{Name: moved.Name, Source: moved.To}.String()))
	}
	hint := "to change its source, first run " + here.suggest("remove", shellWord(string(moved.Name)))
	if flags := command.Flags(); flags.Lookup("as") != nil && flags.NArg() == 1 && !flags.Changed("all") {
		hint += "; to have both, pass --as NAME"
	}
	return hint
}

func trustHint(command *cobra.Command, refusal *verify.RefusedError) string {
	rules := scope{global: refusal.ByUser || scopeOf(command).global}
	namespace := string(refusal.Source.Namespace())
	if len(refusal.Expected) > 0 {
		namespace = refusal.Expected[0].Namespace
	}
	namespace = shellWord(namespace)
	switch refusal.Reason {
	case verify.NoRuleUnsigned:
		return "to take it with no signature, " + passFlag(command, "allow-unsigned")
	case verify.NoRuleKeyless:
		return "if that is the signer whom you expect, " + passFlag(command, "accept-signer")
	case verify.NoRuleKey:
		return "get the publisher's public key, and run " + rules.suggest("trust", namespace, "--key FILE")
	case verify.SignatureRequired:
		return "ask the publisher to sign it: require-signatures allows no exception"
	case verify.Unsigned:
		return "ask the publisher to sign it, or give up the check with " + rules.suggest("trust", shellWord(string(refusal.Source)), "--unsigned --replace")
	}
	if !slices.ContainsFunc(refusal.Found, func(claim verify.Claim) bool { return claim.Problem == "" }) && len(refusal.Found) > 0 {
		return "no signature there holds for these bytes, so no other signer would help: if the lock was edited, restore it, and otherwise ask the publisher to sign again"
	}
	return "only if the publisher confirms a new signer, run " + rules.suggest("trust", namespace, signerFlags(refusal))
}

// signerFlags names the signer that was found, if its signature proves who that is.
func signerFlags(refusal *verify.RefusedError) string {
	if len(refusal.Expected) > 0 && refusal.Expected[0].Certificate != "" {
		return "--certificate FILE"
	}
	if len(refusal.Found) == 0 || !refusal.Found[0].Verified || refusal.Found[0].Signer.Issuer == "" {
		return "--key FILE"
	}
	signer := refusal.Found[0].Signer
	flags := "--issuer " + shellWord(signer.Issuer) + " --subject " + shellWord(signer.Subject)
	if signer.Repository != "" {
		flags += " --repository " + shellWord(signer.Repository)
	}
	return flags
}
