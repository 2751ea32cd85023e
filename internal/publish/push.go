package publish

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"

	"skillpkg/internal/parallel"
	"skillpkg/registry"
	"skillpkg/skill"
)

// An Input is a skill to publish.
type Input struct {
	// Label names it in messages until its name is known.
	Label string
	// Folder must equal the skill's name, unless it is empty.
	Folder string
	// Tree is called more than once, so that no more trees are in memory than
	// are being worked on. LeftOut may be nil.
	Tree       func() (*skill.Tree, error)
	LeftOut    func() ([]string, error)
	Provenance func() registry.Provenance
	// Version is what the source calls it, for a skill that states none.
	Version skill.Version
}

// PushOptions say where and how skills are published.
type PushOptions struct {
	Namespace skill.Namespace
	// Version is that of every skill, or of the collection if there is one.
	Version skill.Version
	// Bump is "patch", "minor", "major" or empty.
	Bump       string
	Strictness skill.Strictness
	// AllowFindings lets a skill pass scan rules in this run.
	AllowFindings map[skill.Name][]string
	// Collection, if set, is also published, as the set of these skills.
	Collection  skill.Name
	Description string
	Compat      bool
	DryRun      bool
}

// A release is one skill on its way out.
type release struct {
	Input
	Result
	sum        skill.Sum
	stated     string
	requires   []skill.Ref
	warnings   []string
	repository *registry.Repository
	// manifest is set early if these files are published already.
	manifest *registry.Manifest
	done     bool
}

// Push checks every skill, then gives each its version, and only then publishes
// the changed ones, dependencies first. A run that was cut off can be repeated.
// After a failure the results are those that were published.
func (p *Publisher) Push(ctx context.Context, inputs []Input, options PushOptions) ([]Result, error) {
	releases, errs := parallel.Map(inputs, runtime.GOMAXPROCS(0), func(input Input) (*release, error) {
		r, err := vet(input, options)
		if err != nil {
			err = fmt.Errorf("%s: %w", input.Label, err)
		}
		return r, err
	})
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	releases, err := distinct(releases, options.Collection)
	if err != nil {
		return nil, err
	}
	err = p.each("Comparing", releases, func(r *release) error {
		r.repository = p.Registry.Destination(r.Source)
		return r.chooseVersion(ctx, options)
	})
	if err != nil {
		return nil, err
	}
	var set *collection
	if options.Collection != "" {
		if set, err = p.planCollection(ctx, releases, options); err != nil {
			return nil, err
		}
	}
	p.warnOf(ctx, releases, options.Namespace)
	if options.DryRun {
		return listed(releases, set, options)
	}
	return p.publishAll(ctx, releases, set, options)
}

func (p *Publisher) each(stage string, releases []*release, do func(*release) error) error {
	var done atomic.Int64
	p.Progress(stage, 0, len(releases))
	return errors.Join(parallel.Each(releases, skillsAtOnce, func(r *release) error {
		defer func() { p.Progress(stage, int(done.Add(1)), len(releases)) }()
		if err := do(r); err != nil {
			return fmt.Errorf("%s: %w", r.Name, err)
		}
		return nil
	})...)
}

func listed(releases []*release, set *collection, options PushOptions) (results []Result, _ error) {
	for _, r := range releases {
		if _, err := r.pack(options); err != nil {
			return nil, err
		}
		if r.Input.LeftOut != nil {
			var err error
			if r.Result.LeftOut, err = r.Input.LeftOut(); err != nil {
				return nil, err
			}
		}
		results = append(results, r.Result)
	}
	if set != nil {
		results = append(results, set.Result)
	}
	return results, nil
}

