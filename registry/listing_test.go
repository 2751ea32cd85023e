package registry

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"testing"

	"skillpkg/internal/testkit/registrytest"
	"skillpkg/skill"
)

func numberedTags(count, width int) []string {
	tags := make([]string, count)
	for i := range tags {
		tags[i] = fmt.Sprintf("%0*d", width, i)
	}
	return tags
}

// paging serves sorted tags, at most size to a page. The link is a format for
// the page's last tag, or empty for a registry that sends none.
func paging(tags []string, size int, link string) registrytest.Interceptor {
	return func(w http.ResponseWriter, request *http.Request, _ http.Handler) {
		from, found := slices.BinarySearch(tags, request.URL.Query().Get("last"))
		if found {
			from++
		}
		to := min(from+size, len(tags))
		if to < len(tags) && link != "" {
			w.Header().Set("Link", fmt.Sprintf(link, tags[to-1]))
		}
		_ = json.NewEncoder(w).Encode(map[string][]string{"tags": tags[from:to]})
	}
}

const usualLink = `</v2/acme/pdf/tags/list?last=%s>; rel="next"`

func TestPagedTags(t *testing.T) {
	t.Parallel()
	s := startServer(t, registrytest.Options{})
	for _, c := range []struct {
		name               string
		count, size, pages int
		link               string
	}{
		{"pages smaller than asked for", 250, 100, 3, usualLink},
		{"a link that is only a query", 250, 100, 3, `<?last=%s>; rel=next`},
		{"a link with another scheme", 250, 100, 3, `<https://` + s.Host + `/v2/acme/pdf/tags/list?last=%s>; rel="next"`},
		{"a link among others", 250, 100, 3, `<?n=1>; rel="first", <?last=%s>; rel="next"`},
		{"full pages and no link", 2500, pageSize, 3, ""},
		{"a last page that is full", 2 * pageSize, pageSize, 3, ""},
		{"the limit in pages of 100", maxTags, 100, maxTags / 100, usualLink},
		{"the limit on one page", maxTags, maxTags, 1, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			width := 6
			if c.pages == 1 {
				width = 128
			}
			want := numberedTags(c.count, width)
			s.on("/tags/", always, paging(want, c.size, c.link))
			if got, err := s.open(Options{}).Tags(t.Context()); !slices.Equal(got, want) {
				t.Errorf("got %d tags of %d, %v", len(got), len(want), err)
			}
			s.wantRequests(t, "/tags/", c.pages)
		})
	}
	for _, size := range []int{100, pageSize, maxTags + 1} {
		s.on("/tags/", always, paging(numberedTags(maxTags+1, 6), size, usualLink))
		_, err := s.open(Options{}).Tags(t.Context())
		wantIs(t, err, errTooManyTags)
	}
}

func TestARegistryThatIgnoresPaging(t *testing.T) {
	t.Parallel()
	s, want := startServer(t, registrytest.Options{}), numberedTags(pageSize, 6)
	s.on("/tags/", always, answerWith("application/json", `{"tags":`+string(must(json.Marshal(want)))+`}`))
	if got, err := s.open(Options{}).Tags(t.Context()); !slices.Equal(got, want) {
		t.Errorf("got %d tags, %v", len(got), err)
	}
}

func TestABrokenTagListIsNeverAShortOne(t *testing.T) {
	t.Parallel()
	s, other := startServer(t, registrytest.Options{}), startServer(t, registrytest.Options{})
	// linking makes each page from its number.
	linking := func(page func(number int) string) registrytest.Interceptor {
		return func(w http.ResponseWriter, request *http.Request, next http.Handler) {
			number, _ := strconv.Atoi(request.URL.Query().Get("page"))
			w.Header().Set("Link", fmt.Sprintf(`<?page=%d>; rel="next"`, number+1))
			answerWith("application/json", page(number))(w, request, next)
		}
	}
	for _, c := range []struct {
		want     string
		requests int
		serve    registrytest.Interceptor
	}{
		{"more than 1001 pages", maxPages, linking(func(number int) string { return fmt.Sprintf(`{"tags":["%d"]}`, number) })},
		{"more than 1001 pages", maxPages, linking(func(int) string { return `{"tags":[]}` })},
		{"repeats a page", 3, linking(func(number int) string { return fmt.Sprintf(`{"tags":["%d"]}`, number%2) })},
		{"breaks off", 2, paging(numberedTags(5, 1), 2, `</v2/acme/gone/tags/list?last=%s>; rel="next"`)},
		{"not an address on this registry", 1, paging(numberedTags(5, 1), 2, `<http://`+other.Host+`/v2/acme/pdf/tags/list?last=%s>; rel="next"`)},
		{"not an address on this registry", 1, paging(numberedTags(5, 1), 2, `after %s`)},
		{"not a registry's list", 1, answerWith("text/html", "<html>Sign in</html>")},
		{"not a registry's list", 1, answerWith("application/json", "")},
		{"204 No Content", 1, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(http.StatusNoContent) }},
	} {
		s.on("/pdf/tags/", always, c.serve)
		_, err := s.open(Options{}).Tags(t.Context())
		wantFailure(t, err, c.want)
		s.wantRequests(t, "/tags/", c.requests)
	}
	other.wantRequests(t, "", 0)
}

