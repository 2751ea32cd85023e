package resolve

import (
	"maps"
	"slices"
	"strings"

	"skillpkg/install/internal/project"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// rangeEdits give a range to a skill that was added without one, and move the
// ranges that [Query.Latest] has left behind. They list each artifact as what it has turned out to be.
func rangeEdits(state *project.State, lock *lockfile.Lock) (edits []project.Edit) {
	for _, name := range slices.Sorted(maps.Keys(state.Roots)) {
		ref, entry := state.Roots[name], lock.Skills[name]
		if entry.Name != "" && entry.Plugin != ref.Plugin {
			ref.Plugin = entry.Plugin
			edits = append(edits, skillEdit(ref))
		}
		if entry.Version.IsZero() {
			continue
		}
		_, wasListed := state.Stored.Manifest.Skills[name]
		if rootNeed(state, name).allows(entry) && (wasListed || ref.NamesVersion()) {
			continue
		}
		// An operator and a version are always a range.
		ref.Range, _ = skill.ParseRange(operatorOf(ref) + entry.Version.String())
		ref.Tag = ""
		edits = append(edits, skillEdit(ref))
	}
	return edits
}

func skillEdit(ref skill.Ref) project.Edit {
	return project.Edit{For: ref.Name, Change: func(d *project.Draft) { d.SetSkill(ref) }}
}

// operatorOf keeps the kind of a range when it moves: exact, tilde or caret.
func operatorOf(ref skill.Ref) string {
	switch {
	case !ref.Range.Exact().IsZero() || ref.Tag != "":
		return ""
	case strings.HasPrefix(ref.Range.String(), "~"):
		return "~"
	}
	return "^"
}

// widened returns a root as Latest resolves it: any release, or whatever its
// range admits. A digest and a named tag stay as they are.
func widened(ref skill.Ref) skill.Ref {
	wanted := ref.Range.String()
	if version, exact := skill.VersionOfTag(ref.Tag); exact && ref.Digest == "" {
		wanted = version.String()
	} else if ref.Range.IsZero() {
		return ref
	}
	wider, err := skill.ParseRange(wanted + " || *")
	if err == nil {
		ref.Range, ref.Tag = wider, ""
	}
	return ref
}
