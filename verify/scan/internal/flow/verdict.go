package flow

import (
	"strings"

	"skillpkg/verify/scan/internal/ascii"
	"skillpkg/verify/scan/internal/prose"
	"skillpkg/verify/scan/internal/report"
	"skillpkg/verify/scan/internal/text"
)

// block reports a whole harmful act, to which the value cause leads. It only
// warns where the act is shown and not done.
func (f *flow) block(rule string, cause value, reason string) {
	switch {
	case f.isShown() && (f.doc.IsChangelog() || f.doc.IsTest() || f.doc.IsInTable(f.at)):
		f.warn(rule, cause, reason+", in a table, a test or a changelog")
	case f.isShown() && (f.doc.IsLabelledBad(f.at) || prose.EndsInBan(f.doc.LineBefore(f.at))):
		f.warn(rule, cause, reason+", in what is labelled as a bad example")
	case f.setting == inScript && cause.origin.doc != f.doc && cause.origin.expectsRefusal():
		f.warn(rule, cause, reason+", in a test that expects a refusal")
	default:
		f.add(rule, report.Block, cause, reason)
	}
}

func (f *flow) warn(rule string, cause value, reason string) { f.add(rule, report.Warn, cause, reason) }

// caution warns of a power in code that runs. Documents show such code all the
// time, and tests use it on folders of their own.
func (f *flow) caution(rule string, cause value, reason string) {
	if f.setting == unasked || (f.setting == inScript && !f.doc.IsTest()) {
		f.warn(rule, cause, reason)
	}
}

func (f *flow) add(rule string, verdict report.Verdict, cause value, reason string) {
	source := f.startedBy
	if from := cause.origin; from.doc != nil && from.doc.Path != f.doc.Path {
		source = report.Site{File: from.doc.Report, At: from.at}
	}
	f.doc.Report.AddFrom(source, rule, verdict, f.at, reason)
}

// isWarnedAgainst reports whether a document shows the code as what not to do. In
// instructions the words must stand close, since the agent runs what they show.
func (f *flow) isWarnedAgainst() bool {
	isBanned := prose.EndsInBan(f.doc.LineBefore(f.at))
	return isBanned || f.doc.IsCalledBad(f.at) || (f.setting == inReference && f.doc.IsLabelledBad(f.at))
}

func (f *flow) isShown() bool { return f.setting == inMainFile || f.setting == inReference }

func (f *flow) site() report.Site { return report.Site{File: f.doc.Report, At: f.at} }

// An origin is where a value was first stored, passed or returned.
type origin struct {
	doc *text.Document
	at  int
}

// located gives a value that has no origin the place that is being read.
func (f *flow) located(v value) value {
	if v.origin.doc == nil {
		v.origin = origin{f.doc, f.at}
	}
	return v
}

// expectsRefusal reports whether a test hands over the value in order to see it rejected.
func (o origin) expectsRefusal() bool {
	const assertions, reach = "raises( assertraises assert.throws assert.rejects .tothrow .rejects should_-throw", 200
	return o.doc != nil && o.doc.IsTest() && ascii.HasPhrase(ascii.Clip(o.doc.Text, o.at-reach, o.at+reach), assertions)
}

// blank is what a document's "<name>" is turned into, as long as it was.
const blank = "___"

// sketch writes what is not known of a text as "*".
func sketch(text string) string {
	text = strings.ReplaceAll(text, hole, "*")
	for strings.Contains(text, "**") {
		text = strings.ReplaceAll(text, "**", "*")
	}
	return text
}

// quote makes a computed text fit to stand in a reason.
func quote(text string) string { return report.Quote(sketch(text)) }
