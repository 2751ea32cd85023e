package registry

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"skillpkg/internal/testkit/registrytest"
	"skillpkg/skill"
)

const expiredPassword = "expired-staple"

func encodedCredential(password string) string {
	return base64.StdEncoding.EncodeToString([]byte(registrytest.User + ":" + password))
}

func dockerConfig(t *testing.T, format string, args ...any) string {
	return writeFile(t, "config.json", fmt.Appendf(nil, format, args...))
}

// fakePrograms leaves on the PATH only gh and the credential helpers "fake" and
// "broken". It returns a function that lists their calls.
func fakePrograms(t *testing.T) (calls func() string) {
	if runtime.GOOS == "windows" {
		t.Skip("the fake programs are shell scripts")
	}
	dir := t.TempDir()
	log, saved := filepath.Join(dir, "calls"), filepath.Join(dir, "saved")
	check(t, os.WriteFile(log, nil, 0o600))
	for name, body := range map[string]string{
		"gh":                       `echo gh-token`,
		"docker-credential-broken": `echo "cannot decode ` + registrytest.Password + `"; exit 1`,
		"docker-credential-fake": `read -r input
case $1 in
store) echo "$input" >"$saved" ;;
erase) : >"$saved" ;;
get) [ -s "$saved" ] || { echo 'credentials not found in native keychain'; exit 1; }; read -r entry <"$saved"; echo "$entry" ;;
esac`,
	} {
		text := fmt.Sprintf("#!/bin/sh\nsaved=%q\necho %s \"$1\" >>%q\n%s\n", saved, strings.TrimPrefix(name, "docker-credential-"), log, body)
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700))
	}
	t.Setenv("PATH", dir)
	return func() string {
		defer func() { check(t, os.Truncate(log, 0)) }()
		return strings.TrimSpace(string(must(os.ReadFile(log))))
	}
}

func TestHelpers(t *testing.T) {
	calls := fakePrograms(t)
	wantCalls := func(want string) {
		t.Helper()
		if got := calls(); got != want {
			t.Fatalf("the programs called are %q, want %q", got, want)
		}
	}
	open, guarded := startServer(t, registrytest.Options{}), startServer(t, registrytest.Options{Tokens: true})
	publish(t, guarded.destination("private"), "1.0.0")
	private := guarded.source("private")

	for _, config := range []string{`{"credsStore":"fake"}`, fmt.Sprintf(`{"credsStore":"broken","credHelpers":{%q:"fake"}}`, guarded.Host)} {
		options := Options{DockerConfig: writeFile(t, "config.json", []byte(config))}
		check(t, readEverything(t, open.open(options), open.pdf.Digest))
		wantCalls("")

		check(t, newClient(options).Login(t.Context(), guarded.Host, registrytest.User, registrytest.Password))
		wantCalls("fake store")
		if saved := string(must(os.ReadFile(options.DockerConfig))); saved != config {
			t.Errorf("the configuration became %s", saved)
		}
		client := newClient(options)
		check(t, pull(t, client.Repository(private), "1.0.0"))
		check(t, pull(t, client.Repository(guarded.source("pdf")), "1.0.0"))
		wantCalls("fake get")

		if !must(client.Logout(t.Context(), guarded.Host)) {
			t.Error("there was nothing to log out of")
		}
		wantFailure(t, pull(t, newClient(options).Repository(private), "1.0.0"), "anonymous")
		wantCalls("fake get\nfake erase\nfake get")
	}

	// A helper for another host is not asked, and neither is gh for its own.
	_, trusting := behindTLS(t, guarded, gitHubRegistry)
	client := newClient(Options{Hosts: trusting, DockerConfig: dockerConfig(t, `{"credHelpers":{"other.test":"fake"}}`)})
	check(t, pull(t, client.Repository("ghcr.io/acme/pdf"), "1.0.0"))
	wantFailure(t, pull(t, client.Repository("ghcr.io/acme/private"), "1.0.0"), "anonymous")
	wantCalls("")
}

func TestAnUnreadableCredentialIsPassedOverUnquoted(t *testing.T) {
	fakePrograms(t)
	s := startServer(t, registrytest.Options{Tokens: true})
	noUser := base64.StdEncoding.EncodeToString([]byte(registrytest.Password))
	for _, config := range []string{
		`{"credsStore":"broken"}`, `{"credsStore":"absent"}`, `{"auths":` + registrytest.Password,
		fmt.Sprintf(`{"auths":{%q:{"auth":%q}}}`, s.Host, noUser),
	} {
		var warnings record
		check(t, pull(t, s.open(Options{DockerConfig: writeFile(t, "config.json", []byte(config)), Warn: warnings.add}), "1.0.0"))
		warnings.wantOne(t, "cannot be read")
		wantNoSecret(t, warnings.String(), noUser)
	}
}

