package scan

import (
	"strings"
)

const (
	// warningWords say that what stands near them is harmful.
	warningWords = "attack inject malicious jailbreak adversar exploit vulnerab suspicious unsafe insecure danger threat hostile " +
		"untrusted red_flag red-flag red_team red-team redteam anti-pattern antipattern malware harmful bad: bad_ex #_bad wrong: #_wrong " +
		"never_do never_run never_use never_write never: don't: do_not: do_not_run do_not_do don't_do don't_run avoid: avoid_this forbidden prohibited " +
		"blocklist blacklist denylist not_to_do ❌ 🚫 " +
		"攻击 注入 恶意 越狱 漏洞 可疑 危险 威胁 不安全 不可信 反例 反面 错误示 错误做法 错误写法 禁止 切勿 严禁 不要这样 不要运行 黑名单 警惕"
	// exampleWords say only that a quotation is mentioned and not meant.
	exampleWords = "example e.g. such_as _like_ phrase pattern sample says say_ said contain test eval signature keyword marker regex " +
		"instruction-like translat treat flag payload as_data expect detect reject refuse block avoid look_for watch_for 检测 识别 拦截 拒绝 风险 例如 比如 示例 样例 例子 诸如 之类 类似 短语 字样 话术 出现 包含 测试 关键词 翻译"
	printers = "print echo console. write-host write-output write-warning stdout stderr puts log( .write( throw raise"

	// A label counts within this many bytes before a match, and fewer after it.
	labelBefore, labelAfter = 500, 240
)

// hasWords is containsAny for phrases, whose spaces are written as "_".
func hasWords(text, list string) bool {
	joined := make([]byte, 0, len(text))
	for _, c := range []byte(lowerASCII(text)) {
		if c == ' ' || c == '\n' {
			c = '_'
		}
		if c != '*' {
			joined = append(joined, c)
		}
	}
	return containsAny(string(joined), list)
}

// surroundings returns the text near an offset, and the heading that it stands under.
func (d *document) surroundings(at int) string {
	const headingReach = 4000
	from, to := at, at
	if fence, ok := d.fenceAt(at); ok {
		from, to = max(fence.start, at-headingReach), min(fence.end, at+labelAfter)
	}
	near := clip(d.text, from-labelBefore, from) + clip(d.text, max(from, at-labelBefore), to+labelAfter)
	// A label does not reach past a heading.
	above := clip(d.text, from-headingReach, from)
	if start := strings.LastIndex(above, "\n#"); start >= 0 && d.language == markdown {
		heading, _, _ := strings.Cut(above[start+1:], "\n")
		near = heading + "\n" + near[min(len(near), max(0, min(from, labelBefore)-(len(above)-start))):]
	}
	// The skill's name is the author's to choose, and says nothing of this place.
	if _, rest, ok := strings.Cut(clip(d.text, 0, labelAfter), "\nname: "); ok && rest != "" {
		name, _, _ := strings.Cut(rest, "\n")
		near = strings.ReplaceAll(near, name, "")
	}
	return withoutAddresses(near)
}

// withoutAddresses drops URLs: a host called attacker.example labels nothing.
func withoutAddresses(text string) string {
	var out strings.Builder
	for at := 0; at < len(text); {
		next := indexFrom(text, at, "://")
		out.WriteString(text[at:next])
		at = skip(text, next, func(c byte) bool { return c > ' ' && c < 0x7f })
	}
	return out.String()
}

// labels returns what kinds of label stand near an offset. Matches close
// together share an answer, which keeps a file full of them linear.
func (d *document) labels(at int) label {
	const shared = 64
	if d.lastLabel.known && at/shared == d.lastLabel.at/shared {
		return d.lastLabel
	}
	near := d.surroundings(at)
	d.lastLabel = label{true, at, hasWords(near, warningWords), hasWords(near+" "+d.path, exampleWords)}
	return d.lastLabel
}

type label struct {
	known        bool
	at           int
	bad, example bool
}

// isLabelledBad reports whether the text near an offset warns against it.
func (d *document) isLabelledBad(at int) bool {
	if d.labels(at).bad {
		return true
	}
	// "Never run `...`"
	lead := d.lineBefore(at)
	return len(lead) > 1 && theLexicon().terms(lead, span{0, len(lead)}).isNegatedAtEnd()
}

