package registry

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"net/url"
	"slices"

	"skillpkg/internal/parallel"
)

// A reply is a whole answer with the status 200.
type reply struct {
	body   []byte
	header http.Header
	url    *url.URL
}

func (r reply) mediaType() string {
	mediaType, _, _ := mime.ParseMediaType(r.header.Get("Content-Type"))
	return mediaType
}

// A downloader gives an answer with the status 200 to read.
type downloader func(ctx context.Context, address, accept string, read func(*http.Response) error) error

// whole reads an answer of at most limit bytes.
func (download downloader) whole(ctx context.Context, address, accept string, limit int64) (answer reply, _ error) {
	err := download(ctx, address, accept, func(response *http.Response) error {
		body, err := readLimited(response.Body, response.ContentLength, limit)
		if err == nil {
			answer = reply{body, response.Header, response.Request.URL}
		}
		return err
	})
	return answer, err
}

// get reads an answer of at most limit bytes. Its errors are for translate.
func (h *host) get(ctx context.Context, address, accept string, limit int64) (reply, error) {
	return downloader(h.download).whole(ctx, address, accept, limit)
}

// download does without the library's Fetch, which needs a size that a lock's hint
// lacks, and does not repeat a download that breaks off.
func (h *host) download(ctx context.Context, address, accept string, read func(*http.Response) error) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Accept", accept)
	for attempt := 0; ; attempt++ {
		response, err := h.Do(request)
		if err != nil {
			return err
		}
		if response.StatusCode != http.StatusOK {
			return readFailure(response)
		}
		err = read(response)
		response.Body.Close()
		_, unwritable := errors.AsType[*fs.PathError](err)
		if err == nil || unwritable || errors.Is(err, errTooLarge) {
			return err
		}
		if attempt >= maxRetries || isSilence(err) && attempt >= maxRetriesAfterSilence {
			return fmt.Errorf("the download from %s broke off: %w", h.name, err)
		}
		if err := parallel.Pause(ctx, h.options.backoff(attempt)); err != nil {
			return err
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
	for total, next := int64(0), int64(16<<10); total <= limit; next = min(2*next, 1<<20) {
		piece := bytes.NewBuffer(make([]byte, 0, next+bytes.MinRead))
		read, err := piece.ReadFrom(io.LimitReader(r, next))
		if err != nil {
			return nil, err
		}
		pieces = append(pieces, piece.Bytes())
		total += read
		if read < next && total <= limit {
			return slices.Concat(pieces...), nil
		}
	}
	return nil, tooLarge(limit)
}
