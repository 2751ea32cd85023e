package registry

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"time"
)

// spareLife is how long a connection that was opened ahead waits for a request.
const spareLife = 2 * time.Second

// A dialer opens connections, some of them before they are needed.
type dialer struct {
	net.Dialer
	// address is that of the spares, which offer themselves on the channel.
	address string
	spares  chan net.Conn
}

func newDialer(host string, timeout time.Duration) *dialer {
	return &dialer{net.Dialer{Timeout: timeout}, host, make(chan net.Conn)}
}

func (d *dialer) dial(ctx context.Context, network, address string) (conn net.Conn, err error) {
	if address == d.address {
		select {
		case conn = <-d.spares:
		default:
		}
	}
	if conn == nil {
		if conn, err = d.DialContext(ctx, network, address); err != nil {
			return nil, err
		}
	}
	return watchedConn{conn, d.Timeout}, nil
}

// openAhead lets the handshakes of a wave overlap the wait for its token. It is
// for plain HTTP, where each request in flight needs a connection of its own.
func (d *dialer) openAhead(connections int) {
	if proxy, err := http.ProxyFromEnvironment(&http.Request{URL: &url.URL{Scheme: "http", Host: d.address}}); proxy != nil || err != nil {
		return
	}
	for range min(connections, maxConnections) {
		go func() {
			// A failure is left for the request that needs the connection.
			conn, err := d.Dial("tcp", d.address)
			if err != nil {
				return
			}
			select {
			case d.spares <- conn:
			case <-time.After(spareLife):
				conn.Close()
			}
		}()
	}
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
