package cli

import (
	"cmp"
	"fmt"
	"maps"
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

// warn prints warnings, or a few of each kind where they would pass a screen.
func (a *app) warn(warnings ...report.Note) {
	a.record(told{Warnings: a.notesJSON(warnings)})
	news := slices.DeleteFunc(slices.Clone(warnings), func(warning report.Note) bool { return warning.Accepted })
	a.printNotes(news, func(same cause) { a.console.warn(same.String()) })
}

// warnOf is warn for a message that has no more to it.
func (a *app) warnOf(message string) { a.warn(report.Note{Kind: report.Other, Message: message}) }

// hint prints what could be done next, where nothing is amiss.
func (a *app) hint(fixes ...report.Fix) {
	a.record(told{Hints: a.fixesJSON(fixes)})
	a.console.hint(a.wordFixes(fixes))
}

// printNotes prints each cause with say, and each piece of advice once.
func (a *app) printNotes(notes []report.Note, say func(cause)) {
	shown := a.abridge(notes)
	given := map[string]bool{}
	for _, same := range byCause(shown) {
		say(same)
		for _, note := range same {
			if hint := a.wordFixes(note.Fixes); !given[hint] {
				a.console.hint(hint)
				given[hint] = true
			}
		}
	}
	if len(shown) < len(notes) {
		a.console.hint("--verbose or --json gives every warning")
	}
}

// abridge puts one note in place of many of a kind. It leaves out no refusal.
func (a *app) abridge(notes []report.Note) (shown []report.Note) {
	if len(notes) <= fewWarnings || a.verbose {
		return notes
	}
	var kinds []report.Kind
	byKind := map[report.Kind][]report.Note{}
	for _, note := range notes {
		// What a migration leaves behind is named in full, each with its own command.
		isLeftBehind := note.Kind == report.Source && a.command.Name() == "migrate"
		if note.Refuses || isLeftBehind {
			shown = append(shown, note)
			continue
		}
		if byKind[note.Kind] == nil {
			kinds = append(kinds, note.Kind)
		}
		byKind[note.Kind] = append(byKind[note.Kind], note)
	}
	for _, kind := range kinds {
		if group := byKind[kind]; len(group) > examples {
			shown = append(shown, a.sumUp(group))
		} else {
			shown = append(shown, group...)
		}
	}
	return shown
}

// headings word the kinds of which there can be many.
var headings = map[report.Kind]string{
	report.Finding:       "findings of the scan",
	report.Validation:    "problems that agents tolerate",
	report.Sibling:       "links to skills that are not required",
	report.Source:        "notes on what was left out",
	report.Renamed:       "renames",
	report.Plugin:        "notes on plugins",
	report.Outside:       "references to what is not installed with a skill",
	report.SourceChanged: "folders that have changed since they were locked",
	report.Unverified:    "signatures that no trust rule checks",
	report.Recall:        "recalls",
	report.HeldBack:      "releases held back by min-age",
	report.Edits:         "folders with local edits",
	report.LineEnds:      "folders whose line ends were converted",
	report.Format:        "notes on the format",
	report.Requirement:   "requirements that are not published",
	report.Version:       "notes on versions",
	report.Prerelease:    "pre-releases that stay so",
	report.Yank:          "yanked versions with these files",
	report.Host:          "warnings of a host",
}

// sumUp gives notes of one kind a heading, a few examples and the first one's fixes.
func (a *app) sumUp(group []report.Note) report.Note {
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
	heading := fmt.Sprintf("%d %s", len(group), cmp.Or(headings[group[0].Kind], "warnings"))
	if skills[0] != "" {
		heading += " in " + count(len(skills), "skill")
	}
	if group[0].Kind == report.Finding {
		shown = byRule(group)
	} else {
		heading += ", such as"
	}
	return report.Note{Kind: group[0].Kind, Message: heading + "\n  " + strings.Join(shown, "\n  "), Fixes: group[0].Fixes}
}

// byRule gives every rule that fired a line, since two examples could hide the worst.
func byRule(findings []report.Note) (lines []string) {
	skills := map[string][]string{}
	for _, finding := range findings {
		skills[finding.Subject] = append(skills[finding.Subject], string(finding.Skill))
	}
	for _, rule := range slices.Sorted(maps.Keys(skills)) {
		lines = append(lines, fmt.Sprintf("[%s] in %s", rule, report.Some(distinct(skills[rule]))))
	}
	return lines
}
