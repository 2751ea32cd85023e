package install

import (
	"cmp"
	"errors"
	"os"
	"os/user"
	"path/filepath"
	"strings"
)

// An environment is the user's variables, and the folders that follow from them.
type environment struct {
	variables                          map[string]string
	home, configDir, dataDir, cacheDir string
}

func readEnvironment(environ []string) (environment, error) {
	env := environment{variables: make(map[string]string, len(environ))}
	for _, pair := range environ {
		key, value, _ := strings.Cut(pair, "=")
		env.variables[key] = value
	}
	if env.home = cmp.Or(env.get("HOME"), env.get("USERPROFILE")); env.home == "" {
		account, err := user.Current()
		if err != nil {
			return env, errors.New("the home directory is unknown: set HOME")
		}
		env.home = account.HomeDir
	}
	env.configDir = realPath(env.xdg("XDG_CONFIG_HOME", ".config"))
	env.dataDir = env.xdg("XDG_DATA_HOME", ".local/share")
	var err error
	env.cacheDir, err = filepath.Abs(cmp.Or(env.get("SKILLPKG_CACHE_DIR"), env.xdg("XDG_CACHE_HOME", ".cache")))
	return env, err
}

func (e environment) get(key string) string { return e.variables[key] }

// xdg ignores a relative path, as the XDG specification asks.
func (e environment) xdg(key, fallback string) string {
	if base := e.get(key); filepath.IsAbs(base) {
		return filepath.Join(base, "skillpkg")
	}
	return filepath.Join(e.home, fallback, "skillpkg")
}

func (e environment) expandHome(path string) string {
	if below, ok := strings.CutPrefix(filepath.ToSlash(path)+"/", "~/"); ok {
		return filepath.Join(e.home, below)
	}
	return path
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// pathFrom makes a path absolute from a folder. An empty path stays empty.
func pathFrom(dir, path string) string {
	if path = filepath.FromSlash(path); path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// maxLinkHops ends a cycle of links.
const maxLinkHops = 40

// realPath follows the links in an absolute path, whose end need not exist.
// A link that leads nowhere yet is followed too, since writing would create it.
func realPath(path string) string { return followLinks(filepath.Clean(path), maxLinkHops) }

func followLinks(path string, hops int) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if path == filepath.Dir(path) {
		return path
	}
	parent := followLinks(filepath.Dir(path), hops)
	path = filepath.Join(parent, filepath.Base(path))
	if target, err := os.Readlink(path); err == nil && hops > 0 {
		return followLinks(pathFrom(parent, target), hops-1)
	}
	return path
}

// within reports whether path is dir or lies below it.
func within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}