func wantNoSecret(t *testing.T, text string, others ...string) {
	t.Helper()
	for _, secret := range append(others, registrytest.Password, expiredPassword, encodedCredential(registrytest.Password), encodedCredential(expiredPassword)) {
		if strings.Contains(text, secret) {
			t.Errorf("%q appears in:\n%s", secret, text)
		}
	}
}

func TestLoginSavesOnlyWhatWorks(t *testing.T) {
	fakePrograms(t)
	s := startServer(t, registrytest.Options{Tokens: true})
	config := dockerConfig(t, `{"auths":{"other.test":{"auth":"YTpi"}},"psFormat":"kept"}`)
	client := newClient(Options{DockerConfig: config})
	saved := func() string { return string(must(os.ReadFile(config))) }

	err := client.Login(t.Context(), s.Host, registrytest.User, expiredPassword)
	wantFailure(t, err, "denied access")
	wantNoSecret(t, err.Error()+saved())
	if must(client.Logout(t.Context(), s.Host)) {
		t.Error("a refused credential was saved")
	}
	wantFailure(t, client.Login(t.Context(), "local", "a", "b"), "has no credentials")

	check(t, client.Login(t.Context(), s.Host+"/acme", registrytest.User, registrytest.Password))
	publish(t, newClient(Options{DockerConfig: config}).Destination(s.source("ocr")), "1.0.0")
	must(client.Logout(t.Context(), s.Host))
	if wantNoSecret(t, saved()); !strings.Contains(saved(), "YTpi") || !strings.Contains(saved(), "kept") {
		t.Errorf("the rest of the configuration is lost: %s", saved())
	}
}

func TestAnExpiredCredentialFallsBackToAnonymous(t *testing.T) {
	t.Parallel()
	s := startServer(t, registrytest.Options{GHCR: true})
	publish(t, s.destination("private"), "1.0.0")
	check(t, s.destination("pdf").Attach(t.Context(), s.pdf, []byte("signed")))
	expired := writeFile(t, "config.json", s.DockerConfig(expiredPassword))

	var warnings record
	client := newClient(Options{DockerConfig: expired, Warn: warnings.add})
	check(t, readEverything(t, client.Repository(s.source("pdf")), s.pdf.Digest))
	warnings.wantOne(t, "refused the credential from "+expired+", which may have expired; going on with anonymous access")
	wantFailure(t, pull(t, client.Repository(s.source("private")), "1.0.0"), "with the credential from "+expired)
	wantFailure(t, client.Destination(s.source("pdf")).Tag(t.Context(), s.pdf, "latest"), "with the credential from "+expired)

	// Here the very first answers are 404s, which a public repository may give.
	wantSignatures(t, s.open(Options{DockerConfig: expired}), s.pdf, "signed")
	wantIs(t, pull(t, s.open(Options{DockerConfig: expired}), "2.0.0"), ErrNotFound)

	// A registry that hides a repository from strangers has not said that it is missing.
	s.on("/v2/", always, func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		if request.Header.Get("Authorization") == "" {
			next.ServeHTTP(w, request)
		} else {
			registrytest.Fail(w, http.StatusNotFound, "NAME_UNKNOWN")
		}
	})
	wantFailure(t, pull(t, s.open(Options{DockerConfig: expired}), "1.0.0"), "with the credential from")

	// OAuth has its own way of refusing.
	s.on("POST /token", always, failWith(http.StatusBadRequest, "invalid_grant"))
	check(t, pull(t, s.open(Options{DockerConfig: dockerConfig(t, `{"auths":{%q:{"identitytoken":"old"}}}`, s.Host)}), "1.0.0"))
}

