package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-git/go-git/v6/plumbing/format/pktline"

	"skillpkg/internal/git"
)

// maxSectionBytes bounds a list of refs: about a million of them.
const maxSectionBytes = 64 << 20

// The first byte of a packet that follows the start of a pack.
const (
	packBand  = 1
	errorBand = 3
)

// errGarbled is what a server that speaks no protocol 2 makes of a request, or one that was cut off.
var errGarbled = errors.New("the server's answer is cut short, or is not git's")

// A greeting is what a server says that it can do.
type greeting struct {
	filters bool
	// format names the hash, unless the server does not say.
	format string
	// refs is set for protocol 0, which greets with all of them.
	refs map[string]string
	// tags has an annotated tag's own id by its commit, since protocol 0 sends only what a ref names.
	tags map[string]string
}

// readGreeting returns [ErrPlain] for a server that cannot send a single commit.
func readGreeting(answer io.Reader) (*greeting, error) {
	lines, err := readSection(answer)
	if err == nil && len(lines) == 1 && strings.HasPrefix(lines[0], "# service=") {
		lines, err = readSection(answer)
	}
	if err != nil {
		return nil, err
	}
	if len(lines) == 0 {
		return nil, ErrPlain
	}
	said := &greeting{}
	var abilities []string
	if lines[0] == "version 2" {
		for _, line := range lines {
			abilities = append(abilities, strings.Fields(strings.TrimPrefix(line, "fetch="))...)
		}
		said.filters = slices.Contains(abilities, "filter")
	} else {
		first, rest, _ := strings.Cut(lines[0], "\x00")
		lines[0], abilities = first, strings.Fields(rest)
		said.refs, said.tags = parseRefs(lines), parseTags(lines)
	}
	for _, ability := range abilities {
		if format, ok := strings.CutPrefix(ability, "object-format="); ok {
			said.format = format
		}
	}
	lacksBands := said.refs != nil && !slices.Contains(abilities, "side-band-64k")
	if !slices.Contains(abilities, "shallow") || lacksBands {
		return nil, ErrPlain
	}
	return said, nil
}

// readPacket returns a packet's content, which lies in the buffer, and whether it ends a section.
func readPacket(answer io.Reader, buffer []byte) (_ []byte, ends bool, _ error) {
	length, err := pktline.Read(answer, buffer)
	if refusal, ok := errors.AsType[*pktline.ErrorLine](err); ok {
		return nil, false, git.Complaint(refusal.Text)
	}
	if err != nil {
		return nil, false, &passingError{error: errGarbled}
	}
	if length < pktline.LenSize {
		return nil, true, nil
	}
	return buffer[pktline.LenSize:length], false, nil
}

// readSection returns the lines up to the next flush or delimiter.
func readSection(answer io.Reader) (lines []string, _ error) {
	buffer := make([]byte, pktline.MaxSize)
	for room := maxSectionBytes; room > 0; {
		data, ends, err := readPacket(answer, buffer)
		if ends || err != nil {
			return lines, err
		}
		lines = append(lines, strings.TrimSuffix(string(data), "\n"))
		room -= len(data) + pktline.LenSize
	}
	return nil, fmt.Errorf("the server's list is longer than %d MiB", maxSectionBytes>>20)
}

// A message is a request that is being written. No line of ours is too long for a packet.
type message struct{ bytes.Buffer }

func (m *message) add(prefix string, values ...string) {
	for _, value := range values {
		_, _ = pktline.Writeln(m, prefix+value)
	}
}

func (m *message) flush() []byte {
	_ = pktline.WriteFlush(m)
	return m.Bytes()
}

// command starts a request of protocol 2.
func (g *greeting) command(name string) *message {
	m := new(message)
	m.add("command=", name)
	if g.format != "" {
		m.add("object-format=", g.format)
	}
	_ = pktline.WriteDelim(m)
	return m
}

// A Listing is a choice of refs.
type Listing int

const (
	// Head is the default branch alone, under the name HEAD.
	Head Listing = iota
	// Named is the branches and the tags.
	Named
	// All takes in the rest, such as a forge's refs for pull requests.
	All
)

var prefixes = map[Listing][]string{Head: {"HEAD"}, Named: {"refs/heads/", "refs/tags/"}, All: {"refs/"}}

// errListed ends a request for refs that the greeting has given.
var errListed = errors.New("the refs are known")

// Refs maps the full names of refs to commits. It asks once, and the caller must not change the result.
func (r *Remote) Refs(ctx context.Context, which Listing) (map[string]string, error) {
	return r.listings.Get(ctx, which, func() (refs map[string]string, _ error) {
		if r.Log != nil {
			r.Log("listing " + git.WithoutCredentials(r.address))
		}
		ask := func(server *greeting) ([]byte, error) {
			if server.refs != nil {
				refs = server.refs
				return nil, errListed
			}
			m := server.command("ls-refs")
			m.add("", "peel")
			m.add("ref-prefix ", prefixes[which]...)
			return m.flush(), nil
		}
		hear := func(answer io.Reader) error {
			lines, err := readSection(answer)
			refs = parseRefs(lines)
			if err == nil && len(refs) == 0 && len(lines) > 0 {
				return errGarbled
			}
			return err
		}
		err := r.persist(ctx, func() (err error) {
			err = r.exchange(ctx, ask, hear)
			if errors.Is(err, ErrPlain) {
				refs, err = r.listPlainly(ctx)
			}
			if errors.Is(err, errListed) {
				return nil
			}
			return err
		})
		return refs, err
	})
}

