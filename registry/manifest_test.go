package registry

import (
	"bytes"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"skillpkg/internal/testkit/registrytest"
)

var badManifests = map[string]string{
	``:                    "not an OCI manifest",
	`null`:                "not an OCI manifest",
	`<html>`:              "not an OCI manifest",
	`{"schemaVersion":1}`: "not an OCI manifest",
	`{"schemaVersion":2,"layers":[],"manifests":[]}`:                                              "ambiguous",
	`{"schemaVersion":2,"config":{},"manifests":[]}`:                                              "ambiguous",
	`{"schemaVersion":2,"mediaType":"application/vnd.oci.image.index.v1+json","config":{}}`:       "ambiguous",
	`{"schemaVersion":2,"mediaType":"application/vnd.oci.image.manifest.v1+json","manifests":[]}`: "ambiguous",
	`{"schemaVersion":2,"layers":[{}]}`:                                                           "no config",
}

func TestBadManifests(t *testing.T) {
	t.Parallel()
	for text, want := range badManifests {
		_, err := parseManifest([]byte(text))
		wantFailure(t, err, want)
	}
	for text, want := range map[string]string{`pdf`: "not a list", `["./pdf"]`: "./pdf"} {
		_, _, err := (&Manifest{body: manifestBody{Annotations: map[string]string{requiresKey: text}}}).Requires()
		wantFailure(t, err, want)
	}
}

func TestManifestLimit(t *testing.T) {
	t.Parallel()
	s, layout := startServer(t, registrytest.Options{}), newLayout(t)
	for size, want := range map[int]error{maxManifestBytes: nil, maxManifestBytes + 1: errTooLarge} {
		padded := append(bytes.Repeat([]byte(" "), size-len(s.pdf.raw)), s.pdf.raw...)
		for _, announced := range []bool{true, false} {
			s.on("/manifests/", always, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
				if announced {
					w.Header().Set("Content-Length", strconv.Itoa(size))
				}
				_, _ = w.Write(padded)
			})
			wantIs(t, pull(t, s.open(Options{}), "1.0.0"), want)
		}

		check(t, layout.Tag(t.Context(), &Manifest{Digest: digestOf(padded), raw: padded, body: s.pdf.body}, "1.0.0"))
		_, err := layout.Manifest(t.Context(), "1.0.0")
		wantIs(t, err, want)

		overhead := len(must(newManifest(manifestBody{ArtifactType: "x"})).raw) - 1
		_, err = newManifest(manifestBody{ArtifactType: strings.Repeat("x", size-overhead)})
		wantIs(t, err, want)
	}
}

func TestManifestMustAgreeWithItsHeaders(t *testing.T) {
	t.Parallel()
	s := startServer(t, registrytest.Options{})
	with := func(name, value string) error {
		s.on("/manifests/", always, altering(func(header http.Header, body []byte) []byte {
			header.Set(name, value)
			return body
		}))
		return pull(t, s.open(Options{}), "1.0.0")
	}
	check(t, with("Content-Type", ocispec.MediaTypeImageManifest+"; charset=utf-8"))
	check(t, with("Content-Type", "application/octet-stream"))
	wantFailure(t, with("Content-Type", ocispec.MediaTypeImageIndex), "ambiguous")
	check(t, with("Docker-Content-Digest", ""))
	check(t, with("Docker-Content-Digest", "sha512:"+strings.Repeat("a", 128)))
	wantIs(t, with("Docker-Content-Digest", digestOf(nil)), ErrCorrupt)
}

func TestReferencesNeverBecomePaths(t *testing.T) {
	t.Parallel()
	s := startServer(t, registrytest.Options{})
	repository := s.destination("pdf")
	for _, text := range []string{"", "../../ocr/manifests/1.0.0", "1.0.0?x", "sha256:abc", strings.Repeat("a", 129)} {
		wantFailure(t, pull(t, repository, text), "neither a tag")
		wantFailure(t, repository.Tag(t.Context(), s.pdf, text), "neither a tag")
		wantFailure(t, repository.prefetch(t.Context(), text), "not a SHA-256 digest")
		_, err := repository.Bundles(t.Context(), text, nil)
		wantFailure(t, err, "not a SHA-256 digest")
	}
	s.wantRequests(t, "", 0)
	check(t, repository.Tag(t.Context(), s.pdf, strings.Repeat("a", 128)))
}

func FuzzManifest(f *testing.F) {
	for text := range badManifests {
		f.Add([]byte(text))
	}
	// Every blob of the seeds is there, so that a mutant gets as far as it can.
	stored := &layoutStore{dir: f.TempDir()}
	for _, file := range must(os.ReadDir("testdata/v1")) {
		data := golden(file.Name())
		f.Add(data)
		must(0, stored.pushBlob(f.Context(), (&Manifest{Digest: digestOf(data)}).descriptor(), inMemory(data)))
	}
	repository := &Repository{label: "oci:pdf", store: stored}
	f.Fuzz(func(t *testing.T, data []byte) {
		manifest, err := parseManifest(data)
		if err != nil {
			return
		}
		if listed := manifest.listing(); listed.Digest.String() != digestOf(data) || listed.Size != int64(len(data)) {
			t.Errorf("it is listed as %+v", listed)
		}
		if manifest.isIndex() && (manifest.smallLayer() != "" || manifest.blobs() != nil) || !manifest.isIndex() && manifest.IsCollection() {
			t.Error("it is both an index and an image")
		}
		again := must(parseManifest(must(newManifest(manifest.body)).raw))
		if len(again.blobs()) != len(manifest.blobs()) || again.Name() != manifest.Name() || again.smallLayer() != manifest.smallLayer() {
			t.Errorf("written again it is %s", again.raw)
		}
		_, _ = repository.Members(t.Context(), manifest)
		if pulled, err := repository.Pull(t.Context(), manifest, "pdf"); err == nil && len(pulled.Layers) == 0 {
			t.Error("a skill came from no layer")
		}
	})
}
