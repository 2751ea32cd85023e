package query

import (
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"
	"time"

	"skillpkg/install/internal/check"
	"skillpkg/install/internal/draft"
	"skillpkg/install/internal/resolve"
	"skillpkg/internal/licence"
	"skillpkg/internal/needs"
	"skillpkg/internal/origin"
	"skillpkg/internal/parallel"
	"skillpkg/internal/report"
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
	// Needs are what those files use and do not hold.
	Needs []needs.Need
	// Versions are all that the source has, newest first.
	Versions []skill.Version
	Status   registry.Status
	// Signatures say who has signed it, whatever the rules.
	Signatures []verify.Claim
	// Refusal says why the trust rules would not let it be installed, or is nil.
	Refusal *verify.RefusedError
	// Provenance is where an artifact says that it was packed from.
	Provenance registry.Provenance
	// LicencesAbove returns the licence files of the repository around it.
	LicencesAbove func() ([]skill.File, error)
}

// License works out the licence. That can take a second, so it is done on demand.
func (r *Release) License() (licence.Licence, error) {
	if r.Files == nil {
		return licence.Licence{}, nil
	}
	return licence.Of(r.Files, r.LicencesAbove)
}

// maxDated bounds the requests for the dates of a long history.
const maxDated = 20

// Dates returns when the newest versions of an artifact were signed, as far as their
// signatures say. They are for showing: a date counts here whoever states it.
func (v *View) Dates(ctx context.Context, release *Release) map[skill.Version]time.Time {
	from, err := v.store.Origins.For(ctx, release.Source)
	if err != nil || !release.Source.IsOCI() {
		return nil
	}
	anyone := verify.Policy{Project: []lockfile.Rule{{Namespace: string(release.Source), Unsigned: true}}}
	versions := release.Versions[:min(len(release.Versions), maxDated)]
	found, _ := parallel.Map(versions, origin.InFlight, func(version skill.Version) (time.Time, error) {
		entry, err := from.Pin(ctx, origin.Offer{Name: release.Name, Source: release.Source, Version: version})
		if err != nil {
			return time.Time{}, err
		}
		signatures, err := v.store.Verifier.Signatures(ctx, from, entry.Digest)
		if err != nil {
			return time.Time{}, err
		}
		return v.Sigstore().SignedAt(ctx, release.Source, entry.Digest, signatures, anyone)
	})
	dates := map[skill.Version]time.Time{}
	for i, date := range found {
		if !date.IsZero() {
			dates[versions[i]] = date.UTC()
		}
	}
	return dates
}

// Inspect fetches the newest release that a typed reference allows, without
// installing it. With all set, it takes every skill of a source with several.
func (v *View) Inspect(ctx context.Context, typed skill.Ref, all bool) ([]*Release, error) {
	return v.releases(ctx, typed, all, v.viewable)
}

// Fetch is [View.Inspect] for skills that will be published again. It takes
// what a new resolution would, so nothing that is yanked or too young.
func (v *View) Fetch(ctx context.Context, typed skill.Ref, all bool) ([]*Release, error) {
	upstream := v.ForRepublishing()
	defer upstream.Close()
	return upstream.releases(ctx, typed, all, upstream.catalogue.Best)
}

func (v *View) releases(ctx context.Context, typed skill.Ref, all bool, choose func(context.Context, skill.Ref) (origin.Offer, error)) ([]*Release, error) {
	// A bare name leads to the manifest's source, which may be a stranger's choice.
	if root, listed := v.Roots[typed.Name]; listed && typed.IsBare() {
		if err := v.CheckSource(lockfile.Entry{Name: typed.Name, Source: root.Source}, v.Locked()); err != nil {
			return nil, report.About(typed.Name, err)
		}
	}
	skills, notes, err := draft.Discover(ctx, v.State, v.store.Origins, typed, all)
	if err != nil {
		return nil, err
	}
	for i := 0; all && i < len(notes); i++ {
		v.store.World.Registry.Warn(notes[i].Message)
	}
	releases, errs := parallel.Map(skills, runtime.GOMAXPROCS(0), func(found origin.Found) (*Release, error) {
		if found.Err != nil {
			return nil, found.Err
		}
		offer, err := choose(ctx, found.Ref)
		if err != nil {
			return nil, report.About(found.Ref.Name, err)
		}
		release, err := v.inspect(ctx, found.Ref, offer)
		return release, report.About(found.Ref.Name, err)
	})
	return releases, errors.Join(errs...)
}

