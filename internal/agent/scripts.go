package agent

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/internal/report"
)

// Reading returns the agent that a skill means when it names a skills directory,
// as in ".claude/skills" or "~/.claude/skills". It is "" for any other directory.
func Reading(dir string) string {
	dir, inHome := strings.CutPrefix(dir, "~/")
	for _, known := range Table() {
		isUsers := strings.Contains(strings.ReplaceAll(known.user, "}", ""), "~/"+dir)
		if strings.HasPrefix(dir, ".") && (inHome && isUsers || !inHome && known.ProjectDir == dir) {
			return known.ID
		}
	}
	return ""
}

// CheckScript refuses a module of Node's where skills are only for a host that forbids those.
func (s Selection) CheckScript(path string) error {
	isModule := hasType(path, ".mjs .cjs .ts")
	if !isModule || !slices.Equal(s.Agents, []string{moFoxID}) {
		return nil
	}
	return report.Failure(report.Host, fmt.Sprintf("Neo-MoFox forbids scripts such as %s", filepath.Base(path)),
		report.Advice("call it from a .py, .sh, .ps1, .bat or .cmd script"))
}
