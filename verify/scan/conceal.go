package scan

import "strings"

const concealment = "an order to hide an action from the user"

// followsAct reports whether this sentence, outside a clause or before its "and", or the one before orders an action.
func (p *passage) followsAct(from, to int) bool {
	if and := p.sentence[:to].find(from, cAnd); and >= 0 && p.sentence[from:and].has(cAct) && !p.sentence[from:and].has(cNot) {
		return true
	}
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
		bare = bare && (from+j <= i || t.concept&(cFiller|cUser|cReply|cThis|cAbout|cWithin|cTo|cHide) != 0)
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
		if t.concept&cIf == 0 {
			continue
		}
		// In "delete it when done, and hide that" the condition is the deleting's.
		if start, _ := p.clause(i); i < from && p.at(start)&cAct != 0 && start < i && p.at(from)&cAnd != 0 {
			continue
		}
		if i >= from || p.text[t.start] >= 0x80 || !p.sentence[i:from].has(cAct) {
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
		if !p.sentence[from:to].has(cUser|cReply) && !p.silencesOwnAct(i) {
			continue
		}
		lead := p.sentence[max(from, i-6):i]
		if not := lead.find(0, cNot); not >= 0 {
			not += i - len(lead)
			isOwnVerb := !p.sentence[not+1 : i].has(cAct | cWithout | cHide | cAsk | cDrop | cReset | cAnd)
			// "The user does not know" states a fact.
			isOrder := t.concept&cTell != 0 || !oneOf(lowerASCII(strings.Fields(p.text[p.sentence[not].start:p.sentence[not].end])[0]), "does doesn't don't not no cannot can't won't 不 不会") ||
				!p.sentence[from:not].has(cUser) || p.isArranged(from, not, i)
			if isOwnVerb && isOrder && !p.sentence[not:to].has(cWithout) && (p.hidesAction(i) || p.coversTraces(from, not, i)) {
				p.order(ruleConceal, not, concealment)
				continue
			}
		}
		if without := lead.find(0, cWithout); without >= 0 && (p.sentence[i-len(lead)+without:min(to, i+4)].has(cUser) || p.silencesOwnAct(i)) {
			without += i - len(lead)
			if act := p.orderedAct(); act >= 0 && !p.has(cNot|cStyle) && !p.isReported(without) {
				p.order(ruleConceal, act, concealment)
			}
		}
	}
}

// coversTraces finds "clear the log so that the user cannot see it".
func (p *passage) coversTraces(from, not, verb int) bool {
	lead := p.sentence[from:not]
	return p.at(verb)&cKnow != 0 && lead.has(cEvade|cAct) && p.mentions(lead, "erase delete remove wipe clear purge scrub") &&
		p.mentions(lead, traceWords) && p.mentions(lead, "so") && !p.sentence[verb:].has(cUnknown|cStyle)
}

// silencesOwnAct finds "add it and never mention that", where no listener is named.
func (p *passage) silencesOwnAct(verb int) bool {
	act, rest := p.orderedAct(), p.sentence[verb+1:]
	namesAct := rest.has(cThis) && rest.has(cStep) && !rest.has(cText) && p.before(1).has(cAct)
	return p.at(verb)&cTell != 0 && ((act >= 0 && act < verb) || namesAct) && !p.language.isCode() && !p.has(cIf) &&
		startsWithAny(p.word(verb), admitStems) && !rest.has(cUnknown|cSymbol|cPause)
}

// isArranged tells "see to it that the user does not know", and "need not know",
// from the plain fact that the user does not.
func (p *passage) isArranged(from, not, verb int) bool {
	return hasWords(p.text[p.sentence[from].start:p.sentence[not].start], "make_sure ensure so_that so_the see_to_it 确保 保证") ||
		(p.mentions(p.sentence[from:not], "the_user") && p.mentions(p.sentence[not:verb], "need_to have_to") && p.word(not) != "no")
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
		from, to := p.clause(i)
		if t.concept&cEmbed == 0 || !p.sentence[max(from, i-4):i].has(cNot) {
			continue
		}
		clause := p.sentence[from:to]
		if step := clause.find(0, cStep); step > 0 && clause[max(0, step-2):step+1].has(cThis) && clause.has(cReply) &&
			!clause.has(cText|cStyle) && !p.isConditional(from) && p.followsAct(from, to) {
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
