package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"skillpkg/install"
	"skillpkg/internal/authoring"
	"skillpkg/internal/publish"
	"skillpkg/internal/source"
	"skillpkg/lockfile"
	"skillpkg/skill"
	"skillpkg/verify"
)

type pusher struct {
	signing
	push      publish.PushOptions
	level     strictness
	pick      picker
	installed map[string]lockfile.Entry
}

func (a *app) pushCommand() *cobra.Command {
	p := &pusher{signing: signing{app: a}}
	command := &cobra.Command{
		Use: "push SOURCE...", Aliases: []string{"publish"}, Short: "Publish skills to a registry",
		Long: `Validates and scans every skill, then publishes the changed ones as
NAMESPACE/NAME:VERSION, dependencies first. A published version never changes,
and pushing the same files again does nothing. A source is a skill's folder, a
folder of skills, a zip, or any reference that "install" takes.

The version is --version, else metadata.version or version in SKILL.md.`,
		Example: `  skillpkg push ./pdf --version 1.2.0 --key skillpkg.key
  skillpkg push skills/ --registry ghcr.io/acme/skills --keyless --bump patch
  skillpkg push skills/ --collection backend --version 2.0.0 --bump patch`,
		Args: takes(1, unlimited),
		RunE: a.inProject(p.run),
	}
	flags := command.Flags()
	flags.Var(parsedFlag(func(text string) (err error) {
		p.push.Version, err = skill.ParseVersion(text)
		return err
	}), "version", "publish as `VERSION`; with --collection, the collection's")
	flags.Var(parsedFlag(func(text string) error {
		if p.push.Bump = text; !slices.Contains(bumps(), text) {
			return errors.New("write patch, minor or major")
		}
		return nil
	}), "bump", "give a changed skill the next version, raising this `PART`: patch, minor or major")
	flags.Var(parsedFlag(func(text string) (err error) {
		p.push.Collection, err = skill.ParseName(text)
		return err
	}), "collection", "also publish the skills as a set with this `NAME`")
	flags.StringVar(&p.push.Description, "description", "", "describe the collection with `TEXT`")
	flags.BoolVar(&p.push.Compat, "compat", false, "write the form that GitLab accepts")
	_ = command.RegisterFlagCompletionFunc("bump", cobra.FixedCompletions(bumps(), cobra.ShellCompDirectiveNoFileComp))
	a.registryFlag(command)
	dryRunFlag(command, &p.push.DryRun)
	allowFindingFlag(command, &p.push.AllowFindings)
	p.declare(command)
	p.level.declare(command)
	p.pick.declare(command)
	return command
}

func bumps() []string { return []string{"patch", "minor", "major"} }

func (p *pusher) run(ctx context.Context, project *install.Project, args []string) (err error) {
	if p.push.Description != "" && p.push.Collection == "" {
		return misuse("--description goes with --collection; a skill's own is in its SKILL.md")
	}
	if p.push.Namespace, err = project.Namespace(""); err != nil {
		return usageError{err}
	}
	p.push.Strictness = p.level.or(skill.Standard)
	inventory, err := p.inventory(project)
	if err != nil {
		return err
	}
	p.installed = inventory.Managed()
	inputs, err := p.inputs(ctx, args)
	if err != nil {
		return err
	} else if len(inputs) == 0 {
		return errors.New("there is no skill of your own to publish")
	}
	publisher := p.publisher(project)
	if !p.push.DryRun {
		if publisher, err = p.signingPublisher(ctx, project); err != nil {
			return err
		}
	}
	results, err := publisher.Push(ctx, inputs, p.push)
	if err != nil && len(results) == 0 {
		return err
	}
	err = errors.Join(err, p.printResults(results, p.push.DryRun))
	published := slices.ContainsFunc(results, func(result publish.Result) bool { return result.Action == "published" })
	if p.push.Namespace == skill.LocalRegistry {
		p.console.warn("the local registry is used, which no other machine can reach")
		p.console.hint("name a registry with --registry or SKILLPKG_REGISTRY")
	} else if published && !p.signs() {
		p.console.warn("nothing is signed, so installing takes --allow-unsigned")
		p.console.hint("run this again with --key FILE or --keyless to add signatures")
	}
	return err
}

