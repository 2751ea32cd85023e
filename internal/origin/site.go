package origin

import (
	"cmp"
	"context"
	"fmt"

	"skillpkg/internal/cache"
	"skillpkg/internal/discovery"
	"skillpkg/internal/parallel"
	"skillpkg/internal/site"
	"skillpkg/internal/source"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// siteKind is a web site's index of skills, or the address of one download.
// Neither has versions: each offers what it serves now, pinned by digest.
type siteKind struct{ manySkills }

func (siteKind) Traits() Traits { return Traits{} }

func (siteKind) Allows(ref skill.Ref, offer Offer) bool {
	return ref.Digest == "" || ref.Digest == offer.Digest
}

// Sibling looks in the same index, or in the very same download.
func (siteKind) Sibling(parent lockfile.Entry, ref skill.Ref) skill.Ref {
	sibling := skill.Ref{Name: ref.Name, Source: parent.Source}
	if parent.Source.Kind() == skill.Download {
		sibling.Digest = parent.Digest
	}
	return sibling
}

// cached keeps the download, since the site may no longer have it.
func (siteKind) cached(store cache.Cache, entry lockfile.Entry) []string {
	return []string{store.Path(cache.Blobs, entry.Digest)}
}

func (siteKind) open(set *Set, from skill.Source) Origin {
	config := set.config
	client := site.New(site.Options{
		Transport: config.Registry.Transport(), PlainHTTP: config.Network.PlainHTTP, Cache: config.Cache,
		Credential: config.Registry.CredentialOnFile, AskHelper: config.Registry.Credential,
	})
	if from.Kind() == skill.Download {
		return &downloadOrigin{web: web{client: client, source: from}}
	}
	return &siteOrigin{web: web{client: client, source: from}}
}

// web holds what a site and a download share.
type web struct {
	client *site.Client
	source skill.Source
	sets   parallel.Memo[string, *source.Set]
	served parallel.Memo[string, opened]
}

// unpack opens each digest once. It calls get only if that is still to be done.
func (w *web) unpack(ctx context.Context, digest string, get func() (*site.Download, error)) (*source.Set, error) {
	return w.sets.Get(ctx, digest, func() (*source.Set, error) {
		download, err := get()
		if err != nil {
			return nil, err
		}
		set, err := download.Open()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", w.source, err)
		}
		return set, nil
	})
}

// An opened download is one that a source serves now.
type opened struct {
	digest string
	set    *source.Set
}

// open opens what the source serves under a key. It calls get once for each key.
func (w *web) open(ctx context.Context, key string, get func() (*site.Download, error)) (opened, error) {
	return w.served.Get(ctx, key, func() (opened, error) {
		download, err := get()
		if err != nil {
			return opened{}, err
		}
		set, err := w.unpack(ctx, download.Digest, func() (*site.Download, error) { return download, nil })
		return opened{download.Digest, set}, err
	})
}

// A downloadOrigin is a zip, a tarball or a SKILL.md. An entry's path is the
// skill's folder in it.
type downloadOrigin struct{ web }

// serve returns the download that has a digest, or for "" the current one.
func (o *downloadOrigin) serve(ctx context.Context, digest string) (opened, error) {
	return o.open(ctx, digest, func() (*site.Download, error) { return o.client.Download(ctx, o.source.Location(), digest) })
}

func (o *downloadOrigin) Discover(ctx context.Context, ref skill.Ref, query discovery.Query) (Discovery, error) {
	download, err := o.serve(ctx, ref.Digest)
	if err != nil {
		return Discovery{}, err
	}
	return chooseIn(ctx, download.set, ref, query)
}

func (o *downloadOrigin) Offers(ctx context.Context, question Question) ([]Offer, error) {
	download, err := o.serve(ctx, question.Digest)
	offer := question.offer()
	offer.Digest = download.digest
	return []Offer{offer}, err
}

