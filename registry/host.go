package registry

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"
	"oras.land/oras-go/v2/registry/remote/retry"
)

// A host sends the requests for one registry. It chooses the scheme, asks for
// one token for many repositories, and tries each credential in turn.
type host struct {
	name        string
	options     *Options
	plainHTTP   bool
	dialer      *dialer
	clients     func() ([]*auth.Client, error) // one per credential
	credentials func() []credential

	// The first request goes alone, until it has a token or an answer.
	// Otherwise every request of a wave would be challenged.
	started atomic.Bool
	opened  chan struct{}
	open    func()

	plain atomic.Bool
	// worksWith maps a repository to the credential that last served it.
	worksWith sync.Map
	// noReferrers holds the repositories that lack the referrers API.
	noReferrers sync.Map
	warned      sync.Map
	batches     batches
}

func newHost(name string, options *Options) *host {
	all, own := options.Hosts[""], options.Hosts[name]
	h := &host{name: name, options: options, opened: make(chan struct{})}
	h.dialer = newDialer(name, options.Timeout)
	h.plainHTTP = all.PlainHTTP || own.PlainHTTP
	h.plain.Store(h.plainHTTP || isLoopback(name))
	h.open = sync.OnceFunc(func() { close(h.opened) })
	h.credentials = sync.OnceValue(h.findCredentials)
	h.clients = sync.OnceValues(func() ([]*auth.Client, error) {
		return h.newClients(slices.DeleteFunc([]string{all.CAFile, own.CAFile}, func(file string) bool { return file == "" }))
	})
	return h
}

func isLoopback(hostport string) bool {
	name := (&url.URL{Host: hostport}).Hostname()
	return name == "localhost" || net.ParseIP(name).IsLoopback()
}

func (h *host) newClients(caFiles []string) ([]*auth.Client, error) {
	transport, err := newTransport(caFiles, h.dialer)
	if err != nil {
		return nil, err
	}
	retrying := &http.Client{Transport: &retry.Transport{
		Base:   challengeReplay{reportingTransport{transport, h.options.Log, h.warn}, h.address(), &h.batches},
		Policy: func() retry.Policy { return retryPolicy{h.name, h.warn, h.options.backoff} },
	}}
	clients := make([]*auth.Client, maxCredentials)
	for i := range clients {
		clients[i] = &auth.Client{
			Client: retrying,
			Header: http.Header{"User-Agent": {"skillpkg"}},
			Cache:  tokenCache{auth.NewCache(), h.open, new(sync.Map)},
			Credential: func(_ context.Context, hostport string) (auth.Credential, error) {
				if hostport != h.address() {
					return auth.EmptyCredential, nil
				}
				return h.credentials()[i].Credential, nil
			},
		}
	}
	return clients, nil
}

// address is the host that serves the registry's API.
func (h *host) address() string { return h.registry().Reference.Host() }

// url returns the address of a path in the API. The scheme is settled by send.
func (h *host) url(path string) string { return "https://" + h.address() + "/v2/" + path }

// warn says each thing once, since a wave of requests meets it many times.
func (h *host) warn(message string) {
	if _, said := h.warned.LoadOrStore(message, true); !said {
		h.options.Warn(message)
	}
}

type tokenCache struct {
	auth.Cache
	onToken func()
	// fetched has each token a moment before the library's cache does. Otherwise a
	// request that looked just too early would fetch it again.
	fetched *sync.Map
}

func (c tokenCache) Set(ctx context.Context, registry string, scheme auth.Scheme, key string, fetch func(context.Context) (string, error)) (string, error) {
	token, err := c.Cache.Set(ctx, registry, scheme, key, func(ctx context.Context) (string, error) {
		if token, arrived := c.fetched.Load(key); arrived && wasReplayed(ctx) {
			return token.(string), nil
		}
		token, err := fetch(ctx)
		if err == nil {
			c.fetched.Store(key, token)
		}
		return token, err
	})
	if err != nil {
		return "", tokenError{err}
	}
	c.onToken()
	return token, nil
}

// A tokenError comes from getting a token, and says nothing of the repository.
type tokenError struct{ error }

func (e tokenError) Unwrap() error { return e.error }

func isTokenError(err error) bool {
	_, is := errors.AsType[tokenError](err)
	return is
}

// requestsPerSkill counts a manifest, a layer and a signature.
const requestsPerSkill = 3

