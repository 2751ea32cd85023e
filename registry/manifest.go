package registry

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"skillpkg/skill"
)

// The Agent Skills OCI format, draft 0.1.0.
const (
	skillType      = "application/vnd.agentskills.skill.v1"
	configType     = "application/vnd.agentskills.skill.config.v1+json"
	contentType    = "application/vnd.agentskills.skill.content.v1.tar+gzip"
	collectionType = "application/vnd.agentskills.collection.v1"

	nameKey           = "io.agentskills.skill.name"
	compatibilityKey  = "io.agentskills.skill.compatibility"
	memberRefKey      = "io.agentskills.skill.ref"
	collectionNameKey = "io.agentskills.collection.name"
)

// A plugin is one archive, as a skill is. ToolHive wraps its own in an index.
const (
	pluginType         = "application/vnd.skillpkg.plugin.v1"
	pluginConfigType   = "application/vnd.skillpkg.plugin.config.v1+json"
	toolHivePluginType = "dev.toolhive.plugins.v1"
	toolHivePluginKeys = "dev.toolhive.plugins."

	// pluginKey marks a plugin in the form for GitLab too, which has no type of its own.
	pluginKey = "skillpkg.plugin"
)

// requiresKey holds a JSON array of references. It is written even when empty,
// to say that solving need not fetch the layer.
const requiresKey = "skillpkg.requires"

// fromKey holds a JSON array of the releases that an artifact was republished from,
// and patchKey the publisher's patch to the first.
const (
	fromKey  = "skillpkg.from"
	patchKey = "skillpkg.patch"
	// maxFromBytes is room for dozens of them. They are copied into each consumer's lock.
	maxFromBytes = 16 << 10
)

// exceptionsKey holds the ids of scan rules, joined by commas.
const exceptionsKey = "skillpkg.exceptions"

const (
	dockerManifestType = "application/vnd.docker.distribution.manifest.v2+json"
	dockerListType     = "application/vnd.docker.distribution.manifest.list.v2+json"
)

var manifestTypes = []string{ocispec.MediaTypeImageManifest, ocispec.MediaTypeImageIndex, dockerManifestType, dockerListType}

// isForeign reports an index's entry that is no manifest. The image
// specification has readers pass over those.
func isForeign(entry ocispec.Descriptor) bool {
	return entry.MediaType != "" && !slices.Contains(manifestTypes, entry.MediaType)
}

// A Manifest is an OCI image manifest or index.
type Manifest struct {
	Digest string
	raw    []byte
	body   manifestBody
}

type manifestBody struct {
	SchemaVersion int                  `json:"schemaVersion"`
	MediaType     string               `json:"mediaType"`
	ArtifactType  string               `json:"artifactType,omitempty"`
	Config        *ocispec.Descriptor  `json:"config,omitempty"`
	Layers        []ocispec.Descriptor `json:"layers,omitempty"`
	Manifests     []ocispec.Descriptor `json:"manifests,omitzero"`
	Subject       *ocispec.Descriptor  `json:"subject,omitempty"`
	Annotations   map[string]string    `json:"annotations,omitempty"`
}

// countDescriptors takes no memory for them. Decoded, a list of empty ones would
// take forty times its length. What is no JSON has none.
func countDescriptors(data []byte) int {
	var lists struct{ Layers, Manifests []struct{} }
	_ = json.Unmarshal(data, &lists)
	return len(lists.Layers) + len(lists.Manifests)
}

func parseManifest(data []byte) (*Manifest, error) {
	// Each descriptor holds a digest, so there is no room for more.
	if countDescriptors(data) > maxManifestBytes/sha256.Size {
		return nil, errors.New("the answer is not an OCI manifest")
	}
	manifest := &Manifest{Digest: digestOf(data), raw: data}
	if err := json.Unmarshal(data, &manifest.body); err != nil || manifest.body.SchemaVersion != 2 {
		return nil, errors.New("the answer is not an OCI manifest")
	}
	// Bytes that one tool reads as an index and another as an image could be
	// reviewed as one thing and installed as another.
	body := manifest.body
	asIndex := body.Manifests != nil || body.MediaType == ocispec.MediaTypeImageIndex || body.MediaType == dockerListType
	asImage := body.Config != nil || body.Layers != nil || body.MediaType == ocispec.MediaTypeImageManifest || body.MediaType == dockerManifestType
	switch {
	case asIndex && asImage:
		return nil, errors.New("the manifest is ambiguous: it is both an image and an index")
	case asImage && body.Config == nil:
		return nil, errors.New("the manifest has no config")
	}
	return manifest, nil
}

