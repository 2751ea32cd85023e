package needs

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"skillpkg/internal/bom"
	"skillpkg/internal/discovery"
	"skillpkg/internal/lazy"
	"skillpkg/internal/slash"
	"skillpkg/skill"
)

// A page is a file that an agent reads or runs, without its comments.
type page struct {
	path       string
	isMarkdown bool
	lines      []line
}

type line struct {
	text string
	// inCode is set in a script, and between the fences of Markdown.
	inCode bool
	// inPlainFence is set between fences that name no language.
	inPlainFence bool
}

const (
	// Longer files are data or bundles, and longer lines are minified.
	maxPageBytes = 512 << 10
	maxLineBytes = 4 << 10

	scriptTypes = ".py .sh .bash .zsh .ps1 .js .mjs .cjs .ts .rb .pl"
	// forPeople are the pages that no agent is led to.
	forPeople = "readme changelog contributing license claude"
)

var (
	// hedge marks a line as an example, or as one way of several.
	hedge = lazy.Pattern(`\b(for example|for instance|example:|fall(s|ing)? ?back|optional(ly)?\b|not required|(if|when|where) (it is |it's )?(available|present|installed|it exists))`)
	// hedgeWords has a word of each of its forms, which spares most lines the slow pattern.
	hedgeWords = []string{"example", "instance", "fall", "optional", "required", "available", "present", "installed", "exists"}
	// forTests matches the name of a script that only its author runs, or that is there to be copied.
	forTests = lazy.Pattern(`^(test_|conftest\.)|[._](test|spec|eval|config|d)\.\w+$|[.-]template\.(py|[cm]?js|ts)$`)
)

func (p page) isMain() bool { return skill.IsMainFile(p.path) }

func (l line) isHedged() bool {
	text := strings.ToLower(l.text)
	has := func(word string) bool { return strings.Contains(text, word) }
	return slices.ContainsFunc(hedgeWords, has) && hedge().MatchString(text)
}

// IsScript reports whether a file's name is that of a script.
func IsScript(name string) bool { return isOneOf(strings.ToLower(path.Ext(name)), scriptTypes) }

func isOneOf(word, list string) bool {
	for entry := range strings.SplitSeq(list, " ") {
		if entry == word {
			return true
		}
	}
	return false
}

// isSample reports whether a file is there to be copied or tested, and not to be run where it lies.
func isSample(name string) bool {
	// A hidden folder holds its maker's notes and tools.
	isHidden := strings.Contains("/"+slash.Parent(name), "/.")
	return isHidden || discovery.HoldsSamples(path.Dir(name)) || strings.Contains("/"+name, "/node_modules/") || forTests().MatchString(path.Base(name))
}

// pagesOf puts SKILL.md first, so that a need is told by its mention there.
func pagesOf(files []skill.File) (pages []page) {
	for _, file := range files {
		name := strings.ToLower(path.Base(file.Path))
		stem, _, _ := strings.Cut(name, ".")
		isMarkdown := path.Ext(name) == ".md"
		isRead := isMarkdown && !isOneOf(stem, forPeople)
		isRun := IsScript(name) || bytes.HasPrefix(file.Data, []byte("#!"))
		if !isRead && !isRun || isSample(file.Path) || len(file.Data) > maxPageBytes {
			continue
		}
		next := page{path: file.Path, isMarkdown: isMarkdown}
		next.read(string(bom.Decode(file.Data)))
		if next.isMain() {
			pages = slices.Insert(pages, 0, next)
		} else {
			pages = append(pages, next)
		}
	}
	return pages
}

func (p *page) read(text string) {
	inCode, inDocstring, inPlainFence := !p.isMarkdown, false, false
	isPython := path.Ext(p.path) == ".py"
	for text := range strings.Lines(text) {
		trimmed := strings.TrimSpace(text)
		switch {
		case p.isMarkdown && (strings.HasPrefix(trimmed, "```") || strings.HasPrefix(trimmed, "~~~")):
			inCode = !inCode
			inPlainFence = inCode && strings.Trim(trimmed, "`~") == ""
		case isPython && (strings.Count(text, `"""`)+strings.Count(text, "'''"))%2 == 1:
			inDocstring = !inDocstring
		case inDocstring, trimmed == "", len(text) > maxLineBytes, isComment(trimmed, inCode):
		default:
			p.lines = append(p.lines, line{strings.TrimRight(withoutComment(text, inCode), " \t\r\n"), inCode, inPlainFence})
		}
	}
}

func isComment(text string, inCode bool) bool {
	starts := func(mark string) bool { return strings.HasPrefix(text, mark) }
	return starts("<!--") || inCode && slices.ContainsFunc([]string{"#", "//", "/*", "* ", `"""`}, starts)
}

func withoutComment(text string, inCode bool) string {
	if inCode {
		text, _, _ = strings.Cut(text, " # ")
		text, _, _ = strings.Cut(text, " // ")
	}
	return text
}
