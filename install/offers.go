package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"skillpkg/internal/cache"
	"skillpkg/lockfile"
	"skillpkg/registry"
	"skillpkg/skill"
)

// An offer is a lock entry in the making: something that a source has, of which
// no more has been fetched than it takes to choose it.
type offer = lockfile.Entry

// An ask is one question to a source: its versions, or what a tag, digest or
// git ref stands for. References that differ only in range share one.
type ask struct {
	name                       skill.Name
	source                     skill.Source
	versions                   bool
	tag, digest, gitRef, skill string
}

func askFor(ref skill.Ref) ask {
	a := ask{name: ref.Name, source: ref.Source, tag: ref.Tag, digest: ref.Digest, gitRef: ref.GitRef}
	if selectsByPath(ref) {
		a.skill = ref.Skill
	}
	if _, isVersion := skill.VersionOfTag(ref.Tag); isVersion && ref.Digest == "" {
		a.tag = ""
	}
	a.versions = !ref.Range.IsZero() || ref.Source.IsOCI() && a.tag+a.digest == ""
	return a
}

// offersFor answers an ask, newest first. Yanked versions are among them.
func (r *run) offersFor(ctx context.Context, a ask) ([]offer, error) {
	return r.offers.Get(ctx, a, func() ([]offer, error) {
		r.useCache(ctx)
		base := offer{Name: a.name, Source: a.source}
		if a.skill != "" {
			base.Path = cmp.Or(cleanSelector(a.skill), ".")
		}
		var offers []offer
		var err error
		switch {
		case a.source.Kind() == skill.Path:
			offers = []offer{base}
		case a.source.Kind() == skill.Git:
			offers, err = r.gitOffers(ctx, a, base)
		case a.versions:
			offers, err = r.versionOffers(ctx, base)
		default:
			offers, err = r.pinnedOffer(ctx, a, base)
		}
		slices.SortFunc(offers, func(a, b offer) int { return b.Version.Compare(a.Version) })
		return offers, err
	})
}

func (r *run) gitOffers(ctx context.Context, a ask, base offer) (offers []offer, err error) {
	if !a.versions {
		if base.Commit, err = r.git.Resolve(ctx, a.source, a.gitRef); base.Commit != a.gitRef {
			base.Ref = a.gitRef
		}
		return []offer{base}, err
	}
	commits, err := r.git.Tags(ctx, a.source)
	for version, tag := range registry.Tags(slices.Sorted(maps.Keys(commits))).Versions() {
		base.Version, base.Commit = version, commits[tag]
		offers = append(offers, base)
	}
	return offers, err
}

func (r *run) tagsOf(ctx context.Context, source skill.Source) (registry.Tags, error) {
	return r.tags.Get(ctx, source, func() (registry.Tags, error) { return r.registry.Repository(source).Tags(ctx) })
}

func (r *run) versionOffers(ctx context.Context, base offer) ([]offer, error) {
	tags, err := r.tagsOf(ctx, base.Source)
	if errors.Is(err, registry.ErrOffline) {
		return r.cachedOffers(base, err)
	}
	if err != nil {
		return nil, err
	}
	var offers []offer
	for base.Version = range tags.Versions() {
		offers = append(offers, base)
	}
	named := slices.DeleteFunc(slices.Clone(tags), func(tag string) bool { return strings.HasPrefix(tag, "sha256-") || tag == registry.StatusTag })
	if len(offers) == 0 && len(named) > 0 {
		return nil, fmt.Errorf("%s has no version such as 1.2.0 among its tags %.200q: name one, as in %s:%s",
			base.Source, strings.Join(named, " "), base.Source, named[len(named)-1])
	}
	return offers, nil
}

// cachedOffers lists the versions that this user has checked before.
func (r *run) cachedOffers(base offer, offline error) (offers []offer, _ error) {
	digests, _ := cache.Load[map[skill.Version]string](r.cache, cache.Artifacts, string(base.Source))
	for base.Version, base.Digest = range digests {
		offers = append(offers, base)
	}
	if len(offers) == 0 {
		return nil, offline
	}
	return offers, nil
}

// rememberArtifact lets an offline run find a version and its signatures.
func (r *run) rememberArtifact(entry lockfile.Entry, signatures []string) error {
	if entry.Source.Kind() != skill.Remote {
		return nil
	}
	if err := cache.Store(r.cache, cache.Artifacts, entry.Digest, signatures); err != nil || entry.Version.IsZero() {
		return err
	}
	digests, found := cache.Load[map[skill.Version]string](r.cache, cache.Artifacts, string(entry.Source))
	if !found {
		digests = map[skill.Version]string{}
	}
	digests[entry.Version] = entry.Digest
	return cache.Store(r.cache, cache.Artifacts, string(entry.Source), digests)
}

