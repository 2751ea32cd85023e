package remote

import (
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"skillpkg/internal/git"
)

func TestForbiddenProtocolsAreThoseOfGit(t *testing.T) {
	w := newWorld(t)
	address := "file://" + filepath.ToSlash(filepath.Join(w.home, "r"))
	usual := w.env
	for _, c := range []struct {
		config, variable string
		allowed          bool
	}{
		{"", "A=", true},
		{"[protocol]\nallow = never", "A=", false},
		{"[protocol]\nallow = never\n[protocol \"file\"]\nallow = always", "A=", true},
		{"[protocol \"file\"]\nallow = never", "A=", false},
		{"[protocol \"ssh\"]\nallow = never", "A=", true},
		{"[protocol \"file\"]\nallow = never", "GIT_ALLOW_PROTOCOL=ssh:file", true},
		{"", "GIT_ALLOW_PROTOCOL=https", false},
		{"", "GIT_PROTOCOL_FROM_USER=0", false},
		{"", "GIT_CONFIG_PARAMETERS='protocol.allow=never'", false},
	} {
		if err := os.WriteFile(filepath.Join(w.home, ".gitconfig"), []byte(c.config+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		w.env = slices.Concat(usual, []string{c.variable})
		plain := exec.CommandContext(t.Context(), "git", "ls-remote", address)
		plain.Env, plain.Dir = w.env, w.home
		if ours, theirs := w.list(address), plain.Run(); (ours == nil) != c.allowed || (theirs == nil) != c.allowed {
			t.Errorf("%q with %s: we gave %v, and git %v", c.config, c.variable, ours, theirs)
		}
	}
}

func TestProxyIsChosenAsByGit(t *testing.T) {
	const proxy = "https_proxy=proxy.test:3128"
	for _, c := range []struct {
		env      []string
		settings settings
		want     string
	}{
		{[]string{proxy}, nil, "proxy.test:3128"},
		{[]string{proxy, "no_proxy=.example.com"}, nil, "direct"},
		{[]string{proxy, "no_proxy=a.test example.com"}, nil, "direct"},
		{[]string{proxy, "no_proxy=*"}, nil, "direct"},
		{[]string{proxy, "no_proxy=*.com,a.test"}, nil, "proxy.test:3128"},
		{[]string{proxy}, settings{{key: "proxy"}}, "direct"},
		{[]string{proxy}, settings{{key: "remote.origin.proxy", value: "other.test:1"}}, "other.test:1"},
		{[]string{"https_proxy=http://proxy.test"}, nil, "git"},
		{[]string{"https_proxy=socks4://proxy.test:1"}, nil, "git"},
		{[]string{"https_proxy=http://me@proxy.test:1"}, nil, "git"},
		{[]string{"https_proxy=http://me:100%@proxy.test:1"}, nil, "git"},
	} {
		r := &Remote{Options: Options{Env: c.env}, way: overHTTPS, settings: c.settings}
		choose, isUsable := r.proxy(c.settings)
		got := "direct"
		if !isUsable {
			got = "git"
		} else if choose != nil {
			if chosen, _ := choose(httptest.NewRequest(http.MethodGet, "https://example.com/r", nil)); chosen != nil {
				got = chosen.Host
			}
		}
		if got != c.want {
			t.Errorf("%q and %v chose %s", c.env, c.settings, got)
		}
	}
}

func TestHelperKnowsTheProxysPassword(t *testing.T) {
	w := newWorld(t)
	w.git("config", "--global", "http.proxy", "http://me@"+w.proxy)
	w.git("config", "--global", "http.proxyAuthMethod", "basic")
	err := w.list("https://example.com/r")
	if !git.Says(err, regexp.MustCompile(regexp.QuoteMeta(w.proxy))) {
		t.Errorf("without a helper, the proxy is not named: %v", err)
	}
	w.helper("right")
	if err := w.list("https://example.com/r"); err != nil || w.proxyLogin() != "Basic bWU6cmlnaHQ=" {
		t.Errorf("got %v, and the proxy was given %q", err, w.proxyLogin())
	}
}

func TestStaleHeaderCostsNoStoredPassword(t *testing.T) {
	w := newWorld(t)
	w.git("config", "--global", "http.extraHeader", "Authorization: Basic bWU6b2xk")
	w.helper("right")
	err := w.list("https://example.com/r")
	if calls, _ := os.ReadFile(filepath.Join(w.home, "calls")); err != nil || strings.Contains(string(calls), "erase") {
		t.Errorf("got %v after:\n%s", err, calls)
	}
}

func TestCertificateFileOutlastsAMove(t *testing.T) {
	w := newWorld(t)
	w.git("config", "--global", "http.saveCookies", "false")
	w.helper("right")
	w.setGate(moveAway)
	w.env = slices.DeleteFunc(w.env, func(variable string) bool { return variable == "GIT_SSL_NO_VERIFY=1" })
	file := filepath.Join(w.home, "ca.pem")
	if err := os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: w.certificate}), 0o600); err != nil {
		t.Fatal(err)
	}
	files := func(host string) []string { return map[string][]string{"example.com": {file}}[host] }
	var pool Pool
	defer pool.Close()
	r, err := pool.Reach(t.Context(), "https://example.com/r", Options{Dir: w.home, Env: w.env, CAFiles: files})
	if err != nil {
		t.Fatal(err)
	}
	w.git("init", "-q", "--bare", "cache")
	_, err = r.Refs(t.Context(), Head)
	err = errors.Join(err, r.FetchPlainly(t.Context(), git.Runner{Env: w.env}.With("--git-dir", filepath.Join(w.home, "cache")), nil, "HEAD"))
	if to := pool.Moves()["https://example.com/r"]; err != nil || to != "https://new.example.com/r" {
		t.Errorf("got %v, and a move to %q", err, to)
	}
}

func TestAnotherHostsRefusalCostsNoStoredPassword(t *testing.T) {
	bothWays(t, "redirected", func(t *testing.T, w *world) {
		stored := filepath.Join(w.home, ".git-credentials")
		if err := os.WriteFile(stored, []byte("https://me:right@example.com\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		w.git("config", "--global", "credential.helper", "store")
		w.setGate(moveAway)
		err := w.list("https://example.com/r")
		denied, _ := errors.AsType[*DeniedError](err)
		if left, _ := os.ReadFile(stored); denied == nil || denied.Server != "https://new.example.com" || len(left) == 0 || len(w.passwords()) > 0 {
			t.Errorf("got %v; the store has %q, and the server saw %q", err, left, w.passwords())
		}
	})
}

func moveAway(answer http.ResponseWriter, request *http.Request) bool {
	if request.Host == "example.com" {
		http.Redirect(answer, request, "https://new.example.com"+request.URL.RequestURI(), http.StatusMovedPermanently)
	}
	return request.Host == "example.com"
}
