package verify

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"golang.org/x/text/encoding/unicode"

	"skillpkg/internal/oci"
	"skillpkg/skill"
)

func password(text string) func() ([]byte, error) {
	return func() ([]byte, error) { return []byte(text), nil }
}

func TestPasswords(t *testing.T) {
	private, public, err := GenerateKey([]byte("right"))
	if err != nil {
		t.Fatal(err)
	}
	_, want, err := ParsePublicKey(public)
	older := bytes.ReplaceAll(private, []byte("SIGSTORE"), []byte("COSIGN"))
	if got := must(NewKeySigner(older, password("right"))).identity; got != want || err != nil {
		t.Errorf("signer = %v, want %v (%v)", got, want, err)
	}
	if _, err := NewKeySigner(private, password("wrong")); !errors.Is(err, ErrWrongPassword) {
		t.Errorf("a wrong password gave %v", err)
	}
	noTerminal := errors.New("no terminal for the password")
	cannotAsk := func() ([]byte, error) { return nil, noTerminal }
	if _, err := NewKeySigner(private, cannotAsk); !errors.Is(err, noTerminal) {
		t.Errorf("a failed prompt gave %v", err)
	}
	if _, err := NewKeySigner(must(cryptoutils.MarshalPrivateKeyToPEM(newKey().private)), cannotAsk); err != nil {
		t.Errorf("a plain key gave %v", err)
	}
}

func TestNoPasswordStillMakesCosignsForm(t *testing.T) {
	private, _, err := GenerateKey(nil)
	if err != nil || !bytes.HasPrefix(private, []byte("-----BEGIN ENCRYPTED SIGSTORE PRIVATE KEY-----")) {
		t.Fatalf("key = %.50s, %v", private, err)
	}
	if _, err := NewKeySigner(private, nil); err != nil {
		t.Error(err)
	}
}

func TestKeysAsPeopleSaveThem(t *testing.T) {
	key := newKey()
	private := string(must(cryptoutils.MarshalPrivateKeyToPEM(key.private)))
	for name, save := range map[string]func(string) string{
		"CRLF and BOM": func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
		"UTF-16": func(s string) string {
			return must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s))
		},
		"indented":         func(s string) string { return "  " + strings.ReplaceAll(s, "\n", "\n  ") },
		"no last newline":  strings.TrimSpace,
		"after parameters": func(s string) string { return string(cryptoutils.PEMEncode("EC PARAMETERS", []byte{6})) + s },
	} {
		if pem, signer, err := ParsePublicKey([]byte(save(key.rule.Key))); pem != key.rule.Key || signer != key.identity {
			t.Errorf("%s: public key %q, %v", name, pem, err)
		}
		if signer, err := NewKeySigner([]byte(save(private)), nil); err != nil || signer.identity != key.identity {
			t.Errorf("%s: private key: %v", name, err)
		}
	}
	if want := digestOf(must(x509.MarshalPKIXPublicKey(key.private.Public()))); key.identity.Key != want {
		t.Errorf("fingerprint = %s, want %s", key.identity.Key, want)
	}
}

func TestWrongKeyFiles(t *testing.T) {
	key := newKey()
	weak := must(ecdsa.GenerateKey(elliptic.P224(), rand.Reader))
	for want, data := range map[string][]byte{
		"this is a private key": must(cryptoutils.MarshalPrivateKeyToPEM(key.private)),
		"not in PEM form":       []byte("ssh-ed25519 AAAA"),
		"several PEM blocks":    []byte(key.rule.Key + newKey().rule.Key),
		"cannot be read":        cryptoutils.PEMEncode("PUBLIC KEY", []byte("x")),
		"is not ECDSA":          must(cryptoutils.MarshalPublicKeyToPEM(weak.Public())),
	} {
		_, _, err := ParsePublicKey(data)
		says(t, err, want)
	}
	for want, data := range map[string][]byte{
		"this is a public key": []byte(key.rule.Key),
		"not in PEM form":      nil,
		"cannot be read":       cryptoutils.PEMEncode("ENCRYPTED SIGSTORE PRIVATE KEY", []byte("x")),
		"is not ECDSA":         must(cryptoutils.MarshalPrivateKeyToPEM(weak)),
	} {
		_, err := NewKeySigner(data, password(""))
		says(t, err, want)
	}
}

func keysOfEveryKind() map[string]crypto.Signer {
	return map[string]crypto.Signer{
		"P-256":   must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)),
		"P-384":   must(ecdsa.GenerateKey(elliptic.P384(), rand.Reader)),
		"P-521":   must(ecdsa.GenerateKey(elliptic.P521(), rand.Reader)),
		"RSA":     must(rsa.GenerateKey(rand.Reader, 2048)),
		"Ed25519": ed25519.NewKeyFromSeed([]byte(rand.Text() + rand.Text())[:ed25519.SeedSize]),
	}
}

func TestEveryKindOfKey(t *testing.T) {
	for name, private := range keysOfEveryKind() {
		t.Run(name, func(t *testing.T) {
			key := keyFrom(private)
			accepted(t, noRoot(), pdf, project(key.rule), signed(t, key.Signer, digest))
			refused(t, WrongSigner, noRoot(), pdf, project(key.rule), forged(signed(t, key.Signer, digest)))
		})
	}
}

func TestStatementNamesNoPath(t *testing.T) {
	for source, want := range map[skill.Source]bool{pdf: true, "oci:/home/ana/pdf": false} {
		if got := must(newStatement(source, digest, oci.CosignPredicate, time.Time{})).PreAuthEncoding(); bytes.Contains(got, []byte(source)) != want {
			t.Errorf("statement = %s", got)
		}
	}
}

func TestCosign2EncodingIsFixed(t *testing.T) {
	got := oci.EncodeCosign2([]byte("{}"), map[string]string{
		"dev.cosignproject.cosign/signature": "s", "dev.sigstore.cosign/certificate": "c", "dev.sigstore.cosign/chain": "unused",
		"dev.sigstore.cosign/bundle": "b", "dev.sigstore.cosign/rfc3161timestamp": "t",
	})
	if want := `{"cosign2":"e30=","signature":"s","certificate":"c","log_entry":"b","timestamp":"t"}`; string(got) != want {
		t.Errorf("encoding = %s", got)
	}
}

func FuzzParsePublicKey(f *testing.F) {
	f.Add([]byte(newKey().rule.Key))
	f.Add([]byte("\xff\xfe-\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		pem, signer, err := ParsePublicKey(data)
		if err != nil {
			return
		}
		if again, same, err := ParsePublicKey([]byte(pem)); again != pem || same != signer {
			t.Errorf("%q is not canonical: %v", pem, err)
		}
	})
}
