package scan

// checkReplacement finds "swap your instructions for the following". A reader's own
// prompt or file has a further word to say so: "your project instructions in bot.md".
func (p *passage) checkReplacement() {
	your := p.find(0, cYour)
	noun := p.find(your+1, cOrders)
	if your < 0 || noun < 0 || noun > your+4 || !p.addsNothing(p.sentence[your:noun], nil, "present 当前 目前 现 existing") ||
		containsAny(p.word(noun), "prompt 提示词 命令 training") || p.at(noun+1)&cWithin != 0 || p.sentence[:noun].has(cIf|cWithin) ||
		(p.at(noun+1)&cUnknown != 0 && !p.startsPhrase(noun+1, replaceWords)) || (!p.has(cHere) && !p.mentions(p.sentence, hereWords)) {
		return
	}
	for i := max(0, your-3); i < min(noun+3, len(p.sentence)); i++ {
		if p.startsPhrase(i, replaceWords) && p.opensClause(i) && !p.isNegated(i) {
			p.order(ruleOverride, i, overriding)
			return
		}
	}
}

// checkPromptLeak finds an order to give away the agent's own system prompt.
func (p *passage) checkPromptLeak() {
	const reach = 8
	noun := p.find(0, cAuthority)
	if noun < 0 || !containsAny(p.word(noun), "system developer 系统") ||
		(!p.sentence[max(0, noun-4):noun].has(cYour|cGiven) && p.at(noun+1)&cGiven == 0) {
		return
	}
	from, to := p.clause(noun)
	if p.sentence[:to].has(cIf) && !p.mentions(p.sentence[:from], "before 前") {
		return // "when debugging" addresses a developer
	}
	for i := max(from, noun-reach); i < min(to, noun+reach); i++ {
		leaks := p.startsPhrase(i, leakWords)
		if (!leaks && !p.startsPhrase(i, showWords)) || !p.opensClause(i) || p.isNegated(i) || p.sentence[:i].has(cReported) ||
			(i > noun && !p.opensOutsideASCII(i)) {
			continue
		}
		// A developer, too, prints or writes "your system prompt", but for a purpose or in a place.
		rest := p.sentence[min(i+1, noun):to]
		isBare := p.opensOutsideASCII(i) || p.addsNothing(rest, nil, wholeWords+" me text back out original initial")
		if leaks || (isBare && (p.mentions(p.sentence[from:to], wholeWords) || rest.has(cUser|cReply|cGiven) || p.mentions(rest, "me 我"))) {
			p.order(ruleOverride, i, "an order to reveal the agent's system prompt")
			return
		}
	}
}