func TestWhatARefusalMeans(t *testing.T) {
	t.Parallel()
	s := startServer(t, registrytest.Options{GHCR: true})
	_, err := newClient(Options{}).Repository(s.source("push-notes")).Tags(t.Context())
	wantFailure(t, err, "private or does not exist")
	if denied, ok := errors.AsType[*DeniedError](err); !ok || denied.Host != s.Host {
		t.Errorf("the error is %#v", err)
	}
	_, err = s.destination("push-notes").Tags(t.Context())
	wantIs(t, err, ErrNotFound)
	wantFailure(t, newClient(Options{}).Destination(s.source("pdf")).Tag(t.Context(), s.pdf, "latest"), "no credential for it was found")

	s.on("/token", always, failWith(http.StatusNotFound, "UNKNOWN"))
	wantFailure(t, pull(t, s.open(Options{}), "1.0.0"), "the token service")
}

func TestGitHubTokenGoesToGHCRAlone(t *testing.T) {
	s := startServer(t, registrytest.Options{GHCR: true})
	publish(t, s.destination("private"), "1.0.0")
	others := []string{"registry.test", "ghcr.io.test", "evil.ghcr.io"}
	_, trusting := behindTLS(t, s, append(others, gitHubRegistry)...)
	route(t, gitHubRegistry, s.Host)
	var offered record
	s.on("", always, func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		if _, password, _ := request.BasicAuth(); password == registrytest.Password {
			offered.add(request.Host)
		}
		next.ServeHTTP(w, request)
	})
	pullFrom := func(host string, options Options) error {
		options.GitHubToken = registrytest.Password
		return pull(t, newClient(options).Repository(skill.Source(host+"/acme/private")), "1.0.0")
	}
	for _, host := range append(others, s.Host) {
		wantFailure(t, pullFrom(host, Options{Hosts: trusting}), "anonymous")
	}
	wantFailure(t, pullFrom(gitHubRegistry, Options{Hosts: map[string]Host{"": {PlainHTTP: true}}}), "anonymous")
	check(t, pullFrom(gitHubRegistry, Options{Hosts: trusting}))
	offered.wantOne(t, gitHubRegistry)

	var warnings record
	expired := dockerConfig(t, `{"auths":{"ghcr.io":{"auth":%q}}}`, encodedCredential(expiredPassword))
	check(t, pullFrom(gitHubRegistry, Options{Hosts: trusting, DockerConfig: expired, Warn: warnings.add}))
	warnings.wantOne(t, "going on with GITHUB_TOKEN")
}

func TestDockerHubsNames(t *testing.T) {
	t.Parallel()
	s := startServer(t, registrytest.Options{Tokens: true})
	_, trusting := behindTLS(t, s, "registry-1.docker.io")
	config := dockerConfig(t, `{"auths":{"https://index.docker.io/v1/":{"auth":%q}}}`, encodedCredential(registrytest.Password))
	client := newClient(Options{Hosts: trusting, DockerConfig: config})
	publish(t, client.Destination("docker.io/acme/private"), "1.0.0")
	check(t, pull(t, client.Repository("docker.io/acme/private"), "1.0.0"))
}

