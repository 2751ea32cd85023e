package install

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"skillpkg/install/internal/target"
	"skillpkg/internal/confine"
	"skillpkg/internal/trust"
	"skillpkg/lockfile"
	"skillpkg/skill"
	"skillpkg/verify"
)

// change edits the manifest alone, creating it if need be.
func (p *Project) change(ctx context.Context, edit func(*draft) error) error {
	release, err := p.lock(ctx)
	if err != nil {
		return err
	}
	defer release()
	for attempt := 0; ; attempt++ {
		err := p.changeOnce(ctx, edit)
		if !errors.Is(err, ErrChanged) || attempt == maxReplans {
			return err
		}
	}
}

// changeOnce uses a transaction with no directories, which fails if the manifest
// has changed since it was read.
func (p *Project) changeOnce(ctx context.Context, edit func(*draft) error) error {
	if err := p.refresh(); err != nil {
		return err
	}
	draft := newDraft(p.settings)
	if err := edit(draft); err != nil || draft.editor == nil {
		return err
	}
	file, err := draft.file(p.ManifestPath())
	if err != nil {
		return err
	}
	survey, err := target.Look(ctx, target.Request{Manifest: file.Path})
	if err != nil {
		return err
	}
	plan, err := survey.Decide(ctx)
	if err != nil {
		return err
	}
	if _, err := plan.Apply(ctx, target.Commit{Files: []target.File{file}, Bounds: p.place.bounds}); err != nil {
		return err
	}
	return p.refresh()
}

// Init writes the request's agents and directories, or else the agents that it
// detects, and Options.Registry as the default. An existing manifest keeps all
// that it has.
func (p *Project) Init(ctx context.Context, request Request) error {
	return p.change(ctx, func(draft *draft) error {
		directories := p.directories(request.Dirs)
		if err := directories.choose(draft, request); err != nil {
			return err
		}
		targets, err := directories.listed(&draft.manifest, draft.personal.local)
		if err != nil {
			return err
		}
		if err := remember(p.cache, p.place.dir, pathsOf(targets), false); err != nil || p.options.Registry == "" {
			return err
		}
		namespace, err := p.Namespace("")
		if err == nil {
			draft.edit().SetRegistry(lockfile.DefaultRegistry, namespace)
		}
		return err
	})
}

// AddRegistry names a registry, a git repository or a site in the manifest, so
// that short references and searches reach it. Location is as typed in
// Options.Dir. With asDefault set, bare names go there too.
func (p *Project) AddRegistry(ctx context.Context, name, location string, asDefault bool) (skill.Namespace, error) {
	var namespace skill.Namespace
	err := p.change(ctx, func(draft *draft) (err error) {
		if namespace, err = p.Namespace(location); err != nil {
			return err
		}
		if current, taken := draft.manifest.Registries[name]; taken && current != namespace && name != lockfile.DefaultRegistry {
			return &RegistryTakenError{Name: name, Namespace: current}
		}
		keys := []string{name}
		if asDefault {
			keys = append(keys, lockfile.DefaultRegistry)
		}
		for _, key := range slices.Compact(keys) {
			p.spellOut(draft, key, namespace)
			draft.edit().SetRegistry(key, namespace)
		}
		return nil
	})
	return namespace, err
}

// A RegistryTakenError reports a name that stands for another registry already.
type RegistryTakenError struct {
	Name      string
	Namespace skill.Namespace
}

func (e *RegistryTakenError) Error() string {
	return fmt.Sprintf("the name %s stands for %s already", e.Name, e.Namespace)
}

// ErrNoSuchRegistry reports a name that is not under the manifest's [registries].
var ErrNoSuchRegistry = errors.New("the manifest has no registry of that name")

// RemoveRegistry takes a name out of the manifest. The skills that came by it stay.
func (p *Project) RemoveRegistry(ctx context.Context, name string) error {
	return p.change(ctx, func(draft *draft) error {
		if _, named := draft.manifest.Registries[name]; !named {
			return fmt.Errorf("%s: %w", name, ErrNoSuchRegistry)
		}
		p.spellOut(draft, name, "")
		draft.edit().RemoveRegistry(name)
		return nil
	})
}

// spellOut writes in full the short references that go by a registry's name, so
// that they keep their source when the name comes to stand for next.
func (p *Project) spellOut(draft *draft, registry string, next skill.Namespace) {
	if current, named := draft.manifest.Registries[registry]; !named || current == next {
		return
	}
	for _, short := range draft.before.manifest.Skills {
		if !isShort(short) || registryOf(short) != registry {
			continue
		}
		if full, _, err := p.references().listed(short); err == nil {
			draft.setSkill(full)
		}
	}
}

// UserRegistries returns those of the user's own manifest, which serve every project.
func (p *Project) UserRegistries() map[string]skill.Namespace {
	if p.place.isGlobal() {
		return nil
	}
	return p.settings.user.Registries
}

// Trust adds a rule to the manifest, as an alternative to those of its
// namespace, or with replace set in their place. A rule that names a signer
// always replaces one that needs none. TrustedRoot is a path from Options.Dir.
func (p *Project) Trust(ctx context.Context, rule lockfile.Rule, replace bool) error {
	rule, err := p.portableRule(rule)
	if err != nil {
		return err
	}
	return p.change(ctx, func(draft *draft) error {
		draft.removeRules(func(other lockfile.Rule) bool {
			otherwiseSame := other
			otherwiseSame.AcceptFindings = rule.AcceptFindings
			return other.Namespace == rule.Namespace && other != rule && (replace || other.Unsigned || otherwiseSame == rule)
		})
		draft.addRules([]lockfile.Rule{rule})
		return nil
	})
}

// portableRule checks a rule, and takes in a root that a clone would lack.
func (p *Project) portableRule(rule lockfile.Rule) (lockfile.Rule, error) {
	here := p.place
	read, err := trust.WithRoot(rule, here.workDir)
	if err != nil {
		return rule, err
	}
	if err := verify.CheckRule(read); err != nil {
		return rule, err
	}
	if read != rule && confine.Within(here.dir, confine.Real(confine.From(here.workDir, rule.TrustedRoot))) {
		rule.TrustedRoot = here.portablePath(rule.TrustedRoot, here.workDir)
		return rule, nil
	}
	return read, nil
}

// Distrust removes the rules of a namespace for which drop is true.
func (p *Project) Distrust(ctx context.Context, namespace skill.Namespace, drop func(lockfile.Rule) bool) error {
	matches := func(rule lockfile.Rule) bool { return rule.Namespace == string(namespace) && drop(rule) }
	return p.change(ctx, func(draft *draft) error {
		if !slices.ContainsFunc(draft.manifest.Trust, matches) {
			return fmt.Errorf("the manifest has no such rule for %s", namespace)
		}
		draft.removeRules(matches)
		return nil
	})
}

// UserRules returns the rules of the user's own manifest, which hold in every project.
func (p *Project) UserRules() []lockfile.Rule { return p.settings.policy.User.Trust }

// OrganisationRules returns the rules of the policy that the options or the environment name.
func (p *Project) OrganisationRules() []lockfile.Rule { return p.settings.policy.Organisation.Trust }
