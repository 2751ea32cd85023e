package site

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"skillpkg/internal/cache"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

const (
	newIndex = "/" + indexFolder + "/" + indexFile
	oldIndex = "/" + oldIndexFolder + "/" + indexFile
	mainText = "---\nname: notes\ndescription: Takes notes.\n---\n"
	homePage = "<!DOCTYPE html>\n<title>Home</title>"
)

// pages maps each path of a site to its handler.
type pages map[string]http.HandlerFunc

func (p pages) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if page := p[r.URL.Path]; page != nil {
		page(w, r)
	} else {
		http.NotFound(w, r)
	}
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func text(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

func endless(w http.ResponseWriter, _ *http.Request) {
	for chunk := make([]byte, 1<<20); ; {
		if _, err := w.Write(chunk); err != nil {
			return
		}
	}
}

func entryFor(kind, address, body string) string {
	return fmt.Sprintf(`{"name":"notes","description":"d","type":%q,"url":%q,"digest":%q}`, kind, address, cache.Digest([]byte(body)))
}

func indexOf(entries ...string) http.HandlerFunc {
	return text(fmt.Sprintf(`{"$schema":%q,"skills":[%s]}`, schema, strings.Join(entries, ",")))
}

func listing(files string) http.HandlerFunc {
	return text(`{"skills":[{"name":"notes","description":"d","files":[` + files + `]}]}`)
}

// tarball holds a SKILL.md below a prefix, and then the other entries.
func tarball(t *testing.T, prefix string, others ...tar.Header) string {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressor)
	err := archive.WriteHeader(&tar.Header{Name: prefix + skill.MainFile, Mode: 0o644, Size: int64(len(mainText))})
	_, _ = io.WriteString(archive, mainText)
	for _, header := range others {
		err = errors.Join(err, archive.WriteHeader(&header))
	}
	if err != nil {
		t.Fatal(err)
	}
	// A header with a size and no content fails here, on purpose.
	_ = archive.Close()
	compressor.Close()
	return packed.String()
}

func newClient() *Client { return New(Options{Transport: http.DefaultTransport}) }

func notesAt(t *testing.T, client *Client, address string) (*Download, *skill.Tree, error) {
	index, err := client.Index(t.Context(), address)
	if err != nil {
		return nil, nil, err
	}
	entry, _ := index.Entry("notes")
	download, err := client.Get(t.Context(), index, entry)
	if err != nil {
		return nil, nil, err
	}
	set, err := download.Open()
	if err != nil {
		return nil, nil, err
	}
	tree, err := set.Skills[0].Tree()
	return download, tree, err
}

func archiveSite(archive string) pages {
	return pages{newIndex: indexOf(entryFor(typeArchive, "/n", archive)), "/n": text(archive)}
}

