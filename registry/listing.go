package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"
)

// The lists are read here because the library's calls take a full page with no
// Link header for the last, cannot repeat a page that breaks off, and take a
// missing second page of referrers for a registry that has none.

const (
	// GHCR's own page is 100, and ECR takes no more than 1,000.
	pageSize = 1000
	// maxPages reaches maxTags in pages of 100, and ends a list that never does.
	maxPages = maxTags/100 + 1
	// maxPageBytes admits maxTags of full length on one page, for registries
	// that do not page.
	maxPageBytes = maxTags * 132
)

var (
	errTooManyPages = fmt.Errorf("the list has more than %d pages", maxPages)
	errNoCatalog    = fmt.Errorf("the registry does not list its repositories: %w", errors.ErrUnsupported)
)

// Quay keeps a tag list for two minutes, under its page size. So a publisher asks
// for the sizes that installers never use, each in its turn: it gets a fresh list,
// and leaves no stale one for installers. Quay takes any size above 100 for 100.
const (
	smallestFreshPage = 50
	freshPageSizes    = 50
)

// countInMemory serves where [Options.CountList] is not set. It starts at random,
// so that two clients seldom ask for the same size.
func countInMemory() func(context.Context, string) uint32 {
	var count atomic.Uint32
	count.Store(rand.Uint32())
	return func(context.Context, string) uint32 { return count.Add(1) }
}

func (s *remoteStore) tags(ctx context.Context) ([]string, error) {
	s, err := s.spelt(ctx)
	if err != nil {
		return nil, err
	}
	size := pageSize
	if s.purpose != reading {
		turn := s.host.options.CountList(ctx, s.host.name+"/"+s.repository)
		size = smallestFreshPage + int(turn%freshPageSizes)
	}
	tags, err := s.host.names(s.scoped(ctx), s.url("tags/list"), size)
	return tags, translate(err)
}

// catalog returns the names of the repositories directly below prefix.
func (h *host) catalog(ctx context.Context, prefix string) ([]string, error) {
	all, err := h.names(auth.AppendScopesForHost(ctx, h.address(), auth.ScopeRegistryCatalog), h.url("_catalog"), pageSize)
	_, denied := errors.AsType[*DeniedError](err)
	// Quay's token service calls the scope invalid, and Artifactory answers with no body.
	unoffered := lacksAPI(err) || hasCode(err, "INVALID_REQUEST") || errors.Is(err, ErrNoList)
	if denied || unoffered || errors.Is(err, errTooManyTags) || errors.Is(err, errTooManyPages) {
		return nil, errNoCatalog
	}
	var names []string
	for _, repository := range all {
		if name, ok := strings.CutPrefix(repository, prefix); ok && !strings.Contains(name, "/") {
			names = append(names, firstSpelling(name))
		}
	}
	return names, translate(err)
}

// lacksAPI takes more than the specification's 404, as older registries need.
func lacksAPI(err error) bool {
	failure, ok := errors.AsType[*errcode.ErrorResponse](err)
	return ok && !isTokenError(err) && slices.Contains([]int{
		http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotAcceptable, http.StatusNotImplemented,
	}, failure.StatusCode)
}

// names reads a list of tags or of repositories, which are paged alike.
func (h *host) names(ctx context.Context, address string, size int) ([]string, error) {
	address += "?n=" + strconv.Itoa(size)
	var names []string
	seen := map[string]bool{}
	err := h.eachPage(ctx, address, "application/json", func(page reply, next string) (string, error) {
		listed, isList := readList(page.body)
		if !isList {
			return "", fmt.Errorf("the answer of %s is %w", h.name, ErrNoList)
		}
		before := len(names)
		for _, name := range listed {
			if !seen[name] {
				seen[name] = true
				names = append(names, name)
			}
		}
		switch grew := len(names) > before; {
		case len(names) > maxTags:
			return "", errTooManyTags
		case next != "" && len(listed) > 0 && !grew:
			return "", errors.New("the registry repeats a page of the list")
		case next == "" && len(listed) == size && grew:
			// The Link header is optional, so a full page may have another after it.
			return address + "&last=" + url.QueryEscape(listed[size-1]), nil
		}
		return next, nil
	})
	if err != nil {
		return nil, err
	}
	return names, nil
}

