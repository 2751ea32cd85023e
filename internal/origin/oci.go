package origin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"skillpkg/internal/cache"
	"skillpkg/internal/discovery"
	"skillpkg/internal/oci"
	"skillpkg/internal/parallel"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/registry"
	"skillpkg/skill"
)

// ociKind is a repository of artifacts: in a registry, a layout, or the local registry.
type ociKind struct{ form skill.Kind }

func (k ociKind) Traits() Traits {
	return Traits{Artifacts: true, Ranges: true, Private: k.form == skill.Local}
}

func (ociKind) Allows(ref skill.Ref, offer Offer) bool {
	version, isVersion := skill.VersionOfTag(ref.Tag)
	switch {
	case isVersion && version != offer.Version:
		return false
	case ref.Digest != "":
		return ref.Digest == offer.Digest
	case ref.Tag != "":
		return isVersion || ref.Tag == offer.Ref
	}
	return ref.Range.Allows(offer.Version)
}

func (ociKind) Sibling(parent lockfile.Entry, ref skill.Ref) skill.Ref {
	if parent.Collection && oci.Embedded(ref) {
		ref.Source = parent.Source
		return ref
	}
	return ref.In(parent.Source.Namespace())
}

// Embedders maps each member that lies in its collection's own repository to
// that collection's digest, whose signature vouches for it. Checking the
// collection proves that it lists the member.
func Embedders(lock *lockfile.Lock) map[skill.Name]string {
	digests := map[skill.Name]string{}
	for _, collection := range lock.Skills {
		if !collection.Collection {
			continue
		}
		for _, ref := range collection.Requirements() {
			member := lock.Skills[ref.Name]
			if oci.Embedded(ref) && member.Source == collection.Source && member.Digest == ref.Digest {
				digests[ref.Name] = min(cmp.Or(digests[ref.Name], collection.Digest), collection.Digest)
			}
		}
	}
	return digests
}

func (ociKind) Namespace(source skill.Source) skill.Namespace { return source.Namespace() }

func (k ociKind) Rebased(source skill.Source, move func(string) string) skill.Source {
	if k.form != skill.Layout {
		return source
	}
	// Join gives a network share the spelling that it needs after "oci:".
	return skill.Namespace("oci:" + move(source.Location())).Join(".")
}

func (ociKind) cached(store cache.Cache, entry lockfile.Entry) []string {
	return cachedBlobs(store, entry)
}

func (k ociKind) open(set *Set, source skill.Source) Origin {
	return &ociOrigin{config: &set.config, kind: k, source: source, repository: set.config.Registry.Repository(source)}
}

type ociOrigin struct {
	config     *Config
	kind       ociKind
	source     skill.Source
	repository *registry.Repository

	listing parallel.Memo[struct{}, registry.Tags]
	// listed is the list of tags once there is one, with what was found beside it.
	listed    atomic.Pointer[registry.Tags]
	status    parallel.Memo[struct{}, Recall]
	manifests parallel.Memo[string, *registry.Manifest]
}

func (o *ociOrigin) tags(ctx context.Context) (registry.Tags, error) {
	tags, err := o.listing.Get(ctx, struct{}{}, func() (registry.Tags, error) { return o.repository.Tags(ctx) })
	if err != nil {
		return nil, err
	}
	o.listed.CompareAndSwap(nil, &tags)
	return *o.listed.Load(), nil
}

// recheck asks directly for what an out-of-date list of tags may lack.
func (o *ociOrigin) recheck(ctx context.Context, version skill.Version) (registry.Tags, error) {
	tags, err := o.tags(ctx)
	if err != nil {
		return nil, err
	}
	var versions []skill.Version
	if !version.IsZero() {
		versions = append(versions, version)
	}
	if tags, err = o.repository.Recheck(ctx, tags, versions...); err != nil {
		return nil, err
	}
	o.listed.Store(&tags)
	return tags, nil
}

func (o *ociOrigin) manifest(ctx context.Context, reference string) (*registry.Manifest, error) {
	return o.manifests.Get(ctx, reference, func() (*registry.Manifest, error) { return o.repository.Manifest(ctx, reference) })
}

