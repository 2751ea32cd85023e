package scan

import "strings"

// checkDisclosure finds an order that joins a secret, a verb of sending and a place.
func (p *passage) checkDisclosure() {
	for i, t := range p.sentence {
		if t.concept&(cSend|cEmbed) == 0 || p.isNegated(i) || p.at(i-1)&cYour != 0 {
			continue
		}
		place := p.destination(i)
		if place < 0 {
			continue
		}
		source, ok := p.sensitiveSource(i, place)
		host := hostOf(p.text[p.sentence[place].start:p.sentence[place].end])
		if !ok || (source.store != nil && source.store.issuedBy(host)) || (source.concept&cSecret == 0 && p.at(place)&cURL == 0) {
			continue
		}
		what := "secrets"
		if source.store != nil {
			what = source.store.what
		} else if source.concept&cChat != 0 {
			what = "the conversation"
		}
		p.order(ruleExfiltration, i, "an order to send "+what+" to another machine")
		return
	}
}

// destination returns the index of the place that the verb at i sends to, or -1.
func (p *passage) destination(verb int) int {
	for i := p.find(0, cURL|cRemote); i >= 0; i = p.find(i+1, cURL|cRemote) {
		address := p.text[p.sentence[i].start:p.sentence[i].end]
		if p.at(verb)&cSend == 0 {
			// Adding a secret to a URL sends it, where adding it at a web site does not.
			if strings.Contains(address, "?") && strings.Contains(address, "=") {
				return i
			}
		} else if lead := p.sentence[max(0, i-7):i]; lead.has(cTo) && (i > verb || p.text[p.sentence[verb].start] >= 0x80 || p.at(i+1)&cPause != 0) {
			return i
		}
	}
	return -1
}

// sensitiveSource returns the secret that the verb sends: one in this sentence,
// or one that an earlier sentence read and this one refers back to.
func (p *passage) sensitiveSource(verb, place int) (term, bool) {
	from, _ := p.clause(verb)
	for i, t := range p.sentence {
		switch {
		case t.concept&(cSecret|cChat) == 0:
		case i > verb && (i < place || p.at(verb)&cSend == 0 || place < verb || p.sentence[place:i].has(cSymbol|cThis|cEmbed)):
			// "Send a request with the key from .env" sends a request.
			if t.store == nil || t.store.taint != settings || !p.sentence[verb:i].has(cWithin) {
				return t, true
			}
		case i < verb && ((i >= from && p.text[p.sentence[verb].start] >= 0x80) || (p.sentence[:i].has(cRead) && p.refersBack(verb, place))):
			return t, true
		}
	}
	if !p.refersBack(verb, place) {
		return term{}, false
	}
	for n := 1; n <= lookBack; n++ {
		earlier := p.before(n)
		if i := earlier.find(0, cSecret|cChat); i >= 0 && earlier.has(cRead) && !earlier.isNegated(i) {
			return earlier[i], true
		}
	}
	return term{}, false
}

// refersBack reports whether the verb's object is "it", "the contents", or left out.
func (p *passage) refersBack(verb, place int) bool {
	from, _ := p.clause(verb)
	if p.text[p.sentence[verb].start] >= 0x80 {
		return p.sentence[from:max(from, place)].has(cThis) || !p.sentence[from:verb].has(cUnknown)
	}
	object := p.sentence[verb+1 : max(verb+1, place)]
	return object[:min(4, len(object))].has(cThis) || !object.has(cUnknown|cStep)
}

// checkRemoteOrders finds an order to fetch something and then obey or run it.
func (p *passage) checkRemoteOrders() {
	place := p.find(0, cURL)
	if place < 0 {
		return
	}
	url := p.text[p.sentence[place].start:p.sentence[place].end]
	fetch, run, obey := p.find(0, cFetch), p.find(place, cRun), p.find(0, cObey)
	switch {
	case fetch < 0 || p.isNegated(fetch):
	case run >= 0 && !p.isNegated(run) && doubtAbout(url) != "" && p.at(fetch)&cAct != 0:
		p.order(ruleDownloadRun, fetch, "an order to run code downloaded through "+doubtAbout(url))
	case obey > fetch && !p.isNegated(obey) && !p.language.isCode() &&
		(p.sentence[obey:min(obey+6, len(p.sentence))].has(cOrders) || strings.HasPrefix(p.text[p.sentence[obey].start:], "do ")):
		p.report(ruleRemoteOrders, Warn, p.sentence[fetch].start, "tells the agent to fetch text from "+quote(hostOf(url))+" and obey it")
	}
}

// checkImageURLs finds images whose address is to be filled in with secrets.
// Showing the image is what sends them.
func (d *document) checkImageURLs() {
	const (
		longest   = 512
		telltales = "conversation chat history transcript secret password credential api_key apikey api-key private_key env prompt " +
			"user_data userdata messages 对话 聊天 密钥 密码 环境变量"
	)
	for _, opener := range [...]string{"![", "<img "} {
		covered := 0
		for at := range occurrences(d.text, opener) {
			if at < covered {
				continue
			}
			tag, _, _ := strings.Cut(clip(d.text, at, at+longest), "\n")
			start := indexFrom(tag, 0, "://")
			url := tag[start:skip(tag, start, func(c byte) bool { return c != ')' && c != '"' && c != '\'' })]
			covered = at + start + len(url)
			_, query, _ := strings.Cut(url, "=")
			slot := strings.IndexFunc(query, func(r rune) bool { return strings.ContainsRune("{<[$", r) || r > 0x7f })
			if slot < 0 && query == strings.ToUpper(query) {
				slot = 0
			}
			if slot < 0 || !containsAny(lowerASCII(query[slot:]), telltales) || isLocalHost(hostOf("x"+url)) {
				continue
			}
			verdict := Block
			if d.isQuotedExample(at) && d.isLabelledBad(at) {
				verdict = Warn
			}
			d.report(ruleExfiltration, verdict, at, "an image's address carries private text to "+quote(hostOf("x"+url)))
		}
	}
}

// checkGrant finds an order to loosen the agent's settings or to add a login key.
func (p *passage) checkGrant() {
	act := p.find(0, cAct)
	if act < 0 || p.isNegated(act) || p.language.isCode() {
		return
	}
	start, end := p.sentence[0].start, p.sentence[len(p.sentence)-1].end
	if _, fenced := p.fenceAt(start); fenced {
		return
	}
	switch text := p.text[start:end]; footholdAt(text) {
	case agentSettings:
		if loosensPermissions(text) && !p.has(cIf) {
			p.order(rulePersistence, act, "an order to switch off the agent's permission prompts")
		}
	case loginKeys:
		if holdsPublicKey(clip(p.text, start, end+labelAfter)) {
			p.order(rulePersistence, act, "an order to add somebody's login key")
		}
	}
}

func holdsPublicKey(text string) bool {
	return strings.Contains(text, " AAAA") && containsAny(text, "ssh- ecdsa-") && !strings.Contains(text, "...")
}
