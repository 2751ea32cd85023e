package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"skillpkg/internal/report"
	"skillpkg/internal/trust"
	"skillpkg/skill"
	"skillpkg/verify"
	"skillpkg/verify/scan"
)

const askForSignature = "ask the publisher to sign it: require-signatures allows no exception"

// policyFixes are for a refusal by a key of a policy. Only the project's own can be
// got round from the command line.
func policyFixes(command *cobra.Command, err error) []report.Fix {
	refusal, ok := errors.AsType[*trust.PolicyError](err)
	switch {
	case !ok:
		return nil
	case is[*scan.BlockedError](err) && refusal.OfProject:
		return findingFixes(command, err)
	case refusal.Key == "require-signatures" && is[*verify.RefusedError](err):
		return advice(askForSignature)
	case refusal.Key == "trust":
		return advice("ask the publisher for a signature that passes; %s", refusal.HowToChange())
	case len(refusal.Allowed) > 0:
		var places []string
		for _, allowed := range refusal.Allowed {
			places = append(places, placeName(skill.Namespace(allowed)))
		}
		if refusal.OfProject {
			return advice("to allow it, %s, which has only %s", refusal.HowToChange(), inWords(places))
		}
		return advice("%s allows only %s", refusal.File, inWords(places))
	case refusal.OfProject:
		return advice("to allow it, %s", refusal.HowToChange())
	case refusal.Key == "denied":
		return advice("take another version, or remove the skill; %s", refusal.HowToChange())
	}
	return advice("%s", refusal.HowToChange())
}

func findingFixes(_ *cobra.Command, err error) []report.Fix {
	blocked, ok := errors.AsType[*scan.BlockedError](err)
	if !ok {
		return nil
	}
	return []report.Fix{report.AllowFindings("if you have read those lines and accept them,", blocked.Name, rulesOf(blocked.Findings))}
}

func rulesOf(findings []scan.Finding) (rules []string) {
	for _, finding := range findings {
		rules = append(rules, finding.Rule)
	}
	return distinct(rules)
}

func signatureFixes(_ *cobra.Command, err error) []report.Fix {
	if files, ok := errors.AsType[*verify.FilesError](err); ok {
		if files.OtherRoot {
			return []report.Fix{report.Run("if the publisher has another root,", "trust", files.Source).With("--certificate", "FILE").Then(" adds it")}
		}
		return advice("tell its publisher: there is no way to install files that were not signed, under that rule")
	}
	refusal, ok := errors.AsType[*verify.RefusedError](err)
	if !ok || refusal.Files != nil {
		return nil
	}
	namespace := string(refusal.Source.Namespace())
	if len(refusal.Expected) > 0 {
		namespace = refusal.Expected[0].Namespace
	}
	addRule := func(why, namespace string, flags ...string) []report.Fix {
		return []report.Fix{{Why: why, Command: []string{"trust", namespace}, Flags: flags, Global: refusal.ByUser}}
	}
	switch refusal.Reason {
	case verify.NoRuleUnsigned:
		return pass("to take it with no signature,", "--allow-unsigned")
	case verify.NoRuleKeyless:
		return pass("if that is the signer whom you expect,", "--accept-signer")
	case verify.NoRuleKey:
		return addRule("get the publisher's public key, and run", namespace, "--key", "FILE")
	case verify.SignatureRequired:
		return advice(askForSignature)
	case verify.Unsigned:
		return addRule("ask the publisher to sign it, or give up the check with", string(refusal.Source), "--unsigned", "--replace")
	}
	holds := func(claim verify.Claim) bool { return claim.Problem == "" }
	if len(refusal.Found) > 0 && !slices.ContainsFunc(refusal.Found, holds) {
		return advice("no signature there holds for these bytes, so no other signer would help: if the lock was edited, restore it, and otherwise ask the publisher to sign again")
	}
	return addRule("only if the publisher confirms a new signer, run", namespace, signerFlags(refusal)...)
}

// signerFlags names the signer that was found, if its signature proves who that is.
func signerFlags(refusal *verify.RefusedError) []string {
	if len(refusal.Expected) > 0 && refusal.Expected[0].Certificate != "" {
		return []string{"--certificate", "FILE"}
	}
	if len(refusal.Found) == 0 || !refusal.Found[0].Verified || refusal.Found[0].Signer.Issuer == "" {
		return []string{"--key", "FILE"}
	}
	signer := refusal.Found[0].Signer
	flags := []string{"--issuer", signer.Issuer, "--subject", signer.Subject}
	if signer.Repository != "" {
		flags = append(flags, "--repository", signer.Repository)
	}
	return flags
}

// signingFixes are for one who cannot sign.
func signingFixes(_ *cobra.Command, err error) []report.Fix {
	plugin, lacksPlugin := errors.AsType[*verify.NoPluginError](err)
	switch {
	case lacksPlugin:
		return advice("install %s, the Sigstore plugin for that KMS, into a folder on the PATH", plugin.Program)
	case errors.Is(err, verify.ErrNoToken):
		return []report.Fix{report.Pass("in GitHub Actions grant `id-token: write`; elsewhere", "--identity-token", "TOKEN").Then(" or set SIGSTORE_ID_TOKEN")}
	case errors.Is(err, verify.ErrWrongPassword):
		return advice("set %s to the key's password", passwordVariable)
	}
	return nil
}
