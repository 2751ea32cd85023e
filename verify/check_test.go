package verify

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	protorekor "github.com/sigstore/protobuf-specs/gen/pb-go/rekor/v1"
	"github.com/sigstore/sigstore-go/pkg/bundle"
	"github.com/sigstore/sigstore-go/pkg/sign"

	"skillpkg/internal/oci"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

const sbom = "https://spdx.dev/Document/v2.3"

func edited(signature []byte, edit func(*bundle.Bundle)) []byte {
	b := must(readSignatures(digest, [][]byte{signature}))[0].bundle
	edit(b)
	return must(b.MarshalJSON())
}

// forged changes the statement, but not what it means.
func forged(signature []byte) []byte {
	return edited(signature, func(b *bundle.Bundle) { b.GetDsseEnvelope().Payload = append(b.GetDsseEnvelope().Payload, ' ') })
}

func cosign2(t testing.TB, key testKey, kind, digest string) []byte {
	payload := fmt.Appendf(nil, `{"critical":{"identity":{"docker-reference":%q},"image":{"docker-manifest-digest":%q},"type":%q},"optional":null}`, pdf, digest, kind)
	signature := must(key.sign(t.Context(), &sign.PlainData{Data: payload})).GetMessageSignature().Signature
	return oci.EncodeCosign2(payload, map[string]string{"dev.cosignproject.cosign/signature": base64.StdEncoding.EncodeToString(signature)})
}

func TestRuleRefuses(t *testing.T) {
	fake, key, otherKey := startInstance(t), newKey(), newKey()
	workflow := fake.signer(t, release)
	fileSignature := must(key.signContent(t.Context(), &sign.PlainData{Data: []byte("pdf 1.0.0")}))
	for name, c := range map[string]struct {
		rule      lockfile.Rule
		signature []byte
		reason    Reason
		says      string
	}{
		"no signature":            {key.rule, nil, Unsigned, "is unsigned"},
		"another key":             {key.rule, signed(t, otherKey.Signer, digest), WrongSigner, "unverified signature in the name of " + otherKey.identity.String()},
		"keyless for a key":       {key.rule, signed(t, workflow, digest), WrongSigner, "a signature by " + release.Subject},
		"forged":                  {key.rule, forged(signed(t, key.Signer, digest)), WrongSigner, "does not verify"},
		"replayed":                {key.rule, signed(t, key.Signer, laterDigest), WrongSigner, "is for another digest (" + laterDigest},
		"garbage":                 {key.rule, []byte("<html>"), WrongSigner, "cannot be read"},
		"digest rewritten":        {key.rule, retargeted(signed(t, key.Signer, laterDigest)), WrongSigner, "does not verify"},
		"SBOM":                    {key.rule, attested(t, key.Signer, sbom), Unsigned, "is not an approval: it attests \"" + sbom},
		"signature of a file":     {key.rule, fileSignature, Unsigned, "it signs a file"},
		"cosign 2 another key":    {key.rule, cosign2(t, otherKey, cosign2Type, digest), WrongSigner, "key (unnamed)"},
		"cosign 2 replayed":       {key.rule, cosign2(t, key, cosign2Type, laterDigest), WrongSigner, "is for another digest"},
		"cosign 2 another type":   {key.rule, cosign2(t, key, "scan report", digest), Unsigned, "is not an approval"},
		"cosign 2 no annotation":  {key.rule, oci.EncodeCosign2([]byte("{}"), nil), WrongSigner, "cannot be read"},
		"keyless no signature":    {releaseRule, nil, Unsigned, "is unsigned"},
		"key for keyless":         {releaseRule, signed(t, key.Signer, digest), WrongSigner, key.identity.String()},
		"another identity":        {releaseRule, signed(t, fake.signer(t, stranger), digest), WrongSigner, "a signature by " + stranger.Subject},
		"another instance":        {releaseRule, signed(t, startInstance(t).signer(t, release), digest), WrongSigner, "does not verify"},
		"keyless forged":          {releaseRule, forged(signed(t, workflow, digest)), WrongSigner, "does not verify"},
		"keyless replayed":        {releaseRule, signed(t, workflow, laterDigest), WrongSigner, "is for another digest"},
		"keyless SBOM":            {releaseRule, attested(t, workflow, sbom), Unsigned, "is not an approval"},
		"not in the log":          {releaseRule, signed(t, fake.signerWith(t, release, fake.SigningConfigNoLog), digest), WrongSigner, "it has no log entry"},
		"Rekor v2 without a time": {releaseRule, withoutTimestamp(signed(t, fake.signerWith(t, release, fake.SigningConfigV2), digest)), WrongSigner, "timestamps: 0 < 1\n"},
	} {
		t.Run(name, func(t *testing.T) {
			var signatures [][]byte
			if c.signature != nil {
				signatures = append(signatures, c.signature)
			}
			// No flag overrides a rule.
			policy := Policy{Project: rules(c.rule), AcceptSigner: true, AllowUnsigned: true}
			refusal := refused(t, c.reason, fake.sigstore(), pdf, policy, signatures...)
			explains(t, refusal, string(pdf), c.says, "expected  "+Describe(c.rule))
			if refusal.Proposed != nil || refusal.ByUser {
				t.Errorf("refusal = %+v", refusal)
			}
			// One bad signature beside a good one does not block.
			good := signed(t, workflow, digest)
			if c.rule.Key != "" {
				good = signed(t, key.Signer, digest)
			}
			if verdict := accepted(t, fake.sigstore(), pdf, policy, append(signatures, good)...); !bytes.Equal(verdict.Signature, good) || verdict.NewRules != nil {
				t.Errorf("verdict = %+v", verdict)
			}
		})
	}
}