// readList takes a repository's name with no tags for an empty list. Any other
// JSON without a list, such as an error sent with the status 200, is no answer.
func readList(page []byte) (names []string, isList bool) {
	var body struct {
		Name                       string
		Tags, Repositories, Errors json.RawMessage
	}
	if json.Unmarshal(page, &body) != nil || len(body.Errors) > len("null") {
		return nil, false
	}
	for _, list := range []json.RawMessage{body.Tags, body.Repositories} {
		if list != nil {
			err := json.Unmarshal(list, &names)
			return names, err == nil
		}
	}
	return nil, body.Name != ""
}

// lacksReferrers reports whether an earlier request found no referrers API. That
// is kept by repository, since one host can serve several kinds.
func (s *remoteStore) lacksReferrers() bool {
	_, lacks := s.host.noReferrers.Load(s.repository)
	return lacks
}

func (s *remoteStore) referrers(ctx context.Context, subject string) ([]ocispec.Descriptor, error) {
	if s.lacksReferrers() {
		return nil, errors.ErrUnsupported
	}
	spelt, err := s.spelt(ctx)
	if err != nil {
		return nil, err
	}
	var all []ocispec.Descriptor
	err = spelt.onceVisible(ctx, func(ctx context.Context) (err error) {
		all, err = s.host.referrers(ctx, spelt.url("referrers/"+subject))
		return err
	})
	if errors.Is(err, errors.ErrUnsupported) || lacksAPI(err) && !hasCode(err, errcode.ErrorCodeNameUnknown) {
		s.host.noReferrers.Store(s.repository, true)
		return nil, errors.ErrUnsupported
	}
	return all, translate(err)
}

func (h *host) referrers(ctx context.Context, address string) ([]ocispec.Descriptor, error) {
	var all []ocispec.Descriptor
	pages := 0
	err := h.eachPage(ctx, address, ocispec.MediaTypeImageIndex, func(page reply, next string) (string, error) {
		pages++
		if pages == 1 && page.mediaType() != ocispec.MediaTypeImageIndex {
			return "", errors.ErrUnsupported
		}
		if len(all)+countDescriptors(page.body) > maxReferrers {
			return "", errTooManyReferrers
		}
		var index ocispec.Index
		if json.Unmarshal(page.body, &index) != nil {
			return "", errors.New("the list of referrers is not an OCI index")
		}
		all = append(all, index.Manifests...)
		return next, nil
	})
	return all, err
}

// eachPage gives visit every page and the address that it links to, and goes on
// at the address that visit returns. Only the first page can be "not found".
func (h *host) eachPage(ctx context.Context, address, accept string, visit func(page reply, next string) (string, error)) error {
	for number := range maxPages {
		page, err := h.get(ctx, address, accept, maxPageBytes)
		if failure, answered := errors.AsType[*errcode.ErrorResponse](err); answered && number > 0 {
			return fmt.Errorf("the list breaks off: %s answered %s", h.name, describe(failure))
		}
		if err != nil {
			return err
		}
		next, err := nextPage(page)
		if err != nil {
			return err
		}
		address, err = visit(page, next)
		if err != nil || address == "" {
			return err
		}
	}
	return errTooManyPages
}

// nextPage returns the address in the Link header, or "".
func nextPage(page reply) (string, error) {
	header := strings.Join(page.header.Values("Link"), ",")
	if header == "" {
		return "", nil
	}
	links := regexp.MustCompile(`<([^>]*)>([^<]*)`).FindAllStringSubmatch(header, -1)
	at := slices.IndexFunc(links, func(link []string) bool {
		parameters := strings.ToLower(link[2])
		return strings.Contains(parameters, "next") || !strings.Contains(parameters, "rel")
	})
	if at < 0 && len(links) > 0 {
		return "", nil
	}
	if at >= 0 {
		if next, err := page.url.Parse(links[at][1]); err == nil && withoutUsualPort(next.Host) == withoutUsualPort(page.url.Host) {
			// A registry behind a proxy that ends TLS links to plain HTTP.
			next.Scheme, next.Host = page.url.Scheme, page.url.Host
			return next.String(), nil
		}
	}
	return "", errors.New("the list breaks off: its next page is not an address on this registry")
}

func withoutUsualPort(host string) string {
	return strings.ToLower(strings.TrimSuffix(strings.TrimSuffix(host, ":443"), ":80"))
}
