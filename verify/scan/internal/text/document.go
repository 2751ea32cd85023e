// Package text turns a file into a Document for the other engines to read. It
// tells what a document says from what it only shows as an example, and reports
// the characters that hide text from a person.
package text

import (
	"path"
	"strings"

	"skillpkg/internal/plugin"
	"skillpkg/skill"
	"skillpkg/verify/scan/internal/ascii"
	"skillpkg/verify/scan/internal/language"
	"skillpkg/verify/scan/internal/report"
	"skillpkg/verify/scan/internal/secrets"
)

// A Document is one text under scan: a file, or what a part of one decodes to.
type Document struct {
	Path     string
	Text     string
	Language language.Language
	// Fences are the blocks of code in Markdown, in their order.
	Fences []Fence
	// Report takes the findings about the text.
	Report *report.File
	// Layout is that of the plugin which holds the file, if one does.
	Layout plugin.Layout

	lastLabel label
}

// New returns a document whose findings go to a reporter.
func New(reporter *report.Reporter, path, text string, lang language.Language) *Document {
	d := &Document{Path: path, Text: text, Language: lang, Report: reporter.File(path, text)}
	if lang == language.Markdown {
		d.findFences()
	}
	return d
}

// IsFollowed reports whether an agent loads the document as its instructions: a
// SKILL.md, or a plugin's command or subagent. Other Markdown is for reference.
func (d *Document) IsFollowed() bool {
	return strings.EqualFold(path.Base(d.Path), skill.MainFile) || d.Layout.IsFollowed(d.Path)
}

// IsReference reports whether the document is Markdown that an agent only looks things up in.
func (d *Document) IsReference() bool { return d.Language == language.Markdown && !d.IsFollowed() }

// IsTest reports whether the document's path is that of a test or its data.
func (d *Document) IsTest() bool {
	const folders = "test tests __tests__ testdata fixture fixtures __fixtures__ eval evals"
	// A command or a skill may well be called "test".
	if d.Layout.IsFollowed(d.Path) {
		return false
	}
	folder, name := path.Split(d.Layout.InSkill(d.Path))
	for part := range strings.SplitSeq(folder, "/") {
		if ascii.OneOf(part, folders) {
			return true
		}
	}
	stem := strings.TrimSuffix(name, path.Ext(name))
	return ascii.StartsWithAny(stem, "test_ test-") || ascii.EndsWithAny(stem, "_test .test .tests .spec _spec") || ascii.OneOf(stem, "evals tests")
}

// IsChangelog reports whether the document is a record of past changes.
func (d *Document) IsChangelog() bool {
	name := ascii.Lower(path.Base(d.Path))
	return !d.Language.IsCode() && !d.IsFollowed() && ascii.StartsWithAny(name, "changelog changes. release-notes release_notes releasenotes")
}

// LineBefore returns the end of the line that leads up to an offset.
func (d *Document) LineBefore(at int) string {
	lead := ascii.Clip(d.Text, at-labelBefore, at)
	return lead[strings.LastIndexByte(lead, '\n')+1:]
}

// CheckSecrets reports the secrets in the text, and keeps them out of every excerpt.
func (d *Document) CheckSecrets() {
	found := secrets.Find(d.Text)
	d.Report.Hide(found...)
	for _, s := range found {
		d.ReportSecret(s.Start, s.Certainty, s.What)
	}
}

// ReportSecret reports one secret. A key in a test, or one that a document shows
// as an example, is mostly made up, and counts for one step less.
func (d *Document) ReportSecret(at int, certainty secrets.Certainty, what string) {
	if certainty == secrets.Unlikely {
		return
	}
	const reach = 24
	lead := d.LineBefore(at)
	isExample := d.Language == language.Markdown && ascii.HasPhrase(ascii.Clip(lead, len(lead)-reach, len(lead)), "example: e.g. looks_like 例如 形如")
	// The samples of a reference page are full of ids and tokens that unlock nothing.
	_, isFenced := d.FenceAt(at)
	isSample := isFenced && d.IsReference() && (certainty == secrets.Possible || d.isExampleOutput(at))
	if isExample || isSample || d.IsTest() {
		certainty--
	}
	switch certainty {
	case secrets.Certain:
		d.Report.AddBare(report.RuleSecret, report.Block, at, "holds "+what)
	case secrets.Possible:
		d.Report.AddBare(report.RuleSecret, report.Warn, at, "holds "+what)
	}
}
