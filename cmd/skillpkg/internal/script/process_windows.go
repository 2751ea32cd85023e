package script

import (
	"os"
	"os/exec"
	"syscall"
)

func setCommandLine(command *exec.Cmd, line string) error {
	command.SysProcAttr = &syscall.SysProcAttr{CmdLine: line}
	return nil
}

// Become waits for the command, since Windows cannot replace a process. The
// console's Ctrl-C reaches the command by itself.
func Become(command *exec.Cmd) error {
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	return command.Run()
}
