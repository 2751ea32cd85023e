package install

import (
	"context"
	"fmt"
	"os"
	"slices"

	"skillpkg/internal/atomicfs"
	"skillpkg/lockfile"
	"skillpkg/skill"
	"skillpkg/verify"
)

// change edits the manifest alone, creating it if need be.
func (p *Project) change(ctx context.Context, request Request, edit func(*run) error) error {
	release, err := p.lockProject(ctx)
	if err != nil {
		return err
	}
	defer release()
	if err := p.readManifests(); err != nil {
		return err
	}
	r := p.newRun(request)
	if err := edit(r); err != nil || slices.Equal(r.draftData, p.manifestData) {
		return err
	}
	if err := os.MkdirAll(p.dir, 0o777); err != nil {
		return err
	}
	if err := atomicfs.WriteFile(p.ManifestPath(), r.draftData, 0o666); err != nil {
		return err
	}
	p.manifestData, p.manifest = r.draftData, r.draft
	return nil
}

// Init writes the request's agents and directories, or else the agents that it
// detects, and Options.Registry as the default. An existing manifest keeps all
// that it has.
func (p *Project) Init(ctx context.Context, request Request) error {
	return p.change(ctx, request, func(r *run) error {
		if err := r.chooseAgents(); err != nil {
			return err
		}
		if _, err := r.listedTargets(); err != nil || p.options.Registry == "" {
			return err
		}
		namespace, err := p.Namespace("")
		if err != nil {
			return err
		}
		return r.edit(func(e *lockfile.Editor) { e.SetRegistry(lockfile.DefaultRegistry, namespace) })
	})
}

// Trust adds a rule to the manifest, as an alternative to those of its
// namespace, or with replace set in their place. A rule that names a signer
// always replaces one that needs none. TrustedRoot is a path from Options.Dir.
func (p *Project) Trust(ctx context.Context, rule lockfile.Rule, replace bool) error {
	return p.change(ctx, Request{}, func(r *run) (err error) {
		if rule, err = r.portableRule(rule); err != nil {
			return err
		}
		err = r.edit(func(e *lockfile.Editor) {
			e.RemoveRules(func(other lockfile.Rule) bool {
				return other.Namespace == rule.Namespace && other != rule && (replace || other.Unsigned)
			})
		})
		if err != nil {
			return err
		}
		return r.addRules([]lockfile.Rule{rule})
	})
}

// portableRule checks a rule, and takes in a root that a clone would lack.
func (r *run) portableRule(rule lockfile.Rule) (lockfile.Rule, error) {
	read, err := r.withRoots([]lockfile.Rule{rule}, r.options.Dir)
	if err != nil {
		return rule, err
	}
	if err := verify.CheckRule(read[0]); err != nil {
		return rule, err
	}
	if read[0] != rule && within(r.dir, realPath(pathFrom(r.options.Dir, rule.TrustedRoot))) {
		rule.TrustedRoot = r.portablePath(rule.TrustedRoot, r.options.Dir)
		return rule, nil
	}
	return read[0], nil
}

// Distrust removes the rules of a namespace for which drop is true.
func (p *Project) Distrust(ctx context.Context, namespace skill.Namespace, drop func(lockfile.Rule) bool) error {
	matches := func(rule lockfile.Rule) bool { return rule.Namespace == string(namespace) && drop(rule) }
	return p.change(ctx, Request{}, func(r *run) error {
		if !slices.ContainsFunc(r.draft.Trust, matches) {
			return fmt.Errorf("the manifest has no such rule for %s", namespace)
		}
		return r.edit(func(e *lockfile.Editor) { e.RemoveRules(matches) })
	})
}

// UserRules returns the rules of the user's own manifest, which hold in every project.
func (p *Project) UserRules() []lockfile.Rule {
	if p.isGlobal() {
		return nil
	}
	return p.user.Trust
}
