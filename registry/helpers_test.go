package registry

import (
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"skillpkg/internal/testkit/registrytest"
	"skillpkg/skill"
)

// must is for set-up, where a failure is the test's own fault.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantIs(t *testing.T, err, target error) {
	t.Helper()
	if !errors.Is(err, target) {
		t.Fatalf("the error is %v, want %v", err, target)
	}
}

// wantFailure expects an error that says text, and that nobody could take for
// a definite absence.
func wantFailure(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) || errors.Is(err, ErrNotFound) {
		t.Fatalf("the error is %v, want a failure with %q that is not ErrNotFound", err, text)
	}
}

func mainFile(name string) string {
	return "---\nname: " + name + "\ndescription: Works with " + name + ".\n---\nRun scripts/run.sh.\n"
}

const script = "#!/bin/sh\necho pages\n"

func treeOf(name string) *skill.Tree {
	return must(skill.NewTree([]skill.File{{Path: "SKILL.md", Data: []byte(mainFile(name))}, {Path: "scripts/run.sh", Data: []byte(script), Executable: true}}))
}

func versionOf(text string) skill.Version { return must(skill.ParseVersion(text)) }

// publish pushes the skill that the repository is named for.
func publish(t *testing.T, repository *Repository, version string) *Manifest {
	t.Helper()
	artifact := must(Pack(treeOf(skill.Source(repository.label).LastElement()), PackOptions{Version: versionOf(version)}))
	check(t, repository.Push(t.Context(), artifact))
	check(t, repository.Tag(t.Context(), artifact.Manifest, version))
	return artifact.Manifest
}

// pull fetches what publish pushed, and fails the test if it gets other files.
func pull(t *testing.T, repository *Repository, reference string) error {
	t.Helper()
	manifest, err := repository.Manifest(t.Context(), reference)
	if err != nil {
		return err
	}
	name := skill.Source(strings.Fields(repository.label)[0]).LastElement()
	pulled, err := repository.Pull(t.Context(), manifest, skill.Name(name))
	if err == nil && pulled.Tree.Sum() != treeOf(name).Sum() {
		t.Errorf("pulled other files: %v", pulled.Tree.Entries())
	}
	return err
}

func newClient(options Options) *Client {
	options.backoff = func(int) time.Duration { return time.Millisecond }
	return New(options)
}

func newLayout(t *testing.T) *Repository {
	return New(Options{Dir: t.TempDir()}).Destination("oci:pdf")
}

func writeFile(t *testing.T, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, data, 0o600))
	return path
}

// A server is a registry with pdf 1.0.0 in it.
type server struct {
	*registrytest.Registry
	// signedIn holds the right password.
	signedIn Options
	pdf      *Manifest
}

func startServer(t *testing.T, options registrytest.Options) *server {
	t.Helper()
	s := &server{Registry: registrytest.Start(options)}
	t.Cleanup(s.Close)
	s.signedIn.DockerConfig = writeFile(t, "config.json", s.DockerConfig(registrytest.Password))
	s.pdf = publish(t, s.destination("pdf"), "1.0.0")
	s.Requests()
	return s
}

func (s *server) source(name string) skill.Source { return skill.Source(s.Host + "/acme/" + name) }

func (s *server) destination(name string) *Repository {
	return newClient(s.signedIn).Destination(s.source(name))
}

func (s *server) open(options Options) *Repository {
	return newClient(options).Repository(s.source("pdf"))
}

const always = 1 << 30

// on gives the first few requests whose "METHOD path" matches to intercept.
func (s *server) on(pattern string, times int64, intercept registrytest.Interceptor) {
	matcher := regexp.MustCompile(pattern)
	var seen atomic.Int64
	s.Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		if matcher.MatchString(request.Method+" "+request.URL.Path) && seen.Add(1) <= times {
			intercept(w, request, next)
		} else {
			next.ServeHTTP(w, request)
		}
	})
}

// wantRequests counts the matching requests since the last call.
func (s *server) wantRequests(t *testing.T, pattern string, want int) {
	t.Helper()
	matcher := regexp.MustCompile(pattern)
	if got := slices.DeleteFunc(s.Requests(), func(request string) bool { return !matcher.MatchString(request) }); len(got) != want {
		t.Fatalf("%d requests match %q, want %d: %.20q", len(got), pattern, want, got[:min(len(got), 20)])
	}
}

func failWith(status int, code string) registrytest.Interceptor {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { registrytest.Fail(w, status, code) }
}

func answerWith(contentType, body string) registrytest.Interceptor {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	}
}

// altering changes the registry's own answer on its way out.
func altering(change func(header http.Header, body []byte) []byte) registrytest.Interceptor {
	return func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		answer := httptest.NewRecorder()
		next.ServeHTTP(answer, request)
		maps.Copy(w.Header(), answer.Header())
		w.Header().Del("Content-Length")
		body := change(w.Header(), answer.Body.Bytes())
		w.WriteHeader(answer.Code)
		_, _ = w.Write(body)
	}
}

// A record collects lines from any goroutine.
type record struct {
	mu    sync.Mutex
	lines []string
}

func (r *record) add(line string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lines = append(r.lines, line)
}

func (r *record) all() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.lines)
}

func (r *record) String() string { return strings.Join(r.all(), "\n") }

func (r *record) wantOne(t *testing.T, text string) {
	t.Helper()
	if lines := r.all(); len(lines) != 1 || !strings.Contains(lines[0], text) {
		t.Fatalf("got %q, want one line with %q", lines, text)
	}
}