func retargeted(signature []byte) []byte {
	return edited(signature, func(b *bundle.Bundle) {
		b.GetDsseEnvelope().Payload = bytes.ReplaceAll(b.GetDsseEnvelope().Payload, []byte(laterDigest[7:]), []byte(digest[7:]))
	})
}

func withoutTimestamp(signature []byte) []byte {
	return edited(signature, func(b *bundle.Bundle) { b.VerificationMaterial.TimestampVerificationData = nil })
}

func TestWhatCountsAsASignature(t *testing.T) {
	fake, key := startInstance(t), newKey()
	for _, predicate := range []string{"https://sigstore.dev/cosign/sign/v1", "https://slsa.dev/provenance/v1", "https://slsa.dev/provenance/v0.2"} {
		accepted(t, fake.sigstore(), pdf, project(releaseRule), attested(t, fake.signer(t, release), predicate))
	}
	severalSubjects := fmt.Appendf(nil, `{"_type":"https://in-toto.io/Statement/v1","predicateType":"https://slsa.dev/provenance/v1","predicate":{"buildDefinition":{}},
		"subject":[{"name":"a","digest":{"sha256":%q}},{"name":"b","digest":{"sha256":%q}}]}`, laterDigest[7:], digest[7:])
	wrongHint := edited(signed(t, key.Signer, digest), func(b *bundle.Bundle) { b.VerificationMaterial.GetPublicKey().Hint = "x" })
	unknownLog := edited(signed(t, key.Signer, digest), func(b *bundle.Bundle) {
		b.VerificationMaterial.TlogEntries = []*protorekor.TransparencyLogEntry{{KindVersion: &protorekor.KindVersion{Kind: "future"}}}
	})
	for _, signature := range [][]byte{
		cosign2(t, key, cosign2Type, digest), wrongHint, unknownLog,
		must(key.signContent(t.Context(), &sign.DSSEData{Data: severalSubjects, PayloadType: bundle.IntotoMediaType})),
	} {
		if got := accepted(t, noRoot(), pdf, project(key.rule), signature).Signer; got != key.identity {
			t.Errorf("signer = %v, want %v", got, key.identity)
		}
	}
}

