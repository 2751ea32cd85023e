package git

import (
	"errors"
	"slices"
	"strings"

	"skillpkg/internal/bom"
	"skillpkg/internal/lazy"
)

const (
	blockStart = "# skillpkg: begin (rewritten by each install)"
	blockEnd   = "# skillpkg: end"
)

// blockLine matches a folder as [WithBlock] writes it, and the markers that merging two blocks leaves.
var blockLine = lazy.Pattern(`^(/.+/|<{7} .*|\|{7} .*|={7}|>{7} .*)$`)

// WithBlock returns the text of a .gitignore whose marked block names these slash
// paths of folders. With none it has no block, and is nil if it then has nothing.
// Any other line that somebody wrote in the block is moved below it.
func WithBlock(text []byte, folders []string) ([]byte, error) {
	newline := "\n"
	if strings.Contains(string(text), "\r\n") {
		newline = "\r\n"
	}
	var lines []string
	at, inside := -1, false
	for line := range strings.Lines(string(text)) {
		switch bare := strings.TrimSpace(strings.TrimPrefix(line, bom.UTF8)); {
		case bare == blockStart:
			at, inside = len(lines), true
		case inside && bare == blockEnd:
			inside = false
		case !inside || !blockLine().MatchString(bare):
			lines = append(lines, line)
		}
	}
	switch {
	case inside:
		return nil, errors.New(IgnoreFile + ` has lost the line "` + blockEnd + `": put it back below skillpkg's folders`)
	case at < 0 && len(folders) == 0:
		return text, nil
	case at < 0:
		at = len(lines)
	}
	if len(folders) > 0 {
		block := blockStart + newline + strings.Join(Exactly(folders), "/"+newline) + "/" + newline + blockEnd + newline
		if at > 0 && !strings.HasSuffix(lines[at-1], "\n") {
			block = newline + block
		}
		lines = slices.Insert(lines, at, block)
	}
	if len(lines) == 0 {
		return nil, nil
	}
	return []byte(strings.Join(lines, "")), nil
}
