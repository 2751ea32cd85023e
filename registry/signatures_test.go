package registry

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"

	"skillpkg/internal/oci"
	"skillpkg/internal/parallel"
	"skillpkg/internal/testkit/registrytest"
)

const cosign2Key = "dev.cosignproject.cosign/signature"

// texts gives a bundle's bytes, and a cosign 2 payload with its signature.
func texts(signatures [][]byte) []string {
	var all []string
	for _, data := range signatures {
		var old oci.Cosign2
		if json.Unmarshal(data, &old) == nil && old.Payload != nil {
			data = []byte(string(old.Payload) + " by " + old.Signature)
		}
		all = append(all, string(data))
	}
	slices.Sort(all)
	return all
}

func wantSignatures(t *testing.T, repository *Repository, subject *Manifest, want ...string) {
	t.Helper()
	signatures, err := repository.Bundles(t.Context(), subject.Digest, nil)
	if got := texts(signatures); err != nil || !slices.Equal(got, want) {
		t.Fatalf("the signatures are %q, %v, want %q", got, err, want)
	}
}

func signAsCosign2(t *testing.T, repository *Repository, subject *Manifest, signer string) {
	body := putImage(t, repository, configPart(ocispec.MediaTypeImageConfig, "{}"), layerPart(simpleSigningType, []byte("payload"))).body
	body.Layers[0].Annotations = map[string]string{cosign2Key: signer}
	check(t, repository.Tag(t.Context(), must(newManifest(body)), fallbackTag(subject.Digest)+cosign2Suffix))
}

// everyStore runs a test on each kind of store. Each call of open stands for
// another process, and the repository holds pdf 1.0.0.
func everyStore(t *testing.T, run func(t *testing.T, open func() *Repository, pdf *Manifest)) {
	for name, options := range map[string]registrytest.Options{"referrers": {}, "ghcr": {GHCR: true}} {
		t.Run(name, func(t *testing.T) {
			s := startServer(t, options)
			run(t, func() *Repository { return s.destination("pdf") }, s.pdf)
			s.wantRequests(t, "DELETE", 0)
		})
	}
	t.Run("layout", func(t *testing.T) {
		dir := t.TempDir()
		open := func() *Repository { return New(Options{Dir: dir}).Destination("oci:pdf") }
		run(t, open, publish(t, open(), "1.0.0"))
	})
}

func TestSignaturesAddUp(t *testing.T) {
	t.Parallel()
	everyStore(t, func(t *testing.T, open func() *Repository, pdf *Manifest) {
		wantSignatures(t, open(), pdf)
		for _, bundle := range []string{"first", "second", "first"} {
			check(t, open().Attach(t.Context(), pdf, []byte(bundle)))
		}
		signAsCosign2(t, open(), pdf, "old")
		sbom := must(open().pushEitherForm(t.Context(), manifestBody{
			ArtifactType: "application/spdx+json", Subject: new(pdf.descriptor()),
			Layers: []ocispec.Descriptor{content.NewDescriptorFromBytes("application/spdx+json", []byte("parts"))},
		}, []byte("parts")))
		check(t, open().listReferrer(t.Context(), sbom, pdf.Digest))

		wantSignatures(t, open(), pdf, "first", "payload by old", "second")
		wantSignatures(t, open(), publish(t, open(), "2.0.0"))
		if bundle := must(open().Bundle(t.Context(), digestOf([]byte("first")))); string(bundle) != "first" {
			t.Errorf("the bundle is %q", bundle)
		}
	})
}

