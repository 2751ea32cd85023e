package publish

import (
	"testing"

	"skillpkg/internal/testkit/sigstoretest"
	"skillpkg/verify"
)

func TestOnlyASignatureFromATagServesAnotherTag(t *testing.T) {
	t.Parallel()
	instance := must(sigstoretest.Start(t.TempDir()))
	t.Cleanup(instance.Close)
	sigstore := &verify.Sigstore{TrustedRoot: instance.TrustedRoot, SigningConfig: instance.SigningConfig}
	pushAt := func(p place, ref string) Action {
		token := instance.Token(sigstoretest.Identity{
			Issuer:     "https://token.actions.githubusercontent.com",
			Subject:    "https://github.com/acme/skills/.github/workflows/release.yml@" + ref,
			Repository: "https://github.com/acme/skills", RepositoryID: "42",
		})
		signer := must(sigstore.NewKeylessSigner(t.Context(), verify.Keyless{Token: token}))
		return p.push(input("pdf", "Body."), key{signer: signer}).Action
	}
	for earlier, want := range map[string]Action{
		"refs/tags/v1":                Unchanged,
		"refs/heads/main":             Signed,
		"refs/heads/try@refs/tags/v1": Signed,
	} {
		p := inFolder(t)
		pushAt(p, earlier)
		if got := pushAt(p, "refs/tags/v2"); got != want {
			t.Errorf("after a push at %s, one at a tag is %s, want %s", earlier, got, want)
		}
	}
}
