package script

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"skillpkg/internal/confine"
	"skillpkg/internal/needs/packages"
	"skillpkg/skill"
)

// An interpreter is the first of some programs that is installed.
type interpreter struct {
	programs, options []string
	isBatch           bool
}

// A system is what the choice of an interpreter depends on.
type system struct {
	isWindows bool
	lookPath  func(program string) (string, error)
}

func thisSystem() system { return system{runtime.GOOS == "windows", exec.LookPath} }

// uvFor returns the path of uv, if that is installed and the file is a script with a PEP 723 header.
func (s system) uvFor(path string) string {
	if packages.RegistryOf(path) != packages.PyPI {
		return ""
	}
	// A script that cannot be read fails when it is run.
	data, _ := confine.ReadFile(path, skill.MaxBytes)
	if !packages.HasHeader(data) {
		return ""
	}
	uv, _ := s.lookPath("uv")
	return uv
}

func (s system) interpreterFor(path string) (interpreter, error) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".py":
		// On Windows python3 is often a stub that opens the app store.
		if s.isWindows {
			return interpreter{programs: []string{"py", "python"}}, nil
		}
		return interpreter{programs: []string{"python3", "python"}}, nil
	case ".sh":
		return interpreter{programs: append(s.gitsBash(), "bash", "sh")}, nil
	case ".js", ".mjs", ".cjs":
		return interpreter{programs: []string{"node"}}, nil
	case ".ts":
		// Node reads TypeScript by itself from 22.18 on.
		return interpreter{programs: []string{"tsx", "node"}}, nil
	case ".ps1":
		// Windows' default policy runs no script. This lifts it for the one process,
		// and an organisation's group policy still holds.
		return interpreter{programs: []string{"pwsh", "powershell"}, options: []string{"-NoProfile", "-ExecutionPolicy", "Bypass", "-File"}}, nil
	case ".bat", ".cmd":
		return interpreter{programs: []string{"cmd"}, isBatch: true}, nil
	}
	return interpreter{}, fmt.Errorf("%s is no .py, .sh, .ps1, .bat, .cmd, .js, .mjs, .cjs or .ts file", filepath.Base(path))
}

// gitsBash returns where Git for Windows may have its bash. Its installer puts
// only git on PATH, from cmd\ or mingw64\bin\.
func (s system) gitsBash() []string {
	if !s.isWindows {
		return nil
	}
	git, err := s.lookPath("git")
	if err != nil {
		return nil
	}
	above := filepath.Dir(filepath.Dir(git))
	return []string{filepath.Join(above, "bin", "bash.exe"), filepath.Join(filepath.Dir(above), "bin", "bash.exe")}
}

// find returns the path of the interpreter's program.
func (s system) find(i interpreter) (string, error) {
	for _, program := range i.programs {
		path, err := s.lookPath(program)
		if err == nil && !s.startsWSL(path) {
			return path, nil
		}
	}
	names := strings.Join(slices.DeleteFunc(slices.Clone(i.programs), filepath.IsAbs), " or ")
	if s.isWindows && slices.Contains(i.programs, "bash") {
		return "", fmt.Errorf("it needs %s, as Git for Windows has it; WSL's cannot open a Windows path", names)
	}
	return "", fmt.Errorf("it needs %s, which is not on PATH", names)
}

// startsWSL recognises the bash.exe that comes with Windows.
func (s system) startsWSL(path string) bool {
	inWindows := confine.HasElement(path, "System32") || confine.HasElement(path, "WindowsApps")
	return s.isWindows && inWindows && strings.EqualFold(filepath.Base(path), "bash.exe")
}

// cmd.exe expands and splits at these however a word is quoted. Its operators
// are harmless inside quotes, until the batch file uses an argument without them.
const (
	batchSyntax    = "\"%\r\n"
	batchOperators = "!^&|<>"
)

// batchLine returns the command line for cmd.exe, whose quoting is not that of
// other programs.
func batchLine(path string, args []string) (string, error) {
	if strings.ContainsAny(path, batchSyntax) {
		return "", fmt.Errorf("a batch file cannot be run safely from a path with any of %q", batchSyntax)
	}
	words := []string{`"` + path + `"`}
	for _, arg := range args {
		if strings.ContainsAny(arg, batchSyntax+batchOperators) {
			return "", fmt.Errorf("a batch file cannot be given any of %q safely", batchSyntax+batchOperators)
		}
		if arg == "" || strings.ContainsAny(arg, " \t(),;=") {
			arg = `"` + arg + `"`
		}
		words = append(words, arg)
	}
	return `cmd /d /v:off /s /c "` + strings.Join(words, " ") + `"`, nil
}

func (s system) command(path string, args []string) (*exec.Cmd, error) {
	if uv := s.uvFor(path); uv != "" {
		return exec.Command(uv, slices.Concat([]string{"run", "--offline", "--script", path}, args)...), nil
	}
	runner, err := s.interpreterFor(path)
	if err != nil {
		return nil, err
	}
	program, err := s.find(runner)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be run: %w", filepath.Base(path), err)
	}
	command := exec.Command(program, slices.Concat(runner.options, []string{path}, args)...)
	if !runner.isBatch {
		return command, nil
	}
	line, err := batchLine(path, args)
	if err != nil {
		return nil, err
	}
	return command, setCommandLine(command, line)
}
