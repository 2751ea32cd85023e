package verify

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"skillpkg/internal/testkit/sigstoretest"
	"skillpkg/lockfile"
)

func TestKeylessThroughEitherLog(t *testing.T) {
	fake := startInstance(t)
	for config, kind := range map[string]string{fake.SigningConfig: "dsse", fake.SigningConfigV2: "hashedrekord"} {
		signer := fake.signerWith(t, release, config)
		signature := signed(t, signer, digest)
		want := lockfile.Signer{Issuer: release.Issuer, Subject: release.Subject, Repository: release.Repository, RepositoryID: "42"}
		if got := accepted(t, fake.sigstore(), pdf, project(releaseRule), signature).Signer; got != want || signer.Identity() != want {
			t.Errorf("signer = %+v, want %+v", got, want)
		}
		material := must(readSignatures(digest, [][]byte{signature}))[0].bundle.VerificationMaterial
		if got := material.TlogEntries[0].KindVersion.Kind; got != kind || len(material.TimestampVerificationData.Rfc3161Timestamps) != 1 {
			t.Errorf("logged as %s, want %s and a timestamp", got, kind)
		}
	}
}

func signAtOnce(t *testing.T, signer *Signer, count int) (signatures [][]byte, errs []error) {
	signatures, errs = make([][]byte, count), make([]error, count)
	var group sync.WaitGroup
	for i := range count {
		group.Go(func() { signatures[i], errs[i] = signer.Sign(t.Context(), pdf, digest) })
	}
	group.Wait()
	return signatures, errs
}

func TestManySignaturesShareOneCertificate(t *testing.T) {
	fake := startInstance(t)
	signatures, errs := signAtOnce(t, fake.signer(t, release), 40)
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
	s := fake.sigstore()
	var group sync.WaitGroup
	for i, signature := range signatures {
		group.Go(func() { _, errs[i] = s.Check(t.Context(), pdf, digest, [][]byte{signature}, project(releaseRule)) })
	}
	group.Wait()
	if err := errors.Join(errs...); err != nil || fake.Certificates.Load() != 1 || fake.LogEntries.Load() != 40 {
		t.Errorf("%d certificates, %d log entries, error %v", fake.Certificates.Load(), fake.LogEntries.Load(), err)
	}
}

func TestCertificateIsRenewedOnlyNearItsEnd(t *testing.T) {
	for life, want := range map[time.Duration]int64{signingTimeout: 2, signingTimeout + time.Minute: 1} {
		fake := startInstance(t)
		fake.CertificateSeconds.Store(int64(life.Seconds()))
		signer := must(fake.sigstore().NewKeylessSigner(t.Context(), Keyless{Getenv: getenv(fake.ActionsEnv(release)...)}))
		fake.CertificateSeconds.Store(600)
		if _, errs := signAtOnce(t, signer, 8); errors.Join(errs...) != nil || fake.Certificates.Load() != want {
			t.Errorf("life %v: %d certificates, want %d; errors %v", life, fake.Certificates.Load(), want, errs)
		}
	}
}

func TestRenewalKeepsTheIdentityAndFailsOnce(t *testing.T) {
	fake := startInstance(t)
	fake.CertificateSeconds.Store(30)
	file := writeFile(t, filepath.Join(t.TempDir(), "token"), []byte(fake.Token(release)))
	signer := must(fake.sigstore().NewKeylessSigner(t.Context(), Keyless{Token: file}))
	writeFile(t, file, []byte(fake.Token(stranger)))
	_, errs := signAtOnce(t, signer, 4)
	for _, err := range errs {
		says(t, err, "the identity changed")
	}
	if got := fake.Certificates.Load(); got != 2 {
		t.Errorf("%d certificates, want 2", got)
	}
}

