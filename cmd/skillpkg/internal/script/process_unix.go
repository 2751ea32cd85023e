//go:build !windows

package script

import (
	"errors"
	"os/exec"
	"syscall"
)

func setCommandLine(*exec.Cmd, string) error {
	return errors.New("a batch file runs only on Windows")
}

// Become replaces this process with the command, so that output, signals and
// the exit code are the script's own.
func Become(command *exec.Cmd) error {
	return syscall.Exec(command.Path, command.Args, command.Environ())
}
