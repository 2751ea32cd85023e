// Package git starts the git program, and finds the checkout that holds a folder.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"skillpkg/internal/lazy"
)

const (
	// maxOutputBytes bounds a list of refs: about a million of them.
	maxOutputBytes = 64 << 20
	// maxComplaintBytes bounds what a server can put into an error.
	maxComplaintBytes = 4 << 10
	// exitGrace is how long an interrupted git has to remove its lock files.
	exitGrace = time.Second
)

// ErrMissing reports that the git program is missing.
var ErrMissing = errors.New("git is not installed, or not on PATH")

// An Error is a failure of the git program.
type Error struct {
	Command string // such as "fetch"
	Message string // what git said, without any credentials
	Status  int    // git's exit status
}

func (e *Error) Error() string { return fmt.Sprintf("git %s: %s", e.Command, e.Message) }

// Complaint returns what a server said as the failure of a fetch.
func Complaint(text string) *Error {
	text = text[:min(len(text), maxComplaintBytes)]
	return &Error{Command: "fetch", Message: summarize(text, errors.New("the server refused"))}
}

// Says reports whether git failed with a message that matches.
func Says(err error, what *regexp.Regexp) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && what.MatchString(failure.Message)
}

var fullID = lazy.Pattern(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// IsID reports whether a text is the whole id of an object.
func IsID(text string) bool { return fullID().MatchString(text) }

// IsNoRepository reports whether git failed because what looked like a checkout is none.
func IsNoRepository(err error) bool {
	failure, failed := errors.AsType[*Error](err)
	return failed && strings.Contains(failure.Message, "not a git repository")
}

// callerVariables tie git to the repository of a hook that runs us, or change
// how it matches paths.
var callerVariables = []string{
	"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_COMMON_DIR", "GIT_CONFIG", "GIT_DEFAULT_HASH", "GIT_DIR", "GIT_GRAFT_FILE",
	"GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_NAMESPACE", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX",
	"GIT_QUARANTINE_PATH", "GIT_REPLACE_REF_BASE", "GIT_SHALLOW_FILE", "GIT_WORK_TREE",
	"GIT_GLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", "GIT_LITERAL_PATHSPECS", "GIT_NOGLOB_PATHSPECS",
}

// A Runner starts git with the user's configuration, but never their hooks. It
// allows no protocol until an option does.
type Runner struct {
	Env []string // nil is the process's own

	// These are for a git that talks to a remote.
	Patience   Patience
	Unattended bool
	Progress   func(done, total int)
	Redirected func(address string)

	added   []string // further variables
	options []string // what goes before the subcommand
	input   func() io.Reader
}

// Feeding returns a runner that gives git this standard input.
func (r Runner) Feeding(input string) Runner {
	r.input = func() io.Reader { return strings.NewReader(input) }
	return r
}

// Reading returns a runner for one git, whose standard input is a stream.
func (r Runner) Reading(input io.Reader) Runner {
	r.input = func() io.Reader { return input }
	return r
}

// Borrows reports whether git reads another repository's objects where they lie.
func (r Runner) Borrows() bool {
	return slices.ContainsFunc(r.added, func(variable string) bool { return strings.HasPrefix(variable, "GIT_ALTERNATE_OBJECT_DIRECTORIES=") })
}

// With returns a runner that puts these options before the subcommand.
func (r Runner) With(options ...string) Runner {
	r.options = slices.Concat(r.options, options)
	return r
}

// Setting returns a runner that adds these variables to the environment.
func (r Runner) Setting(variables ...string) Runner {
	r.added = slices.Concat(r.added, variables)
	return r
}

// Command prepares git, and does not start it.
func (r Runner) Command(ctx context.Context, args ...string) *exec.Cmd {
	inert := []string{"--no-replace-objects", "-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false",
		"-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "protocol.allow=never"}
	cmd := exec.CommandContext(ctx, "git", slices.Concat(inert, r.options, args)...)
	cmd.Env = r.Env
	inherited := slices.DeleteFunc(cmd.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(callerVariables, name)
	})
	// Messages are read below, so they must be in English.
	cmd.Env = slices.Concat(inherited, []string{"LANGUAGE=en"}, r.added)
	cmd.Cancel = func() error { return interrupt(cmd.Process) }
	if r.Unattended {
		interruptAsGroup(cmd)
	}
	cmd.WaitDelay = exitGrace
	return cmd
}

// Run returns git's output, without its final newline.
func (r Runner) Run(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	output, complaint := &capped{room: maxOutputBytes, strict: true}, &capped{room: maxComplaintBytes}
	heard := &listener{Patience: r.Patience, complaints: complaint, progress: r.Progress, redirected: r.Redirected, waiting: r.Patience.AfterFirstPacket}
	if r.Patience.Limit > 0 {
		r = r.Setting(traceVariables...)
		heard.watch(func() { cancel(&SilenceError{r.Patience.Limit}) })
		defer heard.stopWatching()
	}
	cmd := r.Command(ctx, args...)
	cmd.Stdout, cmd.Stderr = output, heard
	if r.input != nil {
		cmd.Stdin = r.input()
	}
	err := cmd.Run()
	// The last line may lack its end.
	_, _ = heard.Write([]byte("\n"))
	_, wasSilent := errors.AsType[*SilenceError](context.Cause(ctx))
	// A credential helper's daemon or ssh's master may keep the pipes open.
	switch {
	case output.room < 0:
		return "", &Error{Command: args[0], Message: fmt.Sprintf("the answer is longer than %d MiB", maxOutputBytes>>20)}
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return strings.TrimSuffix(output.text.String(), "\n"), nil
	case wasSilent:
		return "", context.Cause(ctx)
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return "", ErrMissing
	default:
		return "", &Error{Command: args[0], Message: summarize(complaint.text.String(), err), Status: cmd.ProcessState.ExitCode()}
	}
}

var (
	urlCredentials = lazy.Pattern(`://[^/\s]*@`)
	gitLabel       = lazy.Pattern(`^(remote: )?((fatal|error): )?`)
)

// WithoutCredentials takes the user and the password out of each address in a text.
func WithoutCredentials(text string) string {
	return urlCredentials().ReplaceAllString(text, "://")
}

// Records splits what git prints under -z.
func Records(listing string) []string {
	return strings.FieldsFunc(listing, func(r rune) bool { return r == 0 })
}

// summarize joins git's complaints into one line, leaving out its advice.
func summarize(complaint string, exit error) string {
	complaint, _, _ = strings.Cut(complaint, "Please make sure you have the correct access rights")
	var lines []string
	for line := range strings.Lines(WithoutCredentials(complaint)) {
		line = strings.TrimSuffix(gitLabel().ReplaceAllString(strings.TrimSpace(line), ""), ".")
		if line != "" && !strings.HasPrefix(line, "hint:") && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		return exit.Error()
	}
	return strings.Join(lines, "; ")
}

// A capped keeps the start of what is written to it. Past that, a strict one
// fails, which stops the writer.
type capped struct {
	text   bytes.Buffer
	room   int
	strict bool
}

func (c *capped) Write(p []byte) (int, error) {
	c.text.Write(p[:min(len(p), max(c.room, 0))])
	c.room -= len(p)
	if c.room < 0 && c.strict {
		return 0, bytes.ErrTooLarge
	}
	return len(p), nil
}
