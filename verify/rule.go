package verify

import (
	"errors"
	"fmt"
	"strings"

	"skillpkg/lockfile"
	"skillpkg/skill"
)

// Matching returns the rules that govern a source: those with the longest
// namespace that holds it, counting whole path elements. They are alternatives.
func Matching(rules []lockfile.Rule, source skill.Source) []lockfile.Rule {
	var matching []lockfile.Rule
	longest := 0
	for _, rule := range rules {
		if rule.Namespace == "" || !skill.Namespace(rule.Namespace).Contains(source) {
			continue
		}
		// "oci:." is as long as "oci:a", which it holds.
		length := len(rule.Namespace)
		if rule.Namespace == "oci:." {
			length--
		}
		if length > longest {
			matching, longest = nil, length
		}
		if length == longest {
			matching = append(matching, rule)
		}
	}
	return matching
}

// CheckRule says why a rule cannot be used. A trusted root must be inline.
func CheckRule(rule lockfile.Rule) error {
	err := checkSigner(rule)
	if err == nil && rule.TrustedRoot != "" {
		_, err = parseRoot([]byte(rule.TrustedRoot))
	}
	return inRule(rule, err)
}

func inRule(rule lockfile.Rule, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the trust rule for %s: %w", rule.Namespace, err)
}

func checkSigner(rule lockfile.Rule) error {
	if err := rule.CheckSigner(); err != nil {
		return err
	}
	switch {
	case rule.Issuer != "":
		return checkIdentity(rule)
	case rule.TrustedRoot != "" || rule.TimestampOnly:
		return errors.New("trusted-root and timestamp-only go with an issuer only")
	case rule.Key != "":
		_, err := parsePublicKey([]byte(rule.Key))
		return err
	case rule.Certificate != "":
		_, err := parseRoots(rule.Certificate)
		return err
	}
	return nil
}

func checkIdentity(rule lockfile.Rule) error {
	switch {
	case !isURL(rule.Issuer) || strings.Contains(rule.Issuer, "*"):
		return fmt.Errorf("the issuer %q is not an exact URL, such as %s", rule.Issuer, gitHubIssuer)
	case rule.Repository != "" && !isURL(rule.Repository):
		return fmt.Errorf("the repository %q is not a URL, such as %sacme/skills", rule.Repository, gitHubURL)
	case rule.TimestampOnly && rule.TrustedRoot == "":
		return errors.New("timestamp-only needs trusted-root, since the public instance logs every signature")
	}
	for _, pattern := range []string{rule.Subject, rule.Repository} {
		if err := checkPattern(pattern); err != nil {
			return fmt.Errorf("%q %w", pattern, err)
		}
	}
	// Whoever has a private instance's certificate may well be trusted for that alone.
	if !narrows(rule.Subject) && !narrows(rule.Repository) && rule.RepositoryID == "" && rule.TrustedRoot == "" {
		return errors.New("it would trust anyone with an account at the issuer: name an owner before the first *, or a mail domain after the last")
	}
	return nil
}

// admits reports whether a keyless rule names the signer.
func admits(rule lockfile.Rule, signer lockfile.Signer) bool {
	pattern, repository := rule.Repository, signer.Repository
	if rule.Issuer == gitHubIssuer {
		// GitHub's names ignore case, and a registry shows them in lower case.
		pattern, repository = strings.ToLower(pattern), strings.ToLower(repository)
	}
	return rule.Issuer != "" && rule.Issuer == signer.Issuer &&
		(rule.Subject == "" || matchSubject(rule.Subject, signer.Subject)) &&
		(pattern == "" || matchPattern(pattern, repository)) &&
		(rule.RepositoryID == "" || rule.RepositoryID == signer.RepositoryID)
}

// pin returns the rule that trusts a keyless signer for one source. The
// subject of a reusable workflow is the same whoever calls it, and a name can
// pass to a new owner, so the calling repository's id is part of the pin.
func pin(source skill.Source, signer lockfile.Signer) lockfile.Rule {
	return lockfile.Rule{
		Namespace: string(source), Issuer: signer.Issuer, Subject: pinnedSubject(signer),
		Repository: quotePattern(signer.Repository), RepositoryID: signer.RepositoryID,
	}
}

// ownsPackage reports whether the signer is a workflow that ran in a repository
// of the GitHub account that the source belongs to.
func ownsPackage(signer lockfile.Signer, source skill.Source) bool {
	below, onGHCR := strings.CutPrefix(string(source), "ghcr.io/")
	owner, _, _ := strings.Cut(below, "/")
	return onGHCR && signer.Issuer == gitHubIssuer && strings.HasPrefix(strings.ToLower(signer.Repository), gitHubURL+owner+"/")
}

// Describe says in one line whom a rule trusts.
func Describe(rule lockfile.Rule) string {
	switch {
	case rule.Unsigned:
		return "anyone, signed or not"
	case rule.Certificate != "":
		return describeRoots(rule.Certificate)
	case rule.Key != "":
		key, err := parsePublicKey([]byte(rule.Key))
		if err != nil {
			return "a key that cannot be read"
		}
		return key.signer().String()
	}
	text := rule.Subject
	if text == "" {
		text = "any workflow"
	}
	if rule.Repository != "" {
		text += " in " + rule.Repository
	}
	details := []string{rule.Issuer}
	if rule.RepositoryID != "" {
		details = append(details, "repository id "+rule.RepositoryID)
	}
	if rule.TrustedRoot != "" {
		details = append(details, "own trusted root")
	}
	if rule.TimestampOnly {
		details = append(details, "timestamp only")
	}
	return oneLine(text + " (" + strings.Join(details, ", ") + ")")
}
