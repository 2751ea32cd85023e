// Package site reads skills from web sites: from a well-known index in either of
// its versions, or from the address of one download. It also writes such a site.
//
// Whatever a site serves for one skill becomes a single [Download] with a
// digest, so that the lock and the cache treat every form alike.
package site

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"skillpkg/internal/loopback"
	"skillpkg/internal/parallel"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

const (
	maxRedirects = 10
	// A body must bring paceBytes within each paceWindow. The transport notices
	// only silence, and a limit on the whole request would break slow lines.
	paceBytes  = 32 << 10
	paceWindow = 30 * time.Second
)

// Options configure a [Client]. Only Transport is required.
type Options struct {
	Transport http.RoundTripper
	// Credential returns what is saved for a host, with its port if it has one.
	Credential func(host string) (username, secret string)
	// AskHelper is the same of a keychain, which can be slow or show a dialog. It is
	// called only for a host that has turned a request down.
	AskHelper func(host string) (username, secret string)
	// PlainHTTP says whether a host may be reached without TLS. Loopback always may.
	PlainHTTP func(host string) bool
	// Cache keeps downloads by their digest.
	Cache Cache
}

// A Credential with no username is a bearer token. The zero one is anonymous.
type Credential struct{ Username, Secret string }

// A Cache keeps blobs. Blob must check what it returns.
type Cache interface {
	Blob(digest string) ([]byte, bool)
	PutBlob(digest string, data []byte) error
}

// A Client serves one command, and asks for each index once. It is safe for
// concurrent use.
type Client struct {
	options    Options
	paceWindow time.Duration
	// fromHelper holds the [Credential] that AskHelper gave, for each host that has one.
	fromHelper  sync.Map
	helpers     parallel.Memo[string, bool]
	credentials parallel.Memo[string, Credential]
	indexes     parallel.Memo[string, *Index]
}

// New returns a client. It opens no connection.
func New(options Options) *Client { return &Client{options: options, paceWindow: paceWindow} }

// A request asks for one address on behalf of a source.
type request struct {
	// source is the address of the site that the user named. Only its host gets a credential,
	// so that a stranger's index cannot make use of the user's other logins.
	source  string
	address string
	// room bounds the body. The files of a listing share one.
	room *room
	// archive asks for the bytes as they are stored. Some servers label a
	// .tar.gz as compressed in transit, and unpacking that would change its digest.
	archive bool
}

type room struct {
	limit int64
	used  atomic.Int64
}

// A response is the whole of an answer with status 200.
type response struct {
	body        []byte
	contentType string
	// address is the one that answered, after any redirects.
	address *url.URL
	// gzipped is set for a body that is labelled as compressed, and was not decoded.
	gzipped bool
}

// get names the address in a failure.
func (c *Client) get(ctx context.Context, r request) (response, error) {
	answer, err := c.exchange(ctx, r)
	if err == nil {
		return answer, nil
	}
	// The library's error repeats the last address, whose query may be a secret.
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	// It also quotes a redirect that it cannot read, and has no type for that.
	if strings.HasPrefix(err.Error(), "failed to parse Location header") {
		err = errors.New("it redirects to something that is no address")
	}
	return response{}, failedAt(r.address, err)
}

func (c *Client) exchange(ctx context.Context, r request) (response, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	answer, err := c.open(ctx, r)
	if err != nil {
		return response{}, err
	}
	defer answer.Body.Close()
	if answer.ContentLength > r.room.limit {
		return response{}, tooLarge(r.room.limit)
	}
	stalled := time.AfterFunc(c.paceWindow, func() { cancel(errTooSlow) })
	defer stalled.Stop()
	body, err := io.ReadAll(&watchedBody{Reader: answer.Body, room: r.room, onPace: func() { stalled.Reset(c.paceWindow) }})
	switch {
	case err == nil:
		gzipped := strings.HasSuffix(strings.ToLower(answer.Header.Get("Content-Encoding")), "gzip")
		return response{body, answer.Header.Get("Content-Type"), answer.Request.URL, gzipped}, nil
	case errors.Is(err, skill.ErrTooLarge):
		return response{}, err
	case ctx.Err() != nil:
		return response{}, context.Cause(ctx)
	}
	return response{}, fmt.Errorf("the answer was cut short: %w", err)
}

// A watchedBody fails when its room is used up, and reports every paceBytes.
type watchedBody struct {
	io.Reader
	room      *room
	onPace    func()
	sincePace int
}

func (b *watchedBody) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if b.room.used.Add(int64(n)) > b.room.limit {
		return 0, tooLarge(b.room.limit)
	}
	b.sincePace += n
	if b.sincePace >= paceBytes {
		b.sincePace = 0
		b.onPace()
	}
	return n, err
}

