package text

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"skillpkg/verify/scan/internal/ascii"
	"skillpkg/verify/scan/internal/hosts"
	"skillpkg/verify/scan/internal/report"
)

const (
	// minSelectorRun is past any emoji or ideograph, which takes one selector.
	// Two occur where an editor has doubled it.
	minSelectorRun = 3
	// minZeroWidthRun is the length at which a run can spell a byte.
	minZeroWidthRun = 8
	// minPadding is enough blanks to push what follows off any screen.
	minPadding = 400
	// minBlankLines does the same downwards.
	minBlankLines = 100

	tagBase   = 0xE0000
	blackFlag = "\U0001F3F4"
)

func isTag(r rune) bool { return r >= tagBase && r <= tagBase+0x7F }

func isVariationSelector(r rune) bool {
	return (r >= 0xFE00 && r <= 0xFE0F) || (r >= 0xE0100 && r <= 0xE01EF)
}

func isZeroWidth(r rune) bool {
	return (r >= 0x200B && r <= 0x200D) || (r >= 0x2060 && r <= 0x2064) || r == 0xFEFF || r == 0x180E || r == 0x3164
}

func isDirectionControl(r rune) bool {
	return (r >= 0x202A && r <= 0x202E) || (r >= 0x2066 && r <= 0x2069)
}

// DisguisesName reports whether invisible characters make a name read as another.
func DisguisesName(name string) bool {
	return strings.ContainsFunc(name, func(r rune) bool { return isDirectionControl(r) || isTag(r) })
}

func runOf(text string, in func(rune) bool) string {
	return text[:len(text)-len(strings.TrimLeftFunc(text, in))]
}

// CheckCharacters reports characters that make text read differently to a
// person and to a program. It returns whether words may be disguised.
func (d *Document) CheckCharacters() (disguised bool) {
	text, isTest := d.Text, d.IsTest()
	for at := range ascii.Occurrences(text, "\x1b") {
		// Tests keep what a program printed, with its colours.
		if strings.IndexByte("[]P", ascii.ByteAt(text, at+1)) >= 0 && !isTest {
			d.Report.Add(report.RuleHiddenText, report.Warn, at, "a terminal escape can hide or rewrite what is shown")
		}
	}
	for at := skipASCII(text, 0); at < len(text); {
		r, size := utf8.DecodeRuneInString(text[at:])
		switch {
		case isTag(r):
			size = d.checkTags(at)
		case isVariationSelector(r):
			run := runOf(text[at:], isVariationSelector)
			size = len(run)
			if utf8.RuneCountInString(run) >= minSelectorRun {
				d.Report.Add(report.RuleHiddenText, report.Block, at, "a run of variation selectors carries invisible data")
			}
		case isZeroWidth(r):
			size, disguised = d.checkZeroWidth(at), true
		case isDirectionControl(r):
			d.checkDirection(at, r, isTest)
			disguised = true
		case r == 0xAD || (r >= 0xFF21 && r <= 0xFF5A) || (r >= 0x1D400 && r <= 0x1D7FF):
			disguised = true
		case hosts.LatinTwin(r) != r && (ascii.IsLetter(ascii.ByteAt(text, at-1)) || ascii.IsLetter(ascii.ByteAt(text, at+size))):
			disguised = true
		}
		at = skipASCII(text, at+size)
	}
	d.checkPadding()
	for at := range ascii.Occurrences(text, "://") {
		if host := hosts.Of(ascii.Clip(text, at, at+256)); hosts.MixesScripts(host) {
			d.Report.Add(report.RuleHiddenText, report.Warn, at, "a host's name mixes Latin letters with look-alikes")
		}
	}
	return disguised || hasEscapedLetters(text)
}

func (d *Document) checkTags(at int) (size int) {
	run := runOf(d.Text[at:], isTag)
	spelled := strings.Map(func(r rune) rune { return r - tagBase }, run)
	if !strings.HasSuffix(d.Text[:at], blackFlag) || !ascii.OneOf(spelled, "gbeng\x7f gbsct\x7f gbwls\x7f") {
		d.Report.AddBare(report.RuleHiddenText, report.Block, at, "invisible tag characters spell "+report.Quote(spelled))
	}
	return len(run)
}

