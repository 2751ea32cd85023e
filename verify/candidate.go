package verify

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	protobundle "github.com/sigstore/protobuf-specs/gen/pb-go/bundle/v1"
	protocommon "github.com/sigstore/protobuf-specs/gen/pb-go/common/v1"
	"github.com/sigstore/sigstore-go/pkg/bundle"
	"github.com/sigstore/sigstore-go/pkg/fulcio/certificate"
	"github.com/sigstore/sigstore-go/pkg/root"
	sigverify "github.com/sigstore/sigstore-go/pkg/verify"
	"google.golang.org/protobuf/encoding/protojson"

	"skillpkg/internal/oci"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

const (
	digestPrefix = "sha256:"
	gitHubIssuer = "https://token.actions.githubusercontent.com"
	gitHubURL    = "https://github.com/"
	// unnamedKey stands for the key of a signature that gives no fingerprint.
	unnamedKey = "(unnamed)"
)

// Signers attest to things that they do not vouch for, such as an SBOM or a
// failed scan. Only these statements say "I published this".
var approvingPredicates = [...]string{oci.CosignPredicate, "https://slsa.dev/provenance/v1", "https://slsa.dev/provenance/v0.2"}

var (
	errNoApproval  = errors.New("is not an approval")
	errOtherDigest = errors.New("is for another digest")
)

// A candidate is a signature that has been read, but not verified.
type candidate struct {
	data   []byte
	bundle *bundle.Bundle
	// sum is the SHA-256 of the artifact that is being judged.
	sum []byte
	// payload is what cosign 2 signed; it names the artifact's digest.
	payload []byte
	// signer is who the signature says made it.
	signer lockfile.Signer
	// unfit is why the signature would not count even if it verified. It
	// completes the sentence "the signature ...".
	unfit error
	// statedDate is the signer's word. provenDate is set once the signature has
	// verified as a keyless one.
	statedDate, provenDate time.Time
}

func parseDigest(digest string) ([]byte, error) {
	if !skill.IsDigest(digest) {
		return nil, fmt.Errorf("%q is not a SHA-256 digest", digest)
	}
	return hex.DecodeString(strings.TrimPrefix(digest, digestPrefix))
}

// readSignatures returns the signatures in an order that does not depend on
// the registry's, so that every machine chooses the same one.
func readSignatures(digest string, signatures [][]byte) ([]*candidate, error) {
	sum, err := parseDigest(digest)
	if err != nil {
		return nil, err
	}
	var candidates []*candidate
	for _, data := range signatures {
		c := &candidate{data: data, sum: sum}
		c.unfit = c.read()
		candidates = append(candidates, c)
	}
	slices.SortFunc(candidates, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(a.signer.String(), b.signer.String()), bytes.Compare(a.data, b.data))
	})
	return candidates, nil
}

func approvals(candidates []*candidate) []*candidate {
	return slices.DeleteFunc(slices.Clone(candidates), func(c *candidate) bool { return c.unfit != nil })
}

func (c *candidate) keyless() bool { return c.signer.Issuer != "" }

func (c *candidate) read() (err error) {
	checkContent := c.checkStatement
	if bytes.HasPrefix(c.data, []byte(cosign2Prefix)) {
		checkContent = c.checkPayload
		c.bundle, c.payload, err = decodeCosign2(c.data)
	} else {
		c.bundle, err = decodeBundle(c.data)
	}
	if err == nil {
		c.signer, err = claimedSigner(c.bundle)
	}
	if err != nil {
		return unreadable(err)
	}
	return checkContent()
}

func decodeBundle(data []byte) (*bundle.Bundle, error) {
	var decoded protobundle.Bundle
	if err := protojson.Unmarshal(data, &decoded); err != nil {
		return nil, err
	}
	// A key needs no log, so an entry of a kind that the library lacks must not spoil it.
	if material := decoded.GetVerificationMaterial(); material.GetPublicKey() != nil {
		material.TlogEntries = nil
	}
	return bundle.NewBundle(&decoded)
}

func unreadable(err error) error { return errors.New("cannot be read: " + gist(err)) }

// gist drops the dumps of bytes and lists of causes that follow the library's messages.
func gist(err error) string {
	text, _, _ := strings.Cut(err.Error(), "\n")
	text, _, _ = strings.Cut(text, "; error: ")
	return fmt.Sprintf("%.200s", strings.TrimSuffix(text, ":"))
}

func (c *candidate) checkStatement() error {
	if c.bundle.GetDsseEnvelope() == nil {
		return fmt.Errorf("%w: it signs a file, not an artifact in a registry", errNoApproval)
	}
	envelope, err := c.bundle.Envelope()
	if err != nil {
		return unreadable(err)
	}
	statement, err := envelope.Statement()
	if err != nil {
		return unreadable(err)
	}
	if !slices.Contains(approvingPredicates[:], statement.GetPredicateType()) {
		return fmt.Errorf("%w: it attests %.100q", errNoApproval, statement.GetPredicateType())
	}
	var named string
	for _, subject := range statement.GetSubject() {
		named = subject.GetDigest()["sha256"]
		if named == hex.EncodeToString(c.sum) {
			c.statedDate, _ = time.Parse(time.RFC3339, subject.GetAnnotations().GetFields()[dateKey].GetStringValue())
			return nil
		}
	}
	return otherDigest(digestPrefix + named)
}

