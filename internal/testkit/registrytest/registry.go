// Package registrytest runs an OCI registry on loopback, for tests and
// benchmarks. The storage is olareg's; this package adds tokens, the quirks of
// hosted registries, delays and faults in front of it.
package registrytest

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/olareg/olareg"
	"github.com/olareg/olareg/config"
)

// Options say how a registry behaves. The zero value is open to everyone, and
// has the referrers API.
type Options struct {
	// Tokens makes it ask for bearer tokens. Writing then needs User and
	// Password, and so does reading a repository with "private" in its name.
	Tokens bool
	// GHCR implies Tokens. It has no referrers API, pages its tags, and tells
	// an anonymous client nothing of a repository that is missing.
	GHCR bool

	// Passwords makes it ask for User and Password with every request. With
	// LocksOut, three wrong ones shut out the right one too.
	Passwords, LocksOut bool
	// RenamesScopes leaves the repository's first element out of a challenge.
	RenamesScopes bool
	// PrivateAtFirst hides a repository from strangers until [Registry.MakePublic].
	PrivateAtFirst bool
	// NeedsCreating refuses uploads until [Registry.Create]. CreatesAtToken makes
	// a repository as soon as a token to push to it is asked for.
	NeedsCreating, CreatesAtToken bool
	// OldNames refuses two hyphens in a row in a repository's name.
	OldNames bool
	// KnownTypesOnly refuses artifact and config types that are not OCI's own.
	// NeedsArtifactType refuses the empty config without one.
	KnownTypesOnly, NeedsArtifactType bool
	NoReferrers                       bool
	// Immutable, if set, is the answer to moving a tag. With RefusesRepeats it is
	// also the answer to writing the same manifest under it again.
	Immutable      Refusal
	RefusesRepeats bool
	// UploadsInTwoSteps passes over a blob in the request that starts an upload.
	UploadsInTwoSteps bool
	// CachesTags keeps each tag list until [Registry.ForgetLists].
	CachesTags bool
	// RedirectsBlobs serves blobs from [Registry.Downloads].
	RedirectsBlobs bool
	Catalog        Catalog
}

// The one credential that a registry with tokens accepts.
const (
	User     = "publisher"
	Password = "correct-horse-battery"
)

// ghcrPageSize is far below GHCR's 100, so that small tests cross pages.
const ghcrPageSize = "3"

// A Registry is a running server.
type Registry struct {
	// Host is its address, as a reference writes it.
	Host string
	// RequestDelay and ConnectDelay, in nanoseconds, stand for distance.
	RequestDelay, ConnectDelay atomic.Int64
	// WrongPasswords counts the failed attempts to sign in.
	WrongPasswords atomic.Int64
	// Downloads is the server to which blobs are redirected, if they are.
	Downloads *httptest.Server

	options Options
	server  *httptest.Server
	storage *olareg.Server
	// manifestWrites is needed as olareg loses referrers that arrive together.
	manifestWrites sync.Mutex

	mu              sync.Mutex
	requests        []string
	intercept       Interceptor
	grants          map[string][]string
	created, public map[string]bool
	lists           map[string]*httptest.ResponseRecorder
}

// An Interceptor may answer a request itself, or pass it to next.
type Interceptor func(w http.ResponseWriter, request *http.Request, next http.Handler)

type acceptedKey struct{}

// Start starts an empty registry.
func Start(options Options) *Registry {
	options.Tokens = options.Tokens || options.GHCR
	options.NoReferrers = options.NoReferrers || options.GHCR
	r := &Registry{
		options: options, grants: map[string][]string{},
		created: map[string]bool{}, public: map[string]bool{}, lists: map[string]*httptest.ResponseRecorder{},
	}
	r.storage = olareg.New(config.Config{
		Storage: config.ConfigStorage{StoreType: config.StoreMem, GC: config.ConfigGC{Frequency: -1}},
		API:     config.ConfigAPI{Referrer: config.ConfigAPIReferrer{Enabled: new(!options.NoReferrers)}},
	})
	if options.RedirectsBlobs {
		r.Downloads = httptest.NewServer(r.storage)
	}
	r.server = httptest.NewUnstartedServer(r)
	r.server.Config.ConnContext = func(ctx context.Context, _ net.Conn) context.Context {
		return context.WithValue(ctx, acceptedKey{}, time.Now())
	}
	r.server.Start()
	r.Host = r.server.Listener.Addr().String()
	return r
}

