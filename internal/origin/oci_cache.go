package origin

import (
	"slices"

	"skillpkg/internal/cache"
	"skillpkg/internal/lazy"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// Remember notes an artifact that has passed its checks, with the digests of the
// signatures that passed, so that an offline run can find them all.
func Remember(store cache.Cache, entry lockfile.Entry, signatures []string) error {
	if KindOf(entry.Source) != (ociKind{skill.Remote}) {
		return nil
	}
	if err := cache.Store(store, cache.Artifacts, entry.Digest, signatures); err != nil || entry.Version.IsZero() {
		return err
	}
	digests := rememberedDigests(store, entry.Source)
	digests[entry.Version] = entry.Digest
	return cache.Store(store, cache.Artifacts, string(entry.Source), digests)
}

// RememberedSignatures returns the digests of the signatures that an artifact
// last passed with on this machine.
func RememberedSignatures(store cache.Cache, digest string) []string {
	signatures, _ := cache.Load[[]string](store, cache.Artifacts, digest)
	return signatures
}

func rememberedDigests(store cache.Cache, source skill.Source) map[skill.Version]string {
	digests, found := cache.Load[map[skill.Version]string](store, cache.Artifacts, string(source))
	if !found {
		return map[skill.Version]string{}
	}
	return digests
}

// rememberedOffers lists the versions that this user has checked before.
func (o *ociOrigin) rememberedOffers(question Question, offline error) ([]Offer, error) {
	var offers []Offer
	for version, digest := range rememberedDigests(o.config.Cache, o.source) {
		offer := question.offer()
		offer.Version, offer.Digest = version, digest
		offers = append(offers, offer)
	}
	if len(offers) == 0 {
		return nil, offline
	}
	return newestFirst(offers), nil
}

// namedDigest leads from a manifest to its config, and from an index to further manifests.
var namedDigest = lazy.Pattern(`"digest":\s*"(sha256:[0-9a-f]{64})"`)

// cachedBlobs lists an artifact's manifests, layers and signatures.
func cachedBlobs(store cache.Cache, entry lockfile.Entry) []string {
	var paths []string
	for _, digest := range slices.Concat(entry.Layers, entry.Signatures, RememberedSignatures(store, entry.Digest)) {
		paths = append(paths, store.Path(cache.Blobs, digest))
	}
	for queue := []string{entry.Digest}; len(queue) > 0; queue = queue[1:] {
		path := store.Path(cache.Blobs, queue[0])
		if slices.Contains(paths, path) {
			continue
		}
		paths = append(paths, path)
		data, _ := store.Blob(queue[0])
		for _, match := range namedDigest().FindAllSubmatch(data, -1) {
			queue = append(queue, string(match[1]))
		}
	}
	return paths
}
