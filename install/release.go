package install

import (
	"context"
	"errors"
	"runtime"
	"slices"

	"skillpkg/internal/origin"
	"skillpkg/internal/parallel"
	"skillpkg/internal/trust"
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
	// Provenance is where an artifact says that it was packed from.
	Provenance registry.Provenance
	// License works out the licence. That can take a second, so it is done on demand.
	License func() (License, error)
}

// Inspect fetches the newest release that a reference allows, without
// installing it. With all set, it takes every skill of a source with several.
func (p *Project) Inspect(ctx context.Context, typed skill.Ref, all bool) ([]*Release, error) {
	return p.inspect(ctx, typed, all, (*call).viewable)
}

// A chooser picks the offer that a reference stands for.
type chooser func(*call, context.Context, origin.Origin, skill.Ref) (origin.Offer, error)

func (p *Project) inspect(ctx context.Context, typed skill.Ref, all bool, choose chooser) ([]*Release, error) {
	lock, err := p.Lock()
	if err != nil {
		lock = emptyLock()
	}
	c := p.begin(Request{All: all}, storedLock{lock: lock})
	defer c.close()
	discovery, err := c.drafter(nil).discover(ctx, newDraft(c.settings), typed)
	if err != nil {
		return nil, err
	}
	if all {
		for _, warning := range discoveryWarnings(typed, discovery) {
			p.options.Warn(warning.Message)
		}
	}
	releases, errs := parallel.Map(discovery.Skills, runtime.GOMAXPROCS(0), func(found origin.Found) (*Release, error) {
		if found.Err != nil {
			return nil, found.Err
		}
		release, err := c.inspect(ctx, found.Ref, choose)
		return release, about(found.Ref.Name, err)
	})
	return releases, errors.Join(errs...)
}

func (c *call) inspect(ctx context.Context, ref skill.Ref, choose chooser) (*Release, error) {
	from, err := c.origins.For(ctx, ref.Source)
	if err != nil {
		return nil, err
	}
	offer, err := choose(c, ctx, from, ref)
	if err != nil {
		return nil, err
	}
	release, err := pinRelease(ctx, from, ref, offer)
	if err != nil {
		return nil, err
	}
	fetched, err := from.Fetch(ctx, release.Entry)
	if err != nil {
		return nil, err
	}
	content, err := fetched.Unpack(ctx)
	if err != nil {
		return nil, err
	}
	release.Description, release.Files, release.Layers = fetched.Description, content.Tree, content.Layers
	release.Provenance, release.License = fetched.Provenance, licenceOnDemand(ctx, content)
	if err := c.judgeRelease(ctx, from, release, content); err != nil || content.Tree == nil {
		return release, err
	}
	named := release.Entry
	named.RenamedFrom = string(ref.Name)
	if err := bind(named, content.Tree); err != nil {
		return nil, err
	}
	front, _, _ := content.Tree.FrontMatter()
	release.Tree, release.Description = content.Tree.Sum(), front.Description()
	return release, nil
}

// viewable returns the best offer, or else a yanked one, which can still be looked at.
func (*call) viewable(ctx context.Context, from origin.Origin, ref skill.Ref) (origin.Offer, error) {
	best, err := origin.Best(ctx, from, ref)
	if _, noMatch := errors.AsType[*NoMatchError](err); !noMatch {
		return best, err
	}
	offers, _ := from.Offers(ctx, origin.Ask(ref))
	if at := slices.IndexFunc(offers, func(offer origin.Offer) bool { return origin.Allows(ref, offer) }); at >= 0 {
		return offers[at], nil
	}
	return best, err
}

func pinRelease(ctx context.Context, from origin.Origin, ref skill.Ref, best origin.Offer) (*Release, error) {
	offers, err := from.Offers(ctx, origin.Ask(ref))
	if err != nil {
		return nil, err
	}
	recall, err := from.Recall(ctx)
	if err != nil {
		return nil, err
	}
	release := &Release{Status: recall.Status}
	for _, offer := range offers {
		if !offer.Version.IsZero() {
			release.Versions = append(release.Versions, offer.Version)
		}
	}
	release.Entry, err = from.Pin(ctx, best)
	return release, err
}

// judgeRelease says who signed a release, and what the trust rules make of that.
func (c *call) judgeRelease(ctx context.Context, from origin.Origin, release *Release, content origin.Content) error {
	var verdict verify.Verdict
	var err error
	if traitsOf(release.Source).Artifacts {
		signatures, lookupErr := c.verifier.Signatures(ctx, from, release.Digest)
		if lookupErr != nil {
			return lookupErr
		}
		release.Signatures = c.verifier.Sigstore.Signers(ctx, release.Digest, signatures)
		verdict, err = c.verifier.Check(ctx, release.Source, release.Digest, signatures)
	} else {
		verdict, err = c.verifier.VerifyFiles(ctx, release.Source, content)
	}
	release.Signer = verdict.Signer
	if unfit, ok := errors.AsType[*verify.FilesError](err); ok {
		err = &verify.RefusedError{Source: release.Source, Reason: verify.WrongFiles, Files: unfit}
	}
	if errors.As(err, &release.Refusal) {
		return nil
	}
	return err
}

// Resolve pins references and all that they require, apart from the project's
// own skills. It checks no signature and fetches no file, so the entries are good
// for copying and not for installing.
func (p *Project) Resolve(ctx context.Context, typed []skill.Ref, acceptSources []skill.Namespace) ([]lockfile.Entry, error) {
	c := p.begin(Request{Add: typed}, storedLock{lock: emptyLock()})
	defer c.close()
	// Copying installs nothing, so no release is too young for it.
	c.age.policy = trust.Policy{}
	draft := newDraft(c.settings)
	draft.manifest.Options = map[skill.Name]lockfile.Options{}
	draft.acceptSources(acceptSources)
	drafter := c.drafter(nil)
	if lock, err := p.Lock(); err == nil {
		drafter.old = lock
	}
	if err := errors.Join(drafter.addRoots(ctx, draft).failures...); err != nil {
		return nil, err
	}
	lock, err := c.resolver(draft, nil).run(ctx)
	if err != nil {
		return nil, err
	}
	return lock.Sorted(), nil
}

// Closure is the former name of [Project.Resolve].
//
// Deprecated: use [Project.Resolve], or package publish for copying.
func (p *Project) Closure(ctx context.Context, typed []skill.Ref, acceptSources []skill.Namespace) ([]lockfile.Entry, error) {
	return p.Resolve(ctx, typed, acceptSources)
}