func (o *downloadOrigin) Pin(ctx context.Context, offer Offer) (lockfile.Entry, error) {
	download, err := o.serve(ctx, offer.Digest)
	if err != nil {
		return lockfile.Entry{}, err
	}
	return pinIn(download.set, offer)
}

func (o *downloadOrigin) Fetch(ctx context.Context, entry lockfile.Entry) (Fetched, error) {
	set, err := o.unpack(ctx, entry.Digest, func() (*site.Download, error) {
		return o.client.RestoreDownload(ctx, o.source.Location(), entry.Digest)
	})
	if err != nil {
		return Fetched{}, err
	}
	return fetchIn(set, entry)
}

// A siteOrigin is a well-known index. An entry's path is the skill's name there.
type siteOrigin struct{ web }

// downloadsInFlight bounds the skills of one site that are fetched at once.
const downloadsInFlight = 6

// serve returns the skill of an entry, and the digest of its download.
func (o *siteOrigin) serve(ctx context.Context, index *site.Index, entry site.Entry) (*source.Found, string, error) {
	download, err := o.open(ctx, entry.Name, func() (*site.Download, error) { return o.client.Get(ctx, index, entry) })
	if err != nil {
		return nil, "", err
	}
	found, err := skillOf(download.set)
	return found, download.digest, err
}

// skillOf returns the skill at the top of an entry's download. It also takes a
// wrapper folder, which the specification forbids and people's zips have.
func skillOf(set *source.Set) (*source.Found, error) {
	if err := set.CheckNotEmpty(); err != nil {
		return nil, err
	}
	if len(set.Skills) > 1 {
		return nil, fmt.Errorf("the index lists one skill, and its archive holds %d", len(set.Skills))
	}
	return set.Skills[0], nil
}

// Discover chooses from the index alone, and then fetches what was chosen, unless it is only to be listed.
func (o *siteOrigin) Discover(ctx context.Context, ref skill.Ref, query discovery.Query) (Discovery, error) {
	index, err := o.client.Index(ctx, o.source.Location())
	if err != nil {
		return Discovery{}, err
	}
	selection, err := discovery.Choose(ctx, skillsIn(index), ref, query)
	if err != nil {
		return Discovery{}, fmt.Errorf("%s: %w", o.source, err)
	}
	type described struct {
		Found
		passOver discovery.Reason
	}
	chosen, _ := parallel.Map(selection.Taken, downloadsInFlight, func(taken discovery.Taken) (described, error) {
		entry, _ := index.Entry(taken.Path)
		if query.List && selection.Wholesale {
			return described{Found: asListed(entry, ref)}, nil
		}
		found, passOver := o.describe(ctx, index, entry, ref)
		return described{found, passOver}, nil
	})

	// Only its download shows that a skill is internal or unusable. A download that fails is a failure.
	result := Discovery{Remarks: selection.Remarks}
	for _, one := range chosen {
		if one.passOver == "" || !selection.Wholesale {
			result.Skills = append(result.Skills, one.Found)
			continue
		}
		offer := discovery.Offer{Skill: discovery.Skill{Path: one.Path, Stated: one.Path}, Name: one.Name(), PassedOver: one.passOver}
		if one.Err != nil {
			offer.Fault = one.Err.Error()
		}
		result.PassedOver = append(result.PassedOver, offer)
	}
	if len(result.Skills) == 0 {
		return Discovery{}, fmt.Errorf("%s: %w", o.source, &discovery.NothingOfferedError{PassedOver: len(result.PassedOver)})
	}
	return result, nil
}

func skillsIn(index *site.Index) (skills discovery.Index) {
	for _, entry := range index.Entries {
		listed := discovery.Skill{Path: entry.Name, Stated: entry.Name, Identity: entry.Name}
		if entry.Fault != nil {
			listed.Fault = entry.Fault.Error()
		}
		skills = append(skills, listed)
	}
	return skills
}