func TestEmptyAndMissingRepositories(t *testing.T) {
	t.Parallel()
	s := startServer(t, registrytest.Options{})
	for _, body := range []string{`{"name":"acme/pdf","tags":null}`, `{"name":"acme/pdf","tags":[]}`, `{"name":"acme/pdf"}`} {
		s.on("/pdf/tags/", always, answerWith("application/json", body))
		if tags, err := s.open(Options{}).Tags(t.Context()); err != nil || len(tags) != 0 {
			t.Errorf("%s gave %q, %v", body, tags, err)
		}
	}
	_, err := s.destination("ocr").Tags(t.Context())
	wantIs(t, err, ErrNotFound)
	wantIs(t, pull(t, s.open(Options{}), "2.0.0"), ErrNotFound)
}

func TestVersionsOfTags(t *testing.T) {
	t.Parallel()
	tags := Tags{"v1.2.0", "1.2.0", "v1.3.0", "1.4.0_b1", "2.0.0-rc.1", "1", "1.2", "latest", "20240101", statusTag, fallbackTag(digestOf(nil))}
	want := map[skill.Version]string{versionOf("1.2.0"): "1.2.0", versionOf("1.3.0"): "v1.3.0", versionOf("1.4.0+b1"): "1.4.0_b1", versionOf("2.0.0-rc.1"): "2.0.0-rc.1"}
	for range 2 {
		if got := tags.Versions(); !maps.Equal(got, want) {
			t.Errorf("the versions are %v", got)
		}
		slices.Reverse(tags)
	}
}

func TestRepositories(t *testing.T) {
	t.Parallel()
	s := startServer(t, registrytest.Options{GHCR: true})
	client, namespace := newClient(s.signedIn), skill.Namespace(s.Host+"/acme")
	wantNames := func(names ...string) {
		t.Helper()
		got, err := client.Repositories(t.Context(), namespace)
		if err != nil || !slices.EqualFunc(got, names, func(source skill.Source, name string) bool { return source == s.source(name) }) {
			t.Fatalf("got %v, %v, want %v", got, err, names)
		}
	}
	_, err := client.Repositories(t.Context(), namespace)
	wantIs(t, err, errors.ErrUnsupported)

	sources := []skill.Source{s.source("pdf"), s.source("ocr"), s.source("zip"), s.source("csv")}
	check(t, client.Catalogue(t.Context(), namespace, sources, Provenance{}))
	wantNames("csv", "ocr", "pdf", "zip")
	s.Requests()
	check(t, client.Catalogue(t.Context(), namespace, sources, Provenance{}))
	s.wantRequests(t, "PUT|POST", 0)

	s.on("_catalog", always, answerWith("application/json", `{"repositories":["acme/doc","acme/pdf","acme/deep/er","acmeish/x","acme/skillpkg.catalogue","acme/Bad Name"]}`))
	wantNames("csv", "doc", "ocr", "pdf", "zip")
	for _, status := range []int{http.StatusBadRequest, http.StatusForbidden, http.StatusNotImplemented} {
		s.on("_catalog", always, failWith(status, "UNSUPPORTED"))
		wantNames("csv", "ocr", "pdf", "zip")
	}
	s.on("_catalog", always, failWith(http.StatusInternalServerError, "UNKNOWN"))
	_, err = client.Repositories(t.Context(), namespace)
	wantFailure(t, err, "500")
}
