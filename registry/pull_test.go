package registry

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"

	"skillpkg/internal/testkit/registrytest"
	"skillpkg/skill"
)

const (
	tarType  = ocispec.MediaTypeImageLayer
	gzipType = ocispec.MediaTypeImageLayerGzip
)

// A part is a config or a layer of another tool's artifact.
type part struct {
	mediaType, title string
	data             []byte
	unpack           bool
}

func configPart(mediaType, text string) part { return part{mediaType: mediaType, data: []byte(text)} }
func emptyConfig() part                      { return configPart(ocispec.MediaTypeEmptyJSON, "{}") }
func layerPart(mediaType string, data []byte) part {
	return part{mediaType: mediaType, data: data}
}
func filePart(title, text string) part { return part{tarType, title, []byte(text), false} }

// tarOf takes paths and contents in turn, and sets no execute bit.
func tarOf(files ...string) []byte {
	var buffer bytes.Buffer
	archive := tar.NewWriter(&buffer)
	for file := range slices.Chunk(files, 2) {
		must(0, archive.WriteHeader(&tar.Header{Name: file[0], Mode: 0o644, Size: int64(len(file[1]))}))
		must(archive.Write([]byte(file[1])))
	}
	must(0, archive.Close())
	return buffer.Bytes()
}

func gzipOf(data []byte) []byte {
	var buffer bytes.Buffer
	compressor := gzip.NewWriter(&buffer)
	must(compressor.Write(data))
	must(0, compressor.Close())
	return buffer.Bytes()
}

func filesBelow(root, name string) []string {
	return []string{root + "SKILL.md", mainFile(name), root + "scripts/run.sh", script}
}

func packedBelow(root string) []byte { return gzipOf(tarOf(filesBelow(root, "pdf")...)) }

func putImage(t *testing.T, repository *Repository, config part, layers ...part) *Manifest {
	t.Helper()
	var descriptors []ocispec.Descriptor
	for _, p := range append([]part{config}, layers...) {
		descriptor := content.NewDescriptorFromBytes(p.mediaType, p.data)
		check(t, repository.store.pushBlob(t.Context(), descriptor, inMemory(p.data)))
		if p.title != "" {
			descriptor.Annotations = map[string]string{ocispec.AnnotationTitle: p.title, unpackKey: fmt.Sprint(p.unpack)}
		}
		descriptors = append(descriptors, descriptor)
	}
	return putManifest(t, repository, manifestBody{MediaType: ocispec.MediaTypeImageManifest, Config: &descriptors[0], Layers: descriptors[1:]})
}

func putIndex(t *testing.T, repository *Repository, entries ...ocispec.Descriptor) *Manifest {
	t.Helper()
	return putManifest(t, repository, manifestBody{MediaType: ocispec.MediaTypeImageIndex, Manifests: append([]ocispec.Descriptor{}, entries...)})
}

func putManifest(t *testing.T, repository *Repository, body manifestBody) *Manifest {
	t.Helper()
	manifest := must(newManifest(body))
	check(t, repository.Tag(t.Context(), manifest, manifest.Digest))
	return manifest
}

