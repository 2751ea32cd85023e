// Package loopback says which hosts are this machine, and so may be reached without TLS.
package loopback

import (
	"net"
	"net/url"
)

// Is takes a host as an address spells it, with or without a port. It looks no name up.
func Is(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return name == "localhost" || net.ParseIP(name).IsLoopback()
}
