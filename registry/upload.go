package registry

import (
	"context"
	"errors"
	"net/http"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/registry/remote/errcode"
)

// maxSmallBlobBytes is what costs less to send than to ask about. It is also the most
// of an unwanted body that Go's servers read, and so answer without hanging up.
const maxSmallBlobBytes = 256 << 10

// errStored ends the library's upload after its first request.
var errStored = errors.New("the blob is stored")

// A clientFunc stands between the library and a host, for what the library does not offer.
type clientFunc func(*http.Request) (*http.Response, error)

func (do clientFunc) Do(request *http.Request) (*http.Response, error) { return do(request) }

// hasBlob leaves a failure for the upload to report.
func (s *remoteStore) hasBlob(ctx context.Context, blob ocispec.Descriptor) bool {
	s, err := s.spelt(ctx)
	if err != nil || checkDigest(blob.Digest.String()) != nil {
		return false
	}
	exists, _ := s.library().Blobs().Exists(s.scoped(ctx), blob)
	return exists
}

// pushBlob sends a small blob unasked. Once a registry has refused that, for whatever
// reason, it gets the three requests that every tool makes, and their answer counts.
func (s *remoteStore) pushBlob(ctx context.Context, blob ocispec.Descriptor, data *spool) error {
	s, err := s.spelt(ctx)
	if err != nil {
		return err
	}
	ctx = s.scoped(ctx)
	if blob.Size <= maxSmallBlobBytes && !s.host.refusesUnasked.Load() {
		err := s.upload(ctx, blob, data, !s.host.uploadsInTwoSteps.Load())
		_, answered := errors.AsType[*errcode.ErrorResponse](err)
		_, denied := errors.AsType[*DeniedError](err)
		if !answered && !denied {
			return translate(err)
		}
		s.host.refusesUnasked.Store(true)
	}
	exists, err := s.library().Blobs().Exists(ctx, blob)
	if err == nil && !exists {
		err = s.upload(ctx, blob, data, false)
	}
	failure, answered := errors.AsType[*errcode.ErrorResponse](err)
	if answered && !isTokenError(err) && failure.Method == http.MethodPost && failure.StatusCode == http.StatusNotFound {
		return &UncreatedError{Host: s.host.name, Repository: s.repository}
	}
	return translate(err)
}

// upload can put the blob into the request that starts an upload. The distribution specification
// lets a registry pass over it and answer 202. The library then checks the upload's address, and sends it there.
func (s *remoteStore) upload(ctx context.Context, blob ocispec.Descriptor, data *spool, atOnce bool) error {
	library := s.library()
	library.Client = clientFunc(func(request *http.Request) (*http.Response, error) {
		if request.Method == http.MethodPut {
			// The library can repeat only what is in memory.
			request.GetBody = data.body
		}
		if request.Method != http.MethodPost || !atOnce {
			return s.host.Do(request)
		}
		request.URL.RawQuery = "digest=" + blob.Digest.String()
		request.Header.Set("Content-Type", "application/octet-stream")
		request.ContentLength, request.GetBody = blob.Size, data.body
		response, err := s.host.Do(request)
		if err != nil {
			return nil, err
		}
		switch response.StatusCode {
		case http.StatusCreated:
			response.Body.Close()
			return nil, errStored
		case http.StatusAccepted:
			s.host.uploadsInTwoSteps.Store(true)
		}
		return response, nil
	})
	err := library.Blobs().Push(ctx, blob, data.reader())
	if errors.Is(err, errStored) {
		return nil
	}
	return err
}
