package registry

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"oras.land/oras-go/v2/registry/remote/retry"

	"skillpkg/internal/retryafter"
)

const (
	defaultTimeout = 30 * time.Second
	// The number of retries and the longest pause are the library's.
	maxRetries = 5
	maxBackoff = 3 * time.Second
	// A silent server has cost a whole time-out already.
	maxRetriesAfterSilence = 1
	// A longer Retry-After is reported instead of waited for.
	maxRetryAfter = time.Minute
	// maxConnections lets a project's manifests, layers and signatures travel
	// in one wave over HTTP/1.1. HTTP/2 needs only one.
	maxConnections = 128
)

func newTransport(caFiles []string, timeout time.Duration) (http.RoundTripper, error) {
	dialer := net.Dialer{Timeout: timeout}
	transport := &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		OnProxyConnectResponse: checkTunnel,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return watchedConn{conn, timeout}, nil
		},
		// Bytes that drip keep a connection from being silent.
		TLSHandshakeTimeout:   timeout,
		ResponseHeaderTimeout: timeout,
		ForceAttemptHTTP2:     true,
		MaxConnsPerHost:       maxConnections,
		MaxIdleConnsPerHost:   maxConnections,
		IdleConnTimeout:       timeout / 2,
	}
	if len(caFiles) == 0 {
		// The system's roots load while the connection is made.
		go x509.SystemCertPool() //nolint:errcheck // The handshake reports a failure.
		return proxyTransport{transport}, nil
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	for _, file := range caFiles {
		pem, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("read the CA file: %w", err)
		}
		if !roots.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("the CA file %s holds no PEM certificate", file)
		}
	}
	transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	return proxyTransport{transport}, nil
}

// A watchedConn fails when nothing moves for a while. A limit on the whole
// request would instead break large transfers on slow lines.
type watchedConn struct {
	net.Conn
	timeout time.Duration
}

func (c watchedConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout))
	return c.Conn.Read(p)
}

func (c watchedConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout))
	return c.Conn.Write(p)
}

// Transport returns the client's way to any host: with that host's CA files, the
// time-out, retries and the log. It adds no credential and follows no redirect.
func (c *Client) Transport() http.RoundTripper { return anyHost{c} }

type anyHost struct{ client *Client }

func (t anyHost) RoundTrip(request *http.Request) (*http.Response, error) {
	return t.client.host(request.URL.Host).RoundTrip(request)
}

// retryPolicy differs from the library's in honouring Retry-After: that one
// cuts it to three seconds, and reads neither dates nor a 503's.
type retryPolicy struct {
	host    string
	warn    func(string)
	backoff func(attempt int) time.Duration
}

func backoff(attempt int) time.Duration { return min(retry.DefaultBackoff(attempt, nil), maxBackoff) }

func (p retryPolicy) Retry(attempt int, response *http.Response, err error) (time.Duration, error) {
	const giveUp = -1
	if err != nil {
		if attempt >= retriesFor(err) {
			return giveUp, err
		}
		return p.backoff(attempt), nil
	}
	if again, _ := retry.DefaultPredicate(response, nil); !again || attempt >= maxRetries || response.StatusCode == http.StatusNotImplemented {
		return giveUp, nil
	}
	wait, asked := retryafter.In(response.Header, time.Now())
	switch {
	case !asked:
		return p.backoff(attempt), nil
	case wait > maxRetryAfter:
		return giveUp, fmt.Errorf("%s answered %q and asks to try again in %s", p.host, response.Status, wait.Round(time.Second))
	case wait >= 2*time.Second:
		p.warn(fmt.Sprintf("%s is busy, and asks to wait %s", p.host, wait.Round(time.Second)))
	}
	return wait, nil
}

// retriesFor says how often a request that failed with err is worth repeating.
func retriesFor(err error) int {
	// The operation tells a reset on every system, unlike the error's number.
	network, isNetwork := errors.AsType[*net.OpError](err)
	switch {
	case isSilence(err):
		return maxRetriesAfterSilence
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), isNetwork && slices.Contains([]string{"read", "write", "readfrom"}, network.Op):
		return maxRetries
	}
	return 0
}

func isSilence(err error) bool {
	network, ok := errors.AsType[net.Error](err)
	return ok && network.Timeout()
}

// A reportingTransport logs each request without its headers and query, which
// is where credentials and signed addresses are, and passes on the registry's
// warnings.
type reportingTransport struct {
	base      http.RoundTripper
	log, warn func(string)
}

func (t reportingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.base.RoundTrip(request)
	outcome := "failed"
	if err == nil {
		outcome = strconv.Itoa(response.StatusCode)
		for _, header := range response.Header.Values("Warning") {
			// Other codes and agents are those of caches on the way.
			if text, err := strconv.Unquote(strings.TrimPrefix(header, "299 - ")); err == nil {
				t.warn(fmt.Sprintf("%s says: %.300q", request.URL.Host, text))
			}
		}
	}
	t.log(fmt.Sprintf("%s %s://%s%s: %s", request.Method, request.URL.Scheme, request.URL.Host, request.URL.EscapedPath(), outcome))
	return response, err
}
