package main

import (
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"skillpkg/internal/testkit/registrytest"
)

// hostName is one that httptest's certificate covers. A loopback address would
// not do: for those, the tools try plain HTTP too, which no hosted registry sees.
const hostName = "registry.example.com"

const (
	requestDelay = 40 * time.Millisecond
	// connectDelay stands for the round trips of TCP's and TLS's handshakes.
	connectDelay = 2 * requestDelay
)

// A host serves a registry and a forge over TLS and HTTP/2. Programs reach it through a proxy
// on loopback, which hands each connection over whole and refuses other hosts.
type host struct {
	registry      *registrytest.Registry
	forge         forge
	connections   atomic.Int64
	server, proxy *httptest.Server
	delayed       atomic.Bool
	// overHTTP1 counts the requests that did not use HTTP/2.
	overHTTP1 atomic.Int64
	// environ points a program at the host.
	environ []string
}

func startHost(dir string) (*host, error) {
	h := &host{registry: registrytest.Start(registrytest.Options{Tokens: true})}
	h.server = httptest.NewUnstartedServer(http.HandlerFunc(h.serve))
	tunnels := tunnelListener{h.server.Listener, make(chan net.Conn)}
	h.server.Listener, h.server.EnableHTTP2 = tunnels, true
	// A program that exits drops its spare connections in mid-handshake.
	h.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	h.server.StartTLS()
	h.proxy = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		h.tunnel(w, request, tunnels.accepted)
	}))
	authority := filepath.Join(dir, "authority.pem")
	h.environ = []string{"HTTPS_PROXY=" + h.proxy.URL, "HTTP_PROXY=" + h.proxy.URL, "SSL_CERT_FILE=" + authority, "GIT_SSL_CAINFO=" + authority}
	credential := strings.ReplaceAll(string(h.registry.DockerConfig(registrytest.Password)), h.registry.Host, hostName)
	return h, errors.Join(
		os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: h.server.Certificate().Raw}), 0o666),
		os.WriteFile(filepath.Join(dir, "config.json"), []byte(credential), 0o600),
	)
}

func (h *host) serve(w http.ResponseWriter, request *http.Request) {
	if request.ProtoMajor < 2 {
		h.overHTTP1.Add(1)
	}
	if h.delayed.Load() {
		time.Sleep(requestDelay)
	}
	if strings.HasPrefix(request.URL.Path, forgePath) {
		h.forge.serve(w, request, h.delayed.Load())
		return
	}
	h.registry.ServeHTTP(w, request)
}

func (h *host) tunnel(w http.ResponseWriter, request *http.Request, accepted chan<- net.Conn) {
	if request.Method != http.MethodConnect || request.Host != hostName+":443" {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	h.connections.Add(1)
	if h.delayed.Load() {
		time.Sleep(connectDelay)
	}
	if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
		fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\n")
		accepted <- conn
	}
}

func (h *host) close() {
	h.proxy.Close()
	h.registry.Close()
}

// A tunnelListener accepts the connections that the proxy hands over.
type tunnelListener struct {
	net.Listener
	accepted chan net.Conn
}

func (l tunnelListener) Accept() (net.Conn, error) { return <-l.accepted, nil }
