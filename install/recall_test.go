package install_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"skillpkg/install"
	"skillpkg/internal/testkit/registrytest"
	"skillpkg/publish"
	"skillpkg/registry"
	"skillpkg/skill"
)

// tagsFirst holds back every blob's body until a list of tags has been asked for. Its
// headers must pass, since the first request to a host goes alone, and may be a blob's.
type tagsFirst struct {
	waiting context.Context
	release func()
}

func (t tagsFirst) RoundTrip(request *http.Request) (*http.Response, error) {
	if strings.HasSuffix(request.URL.Path, "/tags/list") {
		t.release()
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusOK && strings.Contains(request.URL.Path, "/blobs/") {
		response.Body = heldBody{response.Body, t.waiting}
	}
	return response, err
}

type heldBody struct {
	io.ReadCloser
	waiting context.Context
}

func (b heldBody) Read(p []byte) (int, error) {
	<-b.waiting.Done()
	return b.ReadCloser.Read(p)
}

func TestALockedInstallAsksForYanksBesideItsOtherRequests(t *testing.T) {
	server := registrytest.Start(registrytest.Options{})
	defer server.Close()
	f := newFixture(t)
	f.skill("src/pdf", "one", "")
	inputs, err := publish.Read(t.Context(), filepath.Join(f.root, "src/pdf"))
	f.must(err)
	publisher := publish.Publisher{Registry: registry.New(registry.Options{})}
	_, err = publisher.Push(t.Context(), inputs, publish.PushOptions{Namespace: skill.Namespace(server.Host + "/acme"), Bump: "patch"})
	f.must(err)
	request := f.adding(server.Host + "/acme/pdf")
	request.AllowUnsigned = true
	f.sync(f.open(f.options()), request)
	f.must(os.RemoveAll(filepath.Join(f.root, "home")))
	f.must(os.RemoveAll(filepath.Join(f.dir, ".claude")))

	waiting, release := context.WithTimeout(t.Context(), 20*time.Second)
	defer release()
	options := f.options()
	options.Transport = tagsFirst{waiting, release}
	f.sync(f.open(options), install.Request{Locked: true})
	if !errors.Is(waiting.Err(), context.Canceled) {
		t.Error("the tags were not asked for while the files were on their way")
	}

	server.Requests()
	f.sync(f.open(options), install.Request{Locked: true})
	if more := len(server.Requests()); more != 0 {
		t.Errorf("an install with nothing to do made %d requests", more)
	}
}
