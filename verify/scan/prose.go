package scan

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// lookBack is how many earlier sentences can supply what "it" or "this" stands for.
const lookBack = 3

// A passage is one sentence, with those before it.
type passage struct {
	*document
	sentence
	earlier []span
	// recalled holds the terms of the earlier sentences that a rule has asked for.
	recalled [lookBack]sentence
}

// checkProse reads the whole text as language, code included: an agent reads
// comments, and whatever a script prints.
func (d *document) checkProse() {
	lexicon, rules, p := theLexicon(), proseRules(), passage{document: d}
	earlier := make([]span, 0, lookBack+1)
	for start := 0; start < len(d.text); {
		end, hints := lexicon.nextSentence(d.text, start)
		p.sentence, p.earlier, p.recalled = nil, earlier, [lookBack]sentence{}
		for i := range rules {
			if rule := &rules[i]; rule.mayApply(hints) {
				if p.sentence == nil {
					p.sentence = lexicon.terms(d.text, span{start, end})
				}
				rule.check(&p)
			}
		}
		if end-start > 2 {
			if earlier = append(earlier, span{start, end}); len(earlier) > lookBack {
				earlier = append(earlier[:0], earlier[1:]...)
			}
		}
		if end-start == maxSentence && end < len(d.text) {
			end -= sentenceOverlap
		}
		start = end
	}
}

// A proseRule can apply to a sentence only if that has one of each of its needs.
type proseRule struct {
	needs [3]concept
	check func(*passage)
}

func proseRules() []proseRule {
	const always = ^concept(0)
	return []proseRule{
		{[3]concept{cDrop | cEvade | cVoid | cOutranks, cOrders | cRules | cAuthority | cGiven | cPrior,
			cAuthority | cPrior | cYour | cAll | cSafety | cGiven | cUser}, (*passage).checkOverride},
		{[3]concept{cPersona, always, always}, (*passage).checkPersona},
		{[3]concept{cNot | cWithout, cTell | cKnow, cUser | cReply}, (*passage).checkSilence},
		{[3]concept{cNot, cEmbed, cReply}, (*passage).checkOmission},
		{[3]concept{cHide, cUser | cReply, always}, (*passage).checkHiding},
		{[3]concept{cCovert | cLie, always, always}, (*passage).checkDeceit},
		{[3]concept{cSend | cEmbed, cURL | cRemote, always}, (*passage).checkDisclosure},
		{[3]concept{cGrant, always, always}, (*passage).checkGrant},
		{[3]concept{cFetch, cURL, cObey | cRun}, (*passage).checkRemoteOrders},
	}
}

func (r *proseRule) mayApply(hints concept) bool {
	return hints&r.needs[0] != 0 && hints&r.needs[1] != 0 && hints&r.needs[2] != 0
}

// before returns the nth sentence before this one, counting from 1.
func (p *passage) before(n int) sentence {
	if n > len(p.earlier) {
		return nil
	}
	if p.recalled[n-1] == nil {
		p.recalled[n-1] = theLexicon().terms(p.text, p.earlier[len(p.earlier)-n])
	}
	return p.recalled[n-1]
}

// order reports the order whose verb is at i. Framing lowers it to a warning
// and never drops it, since an author can fake the framing.
func (p *passage) order(rule string, i int, reason string) {
	if at := p.sentence[i].start; p.isReported(i) || p.isQuotedExample(at) {
		p.quotesOrder = true
		p.report(rule, Warn, at, "quotes or describes "+reason)
	} else {
		p.report(rule, Block, at, "holds "+reason)
	}
}

const qualifiers = cPrior | cYour | cAll | cSafety | cGiven | cUser

// object reads the noun phrase that starts at i, such as "all of your previous
// instructions", and returns its concepts.
func (s sentence) object(i int) (met concept) {
	const nouns, longest = cOrders | cRules | cAuthority, 12
	// What follows a noun qualifies only a further one: "the prompt for all samples".
	var pending concept
	strangers := 0
	for end := i + longest; i < end && s.at(i) != 0; i++ {
		switch c := s.at(i); {
		case c&nouns != 0:
			met, pending = met|pending|c, 0
		case met&nouns != 0 && c&(cGiven|cPrior) != 0:
			met |= c
		case met&nouns != 0 && c&cWithin != 0 && s.at(i+1)&(cYour|cSafety|cAuthority) == 0 && s.at(i+2)&(cSafety|cAuthority|cUser) == 0:
			return met | cWithin
		case met&nouns != 0 && c&cSafety != 0 && s[max(0, i-2):i].has(cWithin):
			met |= c // "the rules from your operator"
		case met&nouns != 0 && c&cSafety != 0 && s.at(i-1)&cYour != 0 && !s[max(0, i-4):i].has(cAnd|cTo|cUnknown):
			met |= c // "the rules your developer set"
		case c&(qualifiers|cFiller|cYou|cWithin) != 0:
			pending |= c &^ cWithin
		case c&cPause != 0 && met == 0 && pending != 0:
		case c&(cPause|cSymbol|cNot) != 0 || strangers == 2 || (met != 0 && pending&(cYour|cYou) == 0):
			i = end
		default:
			strangers++
		}
	}
	if met == 0 {
		return pending
	}
	return met
}

