package registry

import (
	"net"
	"testing"
	"time"
)

func TestOnlyItsOwnAddressGetsASpare(t *testing.T) {
	t.Parallel()
	own, other := must(net.Listen("tcp", "127.0.0.1:0")), must(net.Listen("tcp", "127.0.0.1:0"))
	defer own.Close()
	defer other.Close()
	d := newDialer(own.Addr().String(), time.Minute)
	d.openAhead(1)
	accepted := must(own.Accept())
	defer accepted.Close()

	// A buffer holds the spare still, so that nothing here depends on time.
	spare := must(net.Dial("tcp", own.Addr().String()))
	d = newDialer(own.Addr().String(), time.Minute)
	d.spares = make(chan net.Conn, 1)
	d.spares <- spare
	elsewhere := must(d.dial(t.Context(), "tcp", other.Addr().String()))
	defer elsewhere.Close()
	here := must(d.dial(t.Context(), "tcp", own.Addr().String()))
	defer here.Close()
	if elsewhere.RemoteAddr().String() != other.Addr().String() || here.LocalAddr().String() != spare.LocalAddr().String() {
		t.Errorf("the spare is %v, and the dialer gave %v to %v and then %v", spare.LocalAddr(), elsewhere.LocalAddr(), elsewhere.RemoteAddr(), here.LocalAddr())
	}
}
