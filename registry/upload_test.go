package registry

import (
	"bytes"
	"net/http"
	"testing"

	"oras.land/oras-go/v2/content"

	"skillpkg/internal/testkit/registrytest"
)

func TestTheRequestsOfAnUpload(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		options registrytest.Options
		size    int
		// refusal, if set, is the answer to a blob that comes with the first request.
		refusal       int
		first, second int
	}{
		"small":     {size: maxSmallBlobBytes, first: 1, second: 1},
		"large":     {size: maxSmallBlobBytes + 1, first: 3, second: 3},
		"two steps": {options: registrytest.Options{UploadsInTwoSteps: true}, size: 10, first: 2, second: 2},
		"refused":   {size: 10, refusal: http.StatusBadRequest, first: 4, second: 3},
		"denied":    {size: 10, refusal: http.StatusForbidden, first: 5, second: 3},
	} {
		t.Run(name, func(t *testing.T) {
			s := startServer(t, c.options)
			bodies := 0
			s.on("^POST", always, func(w http.ResponseWriter, request *http.Request, next http.Handler) {
				if request.ContentLength > 0 {
					bodies++
				}
				if request.ContentLength > 0 && c.refusal != 0 {
					registrytest.Fail(w, c.refusal, "UNSUPPORTED")
					return
				}
				next.ServeHTTP(w, request)
			})
			repository := s.destination("pdf")
			for i, want := range []int{c.first, c.second} {
				data := bytes.Repeat([]byte{byte(i)}, c.size)
				blob := content.NewDescriptorFromBytes(contentType, data)
				s.Requests()
				bodies = 0
				check(t, repository.store.pushBlob(t.Context(), blob, inMemory(data)))
				s.wantRequests(t, "", want)
				must(repository.described(t.Context(), blob, maxLayerBytes))
			}
			if bodies > 0 && c.second > 1 {
				t.Error("the second blob was also sent where the first was not taken")
			}
		})
	}
}

func TestARegistrysWordForASignatureIsTriedFirst(t *testing.T) {
	t.Parallel()
	s := startServer(t, registrytest.Options{})
	repository := s.destination("pdf")
	for _, c := range []struct {
		bundle  string
		lookUps int
	}{{"first", 1}, {"second", 0}} {
		check(t, repository.Attach(t.Context(), s.pdf, []byte(c.bundle)))
		s.wantRequests(t, "/referrers/", c.lookUps)
	}
	s.on("^PUT", always, altering(func(header http.Header, body []byte) []byte {
		header.Del("OCI-Subject")
		return body
	}))
	check(t, repository.Attach(t.Context(), s.pdf, []byte("unacknowledged")))
	s.wantRequests(t, "/referrers/", 1)

	// Behind this proxy the registry gives its word, and nobody can reach the API.
	s = startServer(t, registrytest.Options{})
	s.on("/referrers/", always, failWith(http.StatusNotFound, "UNSUPPORTED"))
	repository = s.destination("pdf")
	for _, bundle := range []string{"first", "second"} {
		check(t, repository.Attach(t.Context(), s.pdf, []byte(bundle)))
	}
	wantSignatures(t, s.open(Options{}), s.pdf, "first", "second")
}

func TestAManifestIsSentAgainWhileItsBlobIsRewritten(t *testing.T) {
	t.Parallel()
	s := startServer(t, registrytest.Options{})
	repository := s.destination("pdf")
	s.on("^PUT", maxRetries, failWith(http.StatusBadRequest, "DIGEST_INVALID"))
	check(t, repository.Tag(t.Context(), s.pdf, "passing"))
	s.on("^PUT", maxRetries+1, failWith(http.StatusBadRequest, "DIGEST_INVALID"))
	if repository.Tag(t.Context(), s.pdf, "lasting") == nil {
		t.Error("a lasting refusal is no error")
	}
}

func TestASignerPassesOverATagThatIsBeingWritten(t *testing.T) {
	t.Parallel()
	s := startServer(t, registrytest.Options{NoReferrers: true})
	repository := s.destination("pdf")
	check(t, repository.Attach(t.Context(), s.pdf, []byte("first")))
	s.on(`^GET .*\.ref-`, 1, failWith(http.StatusNotFound, "MANIFEST_UNKNOWN"))
	check(t, repository.Attach(t.Context(), s.pdf, []byte("second")))
	wantSignatures(t, s.open(Options{}), s.pdf, "first", "second")
}