// asListed is what the index says of a skill.
func asListed(entry site.Entry, ref skill.Ref) Found {
	ref.Name, ref.Skill = discovery.NearestName(entry.Name), entry.Name
	return Found{Ref: ref, Path: entry.Name, Description: entry.Description}
}

// describe fetches an entry's skill, and says why taking all of a site should
// pass it over, if so. A skill that states another name than the index gives it is
// installed under the index's, so that choosing one skill cannot plant another.
func (o *siteOrigin) describe(ctx context.Context, index *site.Index, entry site.Entry, ref skill.Ref) (described Found, passOver discovery.Reason) {
	described = asListed(entry, ref)
	if entry.Fault != nil {
		described.Err = entry.Fault
		return described, discovery.Unusable
	}
	found, _, err := o.serve(ctx, index, entry)
	if err != nil {
		described.Err = err
		return described, ""
	}
	stated := found.Stated()
	own, _ := found.Name()
	own = cmp.Or(own, skill.Name(stated.Stated))
	listed := described.Ref.Name
	switch wanted := cmp.Or(ref.Name, listed); {
	case stated.Fault != "":
		described.Err = fmt.Errorf("%s: no agent could load %s: %s", o.source, listed, stated.Fault)
		return described, discovery.Unusable
	case wanted != own && wanted != listed:
		described.Err = &WrongNameError{Wanted: wanted, Found: own, Source: o.source}
	case wanted != own:
		described.As = listed
	}
	described.Ref.Name = own
	if stated.Internal {
		return described, discovery.Internal
	}
	return described, ""
}

// Offers leaves a skill that the index lacks for Pin to report, as in a repository.
func (o *siteOrigin) Offers(ctx context.Context, question Question) ([]Offer, error) {
	index, err := o.client.Index(ctx, o.source.Location())
	if err != nil {
		return nil, err
	}
	offer := question.offer()
	offer.Digest = question.Digest
	if entry, listed := index.Entry(nameInIndex(offer)); listed && offer.Digest == "" {
		_, offer.Digest, err = o.serve(ctx, index, entry)
	}
	return []Offer{offer}, err
}

func nameInIndex(offer Offer) string { return cmp.Or(offer.Path, string(offer.Name)) }

func (o *siteOrigin) Pin(ctx context.Context, offer Offer) (lockfile.Entry, error) {
	index, err := o.client.Index(ctx, o.source.Location())
	if err != nil {
		return lockfile.Entry{}, err
	}
	name, err := discovery.Locate(ctx, skillsIn(index), nameInIndex(offer))
	if err != nil {
		return lockfile.Entry{}, fmt.Errorf("%s: %w", o.source, err)
	}
	listed, _ := index.Entry(name)
	found, digest, err := o.serve(ctx, index, listed)
	if err != nil {
		return lockfile.Entry{}, err
	}
	if offer.Digest != "" && offer.Digest != digest {
		return lockfile.Entry{}, &site.DigestError{URL: cmp.Or(listed.URL, index.URL), Want: offer.Digest, Got: digest}
	}
	entry, err := pinFound(found, offer)
	entry.Digest, entry.Path = digest, listed.Name
	// A signed address stays out of the lock. The index gives a fresh one.
	if skill.CheckAddress(listed.URL) == nil {
		entry.URL = listed.URL
	}
	return entry, err
}

func (o *siteOrigin) Fetch(ctx context.Context, entry lockfile.Entry) (Fetched, error) {
	set, err := o.unpack(ctx, entry.Digest, func() (*site.Download, error) {
		return o.client.Restore(ctx, o.source.Location(), site.Pin{Name: entry.Path, URL: entry.URL, Digest: entry.Digest})
	})
	if err != nil {
		return Fetched{}, err
	}
	found, err := skillOf(set)
	if err != nil {
		return Fetched{}, err
	}
	entry.Path = found.Path
	return fetchIn(set, entry)
}
