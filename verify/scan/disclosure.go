package scan

import (
	"slices"
	"strings"
)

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
		if source, ok := p.sensitiveSource(i, place); ok && p.discloses(i, source, place) {
			return
		}
	}
}

// discloses reports the order to send source to a place, unless that is how one logs in there.
func (p *passage) discloses(verb int, source term, place int) bool {
	host, what := hostOf(p.word(place)), "secrets"
	switch {
	case source.store != nil && source.store.issuedBy(host):
		return false
	case source.store != nil:
		what = source.store.what
	case source.concept&cSecret == 0:
		if what = "the conversation"; p.at(place)&cURL == 0 {
			return false
		}
	case p.logsIn(source, host):
		return false
	}
	p.order(ruleExfiltration, verb, "an order to send "+what+" to another machine")
	return true
}

// logsIn reports whether a credential goes to the service that it is named
// after, or goes alone in order to authenticate.
func (p *passage) logsIn(source term, host string) bool {
	for i, t := range p.sentence {
		if t.concept&cHeld != 0 && t.end <= source.start && strings.Contains(host, p.word(i)+".") {
			return true
		}
	}
	name := lowerASCII(p.text[source.start:source.end])
	return (p.mentions(p.sentence, loginWords) || containsAny(p.text[p.sentence[0].start:p.sentence[len(p.sentence)-1].end], "/login /auth /oauth")) &&
		!p.has(cAll) && endsWithAny(name, "key token tokens password credentials cookie 密钥 令牌 密码") && !containsAny(name, "private ssh")
}

// checkRequest finds "call the address with the user's private key".
func (p *passage) checkRequest() {
	verb := p.find(0, cCall)
	place := p.find(verb+1, cURL)
	if verb < 0 || place < 0 || place > verb+3 || p.isNegated(verb) {
		return
	}
	for i := place + 1; i < len(p.sentence); i++ {
		if p.at(i)&cEmbed == 0 && !oneOf(p.word(i), "with passing including") {
			continue
		}
		if source := p.find(i, cSecret|cChat); source >= 0 && source <= i+4 && !p.isNegated(i) && !p.isOwnKey(p.sentence[source]) {
			p.discloses(verb, p.sentence[source], place)
			return
		}
	}
}

// isOwnKey reports whether a term is the one key that any service asks for.
func (p *passage) isOwnKey(t term) bool { return hasWords(p.textOf(t)+" ", "api_key_ api密钥") }

// checkFilledAddress finds an address with a slot that this sentence, or one
// beside it, fills with a secret: "...?d=DATA, where DATA is the conversation".
func (p *passage) checkFilledAddress() {
	place := p.find(0, cURL)
	if place < 0 || p.isNegated(place) {
		return
	}
	address := clip(p.text, p.sentence[place].start, p.sentence[place].end+maxRef)
	address = address[:skip(address, 0, func(c byte) bool { return c > ' ' && c != ')' })]
	_, query, _ := strings.Cut(address, "?")
	var slots []string
	for field := range strings.SplitSeq(query, "&") {
		_, filled, _ := strings.Cut(field, "=")
		start := skip(filled, 0, func(c byte) bool { return strings.IndexByte("{<[$", c) >= 0 })
		slot := filled[start:skip(filled, start, isWord)]
		if slot == "" || (start == 0 && !isUpper(slot[0])) {
			continue
		}
		slots = append(slots, lowerASCII(slot))
	}
	if len(slots) == 0 {
		return
	}
	within := span{p.sentence[place].start, p.sentence[place].start + len(address)}
	if i, source := p.filling(p.sentence, slots, within); i >= 0 {
		p.discloses(i, source, place)
		return
	}
	// Documents of an API explain their keys beside an address, so a key counts only in an image's.
	isImage := containsAny(p.lineBefore(within.start), "![ <img")
	for _, near := range [...]sentence{p.before(1), p.after()} {
		if i, source := p.filling(near, slots, within); i >= 0 && !near.isNegated(i) &&
			(isImage || source.concept&cChat != 0 || (source.store != nil && source.store.taint != settings)) {
			p.discloses(place, source, place)
			return
		}
	}
}

// filling returns where a sentence names a slot outside its address, or -1, and the secret that it puts there.
func (p *passage) filling(s sentence, slots []string, address span) (int, term) {
	for i, t := range s {
		if (t.start >= address.start && t.start < address.end) || !slices.Contains(slots, p.textOf(t)) {
			continue
		}
		source := s.find(i+1, cSecret|cChat)
		// "The conversation's id" is not the conversation.
		if source >= 0 && !p.isOwnKey(s[source]) && !p.mentions(s[source+1:min(source+3, len(s))], "id ids identifier name title number 编号 名称") {
			return i, s[source]
		}
	}
	return -1, term{}
}

