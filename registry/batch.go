package registry

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"
)

// maxScopeBytes keeps a token request's address within the 8 KiB that nginx and
// Apache allow. That is about 140 repositories.
const maxScopeBytes = 7500

// maxPushScopes is far fewer, since a token grows with its scopes and goes with
// each of a publisher's dozen requests for a skill.
const maxPushScopes = 16

// batches lets one token serve many repositories of a host.
type batches struct {
	// refused is set once such a token has failed.
	refused atomic.Bool

	mu       sync.Mutex
	expected []string
	byScope  map[string][]string
}

func (b *batches) expect(scope string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if _, known := b.byScope[scope]; known {
		return
	}
	if b.byScope == nil {
		b.byScope = map[string][]string{}
	}
	b.byScope[scope] = nil
	b.expected = append(b.expected, scope)
}

// batchFor returns the scopes to ask for together with a request's own. A
// batch never changes, since the token is cached under its scopes.
func (b *batches) batchFor(scope string) []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	for len(b.expected) > 0 {
		count := 0
		for room := maxScopeBytes; count < len(b.expected) && room > 0; count++ {
			next := b.expected[count]
			room -= len("&scope=" + url.QueryEscape(next))
			if count+1 >= maxPushScopes && isPushScope(next) {
				room = 0
			}
		}
		for _, member := range b.expected[:count] {
			b.byScope[member] = b.expected[:count:count]
		}
		b.expected = b.expected[count:]
	}
	return b.byScope[scope]
}

func isPushScope(scope string) bool { return strings.HasSuffix(scope, ","+auth.ActionPush) }

// contextFor returns the context of a request that can use its batch's token.
func (b *batches) contextFor(ctx context.Context, host, scope string) (_ context.Context, batched bool) {
	batch := b.batchFor(scope)
	if len(batch) < 2 || b.refused.Load() {
		return ctx, false
	}
	return auth.AppendScopesForHost(ctx, host, batch...), true
}

// refuses reports whether an answer may be the fault of the batch's token, and
// then closes it. A proxy answers 400 or 431 to a token too long for a header.
func (b *batches) refuses(response *http.Response, err error) bool {
	_, refused := errors.AsType[*errcode.ErrorResponse](err)
	if err == nil && response.Request.Header.Get("Authorization") != "" {
		refused = response.StatusCode == http.StatusBadRequest || response.StatusCode == http.StatusRequestHeaderFieldsTooLarge
		if refused {
			response.Body.Close()
		}
	}
	if refused {
		b.refused.Store(true)
	}
	return refused
}
