package verify

import (
	"slices"
	"testing"

	"skillpkg/internal/testkit/sigstoretest"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

func TestUnsignedNeedsConsent(t *testing.T) {
	key := newKey()
	want := lockfile.Rule{Namespace: string(pdf), Unsigned: true}
	for _, signatures := range [][][]byte{nil, {attested(t, key.Signer, sbom)}, {signed(t, key.Signer, laterDigest)}} {
		if got := refused(t, NoRuleUnsigned, noRoot(), pdf, Policy{AcceptSigner: true}, signatures...).Proposed; *got != want {
			t.Errorf("proposed %+v", got)
		}
		if got := accepted(t, noRoot(), pdf, Policy{AllowUnsigned: true}, signatures...).NewRules; !slices.Equal(got, rules(want)) {
			t.Errorf("wrote %+v", got)
		}
	}
	accepted(t, noRoot(), pdf, project(want))
	refused(t, NoRuleUnsigned, noRoot(), namespace+"/ocr", project(want))
}

func TestKeyNeedsARule(t *testing.T) {
	key := newKey()
	explains(t, refused(t, NoRuleKey, noRoot(), pdf, Policy{AcceptSigner: true, AllowUnsigned: true}, signed(t, key.Signer, digest)), key.identity.String())
}

func TestConsentPinsTheSigner(t *testing.T) {
	fake := startInstance(t)
	caller := release
	caller.Subject = "https://github.com/tools/publish/.github/workflows/publish.yml@refs/tags/v1"
	signature := signed(t, fake.signer(t, caller), digest)
	refusal := refused(t, NoRuleKeyless, fake.sigstore(), pdf, Policy{AllowUnsigned: true}, signature)
	explains(t, refusal, "a signature by "+caller.Subject, "repository id 42")
	pinned := accepted(t, fake.sigstore(), pdf, Policy{AcceptSigner: true}, signature).NewRules
	if !slices.Equal(pinned, rules(*refusal.Proposed)) || pinned[0].Namespace != string(pdf) || CheckRule(pinned[0]) != nil {
		t.Fatalf("proposed %+v, wrote %+v", refusal.Proposed, pinned)
	}
	// From here on the verifier has nothing but the rule.
	policy := Policy{Project: pinned, AcceptSigner: true, AllowUnsigned: true}
	as := func(change func(*sigstoretest.Identity)) []byte {
		identity := caller
		change(&identity)
		return signed(t, fake.signer(t, identity), digest)
	}
	accepted(t, noRoot(), pdf, policy, as(func(i *sigstoretest.Identity) {
		i.Subject = lockfile.Signer{Subject: i.Subject}.Workflow() + "@refs/tags/v2"
	}))
	refused(t, Unsigned, noRoot(), pdf, policy)
	for name, change := range map[string]func(*sigstoretest.Identity){
		"another caller":          func(i *sigstoretest.Identity) { i.Repository, i.RepositoryID = stranger.Repository, "7" },
		"a new owner of the name": func(i *sigstoretest.Identity) { i.RepositoryID = "43" },
		"another workflow":        func(i *sigstoretest.Identity) { i.Subject = release.Subject },
		"a branch": func(i *sigstoretest.Identity) {
			i.Subject = lockfile.Signer{Subject: i.Subject}.Workflow() + "@refs/heads/main"
		},
		"a longer workflow's name": func(i *sigstoretest.Identity) {
			i.Subject = lockfile.Signer{Subject: i.Subject}.Workflow() + ".yml@refs/tags/v1"
		},
		"another issuer": func(i *sigstoretest.Identity) { i.Issuer = "https://gitlab.com" },
	} {
		t.Run(name, func(t *testing.T) { refused(t, WrongSigner, noRoot(), pdf, policy, as(change)) })
	}
}

func TestConsentToAnAddressIsExact(t *testing.T) {
	fake := startInstance(t)
	by := func(address string) []byte {
		return signed(t, fake.signer(t, sigstoretest.Identity{Issuer: "https://id.example", Subject: address}), digest)
	}
	policy := project(accepted(t, fake.sigstore(), pdf, Policy{AcceptSigner: true}, by("a*@example.com")).NewRules...)
	accepted(t, noRoot(), pdf, policy, by("a*@example.com"))
	refused(t, WrongSigner, noRoot(), pdf, policy, by("ab@example.com"))
	refused(t, WrongSigner, noRoot(), pdf, policy, by("a*@example.org"))
}

func TestConsentIsNeverToAMereClaim(t *testing.T) {
	fake := startInstance(t)
	unvouched := signed(t, startInstance(t).signer(t, release), digest)
	explains(t, refused(t, NoRuleUnsigned, fake.sigstore(), "ghcr.io/acme/skills/pdf", Policy{AcceptSigner: true}, unvouched), "has no valid signature", "does not verify")
}

func TestConsentWritesNoUnusableRule(t *testing.T) {
	fake := startInstance(t)
	odd := signed(t, fake.signer(t, sigstoretest.Identity{Issuer: "not a URL", Subject: workflow}), digest)
	undecided(t, "no trust rule can name", fake.sigstore(), Policy{AcceptSigner: true}, odd)
}

func TestSameOwnerOnGHCR(t *testing.T) {
	fake := startInstance(t)
	const source = "ghcr.io/acme/skills/pdf"
	capitals := release
	capitals.Repository = "https://github.com/ACME/Tools"
	// This one sorts first, and must not be chosen for that.
	early := sigstoretest.Identity{Subject: "a@example.com", Issuer: "https://id.example"}
	verdict := accepted(t, fake.sigstore(), source, Policy{}, signed(t, fake.signer(t, early), digest), signed(t, fake.signer(t, capitals), digest))
	if rule := verdict.NewRules[0]; rule.Namespace != source || rule.Subject != workflow+"@refs/tags/*" || rule.RepositoryID != "42" || verdict.Signer.Repository != capitals.Repository {
		t.Errorf("verdict = %+v", verdict)
	}
	for name, c := range map[string]struct {
		source             skill.Source
		issuer, repository string
	}{
		"another owner calls the workflow": {source, gitHubIssuer, stranger.Repository},
		"an owner with a longer name":      {source, gitHubIssuer, "https://github.com/acme-labs/skills"},
		"another forge":                    {source, gitHubIssuer, "https://git.example/acme/skills"},
		"no repository":                    {source, gitHubIssuer, ""},
		"another issuer":                   {source, "https://id.example", release.Repository},
		"another registry":                 {"ghcr.io.example/acme/skills/pdf", gitHubIssuer, release.Repository},
		"a host named like the owner":      {"acme.io/skills/pdf", gitHubIssuer, "https://github.com/acme.io/skills"},
	} {
		t.Run(name, func(t *testing.T) {
			identity := sigstoretest.Identity{Issuer: c.issuer, Subject: release.Subject, Repository: c.repository}
			refused(t, NoRuleKeyless, fake.sigstore(), c.source, Policy{}, signed(t, fake.signer(t, identity), digest))
		})
	}
	refused(t, WrongSigner, fake.sigstore(), source, project(under("ghcr.io/acme", newKey().rule)), signed(t, fake.signer(t, release), digest))
}
