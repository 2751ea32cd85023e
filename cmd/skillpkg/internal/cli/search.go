package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"skillpkg/cmd/skillpkg/internal/inventory"
	"skillpkg/cmd/skillpkg/internal/menu"
	"skillpkg/cmd/skillpkg/internal/typed"
	"skillpkg/internal/discovery"
	"skillpkg/internal/report"
	"skillpkg/internal/site"
	"skillpkg/registry"
	"skillpkg/skill"
)

func (a *app) searchCommand() *cobra.Command {
	s := &syncer{app: a}
	var public bool
	command := &cobra.Command{
		Use: "search [TEXT...]", Short: "Find skills in your registries, or in the public index",
		Long: `Lists the skills and plugins whose name and description hold every word, in the
default registry and the named ones, which may be git repositories and sites.
On a terminal it opens the picker, and installs what you choose there.

--public also sends your words to skills.sh, the index of "npx skills find", or
to the address in SKILLPKG_INDEX. A policy with allowed-sources forbids that.

Hits are unverified advice: "info" checks a skill, and "install" refuses one
that does not pass.`,
		Example: `  skillpkg search pdf --public
  skillpkg search pdf --registry anthropics/skills
  skillpkg search pdf --registry ghcr.io/acme/skills`,
		PreRun: func(*cobra.Command, []string) {
			// Only here may owner/repo stand for GitHub's: each hit shows its source before it is taken.
			if reading, err := typed.Parse(a.options.Registry, typed.Surroundings{}); err == nil && reading.Guessed {
				a.options.Registry = reading.Ref.Target()
			}
		},
		RunE: a.inProject(func(ctx context.Context, project *openProject, args []string) error {
			text := strings.TrimSpace(strings.Join(args, " "))
			if public && text == "" {
				return misuse("--public needs words to search for")
			}
			return s.search(ctx, project, text, public)
		}),
	}
	command.Flags().BoolVar(&public, "public", false, "also ask the public index")
	a.registryFlag(command)
	s.declare(command)
	s.forceFlag(command)
	targetFlags(command, &s.request)
	return command
}

// search prints the hits, unless the user installs some of them.
func (s *syncer) search(ctx context.Context, project *openProject, text string, public bool) error {
	interactive := s.canPick() && widthOf(s.Stdout) > 0
	found := s.findHits(ctx, project, text, public, interactive)
	if interactive && len(found.hits) > 0 {
		if err := s.installHits(ctx, project, found, skill.Range{}); !errors.Is(err, menu.ErrLeft) {
			return err
		}
		// The failures were told before the picker opened.
		found.err = nil
	}
	if found.err != nil && len(found.hits) == 0 {
		return found.err
	}
	err := printRows(s.app, found.hits, hitRows(found), "Nothing matches in "+inWords(found.places))
	switch {
	case len(found.hits) == 0 && !found.isPublic:
		s.hint(s.furtherAfield(project, text)...)
	case len(found.hits) > 0 && found.isPublic && !s.json:
		first := found.hits[0].Reference
		s.hint(report.Run("check one with", "info", first...), report.Run("and take it with", "install", first...).Later())
	}
	return errors.Join(err, found.err)
}

// searched is what a search has found, with the failures of the places that did not answer.
type searched struct {
	hits     []inventory.Hit
	places   []string
	isPublic bool
	err      error
}

// findHits searches the registries. It asks the public index if told to, or after a yes.
func (a *app) findHits(ctx context.Context, project *openProject, text string, public, mayAsk bool) (found searched) {
	namespaces, err := project.Namespaces()
	forbidden := project.Policy.AllowIndex()
	if public {
		err = errors.Join(err, forbidden)
	}
	if err != nil {
		return searched{err: err}
	}
	for _, namespace := range namespaces {
		found.places = append(found.places, placeName(namespace))
	}
	a.console.progress("Searching", 0, 0)
	found.hits, found.err = inventory.Search(ctx, project.View, namespaces, text)
	index := cmp.Or(a.getenv("SKILLPKG_INDEX"), site.PublicIndex)
	foundNothing := len(found.hits) == 0 && found.err == nil
	couldGoPublic := text != "" && forbidden == nil && !a.options.Offline
	if mayAsk && !public && foundNothing && couldGoPublic {
		public = a.confirm(ctx, fmt.Sprintf("Nothing matches in %s.\nSend %q to the public index at %s?", inWords(found.places), text, skill.MaskSecrets(index)))
	} else if public {
		a.console.note("Asking the public index at " + index + ". Nobody has checked its hits.")
	}
	if public {
		hits, err := a.askIndex(ctx, project, index, text)
		found.hits, found.err = inventory.Merge(found.hits, hits), errors.Join(found.err, err)
		found.places, found.isPublic = append(found.places, "the public index"), true
	}
	return found
}

func placeName(namespace skill.Namespace) string {
	if namespace == skill.LocalRegistry {
		return "this machine's local registry"
	}
	return skill.Ref{Source: skill.Source(namespace)}.Target()
}

