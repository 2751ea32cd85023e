package query

import (
	"cmp"
	"maps"
	"slices"

	"skillpkg/internal/report"
	"skillpkg/skill"
)

// WaysToFollow returns the commands that take the manifest's skills from the new
// address of a git repository. Each keeps its name, its ref or range, and its options.
func (v *View) WaysToFollow(from, to string) (fixes []report.Fix) {
	moved, err := skill.ParseRef("git+" + to)
	if err != nil {
		return nil
	}
	const why = "to follow the repository to its new address, run"
	var together []string
	for _, name := range slices.Sorted(maps.Keys(v.Roots)) {
		ref := v.UpstreamRef(name)
		// A plugin that a marketplace defines is where that says it is.
		if ref.Source.Kind() != skill.Git || ref.Source.Location() != from || ref.Definition != "" {
			continue
		}
		ref.Source, ref.Skill = moved.Source, cmp.Or(ref.Skill, string(ref.Name))
		var flags []string
		if ref.Plugin {
			ref.Skill, flags = "", []string{"--plugin", string(ref.Name)}
		}
		if ref.Name != name {
			flags = append(flags, "--as", string(name))
		}
		if flags == nil {
			together = append(together, ref.Target())
			continue
		}
		fixes = append(fixes, report.Run(why, "install", ref.Target()).With(flags...).With("--replace"))
	}
	if together != nil {
		fixes = append(fixes, report.Run(why, "install", together...).With("--replace"))
	}
	return fixes
}