func TestSixSignersAtOnceLoseNoSignature(t *testing.T) {
	t.Parallel()
	signers := []string{"a", "b", "c", "d", "e", "f"}
	signAll := func(t *testing.T, open func() *Repository, subject *Manifest) {
		check(t, cmp.Or(parallel.Each(signers, len(signers), func(signer string) error { return open().Attach(t.Context(), subject, []byte(signer)) })...))
		wantSignatures(t, open(), subject, signers...)
	}
	everyStore(t, func(t *testing.T, open func() *Repository, _ *Manifest) {
		for round := range 5 {
			signAll(t, open, publish(t, open(), "2.0."+strconv.Itoa(round)))
		}
	})

	// The worst order: one signer reads the empty list, and writes its own only
	// after the others have checked theirs and left.
	s := startServer(t, registrytest.Options{GHCR: true})
	s.on("PUT .*/"+fallbackTag(s.pdf.Digest)+"$", 1, func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		if err := cmp.Or(parallel.Each(signers[1:], len(signers), func(signer string) error {
			return s.destination("pdf").Attach(t.Context(), s.pdf, []byte(signer))
		})...); err != nil {
			t.Error(err)
		}
		next.ServeHTTP(w, request)
	})
	check(t, s.destination("pdf").Attach(t.Context(), s.pdf, []byte(signers[0])))
	wantSignatures(t, s.open(Options{}), s.pdf, signers...)
}

func TestAFailedLookUpIsNeverNone(t *testing.T) {
	t.Parallel()
	for _, options := range []registrytest.Options{{Tokens: true}, {GHCR: true}} {
		s := startServer(t, options)
		check(t, s.destination("pdf").Attach(t.Context(), s.pdf, []byte("signed")))
		serverError, missing := failWith(http.StatusInternalServerError, "UNKNOWN"), failWith(http.StatusNotFound, "MANIFEST_UNKNOWN")
		faults := map[string][]registrytest.Interceptor{
			"/token": {serverError, missing, failWith(http.StatusBadRequest, "UNKNOWN")},
			"/referrers/": {
				serverError, reset, failWith(http.StatusForbidden, "DENIED"), failWith(http.StatusNotFound, "NAME_UNKNOWN"),
				answerWith(ocispec.MediaTypeImageIndex, ""), answerWith(ocispec.MediaTypeImageIndex, `{"manifests":[`),
			},
			"/manifests/sha256:": {serverError, missing, answerWith("text/html", "<html>")},
			"/blobs/":            {serverError, missing, answerWith("text/html", "<html>")},
		}
		if options.GHCR {
			faults[fallbackTag(s.pdf.Digest)+"$"] = []registrytest.Interceptor{serverError, failWith(http.StatusForbidden, "DENIED"), answerWith("text/html", "<html>")}
		}
		for pattern, interceptors := range faults {
			for i, fault := range interceptors {
				t.Run(pattern[:6]+strconv.Itoa(i), func(t *testing.T) {
					repository := s.open(Options{})
					s.on(pattern, always, fault)
					_, err := repository.Bundles(t.Context(), s.pdf.Digest, nil)
					wantFailure(t, err, "could not be looked up")
					_, err = newLayout(t).CopySignatures(t.Context(), repository, s.pdf.Digest)
					if err == nil {
						t.Error("copying took it for none")
					}
					// Nor is the failure remembered as an answer.
					s.Intercept(nil)
					wantSignatures(t, repository, s.pdf, "signed")
				})
			}
		}
		s.on(`\.sig$`, always, serverError)
		signatures, err := s.open(Options{}).Bundles(t.Context(), s.pdf.Digest, nil)
		if wantFailure(t, err, "500"); !slices.Equal(texts(signatures), []string{"signed"}) {
			t.Errorf("beside the failure came %q", texts(signatures))
		}
	}
}

func indexOf(entries ...ocispec.Descriptor) string {
	return string(must(newManifest(manifestBody{MediaType: ocispec.MediaTypeImageIndex, Manifests: append([]ocispec.Descriptor{}, entries...)})).raw)
}