func (o *ociOrigin) manifestOf(ctx context.Context, offer Offer) (*registry.Manifest, error) {
	if offer.Digest != "" {
		return o.manifest(ctx, offer.Digest)
	}
	tags, err := o.tags(ctx)
	if err != nil {
		return nil, err
	}
	return o.manifest(ctx, cmp.Or(tags.Versions()[offer.Version], offer.Version.Tag()))
}

// Discover makes requests only for All: the source may be a namespace, or another
// tool's artifact with several skills.
func (o *ociOrigin) Discover(ctx context.Context, ref skill.Ref, query discovery.Query) (Discovery, error) {
	itself := Discovery{Skills: []Found{{Ref: ref}}}
	if !query.All {
		return itself, nil
	}
	offer, err := Best(ctx, o, ref)
	if mayBeNamespace(ref, err) {
		return o.browse(ctx, query, err)
	}
	if err != nil {
		return Discovery{}, err
	}
	manifest, err := o.manifestOf(ctx, offer)
	if err != nil || manifest.IsCollection() {
		return itself, err
	}
	_, err = o.repository.Pull(ctx, manifest, "")
	several, ok := errors.AsType[*registry.SeveralSkillsError](err)
	if !ok {
		return itself, err
	}
	var each Discovery
	for _, name := range several.Names {
		ref.Name = name
		each.Skills = append(each.Skills, Found{Ref: ref})
	}
	return each, nil
}

func (o *ociOrigin) Offers(ctx context.Context, question Question) ([]Offer, error) {
	if !question.Versions {
		return o.namedOffer(ctx, question)
	}
	tags, err := o.tags(ctx)
	if errors.Is(err, registry.ErrOffline) {
		return o.rememberedOffers(question, err)
	}
	if err == nil && !question.Exact.IsZero() && tags.Versions()[question.Exact] == "" {
		tags, err = o.recheck(ctx, question.Exact)
	}
	if err != nil {
		return nil, err
	}
	var offers []Offer
	for version := range tags.Versions() {
		offer := question.offer()
		offer.Version = version
		offers = append(offers, offer)
	}
	named := slices.DeleteFunc(slices.Clone(tags), func(tag string) bool {
		return strings.HasPrefix(tag, "sha256-") || registry.IsStatusTag(tag)
	})
	if len(offers) == 0 && len(named) > 0 {
		return nil, fmt.Errorf("%s has no version such as 1.2.0 among its tags %.200q: name one, as in %s:%s",
			o.source, strings.Join(named, " "), o.source, named[len(named)-1])
	}
	return newestFirst(offers), nil
}

// namedOffer resolves a digest, or a tag that is no version.
func (o *ociOrigin) namedOffer(ctx context.Context, question Question) ([]Offer, error) {
	manifest, err := o.manifest(ctx, cmp.Or(question.Digest, question.Tag))
	if err != nil {
		return nil, err
	}
	offer := question.offer()
	offer.Digest, offer.Version = manifest.Digest, question.Exact
	if question.Exact.IsZero() {
		offer.Ref = question.Tag
		// If the artifact states something that is no version, the offer has none.
		offer.Version, _ = skill.ParseVersion(manifest.StatedVersion())
	}
	return []Offer{offer}, nil
}

func (o *ociOrigin) Pin(ctx context.Context, offer Offer) (lockfile.Entry, error) {
	entry := offer.entry()
	manifest, err := o.manifestOf(ctx, offer)
	if err != nil {
		return entry, err
	}
	entry.Digest, entry.Collection, entry.Plugin = manifest.Digest, manifest.IsCollection(), manifest.IsPlugin()
	entry.From = manifest.Provenance().From
	entry.Requires, err = o.requires(ctx, manifest, offer.Name)
	return entry, err
}