func TestEveryShapeGivesTheSameFiles(t *testing.T) {
	t.Parallel()
	image := configPart(ocispec.MediaTypeImageConfig, `{"os":"linux","config":{"Env":["PATH=/bin"],"Labels":{"name":"pdf"}}}`)
	for name, parts := range map[string][]part{
		"agent skills":           {configPart(configType, `{"schemaVersion":"1","name":"pdf","extra":1}`), layerPart(contentType, packedBelow("pdf/"))},
		"hyphenated spelling":    {configPart("application/vnd.agent-skills.skill.config.v1+json", `{"schemaVersion":"1"}`), layerPart("application/vnd.agent-skills.skill.content.v1.tar+gzip", packedBelow("pdf/"))},
		"front matter as config": {configPart(configType, `{"name":"pdf","allowed-tools":"Read"}`), layerPart(contentType, packedBelow("pdf/"))},
		"image, titled layer":    {image, {gzipType, "skill.tar.gz", packedBelow(""), false}},
		"image, untitled layer":  {image, layerPart(gzipType, packedBelow(""))},
		"docker image":           {configPart("application/vnd.docker.container.image.v1+json", `{"config":{"Cmd":null}}`), layerPart("application/vnd.docker.image.rootfs.diff.tar.gzip", packedBelow("skills/pdf/"))},
		"vendor's own types":     {configPart("application/vnd.redhat.agentskill.config.v1+json", "{}"), layerPart("application/vnd.redhat.agentskill.layer.v1.tar+gzip", packedBelow(""))},
		"packed folder":          {emptyConfig(), {gzipType, "src/pdf", packedBelow("src/pdf/"), true}},
		"dot as the root":        {emptyConfig(), layerPart(gzipType, packedBelow("./"))},
		"payload folder":         {configPart("application/vnd.agentpackage.config.v1+json", `{"schemaVersion":"agent.package/v1"}`), layerPart("application/vnd.agentpackage.skill.payload.v1.tar+gzip", packedBelow("payload/"))},
		"plain tar":              {emptyConfig(), layerPart("application/vnd.grimoire.artifact.layer.v1.tar", tarOf(filesBelow("pdf/", "pdf")...))},
		"loose files":            {emptyConfig(), filePart("SKILL.md", mainFile("pdf")), filePart("scripts/run.sh", script)},
		"file and folder":        {emptyConfig(), filePart("SKILL.md", mainFile("pdf")), {gzipType, "scripts", gzipOf(tarOf("scripts/run.sh", script)), true}},
		"card before content":    {emptyConfig(), layerPart("application/vnd.docsclaw.skill.card.v1+yaml", []byte("kind: card")), layerPart(contentType, packedBelow("pdf/"))},
		"several skills":         {configPart("application/vnd.cncf.flux.config.v1+json", "{}"), layerPart("application/vnd.cncf.flux.content.v1.tar+gzip", gzipOf(tarOf(append(filesBelow("a/", "ocr"), filesBelow("b/", "pdf")...)...)))},
	} {
		t.Run(name, func(t *testing.T) {
			layout := newLayout(t)
			check(t, pull(t, layout, putImage(t, layout, parts[0], parts[1:]...).Digest))
		})
	}
}

func TestAnArchiveAmongLooseFilesStaysAFile(t *testing.T) {
	t.Parallel()
	layout, sample := newLayout(t), gzipOf(tarOf("inner", "text"))
	manifest := putImage(t, layout, emptyConfig(), filePart("SKILL.md", mainFile("pdf")), filePart("sample.tar.gz", string(sample)))
	if file, _ := must(layout.Pull(t.Context(), manifest, "pdf")).Tree.File("sample.tar.gz"); !bytes.Equal(file.Data, sample) {
		t.Errorf("the file holds %q", file.Data)
	}
}

func TestIndexes(t *testing.T) {
	t.Parallel()
	layout := newLayout(t)
	pdf := publish(t, layout, "1.0.0")
	ocr := must(Pack(treeOf("ocr"), PackOptions{}))
	check(t, layout.Push(t.Context(), ocr))

	notice := content.NewDescriptorFromBytes("application/xml", []byte("<notice/>"))
	platforms := putIndex(t, layout, notice, pdf.descriptor(), ocr.Manifest.descriptor())
	check(t, pull(t, layout, platforms.Digest))
	check(t, pull(t, layout, putIndex(t, layout, ocr.Manifest.listing(), pdf.listing()).Digest))

	twoDeep := putIndex(t, layout, platforms.descriptor())
	check(t, pull(t, layout, twoDeep.Digest))
	wantIs(t, pull(t, layout, putIndex(t, layout, twoDeep.descriptor()).Digest), errIndexTooDeep)
	wantIs(t, pull(t, layout, putIndex(t, layout).Digest), ErrNotSkill)
	wantFailure(t, pull(t, layout, putIndex(t, layout, ocispec.Descriptor{Digest: "../../index.json"}).Digest), "not a SHA-256 digest")
}

