//go:build unix

package git

import (
	"os"
	"os/exec"
	"syscall"
)

// interruptAsGroup makes cancelling reach git's helpers too. One that waits for
// a silent server would otherwise outlive git. Such a group cannot ask for a
// password on the terminal.
func interruptAsGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}

func sameOwner(a, b string) bool {
	var first, second syscall.Stat_t
	if syscall.Lstat(a, &first) != nil || syscall.Lstat(b, &second) != nil {
		return false
	}
	return first.Uid == second.Uid
}

// interrupt lets git remove its lock files.
func interrupt(process *os.Process) error { return process.Signal(os.Interrupt) }