// Do implements the library's remote.Client.
func (h *host) Do(request *http.Request) (*http.Response, error) {
	if h.options.Offline {
		return nil, ErrOffline
	}
	if !h.started.CompareAndSwap(false, true) {
		select {
		case <-h.opened:
			return h.tryCredentials(request)
		case <-request.Context().Done():
			return nil, request.Context().Err()
		}
	}
	defer h.open()
	if h.plain.Load() {
		h.dialer.openAhead(requestsPerSkill * h.batches.companions())
	}
	response, err := h.tryCredentials(request)
	// Loopback may speak either scheme. TLS servers answer plain HTTP with 400.
	if isLoopback(h.name) && (err != nil || response.StatusCode == http.StatusBadRequest) && h.speaksTLS(request.Context()) {
		if err == nil {
			response.Body.Close()
		}
		h.plain.Store(false)
		return h.tryCredentials(request)
	}
	return response, err
}

func (h *host) speaksTLS(ctx context.Context) bool {
	address := url.URL{Host: h.name}
	dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: h.options.Timeout}}
	conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "443")))
	if err == nil {
		conn.Close()
	}
	_, unknownCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	return err == nil || unknownCertificate
}

// tryCredentials goes down to anonymous access, since GHCR refuses even a
// public package to an expired token.
func (h *host) tryCredentials(request *http.Request) (*http.Response, error) {
	scope := strings.Join(auth.GetAllScopesForHost(request.Context(), h.address()), " ")
	reading := request.Method == http.MethodGet || request.Method == http.MethodHead
	first := 0
	if known, ok := h.worksWith.Load(scope); ok && reading {
		first = known.(int)
	}
	response, err := h.tryScopes(request, first, scope)
	detail, denied := denial(response, err)
	if !denied {
		return response, err
	}
	credentials := h.credentials()
	refusal := &DeniedError{Host: h.name, credential: credentials[0].origin, write: !reading || strings.HasSuffix(scope, ","+auth.ActionPush), detail: detail}
	for i := first + 1; i < len(credentials); i++ {
		response, err = h.tryScopes(request, i, scope)
		switch _, denied := denial(response, err); {
		case denied:
			continue
		case err != nil:
			return nil, err
		// Some registries hide a private repository from strangers with 404.
		case response.StatusCode == http.StatusNotFound && credentials[i].origin == "":
			response.Body.Close()
			refusal.missingToStrangers = true
			continue
		}
		if response.StatusCode < http.StatusBadRequest {
			h.worksWith.Store(scope, i)
		}
		h.warn(fmt.Sprintf("%s refused the credential from %s, which may have expired; going on with %s",
			h.name, credentials[first].origin, cmp.Or(credentials[i].origin, "anonymous access")))
		return response, nil
	}
	return nil, refusal
}

// tryScopes uses the token of the request's batch, and then one of its own.
func (h *host) tryScopes(request *http.Request, credential int, scope string) (*http.Response, error) {
	if ctx, batched := h.batches.contextFor(request.Context(), h.address(), scope); batched {
		response, err := h.send(ctx, request, credential)
		if !h.batches.refuses(response, err) {
			return response, err
		}
	}
	return h.send(request.Context(), request, credential)
}

func (h *host) send(ctx context.Context, request *http.Request, credential int) (*http.Response, error) {
	clients, err := h.clients()
	if err != nil {
		return nil, err
	}
	request = request.Clone(ctx)
	if request.URL.Host == h.address() {
		if request.URL.Scheme = "https"; h.plain.Load() {
			request.URL.Scheme = "http"
		}
	}
	if request.GetBody != nil {
		if request.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
	return clients[credential].Do(request)
}

// denial reports whether the registry or its token service refused us, and
// then closes the response.
func denial(response *http.Response, err error) (detail string, denied bool) {
	if errors.Is(err, auth.ErrBasicCredentialNotFound) {
		return "it asks for a password", true
	}
	refuses := func(status int) bool { return status == http.StatusUnauthorized || status == http.StatusForbidden }
	if err == nil && refuses(response.StatusCode) {
		err = readFailure(response)
	}
	failure, ok := errors.AsType[*errcode.ErrorResponse](err)
	// OAuth refuses an expired refresh token with 400.
	if ok && (refuses(failure.StatusCode) || failure.StatusCode == http.StatusBadRequest && failure.Method == http.MethodPost && isTokenError(err)) {
		return describe(failure), true
	}
	return "", false
}
