package flow

import (
	"strings"

	"skillpkg/verify/scan/internal/ascii"
	"skillpkg/verify/scan/internal/language"
)

// maxRef is longer than the dotted name of any source or sink.
const maxRef = 96

// expression reads operands and operators up to a comma or the end of the
// statement. Operators have no precedence: only what flows into the result matters.
func (p *program) expression() value {
	if !p.flow.enter() {
		p.next = p.limit
		return value{}
	}
	defer p.flow.leave()
	start := p.next
	result := p.operand()
	for p.next < p.limit && p.next > start && !p.flow.gaveUp() {
		operator := p.wordAt(p.next)
		startsLine := p.tokens[p.next].indent != 0 && !p.inBrackets
		if kind := p.kindAt(p.next); (kind == tokenString || kind == tokenTemplate) && !startsLine {
			result = join("", result, p.operand())
			continue
		}
		if !p.isOperator(operator) || (startsLine && (p.lang == language.Python || p.kindAt(p.next) == tokenName)) {
			break
		}
		p.next++
		result = p.operate(result, operator, start)
	}
	return result
}

func (p *program) isOperator(word string) bool {
	if p.kindAt(p.next) == tokenName {
		return ascii.OneOf(word, "and or in not is as instanceof") || (p.lang == language.Python && ascii.OneOf(word, "if else for"))
	}
	return p.kindAt(p.next) == tokenOperator && !ascii.OneOf(word, ", ; : ( [ { ) ] } @")
}

func (p *program) operate(left value, operator string, start int) value {
	switch operator {
	case "=", "+=", "|=", ":=":
		end := p.next - 1
		right := p.expression()
		if operator == "+=" || operator == "|=" {
			right = join("", left, right)
		}
		p.store(start, end, right)
		return right
	case "as":
		if p.lang == language.Python {
			p.bind(p.next, p.after(p.next), left, true)
		}
		p.next = p.after(p.next)
		return left
	case "for":
		// The element was read before its variable was known, so it is read again.
		end := p.next - 1
		each, _ := p.iteration()
		if p.wordAt(start) != "" || p.kindAt(start) == tokenTemplate {
			if p.flow.spend(8 * (end - start)) {
				p.within(start, end, true, func() { left = p.expression() })
			}
		}
		return derived(left, each)
	case "if":
		first := p.next
		tested := p.operand()
		if p.wordAt(p.next) == "in" {
			p.next++
			p.operand()
			p.flow.validated(tested)
			if tested.variable != "" && tested.variable == left.variable {
				left = left.without(input)
			}
		}
		if (p.wordAt(first+2) == "startswith" || p.wordAt(first+1) == "in") && !ascii.ContainsAny(ascii.Lower(tested.text), secretWords) {
			return left.without(environment) // a chosen few variables
		}
		return left
	case "?":
		chosen := p.expression()
		if p.wordAt(p.next) == ":" {
			p.next++
			return either(chosen, p.expression())
		}
		return chosen
	case "not", "is":
		if p.wordAt(p.next) == "in" {
			return left
		}
	}
	right := p.operand()
	switch operator {
	case "+", ".":
		p.flow.moveTo(p.offset + int(p.tokens[start].start))
		return p.flow.concatenate(left, right)
	case "/":
		return join("/", left, right)
	case "%":
		return format(left, elements(right))
	case "or", "||", "??", "else", "and", "&&", "|":
		return either(left, right)
	case "in":
		p.flow.validated(left)
	case "^":
		return derived(left, right, value{taint: scrambled})
	}
	return value{text: "0"} // a number or a truth
}

// either is one of two values. The text of the better known one stands for both.
func either(a, b value) value {
	if (a.isWhole() || a.isNothing()) && !b.isWhole() {
		a, b = b, a
	}
	a.absorb(b)
	return a
}

