package verify

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"time"

	protobundle "github.com/sigstore/protobuf-specs/gen/pb-go/bundle/v1"
	"github.com/sigstore/sigstore-go/pkg/bundle"
	"github.com/sigstore/sigstore-go/pkg/sign"
	"google.golang.org/protobuf/encoding/protojson"

	"skillpkg/internal/oci"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A Signer signs with a key or a keyless identity. It is safe for concurrent use.
type Signer struct {
	identity lockfile.Signer
	sign     func(context.Context, sign.Content) (*protobundle.Bundle, error)
	// made reports whether a signature verifies and is this signer's.
	made func(*candidate) bool
	// checksOwnWork is set where another program makes the signatures.
	checksOwnWork bool
}

// NewKeySigner reads a private key: cosign's, or ECDSA, Ed25519 or RSA in
// PEM. It calls password only if the key is encrypted. Nothing that the Signer
// does uses the network or leaves an entry in a public log.
func NewKeySigner(privatePEM []byte, password func() ([]byte, error)) (*Signer, error) {
	key, err := parsePrivateKey(privatePEM, password)
	if err != nil {
		return nil, err
	}
	return keySignerFor(key), nil
}

func keySignerFor(key *privateKey) *Signer {
	return &Signer{
		identity: key.signer(),
		sign: func(ctx context.Context, content sign.Content) (*protobundle.Bundle, error) {
			return sign.Bundle(content, key, sign.BundleOptions{Context: ctx})
		},
		made: func(c *candidate) bool { return c.verifyKey(key.publicKey) == nil },
	}
}

// Identity returns who the signatures will name.
func (s *Signer) Identity() lockfile.Signer { return s.identity }

// Sign signs the digest of a manifest, and returns a bundle as cosign 3 writes
// it. A source in a registry is named for the reader; it binds nothing, so
// that a copy in a mirror still verifies.
func (s *Signer) Sign(ctx context.Context, source skill.Source, digest string) (bundle []byte, err error) {
	return s.SignAt(ctx, source, digest, time.Now())
}

// SignAt is like [Signer.Sign], but the signature states that date and not the
// clock's. The zero time states none.
func (s *Signer) SignAt(ctx context.Context, source skill.Source, digest string, date time.Time) (bundle []byte, err error) {
	content, err := newStatement(source, digest, oci.CosignPredicate, date)
	if err != nil {
		return nil, err
	}
	bundle, err = s.signContent(ctx, content)
	if err == nil && s.checksOwnWork && len(s.OwnSignatures(digest, [][]byte{bundle})) == 0 {
		return nil, errors.New("the signature from the KMS does not verify under the key's public half")
	}
	return bundle, err
}

func (s *Signer) signContent(ctx context.Context, content sign.Content) ([]byte, error) {
	signed, err := s.sign(ctx, content)
	if err != nil {
		return nil, err
	}
	return protojson.Marshal(signed)
}

// An OwnSignature describes a valid signature by a [Signer].
type OwnSignature struct {
	// Subject is that of a keyless signature, with the git ref that it was made at.
	Subject string
	Dated   bool
}

// OwnSignatures describes those signatures that are valid ones of the digest by
// this signer. A workflow is the same signer at every git ref.
func (s *Signer) OwnSignatures(digest string, signatures [][]byte) []OwnSignature {
	candidates, _ := readSignatures(digest, signatures)
	var own []OwnSignature
	for _, c := range approvals(candidates) {
		if !s.made(c) {
			continue
		}
		signature := OwnSignature{Dated: !c.date().IsZero()}
		if s.identity.Key == "" {
			signature.Subject = c.signer.Subject
		}
		own = append(own, signature)
	}
	return own
}

type statement struct {
	Type          string             `json:"_type"`
	Subject       []statementSubject `json:"subject"`
	PredicateType string             `json:"predicateType"`
	Predicate     struct{}           `json:"predicate"`
}

type statementSubject struct {
	Name        string            `json:"name,omitempty"`
	Digest      map[string]string `json:"digest"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

func newStatement(source skill.Source, digest, predicateType string, date time.Time) (sign.Content, error) {
	sum, err := parseDigest(digest)
	if err != nil {
		return nil, err
	}
	subject := statementSubject{Digest: map[string]string{"sha256": hex.EncodeToString(sum)}}
	if !date.IsZero() {
		subject.Annotations = map[string]string{dateKey: date.UTC().Format(time.RFC3339)}
	}
	// The path of a layout would tell of the publisher's disk.
	if source.Kind() == skill.Remote {
		subject.Name = string(source)
	}
	data, err := json.Marshal(statement{Type: "https://in-toto.io/Statement/v1", Subject: []statementSubject{subject}, PredicateType: predicateType})
	return &sign.DSSEData{Data: data, PayloadType: bundle.IntotoMediaType}, err
}
