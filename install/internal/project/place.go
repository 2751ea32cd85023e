// Package project reads a project: where it lies, its manifest and lock, and the
// settings of the user and the organisation. A [State] is read once and never
// changed. The phases of an install describe their changes as an [Edit] each.
package project

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"skillpkg/install/internal/target"
	"skillpkg/internal/atomicfs"
	"skillpkg/internal/cache"
	"skillpkg/internal/confine"
	"skillpkg/internal/git"
	"skillpkg/internal/origin"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A Search says how to find a project.
type Search struct {
	// From is where the search starts, and typed paths too.
	From string
	// Here takes that folder itself, and Global the user's own manifest.
	Here, Global bool
	Environ      []string
	// Policy is the file of an organisation's policy, and Registry overrides the default one.
	Policy, Registry string
}

// A Place is where a project lies, and where the user stands.
type Place struct {
	Env Env
	// Dir holds the manifest. Typed paths start from WorkDir.
	Dir, WorkDir string
	// Bounds are where the project's own files may lead.
	Bounds confine.Bounds
	Cache  cache.Cache

	// ChosenRegistry is [Search.Registry].
	ChosenRegistry string

	policyFile string
	// restored holds, by path, the files that are read as an undo would leave them.
	restored map[string][]byte
	// restoredDirs are the directories that were agreed to then.
	restoredDirs []string
}

// Find reads no file. Where there is no manifest, the project is an empty one where the search started.
func Find(search Search) (Place, error) {
	env, err := readEnvironment(search.Environ)
	if err != nil {
		return Place{}, err
	}
	start, err := filepath.Abs(search.From)
	if err != nil {
		return Place{}, err
	}
	start = confine.Real(start)
	p := Place{Env: env, Dir: start, WorkDir: start, Cache: cache.Cache{Dir: env.cacheDir}, policyFile: search.Policy, ChosenRegistry: search.Registry}
	switch {
	case search.Global:
		p.Dir = env.ConfigDir
	case !search.Here:
		p.Dir = findProject(start, confine.Real(env.Home))
	}
	if !p.IsGlobal() {
		p.Bounds = confine.To(checkoutAround(p.Dir, env.Home))
	}
	return p, nil
}

// findProject looks upwards for a manifest, as far as the repository's root. It
// stops below the home folder, where a manifest would capture every new project.
func findProject(start, home string) string {
	for dir := start; ; dir = filepath.Dir(dir) {
		if confine.Exists(filepath.Join(dir, lockfile.ManifestName)) {
			return dir
		}
		if git.IsTop(dir) || filepath.Dir(dir) == dir || filepath.Dir(dir) == home {
			return start
		}
	}
}

// checkoutAround returns the git checkout that holds a project, or else the
// project. Its packages may share a manifest by a link.
func checkoutAround(project, home string) string {
	checkout, found := git.Find(project)
	if !found || checkout.HoldsHome(home) {
		return project
	}
	return checkout.Top
}

// IsGlobal reports whether the project is the user's own manifest.
func (p Place) IsGlobal() bool { return p.Dir == p.Env.ConfigDir }

// Path returns the absolute path of a file that the project names.
func (p Place) Path(name string) string { return confine.From(p.Dir, name) }

// ManifestPath returns the path of the manifest, which may not exist.
func (p Place) ManifestPath() string { return p.Path(lockfile.ManifestName) }

// TypedPath returns the real path of one that the user typed.
func (p Place) TypedPath(path string) string {
	return confine.Real(confine.From(p.WorkDir, p.Env.ExpandHome(strings.TrimSpace(path))))
}

// SourceFolder returns the real path of a skill that comes from a folder.
func (p Place) SourceFolder(entry lockfile.Entry) string {
	return confine.Real(filepath.Join(p.Path(entry.Source.Location()), filepath.FromSlash(entry.Path)))
}

// Journal is where a transaction notes the files that must change together. It
// lies outside the project, so that no clone can bring one.
func (p Place) Journal() string {
	return filepath.Join(p.Env.DataDir, "journal", fmt.Sprintf("%x", sha256.Sum256([]byte(p.Dir))))
}

// Shown returns a path as the user would type it.
func (p Place) Shown(path string) string {
	relative, err := filepath.Rel(p.WorkDir, path)
	if err != nil || p.IsGlobal() || !confine.Within(p.Dir, path) {
		return path
	}
	return relative
}

// Rebased rewrites a source, given from the folder base, as the manifest holds it.
func (p Place) Rebased(source skill.Source, base string) skill.Source {
	return origin.KindOf(source).Rebased(source, func(path string) string { return p.PortablePath(path, base) })
}

// PortablePath returns a path from the manifest's folder. It keeps one absolute
// where a relative one would not survive moving the project.
func (p Place) PortablePath(path, base string) string {
	absolute := confine.From(base, path)
	typedAbsolute := filepath.IsAbs(filepath.FromSlash(path))
	if typedAbsolute && confine.Within(p.Dir, confine.Real(absolute)) {
		absolute = confine.Real(absolute)
	}
	fixed := typedAbsolute || p.IsGlobal() || base == p.Env.ConfigDir
	relative, err := filepath.Rel(p.Dir, absolute)
	if err != nil || fixed && !confine.Within(p.Dir, absolute) {
		return filepath.ToSlash(absolute)
	}
	return filepath.ToSlash(relative)
}

// Hold keeps other processes from changing the project. The lock in the cache
// also serves a folder that does not exist yet, and the lock on the folder also
// serves users with different caches. What a killed process left half done is
// finished first.
func (p Place) Hold(ctx context.Context, warn func(message string)) (release func(), err error) {
	waiting := sync.OnceFunc(func() { warn("waiting for another skillpkg in this project") })
	releaseCache, err := p.Cache.Lock(ctx, "project "+p.Dir, waiting)
	if err != nil {
		return nil, err
	}
	releaseFolder, err := atomicfs.LockFolder(ctx, p.Dir, waiting)
	if err != nil {
		releaseCache()
		return nil, err
	}
	release = func() {
		releaseFolder()
		releaseCache()
	}
	if err := target.Recover(p.Journal(), p.Bounds); err != nil {
		release()
		return nil, err
	}
	return release, nil
}
