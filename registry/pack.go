package registry

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"

	"skillpkg/skill"
)

// fixedCreationTime stands where the clock would make every digest differ.
const fixedCreationTime = "1970-01-01T00:00:00Z"

// An Artifact is a manifest and its blobs, ready to push.
type Artifact struct {
	Manifest *Manifest
	blobs    map[string]*spool
}

// Close frees what [Client.Pack] has taken. The manifest stays usable.
func (a *Artifact) Close() {
	for _, blob := range a.blobs {
		blob.close()
	}
}

// Provenance says where an artifact's files came from.
type Provenance struct {
	Source   string // the repository's address; GHCR links the package to it
	Revision string
	// From holds the releases that it was republished from, the nearest first, and Patch the
	// text of the publisher's patch to the nearest.
	From  []skill.Upstream
	Patch string
}

// PackOptions are what an artifact records beside its files.
type PackOptions struct {
	Version    skill.Version
	Provenance Provenance
	// Compat writes the form that GitLab accepts: the empty config, whose type is
	// also the artifact's. Some other tools do not read it.
	Compat bool
}

type skillConfig struct {
	SchemaVersion string            `json:"schemaVersion"`
	Name          string            `json:"name"`
	Version       string            `json:"version,omitempty"`
	Description   string            `json:"description,omitempty"`
	License       string            `json:"license,omitempty"`
	Compatibility string            `json:"compatibility,omitempty"`
	AllowedTools  []string          `json:"allowedTools,omitempty"`
	Metadata      map[string]string `json:"metadata,omitempty"`
}

func configOf(front *skill.FrontMatter, name skill.Name, version string) ([]byte, error) {
	return json.Marshal(skillConfig{
		SchemaVersion: "1", Name: string(name), Version: version, Description: front.Description(),
		License: front.Get("license").Text(), Compatibility: front.Get("compatibility").Text(),
		AllowedTools: front.AllowedTools(), Metadata: front.Metadata(),
	})
}

// Pack returns the artifact for a skill or a plugin. Its digest depends on nothing but the
// tree and the options.
func Pack(tree *skill.Tree, options PackOptions) (*Artifact, error) {
	return pack(tree, options, &spool{})
}

// Pack is like [Pack], but keeps a large archive in a file if the client has a
// [FileCache]. The artifact must be closed.
func (c *Client) Pack(tree *skill.Tree, options PackOptions) (*Artifact, error) {
	archive := newSpool(c.files, int64(tree.Size()))
	artifact, err := pack(tree, options, archive)
	if err != nil {
		archive.close()
	}
	return artifact, err
}

func pack(tree *skill.Tree, options PackOptions, archive *spool) (*Artifact, error) {
	front, name, err := tree.FrontMatter()
	if err != nil {
		return nil, err
	}
	requires, err := front.Requires()
	if err != nil {
		return nil, err
	}
	artifactType, namingKey := skillType, nameKey
	if tree.IsPlugin() {
		artifactType, namingKey = pluginType, pluginKey
	}
	annotations, err := options.annotations(name, front.Description(), requires, map[string]string{
		namingKey:                  string(name),
		compatibilityKey:           front.Get("compatibility").Text(),
		ocispec.AnnotationLicenses: front.Get("license").Text(),
	})
	if err != nil {
		return nil, err
	}
	config, err := configOf(front, name, options.Version.String())
	if err != nil {
		return nil, err
	}
	layer, err := compress(tree, name, archive)
	if err != nil {
		return nil, err
	}
	// oras and Arconia skip a layer that has no title.
	layer.Annotations = map[string]string{ocispec.AnnotationTitle: string(name) + ".tar.gz"}

	body := manifestBody{ArtifactType: artifactType, Layers: []ocispec.Descriptor{layer}, Annotations: annotations}
	if options.Compat {
		// The image specification wants a type beside the empty config, and ECR insists.
		body.ArtifactType, config = ocispec.MediaTypeEmptyJSON, nil
	}
	return newArtifact(body, config, archive)
}

// compressors are kept, since a new one has a megabyte of tables to clear.
var compressors = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

func compress(tree *skill.Tree, name skill.Name, archive *spool) (ocispec.Descriptor, error) {
	if size := tree.Size(); archive.file == nil && size > maxHeldBytes {
		// A buffer that grew would hold it several times over. Deflate adds a little to what it cannot compress.
		const roomForHeaders = 2 << 10
		archive.memory = make([]byte, 0, size+size/1000+len(tree.Files())*roomForHeaders)
	}
	digester := digest.SHA256.Digester()
	// The compressor writes in pieces of 240 bytes.
	buffered := bufio.NewWriter(io.MultiWriter(archive, digester.Hash()))
	compressor := compressors.Get().(*gzip.Writer)
	compressor.Reset(buffered)
	err := cmp.Or(tree.WriteTar(compressor, name), compressor.Close(), buffered.Flush())
	buffered.Reset(nil)
	compressors.Put(compressor)
	return ocispec.Descriptor{MediaType: contentType, Digest: digester.Digest(), Size: archive.size}, err
}

// WithExceptions returns the artifact with the scan rules that its publisher
// lets it pass. They are part of the digest, and so are signed with it. With no
// rules the digest stays as it is.
func (a *Artifact) WithExceptions(rules []string) (*Artifact, error) {
	if len(rules) == 0 {
		return a, nil
	}
	body := a.Manifest.body
	body.Annotations = maps.Clone(body.Annotations)
	body.Annotations[exceptionsKey] = strings.Join(slices.Compact(slices.Sorted(slices.Values(rules))), ",")
	manifest, err := newManifest(body)
	return &Artifact{manifest, a.blobs}, err
}

func (o PackOptions) annotations(name skill.Name, description string, requires []skill.Ref, own map[string]string) (map[string]string, error) {
	texts := make([]string, len(requires))
	for i, ref := range requires {
		texts[i] = ref.String()
	}
	listed, err := json.Marshal(texts)
	annotations := map[string]string{
		ocispec.AnnotationCreated:     fixedCreationTime,
		ocispec.AnnotationTitle:       string(name),
		ocispec.AnnotationDescription: description,
		ocispec.AnnotationVersion:     o.Version.String(),
		ocispec.AnnotationSource:      o.Provenance.Source,
		ocispec.AnnotationRevision:    o.Provenance.Revision,
		requiresKey:                   string(listed),
	}
	if len(o.Provenance.From) > 0 {
		from, _ := json.Marshal(o.Provenance.From) // strings cannot fail
		annotations[fromKey], annotations[patchKey] = string(from), o.Provenance.Patch
	}
	maps.Copy(annotations, own)
	maps.DeleteFunc(annotations, func(_, value string) bool { return value == "" })
	return annotations, err
}

// newArtifact completes a manifest with one layer. A nil config is the empty one.
func newArtifact(body manifestBody, config []byte, layer *spool) (*Artifact, error) {
	mediaType := configType
	if body.ArtifactType == pluginType {
		mediaType = pluginConfigType
	}
	if config == nil {
		mediaType, config = ocispec.MediaTypeEmptyJSON, ocispec.DescriptorEmptyJSON.Data
	}
	body.MediaType, body.Config = ocispec.MediaTypeImageManifest, new(content.NewDescriptorFromBytes(mediaType, config))
	manifest, err := newManifest(body)
	blobs := map[string]*spool{body.Config.Digest.String(): inMemory(config), body.Layers[0].Digest.String(): layer}
	return &Artifact{manifest, blobs}, err
}
