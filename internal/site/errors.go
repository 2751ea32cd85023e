package site

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"skillpkg/internal/report"
	"skillpkg/skill"
)

// OwnerMustMend is the fix for what a site serves wrongly.
var OwnerMustMend = report.Advice("if the address is right, there is no way to install from it until its owner mends that")

var (
	// errHTML reports a web page in place of a file. Many servers answer any
	// unknown path with their home page and status 200.
	errHTML       = report.Failure(report.Source, "the answer is an HTML page, and not the file that was asked for", OwnerMustMend)
	errNotArchive = report.Failure(report.Source, "the answer is neither a zip nor a tarball", OwnerMustMend)
	errNoIndex    = errors.New("offers no skills")
	errTooSlow    = fmt.Errorf("the answer is too slow: less than %d KiB came in %s", paceBytes>>10, paceWindow)
)

// withoutQuery is for an address that a site may have signed, in any manner.
func withoutQuery(address string) string {
	address, _, _ = strings.Cut(address, "?")
	return address
}

// failedAt says which address could not be read.
func failedAt(address string, err error) error {
	return fmt.Errorf("%s: %w", withoutQuery(address), err)
}

// A statusError is an answer with another status than 200.
type statusError struct {
	code          int
	hadCredential bool
	// elsewhere is the address that answered, if it was reached by a redirect or
	// lies on another host. No credential was sent there.
	elsewhere string
}

func (e *statusError) Error() string {
	status := fmt.Sprint(e.code, " ", http.StatusText(e.code))
	switch {
	case !isDenial(e.code):
		return "the server answers " + status
	case e.elsewhere != "":
		return fmt.Sprintf("%s answers %s, and a credential goes neither to another host nor through a redirect", e.elsewhere, status)
	case e.hadCredential:
		return fmt.Sprintf("the site refuses the credential (%s)", status)
	}
	return fmt.Sprintf("the site denies anonymous access (%s)", status)
}

// withFix takes the address for which a credential can be saved.
func (e *statusError) withFix(site string) error {
	switch {
	case isDenial(e.code) && e.elsewhere != "":
		return report.Wrap(report.Denied, e, report.Advice("there is no way to send a credential there, other than to name that address as the source"))
	case isDenial(e.code):
		return report.Wrap(report.Denied, e, report.Run("save a token for it with", "login", "site:"+site).Later())
	case e.code == http.StatusTooManyRequests, e.code >= http.StatusInternalServerError:
		return report.Wrap(report.Network, e, report.Advice("try again later"))
	}
	return report.Wrap(report.Source, e, OwnerMustMend)
}

func isDenial(code int) bool { return code == http.StatusUnauthorized || code == http.StatusForbidden }

func isAbsent(err error) bool {
	status, ok := errors.AsType[*statusError](err)
	return ok && (status.code == http.StatusNotFound || status.code == http.StatusGone)
}

// mayBeAbsent also takes the other ways in which servers say that they lack a
// path: object stores answer 403, and single-page sites send their home page.
func mayBeAbsent(err error) bool {
	status, answered := errors.AsType[*statusError](err)
	return isAbsent(err) || errors.Is(err, errHTML) || answered && isDenial(status.code)
}

func tooLarge(limit int64) error {
	message := fmt.Sprintf("the download is too large: the limit is %d MiB", limit>>20)
	return &report.Note{Kind: report.Source, Message: message, Cause: skill.ErrTooLarge, Fixes: []report.Fix{OwnerMustMend}}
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
