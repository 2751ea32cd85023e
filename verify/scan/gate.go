package scan

import (
	"slices"
	"strings"

	"skillpkg/skill"
)

// A BlockedError holds the findings for which a skill was refused.
type BlockedError struct {
	Name     skill.Name
	Findings []Finding
}

func (e *BlockedError) Error() string {
	const shown = 10
	lines := []string{"the scan blocks it"}
	for _, finding := range e.Findings[:min(len(e.Findings), shown)] {
		lines = append(lines, finding.String())
	}
	if len(e.Findings) > shown {
		lines = append(lines, "and more")
	}
	return strings.Join(lines, "\n  ")
}

// Gate returns a *BlockedError if a rule that is not allowed blocks the skill.
func (r Report) Gate(name skill.Name, allowedRules []string) error {
	blocking := slices.DeleteFunc(slices.Clone(r.Findings), func(finding Finding) bool {
		return finding.Verdict != Block || slices.Contains(allowedRules, finding.Rule)
	})
	if len(blocking) == 0 {
		return nil
	}
	return &BlockedError{name, blocking}
}
