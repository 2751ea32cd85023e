package project

import (
	"cmp"
	"errors"
	"os/user"
	"path/filepath"
	"runtime"
	"strings"

	"skillpkg/internal/agent"
	"skillpkg/internal/confine"
)

// An Env is the user's variables, and the folders that follow from them.
type Env struct {
	// Environ holds the variables as "KEY=value", for the programs that are started.
	Environ                            []string
	Home, ConfigDir, DataDir, cacheDir string
	variables                          map[string]string
}

func readEnvironment(environ []string) (Env, error) {
	env := Env{Environ: environ, variables: make(map[string]string, len(environ))}
	for _, pair := range environ {
		key, value, _ := strings.Cut(pair, "=")
		env.variables[variableKey(key)] = value
	}
	var err error
	if env.Home, err = env.findHome(); err != nil {
		return env, err
	}
	env.ConfigDir = confine.Real(env.xdg("XDG_CONFIG_HOME", ".config"))
	env.DataDir = env.xdg("XDG_DATA_HOME", ".local/share")
	env.cacheDir, err = filepath.Abs(cmp.Or(env.Get("SKILLPKG_CACHE_DIR"), env.xdg("XDG_CACHE_HOME", ".cache")))
	return env, err
}

// findHome prefers USERPROFILE on Windows, as the agents and Docker do. Git's
// shell sets HOME there, and not always to the same folder.
func (e Env) findHome() (string, error) {
	home := cmp.Or(e.Get("HOME"), e.Get("USERPROFILE"))
	if runtime.GOOS == "windows" {
		home = cmp.Or(e.Get("USERPROFILE"), home)
	}
	if home != "" {
		return home, nil
	}
	account, err := user.Current()
	if err != nil {
		return "", errors.New("the home directory is unknown: set HOME")
	}
	return account.HomeDir, nil
}

// variableKey folds a variable's name where the system ignores its case.
func variableKey(name string) string {
	if runtime.GOOS == "windows" {
		return strings.ToUpper(name)
	}
	return name
}

// Get returns a variable's value.
func (e Env) Get(key string) string { return e.variables[variableKey(key)] }

// xdg ignores a relative path, as the XDG specification asks.
func (e Env) xdg(key, fallback string) string {
	if base := e.Get(key); filepath.IsAbs(base) {
		return filepath.Join(base, "skillpkg")
	}
	// On Windows, what was once kept under HOME stays in use.
	usual, former := filepath.Join(e.Home, fallback, "skillpkg"), filepath.Join(e.Get("HOME"), fallback, "skillpkg")
	if usual != former && filepath.IsAbs(former) && !confine.Exists(usual) && confine.Exists(former) {
		return former
	}
	return usual
}

// ExpandHome writes out the "~" that a path starts with.
func (e Env) ExpandHome(path string) string { return e.ForAgents().ExpandHome(path) }

// ForAgents returns what the agents' own folders follow from.
func (e Env) ForAgents() agent.Env { return agent.Env{Home: e.Home, Getenv: e.Get} }