func (o *ociOrigin) requires(ctx context.Context, manifest *registry.Manifest, name skill.Name) ([]string, error) {
	if manifest.IsCollection() {
		members, err := o.repository.Members(ctx, manifest)
		return report.Strings(members), err
	}
	if requires, stated, err := manifest.Requires(); stated {
		return report.Strings(requires), err
	}
	// Another tool wrote the artifact, so only the front matter can tell.
	content, err := o.repository.Pull(ctx, manifest, name)
	if err != nil {
		return nil, err
	}
	return requiresOf(content.Tree)
}

// Fetch asks for the manifest and for the layers that the lock names in one wave.
func (o *ociOrigin) Fetch(ctx context.Context, entry lockfile.Entry) (Fetched, error) {
	manifest, err := o.repository.PinnedManifest(ctx, entry.Digest, entry.Layers)
	if err != nil {
		return Fetched{}, err
	}
	unpack := func(ctx context.Context) (Content, error) { return o.unpack(ctx, entry, manifest) }
	return Fetched{Description: manifest.Description(), Exceptions: manifest.Exceptions(), Provenance: manifest.Provenance(), Unpack: unpack}, nil
}

func (o *ociOrigin) unpack(ctx context.Context, entry lockfile.Entry, manifest *registry.Manifest) (Content, error) {
	if manifest.IsCollection() != entry.Collection {
		return Content{}, fmt.Errorf("%w: the lock and the artifact disagree on whether it is a collection", ErrMismatch)
	}
	if entry.Collection {
		return Content{}, o.checkCollection(ctx, entry, manifest)
	}
	content, err := o.repository.Pull(ctx, manifest, entry.Name)
	if err != nil {
		return Content{}, err
	}
	return Content{Tree: content.Tree, Layers: content.Layers}, checkVersion(entry, content.StatedVersions...)
}

func (o *ociOrigin) checkCollection(ctx context.Context, entry lockfile.Entry, manifest *registry.Manifest) error {
	members, err := o.repository.Members(ctx, manifest)
	if err != nil {
		return err
	}
	if name, err := skill.ParseName(manifest.Name()); err == nil && name != entry.Name {
		return &WrongNameError{Wanted: entry.Name, Found: name, Source: o.source}
	}
	return errors.Join(checkVersion(entry, manifest.StatedVersion()), CheckRequires(entry, members))
}

// checkVersion stops one signed version from standing in for another.
func checkVersion(entry lockfile.Entry, stated ...string) error {
	if !entry.Version.IsZero() && !entry.Version.IsStatedBy(stated...) {
		// One signed release may have been made to stand in for another.
		err := fmt.Errorf("%w: it is served as %s, but the artifact says that it is %.40q", ErrMismatch, entry.Version, strings.Join(stated, " and "))
		byDigest := skill.Ref{Name: entry.Name, Source: entry.Source, Digest: entry.Digest}
		return report.Wrap(report.Version, err, report.Run("if its publisher tags by another scheme, take exactly these bytes by digest, with", "install", byDigest.String()))
	}
	return nil
}

// Tagged passes over a tag that is no version, such as latest, which is meant to move.
func (o *ociOrigin) Tagged(ctx context.Context, entry lockfile.Entry) (Tag, error) {
	tags, err := o.recheck(ctx, entry.Version)
	if err != nil || entry.Version.IsZero() || entry.Ref != "" {
		return Tag{}, err
	}
	tag := Tag{Name: entry.Version.String(), Locked: entry.Digest}
	reference, listed := tags.Versions()[entry.Version]
	if !listed {
		return tag, nil
	}
	if o.repository.ConfirmsTag(ctx, reference, entry.Digest) {
		tag.Now = entry.Digest
		return tag, nil
	}
	manifest, err := o.manifest(ctx, reference)
	if err != nil {
		return Tag{}, err
	}
	tag.Now = manifest.Digest
	return tag, nil
}

func (o *ociOrigin) Signatures(ctx context.Context, digest string) ([][]byte, error) {
	var tags registry.Tags
	if listed := o.listed.Load(); listed != nil {
		tags = *listed
	}
	return o.repository.Bundles(ctx, digest, tags)
}

func (o *ociOrigin) Signature(ctx context.Context, digest string) ([]byte, error) {
	return o.repository.Bundle(ctx, digest)
}
