package verify

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	"skillpkg/internal/bom"
	"skillpkg/internal/lazy"
	"skillpkg/lockfile"
)

const certificateBlock = "CERTIFICATE"

var errOtherRoot = errors.New("is from another root than the trust rule names")

// ParseCertificates reads a file of certificates, in PEM or DER, and returns
// them in the PEM that a trust rule holds.
func ParseCertificates(data []byte) (string, error) {
	certificates, err := x509.ParseCertificates(data)
	if err != nil || len(certificates) == 0 {
		certificates, err = parseRoots(string(data))
	}
	var text []byte
	for _, certificate := range certificates {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: certificateBlock, Bytes: certificate.Raw})...)
	}
	return string(text), err
}

func parseRoots(text string) ([]*x509.Certificate, error) {
	var roots []*x509.Certificate
	rest := indentation().ReplaceAll(bom.Decode([]byte(text)), nil)
	for {
		var block *pem.Block
		block, rest = pem.Decode(rest)
		if block == nil {
			break
		}
		if block.Type != certificateBlock {
			return nil, fmt.Errorf("there is a %.40q where a certificate is expected", block.Type)
		}
		root, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, fmt.Errorf("the certificate cannot be read: %w", err)
		}
		roots = append(roots, root)
	}
	if len(roots) == 0 {
		return nil, errors.New("there is no certificate in PEM form, between -----BEGIN CERTIFICATE----- and its END line")
	}
	return roots, nil
}

// describeRoots says in one line whom a certificate rule trusts.
func describeRoots(text string) string {
	roots, err := parseRoots(text)
	if err != nil {
		return "a certificate that cannot be read"
	}
	var names []string
	for _, root := range roots {
		names = append(names, certifiedBy(root, root).String())
	}
	return oneLine(strings.Join(names, ", or "))
}

// certifiedBy names a leaf by its root, since a publisher has several leaves
// and replaces them as they expire.
func certifiedBy(root, leaf *x509.Certificate) lockfile.Signer {
	return lockfile.Signer{Certificate: fmt.Sprintf("sha256:%x", sha256.Sum256(root.Raw)), Subject: leaf.Subject.String()}
}

// A chainBundle is a Sigstore bundle with a chain of certificates and no log
// entry. sigstore-go refuses those, so they are read here.
type chainBundle struct {
	MediaType            string `json:"mediaType"`
	VerificationMaterial struct {
		X509CertificateChain struct {
			Certificates []struct {
				RawBytes []byte `json:"rawBytes"`
			} `json:"certificates"`
		} `json:"x509CertificateChain"`
	} `json:"verificationMaterial"`
	Envelope struct {
		PayloadType string `json:"payloadType"`
		Payload     []byte `json:"payload"`
		Signatures  []struct {
			Sig []byte `json:"sig"`
		} `json:"signatures"`
	} `json:"dsseEnvelope"`
}

var bundleMediaType = lazy.Pattern(`^application/vnd\.dev\.sigstore\.bundle(\.v0\.3\+json|\+json;version=0\.[123])$`)

// IsFilesSignature reports whether data has the form of a [FilesSignature]. It
// says nothing of who signed, or whether the files fit.
func IsFilesSignature(data []byte) bool {
	var bundle chainBundle
	if err := json.Unmarshal(data, &bundle); err != nil {
		return false
	}
	return bundle.holdsStatement() && len(bundle.Envelope.Payload) > 0 && len(bundle.Envelope.Signatures[0].Sig) > 0
}

func (b *chainBundle) holdsStatement() bool {
	return b.Envelope.PayloadType == omsPayloadType && len(b.Envelope.Signatures) == 1
}

// openEnvelope returns the payload of a bundle that a certificate below one of
// the roots has signed. Its errors complete the sentence "skill.oms.sig ...".
func openEnvelope(data []byte, roots []*x509.Certificate) (lockfile.Signer, []byte, error) {
	var bundle chainBundle
	if err := json.Unmarshal(data, &bundle); err != nil {
		return lockfile.Signer{}, nil, unreadable(err)
	}
	envelope := bundle.Envelope
	if !bundle.holdsStatement() {
		return lockfile.Signer{}, nil, errors.New("does not hold one signed in-toto statement")
	}
	if !bundleMediaType().MatchString(bundle.MediaType) {
		return lockfile.Signer{}, nil, fmt.Errorf("has the media type %.100q, which is no known version of a Sigstore bundle", bundle.MediaType)
	}
	leaf, root, err := bundle.verifyChain(roots)
	if err != nil {
		return lockfile.Signer{}, nil, err
	}
	// This is DSSE's "pre-authentication encoding".
	message := fmt.Appendf(nil, "DSSEv1 %d %s %d %s", len(envelope.PayloadType), envelope.PayloadType, len(envelope.Payload), envelope.Payload)
	if err := verifyByCurve(leaf, message, envelope.Signatures[0].Sig); err != nil {
		return lockfile.Signer{}, nil, err
	}
	return certifiedBy(root, leaf), envelope.Payload, nil
}

// maxChainLength is far above any real chain, and bounds the search for a path.
const maxChainLength = 10

func (b *chainBundle) verifyChain(roots []*x509.Certificate) (leaf, root *x509.Certificate, err error) {
	given := b.VerificationMaterial.X509CertificateChain.Certificates
	if len(given) == 0 || len(given) > maxChainLength {
		return nil, nil, fmt.Errorf("has a chain of %d certificates, and needs from 1 to %d", len(given), maxChainLength)
	}
	options := x509.VerifyOptions{Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool(), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageAny}}
	for _, trusted := range roots {
		options.Roots.AddCert(trusted)
	}
	var chain []*x509.Certificate
	for _, encoded := range given {
		certificate, err := x509.ParseCertificate(encoded.RawBytes)
		if err != nil {
			return nil, nil, unreadable(err)
		}
		chain = append(chain, certificate)
		options.Intermediates.AddCert(certificate)
	}
	leaf = chain[0]
	// Nothing proves when the signature was made, so the format's reference
	// judges the chain at the start of the leaf's life, and so do we.
	options.CurrentTime = leaf.NotBefore
	paths, err := leaf.Verify(options)
	if _, stranger := errors.AsType[x509.UnknownAuthorityError](err); stranger {
		return nil, nil, fmt.Errorf("%w: its chain claims to lead to %.200q", errOtherRoot, chain[len(chain)-1].Issuer)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("has a chain that is not valid: %w", err)
	}
	maySign := leaf.KeyUsage&x509.KeyUsageDigitalSignature != 0 || slices.Contains(leaf.ExtKeyUsage, x509.ExtKeyUsageCodeSigning)
	if !maySign {
		return nil, nil, errors.New("is made with a certificate that is not for signing")
	}
	return leaf, paths[0][len(paths[0])-1], nil
}

// verifyByCurve checks an ECDSA signature, whose hash the key's curve chooses.
func verifyByCurve(leaf *x509.Certificate, message, signature []byte) error {
	key, isECDSA := leaf.PublicKey.(*ecdsa.PublicKey)
	if !isECDSA {
		return fmt.Errorf("is made with an %s key, and the format has only ECDSA", leaf.PublicKeyAlgorithm)
	}
	hash := sha256.New()
	switch key.Curve {
	case elliptic.P384():
		hash = sha512.New384()
	case elliptic.P521():
		hash = sha512.New()
	}
	hash.Write(message)
	if !ecdsa.VerifyASN1(key, hash.Sum(nil), signature) {
		return errors.New("was not made with its certificate's key, or was changed since")
	}
	return nil
}
