package registry

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"skillpkg/internal/oci"
	"skillpkg/skill"
)

// The files in testdata/v1 are what version 1 of each format looks like. They
// are never regenerated: published artifacts have these bytes for good.
func golden(name string) []byte { return must(os.ReadFile(filepath.Join("testdata", "v1", name))) }

const goldenMainFile = `---
name: pdf
description: Reads & fills <PDF> forms, 技能.
license: MIT
compatibility: Needs sh.
allowed-tools: Read Bash
metadata:
  author: acme
  skillpkg.requires: ocr@^2
---
Run scripts/run.sh.
`

func goldenFiles() []skill.File {
	return []skill.File{
		{Path: "SKILL.md", Data: []byte(goldenMainFile)}, {Path: "assets/empty"},
		{Path: "scripts/run.sh", Data: []byte(script), Executable: true},
	}
}

func goldenOptions(compat bool) PackOptions {
	return PackOptions{Version: versionOf("1.2.0"), Provenance: Provenance{Source: "https://example.com/acme/skills", Revision: "0123abc"}, Compat: compat}
}

func goldenStatus() Status {
	return Status{
		Repository: "registry.example/acme/pdf", Serial: 3,
		Yanked: map[string]string{"1.1.0": "loses pages"}, Deprecated: map[string]string{EveryVersion: "use forms", "1.0.0": ""},
	}
}

func goldenMember() Member {
	return Member{Name: "pdf", Source: "registry.example/acme/pdf", Version: versionOf("1.2.0"), Manifest: must(parseManifest(golden("manifest.json")))}
}

func wantGolden(t *testing.T, name string, got []byte) {
	t.Helper()
	if want := golden(name); !bytes.Equal(got, want) {
		t.Errorf("%s has changed, and with it every digest:\n got %q\nwant %q", name, got, want)
	}
}

func TestPackingIsRepeatable(t *testing.T) {
	t.Parallel()
	reversed := goldenFiles()
	slices.Reverse(reversed)
	for _, files := range [][]skill.File{goldenFiles(), reversed} {
		tree := must(skill.NewTree(files))
		artifact := must(Pack(tree, goldenOptions(false)))
		wantGolden(t, "manifest.json", artifact.Manifest.raw)
		wantGolden(t, "config.json", artifact.blobs[artifact.Manifest.body.Config.Digest.String()].memory)
		wantGolden(t, "layer.tar.gz", artifact.blobs[artifact.Manifest.smallLayer()].memory)
		wantGolden(t, "manifest-compat-typed.json", must(Pack(tree, goldenOptions(true))).Manifest.raw)
	}
	wantGolden(t, "collection.json", must(PackCollection("office", "Paperwork.", []Member{goldenMember()}, goldenOptions(false))).Manifest.raw)

	layout := newLayout(t)
	status := must(layout.PushStatus(t.Context(), goldenStatus()))
	wantGolden(t, "status-manifest.json", status.raw)
	wantGolden(t, "status.json", must(layout.described(t.Context(), status.body.Layers[0], maxManifestBytes)))
}

// goldenLayout puts the stored bytes in a layout without any of the writing code.
func goldenLayout(t *testing.T) *Repository {
	dir := t.TempDir()
	blobs := filepath.Join(dir, "blobs", "sha256")
	check(t, os.MkdirAll(blobs, 0o777))
	for _, file := range must(os.ReadDir("testdata/v1")) {
		data := golden(file.Name())
		check(t, os.WriteFile(filepath.Join(blobs, digest.FromBytes(data).Encoded()), data, 0o666))
	}
	var index ocispec.Index
	for tag, name := range map[string]string{"1.2.0": "manifest.json", "compat": "manifest-compat.json", "office": "collection.json", "skillpkg-status": "status-manifest.json"} {
		index.Manifests = append(index.Manifests, ocispec.Descriptor{Digest: digest.FromBytes(golden(name)), Annotations: map[string]string{ocispec.AnnotationRefName: tag}})
	}
	check(t, os.WriteFile(filepath.Join(dir, "index.json"), must(json.Marshal(index)), 0o666))
	return New(Options{Dir: dir}).Repository("oci:.")
}

func TestVersion1ArtifactOpens(t *testing.T) {
	t.Parallel()
	layout := goldenLayout(t)
	for _, tag := range []string{"1.2.0", "compat"} {
		manifest := must(layout.Manifest(t.Context(), tag))
		requires, stated, err := manifest.Requires()
		if err != nil || !stated || len(requires) != 1 || requires[0].String() != "ocr@^2" {
			t.Errorf("%s requires %v, %v, %v", tag, requires, stated, err)
		}
		if manifest.Name() != "pdf" || manifest.Description() != "Reads & fills <PDF> forms, 技能." || !reflect.DeepEqual(manifest.Provenance(), goldenOptions(false).Provenance) || manifest.IsCollection() {
			t.Errorf("%s reads as %+v", tag, manifest.body)
		}
		pulled := must(layout.Pull(t.Context(), manifest, "pdf"))
		if pulled.Tree.Sum() != must(skill.NewTree(goldenFiles())).Sum() || !slices.Equal(pulled.StatedVersions, []string{"1.2.0"}) ||
			!slices.Equal(pulled.Layers, []string{digestOf(golden("layer.tar.gz"))}) {
			t.Errorf("%s holds %+v", tag, pulled)
		}
	}
}

func TestVersion1CollectionOpens(t *testing.T) {
	t.Parallel()
	layout := goldenLayout(t)
	collection := must(layout.Manifest(t.Context(), "office"))
	members := must(layout.Members(t.Context(), collection))
	want := "pdf:1.2.0@" + digestOf(golden("manifest.json"))
	if !collection.IsCollection() || collection.Name() != "office" || len(members) != 1 || members[0].String() != want || oci.Embedded(members[0]) {
		t.Errorf("%q has the members %v, want %s", collection.Name(), members, want)
	}
}

func TestVersion1StatusOpens(t *testing.T) {
	t.Parallel()
	statuses := must(goldenLayout(t).Statuses(t.Context(), Tags{statusTag}))
	if len(statuses) != 1 || !reflect.DeepEqual(statuses[0].Status, goldenStatus()) {
		t.Errorf("the statuses are %+v", statuses)
	}
}