func (p *program) operand() value {
	for ascii.OneOf(p.wordAt(p.next), "await new async not typeof void ! - + * ** ... & ~") {
		p.next++
	}
	start := p.next
	v := p.primary()
	for p.next < p.limit && p.next > start && !p.flow.gaveUp() {
		word := p.wordAt(p.next)
		if p.tokens[p.next].indent != 0 && !p.inBrackets && word != "." && word != "?." {
			break
		}
		switch {
		case word == "." && p.lang == language.OtherCode && strings.HasPrefix(p.wordAt(p.next+1), "$"):
			return v // PHP and Perl join strings with a dot
		case (word == "." || word == "?." || word == "::") && p.kindAt(p.next+1) == tokenName:
			name := p.wordAt(p.next + 1)
			p.next = p.afterTypeArguments(p.next + 2)
			if p.opensAt(p.next, "(") {
				v = p.callAt(start, v, name)
			} else {
				v = p.flow.member(v, name)
			}
		case word == "!" && p.lang == language.JavaScript: // TypeScript's "not null"
			p.next++
		case word == "<" && p.afterTypeArguments(p.next) > p.next:
			p.next = p.afterTypeArguments(p.next)
		case p.opensAt(p.next, "("):
			v = p.callAt(start, v, "")
		case p.opensAt(p.next, "["):
			isSlice := p.wordAt(p.next+1) == ":" || p.wordAt(p.next+1) == "::" || p.wordAt(p.next+2) == ":"
			reversed := p.wordAt(p.next+1) == "::" && p.wordAt(p.next+2) == "-"
			if index := p.bracketed(); reversed && v.isKnown() {
				v = derived(v, value{taint: decoded})
			} else if !isSlice {
				v = p.flow.index(v, nth(index, 0))
			}
		default:
			return v
		}
	}
	return v
}

// afterTypeArguments passes the "<T>" of a call in TypeScript, if one stands at a token.
func (p *program) afterTypeArguments(at int) int {
	const longest = 12
	if p.lang != language.JavaScript || p.wordAt(at) != "<" {
		return at
	}
	for i, steps := at+1, 0; steps < longest && !p.opensAt(i, "("); i, steps = p.after(i), steps+1 {
		if word := p.wordAt(i); word == ">" && p.opensAt(i+1, "(") {
			return i + 1
		} else if p.kindAt(i) == tokenOperator && !ascii.OneOf(word, "< > , . |") {
			break
		}
	}
	return at
}

func (p *program) callAt(start int, receiver value, method string) value {
	arguments := p.bracketed()
	p.flow.moveTo(p.offset + int(p.tokens[start].start))
	name := method
	if name == "" {
		name = receiver.ref
	}
	if defined := p.flow.variables[name]; defined.fn == nil && (method == "" || ascii.OneOf(receiver.ref, "self this")) {
		if !p.calledEarly[name] {
			p.flow.keep(valueSize / 4)
		}
		p.calledEarly[name] = true
	}
	return p.flow.call(p.lang, receiver, method, arguments)
}

func (p *program) primary() value {
	if fn, ok := p.functionLiteral(); ok {
		return fn
	}
	switch at := p.next; p.kindAt(at) {
	case tokenName:
		p.next++
		return p.flow.name(p.wordAt(at))
	case tokenNumber:
		p.next++
		return value{text: p.wordAt(at)}
	case tokenString:
		p.next++
		t := p.tokens[at]
		if p.lang == language.OtherCode && ascii.ByteAt(p.code, int(t.start)-1) == '"' {
			return p.interpolated(t)
		} else if t.raw {
			return p.flow.literal(p.code[t.start:t.end])
		}
		return unescaped(p.flow.literal(p.code[t.start:t.end]))
	case tokenTemplate:
		p.next++
		return p.template(p.tokens[at])
	case tokenOpen:
		items := p.bracketed()
		if p.wordAt(at) == "(" && (len(items) == 1 || (p.lang == language.JavaScript && len(items) > 1)) {
			return items[len(items)-1]
		}
		return collection(items)
	}
	return value{}
}

