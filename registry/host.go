package registry

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"
	"oras.land/oras-go/v2/registry/remote/retry"

	"skillpkg/internal/loopback"
	"skillpkg/internal/parallel"
)

// A host sends the requests for one registry. It chooses the scheme, asks for
// one token for many repositories, and tries each credential in turn.
type host struct {
	name        string
	options     *Options
	plainHTTP   bool
	base        func() (http.RoundTripper, error)
	credentials func() []credential
	sessions    [maxCredentials]*session

	// The first request goes alone, until it has a token or an answer.
	// Otherwise every request of a wave would be challenged.
	first *gate
	plain atomic.Bool
	// answered is opened once any request has had an answer.
	answered *gate
	// worksWith maps a repository to the credential that last served it.
	worksWith sync.Map
	// noReferrers holds the repositories that lack the referrers API.
	noReferrers sync.Map
	// acknowledged holds each REPOSITORY@DIGEST of a referrer that the registry says it lists,
	// and keepsWord the namespaces in which that was seen to be true.
	acknowledged, keepsWord sync.Map
	// These are set once an upload has shown them.
	uploadsInTwoSteps, refusesUnasked atomic.Bool

	spellings parallel.Memo[string, string]
	warned    sync.Map
	batches   batches
}

func newHost(name string, options *Options) *host {
	all, own := options.Hosts[""], options.Hosts[name]
	h := &host{name: name, options: options, first: newGate(), answered: newGate()}
	h.plainHTTP = all.PlainHTTP || own.PlainHTTP
	h.plain.Store(h.plainHTTP || loopback.Is(name))
	h.credentials = sync.OnceValue(h.findCredentials)
	h.base = sync.OnceValues(func() (http.RoundTripper, error) {
		if options.Transport != nil {
			return options.Transport, nil
		}
		caFiles := slices.DeleteFunc([]string{all.CAFile, own.CAFile}, func(file string) bool { return file == "" })
		return newTransport(caFiles, options.Timeout)
	})
	for i := range h.sessions {
		h.sessions[i] = newSession(h, h, func() credential { return h.credentials()[i] })
	}
	return h
}

// as returns the same host with one credential, and none of its tokens.
func (h *host) as(only credential) *host {
	other := newHost(h.name, h.options)
	other.base = h.base
	other.credentials = func() []credential { return []credential{only} }
	return other
}

// RoundTrip sends a request as it is, logs it, and repeats it after a passing fault.
func (h *host) RoundTrip(request *http.Request) (*http.Response, error) {
	if h.options.Offline {
		return nil, ErrOffline
	}
	base, err := h.base()
	if err != nil {
		return nil, err
	}
	retrying := retry.Transport{
		Base:   reportingTransport{base, h.options.Log, h.warn},
		Policy: func() retry.Policy { return retryPolicy{request.URL.Host, h.warn, h.options.backoff} },
	}
	response, err := retrying.RoundTrip(request)
	if err == nil {
		h.answered.open()
	}
	return response, err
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

// Do implements the library's remote.Client.
func (h *host) Do(request *http.Request) (*http.Response, error) {
	if h.options.Offline {
		return nil, ErrOffline
	}
	first, err := h.first.enter(request.Context())
	if err != nil {
		return nil, err
	}
	if !first {
		return h.tryCredentials(request)
	}
	defer h.first.open()
	response, err := h.tryCredentials(request)
	// Loopback may speak either scheme. TLS servers answer plain HTTP with 400.
	_, denied := errors.AsType[*DeniedError](err)
	maybeTLS := loopback.Is(h.name) && !denied && (err != nil || response.StatusCode == http.StatusBadRequest)
	if !maybeTLS || !h.speaksTLS(request.Context()) {
		return response, err
	}
	if err == nil {
		response.Body.Close()
	}
	h.plain.Store(false)
	return h.tryCredentials(request)
}

func (h *host) speaksTLS(ctx context.Context) bool {
	base, err := h.base()
	if err != nil {
		return false
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, h.url(""), nil)
	if err != nil {
		return false
	}
	response, err := base.RoundTrip(request)
	if err == nil {
		response.Body.Close()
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
	detail, denied := denial(err)
	if !denied {
		return response, err
	}
	credentials := h.credentials()
	refusal := &DeniedError{
		Host: h.name, Credential: credentials[0].origin, SignedIn: h.sessions[0].accepted.Load(),
		Write: !reading || isPushScope(scope), detail: detail,
	}
	for i := first + 1; i < len(credentials); i++ {
		response, err = h.tryScopes(request, i, scope)
		switch _, denied := denial(err); {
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

// send returns a refusal as an error, and every other answer as it is.
func (h *host) send(ctx context.Context, request *http.Request, credential int) (*http.Response, error) {
	request = request.Clone(ctx)
	if request.URL.Host == h.address() {
		request.URL.Scheme = "https"
		if h.plain.Load() {
			request.URL.Scheme = "http"
		}
	}
	if request.GetBody != nil {
		body, err := request.GetBody()
		if err != nil {
			return nil, err
		}
		request.Body = body
	}
	response, err := h.sessions[credential].do(request)
	if err == nil && isRefusal(response.StatusCode) {
		response, err = nil, readFailure(response)
	}
	return response, h.blameRedirect(err)
}

func isRefusal(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusForbidden
}

// blameRedirect names the other host if the failure came after a redirect to it.
func (h *host) blameRedirect(err error) error {
	if err == nil || isTokenError(err) || errors.Is(err, context.Canceled) {
		return err
	}
	elsewhere := func(address *url.URL) bool { return withoutUsualPort(address.Host) != withoutUsualPort(h.address()) }
	if failure, ok := errors.AsType[*errcode.ErrorResponse](err); ok && elsewhere(failure.URL) {
		return &RedirectError{Registry: h.name, Host: failure.URL.Host, cause: fmt.Errorf("it answered %s", describe(failure))}
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		if address, invalid := url.Parse(failure.URL); invalid == nil && address.Host != "" && elsewhere(address) {
			return &RedirectError{Registry: h.name, Host: address.Host, cause: failure.Err}
		}
	}
	return err
}

// denial reports whether the registry or its token service refused us.
func denial(err error) (detail string, denied bool) {
	if errors.Is(err, auth.ErrBasicCredentialNotFound) {
		return "it asks for a password", true
	}
	failure, answered := errors.AsType[*errcode.ErrorResponse](err)
	// GitLab answers 401 to a write that no credential would be allowed.
	if !answered || hasCode(err, gitLabImmutableCode) {
		return "", false
	}
	// OAuth refuses an expired refresh token with 400.
	expiredToken := failure.StatusCode == http.StatusBadRequest && failure.Method == http.MethodPost && isTokenError(err)
	return describe(failure), isRefusal(failure.StatusCode) || expiredToken
}