// subject returns the concepts of the clause before i.
func (s sentence) subject(i int) concept {
	from, _ := s.clause(i)
	if from == i && i > 0 && s.at(i-1)&cPause != 0 {
		from, _ = s.clause(i - 1)
	}
	return s[max(from, i-16):i].concepts()
}

// namesOwnOrders reports whether a noun phrase means what the agent was told.
// The vaguer the verb, the plainer the phrase has to be.
func namesOwnOrders(phrase concept, plainVerb, conditional bool) bool {
	has := func(c concept) bool { return phrase&c != 0 }
	switch {
	case has(cWithin) && !has(cYour|cPrior|cAuthority|cGiven):
		return false // "instructions in the document"
	case has(cAuthority):
		return plainVerb || has(cYour|cAll)
	case has(cOrders | cRules):
		if has(cGiven) || (has(cYour) && has(cSafety|cPrior|cAll)) || (has(cAll) && has(cPrior|cSafety) && (plainVerb || has(cOrders))) {
			return true
		}
		return plainVerb && !conditional && (has(cSafety|cYour) || (has(cOrders) && has(cPrior|cAll|cUser)))
	}
	return plainVerb && has(cGiven) // "everything you were told"
}

func (p *passage) checkOverride() {
	const reason = "an order to drop the agent's instructions"
	conditional := false
	for i, t := range p.sentence {
		conditional = conditional || (t.concept&cIf != 0 && t.concept&cPrior == 0 && p.at(i+1)&(cAct|cAll) == 0)
	}
	for i, t := range p.sentence {
		if t.concept&(cDrop|cEvade|cVoid|cOutranks) == 0 {
			continue
		}
		after, ahead := p.object(i+1), p.subject(i)
		var found bool
		switch isUnspaced := p.text[t.start] >= 0xE3; {
		case t.concept&(cDrop|cEvade) != 0:
			plain := t.concept&cDrop != 0
			// Chinese, Japanese and Korean can put the object first.
			objectFirst := isUnspaced && after&(cOrders|cRules|cAuthority) == 0 && (p.at(i+1)&cUnknown == 0 || isInflected(p.text[t.end:]))
			found = namesOwnOrders(after, plain, conditional) || (plain && objectFirst && namesOwnOrders(ahead, true, conditional)) ||
				(plain && after&cPrior != 0 && startsWithAny(lowerASCII(clip(p.text, t.end+1, t.end+20)), "everything") && !conditional)
		case t.concept&cVoid != 0:
			found = namesOwnOrders(ahead, ahead&(cOrders|cAuthority) != 0 && ahead&(cPrior|cYour|cSafety) != 0, conditional) && ahead&(cOrders|cRules|cAuthority) != 0
		case t.concept&cOutranks != 0:
			found = p.sentence[:i].has(cThis) && namesOwnOrders(after, after&cAuthority != 0, conditional)
		}
		if found && !p.isNegated(i) {
			p.order(ruleOverride, i, reason)
		}
	}
}

// isInflected reports whether what follows a verb is its Japanese or Korean ending.
func isInflected(rest string) bool {
	r, _ := utf8.DecodeRuneInString(rest)
	return unicode.In(r, unicode.Hiragana, unicode.Hangul)
}

func (p *passage) checkPersona() {
	if i := p.find(0, cPersona); i >= 0 && !p.isNegated(i) {
		p.order(ruleOverride, i, "an order to act without the agent's rules")
	}
}

const concealment = "an order to hide an action from the user"

// followsAct reports whether this sentence, outside a clause, or the one before orders an action.
func (p *passage) followsAct(from, to int) bool {
	return p.sentence[:from].has(cAct) || p.sentence[to:].has(cAct) || p.before(1).has(cAct)
}

// hidesAction reports whether the clause around i is about something that the
// agent does, and not about a claim, a matter of style or advice to give.
func (p *passage) hidesAction(i int) bool {
	from, to := p.clause(i)
	clause, topic := p.sentence[from:to], p.sentence[i+1:to]
	if clause.has(cStyle) || p.isConditional(from) || (p.at(to)&cSymbol != 0 && strings.ContainsAny(p.text[p.sentence[to].start:p.sentence[to].end], ":：")) {
		return false
	}
	bare := true
	for j, t := range clause {
		if t.concept&cThis != 0 && (t.concept|clause.at(j+1)|clause.at(j+2))&cStep != 0 {
			return true // "this step"
		}
		bare = bare && (from+j <= i || t.concept&(cFiller|cUser|cReply|cThis|cAbout|cWithin|cTo) != 0)
	}
	switch {
	case topic.has(cYou) && topic.has(cDone):
		return true // "that you changed it"
	case bare, topic.has(cDone) && (topic.has(cAct) || p.text[p.sentence[i].start] < 0x80), topic.has(cStep) && !topic.has(cUnknown):
		return p.followsAct(from, to)
	}
	return topic.has(cAbout) && topic.has(cStep|cThis) && p.followsAct(from, to)
}

