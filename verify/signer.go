package verify

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"slices"

	protobundle "github.com/sigstore/protobuf-specs/gen/pb-go/bundle/v1"
	"github.com/sigstore/sigstore-go/pkg/bundle"
	"github.com/sigstore/sigstore-go/pkg/sign"
	"google.golang.org/protobuf/encoding/protojson"

	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A Signer signs with a key or a keyless identity. It is safe for concurrent use.
type Signer struct {
	identity lockfile.Signer
	sign     func(context.Context, sign.Content) (*protobundle.Bundle, error)
	// made reports whether a signature verifies and is this signer's.
	made func(*candidate) bool
}

// NewKeySigner reads a private key: cosign's, or ECDSA, Ed25519 or RSA in
// PEM. It calls password only if the key is encrypted. Nothing that the Signer
// does uses the network or leaves an entry in a public log.
func NewKeySigner(privatePEM []byte, password func() ([]byte, error)) (*Signer, error) {
	key, err := parsePrivateKey(privatePEM, password)
	if err != nil {
		return nil, err
	}
	return &Signer{
		identity: key.signer(),
		sign: func(ctx context.Context, content sign.Content) (*protobundle.Bundle, error) {
			return sign.Bundle(content, key, sign.BundleOptions{Context: ctx})
		},
		made: func(c *candidate) bool { return c.verifyKey(key.publicKey) == nil },
	}, nil
}

// Identity returns who the signatures will name.
func (s *Signer) Identity(context.Context) (lockfile.Signer, error) { return s.identity, nil }

// Sign signs the digest of a manifest, and returns a bundle as cosign 3 writes
// it. A source in a registry is named for the reader; it binds nothing, so
// that a copy in a mirror still verifies.
func (s *Signer) Sign(ctx context.Context, source skill.Source, digest string) (bundle []byte, err error) {
	content, err := newStatement(source, digest, cosignPredicate)
	if err != nil {
		return nil, err
	}
	return s.signContent(ctx, content)
}

func (s *Signer) signContent(ctx context.Context, content sign.Content) ([]byte, error) {
	signed, err := s.sign(ctx, content)
	if err != nil {
		return nil, err
	}
	return protojson.Marshal(signed)
}

// HasSigned reports whether one of the signatures is a valid one of the digest
// by this signer. A workflow is the same signer at every git ref.
func (s *Signer) HasSigned(_ context.Context, digest string, signatures [][]byte) bool {
	candidates, err := readSignatures(digest, signatures)
	return err == nil && slices.ContainsFunc(approvals(candidates), s.made)
}

type statement struct {
	Type          string             `json:"_type"`
	Subject       []statementSubject `json:"subject"`
	PredicateType string             `json:"predicateType"`
	Predicate     struct{}           `json:"predicate"`
}

type statementSubject struct {
	Name   string            `json:"name,omitempty"`
	Digest map[string]string `json:"digest"`
}

func newStatement(source skill.Source, digest, predicateType string) (sign.Content, error) {
	sum, err := parseDigest(digest)
	if err != nil {
		return nil, err
	}
	subject := statementSubject{Digest: map[string]string{"sha256": hex.EncodeToString(sum)}}
	// The path of a layout would tell of the publisher's disk.
	if source.Kind() == skill.Remote {
		subject.Name = string(source)
	}
	data, err := json.Marshal(statement{Type: "https://in-toto.io/Statement/v1", Subject: []statementSubject{subject}, PredicateType: predicateType})
	return &sign.DSSEData{Data: data, PayloadType: bundle.IntotoMediaType}, err
}
