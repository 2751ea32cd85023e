package registry

import (
	"bytes"
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"strconv"
	"testing"
	"time"

	"skillpkg/internal/cache"
	"skillpkg/internal/testkit/registrytest"
	"skillpkg/skill"
)

func reset(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	conn, _, err := http.NewResponseController(w).Hijack()
	must(0, errors.Join(err, conn.(*net.TCPConn).SetLinger(0), conn.Close()))
}

func stall(_ http.ResponseWriter, request *http.Request, _ http.Handler) { <-request.Context().Done() }

// halfThen announces the whole answer, and sends half of it.
func halfThen(finish registrytest.Interceptor) registrytest.Interceptor {
	half := altering(func(header http.Header, body []byte) []byte {
		header.Set("Content-Length", strconv.Itoa(len(body)))
		return body[:len(body)/2]
	})
	return func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		half(w, request, next)
		_ = http.NewResponseController(w).Flush()
		finish(w, request, next)
	}
}

func abort(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

// readEverything makes each kind of request that an install does.
func readEverything(t *testing.T, repository *Repository, digest string) error {
	t.Helper()
	if _, err := repository.Tags(t.Context()); err != nil {
		return err
	}
	if _, err := repository.Bundles(t.Context(), digest, nil); err != nil {
		return err
	}
	return pull(t, repository, "1.0.0")
}

var reads = []string{"/tags/", "/referrers/", "/manifests/1.0.0", "/blobs/"}

func TestPassingFaultsAreRetriedAndLastingOnesReported(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fault registrytest.Interceptor
		want  string
	}{
		"reset":     {reset, ""},
		"hung up":   {abort, "EOF"},
		"truncated": {halfThen(abort), "broke off"},
		"408":       {failWith(http.StatusRequestTimeout, "UNKNOWN"), "408"},
		"429":       {failWith(http.StatusTooManyRequests, "TOOMANYREQUESTS"), "429"},
		"500":       {failWith(http.StatusInternalServerError, "UNKNOWN"), "500"},
	} {
		t.Run(name, func(t *testing.T) {
			s := startServer(t, registrytest.Options{})
			for _, path := range reads {
				s.on(path, maxRetries, c.fault)
				check(t, readEverything(t, s.open(Options{}), s.pdf.Digest))
				s.on(path, always, c.fault)
				wantFailure(t, readEverything(t, s.open(Options{}), s.pdf.Digest), c.want)
			}
			// On a new connection net/http adds no attempt of its own.
			s.Requests()
			s.on("/tags/", always, c.fault)
			_, err := s.open(Options{}).Tags(t.Context())
			wantFailure(t, err, c.want)
			s.wantRequests(t, "/tags/", 1+maxRetries)
		})
	}
}

func TestAStreamThatIsResetIsRetried(t *testing.T) {
	t.Parallel()
	s := startServer(t, registrytest.Options{})
	address, trusting := behindTLS(t, s)
	s.on("/blobs/", 1, halfThen(abort))
	check(t, pull(t, newClient(Options{Hosts: trusting}).Repository(skill.Source(address+"/acme/pdf")), "1.0.0"))
	s.wantRequests(t, "/blobs/", 2)
}

func TestUploadsAreRetried(t *testing.T) {
	t.Parallel()
	for _, fault := range []registrytest.Interceptor{reset, failWith(http.StatusBadGateway, "UNKNOWN")} {
		s := startServer(t, registrytest.Options{Tokens: true})
		for i, pattern := range []string{"/token", "^HEAD", "^POST", "^PUT .*/blobs/", "^PUT .*/manifests/"} {
			name := "skill" + strconv.Itoa(i)
			s.on(pattern, 2, fault)
			publish(t, s.destination(name), "1.0.0")
			check(t, pull(t, s.destination(name), "1.0.0"))
		}
	}
}

func TestDefiniteAnswersAreNotRetried(t *testing.T) {
	t.Parallel()
	s := startServer(t, registrytest.Options{})
	for _, status := range []int{http.StatusBadRequest, http.StatusForbidden, http.StatusNotImplemented} {
		s.on("/manifests/", always, failWith(status, "UNSUPPORTED"))
		wantFailure(t, pull(t, s.open(Options{}), "1.0.0"), strconv.Itoa(status))
		s.wantRequests(t, "/manifests/", 1)
	}
	s.Close()
	var log record
	wantFailure(t, pull(t, s.open(Options{Log: log.add}), "1.0.0"), "refused")
	log.wantOne(t, "failed")
}

func TestStalls(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]registrytest.Interceptor{"before the answer": stall, "within it": halfThen(stall)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, impatient := startServer(t, registrytest.Options{}), Options{Timeout: time.Second}
			s.on("/manifests/", always, fault)
			// The limit on silence and that on the headers end together, and word it differently.
			if err := pull(t, s.open(impatient), "1.0.0"); !isSilence(err) {
				t.Errorf("the error is %v, want a time-out", err)
			}
			s.wantRequests(t, "/manifests/", 1+maxRetriesAfterSilence)

			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			s.on("/manifests/", always, func(w http.ResponseWriter, request *http.Request, next http.Handler) {
				cancel()
				fault(w, request, next)
			})
			_, err := s.open(Options{}).Manifest(ctx, "1.0.0")
			wantIs(t, err, context.Canceled)
		})
	}
}

