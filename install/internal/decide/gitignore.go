package decide

import (
	"path/filepath"
	"slices"

	"skillpkg/install/internal/check"
	"skillpkg/install/internal/project"
	"skillpkg/internal/agent"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// ignored returns the folders that `gitignore = true` is about. The shared ones, which
// everybody gets, are slash paths from the project. The others follow from this
// person's choices, must change no shared file, and are absolute.
func (d decider) ignored(lock *lockfile.Lock) (shared, personal []string) {
	if !d.state.Manifest.Gitignore || d.state.IsGlobal() || len(d.Listed) == 0 {
		return nil, nil
	}
	everybodys := d.state.Shared()
	// They are among the listed directories, which have been found already.
	dirs, _ := everybodys.TargetsFor(lock)
	common := d.foldersOf(everybodys, dirs, lock)
	for _, folder := range common {
		if below, err := filepath.Rel(d.state.Dir, folder); err == nil && filepath.IsLocal(below) {
			shared = append(shared, filepath.ToSlash(below))
		}
	}
	slices.Sort(shared)
	isCommon := project.SetOf(common)
	personal = slices.DeleteFunc(d.foldersOf(d.state, d.Listed, lock), func(folder string) bool { return isCommon[folder] })
	return shared, personal
}

// foldersOf returns the absolute paths of the folders that a lock is written to.
func (d decider) foldersOf(state *project.State, dirs []agent.Target, lock *lockfile.Lock) (folders []string) {
	optionsOf := state.Choices(lock)
	for _, dir := range dirs {
		add := func(name skill.Name) { folders = append(folders, filepath.Join(dir.Dir, string(name))) }
		for name, entry := range lock.Skills {
			want, wanted := d.wantIn(dir, check.Item{Name: name, Entry: entry, Options: optionsOf(name)})
			if wanted && !want.InPlace && !want.Disabled {
				add(name)
			}
		}
		for name, one := range d.skills.skills {
			options := optionsOf(one.plugin.Name)
			if getsSplitSkills(dir, options) && !options.Disabled() {
				add(name)
			}
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}
