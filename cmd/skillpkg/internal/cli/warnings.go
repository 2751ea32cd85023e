package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"skillpkg/internal/report"
	"skillpkg/skill"
)

const (
	// fewWarnings is how many fit on a screen beside the result.
	fewWarnings = 8
	// examples is how many of one kind are shown once there are more than that.
	examples = 2
)

// printPlanWarnings prints them all, or else a few of each kind.
func (a *app) printPlanWarnings(warnings []report.Note) {
	if len(warnings) <= fewWarnings || a.verbose {
		a.printEach(warnings)
		return
	}
	var kinds []report.Kind
	byKind := map[report.Kind][]report.Note{}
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
func (a *app) printEach(warnings []report.Note) {
	given := map[string]bool{}
	for _, warning := range warnings {
		a.console.warn(warning.Error())
		if fix := wordFixes(a.command, warning.Fixes); !given[fix] {
			a.console.hint(fix)
			given[fix] = true
		}
	}
}

// headings word the kinds of which there can be many.
var headings = map[report.Kind]string{
	report.Finding:       "findings of the scan",
	report.Validation:    "problems that agents tolerate",
	report.Sibling:       "links to skills that are not installed",
	report.Source:        "notes on what was left out",
	report.Renamed:       "renames",
	report.Linked:        "references to skills that are not installed",
	report.Outside:       "references to what is not installed with a skill",
	report.SourceChanged: "folders that have changed since they were locked",
	report.Unverified:    "signatures that no trust rule checks",
	report.Recall:        "recalls",
	report.HeldBack:      "releases held back by min-age",
	report.Edits:         "folders with local edits",
	report.LineEnds:      "folders whose line ends were converted",
	report.Host:          "warnings of a host",
}

func (a *app) printGroup(kind report.Kind, group []report.Note) {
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
	a.console.hint(wordFixes(a.command, group[0].Fixes))
}
