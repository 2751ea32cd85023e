package registry

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/content/oci"

	"skillpkg/internal/parallel"
	"skillpkg/skill"
)

func storeOf(layout *Repository) *layoutStore { return layout.store.(*layoutStore) }

func writeIndex(t *testing.T, layout *Repository, change func(index *ocispec.Index)) {
	index := must(storeOf(layout).index())
	change(&index)
	check(t, os.WriteFile(filepath.Join(storeOf(layout).dir, ocispec.ImageIndexFile), must(json.Marshal(index)), 0o666))
}

func TestTheLibraryReadsOurLayout(t *testing.T) {
	t.Parallel()
	layout := newLayout(t)
	publish(t, layout, "1.0.0")
	pdf := publish(t, layout, "2.0.0")
	check(t, layout.Tag(t.Context(), pdf, "1.0.0"))
	check(t, layout.Attach(t.Context(), pdf, []byte("signed")))

	library := must(oci.NewFromFS(t.Context(), os.DirFS(storeOf(layout).dir)))
	moved := must(library.Resolve(t.Context(), "1.0.0"))
	if referrers := must(library.Predecessors(t.Context(), moved)); moved.Digest.String() != pdf.Digest || len(referrers) != 1 {
		t.Errorf("1.0.0 is %s, with the referrers %v", moved.Digest, referrers)
	}
	if tags := must(layout.Tags(t.Context())); !slices.Equal(tags, Tags{"2.0.0", "1.0.0"}) {
		t.Errorf("the tags are %q", tags)
	}
}

func TestWhereLayoutsLie(t *testing.T) {
	t.Parallel()
	dir, local := t.TempDir(), t.TempDir()
	client := New(Options{Dir: dir, LocalDir: local, Offline: true})
	for namespace, folder := range map[skill.Namespace]string{
		"local": local, "oci:vendor": filepath.Join(dir, "vendor"), skill.Namespace("oci:" + filepath.ToSlash(local) + "/far"): filepath.Join(local, "far"),
	} {
		_, err := client.Repository(namespace.Join("pdf")).Tags(t.Context())
		wantIs(t, err, ErrNotFound)
		publish(t, client.Destination(namespace.Join("pdf")), "1.0.0")
		must(os.Stat(filepath.Join(folder, "pdf", ocispec.ImageLayoutFile)))
		check(t, pull(t, client.Repository(namespace.Join("pdf")), "1.0.0"))
		check(t, os.Mkdir(filepath.Join(folder, "notes"), 0o777))
		if got := must(client.Repositories(t.Context(), namespace)); !slices.Equal(got, []skill.Source{namespace.Join("pdf")}) {
			t.Errorf("%s holds %v", namespace, got)
		}
	}
	check(t, os.WriteFile(filepath.Join(dir, skill.MainFile), nil, 0o666))
	wantFailure(t, client.Destination("oci:.").Push(t.Context(), must(Pack(treeOf("pdf"), PackOptions{}))), "a skill's own folder")
}

func TestWritersAtOnceLoseNoTag(t *testing.T) {
	t.Parallel()
	layout, tags := newLayout(t), numberedTags(16, 2)
	pdf := publish(t, layout, "1.0.0")
	check(t, cmp.Or(parallel.Each(tags, len(tags), func(tag string) error { return layout.Tag(t.Context(), pdf, tag) })...))
	if got := must(layout.Tags(t.Context())); len(got) != len(tags)+1 {
		t.Errorf("the tags are %q", got)
	}
}

func TestAnotherToolsLayout(t *testing.T) {
	t.Parallel()
	layout := newLayout(t)
	pdf := publish(t, layout, "1.0.0")
	writeIndex(t, layout, func(index *ocispec.Index) {
		index.Manifests[0].Annotations[ocispec.AnnotationRefName] = "registry.test:5000/acme/pdf:1.0.0"
		index.Manifests = append(index.Manifests, content.NewDescriptorFromBytes("application/xml", []byte("<notice/>")))
	})
	check(t, pull(t, layout, "1.0.0"))
	wantSignatures(t, layout, pdf)
}

func TestADamagedLayoutIsNotAnEmptyOne(t *testing.T) {
	t.Parallel()
	layout := newLayout(t)
	store, pdf := storeOf(layout), publish(t, layout, "1.0.0")
	check(t, layout.Attach(t.Context(), pdf, []byte("signed")))
	check(t, os.Remove(store.blobPath(must(store.referrers(t.Context(), pdf.Digest))[0].Digest.String())))
	_, err := layout.Bundles(t.Context(), pdf.Digest, nil)
	wantFailure(t, err, "could not be looked up")

	for _, digest := range []string{pdf.smallLayer(), pdf.Digest} {
		check(t, os.WriteFile(store.blobPath(digest), []byte("damaged"), 0o666))
		wantIs(t, pull(t, layout, "1.0.0"), ErrCorrupt)
	}
	check(t, os.Remove(store.blobPath(pdf.Digest)))
	wantFailure(t, pull(t, layout, "1.0.0"), "lacks its manifest")
	check(t, os.Mkdir(store.blobPath(pdf.Digest), 0o777))
	wantFailure(t, pull(t, layout, "1.0.0"), "not a regular file")

	check(t, os.WriteFile(filepath.Join(store.dir, ocispec.ImageIndexFile), []byte(`{"manifests":[`), 0o666))
	_, err = layout.Tags(t.Context())
	wantFailure(t, err, "is damaged")
	wantFailure(t, layout.Push(t.Context(), must(Pack(treeOf("pdf"), PackOptions{}))), "is damaged")
}

func TestALayoutsTagLimit(t *testing.T) {
	t.Parallel()
	layout := newLayout(t)
	pdf := publish(t, layout, "1.0.0")
	for count, want := range map[int]error{maxTags: nil, maxTags + 1: errTooManyTags} {
		var index ocispec.Index
		for _, tag := range numberedTags(count, 6) {
			index.Manifests = append(index.Manifests, ocispec.Descriptor{Digest: pdf.descriptor().Digest, Annotations: map[string]string{ocispec.AnnotationRefName: tag}})
		}
		check(t, os.WriteFile(filepath.Join(storeOf(layout).dir, ocispec.ImageIndexFile), must(json.Marshal(index)), 0o666))
		_, err := layout.Tags(t.Context())
		wantIs(t, err, want)
	}
}
