package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"skillpkg/cmd/skillpkg/internal/inventory"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

func (a *app) listLocked(ctx context.Context, project *openProject, lock *lockfile.Lock, isAsked func(skill.Name) bool) error {
	installed, err := a.inventory(project)
	if err != nil {
		return err
	}
	standings, err := installed.Standings(ctx, lock)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	standings = slices.DeleteFunc(standings, func(s inventory.Standing) bool { return !isAsked(s.Name) })
	// A failure that is no one skill's has the name "".
	isUnknown := map[skill.Name]bool{}
	for _, failure := range report.Split(err) {
		isUnknown[report.Of(failure).Skill] = true
	}
	if err != nil && len(standings) > 0 {
		a.warnOf("whether the skills are installed and unedited is unknown: " + err.Error())
	}
	rows := [][]string{{"NAME", "VERSION", "SOURCE", "SIGNER", "STATE", "DESCRIPTION"}}
	for i, s := range standings {
		standings[i].Entry = withDigest(s.Entry)
		state := strings.Join(stateWords(s), ", ")
		if state == "" && (isUnknown[s.Name] || isUnknown[""]) {
			state = "unknown"
		}
		source := string(s.Source)
		if a.console.outWidth > 0 {
			source = skill.Ref{Source: s.Source}.Target()
		}
		rows = append(rows, []string{string(s.Name), versionCell(s), source, signerCell(s.Signer), cmp.Or(state, "ok"), s.Description})
	}
	if a.json || len(standings) == 0 || a.console.outWidth == 0 {
		return printRows(a, standings, rows, "The project has no skills.")
	}
	a.console.tableWithCaptions(rows)
	return nil
}

// versionCell puts the version that a skill states beside a commit or a hash.
func versionCell(s inventory.Standing) string {
	if !s.Version.IsZero() || s.StatedVersion == "" {
		return s.Label()
	}
	const widest = 20
	return s.Label() + " (" + shorten(oneLine(s.StatedVersion), widest) + ")"
}

// signerCell is short. The JSON and "info" have the whole identity.
func signerCell(signer lockfile.Signer) string {
	return cmp.Or(strings.TrimPrefix(signer.Repository, "https://"), signer.Subject, strings.Replace(signer.String(), "sha256:", "", 1))
}

func stateWords(s inventory.Standing) (words []string) {
	for _, state := range []struct {
		holds bool
		word  string
	}{
		{s.Plugin, "plugin"}, {s.Yanked, "yanked"}, {s.Deprecated, "deprecated"}, {s.Disabled, "disabled"},
		{s.Missing, "missing"}, {s.Outdated, "outdated"}, {s.Migrated, "migrated"}, {s.Patched, "patched"}, {s.Edited, "edited"},
		{s.RenamedFrom != "", "renamed from " + s.RenamedFrom}, {s.Agents != nil, "for " + strings.Join(s.Agents, ",")},
	} {
		if state.holds {
			words = append(words, state.word)
		}
	}
	return words
}

// tableWithCaptions prints the last cell of each row on a line of its own,
// since a terminal has no room for it beside the others.
func (c *console) tableWithCaptions(rows [][]string) {
	last := len(rows[0]) - 1
	var cells [][]string
	for _, row := range rows {
		cells = append(cells, slices.Clone(row[:last]))
	}
	lines := aligned(cells, c.outWidth)
	for i, row := range rows[1:] {
		if caption := oneLine(row[last]); caption != "" {
			lines[i+1] += shorten("  "+caption, c.outWidth) + "\n"
		}
	}
	c.write(c.stdout, strings.Join(lines, ""))
}