func TestSitesThatInstall(t *testing.T) {
	const folder = "/" + oldIndexFolder + "/notes/"
	plain := tarball(t, "")
	elsewhere := serve(t, pages{"/n": text(plain)})
	old := func(newer http.HandlerFunc) pages {
		return pages{newIndex: newer, oldIndex: listing(`"SKILL.md"`), folder + "SKILL.md": text(mainText)}
	}
	labelled := archiveSite(plain)
	labelled["/n"] = func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		text(plain)(w, r)
	}
	for name, c := range map[string]struct {
		site pages
		want string
	}{
		"one file":       {pages{newIndex: indexOf(entryFor(typeMainFile, "n/SKILL.md", mainText)), "/" + indexFolder + "/n/SKILL.md": text(mainText)}, ""},
		"another host":   {pages{newIndex: indexOf(entryFor(typeArchive, elsewhere+"/n", plain))}, ""},
		"labelled gzip":  {labelled, ""},
		"tar of a dot":   {archiveSite(tarball(t, "./", tar.Header{Name: "./", Typeflag: tar.TypeDir}, tar.Header{Name: "./run", Mode: 0o755}, tar.Header{Name: "./._run"})), " run*"},
		"wrapper, links": {archiveSite(tarball(t, "w/", tar.Header{Name: "w/a/hard", Typeflag: tar.TypeLink, Linkname: "w/SKILL.md"}, tar.Header{Name: "w/soft", Typeflag: tar.TypeSymlink, Linkname: "SKILL.md"})), " a/hard soft"},
		"faulty others":  {pages{newIndex: indexOf(`7`, `{"name":"a","type":"bundle"}`, entryFor("future", "x", ""), entryFor(typeArchive, "/n", plain)), "/n": text(plain)}, ""},
		"old after 404":  {old(nil), ""},
		"old after 403":  {old(status(http.StatusForbidden)), ""},
		"old after HTML": {old(text(homePage)), ""},
		"odd names": {pages{
			oldIndex:            text("\ufeff" + `{"skills":[{"name":"notes","files":["./SKILL.md","SKILL.md","a b/100%#é.md","page.html"]}]}`),
			folder + "SKILL.md": text(mainText), folder + "a b/100%#é.md": text(""), folder + "page.html": text(homePage),
		}, " a b/100%#é.md page.html"},
	} {
		_, tree, err := notesAt(t, newClient(), serve(t, c.site))
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		var paths []string
		for _, file := range tree.Files() {
			paths = append(paths, file.Path+map[bool]string{true: "*"}[file.Executable])
		}
		if got := strings.Join(paths, " "); got != skill.MainFile+c.want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestSitesThatAreRefused(t *testing.T) {
	const folder = "/" + oldIndexFolder + "/notes/"
	plain := tarball(t, "")
	withFile := func(page http.HandlerFunc) pages {
		return pages{oldIndex: listing(`"SKILL.md","a.md"`), folder + "SKILL.md": text(mainText), folder + "a.md": page}
	}
	withLength := func(length string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", length) }
	}
	oneFile := func(page http.HandlerFunc) pages {
		return pages{newIndex: indexOf(entryFor(typeMainFile, "/n", mainText)), "/n": page}
	}
	outage := withFile(text(""))
	outage[newIndex] = status(http.StatusInternalServerError)
	for want, site := range map[string]pages{
		"offers no skills":                     {},
		"index.json: the answer is an HTML":    {newIndex: text(homePage), oldIndex: text(homePage)},
		`$schema "v9" is unknown`:              {newIndex: text(`{"$schema":"v9","skills":{}}`), oldIndex: text(homePage)},
		"skills cannot be a JSON object":       {newIndex: text(`{"skills":{}}`)},
		"lists no skills":                      {newIndex: indexOf()},
		"500 Internal Server Error":            outage,
		"denies anonymous access":              {newIndex: status(http.StatusUnauthorized)},
		"the limit is 8 MiB":                   {newIndex: endless},
		"the limit is 16 MiB":                  oneFile(endless),
		"the limit is 256 MiB":                 withFile(withLength("999999999999")),
		"cut short: unexpected EOF":            withFile(withLength("9")),
		"a.md: the server answers 404":         withFile(nil),
		"a.md: the answer is an HTML":          withFile(text("<!-- built -->\n" + homePage)),
		"/n: the answer is an HTML":            oneFile(text(homePage)),
		"does not have the digest":             oneFile(text(mainText + "more")),
		"redirects more than":                  oneFile(http.RedirectHandler("/n", http.StatusFound).ServeHTTP),
		`its "digest" is ""`:                   {newIndex: indexOf(strings.Replace(entryFor(typeArchive, "/n", ""), "digest", "sha256", 1))},
		"is not a web address":                 {newIndex: indexOf(entryFor(typeArchive, "file:///n", ""))},
		"holds a user":                         {newIndex: indexOf(entryFor(typeArchive, "http://a:b@127.0.0.1/n", ""))},
		"listed twice":                         {newIndex: indexOf(entryFor(typeArchive, "/n", "a"), entryFor(typeArchive, "/n", "b"), entryFor(typeArchive, "/n", "b"))},
		`"../x" leads out of its folder`:       {oldIndex: listing(`"SKILL.md","../x"`)},
		`"/x" is an absolute path`:             {oldIndex: listing(`"SKILL.md","/x"`)},
		`the name "../notes"`:                  {oldIndex: text(`{"skills":[{"name":"../notes","files":["SKILL.md"]}]}`)},
		"no SKILL.md":                          {oldIndex: listing(`"README.md"`)},
		`"../y" leads out of its folder`:       archiveSite(tarball(t, "", tar.Header{Name: "../y"})),
		`"out" is a link to "../secret"`:       archiveSite(tarball(t, "", tar.Header{Name: "out", Typeflag: tar.TypeSymlink, Linkname: "../secret"})),
		`"pipe" is a device`:                   archiveSite(tarball(t, "", tar.Header{Name: "pipe", Typeflag: tar.TypeFifo})),
		"the tarball unpacks to more than 256": archiveSite(tarball(t, "", tar.Header{Name: "big", Size: skill.MaxBytes})),
		"the tarball is damaged or cut short":  archiveSite(plain[:len(plain)-4]),
	} {
		if _, _, err := notesAt(t, newClient(), serve(t, site)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestABodyThatTricklesIsGivenUp(t *testing.T) {
	address := serve(t, pages{newIndex: func(w http.ResponseWriter, r *http.Request) {
		for r.Context().Err() == nil {
			_, _ = io.WriteString(w, " ")
			w.(http.Flusher).Flush()
			time.Sleep(time.Millisecond)
		}
	}})
	client := newClient()
	client.paceWindow = 20 * time.Millisecond
	if _, err := client.Index(t.Context(), address); !errors.Is(err, errTooSlow) {
		t.Errorf("got %v", err)
	}
}

func TestAPathNeverTakesTheTopsIndex(t *testing.T) {
	address := serve(t, archiveSite(tarball(t, "")))
	_, err := newClient().Index(t.Context(), address+"/docs")
	if !errors.Is(err, errNoIndex) || !slices.Contains(report.Of(err).Fixes[0].Command, "site:"+address) {
		t.Errorf("got %#v", err)
	}
}

func TestACredentialStaysWithItsHost(t *testing.T) {
	var seen []string
	record := func(page http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			seen = append(seen, r.URL.Path+":"+r.Header.Get("Authorization")+r.Referer())
			page(w, r)
		}
	}
	redirect := func(to string) http.HandlerFunc { return http.RedirectHandler(to, http.StatusFound).ServeHTTP }
	// The other host differs only in its port, which the library would overlook.
	other := serve(t, record(text(mainText)))
	site := pages{"/away/SKILL.md": redirect(other + "/there"), "/near/SKILL.md": redirect("/here"), "/here": text(mainText), newIndex: indexOf(entryFor(typeMainFile, other+"/listed", mainText))}
	own := serve(t, record(site.ServeHTTP))
	client := New(Options{Transport: http.DefaultTransport, Credential: func(string) (string, string) { return "", "t" }})

	_, awayErr := client.Download(t.Context(), own+"/away/SKILL.md", "")
	_, nearErr := client.Download(t.Context(), own+"/near/SKILL.md", "")
	_, _, listedErr := notesAt(t, client, own)
	want := []string{"/away/SKILL.md:Bearer t", "/there:", "/near/SKILL.md:Bearer t", "/here:", newIndex + ":Bearer t", "/listed:"}
	if err := errors.Join(awayErr, nearErr, listedErr); err != nil || !slices.Equal(seen, want) {
		t.Errorf("got %q, %v", seen, err)
	}
}

func TestCheckLogin(t *testing.T) {
	guarded := func(challenge, wanted string) string {
		return serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != wanted {
				w.Header().Set("WWW-Authenticate", challenge)
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			http.NotFound(w, r)
		}))
	}
	bearer, basic := guarded("", "Bearer t"), guarded("Basic", "Basic dTp0")
	for _, c := range []struct {
		address    string
		credential Credential
		accepted   bool
	}{
		{bearer, Credential{"", "t"}, true}, {bearer, Credential{"u", "t"}, true}, {bearer, Credential{"", "x"}, false},
		{basic, Credential{"u", "t"}, true}, {basic, Credential{"u", "x"}, false},
	} {
		if err := newClient().CheckLogin(t.Context(), c.address, c.credential); (err == nil) != c.accepted {
			t.Errorf("%v: got %v", c, err)
		}
	}
}

// handlerTransport answers every request itself, and opens no connection.
type handlerTransport struct{ http.Handler }

func (h handlerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	h.ServeHTTP(recorder, r)
	return recorder.Result(), nil
}

func TestPlainHTTP(t *testing.T) {
	site := pages{"/SKILL.md": text(mainText), "/down/SKILL.md": http.RedirectHandler("http://allowed.test/SKILL.md", http.StatusFound).ServeHTTP}
	client := New(Options{Transport: handlerTransport{site}, PlainHTTP: func(host string) bool { return host == "allowed.test" }})
	for address, want := range map[string]string{
		"https://site.test/SKILL.md":      "<nil>",
		"http://allowed.test/SKILL.md":    "<nil>",
		"http://site.test/SKILL.md":       "over plain HTTP",
		"https://site.test/down/SKILL.md": "from https to plain http",
	} {
		if _, err := client.Download(t.Context(), address, ""); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", address, err, want)
		}
	}
}

