package lockfile

import (
	"errors"
	"regexp"
	"strings"

	"skillpkg/skill"
)

// A Rule says who may sign the skills under a namespace. It names one key, one
// keyless identity, or no signer at all. Rules with the same namespace are
// alternatives, which is how a key is rotated.
type Rule struct {
	// Namespace is a registry host, or a repository path or a prefix of one.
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
}

// A Signer is who signed an artifact: a key, or a keyless identity. The zero
// Signer is nobody.
type Signer struct {
	// Key is "sha256:" and the SHA-256 of the public key in PKIX DER.
	Key          string `toml:"key,omitempty" json:"key,omitempty"`
	Issuer       string `toml:"issuer,omitempty" json:"issuer,omitempty"`
	Subject      string `toml:"subject,omitempty" json:"subject,omitempty"`
	Repository   string `toml:"repository,omitempty" json:"repository,omitempty"`
	RepositoryID string `toml:"repository-id,omitempty" json:"repository_id,omitempty"`
}

// String names the signer for a person.
func (s Signer) String() string {
	switch {
	case s.Key != "":
		return "key " + s.Key[:min(len(s.Key), len("sha256:")+12)]
	case s.Repository != "":
		return s.Subject + " in " + s.Repository + " (" + s.Issuer + ")"
	case s.Subject != "":
		return s.Subject + " (" + s.Issuer + ")"
	}
	return "unsigned"
}

// normalise checks the shape of a rule as typed. Whether its key and root can
// be read is for the verifier to say.
func (r *Rule) normalise() error {
	if r.Namespace == "" {
		return errors.New("a trust rule needs a namespace")
	}
	namespace, err := skill.ParseNamespace(r.Namespace)
	if err != nil {
		return err
	}
	r.Namespace, r.Key = string(namespace), strings.ReplaceAll(r.Key, "\r\n", "\n")
	keyless := r.Issuer != "" || r.Subject != "" || r.Repository != "" || r.RepositoryID != ""
	switch {
	case r.Key != "" && keyless, r.Unsigned && (r.Key != "" || keyless), !r.Unsigned && r.Key == "" && !keyless:
		return errors.New("a trust rule needs exactly one of key, issuer and unsigned = true")
	case keyless && (r.Issuer == "" || r.Subject == "" && r.Repository == ""):
		return errors.New("a keyless trust rule needs an issuer, and a subject or a repository")
	}
	return nil
}

var plainPEM = regexp.MustCompile(`^-[-A-Za-z0-9+/= \n]+\n$`)

func (r Rule) fields() fields {
	var f fields
	f.text("namespace", r.Namespace)
	if plainPEM.MatchString(r.Key) {
		f = append(f, `key = """`+"\n"+r.Key+`"""`)
	} else {
		f.text("key", r.Key)
	}
	f.identity(r.Issuer, r.Subject, r.Repository, r.RepositoryID)
	f.flag("timestamp-only", r.TimestampOnly)
	f.text("trusted-root", r.TrustedRoot)
	f.flag("unsigned", r.Unsigned)
	return f
}