func TestTokenOrder(t *testing.T) {
	fake := startInstance(t)
	token := func(name string) string { return fake.Token(sigstoretest.Identity{Subject: name + "@example.com"}) }
	actions := fake.ActionsEnv(release)
	both := getenv(append(actions, "SIGSTORE_ID_TOKEN="+token("variable"))...)
	file := writeFile(t, filepath.Join(t.TempDir(), "id.token.txt"), []byte("\ufeff"+token("file")+"\r\n"))
	for want, keyless := range map[string]Keyless{
		"flag@example.com":       {Token: token("flag") + "\n", Getenv: both, Device: true},
		"file@example.com":       {Token: file, Getenv: both, Device: true},
		"variable@example.com":   {Getenv: both, Device: true},
		release.Subject:          {Getenv: getenv(actions...), Device: true},
		sigstoretest.SignInEmail: {Device: true},
	} {
		if got := must(fake.sigstore().NewKeylessSigner(t.Context(), keyless)).identity.Subject; got != want {
			t.Errorf("signed as %s, want %s", got, want)
		}
	}
}

func TestBadTokens(t *testing.T) {
	fake := startInstance(t)
	expired := "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"sub":"x","exp":1000000000}`)) + ".c2ln"
	for want, keyless := range map[string]Keyless{
		ErrNoToken.Error():             {},
		"id-token: write":              {Getenv: getenv("GITHUB_ACTIONS=true")},
		"neither a JWT nor a file":     {Token: "hunter2"},
		"does not hold an identity":    {Token: fake.SigningConfig},
		"expired at 2001-09-09":        {Token: expired},
		"gave no signing certificate":  {Token: startInstance(t).Token(release)},
		"400 Bad Request) holds no to": {Getenv: getenv(append([]string{"ACTIONS_ID_TOKEN_REQUEST_TOKEN=hunter2"}, fake.ActionsEnv(release)...)...)},
	} {
		_, err := fake.sigstore().NewKeylessSigner(t.Context(), keyless)
		says(t, err, want)
		if err != nil && (strings.Contains(err.Error(), "hunter2") || strings.Contains(err.Error(), "eyJ")) {
			t.Errorf("the error holds the secret: %v", err)
		}
		if wantNoToken := want == ErrNoToken.Error() || want == "id-token: write"; errors.Is(err, ErrNoToken) != wantNoToken {
			t.Errorf("%v: is ErrNoToken = %v", err, !wantNoToken)
		}
	}
}

func TestSignInWarnsFirstAndOnce(t *testing.T) {
	fake := startInstance(t)
	fake.CertificateSeconds.Store(30)
	declined := errors.New("declined")
	var output bytes.Buffer
	_, err := fake.sigstore().NewKeylessSigner(t.Context(), Keyless{Device: true, Output: &output, Confirm: func(string) error { return declined }})
	if !errors.Is(err, declined) || output.Len() > 0 || fake.Certificates.Load() > 0 {
		t.Fatalf("went on after a no: %v, %q", err, &output)
	}
	signed(t, must(fake.sigstore().NewKeylessSigner(t.Context(), Keyless{Device: true, Output: &output})), digest)
	if text := output.String(); !strings.HasPrefix(text, identityNotice) || strings.Count(text, "public transparency log") != 1 || strings.Count(text, "ABCD-EFGH") != 2 {
		t.Errorf("output:\n%s", text)
	}
}

// A browser visits the address that the sign-in prints.
type browser func(address string)

func (visit browser) Write(text []byte) (int, error) {
	if words := strings.Fields(string(text)); strings.HasPrefix(words[len(words)-1], "http://127.0.0.1:") {
		go visit(words[len(words)-1])
	}
	return len(text), nil
}

func TestBrowserSignIn(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux can the real browser be kept closed")
	}
	bin := t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "xdg-open"), []byte("#!/bin/sh\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin)
	fake := startInstance(t)
	signer := must(fake.sigstore().NewKeylessSigner(t.Context(), Keyless{Interactive: true, Output: browser(func(address string) {
		if response, err := http.Get(address); err == nil {
			response.Body.Close()
		}
	})}))
	accepted(t, fake.sigstore(), pdf, project(lockfile.Rule{Namespace: namespace, Issuer: fake.URL, Subject: sigstoretest.SignInEmail}), signed(t, signer, digest))

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	if _, err := fake.sigstore().NewKeylessSigner(ctx, Keyless{Interactive: true, Output: browser(func(string) { interrupt() })}); !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupt gave %v", err)
	}
}

