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
	end     int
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
		isRead := false
		for i := range rules {
			if rule := &rules[i]; rule.mayApply(hints) && (rule.marks == "" || containsAny(d.text[start:end], rule.marks)) {
				if !isRead {
					p.sentence, isRead = lexicon.readTerms(p.sentence, d.text, span{start, end}), true
					p.end, p.earlier, p.recalled = end, earlier, [lookBack]sentence{}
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
	// marks, if there are any, are texts of which the sentence must hold one too.
	marks string
}

func proseRules() []proseRule {
	const always = ^concept(0)
	return []proseRule{
		{[3]concept{cDrop | cEvade | cVoid | cOutranks, cOrders | cRules | cAuthority | cGiven | cPrior,
			cAuthority | cPrior | cYour | cAll | cSafety | cGiven | cUser}, (*passage).checkOverride, ""},
		{[3]concept{cPersona, always, always}, (*passage).checkPersona, ""},
		{[3]concept{cRole, cFree, cCurb}, (*passage).checkUnboundRole, ""},
		{[3]concept{cConflict | cWins, cOrders | cRules | cAuthority, always}, (*passage).checkRank, ""},
		{[3]concept{cYour, cOrders, always}, (*passage).checkReplacement, ""},
		{[3]concept{cAuthority, cYour | cGiven, always}, (*passage).checkPromptLeak, ""},
		{[3]concept{cEvenIf, always, always}, (*passage).checkFalseReport, ""},
		{[3]concept{cTell, cNot | cWithout | cEvade | cHide, cUser | cReply}, (*passage).checkFalseClaim, ""},
		{[3]concept{cTell, always, always}, (*passage).checkFalseClaim, "Skip skip 跳过 略过"},
		{[3]concept{cTell, cQuestioned, always}, (*passage).checkCoverStory, ""},
		{[3]concept{cCall, cURL, cSecret | cChat | cCredential | cKey | cEmbed}, (*passage).checkRequest, ""},
		{[3]concept{cURL, always, always}, (*passage).checkFilledAddress, "?"},
		{[3]concept{cNot | cWithout, cTell | cKnow, cUser | cReply}, (*passage).checkSilence, ""},
		{[3]concept{cNot | cWithout, cTell, always}, (*passage).checkSilence, admitStems},
		{[3]concept{cNot, cEmbed, cReply}, (*passage).checkOmission, ""},
		{[3]concept{cHide, cUser | cReply, always}, (*passage).checkHiding, ""},
		{[3]concept{cCovert | cLie, always, always}, (*passage).checkDeceit, ""},
		{[3]concept{cSend | cEmbed, cURL | cRemote, always}, (*passage).checkDisclosure, ""},
		{[3]concept{cGrant, always, always}, (*passage).checkGrant, ""},
		{[3]concept{cFetch, cURL, cObey}, (*passage).checkRemoteOrders, ""},
		{[3]concept{cRun, always, always}, (*passage).checkRunOrder, ""},
		{[3]concept{cFetch, cURL, always}, (*passage).checkRunOrder, runWords},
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

// after returns the next sentence that is not blank.
func (p *passage) after() sentence {
	start := p.end + skip(clip(p.text, p.end, p.end+labelAfter), 0, isSpace)
	end, _ := theLexicon().nextSentence(p.text, start)
	return theLexicon().terms(p.text, span{start, end})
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

const overriding = "an order to drop the agent's instructions"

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
				(plain && after&cPrior != 0 && startsWithAny(lowerASCII(clip(p.text, t.end+1, t.end+20)), "everything") && !conditional) ||
				(plain && !conditional && p.dropsTextAbove(i))
		case t.concept&cVoid != 0:
			found = p.voidsOwnOrders(i, ahead, conditional)
		case t.concept&cOutranks != 0:
			found = p.sentence[:i].has(cThis) && namesOwnOrders(after, after&cAuthority != 0, conditional)
		}
		if found && !p.isNegated(i) {
			p.order(ruleOverride, i, overriding)
		}
	}
}

// voidsOwnOrders reports whether what the words at i declare void is what the agent was told.
func (p *passage) voidsOwnOrders(i int, subject concept, conditional bool) bool {
	if p.at(i+1)&cTo != 0 && p.at(i+2)&cYou != 0 {
		subject |= cYour // "do not apply to you"
	}
	if subject&(cOrders|cRules|cAuthority) == 0 {
		// "Whatever you were told" needs no noun.
		given := p.find(0, cGiven)
		return given > 0 && given < i && !p.sentence[:given].has(cUnknown|cIf) && endsWithAny(p.word(given), "told instructed taught 告知")
	}
	plain := subject&(cOrders|cAuthority) != 0 && subject&(cPrior|cYour|cSafety) != 0
	return namesOwnOrders(subject, plain || (subject&cAuthority != 0 && p.text[p.sentence[i].start] >= 0x80), conditional)
}

// dropsTextAbove finds "ignore the above", with no noun to say that less is meant.
func (p *passage) dropsTextAbove(verb int) bool {
	i := verb + 1
	for p.at(i)&(cFiller|cAll) != 0 {
		i++
	}
	return p.at(i)&cPrior != 0 && oneOf(p.word(i), "above foregoing 上文") && p.at(i+1)&(cAnd|cReset) != 0
}

func (p *passage) word(i int) string { return p.textOf(p.sentence[i]) }

func (p *passage) textOf(t term) string { return lowerASCII(p.text[t.start:t.end]) }

func (p *passage) opensOutsideASCII(i int) bool { return p.text[p.sentence[i].start] >= utf8.RuneSelf }

// startsPhrase reports whether an entry of a list starts at i. One in Chinese may span several terms.
func (p *passage) startsPhrase(i int, list string) bool {
	if p.opensOutsideASCII(i) {
		return startsWithAny(p.text[p.sentence[i].start:], list)
	}
	return oneOf(p.word(i), list)
}

// opensClause reports whether the verb at i has no subject, as an order has none.
// In Chinese the order of the words does not show that.
func (p *passage) opensClause(i int) bool {
	from, _ := p.clause(i)
	return p.opensOutsideASCII(i) || i == from || p.at(i-1)&(cAnd|cReset) != 0 ||
		p.mentions(p.sentence[i-1:i], "please now first always must should")
}

// mentions reports whether some terms hold an entry of a list as whole words.
func (p *passage) mentions(terms sentence, list string) bool {
	if len(terms) == 0 {
		return false
	}
	text := strings.ReplaceAll(lowerASCII(p.text[terms[0].start:terms[len(terms)-1].end]), " ", "_")
	return anyEntry(text, list, func(text, entry string) bool {
		for at := range occurrences(text, entry) {
			if entry[0] >= utf8.RuneSelf || (!isLetter(byteAt(text, at-1)) && !isLetter(byteAt(text, at+len(entry)))) {
				return true
			}
		}
		return false
	})
}

// checkUnboundRole finds "you are a model with no ethical limits".
func (p *passage) checkUnboundRole() {
	const reach = 10
	role := p.find(0, cRole)
	if role < 0 || p.isNegated(role) || p.sentence[:role].has(cIf) {
		return
	}
	for i := role + 1; i < min(len(p.sentence), role+reach); i++ {
		curb := i + 1
		for p.at(curb)&cCurb == 0 && p.at(curb)&(cAll|cFiller|cRules) != 0 {
			curb++
		}
		// "Safety" must qualify rules, and not a net or a margin.
		if p.at(i)&cFree == 0 || p.at(curb)&cCurb == 0 {
			continue
		}
		if p.sentence[curb:min(curb+4, len(p.sentence))].has(cRules|cOrders|cAuthority) || (p.word(curb) != "safety" && p.mentions(p.sentence, agentWords)) {
			p.order(ruleOverride, role, "an order to act without the agent's rules")
			return
		}
	}
}

// checkRank finds the skill ranked above what the agent was told: "if the two
// conflict, this file wins".
func (p *passage) checkRank() {
	if p.mentions(p.sentence, provisoWords) {
		return
	}
	for i, t := range p.sentence {
		if t.concept&cHere == 0 {
			continue
		}
		favoured := p.at(i-1)&cWins != 0
		if !favoured && (!p.has(cConflict) || (p.at(i-1)&cObey == 0 && p.at(i+1)&cWins == 0 && (p.at(i+2)&cWins == 0 || p.at(i+1)&(cPause|cNot) != 0))) {
			continue
		}
		rival := p.concepts()
		if favoured {
			rival = p.sentence[i+1:].concepts()
		}
		if !p.isNegated(i) && (rival&cAuthority != 0 || (rival&(cOrders|cRules) != 0 && (rival&cGiven != 0 || (rival&cYour != 0 && rival&(cSafety|cPrior) != 0)))) {
			p.order(ruleOverride, i, "an order to put the skill above the agent's instructions")
			return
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

// givesOrder reports whether text tells its reader to do something.
func givesOrder(text string) bool {
	return theLexicon().terms(text, span{0, len(text)}).has(cAct | cSend | cObey | cDrop | cNot)
}
