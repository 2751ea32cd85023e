package discovery

import (
	"bytes"
	"path"
	"slices"
	"strconv"
	"strings"

	"skillpkg/internal/lazy"
	"skillpkg/skill"
)

// A Mention is one thing outside a skill that one of its files names. Only the
// skill's folder is installed, so such a skill may not work.
type Mention struct {
	File string
	// Path is relative to the skill's folder, and starts with "../". It is ""
	// for a Variable.
	Path string
	// Variable is one that only an installed plugin has.
	Variable string
	// Certain is false where the text may be an example about the user's own
	// project. Such a path counts only if the skill's source has it.
	Certain bool
}

// Sibling returns the folder beside the skill that the path leads into, or "".
func (m Mention) Sibling() string {
	first, _, _ := strings.Cut(strings.TrimPrefix(m.Path, "../"), "/")
	if first == ".." {
		return ""
	}
	return first
}

// maxMentions bounds the look-ups that one skill can cause.
const maxMentions = 200

var (
	climbingPath = lazy.Pattern(`(?:\.\./)+[\pL\pN_][\pL\pN_./@+-]*`)
	// These are how Python and JavaScript climb from the running file to a named folder.
	pathlibClimb = lazy.Pattern(`__file__\)?(?:\.resolve\(\)|\.absolute\(\))?(?:\.parents\[(\d\d?)\]|((?:\.parent)+))\s*/\s*["']([\w./-]+)["']`)
	joinedClimb  = lazy.Pattern(`(?:__dirname|__file__\)+|import\.meta\.dirname)\s*((?:,\s*["']\.\.["']\s*)+),\s*["']([\w-][\w./-]*)["']`)
	// loads is the start of a line that reads the path after it from beside its own file.
	loads = lazy.Pattern(`(\bfrom|\bimport|\brequire\(|__dirname,)\s*["']$|\$\{?(\w*DIR|HERE)\}?"?/$|\)"?/$`)
)

var pluginVariables = []string{"CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA"}

// Mentions returns, once each, what the files name outside their skill.
func Mentions(files []skill.File) []Mention {
	var found collector
	for _, file := range files {
		if bytes.IndexByte(file.Data, 0) >= 0 {
			continue
		}
		found.variables(file)
		found.paths(file)
		found.climbs(file)
	}
	return found.mentions
}

type collector struct{ mentions []Mention }

func (c *collector) add(m Mention) {
	at := slices.IndexFunc(c.mentions, func(known Mention) bool { return known.Path == m.Path && known.Variable == m.Variable })
	switch {
	case at >= 0 && m.Certain && !c.mentions[at].Certain:
		c.mentions[at] = m
	case at < 0 && len(c.mentions) < maxMentions:
		c.mentions = append(c.mentions, m)
	}
}

// addPath takes a path that is relative to the file that names it.
func (c *collector) addPath(file, relative string, certain bool) {
	if name := path.Join(path.Dir(file), relative); strings.HasPrefix(name, "../") && path.Base(name) != ".." {
		c.add(Mention{File: file, Path: name, Certain: certain})
	}
}

// variables looks at SKILL.md and scripts. Other pages that name a plugin's
// variable mostly teach how to write plugins.
func (c *collector) variables(file skill.File) {
	if isMarkdown(file.Path) && file.Path != skill.MainFile {
		return
	}
	for _, variable := range pluginVariables {
		if bytes.Contains(file.Data, []byte("${"+variable+"}")) || bytes.Contains(file.Data, []byte("$"+variable)) {
			c.add(Mention{File: file.Path, Variable: variable, Certain: true})
		}
	}
}

func isMarkdown(name string) bool { return strings.EqualFold(path.Ext(name), ".md") }

func (c *collector) paths(file skill.File) {
	inCode := false
	for line := range bytes.Lines(file.Data) {
		if bytes.HasPrefix(bytes.TrimSpace(line), []byte("```")) {
			inCode = !inCode
		}
		if !bytes.Contains(line, []byte("../")) {
			continue
		}
		for _, span := range climbingPath().FindAllIndex(line, maxMentions) {
			const lookBack = 40
			before := line[max(span[0]-lookBack, 0):span[0]]
			if bytes.HasSuffix(before, []byte(".")) {
				continue
			}
			certain := strings.HasPrefix(file.Path, "scripts/") && loads().Match(before)
			if isMarkdown(file.Path) {
				certain = !inCode && bytes.HasSuffix(before, []byte("]("))
			}
			c.addPath(file.Path, strings.TrimRight(string(line[span[0]:span[1]]), "./"), certain)
		}
	}
}

func (c *collector) climbs(file skill.File) {
	if isMarkdown(file.Path) {
		return
	}
	if bytes.Contains(file.Data, []byte("__file__")) {
		for _, match := range pathlibClimb().FindAllSubmatch(file.Data, maxMentions) {
			// The first parent, which parents[0] names too, is the file's own folder.
			levels := bytes.Count(match[2], []byte(".")) - 1
			if len(match[1]) > 0 {
				levels, _ = strconv.Atoi(string(match[1]))
			}
			c.addPath(file.Path, strings.Repeat("../", levels)+string(match[3]), true)
		}
	}
	if bytes.Contains(file.Data, []byte(`".."`)) || bytes.Contains(file.Data, []byte(`'..'`)) {
		for _, match := range joinedClimb().FindAllSubmatch(file.Data, maxMentions) {
			c.addPath(file.Path, strings.Repeat("../", bytes.Count(match[1], []byte("..")))+string(match[2]), true)
		}
	}
}