// pinnedOffer resolves a digest, or a tag that is no version, once.
func (r *run) pinnedOffer(ctx context.Context, a ask, base offer) ([]offer, error) {
	manifest, err := r.registry.Repository(a.source).Manifest(ctx, cmp.Or(a.digest, a.tag))
	if err != nil {
		return nil, err
	}
	var isVersion bool
	if base.Version, isVersion = skill.VersionOfTag(a.tag); !isVersion {
		// What is no version binds nothing, and the offer then has none.
		base.Version, _ = skill.ParseVersion(manifest.StatedVersion())
		base.Ref = a.tag
	}
	base.Digest = manifest.Digest
	return []offer{base}, nil
}

var errNoMatch = errors.New("no version matches")

// bestOffer returns the newest offer that a reference allows and that is not yanked.
func (r *run) bestOffer(ctx context.Context, ref skill.Ref) (offer, error) {
	offers, err := r.offersFor(ctx, askFor(ref))
	if err != nil {
		return offer{}, err
	}
	usable, err := r.withoutYanked(ctx, offers)
	if err != nil {
		return offer{}, err
	}
	var labels []string
	for _, o := range usable {
		if allowsOffer(need{Ref: ref}, o) {
			return o, nil
		}
		labels = append(labels, o.Label())
	}
	return offer{}, r.withYanks(ctx, fmt.Errorf("%w %s in %s, which has: %.400s", errNoMatch, wantedText(ref), ref.Source, cmp.Or(strings.Join(labels, ", "), "none")))
}

// allowsOffer differs from need.allows in that an offer's path is still a selector.
func allowsOffer(n need, o offer) bool {
	o.Path = cleanSelector(o.Path)
	return n.allows(o)
}

func (r *run) manifestOf(ctx context.Context, o offer) (*registry.Manifest, error) {
	reference := o.Digest
	if reference == "" {
		tags, err := r.tagsOf(ctx, o.Source)
		if err != nil {
			return nil, err
		}
		reference = tags.Versions()[o.Version]
	}
	return r.registry.Repository(o.Source).Manifest(ctx, reference)
}

func offerID(o offer) string {
	return strings.Join([]string{string(o.Name), string(o.Source), o.Version.String(), o.Ref, o.Digest, o.Commit, o.Path, string(o.Tree)}, "\n")
}

// complete fetches what an offer requires, and the digest or path that pins it.
// A locked entry is complete already, and is compared with its artifact later.
func (r *run) complete(ctx context.Context, o offer) (lockfile.Entry, error) {
	if o.Tree != "" || o.Collection {
		return o, nil
	}
	return r.completed.Get(ctx, offerID(o), func() (lockfile.Entry, error) {
		var requires []skill.Ref
		var err error
		if o.Source.IsOCI() {
			requires, err = r.completeArtifact(ctx, &o)
		} else {
			requires, err = r.completeFolder(ctx, &o)
		}
		o.Requires = asLines(requires)
		return o, err
	})
}

func (r *run) completeArtifact(ctx context.Context, o *offer) ([]skill.Ref, error) {
	manifest, err := r.manifestOf(ctx, *o)
	if err != nil {
		return nil, err
	}
	repository := r.registry.Repository(o.Source)
	if o.Digest, o.Collection = manifest.Digest, manifest.IsCollection(); o.Collection {
		return repository.Members(ctx, manifest)
	}
	if requires, stated, err := manifest.Requires(); stated {
		return requires, err
	}
	content, err := repository.Pull(ctx, manifest, o.Name)
	if err != nil {
		return nil, err
	}
	return requiresOf(content.Tree)
}

func (r *run) completeFolder(ctx context.Context, o *offer) ([]skill.Ref, error) {
	set, err := r.openSet(ctx, *o)
	if err != nil {
		return nil, err
	}
	selector := cmp.Or(o.Path, string(o.Name))
	if o.Source.Kind() == skill.Path && o.Path == "" && len(set.Skills) == 1 {
		selector = ""
	}
	found, err := set.Select(selector)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", o.Source, err)
	}
	tree, err := found.Tree()
	if err != nil {
		return nil, err
	}
	o.Path, o.Tree = found.Path, tree.Sum()
	return requiresOf(tree)
}

func requiresOf(tree *skill.Tree) ([]skill.Ref, error) {
	front, _, err := tree.FrontMatter()
	if front == nil {
		return nil, err
	}
	return front.Requires()
}
