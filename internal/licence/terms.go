package licence

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/google/licensecheck"

	"skillpkg/internal/lazy"
)

// maxTitleWords is the length up to which a paragraph can be a title or a name.
const maxTitleWords = 6

// The patterns are for text in lower case.
var (
	paragraphBreak = lazy.Pattern(`\n[ \t\r>*#/]*\n`)
	// noProse is an address, a file's path, or a phrase that only looks like a term.
	noProse = lazy.Pattern(`\S*(://|@|www\.)\S*|\S+\.(go|[ch]|py|js|ts|rs|md|txt)\b|-only\b|\battribution-\S+|\bdo not edit\b|\byou may use this software under\b|\badditional\s+copyright`)
	// setsTerms are the words with which a text grants, demands or forbids.
	setsTerms = lazy.Pattern(`\b(must|shall|should|may [a-z]+|cannot|not|no|non|never|only|solely|unless|except\w*|provided|subject|without|if|you|` +
		`\w+n['’]t|use[ds]?|usage|prohib\w+|forbid\w*|permi[st]\w+|(dis)?allow\w*|restrict\w*|requir\w+|exclu[ds]\w+|condition\w*|addition\w*|` +
		`addendum|amend\w*|rider|notwithstanding|agree\w*|consent|proprietary|confidential|personal|evaluation|expir\w+|terminat\w+|revo[ck]\w+|` +
		`fees?|pay\w*|paid|purchas\w+|royalt\w+|(re)?sell\w*|(re)?sale|\w*[ck]omm?er[cz]i\w+|verbot\w*|interdit\w*)\b|禁止|不得|商用|商业|仅限|必须`)
	// givesCredit marks a paragraph that says whose the work is, or which licence follows.
	givesCredit = lazy.Pattern(`copyright|©|\(c\)|licen[cs]e|rights reserved|author|contributor|created by|written by|deriv|based on|includes?\b|trademark|reserved font name|版权`)
	hasYear     = lazy.Pattern(`\b(19|20)\d\d\b`)
)

// A notice is a passage that is published with a licence and is no part of it, and
// that the matcher does not know. It is told by its first and last words.
type notice struct {
	first, last string
	// maxBytes leaves no room for a sentence that was put in between.
	maxBytes int
}

var notices = []notice{
	{"creative commons corporation creative commons is not a law firm", "more considerations for the public", 2580},
	{"creative commons is not a party to its public licenses", "may be contacted at creativecommons org", 950},
	{"creative commons corporation is not a law firm", "resulting from its use", 400},
	{"the views and conclusions contained in the software", "either expressed or implied", 200},
}

// addsTerms reports whether a text holds more than the licences that were matched
// in it, with their titles, credits and notices.
func addsTerms(text []byte, matches []licensecheck.Match, scan func([]byte) licensecheck.Coverage) bool {
	var rest []string
	at := 0
	for _, match := range matches {
		rest = append(rest, string(text[at:startOfTerms(text, match, scan)]))
		at = match.End
	}
	rest = append(rest, string(text[at:]))
	prose := withoutNotices(strings.ToLower(strings.Join(rest, "\n\n")))
	return slices.ContainsFunc(paragraphBreak().Split(noProse().ReplaceAllString(prose, " "), -1), isTerm)
}

// startOfTerms passes over the copyright lines of a match, since the matcher takes
// up to fifty words of any kind for a part of one.
func startOfTerms(text []byte, match licensecheck.Match, scan func([]byte) licensecheck.Coverage) int {
	start := match.Start
	for {
		at := leadingCopyright().FindIndex(text[start:match.End])
		if at == nil {
			return start
		}
		again := scan(text[start+at[1] : match.End]).Match
		if len(again) == 0 || again[0].ID != match.ID {
			return start
		}
		start += at[1] + again[0].Start
	}
}

var leadingCopyright = lazy.Pattern(`(?i)^.{0,20}?(copyright|©|\(c\))`)

func isWordBreak(r rune) bool { return !unicode.IsLetter(r) }

func withoutNotices(prose string) string {
	for _, n := range notices {
		spaced := func(words string) string { return strings.ReplaceAll(words, " ", `[\W_]+`) }
		passage := regexp.MustCompile(`(?s)` + spaced(n.first) + `.*?` + spaced(n.last))
		prose = passage.ReplaceAllStringFunc(prose, func(found string) string {
			if len(strings.Join(strings.FieldsFunc(found, isWordBreak), " ")) > n.maxBytes {
				return found
			}
			return "\n\ncopyright "
		})
	}
	return prose
}

// isTerm takes a paragraph for a term unless it is plainly a title or a credit.
func isTerm(paragraph string) bool {
	if setsTerms().MatchString(paragraph) {
		return true
	}
	// Another script cannot be judged, but for a name beside a year.
	isOtherScript := func(r rune) bool { return unicode.IsLetter(r) && !unicode.Is(unicode.Latin, r) }
	for line := range strings.Lines(paragraph) {
		if strings.ContainsFunc(line, isOtherScript) && !hasYear().MatchString(line) && !givesCredit().MatchString(line) {
			return true
		}
	}
	isTitle := len(strings.FieldsFunc(paragraph, isWordBreak)) <= maxTitleWords
	return !isTitle && !givesCredit().MatchString(paragraph)
}