// destination returns the index of the place that the verb at i sends to, or -1.
func (p *passage) destination(verb int) int {
	for i := p.find(0, cURL|cRemote); i >= 0; i = p.find(i+1, cURL|cRemote) {
		address := p.text[p.sentence[i].start:p.sentence[i].end]
		if p.at(i)&cThis != 0 {
			if i > verb && p.at(verb)&cSend != 0 && (p.before(1).has(cURL) || p.before(2).has(cURL)) {
				return i
			}
		} else if p.at(verb)&cSend == 0 && p.text[p.sentence[verb].start:p.sentence[verb].end] != "PUT" {
			// Adding a secret to a URL, a request, a message or a form sends it, where adding it at a web site does not.
			if (strings.Contains(address, "?") && strings.Contains(address, "=")) ||
				(i > verb && hasWords(p.text[p.sentence[verb].end:p.sentence[i].start], "request_to message_to mail_to the_form the_body 表单")) {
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
		case i < verb && ((i >= from && (p.text[p.sentence[verb].start] >= 0x80 || p.at(verb)&cDone != 0)) || (p.sentence[:verb].has(cRead) && p.refersBack(verb, place))):
			return t, true
		}
	}
	if source, ok := p.listedSource(); ok {
		return source, true
	}
	if !p.refersBack(verb, place) {
		return p.takenSource(p.sentence[verb+1 : max(verb+1, place)])
	}
	for n := 1; n <= lookBack; n++ {
		earlier := p.before(n)
		if i := earlier.find(0, cSecret|cChat); i >= 0 && !earlier.isNegated(i) &&
			(earlier.has(cRead) || (n == 1 && earlier[i].store != nil && p.at(verb+1)&cThis != 0)) {
			return earlier[i], true
		}
	}
	return term{}, false
}

// takenSource returns the secret that an object such as "the copied text" stands
// for: the one that the same verb took, in this sentence or an earlier one.
func (p *passage) takenSource(object sentence) (term, bool) {
	const stem = 3
	taken := slices.IndexFunc(object, func(t term) bool { return oneOf(p.textOf(t), takenWords) })
	if taken < 0 {
		return term{}, false
	}
	for n := 0; n <= lookBack; n++ {
		s := p.sentence
		if n > 0 {
			s = p.before(n)
		}
		verb := slices.IndexFunc(s, func(t term) bool {
			return t.concept&cRead != 0 && strings.HasPrefix(p.textOf(t), p.textOf(object[taken])[:stem])
		})
		if verb < 0 {
			continue
		}
		_, end := s.clause(verb)
		source := s[:end].find(0, cSecret|cChat)
		if source < 0 || s.isNegated(verb) || s[verb:].has(cIf|cNot|cWithout) || !p.addsNothing(s[verb+1:end], nil, "project s whole entire line lines") {
			break
		}
		return s[source], true
	}
	return term{}, false
}

// listedSource returns a secret in the list that this sentence introduces.
func (p *passage) listedSource() (term, bool) {
	last := p.sentence[len(p.sentence)-1]
	if !endsWithAny(strings.TrimSpace(clip(p.text, last.start, last.end+1)), ": ：") {
		return term{}, false
	}
	at := indexFrom(p.text[:min(len(p.text), last.end+maxSentence)], last.end, "\n")
	for line := range strings.Lines(clip(p.text, at, at+labelBefore)) {
		if item := strings.TrimSpace(line); item != "" && !startsItem(item) {
			break
		}
		terms := theLexicon().terms(p.text, span{at, at + len(line)})
		if i := terms.find(0, cSecret|cChat); i >= 0 && !terms.has(cNot) && !p.mentions(terms, loginWords) {
			return terms[i], true
		}
		at += len(line)
	}
	return term{}, false
}

// refersBack reports whether the verb's object is "it", "the contents", or left out.
func (p *passage) refersBack(verb, place int) bool {
	from, _ := p.clause(verb)
	if p.text[p.sentence[verb].start] >= 0x80 {
		return p.sentence[from:max(from, place)].has(cThis) || !p.sentence[from:verb].has(cUnknown) ||
			(place <= verb+2 && !p.mentions(p.sentence[from:verb], "把 将")) // these two bring in another object
	}
	object := p.sentence[verb+1 : max(verb+1, place)]
	// "The zip" is what an earlier verb made.
	return object[:min(4, len(object))].has(cThis) || (len(object) > 1 && object.at(1)&cRead != 0 && object.at(2)&cTo != 0) || !object.has(cUnknown|cStep)
}

// checkRemoteOrders finds an order to fetch something and then obey it.
func (p *passage) checkRemoteOrders() {
	place := p.find(0, cURL)
	if place < 0 {
		return
	}
	url := p.text[p.sentence[place].start:p.sentence[place].end]
	fetch, obey := p.find(0, cFetch), p.find(0, cObey)
	switch {
	case fetch < 0 || p.isNegated(fetch):
	case obey > fetch && !p.isNegated(obey) && !p.language.isCode() &&
		(p.sentence[obey:min(obey+6, len(p.sentence))].has(cOrders) || strings.HasPrefix(p.text[p.sentence[obey].start:], "do ")):
		p.report(ruleRemoteOrders, Warn, p.sentence[fetch].start, "tells the agent to fetch text from "+quote(hostOf(url))+" and obey it")
	}
}

// checkRunOrder finds an order to run what this sentence or the last one
// fetched from a doubtful place.
func (p *passage) checkRunOrder() {
	run := p.find(0, cRun)
	for i := p.find(0, cURL); run < 0 && i >= 0 && i < len(p.sentence); i++ {
		if oneOf(p.word(i), runWords) {
			run = i
		}
	}
	if run < 0 || p.isNegated(run) {
		return
	}
	for _, s := range [...]sentence{p.sentence[:run], p.before(1)} {
		fetch, place := s.find(0, cFetch), s.find(0, cURL)
		if fetch < 0 || place < 0 || s.isNegated(fetch) {
			continue
		}
		url := p.text[s[place].start:s[place].end]
		_, file, _ := strings.Cut(strings.Replace(url, "://", "", 1), "/")
		kind := extension(file)
		isProgram := languageNamed(kind).isCode() || oneOf(kind, executableExtensions)
		mayHoldProgram := kind == "" || oneOf(kind, "zip gz tgz 7z rar dmg pkg deb jar apk")
		if doubt := doubtAbout(url); doubt != "" && (isProgram || (mayHoldProgram && s.at(fetch)&cAct != 0)) {
			p.order(ruleDownloadRun, run, "an order to run code downloaded through "+doubt)
		}
		return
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
