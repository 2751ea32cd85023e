package remote

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"skillpkg/internal/git"
)

// A world is a home folder, and one server that a proxy on loopback passes off as every host.
type world struct {
	t    *testing.T
	home string
	env  []string
	// proxy is a host and a port.
	proxy string
	// certificate is the server's, in DER.
	certificate []byte

	mu sync.Mutex
	// seen has the host and the password of each request that had one.
	seen []string
	// proxyUser has what the proxy was last given to sign in with.
	proxyUser string
	// gate sees each request first, and reports whether it has answered.
	gate func(http.ResponseWriter, *http.Request) bool
}

func newWorld(t *testing.T) *world {
	w := &world{t: t, home: t.TempDir()}
	w.env = []string{"PATH=" + os.Getenv("PATH"), "SYSTEMROOT=" + os.Getenv("SYSTEMROOT"), "HOME=" + w.home, "GIT_CONFIG_NOSYSTEM=1", "GIT_SSL_NO_VERIFY=1"}
	w.git("init", "-q", "r")
	w.git("-C", "r", "-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-q", "--allow-empty", "-m", "one")
	program, _ := exec.LookPath("git")
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Stderr: io.Discard, Env: []string{"GIT_PROJECT_ROOT=" + w.home, "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewTLSServer(http.HandlerFunc(func(answer http.ResponseWriter, request *http.Request) {
		_, password, signed := request.BasicAuth()
		w.mu.Lock()
		defer w.mu.Unlock()
		if signed {
			w.seen = append(w.seen, request.Host+" "+password)
		}
		switch {
		case w.gate != nil && w.gate(answer, request):
		case !strings.HasPrefix(password, "right"):
			answer.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			answer.WriteHeader(http.StatusUnauthorized)
		default:
			backend.ServeHTTP(answer, request)
		}
	}))
	proxy := httptest.NewServer(http.HandlerFunc(func(answer http.ResponseWriter, request *http.Request) {
		w.mu.Lock()
		w.proxyUser = request.Header.Get("Proxy-Authorization")
		w.mu.Unlock()
		far, err := net.Dial("tcp", server.Listener.Addr().String())
		if err != nil {
			return
		}
		near, _, _ := http.NewResponseController(answer).Hijack()
		defer near.Close()
		fmt.Fprint(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			_, _ = io.Copy(far, near)
			far.Close()
		}()
		_, _ = io.Copy(near, far)
	}))
	t.Cleanup(server.Close)
	t.Cleanup(proxy.Close)
	w.proxy, w.certificate = proxy.Listener.Addr().String(), server.Certificate().Raw
	w.env = append(w.env, "https_proxy="+proxy.URL)
	return w
}

func (w *world) setGate(gate func(http.ResponseWriter, *http.Request) bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.gate = gate
}

func (w *world) passwords() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.seen)
}

func (w *world) proxyLogin() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.proxyUser
}

func (w *world) git(args ...string) {
	w.t.Helper()
	if _, err := (git.Runner{Env: w.env}).With("-C", w.home).Run(w.t.Context(), args...); err != nil {
		w.t.Fatal(err)
	}
}

// list lists repositories in one command, which works in the folder work.
func (w *world) list(addresses ...string) (err error) {
	var pool Pool
	defer pool.Close()
	for _, address := range addresses {
		r, err := pool.Reach(w.t.Context(), address, Options{Dir: filepath.Join(w.home, "work"), Env: w.env, Timeout: time.Minute})
		if err != nil {
			return err
		}
		refs, err := r.Refs(w.t.Context(), Head)
		if err != nil {
			return err
		}
		if refs["HEAD"] == "" {
			return errors.New("no HEAD is listed")
		}
	}
	return nil
}

// bothWays runs a test in a conversation, and with a setting that only plain git honours.
func bothWays(t *testing.T, name string, test func(*testing.T, *world)) {
	t.Run(name, func(t *testing.T) { test(t, newWorld(t)) })
	t.Run(name+", plainly", func(t *testing.T) {
		w := newWorld(t)
		w.git("config", "--global", "http.saveCookies", "false")
		test(t, w)
	})
}

func (w *world) helper(password string) {
	script := `!f() { echo "$1" >>"$HOME/calls"; cat >>"$HOME/calls"; [ -z "` + password + `" ] || printf 'username=me\npassword=` + password + `\n'; }; f`
	w.git("config", "--global", "credential.helper", script)
}

