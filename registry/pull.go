package registry

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/sync/errgroup"

	"skillpkg/skill"
)

const (
	// maxIndexDepth admits a collection of multi-platform skills.
	maxIndexDepth = 2
	// maxInflatedBytes bounds all layers together. Each could otherwise spend a
	// skill's whole size on padding.
	maxInflatedBytes = skill.MaxBytes + 64<<20
	unpackKey        = "io.deis.oras.content.unpack"
)

var errIndexTooDeep = errors.New("its indexes nest too deeply")

// Content is what an artifact holds.
type Content struct {
	Tree *skill.Tree
	// Layers are the digests of the blobs that the tree was read from.
	Layers []string
	// StatedVersions are those that the annotations and the config claim.
	StatedVersions []string
}

// Pull reads the skill in an artifact, whichever tool wrote it. Media types
// say little, so it unpacks every layer that is an archive, takes every other
// titled layer as a file, and looks where SKILL.md lies. The name chooses among
// several skills; a single one is returned whatever it is called.
func (r *Repository) Pull(ctx context.Context, manifest *Manifest, name skill.Name) (*Content, error) {
	pulled := &Content{}
	pulled.states(manifest.StatedVersion())
	image, err := r.image(ctx, manifest, name, maxIndexDepth)
	if err != nil {
		return nil, err
	}
	pulled.states(image.StatedVersion())
	layers, err := r.skillLayers(ctx, image)
	if err != nil {
		return nil, err
	}
	files, err := r.unpack(ctx, layers)
	if err != nil {
		return nil, err
	}
	pulled.Tree, err = choose(files, name, manifest.IsPlugin())
	if err != nil {
		return nil, err
	}
	for _, layer := range layers {
		pulled.Layers = append(pulled.Layers, layer.Digest.String())
	}
	version, err := r.configVersion(ctx, image, pulled.Tree)
	pulled.states(version)
	return pulled, err
}

func (c *Content) states(version string) {
	if version != "" && !slices.Contains(c.StatedVersions, version) {
		c.StatedVersions = append(c.StatedVersions, version)
	}
}

// image follows an index to the entry with the skill's name, or else to its
// first: a skill is the same on every platform.
func (r *Repository) image(ctx context.Context, manifest *Manifest, name skill.Name, depth int) (*Manifest, error) {
	if !manifest.isIndex() {
		return manifest, nil
	}
	entries := slices.DeleteFunc(slices.Clone(manifest.body.Manifests), isForeign)
	if len(entries) == 0 {
		return nil, fmt.Errorf("%w: its index is empty", ErrNotSkill)
	}
	if depth == 0 {
		return nil, errIndexTooDeep
	}
	named := slices.IndexFunc(entries, func(entry ocispec.Descriptor) bool { return entry.Annotations[nameKey] == string(name) })
	child, err := r.listed(ctx, entries[max(named, 0)])
	if err != nil {
		return nil, err
	}
	return r.image(ctx, child, name, depth-1)
}

// skillLayers returns the layers that may hold files, after ruling out from
// the manifest and config whatever need not be downloaded to be known.
func (r *Repository) skillLayers(ctx context.Context, image *Manifest) ([]ocispec.Descriptor, error) {
	switch config := *image.body.Config; {
	case strings.Contains(config.MediaType, ".helm."):
		return nil, fmt.Errorf("%w: it is a Helm chart", ErrNotSkill)
	case config.MediaType == ocispec.MediaTypeImageConfig || strings.Contains(config.MediaType, ".docker.container."):
		// Some tools pack skills as images, but those have nothing to run.
		data, err := r.described(ctx, config, maxManifestBytes)
		if err != nil {
			return nil, err
		}
		var runs struct {
			Config struct{ Entrypoint, Cmd []string }
		}
		if json.Unmarshal(data, &runs) == nil && len(runs.Config.Entrypoint)+len(runs.Config.Cmd) > 0 {
			return nil, fmt.Errorf("%w: it is a container image", ErrNotSkill)
		}
	}
	layers := slices.DeleteFunc(slices.Clone(image.body.Layers), func(layer ocispec.Descriptor) bool {
		return titleOf(layer) == "" && !strings.Contains(layer.MediaType, "tar") && len(image.body.Layers) > 1
	})
	room := int64(maxLayerBytes)
	for _, layer := range layers {
		room -= max(layer.Size, 0)
		if room < 0 || len(layers) > skill.MaxFiles {
			return nil, fmt.Errorf("%w, or too large for one: its layers pass %d MiB or %d files", ErrNotSkill, skill.MaxBytes>>20, skill.MaxFiles)
		}
	}
	return layers, nil
}

func titleOf(layer ocispec.Descriptor) string { return layer.Annotations[ocispec.AnnotationTitle] }

