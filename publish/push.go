package publish

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"

	"skillpkg/internal/parallel"
	"skillpkg/internal/trust"
	"skillpkg/registry"
	"skillpkg/skill"
)

// PushOptions say where and how skills are published.
type PushOptions struct {
	Namespace skill.Namespace
	// Version is that of every skill, or of the collection if there is one.
	Version skill.Version
	// Bump is "patch", "minor", "major" or empty.
	Bump       string
	Strictness skill.Strictness
	// AllowFindings lets a skill pass scan rules. Those that find something are
	// recorded in its artifact, and so are signed with it.
	AllowFindings map[skill.Name][]string
	// Collection, if set, is also published, as the set of the Members, or else of all these skills.
	Collection  skill.Name
	Members     []skill.Name
	Description string
	// Sets are further collections. Each gets its next version when it changes.
	Sets []Set
	// Compare gives each new version of a skill its [Result.Change].
	Compare bool
	// Compat is that of [registry.PackOptions].
	Compat bool
	DryRun bool
	// Policy is applied to every skill: its licences, its blocking rules, and its
	// demand for a signature.
	Policy trust.Policy
	// KeepGoing, if set, is asked when some skills have failed and others remain.
	// If it agrees, those others are published, but for any that need a failed one.
	KeepGoing func(failures error, remaining int) bool
}

// Push checks every skill, then gives each its version, and only then publishes
// the changed ones, dependencies first. A run that was cut off can be repeated.
//
// The error joins every skill's failure. Beside it come the results of those
// that were published, and after KeepGoing has agreed, of those that were skipped.
func (p *Publisher) Push(ctx context.Context, inputs []Input, options PushOptions) ([]Result, error) {
	if err := checkNamespace(options.Namespace); err != nil {
		return nil, err
	}
	if len(inputs) == 0 {
		return nil, errors.New("there is no skill of your own to publish")
	}
	if err := options.Policy.RefuseUnsigned(errNoSigner); err != nil && p.Signer == nil {
		return nil, err
	}
	releases, _ := parallel.Map(inputs, runtime.GOMAXPROCS(0), func(input Input) (*release, error) { return p.vet(input, options), nil })
	b := &batch{publisher: p, options: options, skills: distinct(releases, options.sets()), working: make(chan struct{}, skillsAtOnce)}
	if !options.DryRun {
		// Quay creates every repository that a token is asked for.
		asking := slices.DeleteFunc(b.remaining(), func(r *release) bool { return r.slot.lacksVersion() })
		p.Registry.Destinations(sourcesOf(asking))
	}
	b.each("Comparing", b.remaining(), skillsAtOnce, func(r *release) error { return p.plan(ctx, r, options) })
	for _, set := range options.sets() {
		b.sets = append(b.sets, b.planCollection(ctx, set))
	}
	if !b.goesOn(ctx) {
		return nil, b.failures()
	}
	p.review(ctx, b.remaining(), options.Namespace)
	if !b.goesOn(ctx) {
		return nil, b.failures()
	}
	if options.DryRun {
		b.each("Listing", b.remaining(), skillsAtOnce, func(r *release) error { return r.list(ctx, p.Signer != nil) })
		for _, set := range b.sets {
			set.done = set.failure == nil
		}
		return b.results(), b.failures()
	}
	if p.Signer != nil {
		// A wrong password must show before anything is uploaded.
		if _, err := p.Signer(); err != nil {
			return nil, errors.Join(err, b.failures())
		}
	}
	b.publishAll(ctx)
	return b.results(), b.failures()
}

// A batch is the releases of one push.
type batch struct {
	publisher *Publisher
	options   PushOptions
	skills    []*release
	sets      []*release
	// keepsGoing is set once the caller has agreed to skip what fails.
	keepsGoing bool
	// working bounds how many releases are packed and written at once.
	working chan struct{}
}

func sourcesOf(releases []*release) (sources []skill.Source) {
	for _, r := range releases {
		sources = append(sources, r.result.Source)
	}
	return sources
}

func (b *batch) all() []*release {
	return slices.Concat(b.skills, b.sets)
}

// remaining returns the skills that have neither failed nor been published.
func (b *batch) remaining() []*release {
	return slices.DeleteFunc(slices.Clone(b.skills), func(r *release) bool { return r.failure != nil || r.done })
}

func (b *batch) failures() error {
	var errs []error
	for _, r := range b.all() {
		errs = append(errs, r.failure)
	}
	return errors.Join(errs...)
}

func (b *batch) results() (results []Result) {
	for _, r := range b.all() {
		if r.done || r.failure != nil && b.keepsGoing {
			results = append(results, r.result)
		}
	}
	return results
}