// Close stops the registry. It may be called more than once.
func (r *Registry) Close() {
	r.server.CloseClientConnections()
	r.server.Close()
	if r.Downloads != nil {
		r.Downloads.Close()
	}
}

// Intercept puts a function before the registry. Nil takes it away again.
func (r *Registry) Intercept(intercept Interceptor) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.intercept = intercept
}

// Requests returns "METHOD path" for each request since the last call.
func (r *Registry) Requests() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	requests := r.requests
	r.requests = nil
	return requests
}

// Storage returns a handler with no tokens, delays or faults, for tampering.
func (r *Registry) Storage() http.Handler { return r.storage }

func (r *Registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	r.requests = append(r.requests, request.Method+" "+request.URL.Path)
	intercept := r.intercept
	r.mu.Unlock()
	// As with a handshake, a connection is of no use for a while after it is opened.
	if accepted, ok := request.Context().Value(acceptedKey{}).(time.Time); ok {
		time.Sleep(time.Until(accepted.Add(time.Duration(r.ConnectDelay.Load()))))
	}
	time.Sleep(time.Duration(r.RequestDelay.Load()))
	if intercept != nil {
		intercept(w, request, http.HandlerFunc(r.serve))
	} else {
		r.serve(w, request)
	}
}

func (r *Registry) serve(w http.ResponseWriter, request *http.Request) {
	repository, resource := splitPath(request.URL.Path)
	switch {
	case r.options.Tokens && request.URL.Path == "/token":
		r.issueToken(w, request)
	case request.URL.Path == "/v2/_catalog" && r.options.Catalog == EmptyToStrangers:
		r.serveCatalog(w)
	case r.options.Tokens && !r.isAuthorized(request, repository):
		r.challenge(w, request, repository)
	case r.options.Passwords && !r.checkPassword(w, request):
	case request.URL.Path == "/v2/_catalog":
		r.serveCatalog(w)
	case r.options.OldNames && strings.Contains(repository, "--"):
		Fail(w, http.StatusBadRequest, "NAME_INVALID")
	case r.options.NeedsCreating && repository != "" && !r.exists(repository), resource == "tags" && !r.exists(repository):
		Fail(w, http.StatusNotFound, "NAME_UNKNOWN")
	case r.options.NoReferrers && resource == "referrers":
		Fail(w, http.StatusNotFound, "MANIFEST_UNKNOWN")
	case resource == "manifests" && request.Method == http.MethodPut:
		r.putManifest(w, request, repository)
	case r.options.RedirectsBlobs && resource == "blobs" && request.Method == http.MethodGet:
		http.Redirect(w, request, r.Downloads.URL+request.URL.Path, http.StatusTemporaryRedirect)
	case r.options.UploadsInTwoSteps && request.Method == http.MethodPost:
		request.URL.RawQuery = ""
		r.storage.ServeHTTP(w, request)
	case r.options.CachesTags && resource == "tags":
		r.serveCachedTags(w, request)
	case r.options.GHCR && resource == "tags":
		query := request.URL.Query()
		query.Set("n", ghcrPageSize)
		request.URL.RawQuery = query.Encode()
		fallthrough
	default:
		r.storage.ServeHTTP(w, request)
	}
}

func splitPath(path string) (repository, resource string) {
	elements := strings.Split(strings.TrimPrefix(path, "/v2/"), "/")
	at := slices.IndexFunc(elements, func(element string) bool {
		return slices.Contains([]string{"manifests", "blobs", "tags", "referrers"}, element)
	})
	if at < 0 {
		return "", ""
	}
	return strings.Join(elements[:at], "/"), elements[at]
}

// exists goes by tags, since olareg lists any name as an empty repository.
func (r *Registry) exists(repository string) bool {
	if r.options.NeedsCreating || r.options.CreatesAtToken {
		return slices.Contains(r.Repositories(), repository)
	}
	answer := httptest.NewRecorder()
	r.storage.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/v2/"+repository+"/tags/list?n=1", nil))
	return strings.Contains(answer.Body.String(), `"tags":["`)
}

// Fail answers with an error in the form of the distribution specification.
func Fail(w http.ResponseWriter, status int, code string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"errors":[{"code":%q,"message":%q}]}`, code, strings.ToLower(code))
}