// parseRefs reads lines of an id and a name. The commit behind an annotated tag
// follows as "peeled:ID" in protocol 2, and otherwise on a line marked "^{}".
func parseRefs(lines []string) map[string]string {
	refs := map[string]string{}
	for _, line := range lines {
		words := strings.Fields(line)
		if len(words) < 2 {
			continue
		}
		id := words[0]
		name, isPeeled := strings.CutSuffix(words[1], "^{}")
		if commit, ok := strings.CutPrefix(words[len(words)-1], "peeled:"); ok {
			id = commit
		}
		// An empty repository greets with an id of zeros.
		if git.IsID(id) && strings.Trim(id, "0") != "" && (isPeeled || refs[name] == "") {
			refs[name] = id
		}
	}
	return refs
}

// parseTags reads a greeting of protocol 0, in which a tag's commit follows the tag.
func parseTags(lines []string) map[string]string {
	tags := map[string]string{}
	previous := ""
	for _, line := range lines {
		id, name, _ := strings.Cut(line, " ")
		if strings.HasSuffix(name, "^{}") && git.IsID(previous) {
			tags[id] = previous
		}
		previous = id
	}
	return tags
}

// A Request asks for objects by their ids.
type Request struct {
	Want []string
	// Have are commits whose history is here, and Shallow those whose parents are not.
	Have, Shallow []string
	// Depth is how many generations of commits are wanted. It is zero for files.
	Depth int
	// Whole asks for the commits' files too, which only some servers can leave out.
	Whole bool
}

// ask words a request.
func (q Request) ask(server *greeting) ([]byte, error) {
	if server.refs != nil {
		return q.askOnce(server)
	}
	m := server.command("fetch")
	m.add("", "ofs-delta", "no-progress")
	m.add("want ", q.Want...)
	m.add("have ", q.Have...)
	m.add("shallow ", q.Shallow...)
	if q.Depth > 0 {
		m.add("deepen ", fmt.Sprint(q.Depth))
	}
	if q.Depth > 0 && !q.Whole && server.filters {
		m.add("filter ", "blob:none")
	}
	m.add("", "done")
	return m.flush(), nil
}

// askOnce words a request in protocol 0, which sshd leaves unless it is told to pass
// GIT_PROTOCOL on. That serves the usual case, of one commit that the greeting named.
func (q Request) askOnce(server *greeting) ([]byte, error) {
	isNamed := false
	for _, id := range server.refs {
		isNamed = isNamed || id == q.Want[0]
	}
	if q.Depth != 1 || !isNamed {
		return nil, ErrPlain
	}
	m := new(message)
	m.add("want ", cmp.Or(server.tags[q.Want[0]], q.Want[0])+" side-band-64k ofs-delta")
	m.add("deepen ", "1")
	m.flush()
	m.add("", "done")
	return m.Bytes(), nil
}

// Fetch adds one pack to the repository that into works in. It returns the commits
// that lack their parents: those of the request, as the answer has changed them.
func (r *Remote) Fetch(ctx context.Context, into git.Runner, request Request) (shallow []string, _ error) {
	attempt := func() error {
		request.Whole = request.Whole || r.refusesFilter
		// The indexer starts while the request is on its way.
		pack := startIndexing(ctx, into)
		defer pack.abandon()
		err := r.exchange(ctx, request.ask, func(answer io.Reader) (err error) {
			shallow, err = readPack(answer, pack, slices.Clone(request.Shallow))
			return err
		})
		if err != nil {
			return err
		}
		// The time that this takes is no silence of the server's.
		return pack.finish()
	}
	err := r.persist(ctx, func() error {
		if r.line == nil {
			return ErrPlain
		}
		err := attempt()
		// A server may offer filters, and refuse this one.
		if refusal, ok := errors.AsType[*git.Error](err); ok && !request.Whole && strings.Contains(refusal.Message, "filter") {
			r.refusesFilter = true
			return attempt()
		}
		return err
	})
	return shallow, err
}

// readPack reads the answer to a fetch, of either protocol.
func readPack(answer io.Reader, pack *indexer, shallow []string) ([]string, error) {
	buffer := make([]byte, pktline.MaxSize)
	inPack := false
	for room := maxSectionBytes; room > 0; {
		data, ends, err := readPacket(answer, buffer)
		switch {
		case err != nil:
			return nil, err
		case ends && inPack:
			return shallow, nil
		case !inPack:
			room -= len(data) + pktline.LenSize
			word, id, _ := strings.Cut(strings.TrimSpace(string(data)), " ")
			inPack = word == "packfile" || word == "NAK"
			if word == "shallow" && git.IsID(id) {
				shallow = append(shallow, id)
			} else if word == "unshallow" {
				shallow = slices.DeleteFunc(shallow, func(commit string) bool { return commit == id })
			}
		case len(data) > 0 && data[0] == errorBand:
			return nil, git.Complaint(string(data[1:]))
		case len(data) > 0 && data[0] == packBand:
			if _, err := pack.input.Write(data[1:]); err != nil {
				return nil, errors.Join(pack.finish(), errGarbled)
			}
		}
	}
	return nil, errGarbled
}

// An indexer is a git that checks and stores a pack as it arrives.
type indexer struct {
	input *io.PipeWriter
	ended chan struct{}
	err   error
}

func startIndexing(ctx context.Context, into git.Runner) *indexer {
	pack, input := io.Pipe()
	x := &indexer{input: input, ended: make(chan struct{})}
	go func() {
		defer close(x.ended)
		defer pack.Close()
		// What a crash damages is noticed and fetched again, so nothing is synced.
		_, x.err = into.With("-c", "core.fsync=none").Reading(pack).Run(ctx, "index-pack", "--stdin", "-v")
	}()
	return x
}

func (x *indexer) finish() error {
	x.abandon()
	return x.err
}

func (x *indexer) abandon() {
	_ = x.input.Close()
	<-x.ended
}
