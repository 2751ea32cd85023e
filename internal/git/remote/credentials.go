package remote

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/internal/environ"
	"skillpkg/internal/git"
)

// GitHub is the only server that gets the token of GH_TOKEN or GITHUB_TOKEN.
const GitHub = "https://github.com"

var errUnauthorized = errors.New("the server asks for a credential")

// A DeniedError reports a repository that is private or absent, which servers do not tell apart.
type DeniedError struct {
	// Server is a scheme and a host.
	Server, Reason string
	// Tried says where the last credential came from, or is "" if there was none.
	Tried string
}

func (e *DeniedError) Error() string {
	text := fmt.Sprintf("%s has no such repository, or keeps it private: %s", e.Server, e.Reason)
	if e.Tried != "" {
		text += " (the credential came from " + e.Tried + ")"
	}
	return text
}

type credential struct {
	user, password string
	// record is git's own description, for its helpers to store or erase. It is ""
	// for a credential that they must never see.
	record string
}

// signing is how far signing in to one host has come.
type signing struct {
	inAddress  *url.Userinfo
	challenges []string
	credential *credential
	tried      string
	// asked counts the places in which a credential was looked for.
	asked  int
	stored bool
}

// signIn takes the next credential that there is, after a refusal.
func (w *web) signIn(ctx context.Context) error {
	w.tell(ctx, "reject")
	places := []func(context.Context) (_ *credential, from string, _ error){w.fromAddress, w.fromHelpers, w.fromVariable, w.fromUser}
	w.credential, w.stored = nil, false
	for w.asked < len(places) {
		found, from, err := places[w.asked](ctx)
		w.asked++
		if err != nil {
			return err
		}
		if found != nil {
			w.credential, w.tried = found, from
			return nil
		}
	}
	return &DeniedError{Server: w.origin(), Reason: "it answered 401 Unauthorized", Tried: w.tried}
}

// accepted lets the user's helpers store a credential that has worked, as git does.
func (w *web) accepted(ctx context.Context) {
	if !w.stored {
		w.tell(ctx, "approve")
	}
	w.stored = true
}

func (w *web) tell(ctx context.Context, verdict string) {
	if w.credential != nil && w.credential.record != "" {
		// A helper that cannot store is no reason to fail.
		_, _ = w.of.patient(w.of.git).Feeding(w.credential.record+"\n").Run(ctx, "credential", verdict)
	}
}

func (w *web) fromAddress(context.Context) (*credential, string, error) {
	if w.inAddress == nil {
		return nil, "", nil
	}
	// As in git, a name without a password is tried too: it may be a token.
	password, _ := w.inAddress.Password()
	return &credential{user: w.inAddress.Username(), password: password}, "the address", nil
}

func (w *web) fromHelpers(ctx context.Context) (*credential, string, error) {
	found, err := w.fill(ctx, silenced(w.of.git))
	return found, "git's credential helper", err
}

// silenced returns a git that asks the user nothing itself.
func silenced(runner git.Runner) git.Runner {
	return runner.Setting("GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=")
}

func (w *web) fromVariable(context.Context) (*credential, string, error) {
	// A job on GitHub Enterprise has a token of that server's.
	home := strings.TrimSuffix(environ.Get(w.of.Env, "GITHUB_SERVER_URL"), "/")
	if w.origin() != GitHub || home != "" && !strings.EqualFold(home, GitHub) {
		return nil, "", nil
	}
	for _, name := range []string{"GH_TOKEN", "GITHUB_TOKEN"} {
		if token := strings.TrimSpace(environ.Get(w.of.Env, name)); token != "" {
			return &credential{user: "x-access-token", password: token}, name, nil
		}
	}
	return nil, "", nil
}

// fromUser asks once for all the repositories of a server.
func (w *web) fromUser(ctx context.Context) (*credential, string, error) {
	pool := w.of.pool
	pool.terminal.Lock()
	defer pool.terminal.Unlock()
	key := w.inAddress.Username() + "@" + w.origin()
	typed, wasAsked := pool.typed[key]
	if !wasAsked {
		var err error
		typed, err = w.fill(ctx, w.of.git.With("-c", "credential.helper="))
		if err != nil {
			return nil, "", err
		}
		if pool.typed == nil {
			pool.typed = map[string]*credential{}
		}
		pool.typed[key] = typed
	}
	return typed, "the prompt", nil
}

// fill asks git for a credential, and returns nil if it has none.
func (w *web) fill(ctx context.Context, runner git.Runner) (*credential, error) {
	address := *w.base
	if user := w.inAddress.Username(); user != "" {
		address.User = url.User(user)
	}
	question := "url=" + address.String() + "\n"
	for _, challenge := range w.challenges {
		question += "wwwauth[]=" + challenge + "\n"
	}
	if !w.of.Interactive {
		// With nobody there, a wait is a helper that hangs.
		runner = w.of.patient(runner)
	}
	record, err := runner.Feeding(question).Run(ctx, "credential", "fill")
	if errors.As(err, new(*git.Error)) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("asking git for a credential: %w", err)
	}
	found := &credential{record: record}
	for line := range strings.SplitSeq(record, "\n") {
		switch key, value, _ := strings.Cut(line, "="); key {
		case "username":
			found.user = value
		case "password":
			found.password = value
		}
	}
	return found, nil
}

// onlyGitCanSignIn reports a challenge for Kerberos or NTLM, or a host that the user's .netrc may answer for.
func (w *web) onlyGitCanSignIn(header http.Header) bool {
	for _, name := range []string{".netrc", "_netrc"} {
		text, _ := os.ReadFile(filepath.Join(environ.Get(w.of.Env, "HOME", "USERPROFILE"), name))
		words := strings.Fields(strings.ToLower(string(text)))
		if slices.Contains(words, strings.ToLower(w.base.Hostname())) || slices.Contains(words, "default") {
			return true
		}
	}
	challenges := strings.ToLower(strings.Join(header.Values("WWW-Authenticate"), ","))
	return strings.Contains(challenges, "negotiate") || strings.Contains(challenges, "ntlm") || strings.Contains(challenges, "digest ")
}
