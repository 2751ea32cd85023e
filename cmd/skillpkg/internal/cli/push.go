package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"skillpkg/cmd/skillpkg/internal/typed"
	"skillpkg/install"
	"skillpkg/install/query"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/publish"
	"skillpkg/skill"
)

type pusher struct {
	signing
	push      publish.PushOptions
	selection publish.Selection
	level     strictness
	pick      picker

	summary summaryFile

	locked, keepGoing, allowUnsigned bool
	// heldBack counts the skills that were fit to go when a failure stopped the push.
	heldBack int
}

func (a *app) pushCommand() *cobra.Command {
	p := &pusher{signing: signing{app: a}}
	command := &cobra.Command{
		Use: "push [SOURCE...]", Aliases: []string{"publish"}, Short: "Publish skills to a registry",
		Long: `Validates and scans every skill, then publishes the changed ones as
NAMESPACE/NAME:VERSION, dependencies first. A published version never changes,
and pushing the same files again does nothing. A source is a skill's folder, a
folder of skills, a zip, or any reference that "install" takes. The manifest's
table [publish] stands in for the sources and the flags that are not given.

With --locked, it publishes the lock's skills, or the named ones, with their
patches. A dry run shows what each can newly do, and its diff.

With --plugin, that plugin is published whole, as one artifact.
The version is --version, else the one in SKILL.md or plugin.json.`,
		Example: `  skillpkg push ./pdf --version 1.2.0 --key skillpkg.key
  skillpkg push skills/ --registry ghcr.io/acme/skills --keyless --bump patch
  skillpkg push --locked --registry ghcr.io/acme/skills --dry-run
  skillpkg push skills/ --collection backend --version 2.0.0 --bump patch`,
		Args: takes(0, unlimited),
		RunE: a.inProject(p.run),
	}
	flags := command.Flags()
	flags.Var(parsedInto(&p.push.Version, skill.ParseVersion), "version", "publish as `VERSION`; with --collection, the collection's")
	flags.Var(parsedFlag(func(text string) error {
		p.push.Bump = text
		if !slices.Contains(bumps(), text) {
			return errors.New("write patch, minor or major")
		}
		return nil
	}), "bump", "give a changed skill the next version, raising this `PART`: patch, minor or major")
	flags.Var(parsedInto(&p.push.Collection, skill.ParseName), "collection", "also publish the skills as a collection with this `NAME`")
	flags.StringVar(&p.push.Description, "description", "", "describe the collection with `TEXT`")
	flags.BoolVar(&p.locked, "locked", false, "publish what the lock pins, as it is installed")
	p.summary.declare(command)
	flags.BoolVar(&p.push.Compat, "compat", false, "write the form that GitLab accepts")
	flags.BoolVar(&p.allowUnsigned, "allow-unsigned", false, "publish with no signature, although the last release has one")
	flags.BoolVar(&p.keepGoing, "keep-going", false, "publish the skills that pass, and skip those that fail or need one that does")
	flags.Var(namesFlag(&p.selection.Exclude), "exclude", "leave out the skill with this `NAME`")
	flags.BoolVar(&p.selection.WithLinked, "with-linked", false, "also publish the skills that one refers to as ../NAME, as its requirements")
	a.registryFlag(command)
	dryRunFlag(command, &p.push.DryRun)
	allowFindingFlag(command, &p.push.AllowFindings)
	p.declare(command)
	p.level.declare(command)
	p.pick.declare(command)
	return command
}

func bumps() []string { return []string{"patch", "minor", "major"} }

func (p *pusher) run(ctx context.Context, project *openProject, args []string) (err error) {
	if p.push.Description != "" && p.push.Collection == "" {
		return misuse("--description goes with --collection; a skill's own is in its SKILL.md")
	}
	if err := p.summary.check(); err != nil {
		return err
	}
	if args, err = p.applyTable(ctx, project, args); err != nil {
		return err
	}
	p.push.Strictness = p.level.or(skill.Standard)
	if p.locked {
		// What an install tolerates is not this publisher's to mend.
		p.push.Strictness, p.push.Bump = p.level.or(skill.Lenient), cmp.Or(p.push.Bump, "patch")
	}
	p.push.Compare = p.push.DryRun || p.summary != ""
	p.push.Policy = project.Policy
	p.push.KeepGoing = func(failures error, remaining int) bool { return p.goesOn(ctx, failures, remaining) }
	publisher := p.publisher(project)
	var inputs []publish.Input
	if p.locked {
		upstream := project.ForRepublishing()
		defer upstream.Close()
		inputs, err = p.lockedInputs(ctx, upstream, publisher, args)
	} else {
		inputs, err = p.inputs(ctx, project, publisher, args)
	}
	if err != nil {
		return err
	}
	if p.push.DryRun {
		// A dry run never calls it, and so needs no password.
		publisher.Signer = p.signer(ctx, project)
	} else if publisher, err = p.signingPublisher(ctx, project); err != nil {
		return err
	}
	publisher.AllowUnsigned = p.allowUnsigned
	results, err := publisher.Push(ctx, inputs, p.push)
	if p.heldBack > 0 {
		stopped := fmt.Sprintf("that kept %s from being published", count(p.heldBack, "skill"))
		goOn := report.Pass("", "--keep-going").Then(" to publish all that can be, or leave one out with --exclude NAME")
		err = errors.Join(err, report.Failure(report.Skipped, stopped, goOn))
	}
	if err != nil && len(results) == 0 {
		return err
	}
	if err == nil {
		p.warnOfLeft(ctx, project, publisher, results, args)
	}
	reviews, summaryErr := p.reviews(ctx, results)
	err = errors.Join(err, summaryErr, p.printResults(results, reviews, p.push.DryRun))
	p.advise(results)
	return err
}

