package verify

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"

	protobundle "github.com/sigstore/protobuf-specs/gen/pb-go/bundle/v1"
	protocommon "github.com/sigstore/protobuf-specs/gen/pb-go/common/v1"
	protorekor "github.com/sigstore/protobuf-specs/gen/pb-go/rekor/v1"
	"github.com/sigstore/sigstore-go/pkg/bundle"

	"skillpkg/internal/oci"
)

const (
	cosign2Prefix = `{"cosign2":`
	cosign2Type   = "cosign container image signature"
	// The first version of the bundle is the one that needs no inclusion proof.
	cosign2BundleType = "application/vnd.dev.sigstore.bundle+json;version=0.1"
)

type cosign2Signature oci.Cosign2

func decodeCosign2(data []byte) (b *bundle.Bundle, payload []byte, err error) {
	var s cosign2Signature
	if err := json.Unmarshal(data, &s); err != nil {
		return nil, nil, err
	}
	signature, err := base64.StdEncoding.DecodeString(s.Signature)
	if err != nil || len(signature) == 0 {
		return nil, nil, errors.New("its signature annotation is missing or not base64")
	}
	material, err := s.material()
	if err != nil {
		return nil, nil, err
	}
	sum := sha256.Sum256(s.Payload)
	b, err = bundle.NewBundle(&protobundle.Bundle{
		MediaType:            cosign2BundleType,
		VerificationMaterial: material,
		Content: &protobundle.Bundle_MessageSignature{MessageSignature: &protocommon.MessageSignature{
			MessageDigest: &protocommon.HashOutput{Algorithm: protocommon.HashAlgorithm_SHA2_256, Digest: sum[:]},
			Signature:     signature,
		}},
	})
	return b, s.Payload, err
}

func (s cosign2Signature) material() (*protobundle.VerificationMaterial, error) {
	if s.Certificate == "" {
		return keyMaterial(), nil
	}
	leaf, _ := pem.Decode([]byte(s.Certificate))
	if leaf == nil {
		return nil, errors.New("its certificate is not in PEM form")
	}
	material := &protobundle.VerificationMaterial{Content: &protobundle.VerificationMaterial_X509CertificateChain{
		X509CertificateChain: &protocommon.X509CertificateChain{Certificates: []*protocommon.X509Certificate{{RawBytes: leaf.Bytes}}},
	}}
	if s.LogEntry != "" {
		entry, err := cosign2LogEntry(s.LogEntry)
		if err != nil {
			return nil, fmt.Errorf("its log entry: %w", err)
		}
		material.TlogEntries = append(material.TlogEntries, entry)
	}
	if s.Timestamp != "" {
		var stamp struct{ SignedRFC3161Timestamp []byte }
		if err := json.Unmarshal([]byte(s.Timestamp), &stamp); err != nil {
			return nil, fmt.Errorf("its timestamp: %w", err)
		}
		material.TimestampVerificationData = &protobundle.TimestampVerificationData{
			Rfc3161Timestamps: []*protocommon.RFC3161SignedTimestamp{{SignedTimestamp: stamp.SignedRFC3161Timestamp}},
		}
	}
	return material, nil
}

func cosign2LogEntry(annotation string) (*protorekor.TransparencyLogEntry, error) {
	var entry struct {
		SignedEntryTimestamp []byte
		Payload              struct {
			Body                     []byte
			IntegratedTime, LogIndex int64
			LogID                    string
		}
	}
	if err := json.Unmarshal([]byte(annotation), &entry); err != nil {
		return nil, err
	}
	logID, err := hex.DecodeString(entry.Payload.LogID)
	return &protorekor.TransparencyLogEntry{
		LogIndex:          entry.Payload.LogIndex,
		LogId:             &protocommon.LogId{KeyId: logID},
		KindVersion:       &protorekor.KindVersion{Kind: "hashedrekord", Version: "0.0.1"},
		IntegratedTime:    entry.Payload.IntegratedTime,
		InclusionPromise:  &protorekor.InclusionPromise{SignedEntryTimestamp: entry.SignedEntryTimestamp},
		CanonicalizedBody: entry.Payload.Body,
	}, err
}

// checkPayload is all that ties a cosign 2 signature to the artifact: the
// library proves only that the payload was signed.
func (c *candidate) checkPayload() error {
	var payload struct {
		Critical struct {
			Type  string
			Image struct {
				Digest string `json:"docker-manifest-digest"`
			}
		}
	}
	if err := json.Unmarshal(c.payload, &payload); err != nil {
		return unreadable(err)
	}
	if payload.Critical.Type != cosign2Type {
		return fmt.Errorf("%w: its type is %.100q", errNoApproval, payload.Critical.Type)
	}
	if named := payload.Critical.Image.Digest; named != digestPrefix+hex.EncodeToString(c.sum) {
		return otherDigest(named)
	}
	return nil
}