func TestRetryAfter(t *testing.T) {
	t.Parallel()
	var warnings record
	policy := retryPolicy{"registry.test", warnings.add, backoff}
	asking := func(status int, header string) (time.Duration, error) {
		return policy.Retry(0, &http.Response{StatusCode: status, Header: http.Header{"Retry-After": {header}}}, nil)
	}
	for _, status := range []int{http.StatusTooManyRequests, http.StatusServiceUnavailable} {
		for header, want := range map[string]time.Duration{"0": 0, "7": 7 * time.Second, "60": maxRetryAfter, "Mon, 02 Jan 2006 15:04:05 GMT": 0} {
			if wait, err := asking(status, header); wait != want || err != nil {
				t.Errorf("%d with %q waits %v, %v", status, header, wait, err)
			}
		}
		_, err := asking(status, "61")
		wantFailure(t, err, "try again in 1m1s")
	}
	if len(warnings.all()) != 4 {
		t.Errorf("the long waits were announced as %q", warnings.all())
	}
	if wait, _ := asking(http.StatusTooManyRequests, "soon"); wait <= 0 || wait > maxBackoff || backoff(maxRetries-1) != maxBackoff {
		t.Errorf("with no usable header it waits %v, and at last %v", wait, backoff(maxRetries-1))
	}
}

func TestRetryAfterTakesThePlaceOfTheBackoff(t *testing.T) {
	t.Parallel()
	s := startServer(t, registrytest.Options{})
	busy := func(seconds string) registrytest.Interceptor {
		return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.Header().Set("Retry-After", seconds)
			registrytest.Fail(w, http.StatusTooManyRequests, "TOOMANYREQUESTS")
		}
	}
	client := New(Options{backoff: func(int) time.Duration {
		t.Error("the backoff was used")
		return 0
	}})
	s.on("/manifests/", 1, busy("1"))
	check(t, pull(t, client.Repository(s.source("pdf")), "1.0.0"))
	s.wantRequests(t, "/manifests/", 2)
	s.on("/manifests/", always, busy("3600"))
	wantFailure(t, pull(t, client.Repository(s.source("pdf")), "1.0.0"), "try again in 1h")
	s.wantRequests(t, "/manifests/", 1)
}

func TestWrongBytesAreRefusedAndNotKept(t *testing.T) {
	t.Parallel()
	s := startServer(t, registrytest.Options{})
	for _, change := range []func(http.Header, []byte) []byte{
		func(_ http.Header, body []byte) []byte { return append(body[:len(body)-1], 0xff) },
		func(_ http.Header, body []byte) []byte { return body[:len(body)-1] },
		func(_ http.Header, body []byte) []byte { return append(body, ' ') },
		func(header http.Header, _ []byte) []byte { clear(header); return nil },
	} {
		for _, digest := range []string{s.pdf.Digest, s.pdf.smallLayer()} {
			kept := cache.Cache{Dir: t.TempDir()}
			s.on(digest, always, altering(change))
			wantIs(t, pull(t, s.open(Options{Cache: kept}), s.pdf.Digest), ErrCorrupt)
			_, err := os.Stat(kept.Path(cache.Blobs, digest))
			wantIs(t, err, os.ErrNotExist)
		}
	}
}

func endless(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	w.Header().Set("Content-Type", "application/vnd.oci.image.index.v1+json")
	for spaces := bytes.Repeat([]byte(" "), 64<<10); ; {
		if _, err := w.Write(spaces); err != nil {
			return
		}
	}
}

func TestEndlessAnswers(t *testing.T) {
	s := startServer(t, registrytest.Options{Tokens: true})
	bounded := func(what string, read func() error) {
		if used := allocated(func() { wantFailure(t, read(), "") }); used > 32<<20 {
			t.Errorf("%s took %d MiB", what, used>>20)
		}
	}
	everything := func() error { return readEverything(t, s.open(Options{}), s.pdf.Digest) }
	for _, path := range append([]string{"/token"}, reads...) {
		s.on(path, always, endless)
		bounded(path, everything)
	}
	bounded("a lock's hint", func() error { return s.open(Options{}).prefetch(t.Context(), s.pdf.smallLayer()) })
	s.on("/tags/", always, func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		w.WriteHeader(http.StatusBadRequest)
		endless(w, request, next)
	})
	bounded("an error", everything)
}

func TestALayerTooLargeToPrefetchIsStillPulled(t *testing.T) {
	t.Parallel()
	layout := newLayout(t)
	for size, want := range map[int]error{maxPrefetchBytes: nil, maxPrefetchBytes + 1: errTooLarge} {
		archive := tarOf(filesBelow("pdf/", "pdf")...)
		archive = append(archive, make([]byte, size-len(archive))...)
		manifest := putImage(t, layout, emptyConfig(), layerPart(contentType, archive))
		wantIs(t, layout.prefetch(t.Context(), digestOf(archive)), want)
		if offered := manifest.smallLayer() != ""; offered != (want == nil) {
			t.Errorf("a layer of %d bytes is offered for prefetching: %v", size, offered)
		}
		check(t, pull(t, layout, manifest.Digest))
	}
}

func TestARegistrysWarningIsShownOnce(t *testing.T) {
	t.Parallel()
	s := startServer(t, registrytest.Options{})
	s.on("", always, altering(func(header http.Header, body []byte) []byte {
		header["Warning"] = []string{`299 - "This address\tis going away."`, `110 proxy "Response is stale"`}
		return body
	}))
	var warnings record
	check(t, readEverything(t, s.open(Options{Warn: warnings.add}), s.pdf.Digest))
	warnings.wantOne(t, s.Host+` says: "This address\tis going away."`)
}
