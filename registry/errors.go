package registry

import (
	"errors"
	"fmt"
)

var (
	// ErrNotFound reports that the registry said that something does not exist.
	// A look-up that merely failed never matches it.
	ErrNotFound = errors.New("not found")
	// ErrOffline reports that a request was needed while offline.
	ErrOffline = errors.New("it is not in the cache, and skillpkg is offline")
	// ErrCorrupt reports bytes that do not match their digest.
	ErrCorrupt = errors.New("the bytes do not match their digest")
	// ErrNotSkill reports an artifact of another kind.
	ErrNotSkill = errors.New("this is not a skill")
	// ErrManifestRejected reports a registry that does not take a manifest's
	// media types, as GitLab does not take those of the standard form.
	ErrManifestRejected = errors.New("the registry rejected the manifest")

	errTooLarge = errors.New("it is larger than the limit")
)

func tooLarge(limit int64) error {
	if limit < 1<<20 {
		return fmt.Errorf("%w of %d bytes", errTooLarge, limit)
	}
	return fmt.Errorf("%w of %d MiB", errTooLarge, limit>>20)
}

// A DeniedError reports that a registry refused access.
type DeniedError struct {
	Host string

	// credential names where the refused credential came from. It is empty if
	// there was none; then a missing and a private repository may look alike.
	credential string
	write      bool
	// missingToStrangers is set if the same request, made anonymously, got 404.
	missingToStrangers bool
	detail             string
}

func (e *DeniedError) Error() string {
	switch {
	case e.credential != "":
		return fmt.Sprintf("%s denied access with the credential from %s (%s)", e.Host, e.credential, e.detail)
	case e.write:
		return fmt.Sprintf("%s denied access, and no credential for it was found (%s)", e.Host, e.detail)
	}
	return fmt.Sprintf("%s denied anonymous access: the repository is private or does not exist (%s)", e.Host, e.detail)
}
