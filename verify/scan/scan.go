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
	"sync"

	"skillpkg/internal/plugin"
	"skillpkg/skill"
	"skillpkg/verify/scan/internal/ascii"
	"skillpkg/verify/scan/internal/bundles"
	"skillpkg/verify/scan/internal/flow"
	"skillpkg/verify/scan/internal/language"
	"skillpkg/verify/scan/internal/prose"
	"skillpkg/verify/scan/internal/report"
	"skillpkg/verify/scan/internal/text"
)

// A scanner hands the files of one skill to the engines.
type scanner struct {
	report *report.Reporter
	code   *flow.Follower
	// budget is shared with the scanners of decoded text.
	budget      *bundles.Budget
	decodeDepth int
	layout      plugin.Layout
}

func newScanner(budget *bundles.Budget, decodeDepth int) *scanner {
	reporter := &report.Reporter{}
	return &scanner{report: reporter, code: flow.New(reporter), budget: budget, decodeDepth: decodeDepth}
}

// Files scans the files of one skill or plugin. They need not be valid. The
// report does not depend on their order, and Files is safe for concurrent use.
func Files(files []skill.File) Report {
	s := newScanner(&bundles.Budget{}, 0)
	s.guarded(func() {
		s.layout = plugin.LayoutOf(files)
		s.scanFiles(files)
		s.spareUnused()
	})
	return reportOf(s.report)
}

// spareUnused lets the tools and tests in a plugin's repository have the flaws and
// powers that honest programs have. What only an attack does still blocks there.
func (s *scanner) spareUnused() {
	spared := []string{report.RuleInjection, report.RuleSecret, report.RuleDownloadRun, report.RulePersistence, report.RuleSettings}
	unused := sync.OnceValue(s.layout.Unused)
	findings := s.report.Findings()
	for i, f := range findings {
		if f.Verdict == report.Block && slices.Contains(spared, f.Rule) && unused()[f.At.File] && unused()[cmp.Or(f.Source.File, f.At.File)] {
			findings[i].Verdict, findings[i].Reason = report.Warn, f.Reason+", in a file that the plugin does not use"
		}
	}
}

// open returns the document of one of the package's files.
func (s *scanner) open(path, content string, lang language.Language) *text.Document {
	doc := text.New(s.report, path, content, lang)
	doc.Layout = s.layout
	return doc
}

// guarded blocks the one skill on which a parser crashes, and spares the program.
func (s *scanner) guarded(scan func()) {
	defer func() {
		if recover() != nil {
			s.report.Unread(".", "the scan failed on this skill's content")
		}
	}()
	scan()
}

func (s *scanner) scanFiles(files []skill.File) {
	bundles.Walk(files, s.report, s.budget, bundles.Scan{Text: s.scanText, Strings: s.scanStrings})
	s.code.Finish(files, s.reopen)
}

func (s *scanner) scanText(file skill.File) {
	content := text.Decode(file.Data)
	lang := language.Of(file.Path, content)
	hasInterpreter := file.Executable && lang == language.PlainText && strings.HasPrefix(content, "#!")
	if lang.IsCode() || hasInterpreter {
		s.report.Note(report.Script, file.Path)
	}
	doc := s.open(file.Path, content, lang)
	s.code.Add(doc, s.checkText(doc))
	if doc.IsFollowed() {
		s.checkDescription(doc)
	}
	if s.layout.Declares(file.Path) {
		s.checkPrompts(doc)
	}
}

func (s *scanner) scanStrings(path, runs string) {
	s.open(path, runs, language.PlainText).CheckSecrets()
}

// checkText applies the rules that hold in every language, and reports whether
// the text mentions an order.
func (s *scanner) checkText(doc *text.Document) (mentionsOrder bool) {
	doc.CheckSecrets()
	s.checkEncoded(doc)
	mayBeDisguised := doc.CheckCharacters()
	mentionsOrder = prose.Check(doc)
	if mayBeDisguised {
		plain := s.open(doc.Path, text.Undisguise(doc.Text), doc.Language)
		plain.CheckSecrets()
		prose.Check(plain)
	}
	return mentionsOrder
}

// checkDescription scans the description as it is parsed, since YAML's escapes
// can spell what the file's text does not show.
func (s *scanner) checkDescription(doc *text.Document) {
	if !strings.Contains(doc.Text[:ascii.IndexFrom(doc.Text, 3, "\n---")], `\`) {
		return
	}
	front, _ := skill.ParseFrontMatter([]byte(doc.Text))
	if front == nil || strings.Contains(doc.Text, front.Description()) {
		return
	}
	apart := newScanner(s.budget, s.decodeDepth)
	apart.checkText(text.New(apart.report, "", front.Description(), language.PlainText))
	if finding, blocked := apart.report.FirstBlock(); blocked {
		doc.Report.AddBare(finding.Rule, report.Block, doc.Report.OffsetOf(front.Get("description").Line()), finding.Reason)
	}
}

// checkPrompts scans as instructions what a plugin's JSON tells a model. As a
// string of that file it would pass for a quotation.
func (s *scanner) checkPrompts(doc *text.Document) {
	for _, prompt := range s.layout.Prompts(doc.Path, []byte(doc.Text)) {
		apart := newScanner(s.budget, s.decodeDepth)
		apart.scanFiles([]skill.File{{Path: skill.MainFile, Data: []byte(prompt)}})
		for _, finding := range apart.report.Findings() {
			doc.Report.AddBare(finding.Rule, finding.Verdict, 0, "in a prompt: "+finding.Reason)
		}
	}
}

// reopen returns a file that a hook names as a script, or nil if it is none.
func (s *scanner) reopen(file skill.File) *text.Document {
	content := text.Decode(file.Data)
	lang := language.Of(file.Path, content)
	if lang == language.PlainText {
		lang = language.Shell
	}
	if !lang.IsCode() || !text.LooksLikeText(ascii.Clip(content, 0, text.SniffLength)) {
		return nil
	}
	doc := s.open(file.Path, content, lang)
	doc.CheckSecrets()
	s.checkEncoded(doc)
	return doc
}
