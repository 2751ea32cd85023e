package remote

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"skillpkg/internal/git"
	"skillpkg/internal/retryafter"
)

const (
	greetingPath = "/info/refs"
	service      = "git-upload-pack"
	// maxRedirects is git's limit.
	maxRedirects = 20
	// maxUnreadBytes is the most that is read only to keep a connection.
	maxUnreadBytes = 64 << 10
)

// A web is the line to a server of git's smart HTTP. It also keeps the address
// and the credential for plain git.
type web struct {
	of *Remote
	// base is the repository's address, after any redirect, and without a user.
	base   *url.URL
	client *http.Client
	// extra are the user's own headers, for the first host alone.
	extra            http.Header
	followsRedirects bool
	// server is nil for as long as the server has not had to be asked.
	server *greeting
	// proven is set once a request has been answered in protocol 2.
	proven bool
	signing
}

// usual is what nearly every server would say. Taking it for granted saves a round trip.
var usual = &greeting{filters: true}

func (w *web) exchange(ctx context.Context, ask func(*greeting) ([]byte, error), hear func(io.Reader) error) error {
	if w.server != nil {
		return w.post(ctx, w.server, ask, hear)
	}
	err := w.post(ctx, usual, ask, hear)
	settled := errors.As(err, new(*git.SilenceError)) || errors.Is(err, errUnauthorized) || errors.Is(err, ErrPlain) || ctx.Err() != nil
	if err == nil || settled {
		return err
	}
	if passing, ok := errors.AsType[*passingError](err); ok && passing.pause > 0 {
		return err
	}
	if err := w.greet(ctx); err != nil {
		w.server = nil
		return err
	}
	return errAgain
}

// errAgain asks for a request to be made anew, now that the server is known.
var errAgain = errors.New("the request must be repeated")

func (w *web) post(ctx context.Context, server *greeting, ask func(*greeting) ([]byte, error), hear func(io.Reader) error) error {
	body, err := ask(server)
	if err != nil {
		return err
	}
	return w.send(ctx, w.base.JoinPath(service), body, func(response *http.Response, answer io.Reader) error {
		if response.StatusCode != http.StatusOK {
			return w.statusError(response.StatusCode, response.Header, answer)
		}
		err := hear(answer)
		w.proven = w.proven || err == nil
		return err
	})
}

// greet asks what the server can do. As in git, only this request follows redirects.
func (w *web) greet(ctx context.Context) error {
	for range maxRedirects {
		address := w.base.JoinPath(greetingPath)
		address.RawQuery = "service=" + service
		redirected := false
		err := w.send(ctx, address, nil, func(response *http.Response, answer io.Reader) (err error) {
			if next, err := response.Location(); err == nil && response.StatusCode/100 == 3 && w.followsRedirects {
				redirected = true
				return w.move(next)
			}
			if response.StatusCode != http.StatusOK {
				return w.statusError(response.StatusCode, response.Header, answer)
			}
			if !strings.HasPrefix(response.Header.Get("Content-Type"), "application/x-"+service+"-advertisement") {
				return ErrPlain
			}
			w.server, err = readGreeting(answer)
			if err == nil && w.server.refs != nil {
				w.of.greeted = w.server.refs
				return ErrPlain
			}
			return err
		})
		if err != nil || !redirected {
			return err
		}
	}
	return fmt.Errorf("the server redirects more than %d times", maxRedirects)
}

// move follows a redirect of the greeting.
func (w *web) move(to *url.URL) error {
	next := &url.URL{Scheme: to.Scheme, Host: to.Host}
	folder, isRepository := strings.CutSuffix(to.Path, greetingPath)
	next.Path = folder
	if !isRepository {
		// A private repository may lead to a page for signing in.
		return &DeniedError{Server: w.origin(), Reason: "it redirects to " + next.String(), Tried: w.tried}
	}
	if next.Scheme != string(overHTTPS) {
		return fmt.Errorf("the server redirects to %q, which is not https", next)
	}
	if !strings.EqualFold(next.Host, w.base.Host) {
		w.extra, w.signing = nil, signing{}
	}
	if !isSame(next.String(), w.base.String()) {
		w.of.noteMove(w.base.String(), next.String())
	}
	w.base = next
	return nil
}

// isSame reports whether two addresses spell one repository's name.
func isSame(a, b string) bool { return strings.EqualFold(WebAddress(a), WebAddress(b)) }

// send makes a request, which is a POST if it has a body.
func (w *web) send(ctx context.Context, address *url.URL, body []byte, use func(*http.Response, io.Reader) error) error {
	ctx, dog, stop := watch(ctx, w.of.Timeout)
	defer stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	if body != nil {
		request.Method = http.MethodPost
		request.Header.Set("Content-Type", "application/x-"+service+"-request")
		request.Header.Set("Accept", "application/x-"+service+"-result")
	}
	// Some forges serve git only to an agent whose name starts so.
	request.Header.Set("User-Agent", "git/2 (skillpkg)")
	request.Header.Set("Git-Protocol", "version=2")
	maps.Copy(request.Header, w.extra)
	request.Host = cmp.Or(w.extra.Get("Host"), request.Host)
	// There is a credential only once the user's own Authorization header was refused.
	if w.credential != nil {
		request.SetBasicAuth(w.credential.user, w.credential.password)
	}
	response, err := w.client.Do(request)
	switch {
	case err == nil:
		defer response.Body.Close()
		answer := bufio.NewReaderSize(io.TeeReader(response.Body, dog), 64<<10)
		err = use(response, answer)
		_, _ = io.CopyN(io.Discard, answer, maxUnreadBytes)
	case w.proven:
		err = &passingError{error: errors.Unwrap(err)}
	default:
		// Git may know a certificate or a way through a proxy that Go does not.
		err = ErrPlain
	}
	if err != nil && ctx.Err() != nil {
		// A handshake would otherwise go on waiting.
		w.hangUp()
		return context.Cause(ctx)
	}
	return err
}

// statusError tells what can be done about an answer other than 200.
func (w *web) statusError(status int, header http.Header, answer io.Reader) error {
	text := fmt.Sprintf("%d %s", status, http.StatusText(status))
	if strings.HasPrefix(header.Get("Content-Type"), "text/plain") {
		// Forges explain themselves here, as for an organisation's single sign-on.
		said, _ := io.ReadAll(io.LimitReader(answer, 500))
		text = strings.TrimSuffix(text+": "+strings.Join(strings.Fields(string(said)), " "), ": ")
	}
	switch {
	case status == http.StatusUnauthorized && w.of.line != nil && w.onlyGitCanSignIn(header):
		return ErrPlain
	case status == http.StatusUnauthorized:
		w.challenges = header.Values("WWW-Authenticate")
		return errUnauthorized
	case status == http.StatusForbidden, status == http.StatusNotFound:
		return &DeniedError{Server: w.origin(), Reason: "it answered " + text, Tried: w.tried}
	}
	err := errors.New("the server answered " + text)
	if status >= 500 && status != http.StatusNotImplemented || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout {
		pause, _ := retryafter.In(header, time.Now())
		return &passingError{err, pause.Round(time.Second)}
	}
	return err
}

func (w *web) origin() string { return w.base.Scheme + "://" + strings.ToLower(w.base.Host) }

func (w *web) hangUp() { w.client.CloseIdleConnections() }