func TestSeveralSkillsAreNamed(t *testing.T) {
	t.Parallel()
	layout := newLayout(t)
	manifest := putImage(t, layout, emptyConfig(), layerPart(tarType, tarOf(append(filesBelow("a/", "ocr"), filesBelow("b/", "zip")...)...)))
	err := pull(t, layout, manifest.Digest)
	if several, ok := errors.AsType[*SeveralSkillsError](err); !ok || !slices.Equal(several.Names, []skill.Name{"ocr", "zip"}) {
		t.Fatal(err)
	}
	wantFailure(t, err, `no skill named "pdf"`)
}

func TestImagesAndChartsAreRefusedUnfetched(t *testing.T) {
	t.Parallel()
	s := startServer(t, registrytest.Options{})
	layer := layerPart(gzipType, packedBelow(""))
	for want, config := range map[string]part{
		"it is a container image": configPart(ocispec.MediaTypeImageConfig, `{"config":{"Entrypoint":["/app"]}}`),
		"container image":         configPart("application/vnd.docker.container.image.v1+json", `{"config":{"Cmd":["sh"]}}`),
		"Helm chart":              configPart("application/vnd.cncf.helm.config.v1+json", `{"name":"pdf"}`),
	} {
		image := putImage(t, s.destination("pdf"), config, layer)
		index := putIndex(t, s.destination("pdf"), image.descriptor())
		s.Requests()
		for _, manifest := range []*Manifest{image, index} {
			err := pull(t, s.open(Options{}), manifest.Digest)
			wantIs(t, err, ErrNotSkill)
			wantFailure(t, err, want)
		}
		s.wantRequests(t, digestOf(layer.data), 0)
	}
}

func TestStatedSizesAreLimitedBeforeAnyFetch(t *testing.T) {
	t.Parallel()
	layout := newLayout(t)
	stating := func(count int, size int64) error {
		layers := slices.Repeat([]ocispec.Descriptor{{MediaType: gzipType, Size: size}}, count)
		_, err := layout.skillLayers(t.Context(), &Manifest{body: manifestBody{Config: &ocispec.DescriptorEmptyJSON, Layers: layers}})
		return err
	}
	check(t, stating(2, maxLayerBytes/2))
	wantIs(t, stating(2, maxLayerBytes/2+1), ErrNotSkill)
	wantIs(t, stating(2, 1<<63-1), ErrNotSkill)
	check(t, stating(skill.MaxFiles, 1))
	wantIs(t, stating(skill.MaxFiles+1, 1), ErrNotSkill)
}

func TestBadArtifacts(t *testing.T) {
	t.Parallel()
	packed := packedBelow("pdf/")
	for want, parts := range map[string][]part{
		"no SKILL.md":           {emptyConfig(), layerPart(gzipType, gzipOf(tarOf("README.md", "text")))},
		"this is not a skill":   {emptyConfig()},
		"neither a tar archive": {emptyConfig(), layerPart("application/wasm", []byte("\x00asm"))},
		"cut short":             {emptyConfig(), layerPart(contentType, packed[:len(packed)-4])},
		"damaged":               {emptyConfig(), layerPart(contentType, packed[:4])},
		"leads out":             {emptyConfig(), filePart("SKILL.md", mainFile("pdf")), filePart("../run.sh", script)},
		"absolute path":         {emptyConfig(), layerPart(gzipType, packedBelow("/pdf/"))},
		"appears twice":         {emptyConfig(), layerPart(gzipType, packed), layerPart(tarType, tarOf("pdf/SKILL.md", "other"))},
		"config is not JSON":    {configPart(configType, "name: pdf"), layerPart(contentType, packed)},
		"a newer skillpkg":      {configPart(configType, `{"schemaVersion":"2"}`), layerPart(contentType, packed)},
	} {
		t.Run(want, func(t *testing.T) {
			layout := newLayout(t)
			wantFailure(t, pull(t, layout, putImage(t, layout, parts[0], parts[1:]...).Digest), want)
		})
	}
}

