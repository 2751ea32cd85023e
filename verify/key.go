package verify

import (
	"context"
	"crypto"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	protocommon "github.com/sigstore/protobuf-specs/gen/pb-go/common/v1"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"
	"github.com/sigstore/sigstore/pkg/signature/options"

	"skillpkg/internal/bom"
	"skillpkg/internal/lazy"
	"skillpkg/lockfile"
)

// ErrWrongPassword means that the password does not unlock the private key.
var ErrWrongPassword = errors.New("the password does not unlock the private key")

// GenerateKey makes an ECDSA P-256 key pair in the form of cosign's key files.
// The private key is encrypted even under an empty password, as cosign expects.
func GenerateKey(password []byte) (private, public []byte, err error) {
	return cryptoutils.GeneratePEMEncodedECDSAKeyPair(elliptic.P256(), cryptoutils.StaticPasswordFunc(notNil(password)))
}

// notNil keeps cryptoutils from taking an empty password to mean no encryption.
func notNil(password []byte) []byte { return append([]byte{}, password...) }

// ParsePublicKey reads a public key file, and returns the key in canonical PEM
// and as a signer.
func ParsePublicKey(data []byte) (pem string, signer lockfile.Signer, err error) {
	key, err := parsePublicKey(data)
	if err != nil {
		return "", lockfile.Signer{}, err
	}
	return key.pem(), key.signer(), nil
}

type publicKey struct {
	key       crypto.PublicKey
	der       []byte
	algorithm signature.AlgorithmDetails
}

func parsePublicKey(data []byte) (*publicKey, error) {
	block, err := onlyPEMBlock(data)
	if err != nil {
		return nil, err
	}
	if strings.Contains(block.Type, "PRIVATE KEY") {
		return nil, errors.New("this is a private key, which must stay secret: the public key is needed, usually a .pub file")
	}
	key, err := cryptoutils.UnmarshalPEMToPublicKey(pem.EncodeToMemory(block))
	if err != nil {
		return nil, fmt.Errorf("the public key cannot be read: %w", err)
	}
	return newPublicKey(key)
}

func newPublicKey(key crypto.PublicKey) (*publicKey, error) {
	algorithm, err := signature.GetDefaultAlgorithmDetails(key)
	if err != nil {
		return nil, errors.New("the key is not ECDSA (P-256, P-384, P-521), Ed25519 or RSA (2048, 3072, 4096)")
	}
	der, err := x509.MarshalPKIXPublicKey(key)
	return &publicKey{key, der, algorithm}, err
}

// A key pasted into a manifest or a CI secret is often indented.
var indentation = lazy.Pattern(`(?m)^[ \t]+`)

func onlyPEMBlock(data []byte) (*pem.Block, error) {
	block, rest := pem.Decode(indentation().ReplaceAll(bom.Decode(data), nil))
	if block != nil && block.Type == "EC PARAMETERS" { // openssl ecparam puts these first
		block, rest = pem.Decode(rest)
	}
	if block == nil {
		return nil, errors.New("the key is not in PEM form, between -----BEGIN and -----END lines")
	}
	if second, _ := pem.Decode(rest); second != nil {
		return nil, errors.New("there are several PEM blocks where one key is expected")
	}
	return block, nil
}

func (k *publicKey) pem() string {
	return string(cryptoutils.PEMEncode(cryptoutils.PublicKeyPEMType, k.der))
}

func (k *publicKey) fingerprint() []byte {
	sum := sha256.Sum256(k.der)
	return sum[:]
}

func (k *publicKey) signer() lockfile.Signer { return keySigner(k.fingerprint()) }

func keySigner(fingerprint []byte) lockfile.Signer {
	return lockfile.Signer{Key: digestPrefix + hex.EncodeToString(fingerprint)}
}

// verifiers returns the ways in which cosign has signed with such a key. The
// bundle does not say which it was.
func (k *publicKey) verifiers() ([]signature.Verifier, error) {
	usual, err := signature.LoadDefaultVerifier(k.key)
	if err != nil || k.algorithm.GetHashType() == crypto.SHA256 {
		return []signature.Verifier{usual}, err
	}
	other, err := signature.LoadVerifierWithOpts(k.key, options.WithHash(crypto.SHA256), options.WithED25519ph())
	return []signature.Verifier{usual, other}, err
}

// A privateKey is sigstore-go's Keypair over a key that outlives the process.
type privateKey struct {
	*publicKey
	private crypto.Signer
}

func parsePrivateKey(data []byte, password func() ([]byte, error)) (*privateKey, error) {
	block, err := onlyPEMBlock(data)
	if err != nil {
		return nil, err
	}
	if strings.Contains(block.Type, "PUBLIC KEY") {
		return nil, errors.New("this is a public key: signing needs the private key, usually a .key file")
	}
	var passwordErr error
	parsed, err := cryptoutils.UnmarshalPEMToPrivateKey(pem.EncodeToMemory(block), func(bool) ([]byte, error) {
		var typed []byte
		if password != nil {
			typed, passwordErr = password()
		}
		return notNil(typed), passwordErr
	})
	switch {
	case passwordErr != nil:
		return nil, passwordErr
	case err != nil && isWrongPassword(err):
		return nil, ErrWrongPassword
	case err != nil:
		return nil, fmt.Errorf("the private key cannot be read: %w", err)
	}
	private, ok := parsed.(crypto.Signer)
	if !ok {
		return nil, errors.New("the private key is not of a kind that signs")
	}
	public, err := newPublicKey(private.Public())
	return &privateKey{public, private}, err
}

// isWrongPassword goes by the text, since neither cosign's encryption nor
// that of PKCS #8 exports its error.
func isWrongPassword(err error) bool {
	return strings.Contains(err.Error(), "decryption failed") || strings.Contains(err.Error(), "password")
}

func (k *privateKey) GetHashAlgorithm() protocommon.HashAlgorithm {
	return k.algorithm.GetProtoHashType()
}

func (k *privateKey) GetSigningAlgorithm() protocommon.PublicKeyDetails {
	return k.algorithm.GetSignatureAlgorithm()
}

func (k *privateKey) GetHint() []byte { return base64.StdEncoding.AppendEncode(nil, k.fingerprint()) }

// GetKeyAlgorithm is for Fulcio, which never sees these keys.
func (k *privateKey) GetKeyAlgorithm() string { return "" }

func (k *privateKey) GetPublicKey() crypto.PublicKey { return k.key }

func (k *privateKey) GetPublicKeyPem() (string, error) { return k.pem(), nil }

func (k *privateKey) SignData(_ context.Context, data []byte) (sig, signed []byte, err error) {
	hash := k.algorithm.GetHashType()
	if _, hashesItself := k.key.(ed25519.PublicKey); !hashesItself {
		hasher := hash.New()
		hasher.Write(data)
		data = hasher.Sum(nil)
	}
	sig, err = k.private.Sign(rand.Reader, data, hash)
	return sig, data, err
}
