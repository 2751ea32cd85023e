//go:build !unix

package git

import (
	"os"
	"os/exec"
)

func interruptAsGroup(*exec.Cmd) {}

// sameOwner leaves the question to git.
func sameOwner(_, _ string) bool { return false }

// interrupt kills, since Windows cannot send another process a signal.
func interrupt(process *os.Process) error { return process.Kill() }