func TestTimestampOnly(t *testing.T) {
	fake := startInstance(t)
	attestation := attested(t, fake.signerWith(t, release, fake.SigningConfigNoLog), "https://slsa.dev/provenance/v1")
	rule := fake.inline(releaseRule)
	refused(t, WrongSigner, noRoot(), pdf, project(rule), attestation)
	refused(t, NoRuleUnsigned, fake.sigstore(), pdf, Policy{AcceptSigner: true}, attestation)
	rule.TimestampOnly = true
	accepted(t, noRoot(), pdf, project(rule), attestation)
	refused(t, WrongSigner, noRoot(), pdf, project(rule), withoutTimestamp(attestation))
	refused(t, WrongSigner, fake.sigstore(), pdf, project(startInstance(t).inline(rule)), attestation)
	rule.TrustedRoot = ""
	undecided(t, "timestamp-only needs trusted-root", fake.sigstore(), project(rule), attestation)
}

func TestKeyRotationAndLongestRule(t *testing.T) {
	oldKey, newKey, hostKey := newKey(), newKey(), newKey()
	policy := project(under("registry.example", hostKey.rule), oldKey.rule, newKey.rule, under(namespace+"/pd", unsignedRule))
	accepted(t, noRoot(), pdf, policy, signed(t, oldKey.Signer, digest))
	accepted(t, noRoot(), pdf, policy, signed(t, newKey.Signer, digest))
	if got := refused(t, WrongSigner, noRoot(), pdf, policy, signed(t, hostKey.Signer, digest)).Expected; !slices.Equal(got, rules(oldKey.rule, newKey.rule)) {
		t.Errorf("expected = %v", got)
	}
}

func TestChoiceIgnoresOrder(t *testing.T) {
	fake, a, b := startInstance(t), newKey(), newKey()
	signatures := [][]byte{signed(t, a.Signer, digest), signed(t, a.Signer, digest), signed(t, b.Signer, digest), signed(t, fake.signer(t, release), digest), signed(t, fake.signer(t, stranger), digest)}
	for _, policy := range []Policy{project(releaseRule, a.rule, b.rule), project(a.rule), {AcceptSigner: true}} {
		want := accepted(t, fake.sigstore(), pdf, policy, signatures...)
		for range signatures {
			signatures = append(signatures[1:], signatures[0])
			if got := accepted(t, fake.sigstore(), pdf, policy, signatures...); !reflect.DeepEqual(got, want) {
				t.Errorf("chose %v, then %v", want.Signer, got.Signer)
			}
		}
	}
}

func TestUserAndProjectMustBothPass(t *testing.T) {
	ours, mine := newKey(), newKey()
	byOurs, byMine := signed(t, ours.Signer, digest), signed(t, mine.Signer, digest)
	policy := Policy{Project: rules(under(string(pdf), ours.rule)), User: rules(mine.rule)}
	if refusal := refused(t, WrongSigner, noRoot(), pdf, policy, byOurs); !refusal.ByUser || !strings.Contains(refusal.Error(), "your own trust rule") {
		t.Errorf("not blamed on the user's rule: %v", refusal)
	}
	if refused(t, WrongSigner, noRoot(), pdf, policy, byMine).ByUser {
		t.Error("blamed on the user's rule")
	}
	if got, want := accepted(t, noRoot(), pdf, policy, byMine, byOurs), (Verdict{Signer: ours.identity, Signature: byOurs, Also: [][]byte{byMine}}); !reflect.DeepEqual(got, want) {
		t.Errorf("verdict = %+v", got)
	}
	for _, key := range []testKey{ours, mine} {
		if got := accepted(t, noRoot(), pdf, Policy{Project: rules(key.rule), User: rules(ours.rule, mine.rule)}, byMine, byOurs); got.Also != nil {
			t.Error("two signatures where one serves both")
		}
	}
	refused(t, Unsigned, noRoot(), pdf, Policy{Project: rules(unsignedRule), User: rules(mine.rule)})
	refused(t, Unsigned, noRoot(), pdf, Policy{Project: rules(ours.rule), User: rules(unsignedRule)})
}

