package git

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
	"sync"
	"time"

	"skillpkg/internal/lazy"
)

// A SilenceError reports a server that sent nothing for too long.
type SilenceError struct {
	After time.Duration
}

func (e *SilenceError) Error() string { return fmt.Sprintf("the server sent nothing for %v", e.After) }

// Timeout marks the error as the network's own timeouts are.
func (*SilenceError) Timeout() bool { return true }

// A Patience says how long a remote may be silent.
//
// Git's own limit does not serve. It starts after the TLS handshake, and takes
// the five bytes that a busy server sends every five seconds for a dead line.
// So git is asked to trace its packets, and whatever it prints is a sign of life.
type Patience struct {
	Limit time.Duration
	// AfterFirstPacket is for ssh, which may be asking the user a question till then.
	AfterFirstPacket bool
	// Received, if set, measures what has arrived. Git prints nothing until the
	// first object is whole, which may be a large file on a slow line.
	Received func() int64
}

var traceVariables = []string{"GIT_TRACE_PACKET=2", "GIT_TRACE_CURL=2", "GIT_TRACE_CURL_NO_DATA=1", "GIT_TRACE_BARE=1", "GIT_TRACE_REDACT=1"}

var (
	tracedLine = lazy.Pattern(`^(packet: |== Info|=> Send|<= Recv)`)
	receiving  = lazy.Pattern(`^Receiving objects: +\d+% \((\d+)/(\d+)\)`)
	// chatter is progress, and the list of what was fetched.
	chatter = lazy.Pattern(`^(remote: )?([A-Z][a-z]+( [a-z]+)*: +\d|Total \d)|^From |^ [ *+=t-] |^warning: redirecting to`)
)

// A listener reads what git prints while it talks to a remote. It keeps the
// complaints, and puts off the alarm at each sign of life.
type listener struct {
	Patience
	complaints io.Writer
	progress   func(done, total int)
	redirected func(address string)

	mu    sync.Mutex
	alarm *time.Timer // nil while nothing is watched
	line  []byte
	// waiting is set while silence is not the server's.
	waiting bool
}

// watch calls giveUp once the server has been silent for the limit.
func (l *listener) watch(giveUp func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	measure := l.Received
	if measure == nil {
		measure = func() int64 { return 0 }
	}
	last := measure()
	l.alarm = time.AfterFunc(l.Limit, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		now := measure()
		switch {
		case l.alarm == nil:
		case l.waiting || now != last:
			l.alarm.Reset(l.Limit)
		default:
			giveUp()
		}
		last = now
	})
}

func (l *listener) stopWatching() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.alarm.Stop()
	l.alarm = nil
}

func (l *listener) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, b := range p {
		if b == '\n' || b == '\r' {
			l.endLine()
		} else if len(l.line) < maxComplaintBytes {
			l.line = append(l.line, b)
		}
	}
	if l.alarm != nil {
		l.alarm.Reset(l.Limit)
	}
	return len(p), nil
}

func (l *listener) endLine() {
	line := l.line
	l.line = l.line[:0]
	if bytes.HasPrefix(line, []byte("packet: ")) {
		l.waiting = false
	}
	if address, ok := bytes.CutPrefix(line, []byte("warning: redirecting to ")); ok && l.redirected != nil {
		l.redirected(string(address))
	}
	if counts := receiving().FindSubmatch(line); counts != nil && l.progress != nil {
		done, _ := strconv.Atoi(string(counts[1]))
		total, _ := strconv.Atoi(string(counts[2]))
		l.progress(done, total)
	}
	if len(line) > 0 && !tracedLine().Match(line) && !chatter().Match(line) {
		_, _ = fmt.Fprintf(l.complaints, "%s\n", line)
	}
}
