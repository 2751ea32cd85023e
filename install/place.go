package install

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"skillpkg/internal/confine"
	"skillpkg/internal/git"
	"skillpkg/internal/origin"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A place is where a project lies, and where the user stands.
type place struct {
	env environment
	// dir holds the manifest. Typed paths start from workDir.
	dir, workDir string
	// bounds are where the project's own files may lead.
	bounds confine.Bounds
}

func findPlace(options Options, env environment) place {
	here := place{env: env, dir: options.Dir, workDir: options.Dir}
	switch {
	case options.Global:
		here.dir = env.configDir
	case !options.Here:
		here.dir = findProject(options.Dir, confine.Real(env.home))
	}
	if !here.isGlobal() {
		here.bounds = confine.To(checkoutAround(here.dir, confine.Real(env.home)))
	}
	return here
}

// findProject looks upwards for a manifest, as far as the repository's root. It
// stops below the home folder, where a manifest would capture every new project.
func findProject(start, home string) string {
	for dir := start; ; dir = filepath.Dir(dir) {
		if exists(filepath.Join(dir, lockfile.ManifestName)) {
			return dir
		}
		if git.IsTop(dir) || filepath.Dir(dir) == dir || filepath.Dir(dir) == home {
			return start
		}
	}
}

// checkoutAround returns the git checkout that holds a project, or else the
// project. Its packages may share a manifest by a link. A checkout that holds the
// home folder does not count, since its files are the user's own.
func checkoutAround(project, home string) string {
	checkout, found := git.Find(project)
	if !found || confine.Within(checkout.Top, home) || checkout.Top == filepath.Dir(checkout.Top) {
		return project
	}
	return checkout.Top
}

func (p place) isGlobal() bool { return p.dir == p.env.configDir }

func (p place) isHome() bool { return p.dir == confine.Real(p.env.home) }

// path returns the absolute path of a file that the project names.
func (p place) path(name string) string { return confine.From(p.dir, name) }

// read returns one of the project's own files, or nil if there is none.
func (p place) read(name string) ([]byte, error) {
	return p.bounds.ReadFile(p.path(name), lockfile.MaxBytes)
}

// journal is where a transaction notes the files that must change together. It
// lies outside the project, so that no clone can bring one.
func (p place) journal() string {
	return filepath.Join(p.env.dataDir, "journal", fmt.Sprintf("%x", sha256.Sum256([]byte(p.dir))))
}

// shown returns a path as the user would type it.
func (p place) shown(path string) string {
	relative, err := filepath.Rel(p.workDir, path)
	if err != nil || p.isGlobal() || !confine.Within(p.dir, path) {
		return path
	}
	return relative
}

// rebased rewrites a source, given from the folder base, as the manifest holds it.
func (p place) rebased(source skill.Source, base string) skill.Source {
	return origin.KindOf(source).Rebased(source, func(path string) string { return p.portablePath(path, base) })
}

// portablePath returns a path from the manifest's folder. It keeps one absolute
// where a relative one would not survive moving the project.
func (p place) portablePath(path, base string) string {
	absolute := confine.From(base, path)
	typedAbsolute := filepath.IsAbs(filepath.FromSlash(path))
	if typedAbsolute && confine.Within(p.dir, confine.Real(absolute)) {
		absolute = confine.Real(absolute)
	}
	fixed := typedAbsolute || p.isGlobal() || base == p.env.configDir
	relative, err := filepath.Rel(p.dir, absolute)
	if err != nil || fixed && !confine.Within(p.dir, absolute) {
		return filepath.ToSlash(absolute)
	}
	return filepath.ToSlash(relative)
}
