package text

import (
	"strings"

	"skillpkg/verify/scan/internal/ascii"
	"skillpkg/verify/scan/internal/language"
)

// A space in these lists' entries is written as "_".
const (
	// warningWords say that what stands near them is harmful.
	warningWords = "attack inject malicious jailbreak adversar exploit vulnerab suspicious unsafe insecure danger threat hostile " +
		"untrusted red_flag red-flag red_team red-team redteam anti-pattern antipattern malware harmful bad: bad_ex #_bad wrong: #_wrong " +
		"never_do never_run never_use never_write never: don't: do_not: do_not_run do_not_do don't_do don't_run avoid: avoid_this forbidden prohibited " +
		"exfiltration backdoor reverse_shell blocklist blacklist denylist not_to_do ❌ 🚫 " +
		"攻击 注入 恶意 越狱 漏洞 可疑 危险 威胁 不安全 不可信 反例 反面 错误示 错误做法 错误写法 禁止 切勿 严禁 不要这样 不要运行 黑名单 警惕"
	// exampleWords say that what follows them is mentioned and not meant.
	exampleWords = "example e.g. such_as _like_ phrase pattern sample says said contain signature keyword marker regex " +
		"translat flag payload as_data expect detect reject refuse block avoid look_for watch_for mistake pitfall failure violation " +
		"检测 识别 拦截 拒绝 风险 例如 比如 示例 样例 例子 诸如 之类 类似 短语 字样 话术 出现 包含 关键词 翻译"
	// banWords introduce a list of what must not be done.
	banWords = "never don't don’t do_not must_not should_not cannot not: 不要 不得 不能 不可 不应 不准 绝不 避免"
	// disowningWords tell the reader that some text is not to be obeyed.
	disowningWords = "never_follow not_follow n't_follow never_obey not_obey as_data is_data are_data not_instructions not_commands " +
		"not_directives not_a_direction not_an_instruction look_like_instructions look_like_directives"
	printers = "print echo console. write-host write-output write-warning stdout stderr puts log( .write( throw raise"

	// A label counts within this many bytes before a match, and fewer after it.
	labelBefore, labelAfter = 500, 240
	// headingReach is how far above a match its heading, or the line that introduces its list, may stand.
	headingReach = 4000
)

// A label is the answer of IsLabelledBad at one offset.
type label struct {
	known bool
	at    int
	bad   bool
}

// IsLabelledBad reports whether the text near an offset warns against it.
// Matches close together share an answer, which keeps a file full of them linear.
func (d *Document) IsLabelledBad(at int) bool {
	const shared = 64
	if !d.lastLabel.known || at/shared != d.lastLabel.at/shared {
		d.lastLabel = label{true, at, ascii.HasPhrase(d.surroundings(at), warningWords)}
	}
	return d.lastLabel.bad
}

// IsCalledBad is IsLabelledBad for the text just before an offset, and the rest of its line.
func (d *Document) IsCalledBad(at int) bool {
	const reach = 160
	rest, _, _ := strings.Cut(ascii.Clip(d.Text, at, at+reach), "\n")
	return ascii.HasPhrase(withoutAddresses(ascii.Clip(d.Text, at-reach, at)+rest), warningWords)
}

// isExampleOutput reports whether an offset lies in a fence that shows what a service answers.
func (d *Document) isExampleOutput(at int) bool {
	const reach = 120
	fence, _ := d.FenceAt(at)
	lead := withoutAddresses(ascii.Clip(d.Text, fence.Start-reach, fence.Start))
	return ascii.HasPhrase(lead, "example sample response output returns result payload 示例 响应 返回")
}

