package registry

import (
	"fmt"
	"net/http"
	"testing"

	"skillpkg/internal/parallel"
	"skillpkg/internal/testkit/registrytest"
	"skillpkg/skill"
)

// askAll lists the tags of repositories that do not exist, many at a time.
func askAll(t *testing.T, s *server, repositories int) {
	var sources []skill.Source
	for i := range repositories {
		sources = append(sources, s.source(fmt.Sprintf("skills/skill-%03d", i)))
	}
	s.Requests()
	client := newClient(Options{})
	client.OpenAll(sources)
	for _, err := range parallel.Each(sources, 40, func(source skill.Source) error {
		_, err := client.Repository(source).Tags(t.Context())
		return err
	}) {
		wantIs(t, err, ErrNotFound)
	}
}

func TestEachBatchCostsOneChallengeAndOneToken(t *testing.T) {
	t.Parallel()
	s := startServer(t, registrytest.Options{Tokens: true})
	s.Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		if len(request.RequestURI) > 8000 {
			t.Errorf("a request's address has %d bytes", len(request.RequestURI))
		}
		next.ServeHTTP(w, request)
	})
	askAll(t, s, 400)
	const challenges, tokens = 3, 3
	s.wantRequests(t, "", 400+challenges+tokens)
}

func TestATokenTooLongForAProxyIsReplaced(t *testing.T) {
	t.Parallel()
	s := startServer(t, registrytest.Options{Tokens: true})
	s.Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		switch {
		case len(request.URL.Query()["scope"]) > 1:
			fmt.Fprint(w, `{"token":"long"}`)
		case request.Header.Get("Authorization") == "Bearer long":
			w.WriteHeader(http.StatusRequestHeaderFieldsTooLarge)
		default:
			next.ServeHTTP(w, request)
		}
	})
	askAll(t, s, 5)
}
