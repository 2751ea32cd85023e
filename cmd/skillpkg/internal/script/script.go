// Package script opens the files of an installed skill, and runs its scripts.
package script

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/internal/agent"
	"skillpkg/internal/confine"
	"skillpkg/internal/ignore"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

// Locate returns the real path of a file of the skill in dir. It follows no
// path or link out of the skill.
func Locate(dir, name string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	path, err := confine.To(dir).Resolve(filepath.Join(dir, name))
	if err != nil || !filepath.IsLocal(name) {
		return "", fmt.Errorf("%q lies outside the skill", name)
	}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrPermission) {
		return "", err
	}
	if err != nil || !info.Mode().IsRegular() {
		return "", &MissingError{name, func() []string { return filesOf(dir) }}
	}
	return path, nil
}

// A MissingError reports a name that is no file of the skill.
type MissingError struct {
	Name string
	// Files lists those that there are. Most misses are never shown, and need no list.
	Files func() []string
}

func (e *MissingError) Error() string {
	return report.List(fmt.Sprintf("the skill has no file %q; it has:", e.Name), e.Files())
}

func filesOf(dir string) (files []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case !entry.IsDir():
			files = append(files, path)
		case ignore.IsLitter(entry.Name(), true):
			return fs.SkipDir
		}
		return nil
	})
	return files
}

// Read returns a file of the skill in dir.
func Read(dir, name string) ([]byte, error) {
	path, err := Locate(dir, name)
	if err != nil {
		return nil, err
	}
	return confine.ReadFile(path, skill.MaxBytes)
}

func readMain(dir string) ([]byte, error) {
	data, err := Read(dir, skill.MainFile)
	if err == nil {
		return data, nil
	}
	if lower, lowerErr := Read(dir, strings.ToLower(skill.MainFile)); lowerErr == nil {
		return lower, nil
	}
	return nil, err
}

// FrontMatter returns nil if the skill in dir has none that can be read.
func FrontMatter(dir string) *skill.FrontMatter {
	data, _ := readMain(dir)
	front, _ := skill.ParseFrontMatter(data)
	return front
}

// Instructions returns SKILL.md without its front matter. A plugin has none, and gives the list of its files.
func Instructions(dir string) ([]byte, error) {
	data, err := readMain(dir)
	if missing, ok := errors.AsType[*MissingError](err); ok {
		if _, noManifest := Locate(dir, skill.PluginFile); noManifest == nil {
			return []byte(strings.Join(missing.Files(), "\n") + "\n"), nil
		}
	}
	if front, _ := skill.ParseFrontMatter(data); front != nil {
		return front.Body(), nil
	}
	return data, err
}

// LocateScript is like [Locate], but also looks in scripts/.
func LocateScript(dir, name string) (string, error) {
	path, err := Locate(dir, name)
	if _, missing := errors.AsType[*MissingError](err); !missing {
		return path, err
	}
	if inScripts, scriptsErr := Locate(dir, filepath.Join("scripts", name)); scriptsErr == nil {
		return inScripts, nil
	}
	return "", err
}

// Command returns the command for the script at path, of the skill in dir. Its
// environment is environ over the skill's defaults.
func Command(dir, path string, args, environ []string) (*exec.Cmd, error) {
	command, err := thisSystem().command(path, args)
	if err != nil {
		return nil, err
	}
	defaults, err := defaultsOf(dir)
	if err != nil {
		return nil, err
	}
	command.Env = slices.Concat(defaults, environ)
	return command, nil
}

func defaultsOf(dir string) (environ []string, _ error) {
	config, err := agent.ReadConfig(dir)
	if config == nil {
		return nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(config.Env)) {
		environ = append(environ, key+"="+config.Env[key])
	}
	return environ, nil
}
