package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"skillpkg/cmd/skillpkg/internal/menu"
	"skillpkg/install/query"
	"skillpkg/internal/discovery"
	"skillpkg/registry"
	"skillpkg/skill"
	"skillpkg/verify/scan"
)

// canPick reports whether a person is there to see the picker, and wants questions.
func (a *app) canPick() bool { return a.canAsk() && a.console.redraws && !a.json && !a.yes }

// pick returns the indexes of the rows that the user chooses.
func (a *app) pick(ctx context.Context, title string, rows []menu.Row) ([]int, error) {
	for i, row := range rows {
		rows[i].Name, rows[i].Group, rows[i].Description = oneLine(row.Name), oneLine(row.Group), oneLine(row.Description)
	}
	a.console.endProgress()
	terminal := menu.Terminal{In: a.Stdin, Out: a.Stderr, Environ: a.Environ, Colours: a.console.colours}
	chosen, err := menu.Run(ctx, terminal, oneLine(title), rows)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, menu.ErrInterrupted):
		// The picker reads Ctrl-C as a key, so no signal has ended the context.
		return nil, errInterrupted
	}
	return chosen, err
}

// powersIn fetches a skill into the cache when the picker asks what it can do.
func (a *app) powersIn(project *openProject, ref skill.Ref) func(context.Context) []menu.Detail {
	return func(ctx context.Context) (details []menu.Detail) {
		releases, err := project.Inspect(ctx, ref, false)
		if err != nil {
			return []menu.Detail{{Label: "unread", Text: oneLine(err.Error())}}
		}
		if len(releases) == 0 || releases[0].Files == nil {
			return nil
		}
		found := scan.Files(releases[0].Files.Files())
		findings := power{"findings", inFull(rulesOf(found.Findings))}
		for _, power := range slices.Insert(a.powersOf(a.withScriptsCounted(found.Capabilities), inFull), 0, findings) {
			if power.text != "" {
				details = append(details, menu.Detail{Label: power.label, Text: oneLine(power.text)})
			}
		}
		if details == nil {
			return []menu.Detail{{Label: "powers", Text: "the scan found no script, program, host or variable"}}
		}
		return details
	}
}

// mayPick reports whether the user could be asked to choose among a source's skills.
func (s *syncer) mayPick() bool {
	request := s.request
	hasChosen := request.All || request.Locked || request.Choose.Plugin != "" || request.Adapt.As != ""
	if !s.canPick() || len(request.Add) != 1 || hasChosen {
		return false
	}
	ref := request.Add[0]
	if ref.Source.IsOCI() && !ref.NamesVersion() {
		// Only the registry can tell whether it is a namespace, so it is tried as a skill first.
		return true
	}
	return holdsManySkills(ref.Source) && ref.Name == "" && !ref.Plugin && !strings.Contains(ref.Skill, "*")
}

// pickAndInstall opens the picker where a reference leaves the choice open.
func (s *syncer) pickAndInstall(ctx context.Context, project *openProject) error {
	ref := s.request.Add[0]
	if ref.Source.IsOCI() {
		err := s.syncOrWatch(ctx, project)
		if !errors.Is(err, registry.ErrNotFound) && !is[*registry.DeniedError](err) {
			return err
		}
		listing, listErr := s.listOf(ctx, project, ref)
		// A repository lists itself, with no version.
		if listErr != nil || len(listing.Skills) == 0 || listing.Skills[0].Version == "" {
			return err
		}
		return s.pickFrom(ctx, project, ref, listing)
	}
	// A folder that is a skill, or a selector, mostly means one skill, and then needs no list.
	if ref.Skill != "" || ref.Source.Kind() == skill.Path {
		err := s.syncOrWatch(ctx, project)
		several, isSeveral := errors.AsType[*discovery.SeveralError](err)
		if isOpen := isSeveral && several.Name == "" || is[*discovery.NothingOfferedError](err); !isOpen {
			return err
		}
	}
	listing, err := s.listOf(ctx, project, ref)
	if err != nil {
		return err
	}
	if len(listing.Skills) <= 1 && len(moreThanSkills(listing.Plugins)) == 0 {
		return s.syncOrWatch(ctx, project)
	}
	return s.pickFrom(ctx, project, ref, listing)
}

func (s *syncer) pickFrom(ctx context.Context, project *openProject, ref skill.Ref, listing *query.Listing) error {
	plugins := moreThanSkills(listing.Plugins)
	reader, err := s.open(silently)
	if err != nil {
		return err
	}
	title := fmt.Sprintf("Install which of these %d skills?", len(listing.Skills))
	if len(plugins) > 0 {
		title = fmt.Sprintf("Install which of these %s and %s?", count(len(listing.Skills), "skill"), count(len(plugins), "plugin"))
	}
	grouped := sortByPlugin(listing.Skills) || len(plugins) > 0
	chosen, err := s.pick(ctx, title, slices.Concat(s.pluginRows(reader, ref, plugins), s.skillRows(reader, ref, listing.Skills, grouped)))
	if err != nil {
		return err
	}
	s.request.Add = nil
	for _, at := range chosen {
		if at < len(plugins) {
			s.request.Add = append(s.request.Add, wholePlugin(ref, plugins[at].Name))
		} else {
			s.request.Choose.Only = append(s.request.Choose.Only, listing.Skills[at-len(plugins)].Name)
		}
	}
	if len(s.request.Choose.Only) > 0 {
		s.request.Add, s.request.All = append(s.request.Add, ref), true
	}
	return s.syncOrWatch(ctx, project)
}

func wholePlugin(ref skill.Ref, name string) skill.Ref {
	ref.Plugin, ref.Skill = true, name
	return ref
}

func (a *app) pluginRows(project *openProject, ref skill.Ref, plugins []query.ListedPlugin) (rows []menu.Row) {
	for _, plugin := range plugins {
		description := fmt.Sprintf("(%s) %s", cmp.Or(plugin.Holds(), "elsewhere"), plugin.Description)
		row := menu.Row{Name: plugin.Name, Group: "Whole plugins", Description: description}
		// Another source is contacted only once the user has agreed.
		if plugin.Source == "" {
			row.Details = a.powersIn(project, wholePlugin(ref, plugin.Name))
		}
		rows = append(rows, row)
	}
	return rows
}

func (a *app) skillRows(project *openProject, ref skill.Ref, skills []query.Listed, grouped bool) (rows []menu.Row) {
	for _, listed := range skills {
		ref := ref
		ref.Skill = cmp.Or(listed.Path, string(listed.Name))
		if ref.Source.IsOCI() {
			ref = skill.Ref{Name: listed.Name, Source: skill.Namespace(ref.Source).Source(listed.Name)}
		}
		row := menu.Row{Name: string(listed.Name), Description: listed.Description, Details: a.powersIn(project, ref)}
		if grouped {
			row.Group = cmp.Or(listed.Plugin, "Skills")
		}
		if _, has := project.Manifest.Skills[listed.Name]; has {
			row.Description = "(installed) " + row.Description
		}
		rows = append(rows, row)
	}
	return rows
}
