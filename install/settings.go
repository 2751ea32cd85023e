package install

import (
	"context"
	"fmt"
	"slices"

	"skillpkg/install/internal/draft"
	"skillpkg/install/internal/project"
	"skillpkg/install/internal/target"
	"skillpkg/internal/confine"
	"skillpkg/internal/report"
	"skillpkg/internal/trust"
	"skillpkg/lockfile"
	"skillpkg/skill"
	"skillpkg/verify"
)

// edit changes the manifest alone, creating it if need be.
func (p *Project) edit(ctx context.Context, settings draft.Settings, change func(*project.Draft) error) error {
	return p.change(ctx, func() error {
		state, err := p.read(settings)
		if err != nil {
			return err
		}
		d := state.Draft()
		if err := change(d); err != nil {
			return err
		}
		file, err := d.ManifestFile()
		if err != nil {
			return err
		}
		// A transaction with no directories fails if the manifest has changed since it was read.
		files := []target.File{file}
		if _, err := new(target.Plan).Apply(ctx, target.Commit{Files: files, Bounds: p.place.Bounds}); err != nil {
			return err
		}
		if err := p.place.RememberChange(files, project.Traces{}); err != nil {
			p.warn("this change cannot be undone: " + err.Error())
		}
		return nil
	})
}

// Init writes the request's agents and directories, or else the agents that it
// detects, and Options.Registry as the default. An existing manifest keeps all
// that it has.
func (p *Project) Init(ctx context.Context, request Request) error {
	return p.edit(ctx, request.settings(), func(d *project.Draft) error {
		dirs, err := d.Dirs()
		if err != nil {
			return err
		}
		if err := d.Remember(dirs, false); err != nil || d.ChosenRegistry == "" {
			return err
		}
		namespace, err := d.Namespace("")
		if err == nil {
			d.SetRegistry(lockfile.DefaultRegistry, namespace)
		}
		return err
	})
}

// AddRegistry names a registry, a git repository or a site in the manifest, so
// that short references and searches reach it. Location is as typed in
// Options.Dir. With asDefault set, bare names go there too.
func (p *Project) AddRegistry(ctx context.Context, name, location string, asDefault bool) (namespace skill.Namespace, _ error) {
	err := p.edit(ctx, draft.Settings{}, func(d *project.Draft) (err error) {
		if namespace, err = d.Namespace(location); err != nil {
			return err
		}
		if current, taken := d.Manifest.Registries[name]; taken && current != namespace && name != lockfile.DefaultRegistry {
			return report.Failure(report.Other, fmt.Sprintf("the name %s stands for %s already", name, current),
				report.Run("choose another name, or first run", "registry remove", name))
		}
		d.SetRegistry(name, namespace)
		if asDefault && name != lockfile.DefaultRegistry {
			d.SetRegistry(lockfile.DefaultRegistry, namespace)
		}
		return nil
	})
	return namespace, err
}

// RemoveRegistry takes a name out of the manifest. The skills that came by it stay.
func (p *Project) RemoveRegistry(ctx context.Context, name string) error {
	return p.edit(ctx, draft.Settings{}, func(d *project.Draft) error {
		if _, named := d.Manifest.Registries[name]; !named {
			return report.Failure(report.Other, name+": the manifest has no registry of that name",
				report.Run[string]("", "registry list").Then(" shows the names that there are"))
		}
		d.SetRegistry(name, "")
		return nil
	})
}

// Trust adds a rule to the manifest, as an alternative to those of its
// namespace, or with replace set in their place. A rule that names a signer
// always replaces one that needs none. TrustedRoot is a path from Options.Dir.
func (p *Project) Trust(ctx context.Context, rule lockfile.Rule, replace bool) error {
	rule, err := p.portableRule(rule)
	if err != nil {
		return err
	}
	return p.edit(ctx, draft.Settings{}, func(d *project.Draft) error {
		d.RemoveRules(func(other lockfile.Rule) bool {
			otherwiseSame := other
			otherwiseSame.AcceptFindings = rule.AcceptFindings
			return other.Namespace == rule.Namespace && other != rule && (replace || other.Unsigned || otherwiseSame == rule)
		})
		d.AddRules(rule)
		return nil
	})
}

// portableRule checks a rule, and takes in a root that a clone would lack.
func (p *Project) portableRule(rule lockfile.Rule) (lockfile.Rule, error) {
	here := p.place
	read, err := trust.WithRoot(rule, here.WorkDir)
	if err != nil {
		return rule, err
	}
	if err := verify.CheckRule(read); err != nil {
		return rule, err
	}
	if read != rule && confine.Within(here.Dir, confine.Real(confine.From(here.WorkDir, rule.TrustedRoot))) {
		rule.TrustedRoot = here.PortablePath(rule.TrustedRoot, here.WorkDir)
		return rule, nil
	}
	return read, nil
}

// Distrust removes the rules of a namespace for which drop is true.
func (p *Project) Distrust(ctx context.Context, namespace skill.Namespace, drop func(lockfile.Rule) bool) error {
	matches := func(rule lockfile.Rule) bool { return rule.Namespace == string(namespace) && drop(rule) }
	return p.edit(ctx, draft.Settings{}, func(d *project.Draft) error {
		if !slices.ContainsFunc(d.Manifest.Trust, matches) {
			return fmt.Errorf("the manifest has no such rule for %s", namespace)
		}
		d.RemoveRules(matches)
		return nil
	})
}
