package lockfile

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"skillpkg/skill"
)

// A Rule says who may sign the skills under a namespace. It names one key, one
// keyless identity, one root certificate, or no signer at all. Rules with the
// same namespace are alternatives, which is how a key is rotated.
type Rule struct {
	// Namespace is a registry host, or a repository path or a prefix of one.
	// With Certificate or Unsigned it may be a git source or a site.
	Namespace string `toml:"namespace" json:"namespace"`

	// Key is a public key in PEM.
	Key string `toml:"key,omitempty" json:"key,omitempty"`

	// Issuer is the OIDC issuer of a keyless signer. It needs Subject or
	// Repository, which are exact values or anchored globs.
	Issuer       string `toml:"issuer,omitempty" json:"issuer,omitempty"`
	Subject      string `toml:"subject,omitempty" json:"subject,omitempty"`
	Repository   string `toml:"repository,omitempty" json:"repository,omitempty"`
	RepositoryID string `toml:"repository-id,omitempty" json:"repository_id,omitempty"`
	// TrustedRoot is the root of a private Sigstore instance: the JSON itself,
	// or the path of its file from the manifest's folder.
	TrustedRoot string `toml:"trusted-root,omitempty" json:"trusted_root,omitempty"`
	// TimestampOnly accepts a signed timestamp in place of log entries, as
	// GitHub's instance for private repositories needs. It needs TrustedRoot.
	TimestampOnly bool `toml:"timestamp-only,omitempty" json:"timestamp_only,omitempty"`

	// Unsigned accepts artifacts whoever signed them, or nobody.
	Unsigned bool `toml:"unsigned,omitempty" json:"unsigned,omitempty"`

	// Certificate holds root certificates in PEM. A skill from git or a site must
	// carry a skill.oms.sig that leads to one of them.
	Certificate string `toml:"certificate,omitempty" json:"certificate,omitempty"`
	// AcceptFindings makes the exceptions that this signer published with a
	// skill hold here too.
	AcceptFindings bool `toml:"accept-findings,omitempty" json:"accept_findings,omitempty"`
}

// A Signer is who signed an artifact: a key, a keyless identity, or the holder
// of a certificate. The zero Signer is nobody.
type Signer struct {
	// Key is "sha256:" and the SHA-256 of the public key in PKIX DER.
	Key          string `toml:"key,omitempty" json:"key,omitempty"`
	Issuer       string `toml:"issuer,omitempty" json:"issuer,omitempty"`
	Subject      string `toml:"subject,omitempty" json:"subject,omitempty"`
	Repository   string `toml:"repository,omitempty" json:"repository,omitempty"`
	RepositoryID string `toml:"repository-id,omitempty" json:"repository_id,omitempty"`
	// Certificate is "sha256:" and the SHA-256 of the root certificate in DER.
	// Subject is then that of the certificate that signed.
	Certificate string `toml:"certificate,omitempty" json:"certificate,omitempty"`
}

// String names the signer for a person.
func (s Signer) String() string {
	switch {
	case s.Key != "":
		return "key " + shortDigest(s.Key)
	case s.Certificate != "":
		return strings.TrimSpace(s.Subject + " (certificate " + shortDigest(s.Certificate) + ")")
	case s.Repository != "":
		return s.Subject + " in " + s.Repository + " (" + s.Issuer + ")"
	case s.Subject != "":
		return s.Subject + " (" + s.Issuer + ")"
	}
	return "unsigned"
}

func shortDigest(digest string) string { return digest[:min(len(digest), len("sha256:")+12)] }

// normalise checks the shape of a rule as typed. Whether its key and root can
// be read is for the verifier to say.
func (r *Rule) normalise() error {
	if r.Namespace == "" {
		return errors.New("a trust rule needs a namespace")
	}
	namespace, err := asRegistryOr(skill.ParseSourcePrefix, r.Namespace)
	if r.Certificate != "" {
		// No registry has certificates, so github.com/acme is git here.
		namespace, err = skill.ParseSourcePrefix(r.Namespace)
	}
	if err != nil {
		return err
	}
	r.Namespace = string(namespace)
	r.Key = strings.ReplaceAll(r.Key, "\r\n", "\n")
	r.Certificate = strings.ReplaceAll(r.Certificate, "\r\n", "\n")
	return cmp.Or(r.CheckSigner(), r.checkSource(skill.Source(namespace)))
}

func (r *Rule) isKeyless() bool { return r.Issuer+r.Subject+r.Repository+r.RepositoryID != "" }

// CheckSigner requires that the rule names one kind of signer, and names it in full.
func (r *Rule) CheckSigner() error {
	signers := 0
	for _, named := range []bool{r.Key != "", r.isKeyless(), r.Certificate != "", r.Unsigned} {
		if named {
			signers++
		}
	}
	switch {
	case signers != 1:
		return errors.New("a trust rule needs exactly one of key, issuer, certificate and unsigned = true")
	case r.isKeyless() && (r.Issuer == "" || r.Subject == "" && r.Repository == ""):
		return errors.New("a keyless trust rule needs an issuer, and a subject or a repository")
	}
	return nil
}

// checkSource refuses a kind of signer that the source cannot have.
func (r *Rule) checkSource(source skill.Source) error {
	keyless := r.isKeyless()
	inGitOrOnWeb := source.Kind() == skill.Git || isOnWeb(source)
	switch {
	case source.Kind() == skill.Path:
		return errors.New("a trust rule is for a registry, git or a site, not for a folder")
	case r.Certificate != "" && !inGitOrOnWeb:
		return errors.New("a certificate is for git or a site: write a namespace such as github:acme or site:https://example.com")
	case inGitOrOnWeb && (r.Key != "" || keyless):
		return errors.New("a key or an issuer is for a registry: skills in git or on a site are signed under a certificate")
	case r.AcceptFindings && r.Key == "" && !keyless:
		return errors.New("accept-findings needs a key or an issuer, since the exceptions are signed at push")
	}
	return nil
}

var plainPEM = regexp.MustCompile(`^-[-A-Za-z0-9+/= \n]+\n$`)

// pem writes the text over several lines, where nothing in it needs escaping.
func (f *fields) pem(key, text string) {
	if plainPEM.MatchString(text) {
		*f = append(*f, key+` = """`+"\n"+text+`"""`)
		return
	}
	f.text(key, text)
}

func (r Rule) fields() fields {
	var f fields
	f.text("namespace", r.Namespace)
	f.pem("key", r.Key)
	f.pem("certificate", r.Certificate)
	f.identity(r.Issuer, r.Subject, r.Repository, r.RepositoryID)
	f.flag("timestamp-only", r.TimestampOnly)
	f.text("trusted-root", r.TrustedRoot)
	f.flag("unsigned", r.Unsigned)
	f.flag("accept-findings", r.AcceptFindings)
	return f
}
