package agent

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// Env is the user's environment.
type Env struct {
	Home   string
	Getenv func(string) string
}

func (e Env) get(name string) string {
	if e.Getenv == nil {
		return ""
	}
	return e.Getenv(name)
}

// place makes a path of the table absolute. It may start with "./" for the
// project, "~/", or "${VARIABLE:-default}". The result is "" when that start
// is not known.
func (e Env) place(template, projectDir string) string {
	start, rest, _ := strings.Cut(template, "/")
	switch {
	case strings.HasPrefix(template, "${"):
		start, rest, _ = strings.Cut(template[2:], "}")
		variable, fallback, _ := strings.Cut(start, ":-")
		start = e.ExpandHome(cmp.Or(e.get(variable), fallback))
	case start == "~":
		start = e.Home
	case start == ".":
		start = projectDir
	default:
		return template
	}
	if start == "" {
		return ""
	}
	return absolute(filepath.Join(start, rest))
}

// showsAny reports whether any of the table's paths exists.
func (e Env) showsAny(templates []string, projectDir string) bool {
	return slices.ContainsFunc(templates, func(template string) bool { return exists(e.place(template, projectDir)) })
}

// ExpandHome replaces a leading "~". It returns "" if the home is not known.
func (e Env) ExpandHome(path string) string {
	if path != "~" && !strings.HasPrefix(filepath.ToSlash(path), "~/") {
		return path
	}
	if e.Home == "" {
		return ""
	}
	return filepath.Join(e.Home, path[1:])
}

// below resolves a configured path, which starts at base when it is relative.
func (e Env) below(base, path string) string {
	path = e.ExpandHome(path)
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}