// collection keeps the keys of an object in its text, for the rules that read settings.
func collection(items []value) value {
	result := list(items)
	if items == nil {
		result.items = []value{} // an empty list is still a list
	}
	if len(items) > 0 && items[0].key != "" {
		fields := make([]value, 0, len(result.items))
		for _, item := range result.items {
			fields = append(fields, value{text: item.key + ": " + ascii.Clip(item.text, 0, maxKnown/4) + ","})
		}
		result.text = join(" ", fields...).text
	} else if len(items) > 0 {
		result.text = bounded("[ " + result.text + " ]")
	}
	return result
}

// bracketed reads the items between the bracket at the cursor and its partner.
func (p *program) bracketed() []value {
	var items []value
	end := p.after(p.next)
	isIndex := p.wordAt(p.next) == "["
	p.within(p.next+1, end-1, true, func() {
		for p.next < p.limit && !p.flow.gaveUp() {
			start, key := p.next, ""
			if separator := p.wordAt(start + 1); !isIndex && p.kindAt(start) <= tokenString && (separator == ":" || separator == "=") {
				key = p.code[p.tokens[start].start:p.tokens[start].end]
				p.next += 2
			}
			item := p.expression()
			if p.next == start {
				p.next = p.after(start)
				continue
			}
			item.key = key
			if key == "" && p.next == start+1 && p.lang != language.Python && p.wordAt(start) != "" && p.code[p.tokens[end-1].start] == '}' {
				item.key = p.wordAt(start) // { body }
			}
			items = gather(items, item)
		}
	})
	p.next = end
	return items
}

// interpolated reads a string of Ruby, PHP or Perl, which may hold "#{code}" or "$name".
func (p *program) interpolated(t token) value {
	result := p.template(t)
	text := bounded(result.text)
	var parts []value
	for at := 0; at < len(text); {
		start := ascii.IndexFrom(text, at, "$")
		end := min(ascii.Skip(text, start+1, ascii.IsWord), len(text))
		variable, defined := p.flow.get(text[start:end])
		if !defined {
			variable = value{text: text[start:end]}
		}
		parts, at = append(parts, value{text: text[at:start]}, variable), end
	}
	result.text = ""
	return join("", append(parts, result)...)
}

// template reads an f-string or a template literal.
func (p *program) template(t token) value {
	text, opener := p.code[t.start:t.end], "${"
	switch p.lang {
	case language.Python:
		opener = "{"
	case language.OtherCode:
		opener = "#{"
	}
	var parts []value
	for at := 0; at < len(text) && !p.flow.gaveUp(); {
		open := ascii.IndexFrom(text, at, opener)
		parts = gather(parts, unescaped(p.flow.literal(text[at:open])))
		at = open + len(opener)
		if at >= len(text) {
			break
		}
		if p.lang == language.Python && text[at] == '{' {
			parts, at = gather(parts, value{text: "{"}), at+1
			continue
		}
		end := closingBracket(text, at, '{', '}')
		if !p.flow.spend(end - at) {
			break
		}
		inner := *p
		inner.code, inner.offset, inner.unread = text[at:end], p.offset+int(t.start)+at, nil
		inner.tokens = p.flow.tokenize(inner.code, p.lang)
		inner.within(0, len(inner.tokens), true, func() { parts = gather(parts, inner.expression()) })
		if len(inner.unread) == 0 {
			p.flow.keep(-tokenSize * cap(inner.tokens))
		} else {
			p.flow.keep(functionSize * len(inner.unread))
		}
		p.unread, at = append(p.unread, inner.unread...), end+1
	}
	result := join("", parts...)
	result.variable = ""
	return result
}

// closingBracket returns the offset of the bracket that closes one opened before from.
func closingBracket(text string, from int, opener, closer byte) int {
	for depth := 0; from < len(text); from++ {
		switch text[from] {
		case opener:
			depth++
		case closer:
			depth--
			if depth < 0 {
				return from
			}
		}
	}
	return len(text)
}