func TestSigningSetupFaults(t *testing.T) {
	fake, other := startInstance(t), startInstance(t)
	dir := t.TempDir()
	for want, s := range map[string]*Sigstore{
		"needs the network":             {TrustedRoot: fake.TrustedRoot, SigningConfig: fake.SigningConfig, Offline: true},
		"signing configuration too":     {TrustedRoot: fake.TrustedRoot},
		"does not vouch for":            {TrustedRoot: other.TrustedRoot, SigningConfig: fake.SigningConfig},
		"configuration cannot be used":  {TrustedRoot: fake.TrustedRoot, SigningConfig: filepath.Join(dir, "missing")},
		"the trusted root cannot be re": {TrustedRoot: fake.SigningConfig, SigningConfig: fake.SigningConfig},
		"nothing would prove when":      {TrustedRoot: fake.TrustedRoot, SigningConfig: writeFile(t, filepath.Join(dir, "config"), withoutField(fake.SigningConfigV2, "tsaUrls"))},
	} {
		s.public.mirror = fake.URL
		_, err := s.NewKeylessSigner(t.Context(), Keyless{Token: fake.Token(release)})
		says(t, err, want)
	}
}

func withoutField(path, name string) []byte {
	var document map[string]json.RawMessage
	if err := json.Unmarshal(must(os.ReadFile(path)), &document); err != nil {
		panic(err)
	}
	delete(document, name)
	return must(json.Marshal(document))
}

func TestRekorV1NeedsNoTimestampAuthority(t *testing.T) {
	fake := startInstance(t)
	config := writeFile(t, filepath.Join(t.TempDir(), "config"), append([]byte("\ufeff"), withoutField(fake.SigningConfig, "tsaUrls")...))
	accepted(t, fake.sigstore(), pdf, project(releaseRule), signed(t, fake.signerWith(t, release, config), digest))
}

func TestCertificateMustBeInTheCTLog(t *testing.T) {
	fake := startInstance(t)
	fake.SkipCT.Store(true)
	_, err := fake.signer(t, release).Sign(t.Context(), pdf, digest)
	says(t, err, "does not verify under the trusted root")

	noCT := &Sigstore{TrustedRoot: writeFile(t, filepath.Join(t.TempDir(), "root"), withoutField(fake.TrustedRoot, "ctlogs")), SigningConfig: fake.SigningConfig}
	signature := signed(t, must(noCT.NewKeylessSigner(t.Context(), Keyless{Token: fake.Token(release)})), digest)
	explains(t, refused(t, WrongSigner, fake.sigstore(), pdf, project(releaseRule), signature), "does not verify", "certificate timestamp")
}

func TestOwnSignatures(t *testing.T) {
	fake, key := startInstance(t), newKey()
	nextTag := release
	nextTag.Subject = workflow + "@refs/tags/v2"
	for _, signers := range [][3]*Signer{
		{key.Signer, key.Signer, newKey().Signer},
		{fake.signer(t, release), fake.signer(t, nextTag), fake.signer(t, stranger)},
		{fake.signerWith(t, release, fake.SigningConfigNoLog), fake.signerWith(t, release, fake.SigningConfigNoLog), startInstance(t).signer(t, release)},
	} {
		signer, same, other := signers[0], signers[1], signers[2]
		notOurs := [][]byte{[]byte("{"), signed(t, other, digest), signed(t, same, laterDigest), attested(t, same, sbom), forged(signed(t, same, digest))}
		if len(signer.OwnSignatures(digest, notOurs)) != 0 || len(signer.OwnSignatures(digest, append(notOurs, signed(t, same, digest)))) != 1 {
			t.Errorf("%v does not tell its own signature from others", signer.identity)
		}
	}
}
