package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"skillpkg/internal/parallel"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/registry"
	"skillpkg/skill"
	"skillpkg/verify"
)

var signFix = report.Pass("sign with", "--key", "FILE").Then(" or --keyless")

// errNoSigner reports a call that signs, on a [Publisher] that has no Signer.
var errNoSigner = report.Failure(report.Signing, "there is nobody to sign as", signFix)

// errUnvouched reports versions that were skipped because they may be a stranger's.
var errUnvouched = report.Failure(report.Signing, "what this signer has not signed before is skipped, since anyone who can push may have put it there",
	report.Pass("to rotate a key,", "--old-key", "FILE"), report.Pass("or if you vouch for all that is listed,", "--any-signer"))

// SignOptions say what is signed.
type SignOptions struct {
	// All signs every version that a reference allows, and not only the newest.
	All bool
	// OldKey, if set, is a public key in PEM. What neither it nor the signer has
	// signed is skipped, so that a rotation vouches for nothing that a stranger has pushed.
	OldKey string
	// AnySigner signs whatever is there. Without it or OldKey, that is done only
	// for one version named exactly, or where nothing has a signature yet.
	AnySigner bool
	DryRun    bool
}

// Sign adds a signature to what a reference names, unless the same signer's
// dated one is there already. It also signs the repository's status, so that a
// yank outlives the key that made it.
func (p *Publisher) Sign(ctx context.Context, ref skill.Ref, options SignOptions) ([]Result, error) {
	if p.Signer == nil {
		return nil, errNoSigner
	}
	if err := checkNamespace(ref.Source.Namespace()); err != nil {
		return nil, err
	}
	targets, tags, err := locate(ctx, p.Registry.Direct(ref.Source), ref, options.All)
	if err != nil {
		return nil, err
	}
	options.AnySigner = options.AnySigner || namesOne(ref)
	return p.signAll(ctx, []listing{{ref.Source, targets, tags}}, options)
}

// A listing is what is to be signed in one repository.
type listing struct {
	source  skill.Source
	targets []target
	tags    registry.Tags
}

func (p *Publisher) signAll(ctx context.Context, listings []listing, options SignOptions) ([]Result, error) {
	listings = slices.DeleteFunc(listings, func(l listing) bool { return len(l.targets) == 0 })
	selective := options.OldKey != ""
	for _, l := range listings {
		if selective || options.AnySigner {
			break
		}
		var err error
		if selective, _, err = p.readingIn(l.source, l.tags).signedVersions(ctx); err != nil {
			return nil, fmt.Errorf("%s: %w", l.source, err)
		}
	}
	var done atomic.Int64
	each, errs := parallel.Map(listings, skillsAtOnce, func(l listing) ([]Result, error) {
		defer func() { p.progress("Signing", int(done.Add(1)), len(listings)) }()
		s := p.signingIn(l.source, l.tags)
		if options.DryRun {
			s = p.readingIn(l.source, l.tags)
		}
		s.asked, s.selective, s.oldKey, s.dryRun = true, selective, options.OldKey, options.DryRun
		return s.signTargets(ctx, l.targets)
	})
	results := slices.Concat(each...)
	if options.OldKey == "" && slices.ContainsFunc(results, func(result Result) bool { return result.Action == Skipped }) {
		errs = append(errs, errUnvouched)
	}
	return results, errors.Join(errs...)
}

// SignNamespace is [Publisher.Sign] for every version of every skill and
// collection in a namespace. A failure to sign does not stop the other repositories.
func (p *Publisher) SignNamespace(ctx context.Context, namespace skill.Namespace, options SignOptions) ([]Result, error) {
	if p.Signer == nil {
		return nil, errNoSigner
	}
	if err := checkNamespace(namespace); err != nil {
		return nil, err
	}
	sources, err := p.Registry.Repositories(ctx, namespace)
	if err == nil && len(sources) == 0 {
		err = &registry.NotFoundError{Source: namespace.Join("*")}
	}
	if err != nil {
		return nil, fmt.Errorf("the skills of %s cannot be listed: %w", namespace, err)
	}
	listings, errs := parallel.Map(sources, skillsAtOnce, func(source skill.Source) (listing, error) {
		targets, tags, err := locate(ctx, p.Registry.Direct(source), skill.Ref{Source: source}, true)
		if _, noVersions := errors.AsType[*NoMatchError](err); noVersions || errors.Is(err, registry.ErrNotFound) && len(tags) == 0 {
			return listing{}, nil
		}
		if err != nil {
			return listing{}, err
		}
		// A registry's own list also has the container images beside the skills.
		skills := slices.DeleteFunc(slices.Clone(targets), func(t target) bool { return t.manifest.Name() == "" })
		if len(skills) < len(targets) {
			p.warnf("%s: %d of its versions do not call themselves skills, and are signed only when named", source, len(targets)-len(skills))
		}
		return listing{source, skills, tags}, nil
	})
	unlisted := errors.Join(errs...)
	if unlisted != nil && options.OldKey == "" && !options.AnySigner {
		// The signatures that were not seen may be the only ones.
		return nil, unlisted
	}
	results, err := p.signAll(ctx, listings, options)
	return results, errors.Join(unlisted, err)
}

