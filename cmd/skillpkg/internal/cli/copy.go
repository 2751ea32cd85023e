package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"skillpkg/install"
	"skillpkg/internal/confine"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

type copier struct {
	*app
	locked, registryOnly, allowUnsigned bool
	accepted                            []skill.Namespace
}

func (a *app) copyCommand() *cobra.Command {
	c := &copier{app: a}
	command := &cobra.Command{
		Use: "copy [REF...] NAMESPACE", Short: "Copy skills to another registry or a folder",
		Long: `Copies skills with their dependencies, signatures and status into a namespace,
with every digest unchanged. To install from the copy without changing a lock,
name it under [mirrors] in your own manifest.

Only artifacts can be copied. It exits with 1 over any other skill, unless that
lies in the project's own folder.`,
		Example: `  skillpkg copy ghcr.io/acme/skills/pdf@^1 registry.example/skills
  skillpkg copy --locked oci:vendor/skills`,
		Args: takes(1, unlimited),
		RunE: a.inProject(c.run),
	}
	command.Flags().BoolVar(&c.locked, "locked", false, "copy all that the project's lock pins")
	command.Flags().BoolVar(&c.registryOnly, "registry-only", false, "pass over the skills that come from git, a site or elsewhere")
	command.Flags().BoolVar(&c.allowUnsigned, "allow-unsigned", false, "copy a version with no signature, although the last release there has one")
	a.globalFlag(command)
	a.registryFlag(command)
	acceptSourceFlag(command, &c.accepted)
	return command
}

func (c *copier) run(ctx context.Context, project *openProject, args []string) error {
	sources, destination := args[:len(args)-1], args[len(args)-1]
	if c.locked == (len(sources) > 0) || destination == "" {
		return misuse("write skillpkg copy REF NAMESPACE, or skillpkg copy --locked NAMESPACE")
	}
	to, err := project.Namespace(destination)
	if err != nil {
		return usageError{err}
	}
	// A mirror is filled from its origin.
	if project, err = c.open(func(options *install.Options) { options.BypassMirror = to }); err != nil {
		return err
	}
	entries, err := c.entries(ctx, project, sources)
	if err != nil {
		return err
	}
	lacking := c.uncopied(project, entries)
	entries = slices.DeleteFunc(entries, func(entry lockfile.Entry) bool { return !entry.Source.IsOCI() })
	if len(entries) == 0 {
		return report.Failure(report.Source, "there is nothing from a registry to copy",
			report.Advice("a mirror holds only those: publish the others to a registry, and install them from there"))
	}
	c.console.progress("Copying", 0, 0)
	publisher := c.publisher(project)
	publisher.AllowUnsigned = c.allowUnsigned
	results, err := publisher.Copy(ctx, entries, to)
	if err != nil && len(results) == 0 {
		return errors.Join(err, lacking)
	}
	return errors.Join(err, c.printResults(results, nil, false), lacking)
}

// uncopied reports the skills that neither the copy nor the project's folder holds.
func (c *copier) uncopied(project *openProject, entries []lockfile.Entry) error {
	var names []string
	for _, entry := range entries {
		inProject := entry.Source.Kind() == skill.Path && confine.Within(project.Dir, confine.From(project.Dir, entry.Source.Location()))
		if !entry.Source.IsOCI() && !inProject {
			names = append(names, string(entry.Name))
		}
	}
	if len(names) == 0 || c.registryOnly {
		return nil
	}
	return report.Failure(report.Source, "the copy lacks what comes from no registry: "+c.listed(names),
		report.Pass("publish those to a registry and install them from there, or", "--registry-only").Then(" to do without them"))
}

func (c *copier) entries(ctx context.Context, project *openProject, sources []string) (_ []lockfile.Entry, err error) {
	if c.locked {
		lock, err := project.CheckLock(ctx)
		if err != nil {
			return nil, err
		}
		return lock.Sorted(), nil
	}
	refs, err := picker{}.refs(sources)
	if err != nil {
		return nil, err
	}
	view, err := project.ViewAfter(install.Request{AcceptSources: c.accepted})
	if err != nil {
		return nil, err
	}
	defer view.Close()
	return view.Resolve(ctx, refs)
}
