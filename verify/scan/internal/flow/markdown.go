package flow

import (
	"strings"

	"skillpkg/verify/scan/internal/ascii"
	"skillpkg/verify/scan/internal/hosts"
	"skillpkg/verify/scan/internal/language"
	"skillpkg/verify/scan/internal/report"
	"skillpkg/verify/scan/internal/text"
)

// checkMarkdown follows the code of a document from top to bottom, in one flow:
// one fence may save what the next one sends.
func (u *unit) checkMarkdown() {
	f := u.newFlow(inReference)
	if u.doc.IsFollowed() {
		f.setting = inMainFile
	}
	at := 0
	for _, fence := range u.doc.Fences {
		f.readLooseCommands(at, fence.Start)
		at = fence.End
		lang := language.Named(strings.Trim(fence.Label, "{}."))
		if fence.Label == "" {
			lang = guessLanguage(fence.Code)
		}
		switch {
		case fence.Label == "!" && u.doc.IsFollowed():
			u.runsUnasked(report.RuleLoadTime, "load", fence.Code, fence.Start)
		case !lang.IsCode():
			f.readLooseCommands(fence.Start, fence.End)
		case (f.setting == inMainFile && fence.Label != "") || mentionsSink(fence.Code):
			f.readFence(lang, fence)
		}
	}
	f.readLooseCommands(at, len(u.doc.Text))
}

func (f *flow) readFence(lang language.Language, fence text.Fence) {
	if fence.Label == "" && f.setting == inMainFile {
		// It may not be code at all, so its words are no capabilities.
		f.mayBeProse = true
		defer func() { f.mayBeProse = false }()
	}
	if lang == language.Shell {
		fence.Code = withoutPlaceholders(fence.Code)
	}
	if lang != language.Shell && lang != language.Batch {
		f.forgetVariables() // each sample is a program of its own
	}
	f.read(lang, fence.Code, fence.Start)
	f.directory, f.unpackedFrom, f.gathered = "", value{}, nil
}

// withoutPlaceholders turns <name> into a word, which a shell would take for redirections.
func withoutPlaceholders(code string) string {
	var out []byte
	for at := range ascii.Occurrences(code, "<") {
		end := ascii.Skip(code, at+1, func(c byte) bool { return ascii.IsWord(c) || c >= 0x80 || strings.IndexByte(" -", c) >= 0 })
		if ascii.ByteAt(code, end) == '>' && end > at+1 && code[at+1] != ' ' && code[end-1] != ' ' && ascii.ByteAt(code, at-1) != '<' {
			if out == nil {
				out = []byte(code)
			}
			copy(out[at:], strings.Repeat("_", end+1-at))
		}
	}
	if out == nil {
		return code
	}
	return string(out)
}

// checkEmbeddedScripts follows the script elements of a page.
func (u *unit) checkEmbeddedScripts() {
	lower := ascii.Lower(u.doc.Text)
	f := u.newFlow(inScript)
	for at := ascii.IndexFrom(lower, 0, "<script"); at < len(lower); {
		start := min(ascii.IndexFrom(lower, at, ">")+1, len(lower))
		end := ascii.IndexFrom(lower, start, "</script")
		f.at = at
		f.contact(hosts.FirstURL(u.doc.Text[at:start]))
		f.read(language.JavaScript, u.doc.Text[start:end], start)
		at = ascii.IndexFrom(lower, end, "<script")
	}
}
