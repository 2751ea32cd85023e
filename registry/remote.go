package registry

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"
)

const (
	// GHCR's own page is 100, and ECR takes no more than 1,000.
	pageSize = 1000
	// maxPages reaches maxTags in pages of 100, and ends a list that never does.
	maxPages      = maxTags/100 + 1
	maxErrorBytes = 8 << 10
)

// A remoteStore is one repository of a registry.
type remoteStore struct {
	host       *host
	repository string
	forPush    bool
}

func (s *remoteStore) library() *remote.Repository {
	repository := &remote.Repository{
		Client: s.host, PlainHTTP: s.host.plain.Load(),
		TagListPageSize: pageSize, TagListMaxPages: maxPages, ReferrerListMaxPages: maxPages, MaxMetadataBytes: maxTagPageBytes,
	}
	repository.Reference.Registry, repository.Reference.Repository = s.host.name, s.repository
	// This keeps the library from the fallback tag, where it can lose a signature.
	_ = repository.SetReferrersCapability(true)
	return repository
}

// maxTagPageBytes admits maxTags on one page, for registries that do not page.
const maxTagPageBytes = maxTags * 132

// scoped asks for push rights from a publisher's first read on. That saves a
// token, and some registries say "not found" only to those who may create.
func (s *remoteStore) scoped(ctx context.Context) context.Context {
	actions := []string{auth.ActionPull}
	if s.forPush {
		actions = append(actions, auth.ActionPush)
	}
	return auth.AppendScopesForHost(ctx, s.host.address(), auth.ScopeRepository(s.repository, actions...))
}

func (s *remoteStore) tags(ctx context.Context) ([]string, error) {
	var tags []string
	pages := 0
	err := s.library().Tags(s.scoped(ctx), "", func(page []string) error {
		pages++
		if len(tags) > 0 && len(page) > 0 && page[len(page)-1] == tags[len(tags)-1] {
			return errors.New("the registry repeats a page of the tag list")
		}
		if tags = append(tags, page...); len(tags) > maxTags {
			return errTooManyTags
		}
		return nil
	})
	if err = translate(err); pages > 0 && errors.Is(err, ErrNotFound) {
		return nil, errors.New("the tag list breaks off: its next page is missing")
	}
	return tags, err
}

var manifestTypes = strings.Join([]string{ocispec.MediaTypeImageManifest, ocispec.MediaTypeImageIndex, dockerManifestType, dockerListType}, ", ")

func (s *remoteStore) manifest(ctx context.Context, reference string) ([]byte, error) {
	return s.get(ctx, "manifests/"+reference, manifestTypes, maxManifestBytes)
}

func (s *remoteStore) blob(ctx context.Context, digest string, limit int64) ([]byte, error) {
	return s.get(ctx, "blobs/"+digest, "*/*", limit)
}

