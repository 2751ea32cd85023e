// Package ignore says which of a folder's files are a skill's: [Folder.Judge] is
// the one answer for installing, locking, patching, publishing and exporting.
// It also matches paths against patterns in the syntax of .gitignore.
package ignore

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"skillpkg/internal/bom"
)

// Patterns are the lines of ignore files. Those of a deeper file come later.
type Patterns []pattern

// A pattern is one line of an ignore file.
type pattern struct {
	folder      string // of the ignore file, with a final slash unless it is the top
	glob        string
	match       *regexp.Regexp
	anchored    bool // matches the path below folder, not just the last name
	foldersOnly bool
	negated     bool
}

// Parse reads the ignore file that lies in folder, a slash path or "" for the top.
func Parse(folder string, data []byte) Patterns {
	var patterns Patterns
	for line := range strings.Lines(string(bom.Decode(data))) {
		line = trimUnescapedSpaces(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
		if line == "" || line[0] == '#' {
			continue
		}
		p := pattern{folder: strings.TrimPrefix(folder+"/", "/")}
		line, p.negated = strings.CutPrefix(line, "!")
		line, p.foldersOnly = strings.CutSuffix(line, "/")
		p.anchored = strings.Contains(line, "/")
		p.glob = strings.TrimPrefix(line, "/")
		p.match = compileGlob(p.glob)
		// As in git, a malformed pattern matches nothing.
		if p.match != nil {
			patterns = append(patterns, p)
		}
	}
	return patterns
}

// ParseKeep reads a skill's keep patterns.
func ParseKeep(keep []string) Patterns { return Parse("", []byte(strings.Join(keep, "\n"))) }

// KeepBelow rewrites keep patterns for one of a package's folders, as if that were the top.
func KeepBelow(folder string, keep []string) (below []string) {
	for _, line := range ParseKeep(keep) {
		sign, ending := "", ""
		if line.negated {
			sign = "!"
		}
		if line.foldersOnly {
			ending = "/"
		}
		line.negated = false
		if (Patterns{line}).Covers(folder, true) {
			below = append(below, sign+"*")
			continue
		}
		globs := []string{line.glob}
		if line.anchored {
			globs = cutFolder(line.glob, folder)
		}
		for _, glob := range globs {
			below = append(below, sign+glob+ending)
		}
	}
	return below
}

// cutFolder returns what an anchored pattern names inside a folder. A "**" may stand for
// any number of the folder's names, and so gives several.
func cutFolder(pattern, folder string) (inside []string) {
	if folder == "" {
		return []string{"/" + pattern}
	}
	first, rest, hasRest := strings.Cut(pattern, "/")
	name, deeper, _ := strings.Cut(folder, "/")
	switch match := compileGlob(first); {
	case !hasRest:
		return nil
	case first == "**":
		inside = slices.Concat(cutFolder(pattern, deeper), cutFolder(rest, folder))
		slices.Sort(inside)
		return slices.Compact(inside)
	case match != nil && match.MatchString(name):
		return cutFolder(rest, deeper)
	}
	return nil
}

// Match reports whether the patterns name the slash path itself. The last
// pattern that matches decides.
func (p Patterns) Match(name string, isFolder bool) bool {
	line := p.deciding(name, isFolder)
	return line != nil && !line.negated
}

// deciding returns the last pattern that matches, or nil.
func (p Patterns) deciding(name string, isFolder bool) *pattern {
	for i, line := range slices.Backward(p) {
		if line.matches(name, isFolder) {
			return &p[i]
		}
	}
	return nil
}

func (p pattern) matches(name string, isFolder bool) bool {
	subject, below := strings.CutPrefix(name, p.folder)
	if !below || p.foldersOnly && !isFolder {
		return false
	}
	if !p.anchored {
		subject = path.Base(subject)
	}
	return p.match.MatchString(subject)
}

// negatesBelow reports whether a "!pattern" spells out a path through the folder.
func (p Patterns) negatesBelow(folder string) bool {
	return slices.ContainsFunc(p, func(line pattern) bool {
		return line.negated && line.anchored && strings.HasPrefix(line.folder+line.glob, folder+"/")
	})
}

// Covers reports whether the patterns name the path or a folder above it. As in
// git, nothing brings back a file whose folder is named.
func (p Patterns) Covers(name string, isFolder bool) bool {
	for at, letter := range name {
		if letter == '/' && p.Match(name[:at], true) {
			return true
		}
	}
	return p.Match(name, isFolder)
}

func trimUnescapedSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	if backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`)); backslashes%2 == 1 && trimmed != line {
		return trimmed + " "
	}
	return trimmed
}