func (p *pusher) lockedInputs(ctx context.Context, project *query.View, publisher *publish.Publisher, args []string) ([]publish.Input, error) {
	if p.wasGiven("--skill", "--plugin", "--ref", "--all", "--with-linked") {
		return nil, misuse("--locked takes the names of locked skills, and no flag that chooses from a source")
	}
	names, err := parseNames(args)
	if err != nil {
		return nil, err
	}
	return publisher.SelectLocked(ctx, project, p.push.Namespace, names, p.selection.Exclude)
}

func (p *pusher) inputs(ctx context.Context, project *openProject, publisher *publish.Publisher, args []string) (_ []publish.Input, err error) {
	args = slices.Clone(args)
	for i, arg := range args {
		// What exists is a path here, since that is nearly always what is pushed.
		if _, err := os.Stat(arg); err == nil {
			args[i] = string(skill.PathSource(arg))
		} else if !isPathOnly(arg) {
			if err := p.checkShorthand(ctx, project, arg); err != nil {
				return nil, err
			}
			spelt, err := p.spelledOut(ctx, project, args[i:i+1])
			if err != nil {
				return nil, err
			}
			args[i] = spelt[0]
		}
	}
	refs, err := p.pick.refs(args)
	if err != nil {
		return nil, err
	}
	inventory, err := p.inventory(project)
	if err != nil {
		return nil, err
	}
	managed := inventory.Managed()
	// An editable skill is the author's own, wherever it lies.
	p.selection.Installed = func(dir string) bool { return managed[dir].Name != "" && !managed[dir].Editable }
	p.selection.Keep = project.Kept
	p.selection.All = p.pick.all
	// Sources are read from the project's registries: --registry is where to write.
	sources, err := p.open(func(options *install.Options) { options.Registry = "" })
	if err != nil {
		return nil, err
	}
	p.selection.Project = sources.View
	return publisher.Select(ctx, refs, p.selection)
}

// isPathOnly reports a mistyped folder: a bare name, or a path whose first folder exists.
func isPathOnly(arg string) bool {
	ref, err := skill.ParseRef(arg)
	first, _, hasSlash := strings.Cut(arg, "/")
	_, notHere := os.Stat(first)
	return err == nil && ref.Source.Kind() == skill.Short && (!hasSlash || notHere == nil)
}

// checkShorthand keeps a mistyped folder, such as skils/pdf, from being taken for a stranger's
// repository on GitHub, whose files would then be signed. One that the project installs from is no stranger's.
func (p *pusher) checkShorthand(ctx context.Context, project *openProject, arg string) error {
	reading, err := typed.Parse(arg, typed.Surroundings{Registries: project.registryNames()})
	isKnown := slices.ContainsFunc(project.Locked().Sorted(), func(entry lockfile.Entry) bool { return entry.Source.Same(reading.Ref.Source) })
	if err != nil || !reading.Guessed || isKnown || reading.Doubt != typed.Certain {
		return nil //nolint:nilerr // Reading it in full reports that.
	}
	full := reading.Ref.String()
	if p.canAsk() && !p.json && p.confirm(ctx, fmt.Sprintf("There is no folder %s.\nPublish %s?", arg, full)) {
		return nil
	}
	return report.Failure(report.Source, "there is no folder "+arg, report.Advice("to publish from GitHub, write "+shellWord("github:"+arg)))
}

// goesOn decides, or asks a terminal, whether the skills that pass are published
// without those that failed.
func (p *pusher) goesOn(ctx context.Context, failures error, remaining int) bool {
	if p.keepGoing {
		return true
	}
	if remaining > 0 && p.canAsk() && !p.push.DryRun {
		failed := report.Split(failures)
		for _, failure := range failed[:min(len(failed), maxErrorsShown)] {
			p.console.note(failure.Error())
		}
		if p.confirm(ctx, fmt.Sprintf("Skip what failed, and go on with %s?", count(remaining, "skill"))) {
			return true
		}
	}
	p.heldBack = remaining
	return false
}

func (p *pusher) advise(results []publish.Result) {
	p.warnOfUncarried(results)
	published := slices.ContainsFunc(results, func(result publish.Result) bool { return result.Action == publish.Published })
	if p.push.Namespace == skill.LocalRegistry {
		p.warn(report.Warning(report.Private, "", "the local registry is used, which no other machine can reach",
			report.Advice("name a registry with --registry or SKILLPKG_REGISTRY")))
	} else if published && !p.signs() {
		p.warn(report.Warning(report.Signing, "", "nothing is signed, so installing takes --allow-unsigned",
			report.Pass("run this again with", "--key", "FILE").Then(" or --keyless to add signatures")))
	}
}