func TestReferrersAPI(t *testing.T) {
	t.Parallel()
	s := startServer(t, registrytest.Options{})
	check(t, s.destination("pdf").Attach(t.Context(), s.pdf, []byte("signed")))
	s.wantRequests(t, "PUT .*/manifests/sha256-", 0)
	signature := must(s.open(Options{}).referrers(t.Context(), s.pdf.Digest))[0]
	sbom := ocispec.Descriptor{MediaType: ocispec.MediaTypeImageManifest, ArtifactType: "application/spdx+json", Digest: "sha256:unread"}
	secondPage := func(serve registrytest.Interceptor) registrytest.Interceptor {
		return func(w http.ResponseWriter, request *http.Request, next http.Handler) {
			if !request.URL.Query().Has("page") {
				w.Header().Set("Link", `<?page=2>; rel="next"`)
				answerWith(ocispec.MediaTypeImageIndex, indexOf(sbom))(w, request, next)
				return
			}
			serve(w, request, next)
		}
	}
	crowd := func(count int) registrytest.Interceptor {
		return answerWith(ocispec.MediaTypeImageIndex, indexOf(append(slices.Repeat([]ocispec.Descriptor{sbom}, count-1), signature)...))
	}
	for _, serve := range []registrytest.Interceptor{
		answerWith(ocispec.MediaTypeImageIndex+"; charset=utf-8", indexOf(signature)),
		answerWith(ocispec.MediaTypeImageIndex, indexOf(ocispec.Descriptor{MediaType: "application/xml"}, signature)),
		secondPage(crowd(1)), crowd(maxReferrers),
	} {
		s.on("/referrers/", always, serve)
		wantSignatures(t, s.open(Options{}), s.pdf, "signed")
	}
	for want, serve := range map[string]registrytest.Interceptor{
		"breaks off":       secondPage(failWith(http.StatusNotFound, "MANIFEST_UNKNOWN")),
		"not an OCI index": secondPage(answerWith("text/html", "<html>")),
		"more than 1000":   crowd(maxReferrers + 1),
	} {
		s.on("/referrers/", always, serve)
		_, err := s.open(Options{}).Bundles(t.Context(), s.pdf.Digest, nil)
		wantFailure(t, err, want)
	}

	// One repository's lack of the API says nothing of its neighbour.
	ocr, client := publish(t, s.destination("ocr"), "1.0.0"), newClient(Options{})
	s.on("/ocr/referrers/", always, failWith(http.StatusNotFound, "UNSUPPORTED"))
	wantSignatures(t, client.Repository(s.source("ocr")), ocr)
	wantSignatures(t, client.Repository(s.source("pdf")), s.pdf, "signed")
}

func TestEveryWayOfLackingTheAPI(t *testing.T) {
	t.Parallel()
	for _, lack := range []registrytest.Interceptor{
		failWith(http.StatusBadRequest, "UNSUPPORTED"), failWith(http.StatusMethodNotAllowed, "UNSUPPORTED"), failWith(http.StatusNotImplemented, "UNSUPPORTED"),
		answerWith("text/html", "<html>"), answerWith(ocispec.MediaTypeImageIndex, indexOf()),
	} {
		s := startServer(t, registrytest.Options{GHCR: true})
		s.on("/referrers/", always, lack)
		check(t, s.destination("pdf").Attach(t.Context(), s.pdf, []byte("signed")))
		wantSignatures(t, s.open(Options{}), s.pdf, "signed")
	}
}

func TestAListThatDoesNotStayIsAFailure(t *testing.T) {
	t.Parallel()
	s := startServer(t, registrytest.Options{GHCR: true})
	s.on("PUT .*/"+fallbackTag(s.pdf.Digest)+"$", always, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(http.StatusCreated) })
	wantFailure(t, s.destination("pdf").Attach(t.Context(), s.pdf, []byte("signed")), "does not keep it listed")
}

