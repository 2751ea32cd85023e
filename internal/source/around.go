package source

import (
	"cmp"
	"errors"

	"skillpkg/internal/discovery"
	"skillpkg/internal/slash"
)

// Around is the commit, zip or checkout that a skill lies in, for looking up what
// the skill refers to. Nothing is copied from it. It is not safe for concurrent use.
type Around struct {
	surroundings
	err error
}

// Around returns what lies around the skill.
func (f *Found) Around() *Around { return &Around{surroundings: f.around()} }

// Skill returns the skill's folder.
func (a *Around) Skill() string { return a.skill }

// Above returns the folders that hold the skill, the nearest first. Outside a
// checkout nothing tells where a source ends, so it stops at the one that holds "skills".
func (a *Around) Above() (folders []string) {
	const toPluginsTop = 2
	for folder := a.skill; folder != ""; {
		folder = slash.Parent(folder)
		folders = append(folders, folder)
	}
	if a.source != "" {
		return folders[:min(len(folders), toPluginsTop)]
	}
	return folders
}

// Owners returns what is known of the plugins there.
func (a *Around) Owners() *discovery.Owners { return a.files.owners() }

// Err returns the first failure of the repository.
func (a *Around) Err() error { return a.err }

// ok takes every other failure for absence.
func (a *Around) ok(err error) bool {
	if errors.As(err, new(*repositoryError)) {
		a.err = cmp.Or(a.err, err)
	}
	return err == nil
}

// Stat tells what lies at a path.
func (a *Around) Stat(name string) (isFolder, exists bool) {
	at, err := reach(a.files, name)
	return at.kind == kindFolder, a.ok(err)
}

// List returns the names in a folder.
func (a *Around) List(folder string) (names []string) {
	at, err := reach(a.files, folder)
	if !a.ok(err) || at.kind != kindFolder {
		return nil
	}
	entries, err := a.files.list(at)
	a.ok(err)
	for _, e := range entries {
		names = append(names, e.name())
	}
	return names
}

// Read returns those of the files that exist, which take at most one request.
func (a *Around) Read(names ...string) map[string][]byte {
	var wanted []entry
	var asked []string
	for _, name := range names {
		if at, err := reach(a.files, name); a.ok(err) && at.kind == kindFile {
			wanted, asked = append(wanted, at), append(asked, name)
		}
	}
	if !a.ok(a.files.expect(wanted)) {
		return nil
	}
	files := map[string][]byte{}
	for i, file := range wanted {
		if data, err := readAll(a.files, file, maxManifestBytes); a.ok(err) {
			files[asked[i]] = data
		}
	}
	return files
}