func newManifest(body manifestBody) (*Manifest, error) {
	body.SchemaVersion = 2
	data, err := json.Marshal(body)
	if len(data) > maxManifestBytes {
		return nil, fmt.Errorf("the manifest: %w", tooLarge(maxManifestBytes))
	}
	return &Manifest{Digest: digestOf(data), raw: data, body: body}, err
}

func (m *Manifest) isIndex() bool { return m.body.Config == nil }

func (m *Manifest) descriptor() ocispec.Descriptor {
	implied := ocispec.MediaTypeImageManifest
	if m.isIndex() {
		implied = ocispec.MediaTypeImageIndex
	}
	return ocispec.Descriptor{MediaType: cmp.Or(m.body.MediaType, implied), Digest: digest.Digest(m.Digest), Size: int64(len(m.raw))}
}

// listing is the descriptor with which an index lists m.
func (m *Manifest) listing() ocispec.Descriptor {
	entry := m.descriptor()
	entry.ArtifactType, entry.Annotations = m.body.ArtifactType, m.body.Annotations
	return entry
}

func (m *Manifest) blobs() []ocispec.Descriptor {
	if m.isIndex() {
		return nil
	}
	return append([]ocispec.Descriptor{*m.body.Config}, m.body.Layers...)
}

// smallLayer returns the digest of the one layer of an artifact in the Agent Skills
// format, if it is small enough to prefetch, or "".
func (m *Manifest) smallLayer() string {
	if layers := m.body.Layers; len(layers) == 1 && layers[0].MediaType == contentType && layers[0].Size <= maxPrefetchBytes {
		return layers[0].Digest.String()
	}
	return ""
}

// IsPlugin reports whether the artifact says that it holds a plugin.
func (m *Manifest) IsPlugin() bool {
	isNamedAsOne := m.body.Annotations[pluginKey]+m.body.Annotations[toolHivePluginKeys+"name"] != ""
	return isNamedAsOne || m.body.ArtifactType == pluginType || m.body.ArtifactType == toolHivePluginType
}

// Name returns the name that the annotations state, if any.
func (m *Manifest) Name() string {
	return cmp.Or(m.body.Annotations[collectionNameKey], m.body.Annotations[nameKey], m.body.Annotations[pluginKey])
}

// Description returns the description that the annotations state, if any.
func (m *Manifest) Description() string { return m.body.Annotations[ocispec.AnnotationDescription] }

// StatedVersion returns the version that the annotations state, if any.
func (m *Manifest) StatedVersion() string {
	annotations := m.body.Annotations
	return cmp.Or(annotations[ocispec.AnnotationVersion], annotations["dev.toolhive.skills.version"], annotations[toolHivePluginKeys+"version"], annotations["org.agent.skill.version"])
}

// Provenance returns where the artifact says that it was packed from.
func (m *Manifest) Provenance() Provenance {
	annotations := m.body.Annotations
	provenance := Provenance{Source: annotations[ocispec.AnnotationSource], Revision: annotations[ocispec.AnnotationRevision], Patch: annotations[patchKey]}
	var from []skill.Upstream
	if text := annotations[fromKey]; len(text) <= maxFromBytes && json.Unmarshal([]byte(text), &from) == nil && len(from) > 0 {
		provenance.From = from
	}
	return provenance
}

// Exceptions returns the scan rules that the publisher lets this artifact pass.
// They mean something only under a signature that is trusted for them.
func (m *Manifest) Exceptions() []string {
	return strings.FieldsFunc(m.body.Annotations[exceptionsKey], func(r rune) bool { return r == ',' })
}

// Requires returns the requirements copied into the manifest. If stated is
// false, another tool wrote it and only the skill's front matter can tell.
func (m *Manifest) Requires() (refs []skill.Ref, stated bool, err error) {
	text, stated := m.body.Annotations[requiresKey]
	if !stated {
		return nil, false, nil
	}
	var listed []string
	if err := json.Unmarshal([]byte(text), &listed); err != nil {
		return nil, true, fmt.Errorf("the annotation %s is not a list of references", requiresKey)
	}
	for _, text := range listed {
		ref, err := skill.ParseRequirement(text)
		if err != nil {
			return nil, true, err
		}
		refs = append(refs, ref)
	}
	return refs, true, nil
}