func TestProjectCannotLendItsRootToTheUsersRule(t *testing.T) {
	genuine, own := startInstance(t), startInstance(t)
	policy := Policy{Project: rules(own.inline(releaseRule)), User: rules(releaseRule)}
	if !refused(t, WrongSigner, genuine.sigstore(), pdf, policy, signed(t, own.signer(t, release), digest)).ByUser {
		t.Error("not blamed on the user's rule")
	}
}

func TestUsersRulesAreCopied(t *testing.T) {
	fake, key := startInstance(t), newKey()
	signature := signed(t, fake.signer(t, release), digest)
	copied := accepted(t, fake.sigstore(), pdf, Policy{User: rules(under("registry.example", unsignedRule), key.rule, releaseRule)}, signature).NewRules
	if len(copied) != 2 || copied[0] != key.rule {
		t.Fatalf("copied %+v", copied)
	}
	accepted(t, noRoot(), pdf, project(copied...), signature)
	if got := accepted(t, noRoot(), pdf, Policy{User: rules(unsignedRule)}).NewRules; !slices.Equal(got, rules(unsignedRule)) {
		t.Errorf("copied %+v", got)
	}
}

func TestNoSignatureNeeded(t *testing.T) {
	key := newKey()
	for _, c := range []struct {
		source skill.Source
		policy Policy
	}{
		{pdf, project(unsignedRule)},
		{pdf, project(key.rule, unsignedRule)},
		{pdf, Policy{Project: rules(unsignedRule), User: rules(unsignedRule)}},
		{"local/pdf", Policy{}},
		{"./pdf", Policy{}},
		{"git+https://example.com/acme/skills", Policy{}},
	} {
		if verdict := accepted(t, noRoot(), c.source, c.policy, []byte("{")); c.policy.NeedsSignatures(c.source) || !reflect.DeepEqual(verdict, Verdict{}) {
			t.Errorf("%s: verdict %+v", c.source, verdict)
		}
		c.policy.RequireSignatures, c.policy.AllowUnsigned = true, true
		reason := SignatureRequired
		if len(c.policy.Project) == 2 {
			reason = Unsigned
		}
		if refusal := refused(t, reason, noRoot(), c.source, c.policy); refusal.Proposed != nil || !c.policy.NeedsSignatures(c.source) {
			t.Errorf("%s: refusal %+v", c.source, refusal)
		}
	}
	refused(t, Unsigned, noRoot(), "local/pdf", project(under("local", key.rule)))
	refused(t, NoRuleUnsigned, noRoot(), "oci:vendor/pdf", Policy{})
	if _, err := noRoot().Check(t.Context(), "./pdf", "", nil, Policy{RequireSignatures: true}); !strings.Contains(fmt.Sprint(err), "cannot carry a signature") {
		t.Errorf("a folder has no digest, and got %v", err)
	}
}

func TestRequireSignaturesUncoversTheRuleAbove(t *testing.T) {
	key := newKey()
	policy := Policy{Project: rules(key.rule, under(string(pdf), unsignedRule)), RequireSignatures: true}
	refused(t, WrongSigner, noRoot(), pdf, policy, signed(t, newKey().Signer, digest))
	accepted(t, noRoot(), pdf, policy, signed(t, key.Signer, digest))
}