func (p *Publisher) publishAll(ctx context.Context, releases []*release, set *collection, options PushOptions) (results []Result, err error) {
	if p.Signer != nil {
		// A wrong password must show before anything is uploaded.
		if _, err := p.Signer(); err != nil {
			return nil, err
		}
	}
	var sources []skill.Source
	for _, wave := range dependenciesFirst(releases) {
		err = p.each("Publishing", wave, func(r *release) error {
			err := p.publishSkill(ctx, r, options)
			r.done = err == nil
			return err
		})
		for _, r := range wave {
			if r.Files = nil; r.done {
				results, sources = append(results, r.Result), append(sources, r.Source)
			}
		}
		if err != nil {
			return results, err
		}
	}
	provenance := releases[0].Provenance()
	if set != nil {
		if err := p.publishCollection(ctx, set, releases, options); err != nil {
			return results, fmt.Errorf("%s: %w", set.Name, err)
		}
		results, sources = append(results, set.Result), append(sources, set.Source)
	}
	if err := p.Registry.Catalogue(ctx, options.Namespace, sources, provenance); err != nil {
		p.Warn(fmt.Sprintf("the catalogue could not be written, so search may miss these skills: %v", err))
	}
	return results, nil
}

// dependenciesFirst splits releases into waves that each need only earlier
// ones. Whatever is left waiting on a cycle goes last, together.
func dependenciesFirst(releases []*release) (waves [][]*release) {
	for waiting := releases; len(waiting) > 0; {
		names := map[skill.Name]bool{}
		for _, r := range waiting {
			names[r.Name] = true
		}
		var ready, later []*release
		for _, r := range waiting {
			if slices.ContainsFunc(r.requires, func(ref skill.Ref) bool { return ref.Name != r.Name && names[ref.Name] }) {
				later = append(later, r)
			} else {
				ready = append(ready, r)
			}
		}
		if len(ready) == 0 {
			return append(waves, later)
		}
		waves, waiting = append(waves, ready), later
	}
	return waves
}

// pack returns nil for files that are published already.
func (r *release) pack(options PushOptions) (*registry.Artifact, error) {
	if r.manifest != nil {
		return nil, nil
	}
	tree, err := r.Tree()
	if err != nil {
		return nil, err
	}
	if tree.Sum() != r.sum {
		return nil, errors.New("its files changed after they were checked: run the command again")
	}
	artifact, err := registry.Pack(tree, registry.PackOptions{Version: r.Result.Version, Provenance: r.Provenance(), Compat: options.Compat})
	if err == nil {
		r.Digest = artifact.Manifest.Digest
	}
	return artifact, err
}

func (p *Publisher) publishSkill(ctx context.Context, r *release, options PushOptions) error {
	artifact, err := r.pack(options)
	if err != nil {
		return err
	}
	if artifact != nil {
		r.manifest = artifact.Manifest
	}
	return p.release(ctx, r.repository, &r.Result, r.manifest, artifact)
}

// release uploads an artifact by digest, signs it, and then tags it, so that
// nobody sees the version unsigned. With no artifact it only signs the manifest.
func (p *Publisher) release(ctx context.Context, repository *registry.Repository, result *Result, manifest *registry.Manifest, artifact *registry.Artifact) error {
	if artifact != nil {
		if err := repository.Push(ctx, artifact); err != nil {
			return err
		}
	}
	signed, err := p.sign(ctx, repository, result.Source, manifest)
	if err != nil {
		return err
	}
	result.Digest, result.Signed = manifest.Digest, p.Signer != nil
	if artifact == nil {
		if signed {
			result.Action = "signed"
		}
		return nil
	}
	return tagOnce(ctx, repository, manifest, result.Version, result.Version.Tag())
}

// tagOnce looks again just before it writes, since registries have no
// conditional tagging and another publisher may have been quicker.
func tagOnce(ctx context.Context, repository *registry.Repository, manifest *registry.Manifest, version skill.Version, tag string) error {
	switch existing, err := repository.Manifest(ctx, tag); {
	case errors.Is(err, registry.ErrNotFound):
		return repository.Tag(ctx, manifest, tag)
	case err != nil || existing.Digest == manifest.Digest:
		return err
	}
	return &TakenError{Version: version}
}
