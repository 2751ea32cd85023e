package main

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"

	"skillpkg/internal/parallel"
)

const (
	forgePath = "/git/"
	// bytesPerSecond is 100 Mbit/s, which all answers share.
	bytesPerSecond = 100_000_000 / 8
	chunkBytes     = 64 << 10
)

// A forge serves bare repositories through `git http-backend`. It remembers each
// answer, so that the server takes little of the cores that it shares with the tools.
type forge struct {
	root     string
	answers  parallel.Memo[string, *httptest.ResponseRecorder]
	requests atomic.Int64

	mu sync.Mutex
	// free is when the line will have sent all that it was given.
	free time.Time
}

func (f *forge) serve(w http.ResponseWriter, request *http.Request, throttled bool) {
	f.requests.Add(1)
	body, _ := io.ReadAll(request.Body)
	key := request.URL.String() + request.Header.Get("Git-Protocol") + string(body)
	answer, err := f.answers.Get(request.Context(), key, func() (*httptest.ResponseRecorder, error) {
		git, err := exec.LookPath("git")
		backend := cgi.Handler{Path: git, Args: []string{"http-backend"}, Root: forgePath[:len(forgePath)-1], Env: []string{
			"GIT_PROJECT_ROOT=" + f.root, "GIT_HTTP_EXPORT_ALL=1", "GIT_CONFIG_PARAMETERS='uploadpack.allowFilter=true' 'uploadpack.allowAnySHA1InWant=true'",
		}}
		request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		answer := httptest.NewRecorder()
		backend.ServeHTTP(answer, request)
		return answer, err
	})
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	arrived := time.Now()
	for rest := answer.Body.Bytes(); len(rest) > 0; {
		chunk := rest[:min(len(rest), chunkBytes)]
		rest = rest[len(chunk):]
		if throttled {
			time.Sleep(time.Until(f.book(arrived, len(chunk))))
		}
		if _, err := w.Write(chunk); err != nil {
			return
		}
	}
}

// book returns when the line will have sent some more bytes of an answer that was ready at a time.
func (f *forge) book(ready time.Time, size int) time.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.free.Before(ready) {
		f.free = ready
	}
	f.free = f.free.Add(time.Duration(size) * time.Second / bytesPerSecond)
	return f.free
}
