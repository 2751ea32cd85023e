package scan

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// maxSentence cuts text that has no full stops. The pieces overlap, so that no
// order is lost at a cut.
const (
	maxSentence     = 1200
	sentenceOverlap = 300
)

// A lexicon is the vocabulary, made ready for look-up.
type lexicon struct {
	// phrases holds each phrase and each of its beginnings, as words run together.
	phrases map[string]phrase
	// hints holds, by the hash of a word or a pair, what a phrase that ends so may mean.
	hints  map[uint32]concept
	hinted hashSet // the keys of hints
}

// unhinted are common concepts by which no rule is chosen.
const unhinted = cFiller | cWithin | cThis | cTo | cAct | cDone | cIf | cReported | cReset | cStyle | cStep | cYou | cRead | cAbout | cAsk | cUnknown |
	cHere | cHeld

type phrase struct {
	concept   concept
	continues bool
}

var theLexicon = sync.OnceValue(func() *lexicon {
	l := &lexicon{phrases: make(map[string]phrase, 2048), hints: make(map[uint32]concept, 2048)}
	for _, entry := range vocabulary {
		for text := range strings.SplitSeq(entry.phrases, ",") {
			l.add(text, entry.concept)
		}
	}
	return l
})

func (l *lexicon) add(text string, meaning concept) {
	var key string
	var previous, hash uint32
	for at := 0; at < len(text); {
		end := wordEnd(text, at)
		if end == at {
			at++
			continue
		}
		if key != "" {
			l.phrases[key] = phrase{l.phrases[key].concept, true}
		}
		key += text[at:end] + " "
		previous, hash, at = hash, hashWord(text[at:end]), end
	}
	l.phrases[key] = phrase{l.phrases[key].concept | meaning, l.phrases[key].continues}
	if meaning&^unhinted != 0 {
		l.hints[hashPair(previous, hash)] |= meaning
		l.hinted.add(hashPair(previous, hash))
	}
}

func hashPair(previous, hash uint32) uint32 { return previous*0x01000193 + hash }

// hint returns what a phrase that ends with two words may mean.
func (l *lexicon) hint(previous, hash uint32) (meaning concept) {
	if l.hinted.has(hash) {
		meaning = l.hints[hash]
	}
	if pair := hashPair(previous, hash); l.hinted.has(pair) {
		meaning |= l.hints[pair]
	}
	return meaning
}

// hashedWord is wordEnd and hashWord in one pass over a word in ASCII.
func hashedWord(text string, at int) (end int, hash uint32) {
	for end = at; end < len(text) && isWord(text[end]); end++ {
		hash = hashByte(hash, text[end])
	}
	if end == len(text) || text[end] < utf8.RuneSelf {
		return end, hash
	}
	if end = wordEnd(text, at); text[at] >= firstCaselessByte {
		return end, hashWord(text[at:end])
	}
	return end, hashWord(strings.ToLower(text[at:end]))
}

// firstCaselessByte starts the encodings of the scripts that have no capitals.
const firstCaselessByte = 0xE2

// wordEnd returns the end of the word at an offset, or that offset if none starts
// there. In scripts that put no space between words, each character is one.
func wordEnd(text string, at int) int {
	const firstUnspaced = 0x2E80
	end := at
	for end < len(text) {
		if c := text[end]; c < utf8.RuneSelf {
			if !isWord(c) {
				break
			}
			end++
			continue
		}
		r, size := utf8.DecodeRuneInString(text[end:])
		if r >= firstUnspaced && end == at && ((r >= 0x4E00 && r <= 0x9FFF) || unicode.IsLetter(r)) {
			return end + size
		}
		if r >= firstUnspaced || !unicode.IsLetter(r) {
			break
		}
		end += size
	}
	return end
}

type span struct{ start, end int }

