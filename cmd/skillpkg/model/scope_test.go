package model

import (
	"maps"
	"path"
	"slices"

	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A scope is a manifest with all that it installs: the project's, or the one of -g.
type scope struct {
	name string
	// folder holds the manifest, and base the agents' own folders.
	folder, base string
	flags        []string
}

var (
	project = scope{name: "project", folder: "project", base: "project"}
	user    = scope{name: "user", folder: "home/.config/skillpkg", base: "home", flags: []string{"-g"}}
	scopes  = []scope{project, user}
)

func scopeOf(r result) scope {
	if r.passed("-g") {
		return user
	}
	return project
}

func (s scope) manifest() string { return s.folder + "/" + lockfile.ManifestName }

func (s scope) lock() string { return s.folder + "/" + lockfile.LockName }

func (s scope) patches() string { return s.folder + "/skillpkg.patches" }

func (s scope) command(words ...string) []string { return slices.Concat(words, s.flags) }

// installed returns the skills' folders.
func (s scope) installed(files snapshot) []string {
	return slices.DeleteFunc(files.matching(s.base+"/.*/skills/*"), func(folder string) bool { return path.Base(folder) == ".claude-plugin" })
}

// locked is empty if the lock cannot be read.
func (s scope) locked(files snapshot) map[skill.Name]lockfile.Entry {
	lock, err := lockfile.ParseLock([]byte(files[s.lock()].text))
	if err != nil {
		return nil
	}
	return lock.Skills
}

func (s scope) lockedNames(files snapshot) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(s.locked(files))) {
		names = append(names, string(name))
	}
	return names
}
