package git

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"time"
)

// A Process is a git that is talked to through pipes. It outlives the call that started it.
type Process struct {
	Input  io.WriteCloser
	Output io.ReadCloser

	cmd       *exec.Cmd
	cancel    context.CancelFunc
	complaint *capped
}

// Start starts git. The caller must call [Process.Wait].
func (r Runner) Start(args ...string) (_ *Process, err error) {
	ctx, cancel := context.WithCancel(context.Background())
	p := &Process{cmd: r.Command(ctx, args...), cancel: cancel, complaint: &capped{room: maxComplaintBytes}}
	p.cmd.Stderr = p.complaint
	p.Input, err = p.cmd.StdinPipe()
	if err == nil {
		p.Output, err = p.cmd.StdoutPipe()
	}
	if err == nil {
		err = p.cmd.Start()
	}
	if errors.Is(err, exec.ErrNotFound) {
		err = ErrMissing
	}
	if err != nil {
		cancel()
		return nil, err
	}
	return p, nil
}

// Interrupt ends the process, and any read or write that waits for it.
func (p *Process) Interrupt() {
	p.cancel()
	_, _ = p.Input.Close(), p.Output.Close()
}

// Wait closes both pipes, which ends git whether it is reading or writing. It
// returns what git said, if it failed.
func (p *Process) Wait() *Error {
	defer p.cancel()
	_, _ = p.Input.Close(), p.Output.Close()
	defer time.AfterFunc(exitGrace, p.cancel).Stop()
	err := p.cmd.Wait()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return &Error{Message: summarize(p.complaint.text.String(), err), Status: p.cmd.ProcessState.ExitCode()}
}