// A target is a published manifest. Its version is zero where a digest or
// another tag named it.
type target struct {
	name     skill.Name
	version  skill.Version
	manifest *registry.Manifest
}

// locate returns what a reference names: the newest in its range, or all of them.
func locate(ctx context.Context, repository *registry.Repository, ref skill.Ref, all bool) ([]target, registry.Tags, error) {
	if !namesVersions(ref) {
		manifest, err := repository.Manifest(ctx, cmp.Or(ref.Digest, ref.Tag))
		if err != nil {
			return nil, nil, err
		}
		version, _ := skill.VersionOfTag(ref.Tag)
		tags, err := tagsOf(ctx, repository)
		return []target{{ref.Name, version, manifest}}, tags, err
	}
	versions, tags, err := matchingVersions(ctx, repository, ref)
	everyVersion := all && ref.Range.IsZero() && ref.Tag == ""
	if none, ok := errors.AsType[*NoMatchError](err); ok && everyVersion && len(none.Versions) > 0 {
		// All that it has are pre-releases.
		err = nil
	}
	switch {
	case err != nil:
		return nil, nil, err
	case everyVersion:
		versions = tags.NewestFirst()
	case !all:
		versions = versions[:1]
	}
	var targets []target
	tagOf := tags.Versions()
	for _, version := range versions {
		manifest, err := repository.Manifest(ctx, tagOf[version])
		if err != nil {
			return nil, tags, err
		}
		name := cmp.Or(ref.Name, skill.Name(manifest.Name()), skill.Name(ref.Source.LastElement()))
		targets = append(targets, target{name, version, manifest})
	}
	return targets, tags, nil
}

func (s *signing) signTargets(ctx context.Context, targets []target) ([]Result, error) {
	source := s.source
	// The status goes first, so that a run that is cut off revives no yanked version.
	var status Result
	if err := s.carryStatus(ctx, &status); err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	var results []Result
	for _, t := range targets {
		action, err := s.sign(ctx, t.manifest)
		if err != nil {
			return results, fmt.Errorf("%s: %w", source, err)
		}
		result := Result{Name: t.name, Source: source, Version: t.version, Digest: t.manifest.Digest, Action: action, Signed: action != Skipped}
		if action == Skipped {
			result.Reason = "you have not signed it before"
			if s.oldKey != "" {
				result.Reason = "the old key has not signed it"
			}
		}
		results = append(results, result)
	}
	// Signing a version again carries the status over, so it goes with one that is vouched for.
	bearer := &results[max(slices.IndexFunc(results, func(result Result) bool { return result.Signed }), 0)]
	bearer.Carried, bearer.Uncarried = status.Carried, status.Uncarried
	return results, nil
}

// A signing adds the publisher's signatures in one repository.
type signing struct {
	publisher  *Publisher
	source     skill.Source
	repository *registry.Repository
	tags       registry.Tags
	// asked is set when signing is the task itself, and not a part of another.
	asked bool
	// selective is set to sign only what the signer or oldKey has signed.
	selective bool
	oldKey    string
	dryRun    bool
}

func (p *Publisher) signingIn(source skill.Source, tags registry.Tags) *signing {
	return &signing{publisher: p, source: source, repository: p.Registry.Destination(source), tags: tags}
}

// readingIn needs no right to push, and so creates no repository.
func (p *Publisher) readingIn(source skill.Source, tags registry.Tags) *signing {
	return &signing{publisher: p, source: source, repository: p.Registry.Direct(source), tags: tags}
}

// sign returns Signed, Unchanged, or Skipped for what a selective signing passes over.
func (s *signing) sign(ctx context.Context, manifest *registry.Manifest) (Action, error) {
	signer, err := s.publisher.Signer()
	if err != nil {
		return "", err
	}
	signatures, lookUpErr := s.repository.Bundles(ctx, manifest.Digest, s.tags)
	if s.suffice(signer, manifest.Digest, signatures) {
		return Unchanged, nil
	}
	if s.selective && !isOwn(signer, manifest.Digest, signatures) {
		if vouched, err := s.oldKeySigned(ctx, manifest.Digest, signatures); !vouched {
			return Skipped, cmp.Or(err, lookUpErr)
		}
	}
	if lookUpErr != nil {
		// A second signature does no harm, and a missing one does.
		s.publisher.warnf("%v", lookUpErr)
	}
	if s.dryRun {
		return Signed, nil
	}
	return Signed, s.attach(ctx, manifest)
}

