package publish

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"skillpkg/internal/report"
	"skillpkg/registry"
	"skillpkg/skill"
)

// A release is one skill or collection on its way out.
type release struct {
	// label names it in messages.
	label  string
	result Result
	slot   slot
	// pack makes the artifact for a version, which the caller closes.
	pack func(ctx context.Context, version skill.Version) (*registry.Artifact, error)
	// mayVouchFor refuses a published manifest that must not get our signature.
	mayVouchFor func(*registry.Manifest) error
	// skill is nil for a collection, and for a skill that failed its checks.
	skill *vetted
	// members are a collection's.
	members []*release
	// failure is why it is not published.
	failure error
	done    bool
}

func (r *release) fail(err error) {
	if err != nil && r.failure == nil {
		r.failure = fmt.Errorf("%s: %w", r.label, err)
		if r.label == string(r.result.Name) {
			r.failure = report.About(r.result.Name, err)
		}
		r.result.Action, r.result.Reason = Skipped, err.Error()
	}
}

// plan gives the release its version, and writes nothing.
func (p *Publisher) plan(ctx context.Context, r *release, options PushOptions) error {
	r.slot.repository = p.Registry.Destination(r.result.Source)
	if options.DryRun {
		r.slot.repository = p.Registry.Direct(r.result.Source)
	}
	err := r.slot.find(ctx)
	// Some registries tell a missing repository from a forbidden one only to those
	// who ask to push, and then create it.
	if denied, ok := errors.AsType[*registry.DeniedError](err); ok && options.DryRun && denied.SignedIn {
		r.warn(report.Version, fmt.Sprintf("it is taken to be new, since %v", denied))
		err = r.slot.chooseAmong(ctx, nil)
	}
	r.result.Version, r.result.Action = r.slot.version, Published
	if r.slot.manifest != nil {
		r.result.Action, r.result.Digest = Unchanged, r.slot.manifest.Digest
	}
	if err != nil || r.slot.manifest != nil {
		return err
	}
	if options.Compare && r.skill != nil {
		r.result.Change = r.change()
	}
	if err := r.checkUpstream(); err != nil || p.Signer != nil || p.AllowUnsigned {
		return err
	}
	return r.slot.checkUnsignedSoFar(ctx, signFix, report.Pass("or if it will be signed afterwards,", "--allow-unsigned"))
}

// publish plans again if another publisher takes the version first. A bump
// then moves on to the next one.
func (b *batch) publish(ctx context.Context, r *release) error {
	return inRounds(func() error {
		err := b.publishAsPlanned(ctx, r)
		if _, claimed := errors.AsType[*registry.ClaimedError](err); claimed && r.slot.bumps() {
			r.slot.claimed = append(r.slot.claimed, r.slot.version)
			err = fmt.Errorf("%w: %w", registry.ErrTagChanged, err)
		}
		if !errors.Is(err, registry.ErrTagChanged) {
			return err
		}
		if err := b.publisher.plan(ctx, r, b.options); err != nil {
			return err
		}
		return err
	})
}

// publishAsPlanned uploads an artifact by digest, signs it, and then tags it, so
// that nobody sees the version unsigned. What is published already it only signs.
func (b *batch) publishAsPlanned(ctx context.Context, r *release) error {
	b.working <- struct{}{}
	makeWay := sync.OnceFunc(func() { <-b.working })
	defer makeWay()
	if r.slot.manifest != nil {
		return b.publisher.signRelease(ctx, r, r.slot.manifest)
	}
	manifest, err := r.upload(ctx)
	if err != nil {
		return err
	}
	if err := b.publisher.signRelease(ctx, r, manifest); err != nil {
		return err
	}
	settle, err := r.slot.repository.TagVersion(ctx, manifest, r.slot.version)
	if err != nil {
		return err
	}
	makeWay()
	if err := settle(); err != nil {
		return err
	}
	r.slot.manifest = manifest
	return nil
}

func (r *release) upload(ctx context.Context) (*registry.Manifest, error) {
	if err := r.listFiles(); err != nil {
		return nil, err
	}
	artifact, err := r.pack(ctx, r.slot.version)
	if err != nil {
		return nil, err
	}
	defer artifact.Close()
	return artifact.Manifest, r.slot.repository.Push(ctx, artifact)
}

func (p *Publisher) signRelease(ctx context.Context, r *release, manifest *registry.Manifest) error {
	r.result.Digest, r.result.Signed = manifest.Digest, p.Signer != nil
	if p.Signer == nil {
		return nil
	}
	s := p.signingIn(r.result.Source, r.slot.tags)
	if r.mayVouchFor != nil {
		if refusal := r.mayVouchFor(manifest); refusal != nil {
			if signed, _ := s.hasSigned(ctx, manifest.Digest); !signed {
				return refusal
			}
		}
	}
	// The status goes first, so that a run that is cut off revives no yanked version.
	if err := s.carryStatus(ctx, &r.result); err != nil {
		return err
	}
	isNew := r.slot.manifest == nil
	if isNew && !r.slot.tags.Mention(manifest.Digest) {
		// Only a push that was cut off can have signed it, and a second signature does no harm.
		return s.attach(ctx, manifest)
	}
	action, err := s.sign(ctx, manifest)
	if err == nil && !isNew {
		r.result.Action = action
	}
	return err
}

func (r *release) isYanked(ctx context.Context) (bool, error) {
	statuses, err := r.slot.repository.Statuses(ctx, r.slot.tags)
	current, _ := currentStatus(statuses, r.result.Source)
	_, yanked := current.IsYanked(r.slot.version)
	return yanked, err
}

func (r *release) warn(kind report.Kind, message string, fixes ...report.Fix) {
	r.result.Warnings = append(r.result.Warnings, report.Warning(kind, r.result.Name, message, fixes...))
}
