package draft

import (
	"cmp"

	"skillpkg/install/internal/project"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// replaceRoot puts a reference in the place of the listed one. Upstream is the name that its source knows.
func (d *drafter) replaceRoot(ref skill.Ref, upstream skill.Name) {
	d.setSkill(ref)
	d.changeOptions(ref.Name, func(options *lockfile.Options) {
		options.Definition, options.RenamedFrom = ref.Definition, ""
		if upstream != ref.Name {
			options.RenamedFrom = string(upstream)
		}
		options.Editable = options.Editable && isOnDisk(ref)
	})
}

// Distrusting returns the edits that take the consents and exceptions from each
// skill to which a lock gives another source. They were given to the former one.
func Distrusting(state *project.State, lock *lockfile.Lock) (edits []project.Edit) {
	for _, entry := range lock.Sorted() {
		name := entry.Name
		former := cmp.Or(state.Locked().Skills[name].Source, state.Stored.Roots[name].Source, entry.Source)
		if former.Same(entry.Source) {
			continue
		}
		edits = append(edits, project.Edit{For: name, Change: func(draft *project.Draft) {
			draft.ChangeOptions(name, func(options *lockfile.Options) { options.AllowHooks = "" })
			draft.RemoveExceptions(func(exception lockfile.Exception) bool { return exception.Skill == name })
		}})
	}
	return edits
}
