package registry

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"
)

// maxScopeBytes keeps a token request's address within the 8 KiB that nginx and
// Apache allow. That is about 140 repositories.
const maxScopeBytes = 7500

// batches lets one token serve many repositories of a host.
type batches struct {
	// refused is set once such a token has failed.
	refused atomic.Bool
	// challenge is the host's last bearer challenge, without its scope.
	challenge atomic.Pointer[string]

	mu       sync.Mutex
	expected []string
	byScope  map[string][]string
}

func (b *batches) expect(repository string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if scope := auth.ScopeRepository(repository, auth.ActionPull); b.byScope[scope] == nil && !slices.Contains(b.expected, scope) {
		b.expected = append(b.expected, scope)
	}
}

// companions counts the repositories that are expected beside the first.
func (b *batches) companions() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return max(len(b.expected)-1, 0)
}

// batchFor returns the scopes to ask for together with a request's own. A
// batch never changes, since the token is cached under its scopes.
func (b *batches) batchFor(scope string) []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.byScope == nil {
		b.byScope = map[string][]string{}
	}
	for len(b.expected) > 0 {
		count := 0
		for room := maxScopeBytes; count < len(b.expected) && room > 0; count++ {
			room -= len("&scope=" + url.QueryEscape(b.expected[count]))
		}
		for _, member := range b.expected[:count] {
			b.byScope[member] = b.expected[:count:count]
		}
		b.expected = b.expected[count:]
	}
	return b.byScope[scope]
}

// batchedKey marks the context of a request that uses its batch's token. The
// value says whether it was challenged by a replay, and not by the host.
type batchedKey struct{}

func wasReplayed(ctx context.Context) bool {
	replayed, batched := ctx.Value(batchedKey{}).(*atomic.Bool)
	return batched && replayed.Load()
}

// contextFor returns the context of a request that can use its batch's token.
func (b *batches) contextFor(ctx context.Context, host, scope string) (_ context.Context, batched bool) {
	batch := b.batchFor(scope)
	if len(batch) < 2 || b.refused.Load() {
		return ctx, false
	}
	return auth.AppendScopesForHost(context.WithValue(ctx, batchedKey{}, new(atomic.Bool)), host, batch...), true
}

// refuses reports whether an answer may be the fault of the batch's token, and
// then closes it. A proxy answers 400 or 431 to a token too long for a header.
func (b *batches) refuses(response *http.Response, err error) bool {
	_, refused := errors.AsType[*errcode.ErrorResponse](err)
	if _, denied := denial(response, err); denied {
		refused = true
	} else if err == nil && response.Request.Header.Get("Authorization") != "" &&
		(response.StatusCode == http.StatusBadRequest || response.StatusCode == http.StatusRequestHeaderFieldsTooLarge) {
		refused = true
		response.Body.Close()
	}
	if refused {
		b.refused.Store(true)
	}
	return refused
}

// A challengeReplay answers for a host whose challenge is known. The library
// asks for a token only when challenged, so every request in flight for a new
// batch would otherwise be sent twice.
type challengeReplay struct {
	base    http.RoundTripper
	host    string
	batches *batches
}

func (t challengeReplay) RoundTrip(request *http.Request) (*http.Response, error) {
	// A token service or a redirect may share the host, but has no such path.
	isAPI := request.URL.Host == t.host && request.Response == nil && apiPath().MatchString(request.URL.Path)
	replayed, batched := request.Context().Value(batchedKey{}).(*atomic.Bool)
	if !isAPI || !batched || request.Header.Get("Authorization") != "" {
		return t.base.RoundTrip(request)
	}
	if challenge := t.batches.challenge.Load(); challenge != nil {
		replayed.Store(true)
		return &http.Response{StatusCode: http.StatusUnauthorized, Header: http.Header{"Www-Authenticate": {*challenge}}, Body: http.NoBody, Request: request}, nil
	}
	response, err := t.base.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusUnauthorized {
		if challenge := response.Header.Get("Www-Authenticate"); strings.HasPrefix(strings.ToLower(challenge), "bearer ") {
			t.batches.challenge.Store(new(scopeParameter().ReplaceAllString(challenge, "")))
		}
	}
	return response, err
}

var (
	apiPath        = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^/v2/.+/(manifests|blobs|tags|referrers)/`) })
	scopeParameter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i), *scope="[^"]*"|scope="[^"]*", *`) })
)
