package site

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"skillpkg/skill"
)

var (
	// ErrHTML reports a web page in place of a file. Many servers answer any
	// unknown path with their home page and status 200.
	ErrHTML = errors.New("the answer is an HTML page, and not the file that was asked for")
	// ErrNotArchive reports something else at the address of an archive.
	ErrNotArchive = errors.New("the answer is neither a zip nor a tarball")

	errTooSlow = fmt.Errorf("the answer is too slow: less than %d KiB came in %s", paceBytes>>10, paceWindow)
)

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// withoutQuery is for an address that a site may have signed, in any manner.
func withoutQuery(address string) string {
	address, _, _ = strings.Cut(address, "?")
	return address
}

// A RequestError says which address could not be read.
type RequestError struct {
	URL string
	Err error
}

func (e *RequestError) Error() string { return withoutQuery(e.URL) + ": " + e.Err.Error() }
func (e *RequestError) Unwrap() error { return e.Err }

// A StatusError is an answer with another status than 200.
type StatusError struct {
	Code int
	// Site is the address for which a credential can be saved.
	Site          string
	HadCredential bool
	// Elsewhere is the address that answered, if it was reached by a redirect or
	// lies on another host. No credential was sent there.
	Elsewhere string
}

func (e *StatusError) Error() string {
	status := fmt.Sprint(e.Code, " ", http.StatusText(e.Code))
	switch {
	case e.Denied() && e.Elsewhere != "":
		return fmt.Sprintf("%s answers %s, and a credential goes neither to another host nor through a redirect", e.Elsewhere, status)
	case e.Denied() && e.HadCredential:
		return fmt.Sprintf("the site refuses the credential (%s)", status)
	case e.Denied():
		return fmt.Sprintf("the site denies anonymous access (%s)", status)
	}
	return "the server answers " + status
}

// Denied reports whether the server wants another credential.
func (e *StatusError) Denied() bool { return isDenial(e.Code) }

func isDenial(code int) bool { return code == http.StatusUnauthorized || code == http.StatusForbidden }

func isAbsent(err error) bool {
	status, ok := errors.AsType[*StatusError](err)
	return ok && (status.Code == http.StatusNotFound || status.Code == http.StatusGone)
}

// mayBeAbsent also takes the other ways in which servers say that they lack a
// path: object stores answer 403, and single-page sites send their home page.
func mayBeAbsent(err error) bool {
	status, answered := errors.AsType[*StatusError](err)
	return isAbsent(err) || errors.Is(err, ErrHTML) || answered && status.Denied()
}

// A TooLargeError reports an answer past its limit. It wraps [skill.ErrTooLarge].
type TooLargeError struct{ Limit int64 }

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("the download is too large: the limit is %d MiB", e.Limit>>20)
}
func (e *TooLargeError) Unwrap() error { return skill.ErrTooLarge }

// A NoIndexError reports a site that says that it has no index.
type NoIndexError struct {
	Address string
	// Root is set if the address has a path, and the top of its host has an index.
	Root string
}

func (e *NoIndexError) Error() string {
	return fmt.Sprintf("%s offers no skills: it has neither %s/%s nor %s/%s", e.Address, indexFolder, indexFile, oldIndexFolder, indexFile)
}

// An IndexError reports an index, or one entry of it, that cannot be used.
type IndexError struct {
	URL string
	// Entry is "" if the fault is in the whole index.
	Entry string
	Err   error
}

func (e *IndexError) Error() string {
	if e.Entry == "" {
		return fmt.Sprintf("the index %s cannot be used: %v", e.URL, e.Err)
	}
	return fmt.Sprintf("the entry %.70q of %s cannot be used: %v", e.Entry, e.URL, e.Err)
}
func (e *IndexError) Unwrap() error { return e.Err }

// A DigestError reports other bytes than the index or the reference promised.
type DigestError struct{ URL, Want, Got string }

func (e *DigestError) Error() string {
	return fmt.Sprintf("%s does not have the digest that is stated for it\n  stated      %s\n  downloaded  %s", withoutQuery(e.URL), e.Want, e.Got)
}

// A GoneError reports that a source no longer serves the bytes that a lock pins.
type GoneError struct {
	Address string
	Digest  string
	// Replaced is set if the source has other bytes for the skill, and not none.
	Replaced bool
}

func (e *GoneError) Error() string {
	verb := "no longer has the skill"
	if e.Replaced {
		verb = "now serves other bytes"
	}
	return fmt.Sprintf("%s %s, and those with the locked digest (%.19s) are not in the cache", e.Address, verb, e.Digest)
}
