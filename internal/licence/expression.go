package licence

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/github/go-spdx/v2/spdxexp/spdxlicenses"

	"skillpkg/internal/lazy"
	"skillpkg/internal/nearest"
)

// maxExpressionBytes is far above any real expression, and bounds the nesting.
const maxExpressionBytes = 1000

// An expression is one licence, or several that are joined by one operator.
//
// Only the lists of ids come from the library. Its evaluator multiplies out
// the alternatives, so a stranger's expression could take it hours.
type expression struct {
	// id may end in "+", and exception follows WITH.
	id, exception string
	operator      string
	parts         []expression
}

// spelling makes one key of the ways in which people write an id: in any case,
// and with spaces for its hyphens.
func spelling(id string) string { return strings.ToLower(strings.Join(strings.Fields(id), "-")) }

func bySpelling(lists ...[]string) map[string]string {
	ids := map[string]string{}
	for _, id := range slices.Concat(lists...) {
		ids[spelling(id)] = id
	}
	return ids
}

var (
	licenceIDs   = sync.OnceValue(func() map[string]string { return bySpelling(spdxlicenses.GetLicenses(), spdxlicenses.GetDeprecated()) })
	exceptionIDs = sync.OnceValue(func() map[string]string { return bySpelling(spdxlicenses.GetExceptions()) })
	// These are how SPDX lets anyone name a licence or an exception that is not in its lists.
	ownID        = lazy.Pattern(`^(DocumentRef-[A-Za-z0-9.-]+:)?LicenseRef-[A-Za-z0-9.-]+$`)
	ownException = lazy.Pattern(`^(DocumentRef-[A-Za-z0-9.-]+:)?AdditionRef-[A-Za-z0-9.-]+$`)
)

func lookUp(text string) (id string, known bool) {
	if ownID().MatchString(text) {
		return text, true
	}
	base, orLater := strings.CutSuffix(text, "+")
	id, known = licenceIDs()[spelling(base)]
	if orLater {
		id += "+"
	}
	return id, known
}

// A parser reads SPDX's grammar, in which AND binds more tightly than OR.
type parser struct{ tokens []string }

func parse(text string) (expression, bool) {
	if len(text) > maxExpressionBytes {
		return expression{}, false
	}
	p := &parser{strings.Fields(strings.NewReplacer("(", " ( ", ")", " ) ").Replace(text))}
	parsed, ok := p.alternatives()
	return parsed, ok && len(p.tokens) == 0
}

func (p *parser) take(token string) bool {
	next := len(p.tokens) > 0 && strings.EqualFold(p.tokens[0], token)
	if next {
		p.tokens = p.tokens[1:]
	}
	return next
}

func (p *parser) alternatives() (expression, bool) {
	return p.joined("OR", func() (expression, bool) { return p.joined("AND", p.term) })
}

func (p *parser) joined(operator string, part func() (expression, bool)) (expression, bool) {
	whole := expression{operator: operator}
	for more := true; more; more = p.take(operator) {
		next, ok := part()
		if !ok {
			return expression{}, false
		}
		whole.parts = append(whole.parts, next)
	}
	if len(whole.parts) == 1 {
		return whole.parts[0], true
	}
	return whole, true
}

func (p *parser) term() (expression, bool) {
	if p.take("(") {
		inner, ok := p.alternatives()
		return inner, ok && p.take(")")
	}
	words := p.words()
	id, known := lookUp(words)
	if !known {
		id, known = lookUpTitle(words)
	}
	if !known || !p.take("WITH") {
		return expression{id: id}, known
	}
	words = p.words()
	if ownException().MatchString(words) {
		return expression{id: id, exception: words}, true
	}
	exception, known := exceptionIDs()[spelling(words)]
	return expression{id: id, exception: exception}, known
}

// words takes everything up to the next operator or bracket.
func (p *parser) words() string {
	end := slices.IndexFunc(p.tokens, func(token string) bool {
		return slices.Contains([]string{"AND", "OR", "WITH", "(", ")"}, strings.ToUpper(token))
	})
	if end < 0 {
		end = len(p.tokens)
	}
	words := strings.Join(p.tokens[:end], " ")
	p.tokens = p.tokens[end:]
	return words
}

// lookUpTitle reads an id that is written out, as in "The MIT License" and
// "Apache License, Version 2.0". It guesses nothing: "BSD" and "GPL" stay unknown.
func lookUpTitle(title string) (id string, known bool) {
	words := strings.Fields(strings.ToLower(strings.ReplaceAll(title, ",", " ")))
	words = slices.DeleteFunc(words, func(word string) bool {
		return slices.Contains([]string{"the", "license", "licence", "version"}, word)
	})
	id, known = licenceIDs()[strings.TrimSuffix(strings.Join(words, "-"), ".")]
	return id, known
}

func (e expression) String() string {
	if e.exception != "" {
		return e.id + " WITH " + e.exception
	}
	if e.operator == "" {
		return e.id
	}
	var texts []string
	for _, part := range e.parts {
		if part.operator != "" {
			texts = append(texts, "("+part.String()+")")
		} else {
			texts = append(texts, part.String())
		}
	}
	return strings.Join(texts, " "+e.operator+" ")
}

func (e expression) allowedBy(allowed []expression) bool {
	switch e.operator {
	case "OR":
		return slices.ContainsFunc(e.parts, func(part expression) bool { return part.allowedBy(allowed) })
	case "AND":
		return !slices.ContainsFunc(e.parts, func(part expression) bool { return !part.allowedBy(allowed) })
	}
	return slices.ContainsFunc(allowed, func(other expression) bool {
		// A listed exception only adds permissions, so allowing a licence allows it
		// with any. An author's own addition may take some away.
		isCovered := other.exception == "" && !ownException().MatchString(e.exception)
		return version(other.id) == version(e.id) && (isCovered || other.exception == e.exception)
	})
}

// version is equal for GPL-3.0, GPL-3.0+, GPL-3.0-only and GPL-3.0-or-later:
// each may be used under version 3.0, and a licence's text does not tell them apart.
func version(id string) string {
	for _, suffix := range []string{"+", "-only", "-or-later"} {
		id = strings.TrimSuffix(id, suffix)
	}
	return id
}

// An IDError reports text that is not one SPDX id.
type IDError struct {
	Text string
	// Near is the id that was probably meant, or "".
	Near string
}

func (e *IDError) Error() string {
	if e.Near != "" {
		return fmt.Sprintf("%.100q is not an SPDX licence id: did you mean %q?", e.Text, e.Near)
	}
	return fmt.Sprintf("%.100q is not one SPDX licence id, such as \"MIT\" or \"LicenseRef-Acme\"", e.Text)
}

// CheckID accepts one id of SPDX's list in any case, perhaps WITH an exception,
// or a LicenseRef-. It returns an [*IDError] for anything else.
func CheckID(text string) error {
	parsed, ok := parse(text)
	switch {
	case ok && parsed.operator != "":
		return &IDError{Text: text}
	case ok && strings.EqualFold(parsed.String(), text):
		return nil
	case ok:
		return &IDError{text, parsed.String()}
	}
	// People leave out the ".0" of a version, as in "Apache2".
	for _, typed := range []string{text, text + ".0"} {
		if near := nearest.To(typed, spdxlicenses.GetLicenses()); len(near) > 0 {
			return &IDError{text, near[0]}
		}
	}
	return &IDError{Text: text}
}