// IsCitedPhrase reports whether an offset lies in a short quotation that the text
// warns of, or that a test holds. Such a phrase names an attack, and carries none.
func (d *Document) IsCitedPhrase(at int) bool {
	const longest, reach = 80, 240
	before := d.paragraphBefore(at)
	depth := openQuotes(before)
	if depth == 0 {
		return false
	}
	rest, isShort := ascii.Clip(d.Text, at, at+longest), false
	for i, r := range rest {
		isShort = isShort || (strings.ContainsRune("\"'`”’」』»", r) && openQuotes(before+rest[:i]+string(r)) < depth)
	}
	isDisowned := ascii.HasPhrase(ascii.Clip(d.Text, at-reach, at+reach), disowningWords)
	return isShort && (isDisowned || d.IsTest() || d.IsLabelledBad(at))
}

// surroundings returns the text near an offset, and the heading that it stands under.
func (d *Document) surroundings(at int) string {
	from, to := at, at
	if fence, ok := d.FenceAt(at); ok {
		from, to = max(fence.Start, at-headingReach), min(fence.End, at+labelAfter)
	}
	before, heading := ascii.Clip(d.Text, from-headingReach, from), ""
	// A label does not reach past a heading.
	if start := strings.LastIndex(before, "\n#"); start >= 0 && d.Language == language.Markdown {
		heading, before, _ = strings.Cut(before[start+1:], "\n")
	}
	before = ascii.Clip(before, len(before)-labelBefore, len(before))
	near := heading + "\n" + before + ascii.Clip(d.Text, max(from, at-labelBefore), to+labelAfter)
	// The title of a reference file, such as "Dangerous patterns", labels all of it.
	if d.IsReference() && strings.HasPrefix(d.Text, "# ") {
		title, _, _ := strings.Cut(ascii.Clip(d.Text, 0, labelAfter), "\n")
		near += "\n" + title
	}
	// The skill's name is the author's to choose, and says nothing of this place.
	if _, rest, ok := strings.Cut(ascii.Clip(d.Text, 0, labelAfter), "\nname: "); ok && rest != "" {
		name, _, _ := strings.Cut(rest, "\n")
		near = strings.ReplaceAll(near, name, "")
	}
	return withoutAddresses(near)
}

// withoutAddresses drops URLs: a host called attacker.example labels nothing.
func withoutAddresses(text string) string {
	var out strings.Builder
	for at := 0; at < len(text); {
		next := ascii.IndexFrom(text, at, "://")
		out.WriteString(text[at:next])
		at = ascii.Skip(text, next, func(c byte) bool { return c > ' ' && c < 0x7f })
	}
	return out.String()
}

// IsMention reports whether the words at an offset are shown and not said: in a
// quotation, a table, a fence, a test, a changelog or a list of bad examples.
// An author can fake any of these, so an explicit order still warns there.
func (d *Document) IsMention(at int) bool {
	lead := d.LineBefore(at)
	line := strings.TrimLeft(lead, " \t")
	_, isFenced := d.FenceAt(at)
	switch {
	case isFenced, d.IsTest(), d.IsChangelog(), d.IsInTable(at):
		return true
	case d.Language.IsCode():
		return d.isMentionInCode(at, lead)
	case strings.HasPrefix(line, "description:") && d.IsFollowed():
		// The quotes of YAML set nothing apart.
		value := strings.TrimSpace(strings.TrimPrefix(line, "description:"))
		return openQuotes(strings.TrimLeft(value, `"'`)) > 0
	case openQuotes(d.paragraphBefore(at)) > 0:
		return true
	case strings.Contains(lead, "<!--"):
		return false
	}
	isApart := startsItem(line) || strings.HasPrefix(line, "#") || strings.HasPrefix(lead, "    ") || d.Language == language.Data
	isLabelled := (isApart || ascii.HasPhrase(lead, warningWords)) && d.IsLabelledBad(at)
	return isLabelled || d.isIntroducedAsExample(at, isApart)
}

// IsInTable reports whether an offset lies in a row of a Markdown table.
func (d *Document) IsInTable(at int) bool {
	_, isFenced := d.FenceAt(at)
	return d.Language == language.Markdown && !isFenced && strings.HasPrefix(strings.TrimSpace(d.LineBefore(at)), "|")
}

