package git

import (
	"path"
	"slices"
	"strings"

	"skillpkg/internal/confine"
	"skillpkg/internal/slash"
)

// negations returns the "!" lines, in the folder's .gitignore and in those above, that may take in
// something private. No sample finds them all: git names none that takes in a folder which is
// yet to be made, and "!.env.local" matches only one of the names that ".env*" stands for.
func (p Private) negations(checkout Checkout) (found []match) {
	inside := below(checkout.Top, p.Path)
	for folder := inside; len(p.Patterns) > 0; folder = slash.Parent(folder) {
		file := path.Join(folder, IgnoreFile)
		way, _ := slash.Below(folder, inside)
		// A list that cannot be read takes in nothing.
		text, _ := confine.ReadFile(confine.From(checkout.Top, file), maxIgnoreBytes)
		for _, line := range linesOf(text) {
			taken, isNegated := strings.CutPrefix(strings.TrimRight(line, " "), "!")
			if isNegated && reachesBelow(taken, way) && p.sharesNameWith(taken) {
				found = append(found, match{file, line})
			}
		}
		if folder == "" {
			break
		}
	}
	return found
}

// reachesBelow reports whether a pattern can match something inside a folder.
func reachesBelow(pattern, folder string) bool {
	if !isAnchored(pattern) || folder == "" {
		return true
	}
	globs := strings.Split(strings.Trim(pattern, "/"), "/")
	for _, name := range strings.Split(folder, "/") {
		if globs[0] == "**" {
			return true
		}
		if matches, _ := path.Match(globs[0], name); !matches || len(globs) == 1 {
			return false
		}
		globs = globs[1:]
	}
	return true
}

// sharesNameWith reports whether a pattern's last name is among those of a private one, or the other way round.
func (p Private) sharesNameWith(other string) bool {
	return slices.ContainsFunc(p.patterns(), func(pattern string) bool {
		covers, _ := path.Match(path.Base(other), path.Base(pattern))
		isCovered, _ := path.Match(path.Base(pattern), path.Base(other))
		return pattern[0] != '!' && (covers || isCovered)
	})
}