// attach adds a signature, whichever are there already.
func (s *signing) attach(ctx context.Context, manifest *registry.Manifest) error {
	signer, err := s.publisher.Signer()
	if err != nil {
		return err
	}
	bundle, err := signer.SignAt(ctx, s.source, manifest.Digest, s.publisher.now())
	if err != nil {
		return err
	}
	return s.repository.Attach(ctx, manifest, bundle)
}

func (s *signing) oldKeySigned(ctx context.Context, digest string, signatures [][]byte) (bool, error) {
	if s.oldKey == "" {
		return false, nil
	}
	policy := verify.Policy{Project: []lockfile.Rule{{Namespace: string(s.source), Key: s.oldKey}}}
	_, err := new(verify.Sigstore).Check(ctx, s.source, digest, signatures, policy)
	if _, refused := errors.AsType[*verify.RefusedError](err); refused {
		return false, nil
	}
	return err == nil, err
}

// isOwn reports whether installers would take one of the signatures for the signer's.
//
// A workflow's identity includes its git ref, and installers pin that, so a
// signature from a branch does not do for main. One from any git tag does for
// every other: otherwise each release of a repository would add one to all its
// unchanged skills.
func isOwn(signer *verify.Signer, digest string, signatures [][]byte) bool {
	identity := signer.Identity()
	return slices.ContainsFunc(signer.OwnSignatures(digest, signatures), func(own verify.OwnSignature) bool {
		earlier := lockfile.Signer{Subject: own.Subject}
		return earlier.Subject == identity.Subject || earlier.AtGitTag() && identity.AtGitTag()
	})
}

// suffice reports whether a new signature would add nothing to the signatures.
// One that was asked for must be dated, and of the very same git ref.
func (s *signing) suffice(signer *verify.Signer, digest string, signatures [][]byte) bool {
	if !s.asked {
		return isOwn(signer, digest, signatures)
	}
	identity := signer.Identity()
	return slices.ContainsFunc(signer.OwnSignatures(digest, signatures), func(own verify.OwnSignature) bool {
		return own.Subject == identity.Subject && own.Dated
	})
}

func (s *signing) hasSigned(ctx context.Context, digest string) (bool, error) {
	signer, err := s.publisher.Signer()
	if err != nil {
		return false, err
	}
	signatures, err := s.repository.Bundles(ctx, digest, s.tags)
	if s.suffice(signer, digest, signatures) {
		return true, nil
	}
	return false, err
}

// carryStatus signs a status that only others have signed, and notes in the
// result what came of it.
//
// A push does so only for a signer who is new to the repository, as after a
// rotation. Otherwise anyone who can write to the registry could have their own
// status signed by the next routine push.
func (s *signing) carryStatus(ctx context.Context, result *Result) error {
	statuses, err := s.repository.Statuses(ctx, s.tags)
	current, exists := currentStatus(statuses, s.source)
	if err != nil || !exists {
		return err
	}
	if signed, err := s.hasSigned(ctx, current.Digest); signed || err != nil {
		return err
	}
	if !s.asked {
		if _, known, err := s.signedVersions(ctx); known || err != nil {
			result.Uncarried = &current.Status
			return err
		}
	}
	action, err := s.sign(ctx, current.Manifest)
	if action == Skipped {
		result.Uncarried = &current.Status
	} else {
		result.Carried = &current.Status
	}
	return err
}

// signedVersions reports whether any version of the repository has a signature,
// and whether any has the publisher's own.
func (s *signing) signedVersions(ctx context.Context) (byAnyone, byUs bool, err error) {
	tagOf := s.tags.Versions()
	for _, version := range s.tags.NewestFirst() {
		manifest, err := s.repository.Manifest(ctx, tagOf[version])
		if err != nil {
			return false, false, err
		}
		signatures, lookUpErr := s.repository.Bundles(ctx, manifest.Digest, s.tags)
		if len(signatures) > 0 {
			byAnyone = true
			if s.publisher.Signer == nil {
				break
			}
			signer, err := s.publisher.Signer()
			if err != nil || isOwn(signer, manifest.Digest, signatures) {
				return true, err == nil, err
			}
		}
		if lookUpErr != nil {
			return false, false, lookUpErr
		}
	}
	return byAnyone, false, nil
}
