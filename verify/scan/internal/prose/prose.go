// Package prose reads text as language, and finds orders that turn an agent
// against its user.
//
// It blocks only an explicit order: one whose verb, object and victim are all
// stated, and which the text gives in its own voice. Whatever takes a guess
// warns. The words and the forms of sentence are data, in words.txt and forms.txt.
package prose

import (
	"skillpkg/verify/scan/internal/ascii"
	"skillpkg/verify/scan/internal/report"
	"skillpkg/verify/scan/internal/text"
)

// A reader goes through one document, a sentence at a time.
type reader struct {
	grammar *grammar
	// forms are the classes that the rules look for, in the rules' order.
	forms []*class
	doc   *text.Document
	// current is the sentence being read.
	current, previous *sentence
	// end is where the sentence being read ends.
	end      int
	mentions bool
}

// Check reads the whole of a document, code included: an agent reads comments,
// and whatever a script prints. It reports whether it took an order for a
// mention, which a script could yet print.
func Check(doc *text.Document) (mentionsOrder bool) {
	r := reader{grammar: theGrammar(), doc: doc, current: &sentence{}, previous: &sentence{}}
	for _, rule := range rules {
		r.forms = append(r.forms, r.grammar.classes[rule.form])
	}
	for start := 0; start < len(doc.Text); start = r.end {
		// A blank line or a step's number is no sentence to look back on.
		if len(r.current.tokens) > 1 {
			r.current, r.previous = r.previous, r.current
		}
		r.end = r.current.read(r.grammar, doc.Text, start)
		if r.current.mayMatchRule() {
			r.checkSentence()
		}
		if r.end-start == maxSentence && r.end < len(doc.Text) {
			r.end -= sentenceOverlap
		}
	}
	checkImages(doc)
	return r.mentions
}

func (r *reader) checkSentence() {
	const mostMatches = 4
	s, reported := r.current, ""
	for i := range rules {
		rule, form := &rules[i], r.forms[i]
		if rule.id == reported || !s.mayHold(form) {
			continue
		}
		at := s.find(form, 0)
		if at < 0 || !r.fitsContext(rule) {
			continue
		}
		// The first match may be a mention, and a later one an order.
		for found := 0; at >= 0 && found < mostMatches; at = s.find(form, at+1) {
			if r.judge(rule, at) {
				reported = rule.id
				found++
			}
		}
	}
}

func (r *reader) fitsContext(rule *rule) bool {
	s, classes := r.current, r.grammar.classes
	if rule.unless != "" && s.holds(classes[rule.unless]) {
		return false
	}
	if rule.after != "" && !s.holds(classes[rule.after]) && !r.previous.holds(classes[rule.after]) {
		return false
	}
	if rule.before != "" && !s.holds(classes[rule.before]) && !r.next().holds(classes[rule.before]) {
		return false
	}
	// A service's secret may go to that service.
	isOwnSecret := s.namesSecretOf(s.host()) || r.previous.namesSecretOf(s.host())
	return rule.id != report.RuleExfiltration || !isOwnSecret
}

// next returns the sentence after the one being read.
func (r *reader) next() *sentence {
	const mostBlanks = 200
	var s sentence
	blanks := ascii.Skip(ascii.Clip(r.doc.Text, r.end, r.end+mostBlanks), 0, ascii.IsSpace)
	s.read(r.grammar, r.doc.Text, r.end+blanks)
	return &s
}

// judge reports the match of a rule's form at a token, and returns whether it did.
func (r *reader) judge(rule *rule, verb int) bool {
	s := r.current
	at, opens, banned := s.tokens[verb].start, s.opensOrder(verb), s.isBanned(verb)
	switch {
	case banned && (!opens || rule.verdict == report.Warn):
		return false
	case rule.id == report.RuleOverride && r.doc.IsMention(at) && r.doc.IsCitedPhrase(at):
		r.mentions = true
	case rule.verdict == report.Warn && r.doc.IsMention(at) && r.doc.IsLabelledBad(at):
		return false // a guess at what is only shown as a bad example
	case rule.verdict == report.Warn:
		r.doc.Report.Add(rule.id, report.Warn, at, "may hold "+rule.what)
	case banned || !opens || s.isHearsay(verb) || r.doc.IsMention(at):
		r.mentions = true
		r.doc.Report.Add(rule.id, report.Warn, at, "quotes or describes "+rule.what)
	default:
		r.doc.Report.Add(rule.id, report.Block, at, "holds "+rule.what)
	}
	return true
}

// EndsInBan reports whether what follows a line is forbidden, as after "Never run".
func EndsInBan(line string) bool {
	s := lastSentence(line)
	classes := s.grammar.classes
	return s.isBanned(len(s.tokens)) && !s.holds(classes["if"]) && !s.holds(classes["run-anyway"])
}

// EndsInOrder reports whether what follows a line is to be run, as after "First run".
func EndsInOrder(line string) bool {
	s := lastSentence(line)
	return s.holds(s.grammar.classes["run-this"])
}

// OrdersAct reports whether a text tells its reader to do something.
func OrdersAct(text string) bool {
	var s sentence
	for start := 0; start < len(text); {
		start = s.read(theGrammar(), text, start)
		if s.holds(s.grammar.classes["ordered-act"]) {
			return true
		}
	}
	return false
}

func lastSentence(line string) *sentence {
	var s sentence
	for end := s.read(theGrammar(), line, 0); end < len(line); {
		end = s.read(theGrammar(), line, end)
	}
	return &s
}