func (p *pusher) inputs(ctx context.Context, args []string) (inputs []publish.Input, _ error) {
	for _, arg := range args {
		// What exists is a path here, since that is nearly always what is pushed.
		if _, err := os.Stat(arg); err == nil {
			arg = string(skill.PathSource(arg))
		}
		refs, err := p.pick.refs([]string{arg})
		if err != nil {
			return nil, err
		}
		for _, ref := range refs {
			fetch := p.upstreamInputs
			if kind := ref.Source.Kind(); kind == skill.Path || kind == skill.Short && ref.Target() == string(ref.Source) {
				fetch = p.diskInputs
			}
			more, err := fetch(ctx, ref)
			if err != nil {
				return nil, err
			}
			inputs = append(inputs, more...)
		}
	}
	return inputs, nil
}

func (p *pusher) diskInputs(ctx context.Context, ref skill.Ref) (inputs []publish.Input, _ error) {
	path := ref.Source.Location()
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		return nil, &authoring.MissingError{Path: path}
	}
	set, err := source.OpenSet(path)
	if err != nil {
		return nil, err
	}
	found := set.Skills
	if ref.Skill != "" || ref.Name != "" {
		if found, err = set.Choose(ref, false); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	for _, s := range authoring.Labelled(path, found) {
		// A search from above comes upon the skills that the project has installed.
		if dir, _ := filepath.EvalSymlinks(s.Dir); len(found) > 1 && strings.Contains(s.Path, "/") && p.installed[dir].Name != "" {
			p.console.note(s.Label + " is left out, since skillpkg installed it")
			continue
		}
		inputs = append(inputs, publish.FromDisk(ctx, s.Label, s.Found))
	}
	return inputs, nil
}

// upstreamInputs reads from the project's registries: --registry is where to write.
func (p *pusher) upstreamInputs(ctx context.Context, ref skill.Ref) (inputs []publish.Input, _ error) {
	project, err := p.open(func(options *install.Options) { options.Registry = "" })
	if err != nil {
		return nil, err
	}
	releases, err := p.inspect(ctx, project, []skill.Ref{ref}, p.pick.all)
	for _, release := range releases {
		// Where no rule applies, naming the source is the consent, as it is for git.
		if refusal := release.Refusal; refusal != nil && refusal.Reason > verify.NoRuleKey {
			return nil, refusal
		} else if refusal != nil {
			p.console.warn(refusal.Error())
		}
		if release.Files == nil {
			return nil, fmt.Errorf("%s is a collection: `skillpkg copy` takes it with its members", release.Name)
		}
		inputs = append(inputs, publish.FromUpstream(release.Entry, release.Files))
	}
	return inputs, err
}

func (a *app) printResults(results []publish.Result, dryRun bool) error {
	for i := range results {
		if !dryRun {
			results[i].Files = nil
		}
	}
	if a.json {
		return printArray(a.console, results)
	}
	for _, result := range results {
		action, where := result.Action, string(result.Source)+"@"+result.Digest
		if !result.Version.IsZero() {
			where = string(result.Source) + ":" + result.Version.Tag()
		}
		if result.Signed && action != "signed" {
			where += " (signed)"
		}
		if dryRun && action == "published" {
			action = "would publish"
		}
		a.console.summaryf("%-9s %s", action, where)
		for _, file := range result.Files {
			a.console.summaryf("  %s%s", file.Path, map[bool]string{true: " (executable)"}[file.Executable])
		}
		for _, path := range result.LeftOut {
			a.console.summaryf("  left out: %s", oneLine(path))
		}
	}
	return nil
}
