package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"skillpkg/internal/trust"
	"skillpkg/verify"
	"skillpkg/verify/scan"
)

// policyHint words a refusal by a key of a policy. Only the project's own can be
// got round from the command line.
func policyHint(command *cobra.Command, err error) string {
	refusal, ok := errors.AsType[*trust.PolicyError](err)
	if !ok {
		return ""
	}
	change := refusal.HowToChange()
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