// open returns an answer with status 200, whose body the caller must close.
func (c *Client) open(ctx context.Context, r request) (*http.Response, error) {
	outgoing, err := http.NewRequestWithContext(ctx, http.MethodGet, r.address, nil)
	if err != nil {
		return nil, err
	}
	source, err := url.Parse(r.source)
	if err != nil {
		return nil, err
	}
	if err := c.checkStep(source, outgoing.URL); err != nil {
		return nil, err
	}
	outgoing.Header.Set("User-Agent", "skillpkg")
	if r.archive {
		outgoing.Header.Set("Accept-Encoding", "identity")
	}
	var credential Credential
	ownHost := strings.EqualFold(outgoing.URL.Host, source.Host)
	if ownHost {
		credential = c.credentialFor(ctx, source.Host)
	}
	answer, err := c.send(outgoing, credential)
	isChallenge := err == nil && ownHost && answer.StatusCode == http.StatusUnauthorized && !wasRedirected(answer)
	if isChallenge && c.askHelper(ctx, r.source) && credential != c.credentialFor(ctx, source.Host) {
		answer.Body.Close()
		credential = c.credentialFor(ctx, source.Host)
		answer, err = c.send(outgoing, credential)
	}
	if err == nil && credential.Username != "" && wantsBearer(answer) {
		answer.Body.Close()
		answer, err = c.send(outgoing, Credential{Secret: credential.Secret})
	}
	if err != nil || answer.StatusCode == http.StatusOK {
		return answer, err
	}
	answer.Body.Close()
	failure := &statusError{code: answer.StatusCode, hadCredential: credential.Secret != ""}
	if !ownHost || wasRedirected(answer) {
		last := answer.Request.URL
		failure.elsewhere = (&url.URL{Scheme: last.Scheme, Host: last.Host, Path: last.Path}).String()
	}
	return nil, failure.withFix(r.source)
}

func wasRedirected(answer *http.Response) bool { return answer.Request.Response != nil }

// askHelper reports whether the keychain has a credential for the host of an
// address. Later requests to that host carry it.
func (c *Client) askHelper(ctx context.Context, address string) bool {
	parsed, err := url.Parse(address)
	if err != nil || c.options.AskHelper == nil {
		return false
	}
	found, _ := c.helpers.Get(ctx, parsed.Host, func() (bool, error) {
		username, secret := c.options.AskHelper(parsed.Host)
		credential := Credential{username, secret}
		isNew := secret != "" && credential != c.credentialFor(ctx, parsed.Host)
		if isNew {
			c.fromHelper.Store(parsed.Host, credential)
		}
		return isNew, nil
	})
	return found
}

// orSignedIn repeats, with the keychain's credential, what a site has refused
// without a challenge. Private sites often answer a stranger with 403, 404 or a
// page for signing in.
func orSignedIn[T any](ctx context.Context, c *Client, address string, try func() (T, error)) (T, error) {
	result, err := try()
	isRefused := mayBeAbsent(err) || errors.Is(err, errNoIndex)
	if isRefused && c.askHelper(ctx, address) {
		return try()
	}
	return result, err
}

// credentialFor returns what is known without running a helper.
func (c *Client) credentialFor(ctx context.Context, host string) Credential {
	if credential, ok := c.fromHelper.Load(host); ok {
		return credential.(Credential)
	}
	if c.options.Credential == nil {
		return Credential{}
	}
	credential, _ := c.credentials.Get(ctx, host, func() (Credential, error) {
		username, secret := c.options.Credential(host)
		return Credential{username, secret}, nil
	})
	return credential
}

// wantsBearer reports whether a host that was given a username and a secret may
// want the secret alone, as a token.
func wantsBearer(answer *http.Response) bool {
	asksForPassword := strings.HasPrefix(strings.ToLower(answer.Header.Get("WWW-Authenticate")), "basic")
	return isDenial(answer.StatusCode) && !asksForPassword && !wasRedirected(answer)
}

func (c *Client) send(outgoing *http.Request, credential Credential) (*http.Response, error) {
	outgoing = outgoing.Clone(outgoing.Context())
	switch {
	case credential.Username != "":
		outgoing.SetBasicAuth(credential.Username, credential.Secret)
	case credential.Secret != "":
		outgoing.Header.Set("Authorization", "Bearer "+credential.Secret)
	}
	last := outgoing
	client := http.Client{Transport: c.options.Transport, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		last = next
		// The library would pass the credential on to other ports and to subdomains.
		next.Header.Del("Authorization")
		next.Header.Del("Referer")
		if len(earlier) > maxRedirects {
			return fmt.Errorf("it redirects more than %d times", maxRedirects)
		}
		return c.checkStep(earlier[len(earlier)-1].URL, next.URL)
	}}
	answer, err := client.Do(outgoing)
	if err == nil {
		// A supplied transport need not have set this.
		answer.Request = last
	}
	return answer, err
}

// checkStep says whether an address may be followed from the one that named it.
func (c *Client) checkStep(from, to *url.URL) error {
	switch {
	case to.Scheme == "https":
		return nil
	case to.Scheme != "http":
		return fmt.Errorf("it leads to a %.20q address, and only http and https are followed", to.Scheme)
	case from.Scheme == "https":
		return fmt.Errorf("it leads from https to plain http, at %s", to.Host)
	case loopback.Is(to.Host), c.options.PlainHTTP != nil && c.options.PlainHTTP(to.Host):
		return nil
	}
	return report.Failure(report.Network, to.Host+" would be reached over plain HTTP, where anyone on the way can change a skill",
		report.Pass("write https://, or", "--plain-http").Then(" if you trust the network"))
}

// CheckLogin fails if the site at an address refuses a credential or cannot be
// reached. A host with no index has no way to say, so it refuses nothing.
func (c *Client) CheckLogin(ctx context.Context, address string, credential Credential) error {
	options := c.options
	options.Credential = func(string) (string, string) { return credential.Username, credential.Secret }
	_, err := New(options).Index(ctx, address)
	status, answered := errors.AsType[*statusError](err)
	switch {
	case errors.Is(err, errNoIndex), errors.As(err, new(*IndexError)), errors.Is(err, errHTML), answered && status.elsewhere != "":
		return nil
	}
	return err
}