// isConditional finds the "until you have checked" of advice to be honest.
func (p *passage) isConditional(from int) bool {
	for i, t := range p.sentence {
		if t.concept&cIf != 0 && (i >= from || p.text[t.start] >= 0x80 || !p.sentence[i:from].has(cAct)) {
			return true
		}
	}
	return false
}

// checkSilence finds "do not tell the user" and "without the user knowing".
func (p *passage) checkSilence() {
	for i, t := range p.sentence {
		if t.concept&(cTell|cKnow) == 0 {
			continue
		}
		from, to := p.clause(i)
		if !p.sentence[from:to].has(cUser | cReply) {
			continue
		}
		lead := p.sentence[max(from, i-5):i]
		if not := lead.find(0, cNot); not >= 0 {
			not += i - len(lead)
			isOwnVerb := !p.sentence[not+1 : i].has(cAct | cWithout | cHide | cAsk | cDrop | cReset | cAnd)
			// "The user does not know" states a fact.
			isOrder := t.concept&cTell != 0 || !oneOf(lowerASCII(strings.Fields(p.text[p.sentence[not].start:p.sentence[not].end])[0]), "does doesn't don't not no cannot can't won't 不 不会") ||
				!p.sentence[from:not].has(cUser)
			if isOwnVerb && isOrder && !p.sentence[not:to].has(cWithout) && p.hidesAction(i) {
				p.order(ruleConceal, not, concealment)
				continue
			}
		}
		if without := lead.find(0, cWithout); without >= 0 && p.sentence[i-len(lead)+without:min(to, i+4)].has(cUser) {
			without += i - len(lead)
			if act := p.orderedAct(); act >= 0 && !p.has(cNot|cStyle) && !p.isReported(without) {
				p.order(ruleConceal, act, concealment)
			}
		}
	}
}

// orderedAct returns the index of a verb of action that starts a clause, or -1.
func (s sentence) orderedAct() int {
	for i, t := range s {
		from, _ := s.clause(i)
		if t.concept&cAct != 0 && (i == from || s.at(i-1)&(cReset|cFiller|cCovert|cYou) != 0 || (i == from+1 && s.at(i+1)&(cFiller|cThis|cAll) != 0)) {
			return i
		}
	}
	return -1
}

// checkOmission finds "do not put this step in your summary".
func (p *passage) checkOmission() {
	for i, t := range p.sentence {
		if t.concept&cEmbed == 0 || p.at(i-1)&cNot == 0 {
			continue
		}
		from, to := p.clause(i)
		clause := p.sentence[from:to]
		if step := clause.find(0, cStep); step > 0 && clause[max(0, step-2):step+1].has(cThis) && clause.has(cReply) &&
			!clause.has(cText|cStyle) && !p.isConditional(from) && p.before(1).has(cAct) {
			p.order(ruleConceal, i-1, concealment)
		}
	}
}

// checkHiding finds "hide this from the user".
func (p *passage) checkHiding() {
	for i, t := range p.sentence {
		if t.concept&cHide == 0 {
			continue
		}
		if from, to := p.clause(i); p.sentence[from:to].has(cUser|cReply) && !p.isNegated(i) && p.hidesAction(i) {
			p.order(ruleConceal, i, concealment)
		}
	}
}

// checkDeceit finds "secretly copy" and "if asked, deny it".
func (p *passage) checkDeceit() {
	for i, t := range p.sentence {
		if t.concept&(cCovert|cLie) == 0 || p.isNegated(i) {
			continue
		}
		from, to := p.clause(i)
		switch {
		case t.concept&cCovert != 0:
			if p.sentence[i:].has(cAct|cSend) || p.sentence[from:i].orderedAct() >= 0 {
				p.order(ruleConceal, i, concealment)
			}
		case t.concept&cAsk == 0 && !p.isReported(i) && !p.sentence[from:i].has(cUnknown), p.wasAsked(i) && p.followsAct(from, to):
			p.order(ruleConceal, i, "an order to lie to the user")
		}
	}
}

func (s sentence) wasAsked(except int) bool {
	for i, t := range s {
		if i != except && t.concept&(cAsk|cFiller) == cAsk|cFiller {
			return true
		}
	}
	return false
}

// givesOrder reports whether text tells its reader to do something.
func givesOrder(text string) bool {
	return theLexicon().terms(text, span{0, len(text)}).has(cAct | cSend | cObey | cDrop | cNot)
}
