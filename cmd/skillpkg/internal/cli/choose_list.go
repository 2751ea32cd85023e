package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"skillpkg/install/query"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

// printListings prints what the request's references offer, as one list.
func (s *syncer) printListings(ctx context.Context, project *openProject) error {
	var all *query.Listing
	for _, ref := range s.request.Add {
		listing, err := s.listOf(ctx, project, ref)
		if err != nil {
			return err
		}
		if all != nil {
			listing.Skills = append(all.Skills, listing.Skills...)
		}
		all = listing
	}
	if s.json {
		s.warn(all.Warnings...)
		return printObject(s.app, all)
	}
	s.printListing(all)
	s.warn(all.Warnings...)
	ref, plugin := s.request.Add[0], s.request.Choose.Plugin
	if len(all.Skills) > 0 && holdsManySkills(ref.Source) {
		s.hint(installFrom("take one with", ref, plugin).With("--skill", string(all.Skills[0].Name)).Then(", or every one with --all"))
	}
	if len(all.Plugins) > 1 || len(moreThanSkills(all.Plugins)) > 0 {
		s.hint(installFrom("take a whole plugin with", ref, "NAME"))
	}
	return nil
}

func (a *app) printListing(listing *query.Listing) {
	grouped := sortByPlugin(listing.Skills)
	offered := [][]string{{"NAME", "PLUGIN", "DESCRIPTION"}}
	for _, s := range listing.Skills {
		offered = append(offered, []string{string(s.Name), s.Plugin, s.Description})
	}
	for i := 0; i < len(offered) && !grouped; i++ {
		offered[i] = slices.Delete(offered[i], 1, 2)
	}
	passedOver := [][]string{{"ONLY IF NAMED", "WHY", "DESCRIPTION"}}
	for _, s := range listing.PassedOver {
		passedOver = append(passedOver, []string{cmp.Or(s.Path, "."), s.Reason, s.Description})
	}
	elsewhere := [][]string{{"PLUGIN ELSEWHERE", "DESCRIPTION"}}
	plugins := [][]string{{"PLUGIN", "HOLDS", "DESCRIPTION"}}
	for _, plugin := range moreThanSkills(listing.Plugins) {
		if plugin.Source != "" {
			elsewhere = append(elsewhere, []string{plugin.Name, plugin.Description})
		} else {
			plugins = append(plugins, []string{plugin.Name, plugin.Holds(), plugin.Description})
		}
	}
	tables := slices.DeleteFunc([][][]string{offered, passedOver, plugins, elsewhere}, func(rows [][]string) bool { return len(rows) == 1 })
	for i, rows := range tables {
		if i > 0 {
			a.console.data("\n")
		}
		a.console.table(rows)
	}
	if len(tables) == 0 {
		a.console.note("The source offers no skill.")
	}
}

// moreThanSkills returns the plugins that a list of skills does not cover.
func moreThanSkills(plugins []query.ListedPlugin) []query.ListedPlugin {
	return slices.DeleteFunc(slices.Clone(plugins), func(plugin query.ListedPlugin) bool { return plugin.Source == "" && len(plugin.Parts) == 0 })
}

// sortByPlugin sorts skills, and reports whether they fall into several groups.
func sortByPlugin(skills []query.Listed) bool {
	slices.SortStableFunc(skills, func(a, b query.Listed) int {
		return cmp.Or(strings.Compare(a.Plugin, b.Plugin), strings.Compare(string(a.Name), string(b.Name)))
	})
	// A plugin for each skill, under the skill's own name, groups nothing.
	saysMore := slices.ContainsFunc(skills, func(s query.Listed) bool { return s.Plugin != "" && s.Plugin != string(s.Name) })
	return saysMore && skills[0].Plugin != skills[len(skills)-1].Plugin
}

// noteGains mentions the skills that the project's repositories have gained.
func (a *app) noteGains(ctx context.Context, project *openProject, filter func(skill.Name) bool) error {
	gains, err := project.Gained(ctx, filter)
	for _, gain := range gains {
		message := fmt.Sprintf("%s has gained %s: %s.", gain.Ref.Target(), count(len(gain.Skills), "skill"), a.listed(report.Strings(gain.Skills)))
		fix := installFrom("take one with", gain.Ref, "").With("--skill", string(gain.Skills[0]))
		if a.json {
			a.warn(report.Note{Kind: report.Gained, Subject: gain.Ref.Target(), Message: message, Fixes: []report.Fix{fix}})
			continue
		}
		a.console.note(message)
		a.hint(fix)
	}
	return err
}