func (b *batch) each(stage string, releases []*release, atOnce int, do func(*release) error) {
	var done atomic.Int64
	b.publisher.progress(stage, 0, len(releases))
	parallel.Each(releases, atOnce, func(r *release) error {
		r.fail(do(r))
		b.publisher.progress(stage, int(done.Add(1)), len(releases))
		return nil
	})
}

// goesOn reports whether the push continues after what has failed so far. If so,
// it fails whatever needs a failed skill.
func (b *batch) goesOn(ctx context.Context) bool {
	failures := b.failures()
	if failures == nil {
		return true
	}
	if !b.keepsGoing && b.options.KeepGoing != nil && ctx.Err() == nil {
		b.keepsGoing = b.options.KeepGoing(failures, len(b.remaining()))
	}
	if !b.keepsGoing {
		return false
	}
	failed := slices.DeleteFunc(slices.Clone(b.skills), func(r *release) bool { return r.failure == nil })
	for i := 0; i < len(failed); i++ {
		name := failed[i].result.Name
		for _, r := range b.remaining() {
			if r.requiresSibling(failed[i]) {
				r.fail(fmt.Errorf("it requires %s, which is skipped", name))
				failed = append(failed, r)
			}
		}
		for _, set := range b.sets {
			if slices.Contains(set.members, failed[i]) {
				set.fail(fmt.Errorf("its member %s is skipped", name))
			}
		}
	}
	return ctx.Err() == nil
}

// requiresSibling leaves out a requirement of the same name from another namespace.
func (r *release) requiresSibling(other *release) bool {
	return r != other && slices.ContainsFunc(r.skill.requires, func(ref skill.Ref) bool {
		return ref.Name == other.result.Name && (ref.IsShort() || ref.Source == other.result.Source)
	})
}

// list completes the result of a dry run.
func (r *release) list(ctx context.Context, signs bool) error {
	if signs && r.slot.manifest != nil {
		// Whose they are cannot be told without the key, which a dry run does not open.
		if signatures, err := r.slot.repository.Bundles(ctx, r.slot.manifest.Digest, r.slot.tags); err == nil && len(signatures) == 0 {
			if err := r.mayVouchFor(r.slot.manifest); err != nil {
				return err
			}
			r.result.Action = Signed
		}
	}
	if r.slot.manifest == nil {
		artifact, err := r.pack(ctx, r.slot.version)
		if err != nil {
			return err
		}
		artifact.Close()
		r.result.Digest = artifact.Manifest.Digest
	}
	err := r.listFiles()
	r.done = err == nil
	return err
}

// listFiles says in the result what goes and what stays behind.
func (r *release) listFiles() (err error) {
	if r.skill == nil {
		// A collection has no files.
		return nil
	}
	r.result.Files = r.skill.files
	if r.skill.LeftOut != nil {
		r.result.LeftOut, err = r.skill.LeftOut()
	}
	return err
}

func (b *batch) publishAll(ctx context.Context) {
	publish := func(r *release) error {
		err := b.publish(ctx, r)
		r.done = err == nil
		return err
	}
	defer b.catalogue(ctx)
	for len(b.remaining()) > 0 {
		b.each("Publishing", nextWave(b.remaining()), skillsUnderWay, publish)
		if !b.goesOn(ctx) {
			return
		}
	}
	for _, set := range b.sets {
		if set.failure == nil {
			set.fail(publish(set))
		}
	}
}

// nextWave returns the releases that need none of the others. Whatever is left
// waiting on a cycle goes last, together.
func nextWave(waiting []*release) []*release {
	ready := slices.DeleteFunc(slices.Clone(waiting), func(r *release) bool {
		return len(r.skill.requires) > 0 && slices.ContainsFunc(waiting, r.requiresSibling)
	})
	if len(ready) == 0 {
		return waiting
	}
	return ready
}

// catalogue lists all that was published, even in a push that then failed.
func (b *batch) catalogue(ctx context.Context) {
	done := slices.DeleteFunc(b.all(), func(r *release) bool { return !r.done })
	if len(done) > 0 {
		b.publisher.catalogue(ctx, b.options.Namespace, sourcesOf(done), done[0].skill.Provenance())
	}
}

func (p *Publisher) catalogue(ctx context.Context, namespace skill.Namespace, sources []skill.Source, provenance registry.Provenance) {
	if len(sources) == 0 || ctx.Err() != nil {
		return
	}
	if err := p.Registry.Catalogue(ctx, namespace, sources, provenance); err != nil {
		p.warnf("the catalogue could not be written, so search may miss these skills: %v", err)
	}
}