// askIndex sends no credential, whatever is saved for the index's host.
func (a *app) askIndex(ctx context.Context, project *openProject, index, text string) (hits []inventory.Hit, _ error) {
	a.console.progress("Searching", 0, 0)
	client := site.New(site.Options{Transport: project.Registry().Transport(), PlainHTTP: func(string) bool { return a.options.PlainHTTP }})
	suggestions, unusable, err := client.Search(ctx, index, text)
	if err != nil {
		return nil, report.Failure(report.Network, "the public index could not be searched: "+err.Error(),
			report.Advice("try again later; a repository that you know can be installed without it"))
	}
	if unusable > 0 {
		a.warnOf(fmt.Sprintf("the public index gave %s with no usable name or source", count(unusable, "hit")))
	}
	for _, suggestion := range suggestions {
		hits = append(hits, inventory.Hit{Name: string(suggestion.Name), Source: suggestion.Source, Public: true, Installs: suggestion.Installs})
	}
	return hits, nil
}

// furtherAfield says where else to look for what no registry has.
func (a *app) furtherAfield(project *openProject, text string) (fixes []report.Fix) {
	if project.Policy.AllowIndex() != nil {
		return nil
	}
	if text != "" {
		// It waits, since a program that follows fixes must not send the words away unasked.
		fixes = append(fixes, report.Run("ask the public index with", "search", strings.Fields(text)...).With("--public").Later())
	}
	if hasNoRegistry(project) {
		// A registry with any other name would make OWNER/REPO doubtful.
		fixes = append(fixes, report.Run("let a repository serve names and searches with", "registry add default", firstSource))
	}
	if len(fixes) > 1 {
		fixes[1].Why = "or " + fixes[1].Why
	}
	return fixes
}

func hitRows(found searched) [][]string {
	rows := [][]string{{"NAME", "VERSION", "DESCRIPTION"}}
	for _, hit := range found.hits {
		name := hit.Name
		if len(found.places) > 1 {
			name = strings.Join(hit.Reference, " ")
		}
		rows = append(rows, []string{name, hit.Version.String(), describeHit(hit)})
	}
	return rows
}

func describeHit(hit inventory.Hit) string {
	text := hit.Description
	if hit.Public {
		text = "(public index: " + count(hit.Installs, "install") + ")"
	}
	if hit.Plugin {
		text = "(" + strings.TrimSuffix("plugin: "+hit.Holds, ": ") + ") " + text
	}
	if hit.Deprecated {
		text = "(deprecated) " + text
	}
	return text
}

// installHits installs what the user picks. The range holds for the registries' hits.
func (s *syncer) installHits(ctx context.Context, project *openProject, found searched, wanted skill.Range) error {
	for _, failure := range report.Split(found.err) {
		s.warnOf(failure.Error())
	}
	reader, err := s.open(silently)
	if err != nil {
		return err
	}
	var refs []skill.Ref
	var rows []menu.Row
	for _, hit := range found.hits {
		ref := hit.Ref()
		row := menu.Row{Name: strings.Join(hit.Reference, " "), Description: describeHit(hit)}
		// A stranger's source is contacted only once the user has chosen it.
		if !hit.Public {
			ref.Range = wanted
		}
		if !hit.Public && !hit.Elsewhere {
			row.Details = s.powersIn(reader, ref)
		}
		refs, rows = append(refs, ref), append(rows, row)
	}
	chosen, err := s.pick(ctx, "Install which of these?", rows)
	if err != nil {
		return err
	}
	s.request.Add = nil
	for _, at := range chosen {
		s.request.Add = append(s.request.Add, refs[at])
	}
	return s.syncOrWatch(ctx, project)
}

// searchInstead leads somewhere from a bare name that the default registry lacks.
func (s *syncer) searchInstead(ctx context.Context, project *openProject, err error) error {
	if len(s.request.Add) != 1 || !s.request.Add[0].IsBare() || len(report.Split(err)) != 1 {
		return err
	}
	ref := s.request.Add[0]
	missing, isNotFound := errors.AsType[*registry.NotFoundError](err)
	_, isListed := project.Manifest.Skills[ref.Name]
	isOwnName := isNotFound && strings.HasSuffix(string(missing.Source), "/"+string(ref.Name))
	if isListed || !isOwnName && !is[*discovery.NoSuchSkillError](err) {
		return err
	}
	if s.canPick() && !s.request.Locked {
		found := s.findHits(ctx, project, string(ref.Name), false, true)
		if len(found.hits) > 0 {
			return s.installHits(ctx, project, found, ref.Range)
		}
		if found.isPublic {
			return errors.Join(err, found.err)
		}
	}
	fixes := s.furtherAfield(project, string(ref.Name))
	if namespaces, _ := project.Namespaces(); len(namespaces) > 1 {
		fixes = []report.Fix{report.Run("look in your other registries with", "search", ref.Name)}
	} else if !hasNoRegistry(project) || fixes == nil {
		return err
	}
	return report.Wrap(report.Registry, err, fixes...)
}
