package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"skillpkg/cmd/skillpkg/internal/review"
	"skillpkg/internal/report"
	"skillpkg/publish"
	"skillpkg/registry"
	"skillpkg/skill"
)

// maxSkillsListed is the number above which only --verbose shows the files of a dry run.
const maxSkillsListed = 10

type resultJSON struct {
	publish.Result
	Warnings []noteJSON    `json:"warnings,omitempty"`
	Review   review.Review `json:"review,omitzero"`
}

// printResults prints a line for each skill that was pushed, signed or copied, and
// how each that has a review differs from its last release.
func (a *app) printResults(results []publish.Result, reviews map[skill.Name]review.Review, dryRun bool) error {
	var warnings []report.Note
	var items []resultJSON
	for _, result := range results {
		warnings = append(warnings, result.Warnings...)
		items = append(items, resultJSON{result, a.notesJSON(result.Warnings), reviews[result.Name]})
	}
	a.warn(warnings...)
	if a.json {
		return printArray(a.console, items)
	}
	listFiles := len(results) <= maxSkillsListed || a.verbose
	tally := map[string]int{}
	for _, result := range results {
		action := actionText(result.Action, dryRun)
		tally[action]++
		if !a.console.quiet {
			a.console.headed(fmt.Sprintf("%-9s ", action), colourOf(result.Action), placeText(result))
		}
		if result.Carried != nil {
			a.console.summaryf("  %s the status over to this signer: %s", map[bool]string{false: "carried", true: "would carry"}[dryRun], statusText(result.Carried))
		}
		if listFiles {
			a.printFiles(result, dryRun)
		}
		if r, isReviewed := reviews[result.Name]; isReviewed && !a.console.quiet {
			for _, upstream := range r.Upstreams {
				a.console.printf("  from %s", upstream)
			}
			a.printChangedHooks(r.ChangedHooks)
			a.printCapabilities("new ", r.Gained)
			if r.Diff != "" {
				a.printDiff("\n" + r.Diff)
			}
			if r.UpstreamPatch != "" {
				a.console.printf("  its patch is published too:")
				a.printDiff("\n" + r.UpstreamPatch)
			}
		}
	}
	if len(results) <= maxSkillsListed {
		return nil
	}
	var counts []string
	for _, action := range slices.Sorted(maps.Keys(tally)) {
		counts = append(counts, fmt.Sprintf("%d %s", tally[action], action))
	}
	a.console.summaryf("In all: %s", strings.Join(counts, ", "))
	if !listFiles && slices.ContainsFunc(results, func(result publish.Result) bool { return len(result.Files) > 0 }) {
		a.console.hint("--verbose lists the files that go and those that stay")
	}
	return nil
}

func colourOf(action publish.Action) string {
	if action == publish.Skipped {
		return yellow
	}
	return green
}

func actionText(action publish.Action, dryRun bool) string {
	switch {
	case dryRun && action == publish.Published:
		return "would publish"
	case dryRun && action == publish.Signed:
		return "would sign"
	}
	return string(action)
}

func placeText(result publish.Result) string {
	place := cmp.Or(string(result.Source), string(result.Name))
	if !result.Version.IsZero() {
		place += ":" + result.Version.Tag()
	} else if result.Digest != "" {
		place += "@" + result.Digest
	}
	switch {
	case result.Action == publish.Skipped:
		reason, _, _ := strings.Cut(result.Reason, "\n")
		return place + ": " + reason
	case result.Signed && result.Action != publish.Signed:
		return place + " (signed)"
	}
	return place
}

// printFiles gives each file of a dry run a line. What has gone takes one line in all.
func (a *app) printFiles(result publish.Result, dryRun bool) {
	var taken []string
	for _, file := range result.Files {
		switch {
		case !dryRun:
			taken = append(taken, file.Path)
		case file.Executable:
			a.console.summaryf("  %s (executable)", file.Path)
		default:
			a.console.summaryf("  %s", file.Path)
		}
	}
	if len(taken) > 0 {
		a.console.summaryf("  files: %s", a.listed(taken))
	}
	for _, path := range result.LeftOut {
		a.console.summaryf("  left out: %s", oneLine(path))
	}
}

func statusText(status *registry.Status) string {
	var parts []string
	if len(status.Yanked) > 0 {
		parts = append(parts, "yanked "+versionsText(slices.Sorted(maps.Keys(status.Yanked))))
	}
	if len(status.Deprecated) > 0 {
		parts = append(parts, "deprecated "+versionsText(slices.Sorted(maps.Keys(status.Deprecated))))
	}
	return cmp.Or(strings.Join(parts, "; "), "nothing is recalled")
}

func versionsText(versions []string) string {
	return oneLine(strings.Replace(strings.Join(versions, ", "), registry.EveryVersion, "(every version)", 1))
}

// warnOfUncarried names each status that would be lost with its signer's key.
func (s *signing) warnOfUncarried(results []publish.Result) {
	for _, result := range results {
		if result.Uncarried == nil {
			continue
		}
		fix := s.signFix("if it is right, carry it over with", string(result.Source)+"@"+result.Digest)
		if result.Action == publish.Skipped {
			fix = report.Advice("if it is right, sign one version that you vouch for, by its number: that carries it over")
		}
		message := fmt.Sprintf("%s: you have not signed its status (%s), so that counts only where its own signer is trusted", result.Source, statusText(result.Uncarried))
		s.warn(report.Warning(report.Status, "", message, fix))
	}
}