// likeGitLab refuses artifact types and unknown configs, and answers a fallback
// tag that was never written with its subject.
func likeGitLab() registrytest.Interceptor {
	var written sync.Map
	return func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		repository, reference, isManifest := strings.Cut(request.URL.Path, "/manifests/")
		_, exists := written.Load(request.URL.Path)
		switch {
		case isManifest && request.Method == http.MethodPut:
			data := must(io.ReadAll(request.Body))
			var body manifestBody
			if must(0, json.Unmarshal(data, &body)); body.ArtifactType != "" && body.ArtifactType != ocispec.MediaTypeEmptyJSON || body.Config != nil && body.Config.MediaType != ocispec.MediaTypeEmptyJSON {
				registrytest.Fail(w, http.StatusBadRequest, "MANIFEST_INVALID")
				return
			}
			written.Store(request.URL.Path, true)
			request.Body = io.NopCloser(bytes.NewReader(data))
		case !exists && len(reference) == len(digestOf(nil)):
			request.URL.Path = repository + "/manifests/" + strings.Replace(reference, "-", ":", 1)
		}
		next.ServeHTTP(w, request)
	}
}

func TestGitLab(t *testing.T) {
	t.Parallel()
	s := startServer(t, registrytest.Options{GHCR: true})
	s.Intercept(likeGitLab())
	repository, options := s.destination("ocr"), PackOptions{Version: versionOf("1.0.0")}
	wantIs(t, repository.Push(t.Context(), must(Pack(treeOf("ocr"), options))), ErrManifestRejected)

	options.Compat = true
	artifact := must(Pack(treeOf("ocr"), options))
	ocr := artifact.Manifest
	check(t, repository.Push(t.Context(), artifact))
	check(t, pull(t, repository, ocr.Digest))
	wantSignatures(t, repository, ocr)
	check(t, repository.Attach(t.Context(), ocr, []byte("first")))
	check(t, repository.Attach(t.Context(), ocr, []byte("second")))
	wantSignatures(t, repository, ocr, "first", "second")
	for _, entry := range must(repository.fallbackList(t.Context(), ocr.Digest)) {
		if entry.ArtifactType != ocispec.MediaTypeEmptyJSON || len(entry.Annotations) == 0 {
			t.Errorf("the fallback index lists %+v", entry)
		}
	}

	must(repository.PushStatus(t.Context(), goldenStatus()))
	collection := must(PackCollection("office", "", []Member{{"ocr", "oci:ocr", options.Version, ocr}}, options))
	check(t, repository.Push(t.Context(), collection))
	if !must(repository.Manifest(t.Context(), collection.Manifest.Digest)).IsCollection() {
		t.Error("without its type it is no collection")
	}
	// An index is no list of referrers just because it answers to the tag.
	s.Requests()
	wantSignatures(t, repository, collection.Manifest)
	s.wantRequests(t, ocr.Digest, 0)
}

func TestCopyKeepsDigestsAndSignatures(t *testing.T) {
	t.Parallel()
	from := newLayout(t)
	pdf := publish(t, from, "2.0.0")
	index := putIndex(t, from, pdf.descriptor())
	check(t, from.Attach(t.Context(), index, []byte("bundle")))
	signAsCosign2(t, from, index, "theirs")
	everyStore(t, func(t *testing.T, open func() *Repository, _ *Manifest) {
		check(t, open().CopyFrom(t.Context(), from, index))
		check(t, pull(t, open(), index.Digest))
		signAsCosign2(t, open(), index, "ours")
		for range 2 {
			if copied := must(open().CopySignatures(t.Context(), from, index.Digest)); copied != 2 {
				t.Errorf("%d were copied", copied)
			}
			wantSignatures(t, open(), index, "bundle", "payload by ours", "payload by theirs")
		}
	})
}

func TestEmptyDescriptorsAreCountedUndecoded(t *testing.T) {
	const count = maxManifestBytes/len("{},") - 20
	index := []byte(`{"schemaVersion":2,"manifests":[{}` + strings.Repeat(",{}", count-1) + "]}")
	if got := countDescriptors(index); got != count {
		t.Errorf("counted %d, want %d", got, count)
	}
	_, err := parseManifest(index)
	wantFailure(t, err, "not an OCI manifest")
}
