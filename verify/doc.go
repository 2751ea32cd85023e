// Package verify signs artifacts, and decides by trust rules whether the
// signatures of an artifact are good enough to install it.
//
// It works on bytes and never talks to a registry. A signature is a Sigstore
// bundle, as cosign 3 and GitHub's attestations write it, or a cosign 2
// signature as the registry package returns it. Either covers a manifest's digest
// and nothing else, so the caller must still compare the name and version inside
// the artifact with those it asked for.
//
// Keys need no network. Keyless signatures need the trusted root of a
// [Sigstore] instance, which is loaded when the first one is checked.
package verify
