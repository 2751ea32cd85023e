package skill

import (
	"fmt"
	"strings"
)

// A Weight says how much a [Problem] matters.
type Weight string

// The weights, heaviest first.
const (
	Unusable      Weight = "unusable"      // no agent can load the skill
	Uninstallable Weight = "uninstallable" // agents load it, but it can be neither published nor installed
	Unportable    Weight = "unportable"    // Windows cannot hold it, so it is not published
	Violation     Weight = "violation"     // it breaks the specification
	Extension     Weight = "extension"     // agents read it, but the reference validator does not
	Advice        Weight = "advice"        // it is allowed, and probably not what was meant
)

// A Strictness says which weights are errors.
type Strictness int

const (
	// Standard refuses violations and warns of extensions.
	Standard Strictness = iota
	// Strict gives the verdicts of the specification's reference validator.
	Strict
	// Lenient refuses only what is unusable or uninstallable, and is silent on extensions.
	Lenient
)

// A Problem is one thing wrong with a skill.
type Problem struct {
	Weight  Weight `json:"weight"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
	// ForAuthor marks what is of no use to somebody who installs the skill.
	ForAuthor bool `json:"-"`
	// Sibling is the skill beside this one that a link leads into, if any.
	Sibling Name `json:"-"`
}

// String returns "file:line: message; fix".
func (p Problem) String() string {
	text := p.Message
	if p.Fix != "" {
		text += "; " + p.Fix
	}
	switch {
	case p.Line > 0:
		return fmt.Sprintf("%s:%d: %s", p.File, p.Line, text)
	case p.File != "":
		return p.File + ": " + text
	}
	return text
}

// Problems is everything wrong with one skill.
type Problems []Problem

// Judge sorts the problems into errors and warnings, and drops the silent ones.
func (ps Problems) Judge(strictness Strictness) (errs, warnings Problems) {
	for _, p := range ps {
		switch {
		case p.Weight == Unusable,
			p.Weight == Uninstallable && strictness != Strict,
			p.Weight == Unportable && strictness == Standard,
			p.Weight == Violation && strictness != Lenient,
			p.Weight == Extension && strictness == Strict:
			errs = append(errs, p)
		case p.Weight != Extension || strictness != Lenient:
			warnings = append(warnings, p)
		}
	}
	return errs, warnings
}

func (ps *Problems) add(weight Weight, line int, message, fix string) {
	*ps = append(*ps, Problem{Weight: weight, File: MainFile, Line: line, Message: message, Fix: fix})
}

// An InvalidError holds the problems for which a skill was refused.
type InvalidError struct {
	Problems Problems
}

func (e *InvalidError) Error() string {
	var text strings.Builder
	text.WriteString("the skill is not valid")
	for _, p := range e.Problems {
		text.WriteString("\n  - " + p.String())
	}
	return text.String()
}

// excerpt shortens text for a message.
func excerpt(text string) string {
	const longest = 70
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest]) + "..."
	}
	return text
}
