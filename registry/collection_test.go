package registry

import (
	"bytes"
	"testing"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"skillpkg/internal/oci"
)

func TestAnotherToolsMembers(t *testing.T) {
	t.Parallel()
	layout := newLayout(t)
	held, absent := publish(t, layout, "1.0.0"), must(Pack(treeOf("pdf"), PackOptions{})).Manifest
	const elsewhere = "registry.test/acme/pdf:1.0.0"
	for _, c := range []struct {
		member      *Manifest
		annotations map[string]string
		want        string
	}{
		{held, map[string]string{nameKey: "pdf", memberRefKey: elsewhere}, "pdf"},
		{held, map[string]string{ocispec.AnnotationTitle: "pdf"}, "pdf"},
		{absent, map[string]string{nameKey: "pdf", memberRefKey: elsewhere}, elsewhere},
		{absent, map[string]string{nameKey: "pdf", ocispec.AnnotationRefName: elsewhere}, elsewhere},
		{absent, map[string]string{nameKey: "pdf"}, ""},
		{absent, map[string]string{nameKey: "pdf", memberRefKey: "./pdf"}, ""},
		{held, map[string]string{nameKey: "../pdf"}, ""},
	} {
		// The size is 0, as Arconia writes it.
		entry := ocispec.Descriptor{Digest: c.member.descriptor().Digest, Annotations: c.annotations}
		members, err := layout.Members(t.Context(), putIndex(t, layout, entry))
		switch {
		case (err != nil) != (c.want == ""):
			t.Errorf("%v gave %v, %v", c.annotations, members, err)
		case err == nil && (members[0].String() != c.want+"@"+c.member.Digest || oci.Embedded(members[0]) != (c.member == held)):
			t.Errorf("%v gave %v, want %s", c.annotations, members, c.want)
		}
	}
}

func TestACollectionNamesNoPathOfThisMachine(t *testing.T) {
	t.Parallel()
	member := goldenMember()
	member.Source = "oci:/home/someone/pdf"
	if raw := must(PackCollection("office", "", []Member{member}, PackOptions{})).Manifest.raw; bytes.Contains(raw, []byte("someone")) {
		t.Errorf("the index is %s", raw)
	}
}

func TestAnEmptyCollectionIsAValidIndex(t *testing.T) {
	t.Parallel()
	if raw := must(PackCollection("office", "", nil, PackOptions{})).Manifest.raw; !bytes.Contains(raw, []byte(`"manifests":[]`)) {
		t.Errorf("the index is %s", raw)
	}
}