func TestRestoreGivesTheLockedBytesOrNone(t *testing.T) {
	first, second := tarball(t, ""), tarball(t, "./")
	site := archiveSite(second)
	site["/first"] = text(first)
	address := serve(t, site)
	stranger := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a lock's address on another host was followed") }))
	digest := cache.Digest([]byte(first))
	warm := New(Options{Transport: http.DefaultTransport, Cache: cache.Cache{Dir: t.TempDir()}})

	replaced := Pin{"notes", address + "/n", digest}
	for _, pin := range []Pin{replaced, {"notes", stranger + "/first", digest}, {"notes", address + "/%2e%2e/first", digest}, {"other", "", digest}} {
		if _, err := warm.Restore(t.Context(), address, pin); !errors.As(err, new(*GoneError)) {
			t.Errorf("%v: got %v", pin, err)
		}
	}
	// The first call fills the cache, which then serves the second.
	for _, pin := range []Pin{{"notes", address + "/first", digest}, replaced} {
		if download, err := warm.Restore(t.Context(), address, pin); err != nil || string(download.data) != first {
			t.Errorf("%v: got %v", pin, err)
		}
	}
}

func TestAListingsDigestNeverChanges(t *testing.T) {
	const folder = "/" + oldIndexFolder + "/notes/"
	site := pages{oldIndex: listing(`"é.md","SKILL.md"`), folder + "SKILL.md": text(mainText), folder + "é.md": text("a")}
	download, _, err := notesAt(t, newClient(), serve(t, site))
	if err != nil || download.Digest != "sha256:b40df3f49448a68a1cdbe9509e45c4a48b71c8129d104d5072dba2190ad6e9e0" {
		t.Fatalf("got %+v, %v", download, err)
	}
	site[folder+"é.md"] = text("b")
	address := serve(t, site)
	if _, err := newClient().Restore(t.Context(), address, Pin{Name: "notes", Digest: download.Digest}); !errors.As(err, new(*GoneError)) {
		t.Errorf("a changed listing gives %v", err)
	}
}