func (v *View) inspect(ctx context.Context, ref skill.Ref, offer origin.Offer) (*Release, error) {
	from, err := v.store.Origins.For(ctx, ref.Source)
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
	release.Provenance, release.LicencesAbove = fetched.Provenance, licencesAbove(ctx, content)
	if err := v.judgeRelease(ctx, from, release, content); err != nil || content.Tree == nil {
		return release, err
	}
	named := release.Entry
	named.RenamedFrom = string(ref.Name)
	if err := check.Bind(named, content.Tree); err != nil {
		return nil, err
	}
	release.Needs = needs.Of(content.Tree.Files(), content.Around)
	front, _, _ := content.Tree.FrontMatter()
	release.Tree, release.Description = content.Tree.Sum(), front.Description()
	return release, nil
}

// viewable returns the best offer, or else a yanked one, which can still be looked at.
func (v *View) viewable(ctx context.Context, ref skill.Ref) (origin.Offer, error) {
	from, err := v.store.Origins.For(ctx, ref.Source)
	if err != nil {
		return origin.Offer{}, err
	}
	best, err := origin.Best(ctx, from, ref)
	if _, noMatch := errors.AsType[*origin.NoMatchError](err); !noMatch {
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
	recall, err := origin.RecallOf(ctx, from)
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
func (v *View) judgeRelease(ctx context.Context, from origin.Origin, release *Release, content origin.Content) error {
	var verdict verify.Verdict
	var err error
	if origin.TraitsOf(release.Source).Artifacts {
		signatures, lookupErr := v.store.Verifier.Signatures(ctx, from, release.Digest)
		if lookupErr != nil {
			return lookupErr
		}
		release.Signatures = v.store.Verifier.Sigstore.Signers(ctx, release.Digest, signatures)
		verdict, err = v.store.Verifier.Check(ctx, release.Source, release.Digest, signatures)
	} else {
		verdict, err = v.store.Verifier.VerifyFiles(ctx, release.Source, content)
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

// licencesAbove reads now whatever may be needed of the source, which is
// closed by the time that the result is called.
func licencesAbove(ctx context.Context, content origin.Content) func() ([]skill.File, error) {
	var files []skill.File
	var err error
	if content.Licences != nil {
		files, err = content.Licences(ctx)
	}
	return func() ([]skill.File, error) { return files, err }
}

// Resolve pins typed references and all that they require, apart from the project's
// own skills. It checks no signature and fetches no file, so the entries are good
// for copying and not for installing.
func (v *View) Resolve(ctx context.Context, typed []skill.Ref) ([]lockfile.Entry, error) {
	refs := slices.Clone(typed)
	for i := range refs {
		var err error
		if refs[i], err = v.Expand(refs[i]); err != nil {
			return nil, err
		}
	}
	// Copying installs nothing, so no release is too young for it.
	apart := New(v.WithoutSkills().WithPolicy(func(policy *lockfile.Policy) { policy.MinAge = 0 }), v.store.World)
	defer apart.Close()
	drafted, err := draft.Run(ctx, apart.State, apart.store.Origins, draft.Wish{Add: refs})
	if err := errors.Join(append(drafted.Failures, err)...); err != nil {
		return nil, err
	}
	resolution, err := apart.catalogue.Resolve(ctx, apart.Apply(drafted.Edits...), resolve.Query{})
	errs := []error{err}
	for _, name := range slices.Sorted(maps.Keys(resolution.Failed)) {
		errs = append(errs, resolution.Failed[name])
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	// A copy keeps no record of its source, so a denial would be lost on the way.
	entries := resolution.Lock.Sorted()
	for _, entry := range entries {
		errs = append(errs, report.About(entry.Name, v.Policy.Deny(entry.Lineage())))
	}
	return entries, errors.Join(errs...)
}