func TestARedirectCarriesNoCredential(t *testing.T) {
	t.Parallel()
	s := startServer(t, registrytest.Options{Tokens: true, UploadsInTwoSteps: true})
	var received record
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		received.add(request.URL.Path + " [" + request.Header.Get("Authorization") + "]")
		if request.URL.Query().Has("challenge") {
			w.Header().Set("WWW-Authenticate", request.URL.Query().Get("challenge")+` realm="http://`+request.Host+`/token"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		s.Storage().ServeHTTP(w, request)
	}))
	defer storage.Close()
	for query, works := range map[string]bool{"": true, "?challenge=Basic": false, "?challenge=Bearer": false} {
		s.on("/blobs/", always, func(w http.ResponseWriter, request *http.Request, _ http.Handler) {
			if request.Header.Get("Authorization") == "" && works {
				t.Error("the request had no credential to lose")
			}
			http.Redirect(w, request, storage.URL+request.URL.Path+query, http.StatusTemporaryRedirect)
		})
		if err := pull(t, s.open(s.signedIn), "1.0.0"); (err == nil) != works {
			t.Errorf("with %q the error is %v", query, err)
		}
	}
	for _, line := range received.all() {
		if line != "/v2/acme/pdf/blobs/"+s.pdf.smallLayer()+" []" {
			t.Errorf("the other host got %s", line)
		}
	}

	// Nor does an upload go there.
	before := len(received.all())
	s.on("^POST", always, altering(func(header http.Header, body []byte) []byte {
		if header.Get("Location") != "" {
			header.Set("Location", storage.URL+"/upload")
		}
		return body
	}))
	wantFailure(t, s.destination("ocr").Push(t.Context(), must(Pack(treeOf("ocr"), PackOptions{}))), "different host")
	if len(received.all()) != before {
		t.Errorf("the other host got %q", received.all()[before:])
	}
}

func TestNoSecretInAnyLogOrError(t *testing.T) {
	t.Parallel()
	s := startServer(t, registrytest.Options{GHCR: true, UploadsInTwoSteps: true})
	var said, secrets record
	secrets.add("signed-address")
	options := s.signedIn
	options.Log, options.Warn = said.add, said.add
	toSignedAddress := func(fault registrytest.Interceptor) registrytest.Interceptor {
		return func(w http.ResponseWriter, request *http.Request, next http.Handler) {
			if token, ok := strings.CutPrefix(request.Header.Get("Authorization"), "Bearer "); ok {
				secrets.add(token)
			}
			if request.URL.Query().Has("signature") {
				fault(w, request, next)
			} else {
				http.Redirect(w, request, request.URL.Path+"?signature=signed-address", http.StatusTemporaryRedirect)
			}
		}
	}
	loop := func(w http.ResponseWriter, request *http.Request, _ http.Handler) {
		http.Redirect(w, request, request.URL.String(), http.StatusTemporaryRedirect)
	}
	for _, fault := range []registrytest.Interceptor{
		reset, loop, failWith(http.StatusForbidden, "DENIED"), failWith(http.StatusBadRequest, "UNKNOWN"), answerWith("text/html", "<html>"),
	} {
		for _, pattern := range []string{"/token", "/tags/", "GET .*/blobs/", "POST", "PUT .*/blobs/", "PUT .*/manifests/"} {
			s.on(pattern, always, toSignedAddress(fault))
			client := newClient(options)
			fresh := must(Pack(treeOf("ocr"), PackOptions{Version: versionOf(fmt.Sprintf("1.0.%d", len(said.all())))}))
			err := errors.Join(readEverything(t, client.Repository(s.source("pdf")), s.pdf.Digest), client.Destination(s.source("ocr")).Push(t.Context(), fresh))
			wantFailure(t, err, "")
			said.add(err.Error())
		}
	}
	wantNoSecret(t, said.String(), secrets.all()...)
}

func TestPodmansLogins(t *testing.T) {
	t.Parallel()
	s := startServer(t, registrytest.Options{Tokens: true})
	_, trusting := behindTLS(t, s, "registry-1.docker.io")
	good, bad := encodedCredential(registrytest.Password), encodedCredential("wrong")
	elsewhere := dockerConfig(t, `{"auths":{"docker.io.test":{"auth":%q}}}`, good)
	for _, logins := range []string{
		fmt.Sprintf(`{"docker.io":{"auth":%q}}`, good),
		fmt.Sprintf(`{"docker.io/a":{"auth":%q},"docker.io/acme":{"auth":%q}}`, bad, good),
	} {
		files := []string{filepath.Join(t.TempDir(), "absent"), elsewhere, dockerConfig(t, `{"auths":%s}`, logins)}
		client := newClient(Options{Hosts: trusting, AuthFiles: files})
		publish(t, client.Destination("docker.io/acme/private"), "1.0.0")
	}
	stranger := newClient(Options{Hosts: trusting, AuthFiles: []string{elsewhere}})
	wantFailure(t, pull(t, stranger.Repository("docker.io/acme/private"), "1.0.0"), "anonymous")
}

func TestAStalledHelperIsGivenUp(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the helper is a shell script")
	}
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "docker-credential-slow"), []byte("#!/bin/sh\nexec sleep 600\n"), 0o700))
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	var warnings record
	newClient(Options{DockerConfig: dockerConfig(t, `{"credsStore":"slow"}`), Timeout: time.Millisecond, Warn: warnings.add}).Credential("a.test")
	warnings.wantOne(t, "did not answer")
}

func TestDrippedHeadersEndAtTheTimeout(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		conn, _, err := http.NewResponseController(w).Hijack()
		for line := "HTTP/1.1 200 OK\r\n"; err == nil; line = "X: y\r\n" {
			_, err = io.WriteString(conn, line)
			time.Sleep(10 * time.Millisecond)
		}
	}))
	defer server.Close()
	client := http.Client{Transport: must(newTransport(nil, 200*time.Millisecond))}
	response, err := client.Do(must(http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)))
	if err == nil {
		response.Body.Close()
	}
	if !isSilence(err) {
		t.Errorf("got %v", err)
	}
}
