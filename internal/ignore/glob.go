package ignore

import (
	"fmt"
	"regexp"
	"strings"

	"skillpkg/internal/lazy"
)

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
	bracketExpression = lazy.Pattern(`(?s)^\[([!^]?)(\]?(?:\[:[a-z]+:\]|\\.|[^\]\\])*)\]`)
	bracketItem       = lazy.Pattern(`(?s)(\[:[a-z]+:\])|\\?(.)(?:-\\?(.))?`)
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