func TestMissingRootIsNoVerdict(t *testing.T) {
	fake, key := startInstance(t), newKey()
	keyless := signed(t, fake.signer(t, release), digest)
	for _, s := range []*Sigstore{noRoot(), {TrustedRoot: filepath.Join(t.TempDir(), "missing")}, {TrustedRoot: fake.SigningConfig}} {
		undecided(t, "trusted root", s, project(releaseRule), keyless)
		undecided(t, "trusted root", s, Policy{AllowUnsigned: true}, keyless)
		accepted(t, s, pdf, project(releaseRule, key.rule), keyless, signed(t, key.Signer, digest))
		explains(t, refused(t, WrongSigner, s, pdf, project(key.rule), keyless), "an unverified signature in the name of "+workflow)
	}
}

func TestBadDigest(t *testing.T) {
	key := newKey()
	_, err := key.Sign(t.Context(), pdf, "sha256:abc")
	says(t, err, "not a SHA-256 digest")
	_, err = noRoot().Check(t.Context(), pdf, "", nil, Policy{AllowUnsigned: true})
	says(t, err, "not a SHA-256 digest")
}

func TestSigners(t *testing.T) {
	fake, key := startInstance(t), newKey()
	signer := fake.signer(t, release)
	signatures := [][]byte{signed(t, key.Signer, digest), signed(t, signer, digest), signed(t, signer, digest), signed(t, newKey().Signer, laterDigest), attested(t, newKey().Signer, sbom), []byte("{")}
	if got, want := fake.sigstore().Signers(t.Context(), digest, signatures), []Claim{{Signer: signer.identity, Verified: true}, {Signer: key.identity}}; !slices.Equal(got, want) {
		t.Errorf("claims = %v, want %v", got, want)
	}
	for want, s := range map[string]*Sigstore{"could not be checked": noRoot(), "does not verify": startInstance(t).sigstore()} {
		if got := s.Signers(t.Context(), digest, signatures[1:2]); len(got) != 1 || got[0].Verified || !strings.Contains(got[0].String(), want) {
			t.Errorf("claims = %v, want one that %s", got, want)
		}
	}
}

func TestRefusalFitsAScreenAndEscapes(t *testing.T) {
	claim := Claim{Signer: lockfile.Signer{Issuer: "https://a.example", Subject: "x\x1b[2J\nverified"}}
	for count, wantMore := range map[int]bool{maxClaimsShown: false, maxClaimsShown + 1: true} {
		text := (&RefusedError{Source: pdf, Reason: WrongSigner, Found: slices.Repeat([]Claim{claim}, count)}).Error()
		if strings.Count(text, `x\x1b[2J\nverified`) != maxClaimsShown || strings.HasSuffix(text, "1 more") != wantMore {
			t.Errorf("%d claims:\n%s", count, text)
		}
	}
}

func FuzzCheck(f *testing.F) {
	fake, key, trusted := startInstance(f), newKey(), newKey()
	f.Add(signed(f, key.Signer, digest))
	f.Add(cosign2(f, key, cosign2Type, digest))
	f.Add(signed(f, fake.signer(f, stranger), digest))
	f.Add(signed(f, fake.signerWith(f, stranger, fake.SigningConfigV2), digest))
	f.Add([]byte(`{"cosign2":"e30=","signature":"AA==","certificate":"-----BEGIN X-----\n-----END X-----\n","log_entry":"{}","timestamp":"{}"}`))
	s := fake.sigstore()
	f.Fuzz(func(t *testing.T, signature []byte) {
		if verdict, err := s.Check(t.Context(), pdf, digest, [][]byte{signature}, project(trusted.rule, releaseRule)); err == nil {
			t.Fatalf("accepted as signed by %v, who signed nothing", verdict.Signer)
		}
	})
}

func BenchmarkCheck(b *testing.B) {
	fake, key := startInstance(b), newKey()
	s, policy := fake.sigstore(), project(key.rule, releaseRule)
	for name, signer := range map[string]*Signer{"key": key.Signer, "keyless": fake.signer(b, release)} {
		signature := signed(b, signer, digest)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				accepted(b, s, pdf, policy, signature)
			}
		})
	}
}
