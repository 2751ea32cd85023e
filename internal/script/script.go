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
	"runtime"
	"slices"
	"strings"
	"syscall"

	"skillpkg/internal/agent"
	"skillpkg/skill"
)

// locate returns the real path of a file of the skill in dir. It follows no
// path or link out of the skill.
func locate(dir, name string) (string, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", err
	}
	outside := fmt.Errorf("%q lies outside the skill", name)
	if !filepath.IsLocal(name) {
		return "", outside
	}
	path, err := filepath.EvalSymlinks(filepath.Join(dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", &MissingError{name, filesOf(dir)}
	}
	if err != nil {
		return "", err
	}
	if relative, err := filepath.Rel(dir, path); err != nil || !filepath.IsLocal(relative) {
		return "", outside
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "", &MissingError{name, filesOf(dir)}
	}
	return path, nil
}

// A MissingError reports a name that is no file of the skill.
type MissingError struct {
	Name string
	// Files are the first few that there are.
	Files []string
}

func (e *MissingError) Error() string {
	return fmt.Sprintf("the skill has no file %q; it has:\n  %s", e.Name, strings.Join(e.Files, "\n  "))
}

func filesOf(dir string) (files []string) {
	const listed = 30
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		if len(files) == listed {
			files = append(files, "...")
			return fs.SkipAll
		}
		return err
	})
	return files
}

// Read returns a file of the skill in dir.
func Read(dir, name string) ([]byte, error) {
	path, err := locate(dir, name)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// Instructions returns SKILL.md without its front matter.
func Instructions(dir string) ([]byte, error) {
	data, err := Read(dir, skill.MainFile)
	if lower, missing := Read(dir, strings.ToLower(skill.MainFile)); err != nil && missing == nil {
		data, err = lower, nil
	}
	if front, _ := skill.ParseFrontMatter(data); front != nil {
		data = front.Body()
	}
	return data, err
}

// An interpreter is the first of some programs that is installed.
type interpreter struct{ programs, options []string }

func interpreterFor(path string) (interpreter, error) {
	switch extension := strings.ToLower(filepath.Ext(path)); extension {
	case ".py":
		// On Windows python3 is often a stub that opens the app store.
		if runtime.GOOS == "windows" {
			return interpreter{programs: []string{"py", "python"}}, nil
		}
		return interpreter{programs: []string{"python3", "python"}}, nil
	case ".sh":
		return interpreter{programs: []string{"bash", "sh"}}, nil
	case ".js":
		return interpreter{programs: []string{"node"}}, nil
	case ".ps1":
		return interpreter{[]string{"pwsh", "powershell"}, []string{"-NoProfile", "-File"}}, nil
	case ".bat", ".cmd":
		return interpreter{[]string{"cmd"}, []string{"/d", "/c", "call"}}, nil
	}
	return interpreter{}, fmt.Errorf("%s is no .py, .sh, .ps1, .bat, .cmd or .js file", filepath.Base(path))
}

// batchSyntax is what cmd.exe acts on however an argument is quoted.
const batchSyntax = "\"%!^&|<>()\r\n"

// Command returns the command for a script of the skill in dir. Its environment
// is environ over the skill's defaults.
func Command(dir, name string, args, environ []string) (*exec.Cmd, error) {
	path, err := locate(dir, name)
	if _, missing := errors.AsType[*MissingError](err); missing {
		if inScripts, missing := locate(dir, filepath.Join("scripts", name)); missing == nil {
			path, err = inScripts, nil
		}
	}
	if err != nil {
		return nil, err
	}
	runner, err := interpreterFor(path)
	if err != nil {
		return nil, err
	}
	args = append([]string{path}, args...)
	if runner.programs[0] == "cmd" && strings.ContainsAny(strings.Join(args, ""), batchSyntax) {
		return nil, fmt.Errorf("a batch file cannot be given any of %q safely", batchSyntax)
	}
	defaults, err := defaultsOf(dir)
	if err != nil {
		return nil, err
	}
	for _, program := range runner.programs {
		if command := exec.Command(program, slices.Concat(runner.options, args)...); command.Err == nil {
			command.Env = slices.Concat(defaults, environ)
			return command, nil
		}
	}
	return nil, fmt.Errorf("%s needs %s, which is not on PATH", name, strings.Join(runner.programs, " or "))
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

// Become replaces this process with the command, so that output, signals and
// the exit code are the script's own. Windows cannot, and there it waits for the
// command, which the console's Ctrl-C reaches by itself.
func Become(command *exec.Cmd) error {
	if runtime.GOOS != "windows" {
		return syscall.Exec(command.Path, command.Args, command.Environ())
	}
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	return command.Run()
}