func otherDigest(named string) error {
	if !skill.IsDigest(named) {
		return errOtherDigest
	}
	return fmt.Errorf("%w (%s)", errOtherDigest, named)
}

func claimedSigner(b *bundle.Bundle) (lockfile.Signer, error) {
	content, err := b.VerificationContent()
	if err != nil {
		return lockfile.Signer{}, err
	}
	if leaf := content.Certificate(); leaf != nil {
		return certifiedSigner(leaf)
	}
	fingerprint, err := base64.StdEncoding.DecodeString(content.PublicKey().Hint())
	if err == nil && len(fingerprint) == sha256.Size {
		return keySigner(fingerprint), nil
	}
	return lockfile.Signer{Key: unnamedKey}, nil
}

func certifiedSigner(leaf *x509.Certificate) (lockfile.Signer, error) {
	summary, err := certificate.SummarizeCertificate(leaf)
	if err != nil || summary.Issuer == "" {
		// A certificate from a company's own authority only wraps a key.
		key, err := newPublicKey(leaf.PublicKey)
		if err != nil {
			return lockfile.Signer{}, err
		}
		return key.signer(), nil
	}
	signer := lockfile.Signer{
		Issuer: summary.Issuer, Subject: summary.SubjectAlternativeName,
		Repository: summary.SourceRepositoryURI, RepositoryID: summary.SourceRepositoryIdentifier,
	}
	// Older certificates name the calling repository in this extension alone.
	if signer.Repository == "" && signer.Issuer == gitHubIssuer && summary.GithubWorkflowRepository != "" {
		signer.Repository = gitHubURL + summary.GithubWorkflowRepository
	}
	return signer, nil
}

func (c *candidate) artifact() sigverify.ArtifactPolicyOption {
	if c.payload != nil {
		return sigverify.WithArtifact(bytes.NewReader(c.payload))
	}
	return sigverify.WithArtifactDigest("sha256", c.sum)
}

// verifyKey looks at the signature alone. The hint beside it is not signed, and
// a certificate or log entry adds nothing to a key that is trusted outright.
func (c *candidate) verifyKey(key *publicKey) error {
	bare, err := bundle.NewBundle(&protobundle.Bundle{MediaType: oci.BundleType, Content: c.bundle.Content, VerificationMaterial: keyMaterial()})
	if err != nil {
		return err
	}
	verifiers, err := key.verifiers()
	if err != nil {
		return err
	}
	for _, verifier := range verifiers {
		trusted := root.NewTrustedPublicKeyMaterial(func(string) (root.TimeConstrainedVerifier, error) {
			return &root.ExpiringKey{Verifier: verifier}, nil
		})
		if _, err = verifyBundle(bare, trusted, sigverify.NewPolicy(c.artifact(), sigverify.WithKey()), sigverify.WithNoObserverTimestamps()); err == nil {
			break
		}
	}
	return err
}

func keyMaterial() *protobundle.VerificationMaterial {
	return &protobundle.VerificationMaterial{Content: &protobundle.VerificationMaterial_PublicKey{PublicKey: &protocommon.PublicKeyIdentifier{}}}
}

// verifyCertificate proves that c.signer made the signature. Whether that
// signer is trusted is for the rules to say, which the library's unanchored
// patterns could not.
func (c *candidate) verifyCertificate(trusted *root.TrustedRoot, timestampOnly bool) error {
	date, err := verifyKeyless(c.bundle, c.artifact(), trusted, timestampOnly)
	if err == nil {
		c.provenDate = date
	}
	return err
}

// verifyKeyless returns the time for which the log or a timestamp authority vouches.
func verifyKeyless(b *bundle.Bundle, artifact sigverify.ArtifactPolicyOption, trusted *root.TrustedRoot, timestampOnly bool) (time.Time, error) {
	policy := sigverify.NewPolicy(artifact, sigverify.WithoutIdentitiesUnsafe())
	if timestampOnly {
		return verifyBundle(b, trusted, policy, sigverify.WithSignedTimestamps(1))
	}
	return verifyBundle(b, trusted, policy,
		sigverify.WithSignedCertificateTimestamps(1), sigverify.WithTransparencyLog(1), sigverify.WithObserverTimestamps(1))
}

func verifyBundle(b *bundle.Bundle, trusted root.TrustedMaterial, policy sigverify.PolicyBuilder, options ...sigverify.VerifierOption) (time.Time, error) {
	verifier, err := sigverify.NewVerifier(trusted, options...)
	if err != nil {
		return time.Time{}, err
	}
	result, err := verifier.Verify(b, policy)
	if err != nil {
		return time.Time{}, err
	}
	var times []time.Time
	for _, verified := range result.VerifiedTimestamps {
		times = append(times, verified.Timestamp)
	}
	return earliest(times), nil
}
