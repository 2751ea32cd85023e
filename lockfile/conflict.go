package lockfile

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// ErrUnmergeable is an [ErrConflict] that only a person can settle.
var ErrUnmergeable = fmt.Errorf("%w", ErrConflict)

// ParseConflict reads a lock that holds git conflict markers, and returns the
// lock on each side. It fails where they disagree on a skill's source or
// signer, since choosing between those is a decision about trust.
func ParseConflict(data []byte) (ours, theirs *Lock, err error) {
	text, err := asText(LockName, data)
	if err != nil {
		return nil, nil, err
	}
	oursText, theirsText := sides(text)
	if ours, err = parseLock(oursText, true); err == nil {
		theirs, err = parseLock(theirsText, true)
	}
	if err != nil {
		return nil, nil, &ParseError{LockName, 0, fmt.Errorf("%w, and one side cannot be read: %s", ErrUnmergeable, err.Error())}
	}
	for _, a := range ours.Sorted() {
		b, inBoth := theirs.Skills[a.Name]
		switch {
		case inBoth && a.Source != b.Source:
			err = fmt.Errorf("%w, and the sides take %s from different sources: %s and %s", ErrUnmergeable, a.Name, a.Source, b.Source)
		case inBoth && !a.Signer.Same(b.Signer):
			err = fmt.Errorf("%w, and the sides name different signers for %s: %s and %s", ErrUnmergeable, a.Name, a.Signer, b.Signer)
		default:
			continue
		}
		return nil, nil, &ParseError{LockName, 0, err}
	}
	return ours, theirs, nil
}

func sides(text []byte) (ours, theirs []byte) {
	inOurs, inTheirs := true, true
	for line := range bytes.Lines(text) {
		switch string(line[:min(len(line), 7)]) {
		case "<<<<<<<":
			inOurs, inTheirs = true, false
		case "|||||||":
			inOurs, inTheirs = false, false
		case "=======":
			inOurs, inTheirs = false, true
		case ">>>>>>>":
			inOurs, inTheirs = true, true
		default:
			if inOurs {
				ours = append(ours, line...)
			}
			if inTheirs {
				theirs = append(theirs, line...)
			}
		}
	}
	return ours, theirs
}

// Same reports whether two signers are one key, or one identity. A workflow is
// the same signer at every git ref.
func (s Signer) Same(other Signer) bool {
	if s.Certificate != "" {
		return s == other
	}
	s.Subject, other.Subject = s.Workflow(), other.Workflow()
	return s == other
}

// Workflow returns the subject without its git ref. It leaves an e-mail address whole.
func (s Signer) Workflow() string {
	if !strings.Contains(s.Subject, "://") {
		return s.Subject
	}
	workflow, _, _ := strings.Cut(s.Subject, "@")
	return workflow
}

// GitRef returns the git ref at which a workflow signed, or "".
func (s Signer) GitRef() string { return strings.TrimPrefix(s.Subject[len(s.Workflow()):], "@") }

// AtGitTag reports whether a workflow signed at a tag. A branch may have "@refs/tags/" in its name.
func (s Signer) AtGitTag() bool { return strings.HasPrefix(s.GitRef(), "refs/tags/") }

// ConflictBytes writes two locks as one, with git's markers around the lines in which
// they differ. It is the reverse of [ParseConflict].
func ConflictBytes(ours, theirs *Lock) []byte {
	a, b := strings.SplitAfter(string(ours.Bytes()), "\n"), strings.SplitAfter(string(theirs.Bytes()), "\n")
	shorter := min(len(a), len(b))
	head, tail := 0, 0
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	lines := slices.Concat(
		a[:head],
		[]string{"<<<<<<< ours\n"}, a[head:len(a)-tail],
		[]string{"=======\n"}, b[head:len(b)-tail],
		[]string{">>>>>>> theirs\n"}, a[len(a)-tail:],
	)
	return []byte(strings.Join(lines, ""))
}
