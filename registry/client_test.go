package registry

import (
	"cmp"
	"os"
	"strconv"
	"testing"

	"skillpkg/internal/cache"
	"skillpkg/internal/parallel"
	"skillpkg/internal/testkit/registrytest"
	"skillpkg/skill"
)

func TestCache(t *testing.T) {
	t.Parallel()
	s, kept := startServer(t, registrytest.Options{}), cache.Cache{Dir: t.TempDir()}
	online, offline := s.open(Options{Cache: kept}), s.open(Options{Cache: kept, Offline: true})
	wantIs(t, pull(t, offline, s.pdf.Digest), ErrOffline)
	// Our own config follows from the rest, and is never fetched.
	check(t, pull(t, online, "1.0.0"))
	s.wantRequests(t, "", 2)
	check(t, pull(t, online, s.pdf.Digest))
	check(t, pull(t, offline, s.pdf.Digest))
	wantIs(t, pull(t, offline, "1.0.0"), ErrOffline)
	_, err := offline.Bundles(t.Context(), s.pdf.Digest, nil)
	wantIs(t, err, ErrOffline)
	s.wantRequests(t, "", 0)

	for _, digest := range []string{s.pdf.Digest, s.pdf.smallLayer()} {
		check(t, os.WriteFile(kept.Path(cache.Blobs, digest), []byte("damaged"), 0o600))
		wantIs(t, pull(t, offline, s.pdf.Digest), ErrOffline)
		check(t, pull(t, online, s.pdf.Digest))
		s.wantRequests(t, "", 1)
		check(t, pull(t, offline, s.pdf.Digest))
	}
}

func TestMirrorsAreReadButNeverWritten(t *testing.T) {
	t.Parallel()
	origin, mirror := startServer(t, registrytest.Options{}), startServer(t, registrytest.Options{})
	client := newClient(Options{Dir: t.TempDir(), Mirrors: map[skill.Namespace]skill.Namespace{
		skill.Namespace(origin.Host):             "oci:empty",
		skill.Namespace(origin.Host + "/acme"):   skill.Namespace(mirror.Host + "/acme"),
		skill.Namespace(origin.Host + "/acme/p"): "oci:empty",
	}})
	check(t, pull(t, client.Repository(origin.source("pdf")), "1.0.0"))
	wantIs(t, pull(t, client.Repository(origin.source("ocr")), "1.0.0"), ErrNotFound)
	origin.wantRequests(t, "", 0)
	mirror.Requests()
	publish(t, client.Destination(origin.source("ocr")), "1.0.0")
	mirror.wantRequests(t, "", 0)
}

func TestOneTokenServesManyRepositories(t *testing.T) {
	t.Parallel()
	s := startServer(t, registrytest.Options{GHCR: true})
	var sources []skill.Source
	for i := range 10 {
		name := "skill" + strconv.Itoa(i)
		publish(t, s.destination(name), "1.0.0")
		sources = append(sources, s.source(name))
	}
	pullAll := func() []error {
		s.Requests()
		client := newClient(Options{})
		client.OpenAll(sources)
		return parallel.Each(sources, len(sources), func(source skill.Source) error { return pull(t, client.Repository(source), "1.0.0") })
	}
	check(t, cmp.Or(pullAll()...))
	s.wantRequests(t, "", 2+2*len(sources))

	// One that is private spoils the shared token, and nothing else.
	sources = append(sources, s.source("private"))
	errs := pullAll()
	check(t, cmp.Or(errs[:len(errs)-1]...))
	wantFailure(t, errs[len(errs)-1], "private or does not exist")
}

func TestCopyingAgainMovesNoBlob(t *testing.T) {
	t.Parallel()
	s := startServer(t, registrytest.Options{})
	for _, want := range []int{4, 0} {
		check(t, s.destination("mirror").CopyFrom(t.Context(), s.open(Options{}), s.pdf))
		s.wantRequests(t, "^(GET|POST) .*/blobs/", want)
	}
}
