package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"skillpkg/cmd/skillpkg/internal/review"
	"skillpkg/internal/confine"
	"skillpkg/internal/git"
	"skillpkg/internal/git/remote"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/publish"
	"skillpkg/registry"
	"skillpkg/skill"
	"skillpkg/verify"
)

// applyTable fills in from [publish] what no flag has said, and returns the sources to push.
func (p *pusher) applyTable(ctx context.Context, project *openProject, args []string) (_ []string, err error) {
	table := project.Manifest.Publish
	takesRegistry, takesSigner := p.options.Registry == "" && table.Registry != "", !p.signs() && (table.Keyless || table.Key != "")
	from := project
	if takesRegistry {
		// A layout's path starts at the manifest's folder.
		if from, err = p.openAtTop(project); err != nil {
			return nil, err
		}
	}
	if p.push.Namespace, err = from.Namespace(cmp.Or(p.options.Registry, table.Registry)); err != nil {
		return nil, usageError{err}
	}
	if takesSigner {
		p.keyless, p.keyFile = table.Keyless, table.Key
		if !verify.IsKMSKey(table.Key) {
			p.keyFile = confine.From(project.Dir, project.Env.ExpandHome(table.Key))
		}
	}
	p.push.Bump = cmp.Or(p.push.Bump, table.Bump)
	if len(args) == 0 {
		p.takeSets(table.Sets)
	}
	takesPaths := len(args) == 0 && !p.locked
	if takesPaths {
		if args, err = pathsToPublish(project); err != nil {
			return nil, err
		}
	}
	// With no registry in the table, the manifest still chooses one.
	if takesRegistry || takesSigner || takesPaths && p.options.Registry == "" {
		return args, p.confirmTable(ctx, project, p.reachesHome(project, takesRegistry, takesSigner))
	}
	return args, nil
}

// takeSets takes the set that --collection names, or without that flag every one.
func (p *pusher) takeSets(sets map[string]lockfile.Set) {
	if named, listed := sets[string(p.push.Collection)]; listed {
		p.push.Members, p.push.Description = named.Skills, cmp.Or(p.push.Description, named.Description)
	}
	if p.push.Collection != "" {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(sets)) {
		p.push.Sets = append(p.push.Sets, publish.Set{Name: skill.Name(name), Members: sets[name].Skills, Description: sets[name].Description})
	}
}

// pathsToPublish keeps a stranger's table from having a private folder published.
func pathsToPublish(project *openProject) (paths []string, _ error) {
	for _, listed := range project.Manifest.Publish.Paths {
		folder := project.Path(listed)
		if _, err := project.Bounds.Resolve(folder); err != nil {
			return nil, report.Refusal(report.Source, fmt.Sprintf("the path %q of [publish] leads out of the project", listed),
				report.Advice("correct it, or name that folder on the command line"))
		}
		if _, err := os.Stat(folder); err != nil {
			return nil, fmt.Errorf("a path of [publish]: %w", err)
		}
		paths = append(paths, shownPath(folder))
	}
	if len(paths) == 0 {
		return nil, misuse("name what to push, pass --locked, or list paths under [publish] in %s", lockfile.ManifestName)
	}
	return paths, nil
}

// reachesHome reports whether the table names a key or a layout in the user's home, outside the project.
func (p *pusher) reachesHome(project *openProject, takesRegistry, takesSigner bool) bool {
	isPrivate := func(file string) bool {
		file = confine.Real(project.Path(file))
		return confine.Within(confine.Real(project.Env.Home), file) && !confine.Within(confine.Real(project.Dir), file)
	}
	layout := skill.Source(p.push.Namespace)
	takesKeyFile := takesSigner && p.keyFile != "" && !verify.IsKMSKey(p.keyFile)
	return takesKeyFile && isPrivate(p.keyFile) || takesRegistry && layout.Kind() == skill.Layout && isPrivate(layout.Location())
}

