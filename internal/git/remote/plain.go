package remote

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"skillpkg/internal/git"
	"skillpkg/internal/lazy"
)

// These are how git reports what HTTP has brought.
var (
	wantsCredential = lazy.Pattern(`(could not read Username|could not read Password|Authentication failed) for '(\w+://[^/']*)`)
	badStatus       = lazy.Pattern(`(?:returned error: |RPC failed; HTTP )(\d{3})`)
	notFound        = lazy.Pattern(`repository '.*' not found`)
	untrusted       = lazy.Pattern(`(?i)SSL certificate|certificate (verif|subject)|issuer certificate|self.signed certificate|SEC_E_UNTRUSTED_ROOT`)
)

// IsUntrusted reports whether git has refused a server's certificate.
func IsUntrusted(err error) bool { return git.Says(err, untrusted()) }

// FetchPlainly runs `git fetch` in the repository that into works in.
func (r *Remote) FetchPlainly(ctx context.Context, into git.Runner, options []string, refspecs ...string) error {
	into = into.With(r.byFolder...).With("-c", "remote.origin.url="+r.address)
	// One pack is much faster to write than a file per object.
	into = into.With("-c", "fetch.unpackLimit=1")
	args := slices.Concat([]string{"fetch", "--progress", "--no-tags", "--no-recurse-submodules"}, options, []string{"origin"}, refspecs)
	return r.persist(ctx, func() error {
		_, err := r.runPlainly(ctx, into, args...)
		return err
	})
}

// listPlainly lists once for all choices, since git would fetch every ref for each.
func (r *Remote) listPlainly(ctx context.Context) (map[string]string, error) {
	if r.greeted == nil {
		listing, err := r.runPlainly(ctx, r.git, "ls-remote", "origin")
		if err != nil {
			return nil, err
		}
		r.greeted = parseRefs(strings.Split(listing, "\n"))
	}
	return r.greeted, nil
}

// runPlainly runs a git that may use the remote's transport and no other.
func (r *Remote) runPlainly(ctx context.Context, runner git.Runner, args ...string) (string, error) {
	received := runner.Patience.Received
	runner = r.patient(runner).With("-c", "protocol."+string(r.way)+".allow=always")
	runner.Patience.Received = received
	if r.web == nil {
		return runner.Run(ctx, args...)
	}
	w := r.web
	// Git asks nobody for this server's credential, and so stores none. It is handed the one
	// that we hold. The user's helpers still answer for a proxy, and for a client's certificate.
	helperKey := "credential." + w.origin() + ".helper="
	runner = silenced(runner).With("-c", helperKey)
	if w.credential != nil {
		const helper = `!f() { printf 'username=%s\npassword=%s\n' "$SKILLPKG_GIT_USER" "$SKILLPKG_GIT_PASSWORD"; }; f`
		runner = runner.With("-c", helperKey+helper)
		runner = runner.Setting("SKILLPKG_GIT_USER="+w.credential.user, "SKILLPKG_GIT_PASSWORD="+w.credential.password)
	}
	if !w.followsRedirects {
		runner = runner.With("-c", "http.followRedirects=false")
	}
	if len(r.triedCAs) > 0 {
		runner = runner.Setting("GIT_SSL_CAINFO=" + r.triedCAs[len(r.triedCAs)-1])
	}
	var movedTo string
	runner.Redirected = func(address string) { movedTo = address }
	output, err := runner.Run(ctx, args...)
	if to, failure := url.Parse(movedTo); movedTo != "" && failure == nil {
		if err := w.move(to.JoinPath(greetingPath)); err != nil {
			return "", err
		}
	}
	return output, r.plainError(err)
}

// plainError gives a failure of git over HTTP the meaning that it has in a conversation.
func (r *Remote) plainError(err error) error {
	failure, ok := errors.AsType[*git.Error](err)
	if !ok {
		return err
	}
	untried := slices.DeleteFunc(r.caFiles(), func(file string) bool { return slices.Contains(r.triedCAs, file) })
	asked := wantsCredential().FindStringSubmatch(failure.Message)
	switch {
	case asked != nil && strings.EqualFold(asked[2], r.web.origin()):
		return errUnauthorized
	case asked != nil && !strings.HasSuffix(asked[1], "Password"):
		// A redirect has led there. A lone password may be a proxy's or a certificate's.
		return &DeniedError{Server: asked[2], Reason: "it answered 401 Unauthorized"}
	case git.Says(err, notFound()):
		return r.web.statusError(http.StatusNotFound, nil, nil)
	case IsUntrusted(err) && len(untried) > 0:
		// Git takes one file, in place of its own.
		r.triedCAs = append(r.triedCAs, untried[0])
		return errAgain
	}
	if match := badStatus().FindStringSubmatch(failure.Message); match != nil {
		status, _ := strconv.Atoi(match[1])
		return r.web.statusError(status, nil, nil)
	}
	return err
}