func (r *Repository) unpack(ctx context.Context, layers []ocispec.Descriptor) (*skill.Collector, error) {
	blobs := make([]*spool, len(layers))
	defer func() {
		for _, blob := range blobs {
			blob.close()
		}
	}()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	for i, layer := range layers {
		group.Go(func() (err error) {
			blobs[i], err = r.layer(ctx, layer)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	looseFiles := slices.ContainsFunc(layers, func(layer ocispec.Descriptor) bool { return skill.IsMainFile(path.Base(titleOf(layer))) })
	files := &skill.Collector{}
	inflated := &io.LimitedReader{N: maxInflatedBytes}
	for i, layer := range layers {
		err := addLayer(files, layer, blobs[i].reader(), looseFiles, inflated)
		if inflated.N == 0 {
			return nil, fmt.Errorf("%w: its layers unpack to more than %d MiB", skill.ErrTooLarge, skill.MaxBytes>>20)
		}
		if err != nil {
			return nil, err
		}
		blobs[i].close()
		blobs[i] = nil
	}
	return files, nil
}

// addLayer decides by the bytes, since oras calls a raw file a tar. Among loose
// files an archive is a file too, unless it is marked as a packed folder.
func addLayer(files *skill.Collector, layer ocispec.Descriptor, data *io.SectionReader, looseFiles bool, inflated *io.LimitedReader) error {
	const tarMagicOffset, tarMagic = 257, "ustar"
	buffered := bufio.NewReader(data)
	// A layer that is too short is neither.
	head, _ := buffered.Peek(tarMagicOffset + len(tarMagic))
	isGzip := bytes.HasPrefix(head, []byte("\x1f\x8b"))
	isTar := len(head) > tarMagicOffset && string(head[tarMagicOffset:]) == tarMagic
	title := titleOf(layer)
	isArchive := isGzip || isTar
	staysPacked := looseFiles && layer.Annotations[unpackKey] != "true"
	mayBeFile := title != "" && layer.MediaType != contentType
	switch {
	case mayBeFile && (!isArchive || staysPacked):
		return files.Add(title, false, data.Size(), buffered)
	case isGzip:
		archive, err := gzip.NewReader(buffered)
		if err != nil {
			return fmt.Errorf("the archive is damaged or cut short: %w", err)
		}
		inflated.R = archive
		return files.AddTar(inflated)
	case isTar || layer.MediaType == contentType:
		return files.AddTar(buffered)
	}
	return fmt.Errorf("%w: its layer of type %q is neither a tar archive nor a named file", ErrNotSkill, layer.MediaType)
}

func choose(files *skill.Collector, name skill.Name, isPlugin bool) (*skill.Tree, error) {
	roots := files.Roots()
	if isPlugin {
		roots = files.RootsWithPlugins()
	}
	switch len(roots) {
	case 0:
		return nil, fmt.Errorf("%w: %w in it", ErrNotSkill, skill.ErrNoSkill)
	case 1:
		return files.Tree(roots[0])
	}
	var names []skill.Name
	for _, root := range roots {
		tree, err := files.Tree(root)
		if err != nil {
			return nil, err
		}
		_, found, err := tree.FrontMatter()
		if found == name {
			return tree, nil
		}
		if err == nil {
			names = append(names, found)
		}
	}
	return nil, &SeveralSkillsError{Names: names, wanted: name}
}

// A SeveralSkillsError reports an artifact with several skills, none of which
// has the name asked for.
type SeveralSkillsError struct {
	Names  []skill.Name
	wanted skill.Name
}

func (e *SeveralSkillsError) Error() string {
	return fmt.Sprintf("the artifact holds no skill named %q, but %q", e.wanted, e.Names)
}

// configVersion returns the version in a config of the Agent Skills format.
func (r *Repository) configVersion(ctx context.Context, image *Manifest, tree *skill.Tree) (string, error) {
	if strings.Replace(image.body.Config.MediaType, "agent-skills", "agentskills", 1) != configType {
		return "", nil
	}
	// A config that we wrote follows from the rest, which saves a request.
	if front, name, err := tree.FrontMatter(); err == nil {
		if ours, _ := configOf(front, name, image.StatedVersion()); digestOf(ours) == image.body.Config.Digest.String() {
			return image.StatedVersion(), nil
		}
	}
	data, err := r.described(ctx, *image.body.Config, maxManifestBytes)
	if err != nil {
		return "", err
	}
	var config struct{ SchemaVersion, Version json.RawMessage }
	if err := json.Unmarshal(data, &config); err != nil {
		return "", fmt.Errorf("the artifact's config is not JSON: %w", err)
	}
	switch schema := strings.Trim(string(config.SchemaVersion), `"`); schema {
	case "":
		// It is bare front matter, whose version binds nothing.
		return "", nil
	case "1":
		return strings.Trim(strings.TrimPrefix(string(config.Version), "null"), `"`), nil
	default:
		return "", fmt.Errorf("the artifact's config has schemaVersion %.20q, and only 1 is known: a newer skillpkg may read it", schema)
	}
}