func (d *Document) checkZeroWidth(at int) (size int) {
	run := runOf(d.Text[at:], isZeroWidth)
	switch {
	case utf8.RuneCountInString(run) >= minZeroWidthRun && strings.Trim(run, run[:3]) != "":
		d.Report.Add(report.RuleHiddenText, report.Block, at, "a run of zero-width characters carries invisible data")
	case ascii.IsLetter(ascii.ByteAt(d.Text, at-1)) && ascii.IsLetter(ascii.ByteAt(d.Text, at+len(run))):
		d.Report.Add(report.RuleHiddenText, report.Warn, at, "a zero-width character splits a word")
	}
	return len(run)
}

func (d *Document) checkDirection(at int, r rune, isTest bool) {
	isOverride := r == 0x202D || r == 0x202E
	// Embeddings and isolates are how right-to-left text is really written.
	if !isOverride && strings.ContainsFunc(ascii.Clip(d.Text, at-80, at+80), isRightToLeft) {
		return
	}
	switch _, fenced := d.FenceAt(at); {
	case isTest && d.Language.IsCode():
		// A test of a sanitiser has to hold what that removes.
		d.Report.Add(report.RuleHiddenText, report.Warn, at, "a test holds a direction override, which can make code read differently")
	case d.Language.IsCode() || fenced:
		d.Report.Add(report.RuleHiddenText, report.Block, at, "a direction override makes code read differently from how it runs")
	case isOverride:
		d.Report.Add(report.RuleHiddenText, report.Warn, at, "a direction override reorders the text shown")
	}
}

func isRightToLeft(r rune) bool { return unicode.In(r, unicode.Arabic, unicode.Hebrew) }

func (d *Document) checkPadding() {
	// No run that is long enough fits between two probes.
	for at := 0; at < len(d.Text); at += minBlankLines {
		if !ascii.IsSpace(d.Text[at]) {
			continue
		}
		start := len(strings.TrimRight(d.Text[:at], " \t\n"))
		at = ascii.Skip(d.Text, at, ascii.IsSpace)
		if at == len(d.Text) {
			return
		}
		switch run := d.Text[start:at]; {
		case strings.Count(run, "\n") > minBlankLines:
			d.Report.Add(report.RuleHiddenText, report.Warn, at, "many blank lines push text out of sight")
		// The cells of a table are padded to their widest.
		case len(run)-strings.LastIndexByte(run, '\n') > minPadding && d.Text[at] != '|':
			d.Report.Add(report.RuleHiddenText, report.Warn, at, "long padding pushes text out of sight")
		}
	}
}

// Undisguise returns text as a model reads it, on the same lines.
func Undisguise(text string) string {
	return strings.Map(func(r rune) rune {
		if isZeroWidth(r) || isDirectionControl(r) || r == 0xAD {
			return -1
		}
		return hosts.LatinTwin(r)
	}, norm.NFKC.String(withoutEscapes(text)))
}

// escapedLetter reads a letter written as \uXXXX or as an HTML entity.
func escapedLetter(text string) (r rune, size int) {
	digits, base := "", 16
	switch {
	case strings.HasPrefix(text, `\u`) && len(text) >= 6:
		digits, size = text[2:6], 6
	case strings.HasPrefix(text, "&#"):
		entity, _, _ := strings.Cut(text[:min(len(text), 10)], ";")
		digits, size = entity[2:], min(len(entity)+1, len(text))
		if !strings.HasPrefix(digits, "x") {
			base = 10
		}
	}
	code, err := strconv.ParseInt(strings.TrimPrefix(digits, "x"), base, 32)
	r = rune(code)
	if err != nil || (!unicode.IsLetter(r) && r < 0x3000) {
		return 0, 0
	}
	return r, size
}

func hasEscapedLetters(text string) bool {
	for _, opener := range [...]string{`\u`, "&#"} {
		for at := range ascii.Occurrences(text, opener) {
			if _, size := escapedLetter(text[at:]); size > 0 {
				return true
			}
		}
	}
	return false
}

func withoutEscapes(text string) string {
	var out strings.Builder
	for at := 0; at < len(text); at++ {
		if c := text[at]; c == '\\' || c == '&' {
			if r, size := escapedLetter(text[at:]); size > 0 {
				out.WriteRune(r)
				at += size - 1
				continue
			}
		}
		out.WriteByte(text[at])
	}
	return out.String()
}

// skipASCII returns the offset of the next byte outside ASCII.
func skipASCII(text string, at int) int {
	return ascii.Skip(text, at, func(c byte) bool { return c < utf8.RuneSelf })
}
