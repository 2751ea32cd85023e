// Package scan looks for signs of harm in a skill's files without running them:
// prompt injection, command injection, secrets, exfiltration, hidden text,
// downloaded or encoded code, persistence and bundled binaries. It also lists
// what the skill can do.
//
// A risk is a source, a sink and what joins them. Using a capability never
// blocks by itself. Nothing in a skill can switch a finding off.
//
// A clean scan means only that no known pattern was found.
package scan

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"skillpkg/skill"
)

// A scanner holds what is known of one skill so far.
type scanner struct {
	findings []Finding
	can      Capabilities
	// unpacked counts the bytes and members taken out of archives.
	unpacked, members int
	decodeDepth       int
	// hooks are the commands that run unasked.
	hooks []string
	// Scripts wait until every file is known, since one may import another.
	scripts map[string]*document
	waiting []*document
	// held and cached count bytes against maxHeld and maxCached.
	held, cached int
	results      map[invocation]value
}

// Files scans the files of one skill. They need not make a valid skill. The
// report does not depend on their order, and Files is safe for concurrent use.
func Files(files []skill.File) Report {
	var s scanner
	s.guarded(func() { s.scanSkill(files) })
	return s.finish()
}

func (s *scanner) scanSkill(files []skill.File) {
	s.scanFolder("", files, 0)
	s.followHooks(files)
}

// guarded blocks the one skill on which a parser crashes, and spares the program.
func (s *scanner) guarded(scan func()) {
	defer func() {
		if recover() != nil {
			s.findings = append(s.findings, Unread(".", "the scan failed on this skill's content"))
		}
	}()
	scan()
}

// scanFolder scans the skill itself, or the members of an archive at some depth.
func (s *scanner) scanFolder(prefix string, files []skill.File, depth int) {
	files = slices.Clone(files)
	slices.SortStableFunc(files, func(a, b skill.File) int { return cmp.Compare(a.Path, b.Path) })
	names := s.checkPaths(prefix, files)
	for _, file := range files {
		if !s.scanBinary(prefix, file, names, depth) {
			s.scanText(prefix+file.Path, decodeText(file.Data), file.Executable)
		}
	}
	if depth == 0 {
		for _, script := range s.waiting {
			// A script that is let go is read once more if another imports it.
			if script.readScript(0); !script.isImported && s.held > maxHeld/8 {
				script.release()
				s.results = nil
			}
		}
	}
}

// decodeText gives the same text however an editor saved it.
func decodeText(data []byte) string {
	if hasBOM(data) {
		// The decoders replace what is invalid, so there is no error.
		data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	// Shells skip NUL bytes. Dropping them also reads UTF-16 that has no mark.
	text := strings.ReplaceAll(string(data), "\x00", "")
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

func hasBOM(data []byte) bool {
	return startsWithAny(string(data[:min(3, len(data))]), "\xef\xbb\xbf \xff\xfe \xfe\xff")
}

func (s *scanner) scanText(path, text string, executable bool) {
	d := &document{scanner: s, path: path, text: text, language: languageOf(path, text)}
	if d.language.isCode() || (executable && d.language == plainText && strings.HasPrefix(text, "#!")) {
		s.can.Scripts = append(s.can.Scripts, path)
	}
	if d.language == markdown {
		d.findFences()
	}
	d.checkText()
	d.checkCode()
	d.checkPackageFile()
	d.checkSettings()
	if d.isMainFile() {
		d.checkMainFile()
	}
	d.release()
}

// checkText applies the rules that hold in every language.
func (d *document) checkText() {
	d.checkSecrets()
	d.checkEncoded()
	disguised := d.checkCharacters()
	d.checkProse()
	d.checkImageURLs()
	if disguised || hasEscapedLetters(d.text) {
		plain := &document{scanner: d.scanner, path: d.path, text: undisguise(d.text), language: d.language}
		if d.language == markdown {
			plain.findFences()
		}
		plain.checkSecrets()
		plain.checkProse()
	}
}

func (d *document) checkCode() {
	switch {
	case d.language.isCode():
		if d.scripts == nil {
			d.scripts = map[string]*document{}
		}
		d.scripts[scriptKey(d.path)], d.waiting = d, append(d.waiting, d)
	case d.language == markdown:
		d.checkMarkdown()
	case d.language == html:
		d.checkEmbeddedScripts()
	case extension(d.path) == "ipynb":
		d.checkNotebook()
	default:
		d.newFlow(inReference).readLooseCommands(0, len(d.text))
	}
}

func (s *scanner) add(rule string, verdict Verdict, path string, line int, reason string) {
	s.findings = append(s.findings, Finding{Rule: rule, Verdict: verdict, File: Redact(path), Line: line, Reason: reason})
}

func (s *scanner) finish() Report {
	// "block" sorts before "warn", so the graver of two on one line is kept.
	slices.SortStableFunc(s.findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Verdict, b.Verdict))
	})
	findings := slices.CompactFunc(s.findings, func(a, b Finding) bool {
		return a.File == b.File && a.Line == b.Line && a.Rule == b.Rule
	})
	for _, list := range s.can.lists() {
		slices.Sort(*list)
		*list = slices.Compact(*list)
		for i, item := range *list {
			(*list)[i] = visible(Redact(item))
		}
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	return Report{Findings: append([]Finding{}, findings...), Capabilities: s.can}
}