// confirmTable asks a person once, and again when the registry or the signer changes.
// --yes does not answer, since the table may be a stranger's. With nobody to ask, the
// table counts only if it leaves the user's home alone, or the machine is a CI runner.
func (p *pusher) confirmTable(ctx context.Context, project *openProject, reachesHome bool) error {
	signer := "unsigned"
	if p.signs() {
		signer = "signed with " + cmp.Or(p.keyFile, "your OIDC identity")
	}
	terms := fmt.Sprintf("%s, %s", p.push.Namespace, signer)
	statement := fmt.Sprintf("%s has this project publish to %s", lockfile.ManifestName, terms)
	switch {
	case p.push.DryRun || project.AgreedToPublish(terms):
		return nil
	case !p.canAsk() && reachesHome && p.getenv("CI") == "":
		return report.Refusal(report.NewSource, statement+", which is outside the project, and you have not agreed to that",
			report.Advice("run this once on a terminal, or give the registry and the signer as flags"))
	case !p.canAsk():
		return nil
	case !p.confirm(ctx, statement+".\nGo on?"):
		return errors.New("nothing was published")
	}
	return project.AgreeToPublish(terms)
}

// reviews compares the new releases with their last ones, for a dry run and for --summary.
func (p *pusher) reviews(ctx context.Context, results []publish.Result) (map[skill.Name]review.Review, error) {
	if !p.push.Compare {
		return nil, nil
	}
	summary := review.Releases(ctx, results)
	reviews := map[skill.Name]review.Review{}
	for _, move := range summary.Moves {
		for _, gap := range move.Gaps {
			p.warn(report.Warning(report.Registry, move.Name, "not known: "+gap))
		}
		if p.push.DryRun && !move.Collection {
			if move.Old == nil {
				// The list of its files says more than all of their lines.
				move.Diff = ""
			}
			reviews[move.Name] = move.Review
		}
	}
	return reviews, p.summary.save(summary)
}

// warnOfLeft names what this repository has published, no longer has, and still offers.
func (p *pusher) warnOfLeft(ctx context.Context, project *openProject, publisher *publish.Publisher, results []publish.Result, args []string) {
	if len(p.selection.Exclude) > 0 || p.locked && len(args) > 0 {
		return
	}
	hasLeft := func(offer registry.Offered) bool {
		return len(offer.Manifest.Provenance().From) > 0 && project.Locked().Skills[skill.Name(offer.Name)].Name == ""
	}
	if !p.locked {
		if hasLeft = p.leftCheckout(ctx, args[0]); hasLeft == nil {
			return
		}
	}
	for _, offer := range publisher.Others(ctx, p.push.Namespace, results) {
		if hasLeft(offer) {
			message := fmt.Sprintf("it is no longer in this project, and %s is still on offer", offer.Version)
			fix := report.Run("if nobody should install it, run", "deprecate", offer.Source).Later().Then(", signed as the release was")
			p.warn(report.Warning(report.Gone, skill.Name(offer.Name), message, fix))
		}
	}
}

// leftCheckout returns nil unless the path is a folder of skills in a checkout. A skill
// that the checkout has elsewhere is only not part of this push.
func (p *pusher) leftCheckout(ctx context.Context, folder string) func(registry.Offered) bool {
	folder, _ = filepath.Abs(folder)
	_, noSkill := os.Stat(filepath.Join(folder, skill.MainFile))
	checkout, inCheckout := git.Find(confine.Real(folder))
	if !confine.IsDir(folder) || noSkill == nil || !inCheckout || p.pick.plugin != "" || len(p.pick.skills) > 0 {
		return nil
	}
	address := remote.OriginAddress(ctx, checkout.Git(p.Environ))
	tracked, _ := checkout.Tracked(ctx, p.Environ, "")
	return func(offer registry.Offered) bool {
		from := offer.Manifest.Provenance()
		isOurs := from.Source == address && len(from.From) == 0 && !offer.Manifest.IsCollection() && !offer.Manifest.IsPlugin()
		return isOurs && !slices.ContainsFunc(tracked, func(file string) bool {
			if !skill.IsMainFile(path.Base(file)) || path.Base(path.Dir(file)) != offer.Name {
				return false
			}
			_, err := os.Stat(filepath.Join(checkout.Top, file))
			return err == nil
		})
	}
}