// get does without the library's Fetch, which needs a size that a lock's hint
// lacks, and does not repeat a download that breaks off.
func (s *remoteStore) get(ctx context.Context, path, accept string, limit int64) ([]byte, error) {
	request, err := http.NewRequestWithContext(s.scoped(ctx), http.MethodGet, "https://"+s.host.address()+"/v2/"+s.repository+"/"+path, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", accept)
	for attempt := 0; ; attempt++ {
		response, err := s.host.Do(request)
		if err != nil {
			return nil, translate(err)
		}
		if response.StatusCode != http.StatusOK {
			return nil, translate(readFailure(response))
		}
		data, err := readLimited(response.Body, response.ContentLength, limit)
		response.Body.Close()
		if err == nil || errors.Is(err, errTooLarge) {
			return data, err
		}
		if attempt >= retriesFor(err) {
			return nil, fmt.Errorf("the download from %s broke off: %w", s.host.name, err)
		}
	}
}

// readLimited reads r, whose size is given or negative, up to limit bytes.
func readLimited(r io.Reader, size, limit int64) ([]byte, error) {
	if size > limit {
		return nil, tooLarge(limit)
	}
	if size >= 0 {
		data := make([]byte, size)
		_, err := io.ReadFull(r, data)
		return data, err
	}
	// Pieces, since a growing buffer would hold an endless answer twice.
	var pieces [][]byte
	for total, next := int64(0), int64(16<<10); total <= limit; next = min(2*next, 4<<20) {
		piece := bytes.NewBuffer(make([]byte, 0, next+bytes.MinRead))
		read, err := piece.ReadFrom(io.LimitReader(r, next))
		if pieces, total = append(pieces, piece.Bytes()), total+read; err != nil || read < next && total <= limit {
			return slices.Concat(pieces...), err
		}
	}
	return nil, tooLarge(limit)
}

func (s *remoteStore) pushBlob(ctx context.Context, blob ocispec.Descriptor, data []byte) error {
	exists, err := s.library().Blobs().Exists(s.scoped(ctx), blob)
	if err == nil && !exists {
		// The scheme is known by now, and the library checks the upload's address against it.
		err = s.library().Blobs().Push(s.scoped(ctx), blob, bytes.NewReader(data))
	}
	return translate(err)
}

func (s *remoteStore) pushManifest(ctx context.Context, manifest ocispec.Descriptor, data []byte, reference string) error {
	return translate(s.library().PushReference(s.scoped(ctx), manifest, bytes.NewReader(data), reference))
}

func (s *remoteStore) referrers(ctx context.Context, subject string) ([]ocispec.Descriptor, error) {
	if s.host.noReferrers.Load() {
		return nil, errors.ErrUnsupported
	}
	var all []ocispec.Descriptor
	err := s.library().Referrers(s.scoped(ctx), ocispec.Descriptor{Digest: digest.Digest(subject)}, "", func(page []ocispec.Descriptor) error {
		if all = append(all, page...); len(all) > maxReferrers {
			return errTooManyReferrers
		}
		return nil
	})
	// The specification says 404, but some older registries answer otherwise.
	if errors.Is(err, errdef.ErrUnsupported) || hasStatus(err, http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented) {
		s.host.noReferrers.Store(true)
		return nil, errors.ErrUnsupported
	}
	return all, translate(err)
}

// catalog returns the names of the repositories directly below prefix.
func (h *host) catalog(ctx context.Context, prefix string) ([]string, error) {
	var names []string
	pages := 0
	err := h.registry().Repositories(ctx, "", func(page []string) error {
		if pages++; pages > maxPages {
			return fmt.Errorf("the list of repositories has more than %d pages", maxPages)
		}
		for _, repository := range page {
			if name, ok := strings.CutPrefix(repository, prefix); ok && !strings.Contains(name, "/") {
				names = append(names, name)
			}
		}
		return nil
	})
	if _, denied := errors.AsType[*DeniedError](err); denied || hasStatus(err, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented) {
		return nil, errNoCatalog
	}
	return names, translate(err)
}

func hasStatus(err error, statuses ...int) bool {
	failure, ok := errors.AsType[*errcode.ErrorResponse](err)
	return ok && slices.Contains(statuses, failure.StatusCode)
}

// readFailure turns an unexpected response into an error, and closes it.
func readFailure(response *http.Response) error {
	defer response.Body.Close()
	var body struct{ Errors errcode.Errors }
	// A proxy's error page is not JSON, and then the status has to do.
	_ = json.NewDecoder(io.LimitReader(response.Body, maxErrorBytes)).Decode(&body)
	return &errcode.ErrorResponse{Method: response.Request.Method, URL: response.Request.URL, StatusCode: response.StatusCode, Errors: body.Errors}
}

func describe(failure *errcode.ErrorResponse) string {
	text := fmt.Sprintf("%d %s", failure.StatusCode, http.StatusText(failure.StatusCode))
	if len(failure.Errors) > 0 {
		text += fmt.Sprintf(": %.200q", failure.Errors[0].Error())
	}
	return text
}

// translate gives the library's errors this package's meaning, and drops the
// addresses in them, whose queries can hold a signature or an upload's state.
func translate(err error) error {
	failure, answered := errors.AsType[*errcode.ErrorResponse](err)
	switch {
	case errors.Is(err, errdef.ErrNotFound):
		return ErrNotFound
	case !answered:
		if request, ok := errors.AsType[*url.Error](err); ok {
			return request.Err
		}
		return err
	// A token service's 404 says nothing of the repository.
	case failure.StatusCode == http.StatusNotFound && failure.Method == http.MethodGet && !failure.URL.Query().Has("scope"):
		return ErrNotFound
	case failure.Method == http.MethodPut && strings.Contains(failure.URL.Path, "/manifests/") &&
		slices.ContainsFunc(failure.Errors, func(e errcode.Error) bool { return e.Code == errcode.ErrorCodeManifestInvalid }):
		return fmt.Errorf("%w: %s", ErrManifestRejected, describe(failure))
	}
	return fmt.Errorf("%s answered %s", failure.URL.Host, describe(failure))
}
