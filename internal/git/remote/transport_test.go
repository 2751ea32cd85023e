package remote

import "testing"

func TestWebAddress(t *testing.T) {
	for remote, want := range map[string]string{
		"https://me:token@example.com:8443/a/b.git/?key=1": "https://example.com:8443/a/b",
		"ssh://git@example.com:22/a/b.git":                 "https://example.com/a/b",
		"example.com:/a/b":                                 "https://example.com/a/b",
		"ssh://git@ssh.github.com:443/a/b.git":             "https://github.com/a/b",
		"git@ssh.dev.azure.com:v3/org/My%20Project/r":      "https://dev.azure.com/org/My%20Project/_git/r",
		"/srv/git/a": "", "../a": "", "file:///srv/a": "", "file://host/a": "", `C:\a`: "", "": "",
	} {
		if got := WebAddress(remote); got != want {
			t.Errorf("WebAddress(%q) = %q", remote, got)
		}
	}
}

func TestTransports(t *testing.T) {
	for address, want := range map[string]transport{
		"https://example.com/a": overHTTPS, "ssh://git@example.com:22/a": overSSH, "git@example.com:a/b.git": overSSH, "example.com:/a": overSSH,
		"file:///a": overFile, "http://127.0.0.1:8/a": overHTTP, "http://localhost/a": overHTTP, "http://[::1]:8/a": overHTTP,
		"http://example.com/a": "", "http://127.0.0.1.example.com/a": "", "http://localhost@example.com/a": "", "git://example.com/a": "",
		"ext::sh -c x": "", "fd::3": "", "HTTPS://example.com/a": "", "--upload-pack=x": "", "-o:x": "", "example.com:-x": "",
		"ssh://-oProxyCommand=x/a": "", "ssh://-u@example.com/a": "", "origin": "", "../a": "", "": "", "https://example.com/a\nb": "",
	} {
		if got, err := transportOf(address); got != want || (err == nil) != (want != "") {
			t.Errorf("transportOf(%q) = %q, %v", address, got, err)
		}
	}
}

func TestSplitSSH(t *testing.T) {
	for address, want := range map[string][3]string{
		"git@example.com:a/b.git":          {"git@example.com", "", "a/b.git"},
		"example.com:/a:b":                 {"example.com", "", "/a:b"},
		"git@[::1]:a":                      {"git@::1", "", "a"},
		"ssh://git@example.com:2222/a%20b": {"git@example.com", "2222", "/a b"},
		"ssh://[::1]/~me/a":                {"::1", "", "~me/a"},
	} {
		if host, port, folder := splitSSH(address); [3]string{host, port, folder} != want {
			t.Errorf("splitSSH(%q) = %q, %q, %q", address, host, port, folder)
		}
	}
}