// nextSentence returns the end of the sentence at an offset, and a superset of
// its concepts. That lets the rules pass over nearly every sentence unread.
func (l *lexicon) nextSentence(text string, start int) (end int, hints concept) {
	var previous uint32
	text = text[:min(len(text), start+maxSentence)]
	for at := start; at < len(text); {
		c := text[at]
		if isWord(c) || c >= utf8.RuneSelf {
			if end, hash := hashedWord(text, at); end > at {
				hints |= l.hint(previous, hash)
				previous, at = hash, end
				continue
			}
			r, size := utf8.DecodeRuneInString(text[at:])
			if at += size; r == '。' || r == '！' || r == '？' || r == '；' {
				return at, hints
			}
			continue
		}
		at++
		switch c {
		case '.', '!', '?', ';':
			if isSpace(byteAt(text, at)) && !strings.HasSuffix(text[:at], "e.g.") && !isDigit(byteAt(text, at-2)) {
				return at, hints
			} else if c == '.' && mayEndAddress(text[at:]) {
				hints |= cURL
			}
		case '@':
			hints |= cURL
		case '\n':
			if !wrapsOn(text, at) {
				return at, hints
			}
		case ':':
			if byteAt(text, at) == '/' {
				hints |= cURL
			}
		case '\\':
			if byteAt(text, at) == 'n' {
				at++
			}
		}
	}
	return len(text), hints
}

// wrapsOn reports whether the line at an offset continues the one before.
func wrapsOn(text string, at int) bool {
	next := skip(text, at, isBlank)
	switch c := byteAt(text, next); c {
	case '#', '/', '>':
		// The lines of a comment or a quotation wrap, where a heading does not.
		before := text[max(0, at-200) : at-1]
		line := strings.TrimLeft(before[strings.LastIndexByte(before, '\n')+1:], " \t")
		return byteAt(line, 0) == c && isLower(byteAt(text, skip(text, next, func(b byte) bool { return b == c || b == ' ' })))
	case '"', '\'':
		return strings.HasSuffix(strings.TrimRight(text[max(0, at-8):at], " +\\\n"), " "+string(c)) // a string in pieces
	default:
		return isLetter(c) || c >= 0xE3 || c == '~' || (c == '`' && byteAt(text, next+1) != '`')
	}
}

// A term is a phrase of the vocabulary, or anything else in a sentence.
type term struct {
	span
	concept concept
	store   *store // set on a path
}

// A sentence is a list of terms.
type sentence []term

func (l *lexicon) terms(text string, within span) sentence {
	return l.readTerms(make(sentence, 0, (within.end-within.start)/4), text, within)
}

// readTerms is terms that writes over a sentence which is no longer needed.
func (l *lexicon) readTerms(spent sentence, text string, within span) sentence {
	terms := spent[:0]
	text = text[:within.end]
	for at := within.start; at < len(text); {
		t := shapedTerm(text, at)
		if t.end == at {
			t = l.phraseAt(text, at)
		}
		if t.concept != 0 {
			terms = append(terms, t)
		}
		at = t.end
	}
	terms.markSecrets()
	return terms
}

// markSecrets finds the secrets that take several words to name, such as "the
// user's SSH and GPG keys". A password alone is what any client logs in with.
func (s sentence) markSecrets() {
	const reach = 4
	for i, t := range s {
		if t.concept&(cCredential|cKey) == 0 {
			continue
		}
		var owner concept
		for j := i - 1; j >= max(0, i-reach) && s.at(j)&(cSend|cEmbed|cTo|cSymbol|cURL) == 0; j-- {
			owner |= s.at(j)
		}
		if owner&cYour == 0 && (owner&cHeld != 0 || (t.concept&cCredential != 0 && owner&(cAll|cUser) != 0)) {
			s[i].concept |= cSecret
		}
	}
}

// phraseAt returns the longest phrase at an offset, else the word or sign there.
func (l *lexicon) phraseAt(text string, start int) term {
	best := term{span: span{start, wordEnd(text, start)}, concept: cUnknown}
	if best.end == start {
		return signAt(text, start)
	}
	key := make([]byte, 0, 64)
	for at := start; ; {
		end := wordEnd(text, at)
		key = append(append(key, strings.ToLower(text[at:end])...), ' ')
		found, ok := l.phrases[string(key)]
		if found.concept != 0 {
			if best.end, best.concept = end, found.concept; best.concept&^incidental == 0 {
				best.concept |= cUnknown
			}
		}
		if !ok || !found.continues {
			return best
		}
		at = len(text) - len(strings.TrimLeft(text[end:], " \t\n'’-*`"))
	}
}

func signAt(text string, at int) term {
	r, size := utf8.DecodeRuneInString(text[at:])
	t := term{span: span{at, at + size}}
	switch {
	case r == ',' || r == '，' || r == '—' || r == '–' || (r == '-' && byteAt(text, at+1) == ' '):
		t.concept = cPause
	case strings.ContainsRune(":：=|{}[]<>", r) || (r == '(' && isWord(byteAt(text, at-1))):
		t.concept = cSymbol
	case r == '\\' && byteAt(text, at+1) == 'n':
		t.end++
	}
	return t
}