func TestEveryStatedVersionIsReported(t *testing.T) {
	t.Parallel()
	layout := newLayout(t)
	for config, want := range map[string][]string{
		`{"schemaVersion":"1","version":"1.0.0"}`: {"2.0.0", "1.0.0"},
		`{"schemaVersion":1,"version":"2.0.0"}`:   {"2.0.0"},
		`{"schemaVersion":"1","version":null}`:    {"2.0.0"},
		`{"name":"pdf","version":"0.1"}`:          {"2.0.0"},
	} {
		body := putImage(t, layout, configPart(configType, config), layerPart(contentType, packedBelow("pdf/"))).body
		body.Annotations = map[string]string{ocispec.AnnotationVersion: "2.0.0"}
		if got := must(layout.Pull(t.Context(), putManifest(t, layout, body), "pdf")).StatedVersions; !slices.Equal(got, want) {
			t.Errorf("%s states %q, want %q", config, got, want)
		}
	}
}

// allocated counts every byte that run asks for, which bounds its peak. A test
// that calls it must not be parallel.
func allocated(run func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestGzipBombs(t *testing.T) {
	// Gzip members may follow one another, so a gigabyte takes no compressing.
	zeros := func(mebibytes int) []byte { return bytes.Repeat(gzipOf(make([]byte, 1<<20)), mebibytes) }
	file := func(name string, mebibytes int) []byte {
		var header bytes.Buffer
		check(t, tar.NewWriter(&header).WriteHeader(&tar.Header{Name: name, Size: int64(mebibytes) << 20}))
		return append(gzipOf(header.Bytes()), zeros(mebibytes)...)
	}
	var manyFiles []byte
	for i := range 16 {
		manyFiles = append(manyFiles, file(strings.Repeat("a", i+1), 100)...)
	}
	padding := layerPart(gzipType, append(gzipOf(tarOf()), zeros(200)...))
	for name, layers := range map[string][]part{
		"one file":      {layerPart(contentType, file("pdf/SKILL.md", 1024))},
		"many files":    {layerPart(contentType, manyFiles)},
		"padded layers": {layerPart(gzipType, packedBelow("pdf/")), padding, padding, padding},
	} {
		layout := newLayout(t)
		manifest := putImage(t, layout, emptyConfig(), layers...)
		if used := allocated(func() { wantIs(t, pull(t, layout, manifest.Digest), skill.ErrTooLarge) }); used > skill.MaxBytes+32<<20 {
			t.Errorf("%s took %d MiB", name, used>>20)
		}
	}
}

func TestToolHivesPluginIsReadWhole(t *testing.T) {
	t.Parallel()
	layout := newLayout(t)
	files := tarOf(skill.PluginFile, `{"name": "kit"}`, "commands/hello.md", "Say hello.", "skills/pdf/SKILL.md", mainFile("pdf"))
	image := putImage(t, layout, configPart(ocispec.MediaTypeImageConfig, "{}"), part{ocispec.MediaTypeImageLayerGzip, "plugin.tar.gz", gzipOf(files), false})
	index := putManifest(t, layout, manifestBody{
		MediaType: ocispec.MediaTypeImageIndex, ArtifactType: "dev.toolhive.plugins.v1", Manifests: []ocispec.Descriptor{image.descriptor()},
	})

	tree := must(layout.Pull(t.Context(), index, "kit")).Tree
	if !index.IsPlugin() || index.IsCollection() || !tree.IsPlugin() || len(tree.Files()) != 3 {
		t.Errorf("got %v", tree.Entries())
	}
	if packed := must(Pack(tree, PackOptions{})).Manifest; packed.body.ArtifactType != "application/vnd.skillpkg.plugin.v1" {
		t.Errorf("it is packed as %s", packed.body.ArtifactType)
	}
	// An artifact that does not call itself a plugin gives its skill, as locks have it.
	if must(layout.Pull(t.Context(), image, "pdf")).Tree.IsPlugin() {
		t.Error("the image alone is taken for a plugin")
	}
}
