package loopback

import "testing"

func TestIs(t *testing.T) {
	for host, want := range map[string]bool{
		"localhost": true, "localhost:5000": true, "127.0.0.1:80": true, "[::1]": true, "[::1]:5000": true,
		"": false, "localhost.example.com": false, "127.0.0.1.example.com": false, "203.0.113.7:80": false,
	} {
		if got := Is(host); got != want {
			t.Errorf("Is(%q) = %t", host, got)
		}
	}
}
