package target

import (
	"maps"
	"slices"

	"skillpkg/skill"
)

// Written returns the tree that skillpkg last put there under a name, if it ever did.
func (i *Inspector) Written(name skill.Name) skill.Sum { return sumOf(i.dir.state.Skills[name].Files) }

// Recorded returns the skills that the directory's state names, sorted.
func (i *Inspector) Recorded() []skill.Name { return slices.Sorted(maps.Keys(i.dir.state.Skills)) }

// Owns reports whether a skill's folder is recorded for a manifest.
func (i *Inspector) Owns(manifest string, name skill.Name) bool {
	recorded, isRecorded := i.dir.state.Skills[name]
	return isRecorded && recorded.Owner == i.dir.ownerName(manifest)
}

// InspectUnwanted looks at a folder of ours that the next install would take away.
// It is Outdated, or Edited if that would be refused, or Missing if there is none.
func (i *Inspector) InspectUnwanted(name skill.Name, keep []string) (Copy, error) {
	recorded := i.dir.state.Skills[name]
	if len(keep) == 0 {
		keep = recorded.Keep
	}
	found, err := i.Inspect(name, Want{Tree: i.Written(name), Keep: keep, Disabled: recorded.Disabled})
	switch {
	case err != nil || !found.found.exists:
		found.State = Missing
	case len(found.Edits) > 0:
		found.State = Edited
	default:
		found.State = Outdated
	}
	return found, err
}
