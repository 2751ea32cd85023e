// Package confine is the one check on the paths that a project supplies. A
// project may be a stranger's clone, whose links and settings can point at the
// user's own files or at a device that never ends.
package confine

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Bounds are the folders that a project's paths may lead to. The zero value
// allows every path, as befits the user's own configuration, which may well be
// a link into a folder of dotfiles.
type Bounds struct {
	dirs []string
}

// To returns the bounds that hold the given folders and all that lies below them.
func To(dirs ...string) Bounds {
	return Bounds{}.with(dirs)
}

// And widens the bounds by further folders, to which the user has agreed.
func (b Bounds) And(dirs ...string) Bounds {
	if b.dirs == nil {
		return b
	}
	return b.with(dirs)
}

func (b Bounds) with(dirs []string) Bounds {
	wider := Bounds{dirs: append([]string{}, b.dirs...)}
	for _, dir := range dirs {
		wider.dirs = append(wider.dirs, Real(dir))
	}
	return wider
}

// An OutsideError reports a path that leads out of the bounds.
type OutsideError struct {
	// Path is as the project gave it, and Real is where it leads.
	Path, Real string
}

func (e *OutsideError) Error() string {
	if e.Path == e.Real {
		return e.Path + " is outside the project"
	}
	return fmt.Sprintf("%s is a link to %s, which is not one of the project's files", e.Path, e.Real)
}

// Resolve follows the links in an absolute path, whose end need not exist, and
// fails with an [OutsideError] if they lead out of the bounds. Git's own folder
// counts as outside, since a file written there can run a program.
func (b Bounds) Resolve(path string) (string, error) {
	resolved := Real(path)
	holds := func(dir string) bool {
		below, err := filepath.Rel(dir, resolved)
		return err == nil && filepath.IsLocal(below) && !HasElement(below, ".git")
	}
	if b.dirs != nil && !slices.ContainsFunc(b.dirs, holds) {
		return "", &OutsideError{Path: filepath.Clean(path), Real: resolved}
	}
	return resolved, nil
}

// HasElement reports whether a folder or file of that name is part of a path.
// It ignores case, as the file systems of macOS and Windows do.
func HasElement(path, name string) bool {
	elements := strings.Split(filepath.ToSlash(path), "/")
	return slices.ContainsFunc(elements, func(element string) bool { return strings.EqualFold(element, name) })
}

// Within reports whether path is dir or lies below it. It follows no link.
func Within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// From makes a path absolute from a folder. An empty path stays empty.
func From(dir, path string) string {
	path = filepath.FromSlash(path)
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// maxLinkHops ends a cycle of links.
const maxLinkHops = 40

// Real follows the links in an absolute path, whose end need not exist. A link
// that leads nowhere yet is followed too, since writing would create its target.
func Real(path string) string {
	hops := maxLinkHops
	return followLinks(filepath.Clean(path), &hops)
}

func followLinks(path string, hops *int) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if path == filepath.Dir(path) {
		return path
	}
	parent := followLinks(filepath.Dir(path), hops)
	path = filepath.Join(parent, filepath.Base(path))
	target, err := os.Readlink(path)
	if err != nil || *hops == 0 {
		return path
	}
	*hops--
	return followTarget(parent, target, hops)
}

// followTarget takes a link's target one element at a time, as the system does.
// Cleaning it first would be wrong, since ".." after a link leaves the link's target.
func followTarget(dir, target string, hops *int) string {
	if filepath.IsAbs(target) {
		volume := filepath.VolumeName(target)
		dir, target = volume+string(filepath.Separator), target[len(volume):]
	}
	for element := range strings.SplitSeq(filepath.ToSlash(target), "/") {
		dir = followLinks(filepath.Join(dir, element), hops)
	}
	return dir
}
