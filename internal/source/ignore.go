package source

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ignoreFile names, in gitignore syntax, what packing leaves out.
const ignoreFile = ".skillignore"

// Limits on a skill's ignore files together. Every pattern is tried on every
// path, so a stranger's repository could otherwise take hours to read.
const (
	maxIgnorePatterns = 1000
	maxIgnoreBytes    = 64 << 10
)

// litterNames are in lower case, since Windows varies theirs.
var litterNames = []string{
	".git", ".skillpkg", ".env",
	".ds_store", "__macosx", "thumbs.db", "ehthumbs.db", "desktop.ini",
	"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".venv", "node_modules",
}

// isLitter reports whether an entry is left out whatever .skillignore says.
func isLitter(e entry) bool {
	name := strings.ToLower(e.name())
	if slices.Contains(litterNames, name) {
		return true
	}
	// macOS keeps a file's attributes in "._name", and Windows a download's
	// origin in a stream that WSL shows as a file.
	return e.kind != kindFolder && (strings.HasPrefix(name, "._") || strings.HasSuffix(name, ":zone.identifier") ||
		path.Ext(name) == ".pyc" || path.Ext(name) == ".pyo")
}

// A pattern is one line of an ignore file.
type pattern struct {
	folder      string // of the ignore file, with a final slash unless it is the top
	match       *regexp.Regexp
	anchored    bool // matches the path below folder, not just the last name
	foldersOnly bool
	negated     bool
}

// ignores applies patterns, of which the last that matches decides.
func ignores(patterns []pattern, e entry) bool {
	for _, p := range slices.Backward(patterns) {
		subject := e.name()
		if p.anchored {
			subject = strings.TrimPrefix(e.path, p.folder)
		}
		if (!p.foldersOnly || e.kind == kindFolder || e.kind == kindSubmodule) && p.match.MatchString(subject) {
			return !p.negated
		}
	}
	return false
}

// parseIgnore reads the ignore file of a folder.
func parseIgnore(folder string, data []byte) ([]pattern, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be decoded: %w", ignoreFile, err)
	}
	var patterns []pattern
	for line := range strings.Lines(string(text)) {
		line = trimUnescapedSpaces(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
		if line == "" || line[0] == '#' {
			continue
		}
		p := pattern{folder: strings.TrimPrefix(folder+"/", "/")}
		line, p.negated = strings.CutPrefix(line, "!")
		line, p.foldersOnly = strings.CutSuffix(line, "/")
		p.anchored = strings.Contains(line, "/")
		// As in git, a malformed pattern matches nothing.
		if p.match = compileGlob(strings.TrimPrefix(line, "/")); p.match != nil {
			patterns = append(patterns, p)
		}
	}
	return patterns, nil
}

func trimUnescapedSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	if backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`)); backslashes%2 == 1 && trimmed != line {
		return trimmed + " "
	}
	return trimmed
}

// compileGlob turns git's wildcards into a regular expression, whose matching
// takes linear time on any pattern. It returns nil for a malformed one.
func compileGlob(glob string) *regexp.Regexp {
	expression := []byte(`(?s)^`)
	for rest := glob; rest != ""; {
		piece, length := "", 1
		switch rest[0] {
		case '*':
			length = len(rest) - len(strings.TrimLeft(rest, "*"))
			before := glob[:len(glob)-len(rest)]
			switch deep := length > 1 && (before == "" || strings.HasSuffix(before, "/")); {
			case deep && (length == len(rest) || strings.HasPrefix(rest[length:], `\/`)):
				piece = `.*`
			case deep && rest[length] == '/':
				piece, length = `(?:.*/)?`, length+1
			default:
				piece = `[^/]*`
			}
		case '?':
			piece = `[^/]`
		case '[':
			if piece, length = translateClass(rest); length == 0 {
				return nil
			}
		case '\\':
			if len(rest) == 1 {
				return nil
			}
			piece, length = regexp.QuoteMeta(rest[1:2]), 2
		default:
			piece = regexp.QuoteMeta(rest[:1])
		}
		expression, rest = append(expression, piece...), rest[length:]
	}
	match, _ := regexp.Compile(string(expression) + "$")
	return match
}

var (
	bracketExpression = lazyPattern(`(?s)^\[([!^]?)(\]?(?:\[:[a-z]+:\]|\\.|[^\]\\])*)\]`)
	bracketItem       = lazyPattern(`(?s)(\[:[a-z]+:\])|\\?(.)(?:-\\?(.))?`)
)

// translateClass reads the bracket expression that opens glob. The length is
// zero if it is not closed.
func translateClass(glob string) (expression string, length int) {
	class := bracketExpression().FindStringSubmatch(glob)
	if class == nil || class[2] == "" {
		return "", 0
	}
	members := ""
	for _, item := range bracketItem().FindAllStringSubmatch(class[2], -1) {
		if item[1] != "" {
			members += item[1]
			continue
		}
		low, high := []rune(item[2])[0], []rune(max(item[2], item[3]))[0]
		// No class matches a slash, so a range is split around it.
		for _, span := range [][2]rune{{low, min(high, '/'-1)}, {max(low, '/'+1), high}} {
			if span[0] <= span[1] {
				members += fmt.Sprintf(`\x{%x}-\x{%x}`, span[0], span[1])
			}
		}
	}
	if class[1] != "" {
		return "[^/" + members + "]", len(class[0])
	}
	// No name holds NUL, which keeps the class from being empty.
	return `[\x00` + members + "]", len(class[0])
}
