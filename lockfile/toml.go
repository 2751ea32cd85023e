// Package lockfile reads and writes a project's files: the manifest,
// skillpkg.toml, which is the user's; the lock, skillpkg.lock, which is
// generated; and one person's choices, skillpkg.local.toml. It also reads an
// organisation's policy. It takes bytes and gives bytes; docs/formats.md
// specifies them all.
package lockfile

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"

	"skillpkg/internal/bom"
)

// The names of a project's files.
const (
	ManifestName = "skillpkg.toml"
	LockName     = "skillpkg.lock"
	LocalName    = "skillpkg.local.toml"
)

// MaxBytes bounds each file. A lock of 10,000 skills is half as large.
const MaxBytes = 16 << 20

var (
	// ErrConflict reports git's conflict markers in a file.
	ErrConflict = errors.New("the file holds git conflict markers")
	// ErrNewerVersion reports a lock in a format that this release cannot read.
	ErrNewerVersion = errors.New("the file was written by a newer skillpkg")
)

// A ParseError says what is wrong with a manifest or a lock.
type ParseError struct {
	File string // ManifestName or LockName, unless the caller has put a path here
	Line int    // 0 if the fault is not on one line
	Err  error
}

func (e *ParseError) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
}

func (e *ParseError) Unwrap() error { return e.Err }

// asText returns the file as UTF-8 without a byte-order mark.
func asText(file string, data []byte) ([]byte, error) {
	if len(data) > MaxBytes {
		return nil, &ParseError{file, 0, fmt.Errorf("the file is larger than %d MiB", MaxBytes>>20)}
	}
	text := bom.Decode(data)
	if line := bom.InvalidLine(text); line > 0 {
		return nil, &ParseError{file, line, errors.New("the file's encoding is not UTF-8: save it as UTF-8")}
	}
	return text, nil
}

var (
	conflictStart = regexp.MustCompile(`(?m)^<{7}( |\r?$)`)
	// The library words a wrong type in terms of our Go structs.
	wrongType = regexp.MustCompile(`^cannot (?:decode TOML|store(?: a| an)?) (.+?) (?:into|in) (?:.* type )?(.+)$`)
)

// decode reads text into the struct at into, refusing unknown keys.
func decode[T any](file string, text []byte, into *T) error {
	// Markers within a key's PEM would be valid TOML.
	if bytes.Contains(text, []byte("<<<<<<<")) {
		if at := conflictStart.FindIndex(text); at != nil {
			return &ParseError{file, lineAt(text, at[0]), ErrConflict}
		}
	}
	err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(into)
	if err == nil {
		return nil
	}
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		first := unknown.Errors[0]
		line, _ := first.Position()
		return &ParseError{file, line, &unknownKeyError{first.Key()}}
	}
	line := 0
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		var column int
		line, column = located.Position()
		// The library names only the first byte of such a character.
		if r := runeAt(text, line, column); r > unicode.MaxASCII && r != utf8.RuneError {
			return &ParseError{file, line, fmt.Errorf("the character %#U cannot stand here: type plain spaces, quotes and commas, and put a name that is not ASCII in quotes", r)}
		}
	}
	message := strings.TrimPrefix(err.Error(), "toml: ")
	if match := wrongType.FindStringSubmatch(message); match != nil {
		message = fmt.Sprintf("%s belongs here, not this %s", describeType(match[2]), match[1])
	}
	return &ParseError{file, line, errors.New(message)}
}

// runeAt counts lines and bytes from 1.
func runeAt(text []byte, line, column int) rune {
	lines := bytes.SplitN(text, []byte("\n"), line+1)
	if line < 1 || line > len(lines) || column < 1 || column > len(lines[line-1]) {
		return utf8.RuneError
	}
	r, _ := utf8.DecodeRune(lines[line-1][column-1:])
	return r
}

type unknownKeyError struct{ key []string }

func (e *unknownKeyError) Error() string {
	return fmt.Sprintf("unknown key %q", strings.Join(e.key, "."))
}

func describeType(goType string) string {
	switch {
	case goType == "[]string":
		return `a list of quoted strings, such as ["a", "b"],`
	case strings.HasPrefix(goType, "[]") || strings.Contains(goType, "slice"):
		return "a table in double brackets, such as [[trust]],"
	case goType == "lockfile.Options":
		return "a table for one skill, such as [options.pdf],"
	case strings.Contains(goType, "map") || strings.Contains(goType, "struct"):
		return "a table, such as [skills],"
	case strings.Contains(goType, "bool"):
		return "true or false"
	case strings.Contains(goType, "int"):
		return "a number"
	}
	return "a quoted string"
}

func lineAt(text []byte, offset int) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }

// quote returns text as a TOML basic string, so that it stays text whatever it
// holds. The library's encoder would choose among three kinds of quotes.
func quote(text string) string {
	out := []byte{'"'}
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			out = append(out, '\\', byte(r))
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			out = fmt.Appendf(out, `\u%04X`, r)
		default:
			out = append(out, string(r)...)
		}
	}
	return string(append(out, '"'))
}

func quoteList(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = quote(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

var bareKey = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

func quoteKey(key string) string {
	if bareKey.MatchString(key) {
		return key
	}
	return quote(key)
}

// fields builds "key = value" lines, leaving out zero values.
type fields []string

func (f *fields) text(key, value string) {
	if value != "" {
		*f = append(*f, key+" = "+quote(value))
	}
}

func (f *fields) list(key string, values []string) {
	if len(values) > 0 {
		*f = append(*f, key+" = "+quoteList(values))
	}
}

func (f *fields) flag(key string, value bool) {
	if value {
		*f = append(*f, key+" = true")
	}
}

func (f fields) inline() string { return "{ " + strings.Join(f, ", ") + " }" }
