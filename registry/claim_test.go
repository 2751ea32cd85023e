package registry

import (
	"bytes"
	"fmt"
	"net/http"
	"testing"

	"skillpkg/internal/testkit/registrytest"
)

// wantKept tries to give another manifest the version 1.0.0, which is published.
func (s *server) wantKept(t *testing.T) {
	t.Helper()
	repository := s.destination("pdf")
	other := publish(t, repository, "2.0.0")
	_, err := repository.TagVersion(t.Context(), other, versionOf("1.0.0"))
	wantIs(t, err, ErrTagChanged)
	s.wantRequests(t, "^PUT .*/manifests/1.0.0", 0)
}

func TestAVersionOnAStalePageIsKept(t *testing.T) {
	t.Parallel()
	s := startServer(t, registrytest.Options{})
	repository := s.destination("pdf")
	// These put the claim on a later page than the version.
	for i := range smallestFreshPage + freshPageSizes {
		check(t, repository.Tag(t.Context(), s.pdf, fmt.Sprint("nightly-", i)))
	}
	s.on("/tags/list", 1, altering(func(_ http.Header, body []byte) []byte {
		return bytes.ReplaceAll(body, []byte(`"1.0.0"`), []byte(`"0.9.0"`))
	}))
	s.wantKept(t)
}

func TestAVersionThatIsListedBeforeItCanBeReadIsKept(t *testing.T) {
	t.Parallel()
	s := startServer(t, registrytest.Options{})
	s.on("^GET .*/manifests/1.0.0", 1, failWith(http.StatusNotFound, "MANIFEST_UNKNOWN"))
	s.wantKept(t)
}