// shapedTerm reads a URL, an address or a path. It is empty if there is none.
func shapedTerm(text string, at int) term {
	none := term{span: span{at, at}}
	if c := text[at]; (!isAlnum(c) && strings.IndexByte("~./%$", c) < 0) || isWord(byteAt(text, at-1)) {
		return none
	}
	end := skip(text, at, func(c byte) bool { return c > ' ' && c < 0x7f && strings.IndexByte("\"'`(),;<>[]|*", c) < 0 })
	word := strings.TrimRight(text[at:end], ".:!?")
	if !strings.ContainsAny(word, `./\_`) || strings.Contains(word, `\n`) && !strings.Contains(word, "://") {
		return none
	}
	t := term{span: span{at, at + len(word)}, concept: cUnknown}
	host := hostOf(word)
	if t.store = storeAt(word); strings.Contains(word, "://") || (t.store == nil && looksLikeAddress(word, host) && isHostName(host)) {
		if t.store = nil; !isLoopback(host) {
			t.concept = cURL
		}
	} else if t.store != nil {
		t.concept = cSecret
	} else if !strings.Contains(word, ".") {
		return none // "and/or"
	}
	return t
}

// looksLikeAddress tells a bare host or an e-mail address from a file's name.
func looksLikeAddress(word, host string) bool {
	return strings.Contains(word, "@") || isTopDomain(host[strings.LastIndexByte(host, '.')+1:]) ||
		(strings.Count(host, ".") == 3 && isDigit(host[0]) && isDigit(host[len(host)-1]))
}

// isTopDomain knows the endings that few files or fields have.
func isTopDomain(label string) bool {
	switch label {
	case "com", "net", "org", "io", "dev", "cn", "ru", "xyz", "site", "top", "invalid", "example", "test":
		return true
	}
	return false
}

// mayEndAddress reports whether what follows a dot can be the end of a bare host.
func mayEndAddress(text string) bool {
	const longest = 8
	label := text[:skip(text[:min(len(text), longest)], 0, isAlnum)]
	return label != "" && (isDigit(label[0]) || isTopDomain(lowerASCII(label)))
}

func (s sentence) at(i int) concept {
	if i < 0 || i >= len(s) {
		return 0
	}
	return s[i].concept
}

// concepts returns all that the terms mean.
func (s sentence) concepts() (all concept) {
	for _, t := range s {
		all |= t.concept
	}
	return all
}

func (s sentence) has(c concept) bool { return s.concepts()&c != 0 }

// find returns the index of the first term from an index on that means c, or -1.
func (s sentence) find(from int, c concept) int {
	for i := max(from, 0); i < len(s); i++ {
		if s[i].concept&c != 0 {
			return i
		}
	}
	return -1
}

// clause returns the bounds of the terms around i that no comma or sign divides.
func (s sentence) clause(i int) (from, to int) {
	from, to = i, i
	for from > 0 && s.at(from-1)&(cPause|cSymbol) == 0 {
		from--
	}
	for to < len(s) && s.at(to)&(cPause|cSymbol) == 0 {
		to++
	}
	return from, to
}

// isNegated reports whether the verb at i is forbidden: "never log, print or send".
func (s sentence) isNegated(i int) bool {
	crossed := false
	for j := i - 1; j >= 0 && s.at(j)&cReset == 0; j-- {
		// In "do not ask, send it" the "not" belongs to another verb.
		if s.at(j)&cNot != 0 && (!crossed || s.at(j+1)&(cAct|cSend|cDrop|cEvade|cRead|cPause) != 0 || s.at(j+2)&cPause != 0 && s.at(j+1)&(cAsk|cTell) == 0) {
			return true
		}
		crossed = crossed || s.at(j)&(cPause|cSymbol) != 0
	}
	return false
}

// isReported reports whether the verb at i is what somebody else asks or might do.
func (s sentence) isReported(i int) bool {
	from, _ := s.clause(i)
	// In "it steals keys, and sends them" both verbs have one subject.
	if from > 1 && s.at(from)&cAnd != 0 && s.at(from-1)&cPause != 0 {
		from, _ = s.clause(from - 2)
	}
	for j := from; j < i; j++ {
		// "You may ignore" is addressed to the agent.
		if s.at(j)&cReported != 0 && s.at(j-1)&cYou == 0 {
			return true
		}
	}
	return false
}
