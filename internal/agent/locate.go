package agent

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/internal/confine"
	"skillpkg/internal/git"
)

// A location is a [place] on this machine.
type location struct {
	path, origin string
	bounds       confine.Bounds
}

func (v View) start() string { return absolute(cmp.Or(v.StartDir, v.ProjectDir)) }

// locate finds the places of the table on this machine. Of those that are read
// in each folder upwards, the nearest comes first.
func (v View) locate(places []place, limit climb) (locations []location) {
	usersOwn := map[string]bool{}
	for _, p := range places {
		if !p.inProject() {
			path := v.Env.place(p.path, "")
			usersOwn[path], usersOwn[inRealHome(v.Env, path)] = true, true
		}
	}
	for _, p := range places {
		if p.cancelled(v.Env) || p.inProject() && v.Global {
			continue
		}
		if !p.inProject() {
			if path := v.Env.place(p.path, ""); path != "" {
				locations = append(locations, location{path: path, origin: userOrigin})
			}
			continue
		}
		for _, dir := range v.foldersFor(p, limit) {
			if path := filepath.Join(dir, p.path[len("./"):]); !usersOwn[path] {
				locations = append(locations, location{path, projectOrigin, v.boundsIn(dir)})
			}
		}
	}
	return locations
}

// boundsIn gives a folder above the project bounds of its own, since it is none
// of the project's files.
func (v View) boundsIn(dir string) confine.Bounds {
	if !confine.Within(v.project(), dir) {
		v.ProjectDir = dir
	}
	return v.Bounds()
}

// inRealHome respells a path below a home folder that is reached through a link.
func inRealHome(env Env, path string) string {
	below, err := filepath.Rel(env.Home, path)
	if err != nil || !filepath.IsLocal(below) {
		return path
	}
	return filepath.Join(confine.Real(env.Home), below)
}

func (p place) inProject() bool { return strings.HasPrefix(p.path, "./") || p.climbs() }
func (p place) climbs() bool    { return strings.HasPrefix(p.path, "^/") }

func (p place) cancelled(env Env) bool {
	return p.never || slices.ContainsFunc(strings.Fields(p.unless), func(variable string) bool {
		return !slices.Contains([]string{"", "0", "false"}, env.get(variable))
	})
}

// foldersFor lists the folders that may hold a place of the project's.
func (v View) foldersFor(p place, limit climb) []string {
	dir := v.start()
	folders := []string{dir}
	home := confine.Real(v.Env.Home)
	for p.climbs() && !git.IsTop(dir) {
		parent := filepath.Dir(dir)
		if parent == dir && limit == onlyInRepository {
			return folders[:1]
		}
		atHome := dir == home && (limit == upToHome || limit == belowHome)
		if parent == dir || atHome || parent == home && limit == belowHome {
			break
		}
		dir, folders = parent, append(folders, parent)
	}
	return folders
}
