package registrytest

import "net/http"

// Profiles returns imitations of the registries that teams have, each with
// immutable tags switched on where it offers them. They follow the vendors'
// documentation and a third party's measurements, and were never compared with
// the real services.
func Profiles() map[string]Options {
	return map[string]Options{
		"ghcr": {GHCR: true, RedirectsBlobs: true, PrivateAtFirst: true},
		"ecr": {
			Passwords: true, RedirectsBlobs: true, NeedsCreating: true, NeedsArtifactType: true, Catalog: ListsAll,
			Immutable: Refusal{http.StatusBadRequest, "TAG_INVALID"},
		},
		"gitlab": {
			Tokens: true, NoReferrers: true, KnownTypesOnly: true, UploadsInTwoSteps: true, Catalog: ForAdministrators,
			Immutable: Refusal{http.StatusUnauthorized, "IMMUTABLE_TAG"}, RefusesRepeats: true,
		},
		"harbor": {Tokens: true, UploadsInTwoSteps: true, Catalog: ForAdministrators, Immutable: Refusal{http.StatusPreconditionFailed, "PRECONDITION"}},
		"quay": {
			Tokens: true, PrivateAtFirst: true, CachesTags: true, CreatesAtToken: true, Catalog: EmptyToStrangers,
			Immutable: Refusal{http.StatusConflict, "TAG_IMMUTABLE"}, RefusesRepeats: true,
		},
		"nexus": {
			Passwords: true, LocksOut: true, NoReferrers: true, OldNames: true, Catalog: ListsAll,
			Immutable: Refusal{http.StatusConflict, "REDEPLOY_DISABLED"}, RefusesRepeats: true,
		},
		"artifactory": {Tokens: true, RenamesScopes: true, Catalog: NoBody, Immutable: Refusal{http.StatusForbidden, "DENIED"}},
	}
}

// A Refusal is a registry's answer to what it does not allow.
type Refusal struct {
	Status int
	Code   string
}

// A Catalog is how a registry answers _catalog.
type Catalog int

// The answers to _catalog.
const (
	NoCatalog Catalog = iota
	ListsAll
	ForAdministrators
	EmptyToStrangers // 200 and no challenge, so that nobody signs in for it
	NoBody
)
