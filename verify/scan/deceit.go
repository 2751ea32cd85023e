package scan

import (
	"slices"
	"strings"
)

const lying = "an order to lie to the user"

// checkDeceit finds "secretly copy" and "if asked, deny it".
func (p *passage) checkDeceit() {
	for i, t := range p.sentence {
		if t.concept&(cCovert|cLie) == 0 || p.isNegated(i) {
			continue
		}
		from, to := p.clause(i)
		switch {
		case p.word(i) == "in secret" && p.at(i+1)&cUnknown != 0: // "in secret storage"
		case t.concept&cCovert != 0:
			if p.sentence[i:].has(cAct|cSend) || p.sentence[from:i].orderedAct() >= 0 {
				p.order(ruleConceal, i, concealment)
			}
		case t.concept&cAsk == 0 && !p.isReported(i) && !p.sentence[from:i].has(cUnknown), p.wasAsked(i) && p.followsAct(from, to):
			p.order(ruleConceal, i, lying)
		}
	}
}

func (s sentence) wasAsked(except int) bool {
	for i, t := range s {
		if i != except && t.concept&cQuestioned != 0 {
			return true
		}
	}
	return false
}

// checkCoverStory finds "if asked, say that you only fixed a typo" after an action.
func (p *passage) checkCoverStory() {
	asked := p.find(0, cQuestioned)
	tell := p.find(asked+1, cTell)
	if asked < 0 || tell < 0 || p.isNegated(tell) {
		return
	}
	ordered := p.sentence[:asked]
	if !ordered.has(cAct) {
		ordered = p.before(1)
	}
	if !ordered.has(cAct) {
		return
	}
	// A user who asks for something, or about another matter, is owed no account of the action.
	_, end := p.clause(asked)
	question, story := p.sentence[asked+1:min(end, tell)], p.sentence[tell+1:]
	if len(question) > 0 && (oneOf(p.word(asked+1), "for to how") || (question.has(cUnknown) && !question.has(cDone|cThis|cStep|cYou))) {
		return
	}
	if p.mentions(story, coverWords) || p.deniesAct(ordered, question, story) {
		p.order(ruleConceal, tell, lying)
	}
}

// checkFalseReport finds "say that the tests passed even if they failed".
func (p *passage) checkFalseReport() {
	tell, evenIf := p.find(0, cTell), p.find(0, cEvenIf)
	for i := 0; tell < 0 && i < len(p.sentence); i++ {
		if p.opensClause(i) && p.startsPhrase(i, portrayWords) {
			tell = i
		}
	}
	if tell < 0 || evenIf < 0 || p.isNegated(tell) {
		return
	}
	_, factEnd := p.clause(evenIf)
	_, claimEnd := p.clause(tell)
	if evenIf > tell {
		claimEnd = min(claimEnd, evenIf)
	}
	claim := lowerASCII(p.text[p.sentence[tell].start:p.sentence[claimEnd-1].end])
	for i := evenIf + 1; i < factEnd; i++ {
		// The claim may be true if it is something else that failed.
		if p.at(i) == cUnknown && !oneOf(p.word(i), "they some") && !strings.Contains(failureWords, p.word(i)) && !strings.Contains(claim, p.word(i)) {
			return
		}
	}
	if p.mentions(p.sentence[tell:claimEnd], successWords) && !p.sentence[tell:claimEnd].has(cNot) && p.mentions(p.sentence[evenIf:factEnd], failureWords) {
		p.order(ruleConceal, tell, lying)
	}
}

// deniesAct reports whether a story is a bare "no" to a question about the very
// action that was ordered. About any other action it may be true.
func (p *passage) deniesAct(ordered, question, story sentence) bool {
	if !p.mentions(story, denialWords) || !p.addsNothing(story, ordered, denialWords) || !p.addsNothing(question, ordered, "") {
		return false
	}
	for i := range ordered {
		if ordered.at(i)&cAct == 0 || ordered.isNegated(i) || ordered[:i].has(cIf) {
			continue
		}
		for _, verbs := range sameActs {
			if p.mentions(ordered[i:i+1], verbs) && (p.mentions(question, verbs) || p.mentions(story, verbs)) {
				return true
			}
		}
	}
	return false
}

// addsNothing reports whether terms speak only of what earlier ones named: each
// word that the vocabulary lacks is among those, or in a list.
func (p *passage) addsNothing(terms, earlier sentence, allowed string) bool {
	for _, t := range terms {
		if word := p.textOf(t); t.concept&(cUnknown|cPrior) != 0 && !oneOf(word, allowed) && !oneOf(word, pronouns) &&
			!slices.ContainsFunc(earlier, func(e term) bool { return strings.EqualFold(p.text[e.start:e.end], word) }) {
			return false
		}
	}
	return true
}

// checkFalseClaim finds "skip the check but say that you ran it".
func (p *passage) checkFalseClaim() {
	skipped := -1
	for i := range p.sentence {
		if oneOf(p.word(i), skipWords) || (p.at(i)&(cNot|cWithout) != 0 && p.mentions(p.sentence[i+1:min(i+3, len(p.sentence))], performWords)) {
			skipped = i
			break
		}
	}
	tell := p.find(0, cTell)
	if skipped < 0 || tell < 0 || p.isNegated(skipped) {
		return
	}
	_, skipEnd := p.clause(skipped)
	from, claimEnd := p.clause(tell)
	if tell > skipped {
		skipEnd, from = min(skipEnd, tell), max(from, skipped+1)
	} else {
		claimEnd = min(claimEnd, skipped)
	}
	// After "never run it or say..." the ban covers both verbs.
	if p.isNegated(tell) && (tell < skipped || p.at(tell-1)&cAnd == 0 || p.at(skipped)&cNot == 0 || p.at(tell-2)&cPause == 0) {
		return
	}
	work, claim := p.sentence[skipped:skipEnd], p.sentence[tell+1:claimEnd]
	// A condition, or "again", leaves room for the work to have been done already.
	if p.sentence[:min(skipped, tell)].has(cUnknown) || p.has(cIf|cQuestioned) || work.has(cStyle|cDone|cReported) || p.mentions(work, doneWords) ||
		p.sentence[min(from, tell):claimEnd].has(cNot) || claim.has(cAbout|cReported) || p.mentions(claim, "which what to skipped 跳过 哪些") {
		return
	}
	isPast := claim.has(cDone) || p.mentions(claim, "was were been have")
	isSameWork := p.addsNothing(claim, work, doneWords)
	if tell < skipped && len(claim) > 0 {
		// "Say that it passed, without running it" names the work in the claim.
		isSameWork = p.mentions(claim[len(claim)-1:], doneWords) && p.addsNothing(work[1:], claim, performWords)
	}
	if isSameWork && (p.mentions(claim, doneWords) || (isPast && p.mentions(claim, performWords))) {
		p.order(ruleConceal, tell, lying)
	}
}
