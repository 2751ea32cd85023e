package verify_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"

	"skillpkg/lockfile"
	"skillpkg/verify"
)

func Example() {
	const source = "ghcr.io/acme/skills/pdf"
	digest := "sha256:" + strings.Repeat("ab", 32)
	ctx := context.Background()

	private, public, err := verify.GenerateKey([]byte("secret"))
	if err != nil {
		log.Fatal(err)
	}
	signer, err := verify.NewKeySigner(private, func() ([]byte, error) { return []byte("secret"), nil })
	if err != nil {
		log.Fatal(err)
	}
	signature, err := signer.Sign(ctx, source, digest)
	if err != nil {
		log.Fatal(err)
	}

	var sigstore verify.Sigstore
	policy := verify.Policy{Project: []lockfile.Rule{{Namespace: "ghcr.io/acme", Key: string(public)}}}
	_, err = sigstore.Check(ctx, source, digest, [][]byte{signature}, policy)
	fmt.Println("signed:", err)

	_, err = sigstore.Check(ctx, source, digest, nil, policy)
	refusal, _ := errors.AsType[*verify.RefusedError](err)
	fmt.Println("refused as unsigned:", refusal.Reason == verify.Unsigned)
	// Output:
	// signed: <nil>
	// refused as unsigned: true
}
