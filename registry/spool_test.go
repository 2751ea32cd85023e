package registry

import (
	"math/rand/v2"
	"net/http"
	"os"
	"runtime"
	"testing"

	"skillpkg/internal/cache"
	"skillpkg/internal/testkit/registrytest"
	"skillpkg/skill"
)

// largeTree does not compress, so its archive is just too large to be held.
func largeTree() *skill.Tree {
	data := make([]byte, maxHeldBytes+1)
	must(rand.NewChaCha8([32]byte{}).Read(data))
	return must(skill.NewTree([]skill.File{{Path: "SKILL.md", Data: []byte(mainFile("pdf"))}, {Path: "data.bin", Data: data}}))
}

func allocatedBy(do func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	do()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// It counts the memory of the whole process, and so is not parallel.
func TestALargeArchiveIsNeverInMemory(t *testing.T) {
	const slack = maxHeldBytes / 4
	store, tree := cache.Cache{Dir: t.TempDir()}, largeTree()
	client := New(Options{Dir: t.TempDir(), Cache: store})
	var artifact *Artifact
	if bytes := allocatedBy(func() {
		artifact = must(client.Pack(tree, PackOptions{}))
		defer artifact.Close()
		check(t, client.Destination("oci:pdf").Push(t.Context(), artifact))
		check(t, client.Destination("oci:mirror").CopyFrom(t.Context(), client.Direct("oci:pdf"), artifact.Manifest))
	}); bytes > slack {
		t.Errorf("packing, pushing and copying took %d bytes", bytes)
	}
	if held := must(Pack(tree, PackOptions{})); held.Manifest.Digest != artifact.Manifest.Digest {
		t.Error("the digest depends on where the archive is")
	}
	for _, from := range []string{"the layout", "the cache"} {
		var pulled *Content
		bytes := allocatedBy(func() { pulled = must(client.Repository("oci:mirror").Pull(t.Context(), artifact.Manifest, "pdf")) })
		if bytes > maxHeldBytes+slack || pulled.Tree.Sum() != tree.Sum() {
			t.Errorf("from %s came %v, in %d bytes", from, pulled.Tree.Entries(), bytes)
		}
		check(t, os.RemoveAll(client.options.Dir))
	}
	if left := must(os.ReadDir(store.Folder(cache.Blobs))); len(left) != 1 {
		t.Errorf("beside the layer, the cache has %v", left)
	}
}

func TestALargeArchiveIsCheckedLikeAnother(t *testing.T) {
	t.Parallel()
	s, tree := startServer(t, registrytest.Options{}), largeTree()
	store := cache.Cache{Dir: t.TempDir()}
	client := newClient(Options{Cache: store})
	artifact := must(client.Pack(tree, PackOptions{}))
	defer artifact.Close()
	s.on("PUT .*/blobs/", 1, failWith(http.StatusServiceUnavailable, "UNKNOWN"))
	check(t, client.Destination(s.source("pdf")).Push(t.Context(), artifact))
	layer := artifact.Manifest.body.Layers[0].Digest.String()
	pull := func() error {
		_, err := client.Repository(s.source("pdf")).Pull(t.Context(), artifact.Manifest, "pdf")
		return err
	}

	for _, change := range []func(http.Header, []byte) []byte{
		func(_ http.Header, body []byte) []byte { return append(body, 0) },
		func(_ http.Header, body []byte) []byte { return append([]byte{^body[0]}, body[1:]...) },
	} {
		s.on(layer, always, altering(change))
		wantIs(t, pull(), ErrCorrupt)
		if store.Size() > 0 {
			t.Fatal("the cache took it")
		}
	}

	// The cache's copy is damaged, and the first download breaks off.
	check(t, store.PutBlob(layer, []byte("damaged")))
	s.on(layer, 1, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Content-Length", "1000")
		_, _ = w.Write([]byte("cut short"))
	})
	s.Requests()
	for _, downloads := range []int{2, 0} {
		check(t, pull())
		s.wantRequests(t, layer, downloads)
	}
}
