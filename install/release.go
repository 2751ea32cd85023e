package install

import (
	"context"
	"errors"
	"slices"

	"skillpkg/internal/parallel"
	"skillpkg/lockfile"
	"skillpkg/registry"
	"skillpkg/skill"
	"skillpkg/verify"
)

// A Release is a skill or collection as its source has it. Its digests, name
// and version have been checked; it has been neither validated nor scanned.
type Release struct {
	// Entry has the signer only if the trust rules accept it.
	lockfile.Entry
	Description string
	// Files is nil for a collection.
	Files *skill.Tree
	// Versions are all that the source has, newest first.
	Versions []skill.Version
	Status   registry.Status
	// Signatures say who has signed it, whatever the rules.
	Signatures []verify.Claim
	// Refusal says why the trust rules would not let it be installed, or is nil.
	Refusal *verify.RefusedError
}

// Inspect fetches the newest release that a reference allows, without
// installing it. With all set, it takes every skill of a source with several.
func (p *Project) Inspect(ctx context.Context, typed skill.Ref, all bool) ([]*Release, error) {
	r := p.newRun(Request{All: all})
	ref, err := p.Expand(typed)
	if err != nil {
		return nil, err
	}
	refs, err := r.discover(ctx, ref)
	if err != nil {
		return nil, err
	}
	releases, errs := parallel.Map(refs, cap(r.unpacking), func(ref skill.Ref) (*Release, error) {
		release, err := r.inspect(ctx, ref)
		return release, about(ref.Name, err)
	})
	return releases, errors.Join(errs...)
}

func (r *run) inspect(ctx context.Context, ref skill.Ref) (*Release, error) {
	offers, err := r.offersFor(ctx, askFor(ref))
	if err != nil {
		return nil, err
	}
	best, err := r.bestOffer(ctx, ref)
	// A yanked version can still be looked at.
	if at := slices.IndexFunc(offers, func(o offer) bool { return allowsOffer(need{Ref: ref}, o) }); errors.Is(err, errNoMatch) && at >= 0 {
		best, err = offers[at], nil
	}
	if err != nil {
		return nil, err
	}
	release := &Release{}
	for _, o := range offers {
		if !o.Version.IsZero() {
			release.Versions = append(release.Versions, o.Version)
		}
	}
	if release.Entry, err = r.complete(ctx, best); err != nil {
		return nil, err
	}
	var manifest *registry.Manifest
	if ref.Source.IsOCI() {
		if manifest, err = r.inspectArtifact(ctx, release); err != nil {
			return nil, err
		}
	}
	if release.Files, err = r.unpack(ctx, &release.Entry, manifest); err != nil || release.Files == nil {
		return release, err
	}
	if err := bindTree(release.Entry, release.Files); err != nil {
		return nil, err
	}
	front, _, err := release.Files.FrontMatter()
	release.Tree, release.Description = release.Files.Sum(), front.Description()
	return release, err
}

func (r *run) inspectArtifact(ctx context.Context, release *Release) (*registry.Manifest, error) {
	manifest, err := r.manifestOf(ctx, release.Entry)
	if err != nil {
		return nil, err
	}
	status, err := r.recallOf(ctx, release.Source)
	if err != nil {
		return nil, err
	}
	release.Description, release.Status = manifest.Description(), status.Status
	signatures, err := r.signaturesOf(ctx, release.Source, release.Digest)
	if errors.Is(err, registry.ErrOffline) {
		if signatures = r.hintedSignatures(ctx, release.Source, release.Digest, nil, verify.Policy{}); len(signatures) > 0 {
			err = nil
		}
	}
	if err != nil {
		return nil, err
	}
	release.Signatures = r.sigstore.Signers(ctx, release.Digest, signatures)
	verdict, err := r.checkSignatures(ctx, release.Source, release.Digest, signatures)
	if release.Signer = verdict.Signer; errors.As(err, &release.Refusal) {
		err = nil
	}
	return manifest, err
}

// Closure resolves references and all that they require, apart from the
// project's own skills. It checks no signature and fetches no file, so the
// entries are good for copying and not for installing.
func (p *Project) Closure(ctx context.Context, typed []skill.Ref, acceptSources []skill.Namespace) ([]lockfile.Entry, error) {
	r := p.newRun(Request{Add: typed, AcceptSources: acceptSources})
	r.roots = map[skill.Name]skill.Ref{}
	if err := errors.Join(r.addConsent(), r.addRoots(ctx)); err != nil {
		return nil, err
	}
	lock, err := r.resolveLock(ctx)
	if err != nil {
		return nil, err
	}
	return lock.Sorted(), nil
}

// CheckLock returns the lock if the manifest leads to it, and else a [StaleError].
// It uses no network.
func (p *Project) CheckLock(ctx context.Context) (*lockfile.Lock, error) {
	r, err := p.current(ctx)
	if err != nil {
		return nil, err
	}
	return r.old, nil
}
