package project

import (
	"cmp"
	"path/filepath"

	"skillpkg/internal/agent"
	"skillpkg/internal/confine"
	"skillpkg/internal/environ"
)

// An Env is the user's variables, and the folders that follow from them.
type Env struct {
	// Environ holds the variables as "KEY=value", for the programs that are started.
	Environ                            []string
	Home, ConfigDir, DataDir, cacheDir string
}

func readEnvironment(variables []string) (env Env, err error) {
	env.Environ = variables
	if env.Home, err = environ.Home(variables); err != nil {
		return env, err
	}
	env.ConfigDir = confine.Real(env.xdg("XDG_CONFIG_HOME", ".config"))
	env.DataDir = env.xdg("XDG_DATA_HOME", ".local/share")
	env.cacheDir, err = filepath.Abs(cmp.Or(env.Get("SKILLPKG_CACHE_DIR"), env.xdg("XDG_CACHE_HOME", ".cache")))
	return env, err
}

// Get returns a variable's value.
func (e Env) Get(key string) string { return environ.Get(e.Environ, key) }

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