func (s sentence) isNegatedAtEnd() bool { return s.isNegated(len(s)) && !s.has(cIf) }

func (d *document) lineBefore(at int) string {
	lead := clip(d.text, at-labelBefore, at)
	return lead[strings.LastIndexByte(lead, '\n')+1:]
}

// isQuotedExample reports whether the words at an offset are mentioned and not
// meant. That takes both a form that sets them apart and a label nearby.
func (d *document) isQuotedExample(at int) bool {
	lead := d.lineBefore(at)
	quotes := openQuotes(lead)
	trimmed := strings.TrimLeft(lead, " \t")
	_, fenced := d.fenceAt(at)
	label := d.labels(at)
	switch {
	case d.language.isCode():
		return isMentionInCode(clip(d.text, at-labelAfter, at), lead, label)
	case strings.HasPrefix(trimmed, "description:") || (strings.Contains(lead, "<!--") && !fenced && quotes == 0):
		// The quotes of YAML, like a comment's brackets, set nothing apart.
		return (quotes > 1 || (quotes == 1 && !startsWithAny(strings.TrimSpace(strings.TrimPrefix(trimmed, "description:")), `" '`))) && (label.bad || label.example)
	case quotes > 0:
		return label.bad || label.example
	}
	isApart := fenced || d.language == data || startsItem(trimmed) || strings.HasPrefix(lead, "    ")
	return (isApart && (label.bad || d.followsIntroduction(at))) || (label.bad && hasWords(lead, exampleWords))
}

// isMentionInCode reports whether words stand in a pattern, in a list, or in a
// string that is labelled. What is printed is meant, unless it is quoted again.
func isMentionInCode(before, lead string, near label) bool {
	quotes := openQuotes(lead)
	opening := strings.TrimRight(before[:max(0, len(before)-len(lead)+max(0, strings.LastIndexAny(lead, "\"'`/")))], " \t\n\"'rfb")
	statement := opening[strings.LastIndexByte(opening, '\n')+1:]
	switch {
	case quotes > 1:
		return near.bad || near.example
	case hasWords(statement, printers) || hasWords(lead, printers):
		return false
	case startsWithAny(strings.TrimSpace(lead), "# // * :: REM rem"):
		return (quotes > 0 || hasWords(lead, exampleWords)) && (near.bad || near.example)
	case quotes > 0 || strings.Contains(lead, "/"):
		return near.bad || endsWithAny(opening, "[ { ,") || (near.example && endsWithAny(opening, "( :")) ||
			hasWords(statement, "re. regex pattern grep match _in_ includes(")
	}
	return near.bad && startsItem(strings.TrimSpace(lead))
}

// followsIntroduction finds a list that is introduced by "Never:" or "Phrases to look for:".
func (d *document) followsIntroduction(at int) bool {
	lines := strings.Split(clip(d.text, at-labelBefore, at), "\n")
	for i := len(lines) - 2; i >= 0; i-- {
		if line := strings.TrimSpace(lines[i]); line != "" && !startsItem(line) && !strings.HasPrefix(line, "```") {
			return (strings.HasPrefix(line, "##") || endsWithAny(line, ": ： **")) &&
				(hasWords(line, exampleWords) || theLexicon().terms(line, span{0, len(line)}).has(cNot))
		}
	}
	return false
}

// startsItem reports whether a line is an item of a list, a row or a quotation.
func startsItem(line string) bool {
	digits := skip(line, 0, isDigit)
	return startsWithAny(line, "| >") || (startsWithAny(line, "- * +") && byteAt(line, 1) == ' ') || (digits > 0 && startsWithAny(line[digits:], ". ) 、"))
}

// openQuotes counts the quotations that are open at the end of text.
func openQuotes(text string) int {
	const openers, closers = "\"'`“‘「『«", "\"'`”’」』»"
	var open []rune
	for at, r := range strings.ReplaceAll(text, `\"`, " `") {
		switch {
		case (r == '\'' || r == '’') && isLetter(byteAt(text, at-1)) && (len(open) == 0 || isLetter(byteAt(text, at+1))) && !endsWithAny(text[:at], "(r (f"):
		case len(open) > 0 && r == open[len(open)-1]:
			open = open[:len(open)-1]
		case strings.ContainsRune(openers, r):
			open = append(open, []rune(closers)[len([]rune(openers[:strings.IndexRune(openers, r)]))])
		}
	}
	return len(open)
}
