// Package oci holds the conventions that fetching, verifying and installing an
// artifact agree on, and that no outside program needs.
package oci

import (
	"encoding/json"

	"skillpkg/skill"
)

// What cosign 3 writes: the type of a bundle, and that of the statement in it.
const (
	BundleType      = "application/vnd.dev.sigstore.bundle.v0.3+json"
	CosignPredicate = "https://sigstore.dev/cosign/sign/v1"
)

// A Cosign2 is a signature of cosign 2, which stores it as a layer and the
// layer's annotations. Locks hold the digest of its JSON, which must never change.
type Cosign2 struct {
	Payload     []byte `json:"cosign2"`
	Signature   string `json:"signature"`
	Certificate string `json:"certificate,omitempty"`
	LogEntry    string `json:"log_entry,omitempty"`
	Timestamp   string `json:"timestamp,omitempty"`
}

// EncodeCosign2 returns a layer and its annotations as the JSON of a [Cosign2].
func EncodeCosign2(payload []byte, annotations map[string]string) []byte {
	data, _ := json.Marshal(Cosign2{ // strings and bytes cannot fail
		Payload:     payload,
		Signature:   annotations["dev.cosignproject.cosign/signature"],
		Certificate: annotations["dev.sigstore.cosign/certificate"],
		LogEntry:    annotations["dev.sigstore.cosign/bundle"],
		Timestamp:   annotations["dev.sigstore.cosign/rfc3161timestamp"],
	})
	return data
}

// Embedded reports whether a collection's member lies in the collection's own
// repository. The collection's signature then covers it.
func Embedded(member skill.Ref) bool {
	return member.Source.Kind() == skill.Short && member.Tag == "" && member.Digest != ""
}
