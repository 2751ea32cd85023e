// Package remote holds one conversation with a git repository, in git's protocol 2.
//
// Over HTTP this process speaks it, with the user's git settings. Over ssh and
// on this machine it goes through the pipes of one process. Whatever that does
// not cover, a server or a setting, is left to plain git: see [ErrPlain].
package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"skillpkg/internal/git"
	"skillpkg/internal/parallel"
)

const (
	// maxRetries and firstPause ride out a second or two of trouble.
	maxRetries = 3
	firstPause = 200 * time.Millisecond
	// maxPause is the longest Retry-After that is waited for.
	maxPause = 30 * time.Second
)

var (
	// ErrOffline reports that the network would have been needed.
	ErrOffline = errors.New("that needs the network, which is switched off")
	// ErrPlain reports that only [Remote.FetchPlainly] can fetch from the repository.
	ErrPlain = errors.New("the repository must be fetched by plain git")
)

// Options say how to reach repositories.
type Options struct {
	// Dir is the folder in which a clone would get the wanted settings.
	Dir string
	// Env is git's whole environment; nil is this process's.
	Env []string
	// Offline allows only repositories on this machine.
	Offline bool
	// Interactive lets git and ssh ask for passwords on the terminal.
	Interactive bool
	// Timeout is how long a server may be silent. Zero means 30 seconds.
	Timeout time.Duration
	// CAFiles, if set, names the certificates to trust for a host, beside git's.
	CAFiles func(host string) []string
	// Log, if set, hears of each use of a remote. Warn hears that a repository has moved.
	Log, Warn func(string)
}

// A Pool holds the conversations of one command. The zero value is ready to use.
type Pool struct {
	remotes parallel.Memo[[2]string, *Remote]

	// terminal is held while the user may be asked something. It guards typed.
	terminal sync.Mutex
	// typed has what the user answered for each server.
	typed map[string]*credential

	mu   sync.Mutex
	open []*Remote
	// moves has the new address of each repository that redirects, by its old one.
	moves map[string]string
}

type poolKey struct{}

// Share returns a context under which all calls hold their conversations in the pool.
func (p *Pool) Share(ctx context.Context) context.Context {
	return context.WithValue(ctx, poolKey{}, p)
}

// Reach returns the repository at an address, from the context's pool if that has
// one. It contacts nobody.
func (p *Pool) Reach(ctx context.Context, address string, options Options) (*Remote, error) {
	if shared, ok := ctx.Value(poolKey{}).(*Pool); ok {
		p = shared
	}
	found, err := p.remotes.Get(ctx, [2]string{address, options.Dir}, func() (*Remote, error) {
		r := &Remote{pool: p, Options: options, address: address, turn: make(chan struct{}, 1)}
		if err := r.configure(ctx); err != nil {
			return nil, err
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		p.open = append(p.open, r)
		return r, nil
	})
	if err == nil && options.Offline && found.Folder == "" {
		return nil, ErrOffline
	}
	return found, err
}

// Moves returns the new address of each repository that was found to have moved, by its old one.
func (p *Pool) Moves() map[string]string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return maps.Clone(p.moves)
}

func (r *Remote) noteMove(from, to string) {
	if r.Warn != nil {
		r.Warn(fmt.Sprintf("%s has moved to %s, and its old name may be given to someone else", from, to))
	}
	// The new address of a mirror is not the source's.
	if !isSame(r.address, r.actual) {
		return
	}
	r.pool.mu.Lock()
	defer r.pool.mu.Unlock()
	if r.pool.moves == nil {
		r.pool.moves = map[string]string{}
	}
	r.pool.moves[r.address] = to
}

// Close ends the conversations.
func (p *Pool) Close() {
	// A request that holds its turn may need the lock.
	p.mu.Lock()
	open := slices.Clone(p.open)
	p.mu.Unlock()
	for _, r := range open {
		r.turn <- struct{}{}
		if r.line != nil {
			r.line.hangUp()
		}
		<-r.turn
	}
}

// A line carries requests to a server.
type line interface {
	// exchange sends what ask writes for the server, and passes hear the answer.
	exchange(ctx context.Context, ask func(*greeting) ([]byte, error), hear func(io.Reader) error) error
	hangUp()
}

// A Remote is a repository whose address was found acceptable. It is safe for
// concurrent use, and makes one request at a time.
type Remote struct {
	Options
	// Folder is where the repository lies, if it is on this machine.
	Folder string

	pool *Pool
	// address is as the user gave it, and actual is after url.insteadOf.
	address, actual string
	way             transport
	settings        settings
	// git has the settings that a clone in the project would have.
	git git.Runner
	// byFolder are the options that give those settings to any other git.
	byFolder []string
	listings parallel.Memo[Listing, map[string]string]

	// turn holds a token during a request, and guards the rest.
	turn chan struct{}
	// line is nil once plain git has taken over.
	line line
	// web is nil unless the way is HTTP.
	web           *web
	refusesFilter bool
	// greeted has the refs with which a server of protocol 0 began, or is nil.
	greeted map[string]string
	// triedCAs are the user's own files that plain git was given. The last is in use.
	triedCAs []string
}

// A passingError is a fault that may be gone at the next attempt.
type passingError struct {
	error
	// pause is what the server asked for, or zero.
	pause time.Duration
}

func (e *passingError) Unwrap() error { return e.error }

// persist takes the turn, and repeats work after a passing fault and with each new credential.
func (r *Remote) persist(ctx context.Context, work func() error) error {
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for retries := 0; ; {
		err := work()
		passing, mayPass := errors.AsType[*passingError](err)
		switch {
		case err == nil:
			if r.web != nil {
				r.web.accepted(ctx)
			}
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, errAgain):
		case errors.Is(err, errUnauthorized):
			if err := r.web.signIn(ctx); err != nil {
				return err
			}
		case mayPass && passing.pause > maxPause:
			return fmt.Errorf("%w, and asks to try again in %v", err, passing.pause)
		case mayPass && retries < maxRetries:
			pause := firstPause << retries
			retries++
			if err := parallel.Pause(ctx, max(passing.pause, pause+rand.N(pause/2))); err != nil {
				return err
			}
		default:
			return err
		}
	}
}

// exchange makes one request. It is called with the turn.
func (r *Remote) exchange(ctx context.Context, ask func(*greeting) ([]byte, error), hear func(io.Reader) error) error {
	if r.line == nil {
		return ErrPlain
	}
	err := r.line.exchange(ctx, ask, hear)
	if errors.Is(err, ErrPlain) {
		r.line.hangUp()
		r.line = nil
	}
	return err
}

// A watchdog ends a context once a server has been silent for too long.
type watchdog struct {
	alarm *time.Timer
	limit time.Duration
}

// watch returns a context that ends, with a [*git.SilenceError] for its cause,
// unless the watchdog is fed.
func watch(ctx context.Context, limit time.Duration) (_ context.Context, _ watchdog, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	alarm := time.AfterFunc(limit, func() { cancel(&git.SilenceError{After: limit}) })
	return ctx, watchdog{alarm, limit}, func() {
		alarm.Stop()
		cancel(nil)
	}
}

// Write takes any bytes for a sign of life.
func (w watchdog) Write(p []byte) (int, error) {
	w.alarm.Reset(w.limit)
	return len(p), nil
}
