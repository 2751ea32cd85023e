package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"skillpkg/install"
	"skillpkg/skill"
)

// withFixes returns the warnings with their advice worded, and never nil.
func withFixes(here scope, warnings []install.Warning) []install.Warning {
	worded := append([]install.Warning{}, warnings...)
	for i, warning := range worded {
		worded[i].Fix = cmp.Or(warning.Fix, adaptFix(here, warning), sourceFix(here, warning), fixFor(here, warning))
	}
	return worded
}

func fixFor(here scope, warning install.Warning) string {
	name, subject := shellWord(string(warning.Skill)), shellWord(warning.Subject)
	switch warning.Kind {
	case install.WarnSourceChanged:
		return "take the changes with " + here.suggest("update", name)
	case install.WarnUnverified:
		return "get the publisher's root certificate, and run " + here.suggest("trust", subject, "--certificate FILE")
	case install.WarnPrivate:
		return "name a registry with --registry or SKILLPKG_REGISTRY"
	case install.WarnFixedBySet:
		return here.suggest("update", subject) + " moves the whole set"
	case install.WarnUnpinned:
		return fmt.Sprintf("if %s shows nothing of yours, run %s", here.suggest("diff", name), here.suggest("install", name, "--force"))
	case install.WarnStray:
		return "carry over any edits in " + subject + ", and delete it"
	case install.WarnWholeProject:
		return "for skills that should differ, use a project of their own"
	case install.WarnHome:
		return "for skills that you want everywhere, pass -g"
	case install.WarnLeftover:
		return "delete them yourself: nothing uses them"
	}
	return ""
}

const (
	// fewWarnings is how many fit on a screen beside the result.
	fewWarnings = 8
	// examples is how many of one kind are shown once there are more than that.
	examples = 2
)

// printPlanWarnings prints them all, or else a few of each kind.
func (a *app) printPlanWarnings(warnings []install.Warning) {
	if len(warnings) <= fewWarnings || a.verbose {
		a.printEach(warnings)
		return
	}
	var kinds []install.WarningKind
	byKind := map[install.WarningKind][]install.Warning{}
	for _, warning := range warnings {
		if byKind[warning.Kind] == nil {
			kinds = append(kinds, warning.Kind)
		}
		byKind[warning.Kind] = append(byKind[warning.Kind], warning)
	}
	abridged := false
	for _, kind := range kinds {
		if group := byKind[kind]; len(group) > examples {
			a.printGroup(kind, group)
			abridged = true
		} else {
			a.printEach(group)
		}
	}
	if abridged {
		a.console.hint("--verbose or --json gives every warning")
	}
}

// printEach gives each piece of advice once.
func (a *app) printEach(warnings []install.Warning) {
	given := map[string]bool{}
	for _, warning := range warnings {
		a.console.warn(about(string(warning.Skill), warning.Message))
		if !given[warning.Fix] {
			a.console.hint(warning.Fix)
		}
		given[warning.Fix] = true
	}
}

// headings word the kinds of which there can be many.
var headings = map[install.WarningKind]string{
	install.WarnFinding:       "findings of the scan",
	install.WarnValidation:    "problems that agents tolerate",
	install.WarnSibling:       "links to skills that are not installed",
	install.WarnSource:        "notes on what was left out",
	install.WarnRenamed:       "renames",
	install.WarnLinked:        "references to skills that are not installed",
	install.WarnOutside:       "references to what is not installed with a skill",
	install.WarnSourceChanged: "folders that have changed since they were locked",
	install.WarnUnverified:    "signatures that no trust rule checks",
	install.WarnRecall:        "recalls",
	install.WarnHeldBack:      "releases held back by min-age",
	install.WarnEdits:         "folders with local edits",
	install.WarnLineEnds:      "folders whose line ends were converted",
	install.WarnHost:          "warnings of a host",
}

func (a *app) printGroup(kind install.WarningKind, group []install.Warning) {
	var skills []skill.Name
	var shown []string
	for _, warning := range group {
		if slices.Contains(skills, warning.Skill) && warning.Skill != "" {
			continue
		}
		skills = append(skills, warning.Skill)
		if len(shown) < examples {
			first, _, _ := strings.Cut(warning.Message, "\n")
			shown = append(shown, shorten(about(string(warning.Skill), first), cmp.Or(a.console.errWidth, 160)-len("  ")))
		}
	}
	heading := fmt.Sprintf("%d %s", len(group), cmp.Or(headings[kind], "warnings"))
	if skills[0] != "" {
		heading += " in " + count(len(skills), "skill")
	}
	a.console.warn(heading + ", such as\n" + strings.Join(shown, "\n"))
	a.console.hint(group[0].Fix)
}