func TestRelativeAddressesFollowARedirectedIndex(t *testing.T) {
	moved := pages{
		newIndex:         http.RedirectHandler("/v2/index.json", http.StatusFound).ServeHTTP,
		"/v2/index.json": indexOf(entryFor(typeMainFile, "SKILL.md", mainText)), "/v2/SKILL.md": text(mainText),
	}
	if _, _, err := notesAt(t, newClient(), serve(t, moved)); err != nil {
		t.Error(err)
	}
}

func TestStoredGzipIsDecodedToThePublishedBytes(t *testing.T) {
	archive := tarball(t, "")
	stored := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		compressor := gzip.NewWriter(w)
		_, _ = io.WriteString(compressor, archive)
		compressor.Close()
	}
	address, digest := serve(t, pages{"/n.tgz": stored})+"/n.tgz", cache.Digest([]byte(archive))
	for _, stated := range []string{digest, ""} {
		if download, err := newClient().Download(t.Context(), address, stated); err != nil || download.Digest != digest {
			t.Errorf("with the digest %q: %v", stated, err)
		}
	}
	if _, err := newClient().Download(t.Context(), address, cache.Digest(nil)); !errors.As(err, new(*DigestError)) {
		t.Errorf("other bytes gave %v", err)
	}
}

func TestTheKeychainIsAskedOnlyAfterARefusal(t *testing.T) {
	const folder = "/" + oldIndexFolder + "/notes/"
	site := pages{newIndex: status(http.StatusForbidden), oldIndex: listing(`"SKILL.md"`), folder + "SKILL.md": text(mainText)}
	for refusal, want := range map[int]int{0: 0, http.StatusUnauthorized: 1, http.StatusForbidden: 1, http.StatusNotFound: 1} {
		address := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if refusal != 0 && r.Header.Get("Authorization") != "Bearer t" {
				w.WriteHeader(refusal)
				return
			}
			site.ServeHTTP(w, r)
		}))
		asked := 0
		client := New(Options{Transport: http.DefaultTransport, AskHelper: func(string) (string, string) {
			asked++
			return "", "t"
		}})
		if _, _, err := notesAt(t, client, address); err != nil || asked != want {
			t.Errorf("after %d: asked %d times, %v", refusal, asked, err)
		}
	}
}