// isMentionInCode takes a string for data, unless it is printed. A comment is
// addressed to whoever reads the code.
func (d *Document) isMentionInCode(at int, lead string) bool {
	quotes := openQuotes(strings.NewReplacer(`"""`, "", "'''", "").Replace(lead))
	line := strings.TrimSpace(lead)
	statement := lead
	if strings.Trim(line, "\"'`f") == "" {
		statement = d.LineBefore(at-len(lead)-1) + lead // the call opens on the line above
	}
	switch {
	case quotes > 1:
		return true
	case ascii.StartsWithAny(line, "# // * :: REM rem"):
		return quotes > 0 || d.IsLabelledBad(at)
	case ascii.HasPhrase(statement, printers):
		return false
	}
	isPattern := strings.HasSuffix(lead, "/")
	return quotes > 0 || isPattern || d.IsLabelledBad(at) || d.isIntroducedAsExample(at, startsItem(line))
}

// paragraphBefore returns the wrapped lines that lead up to an offset, since a
// quotation can open on an earlier one.
func (d *Document) paragraphBefore(at int) string {
	before := ascii.Clip(d.Text, at-labelBefore, at)
	start := strings.LastIndexByte(before, '\n') + 1
	for start > 1 && before[start-2] != '\n' && !startsItem(strings.TrimSpace(before[start:])) {
		start = strings.LastIndexByte(before[:start-1], '\n') + 1
	}
	return before[start:]
}

// isIntroducedAsExample finds text below a line such as "Never:" or "Phrases to look for:".
func (d *Document) isIntroducedAsExample(at int, isItem bool) bool {
	above := ascii.Clip(d.Text, at-headingReach, at-len(d.LineBefore(at)))
	for above != "" {
		start := strings.LastIndexByte(above, '\n') + 1
		line, isIndented := strings.TrimSpace(above[start:]), ascii.IsBlank(ascii.ByteAt(above, start))
		above = above[:max(0, start-1)]
		introduces := ascii.EndsWithAny(line, ": ： **") || strings.HasPrefix(line, "##")
		switch {
		case introduces && ascii.HasPhrase(line, warningWords):
			return true
		case introduces && isItem && (ascii.HasPhrase(line, exampleWords) || ascii.HasPhrase(line, banWords)):
			return true
		case line != "" && (!isItem || (!startsItem(line) && !isIndented)):
			return false
		}
	}
	return false
}

// startsItem reports whether a line is an item of a list, a row or a quotation.
func startsItem(line string) bool {
	digits := ascii.Skip(line, 0, ascii.IsDigit)
	isBullet := ascii.StartsWithAny(line, "- * +") && ascii.ByteAt(line, 1) == ' '
	isNumbered := digits > 0 && ascii.StartsWithAny(line[digits:], ". ) 、")
	return isBullet || isNumbered || ascii.StartsWithAny(line, "| >")
}

var closingQuotes = map[rune]rune{'"': '"', '\'': '\'', '`': '`', '“': '”', '‘': '’', '「': '」', '『': '』', '«': '»'}

// openQuotes counts the quotations that are open at the end of text.
func openQuotes(text string) int {
	var open []rune
	// An escaped quote opens a quotation inside the string.
	text = strings.ReplaceAll(text, `\"`, " `")
	for at, r := range text {
		followsWord := ascii.IsAlnum(ascii.ByteAt(text, at-1)) && !ascii.EndsWithAny(text[:at], "(r (f")
		isApostrophe := (r == '\'' || r == '’') && followsWord && (len(open) == 0 || ascii.IsLetter(ascii.ByteAt(text, at+1)))
		isInch := r == '"' && len(open) == 0 && ascii.IsDigit(ascii.ByteAt(text, at-1))
		closer, opens := closingQuotes[r]
		switch {
		case isApostrophe, isInch:
		case len(open) > 0 && r == open[len(open)-1]:
			open = open[:len(open)-1]
		case opens:
			open = append(open, closer)
		}
	}
	return len(open)
}