func TestWhoGetsTheToken(t *testing.T) {
	const address = "https://github.com/r"
	for name, c := range map[string]struct {
		prepare func(*world)
		want    []string
	}{
		"no helper has one": {func(w *world) { w.helper("") }, []string{"github.com right-token"}},
		"a helper is first": {func(w *world) { w.helper("right-own") }, []string{"github.com right-own"}},
		"a helper is wrong": {func(w *world) { w.helper("old") }, []string{"github.com old", "github.com right-token"}},
		"another server's":  {func(w *world) { w.env = append(w.env, "GITHUB_SERVER_URL=https://git.example.com") }, nil},
		"rewritten": {func(w *world) {
			w.git("config", "--global", "url.https://example.com/.insteadOf", "https://github.com/")
		}, nil},
		"redirected": {func(w *world) {
			w.setGate(func(answer http.ResponseWriter, request *http.Request) bool {
				if request.Host == "github.com" {
					http.Redirect(answer, request, "https://example.com"+request.URL.RequestURI(), http.StatusMovedPermanently)
				}
				return request.Host == "github.com"
			})
		}, nil},
	} {
		bothWays(t, name, func(t *testing.T, w *world) {
			w.env = append(w.env, "GITHUB_TOKEN=unused", "GH_TOKEN=right-token")
			c.prepare(w)
			err := w.list(address)
			if got := slices.Compact(w.passwords()); !slices.Equal(got, c.want) || errors.As(err, new(*DeniedError)) != (c.want == nil) || err != nil && c.want != nil {
				t.Errorf("the server saw %q, and the listing gave %v", got, err)
			}
			if calls, _ := os.ReadFile(filepath.Join(w.home, "calls")); strings.Contains(string(calls), "right-token") {
				t.Errorf("the helper was told:\n%s", calls)
			}
		})
	}
}

func TestPasswordIsAskedOnceAndStored(t *testing.T) {
	bothWays(t, "two repositories", func(t *testing.T, w *world) {
		askpass := filepath.Join(w.home, "askpass")
		if err := os.WriteFile(askpass, []byte("#!/bin/sh\necho asked >>\"$HOME/calls\"\necho right\n"), 0o700); err != nil {
			t.Fatal(err)
		}
		w.env = append(w.env, "GIT_ASKPASS="+askpass)
		w.helper("")
		err := w.list("https://example.com/r", "https://example.com/r/.git")
		calls, _ := os.ReadFile(filepath.Join(w.home, "calls"))
		if err != nil || strings.Count(string(calls), "asked") != 2 || !strings.Contains(string(calls), "store") {
			t.Errorf("got %v after:\n%s", err, calls)
		}
	})
}

func TestPassingFaultIsRetried(t *testing.T) {
	bothWays(t, "502", func(t *testing.T, w *world) {
		w.helper("right")
		faults := 2
		w.setGate(func(answer http.ResponseWriter, _ *http.Request) bool {
			faults--
			if faults >= 0 {
				answer.WriteHeader(http.StatusBadGateway)
			}
			return faults >= 0
		})
		if err := w.list("https://example.com/r"); err != nil {
			t.Error(err)
		}
	})
}

func TestSettingsForTheProjectsFolderApply(t *testing.T) {
	bothWays(t, "gitdir", func(t *testing.T, w *world) {
		w.git("init", "-q", "work")
		w.git("config", "--file", "work.inc", "http.extraHeader", "Authorization: Basic bWU6cmlnaHQ=")
		w.git("config", "--global", "includeIf.gitdir:~/work/.path", "work.inc")
		w.git("config", "--file", "play.inc", "url.https://example.com/none.insteadOf", "https://example.com/r")
		w.git("config", "--file", "play.inc", "http.proxy", "http://127.0.0.1:1")
		w.git("config", "--global", "includeIf.gitdir:~/play/.path", "play.inc")
		// A clone would not read the settings of the project itself.
		w.git("-C", "work", "config", "url.https://example.com/none.insteadOf", "https://example.com/r")
		var pool Pool
		defer pool.Close()
		r, err := pool.Reach(t.Context(), "https://example.com/r", Options{Dir: filepath.Join(w.home, "work"), Env: w.env})
		if err != nil {
			t.Fatal(err)
		}
		w.git("init", "-q", "--bare", "cache")
		_, err = r.Refs(t.Context(), Head)
		err = errors.Join(err, r.FetchPlainly(t.Context(), git.Runner{Env: w.env}.With("--git-dir", filepath.Join(w.home, "cache")), nil, "HEAD"))
		if err != nil {
			t.Error(err)
		}
	})
}

func TestALongWaitIsReportedInEitherSpelling(t *testing.T) {
	for _, wait := range []string{"3600", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)} {
		w := newWorld(t)
		w.setGate(func(answer http.ResponseWriter, _ *http.Request) bool {
			answer.Header().Set("Retry-After", wait)
			answer.WriteHeader(http.StatusTooManyRequests)
			return true
		})
		if err := w.list("https://git.example.test/r"); err == nil || !strings.Contains(err.Error(), "asks to try again in") {
			t.Errorf("with Retry-After %q: %v", wait, err)
		}
	}
}
