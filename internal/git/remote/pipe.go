package remote

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"

	"skillpkg/internal/environ"
	"skillpkg/internal/git"
)

// A pipe is a line to a `git upload-pack`, on this machine or behind ssh. It is
// started on demand, and again after it has ended.
type pipe struct {
	of   *Remote
	git  git.Runner
	args []string
	// unproven is set for an ssh command that may not take OpenSSH's options.
	unproven bool

	process *git.Process
	answers *bufio.Reader
	server  *greeting
}

const askForVersion2 = "GIT_PROTOCOL=version=2"

func (r *Remote) localPipe() line {
	// A partial clone must not fetch what it lacks.
	runner := r.git.Setting(askForVersion2, "GIT_ALLOW_PROTOCOL=none")
	return &pipe{of: r, git: runner, args: []string{"upload-pack", r.Folder}}
}

// sshPipe starts the program that git would, or returns nil for one with options of its own.
func (r *Remote) sshPipe() line {
	command := cmp.Or(environ.Get(r.Env, "GIT_SSH_COMMAND"), r.settings.get("core.sshcommand"), quote(cmp.Or(environ.Get(r.Env, "GIT_SSH"), "ssh")))
	variant := cmp.Or(environ.Get(r.Env, "GIT_SSH_VARIANT"), r.settings.get("ssh.variant"), "auto")
	if variant != "auto" && variant != "ssh" || strings.Contains(strings.ToLower(command), "plink") {
		return nil
	}
	program, _, _ := strings.Cut(command, " ")
	isOpenSSH := variant == "ssh" || strings.TrimSuffix(path.Base(strings.Trim(program, `'"`)), ".exe") == "ssh"

	// While ssh may be asking the user, only it can tell that the server is silent.
	args := []string{"skillpkg-ssh", "-o", "SendEnv=GIT_PROTOCOL", "-o", fmt.Sprintf("ConnectTimeout=%.0f", r.Timeout.Seconds()+1)}
	host, port, folder := splitSSH(r.actual)
	if port != "" {
		args = append(args, "-p", port)
	}
	args = append(args, host, "git-upload-pack "+quote(folder))
	// An alias runs in git's own shell, which Windows has too.
	runner := r.patient(r.git).With("-c", "alias.skillpkg-ssh=!"+command).Setting(askForVersion2)
	return &pipe{of: r, git: runner, args: args, unproven: !isOpenSSH}
}

// splitSSH takes apart an address that [transportOf] has accepted.
func splitSSH(address string) (host, port, folder string) {
	if parsed, err := url.Parse(address); err == nil && strings.HasPrefix(address, "ssh://") {
		host, port, folder = parsed.Hostname(), parsed.Port(), parsed.Path
		if user := parsed.User.Username(); user != "" {
			host = user + "@" + host
		}
	} else {
		folder = scpAddress().FindStringSubmatch(address)[2]
		host = strings.NewReplacer("[", "", "]", "").Replace(strings.TrimSuffix(address, ":"+folder))
	}
	if strings.HasPrefix(folder, "/~") {
		folder = folder[1:]
	}
	return host, port, folder
}

// quote makes a text one word of a shell.
func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func (p *pipe) exchange(ctx context.Context, ask func(*greeting) ([]byte, error), hear func(io.Reader) error) error {
	if p.process == nil {
		if err := p.connect(ctx); err != nil {
			return err
		}
	}
	request, err := ask(p.server)
	if err != nil {
		return err
	}
	err = p.listen(ctx, false, func(answer io.Reader) error {
		// A server that has gone shows in its answer.
		_, _ = p.process.Input.Write(request)
		return hear(answer)
	})
	if p.server.refs != nil {
		// Protocol 0 ends with the first pack.
		p.hangUp()
	}
	return err
}

func (p *pipe) connect(ctx context.Context) (err error) {
	mayAsk := p.git.Patience.AfterFirstPacket
	if mayAsk {
		p.of.pool.terminal.Lock()
		defer p.of.pool.terminal.Unlock()
	}
	p.process, err = p.git.Start(p.args...)
	if err != nil {
		return err
	}
	p.answers = bufio.NewReaderSize(p.process.Output, 64<<10)
	err = p.listen(ctx, mayAsk, func(answer io.Reader) (err error) {
		p.server, err = readGreeting(answer)
		return err
	})
	refusal, refused := errors.AsType[*git.Error](err)
	if !refused {
		return err
	}
	// OpenSSH ends with 255, and a server's git with 128.
	if p.unproven && !slices.Contains([]int{128, 255}, refusal.Status) {
		return ErrPlain
	}
	// Another attempt would ask the user again, and be refused again.
	return refusal
}

// listen passes hear what the server says. A failure ends the process.
func (p *pipe) listen(ctx context.Context, mayAsk bool, hear func(io.Reader) error) error {
	var answer io.Reader = p.answers
	if limit := p.git.Patience.Limit; limit > 0 && !mayAsk {
		watched, dog, stop := watch(ctx, limit)
		defer stop()
		ctx, answer = watched, io.TeeReader(answer, dog)
	}
	spare := context.AfterFunc(ctx, p.process.Interrupt)
	err := hear(answer)
	if spare() && err == nil {
		return nil
	}
	complaint := p.process.Wait()
	p.process = nil
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, errGarbled) && complaint != nil:
		complaint.Command = "fetch"
		return &passingError{error: complaint}
	}
	return err
}

func (p *pipe) hangUp() {
	if p.process != nil {
		// A flush is the polite end, after which the server logs no failure.
		_, _ = p.process.Input.Write(new(message).flush())
		_ = p.process.Wait()
		p.process = nil
	}
}
