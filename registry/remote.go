package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"skillpkg/skill"
)

const maxErrorBytes = 8 << 10

// A remoteStore is one repository of a registry.
type remoteStore struct {
	host       *host
	repository string
	purpose    purpose
}

func (s *remoteStore) library() *remote.Repository {
	repository := &remote.Repository{Client: s.host, PlainHTTP: s.host.plain.Load()}
	repository.Reference.Registry, repository.Reference.Repository = s.host.name, s.repository
	// This keeps the library from the fallback tag, where it can lose a signature.
	_ = repository.SetReferrersCapability(true)
	return repository
}

func (s *remoteStore) url(path string) string { return s.host.url(s.repository + "/" + path) }

// scope asks for push rights from a publisher's first read on. That saves a
// token, and some registries say "not found" only to those who may create.
func (s *remoteStore) scope() string {
	if s.purpose == publishing {
		return auth.ScopeRepository(s.repository, auth.ActionPull, auth.ActionPush)
	}
	return auth.ScopeRepository(s.repository, auth.ActionPull)
}

func (s *remoteStore) scoped(ctx context.Context) context.Context {
	return auth.AppendScopesForHost(ctx, s.host.address(), s.scope())
}

func (s *remoteStore) manifest(ctx context.Context, reference string) ([]byte, error) {
	answer, err := downloader(s.download).whole(ctx, "manifests/"+reference, strings.Join(manifestTypes, ", "), maxManifestBytes)
	// A plain file server knows no media types, and its headers say nothing.
	if err != nil || !slices.Contains(manifestTypes, answer.mediaType()) {
		return answer.body, err
	}
	// This is all that a manifest fetched by tag can be checked against.
	if stated := answer.header.Get("Docker-Content-Digest"); skill.IsDigest(stated) && stated != digestOf(answer.body) {
		return nil, ErrCorrupt
	}
	var own struct{ MediaType string }
	if json.Unmarshal(answer.body, &own) == nil && own.MediaType != "" && own.MediaType != answer.mediaType() {
		return nil, fmt.Errorf("the manifest is ambiguous: it is served as %s, but calls itself %.80q", answer.mediaType(), own.MediaType)
	}
	return answer.body, nil
}

func (s *remoteStore) blob(ctx context.Context, digest string, limit int64) ([]byte, error) {
	answer, err := downloader(s.download).whole(ctx, "blobs/"+digest, "*/*", limit)
	return answer.body, err
}

func (s *remoteStore) readBlob(ctx context.Context, digest string, read func(io.Reader) error) error {
	return s.download(ctx, "blobs/"+digest, "*/*", func(response *http.Response) error { return read(response.Body) })
}

func (s *remoteStore) download(ctx context.Context, path, accept string, read func(*http.Response) error) error {
	s, err := s.spelt(ctx)
	if err == nil {
		err = s.onceVisible(ctx, func(ctx context.Context) error { return s.host.download(ctx, s.url(path), accept, read) })
	}
	return translate(err)
}

// onceVisible settles what a 404 means when it came only after the credential
// was refused. If strangers may list the tags, the repository is not hidden from
// them, and the read is repeated as theirs.
func (s *remoteStore) onceVisible(ctx context.Context, read func(context.Context) error) error {
	ctx = s.scoped(ctx)
	err := read(ctx)
	if denied, ok := errors.AsType[*DeniedError](err); ok && denied.missingToStrangers {
		if _, hidden := s.host.get(ctx, s.url("tags/list?n=1"), "application/json", maxPageBytes); hidden == nil {
			return read(ctx)
		}
	}
	return err
}

func hasCode(err error, code string) bool {
	failure, ok := errors.AsType[*errcode.ErrorResponse](err)
	return ok && slices.ContainsFunc(failure.Errors, func(e errcode.Error) bool { return e.Code == code })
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
		if token, ok := errors.AsType[tokenError](err); ok && !isSilence(err) && !errors.Is(err, context.Canceled) {
			return fmt.Errorf("no token could be had: %s", regexp.MustCompile(`\?[^" ]*`).ReplaceAllString(token.Error(), ""))
		}
		return err
	case isTokenError(err):
		return fmt.Errorf("the token service %s answered %s", failure.URL.Host, describe(failure))
	case failure.StatusCode == http.StatusNotFound && failure.Method == http.MethodGet:
		return ErrNotFound
	case rejectsManifest(failure):
		return fmt.Errorf("%w: %s answered %s", ErrManifestRejected, failure.URL.Host, describe(failure))
	}
	return fmt.Errorf("%s answered %s", failure.URL.Host, describe(failure))
}

// rejectsManifest also takes 405, which is ECR's answer to a manifest that
// breaks the image specification.
func rejectsManifest(failure *errcode.ErrorResponse) bool {
	writesManifest := failure.Method == http.MethodPut && strings.Contains(failure.URL.Path, "/manifests/")
	return writesManifest && (hasCode(failure, errcode.ErrorCodeManifestInvalid) || failure.StatusCode == http.StatusMethodNotAllowed)
}
