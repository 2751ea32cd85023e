package scan

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode/utf8"
)

// Word lists are constant strings with a space between entries, so that they
// cost nothing until they are used.

// oneOf reports whether word is an entry of list. Every call in a script is
// looked up many times, so it tests eight places at once for the word's first
// byte with a space at the word's length from it.
func oneOf(word, list string) bool {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	size, last := len(word), len(list)-len(word)
	if size == 0 || last < 0 {
		return false
	}
	at := 0
	for first := uint64(word[0]) * ones; at < last && last >= 8; at += 8 {
		at = min(at, last-8) // the last eight overlap those before
		differs := (eightBytes(list[at:]) ^ first) | (eightBytes(list[at+size:]) ^ ' '*ones)
		for zeros := (differs - ones) &^ differs & highs; zeros != 0; zeros &= zeros - 1 {
			if isEntryAt(word, list, at+bits.TrailingZeros64(zeros)/8) {
				return true
			}
		}
	}
	for ; at <= last; at++ {
		if list[at] == word[0] && isEntryAt(word, list, at) {
			return true
		}
	}
	return false
}

func isEntryAt(word, list string, at int) bool {
	end := at + len(word)
	return (at == 0 || list[at-1] == ' ') && (end == len(list) || list[end] == ' ') && list[at:end] == word && !strings.Contains(word, " ")
}

// eightBytes copies nothing, since the compiler sees that the bytes are only read.
func eightBytes(text string) uint64 { return binary.LittleEndian.Uint64([]byte(text[:8])) }

func anyEntry(text, list string, match func(text, entry string) bool) bool {
	for entry := range strings.SplitSeq(list, " ") {
		if match(text, entry) {
			return true
		}
	}
	return false
}

func containsAny(text, list string) bool   { return anyEntry(text, list, strings.Contains) }
func startsWithAny(text, list string) bool { return anyEntry(text, list, strings.HasPrefix) }
func endsWithAny(text, list string) bool   { return anyEntry(text, list, strings.HasSuffix) }

// The classes that every byte of a skill is tested for come from a table, which
// spares the processor a branch that it cannot predict.
const (
	alnumByte   = 1 << iota
	wordByte    // and "_"
	encodedByte // and "+", "-" and "/"
)

// byteClasses holds the bits of each byte's classes as a digit, 32 to a row.
const byteClasses = "" +
	"00000000000000000000000000000000" +
	"00000000000404047777777777000000" +
	"07777777777777777777777777700006" +
	"07777777777777777777777777700000" +
	"00000000000000000000000000000000" +
	"00000000000000000000000000000000" +
	"00000000000000000000000000000000" +
	"00000000000000000000000000000000"

func isDigit(c byte) bool  { return c-'0' < 10 }
func isUpper(c byte) bool  { return c-'A' < 26 }
func isLower(c byte) bool  { return c-'a' < 26 }
func isLetter(c byte) bool { return isLower(c | 0x20) }
func isAlnum(c byte) bool  { return byteClasses[c]&alnumByte != 0 }
func isWord(c byte) bool   { return byteClasses[c]&wordByte != 0 }
func isHex(c byte) bool    { return isDigit(c) || (c|0x20)-'a' < 6 }
func isBlank(c byte) bool  { return c == ' ' || c == '\t' }
func isSpace(c byte) bool  { return isBlank(c) || c == '\n' }
func isQuote(c byte) bool  { return c == '"' || c == '\'' || c == '`' }

// skip returns the first offset at or after from whose byte is not in the class.
func skip(text string, from int, in func(byte) bool) int {
	for from < len(text) && in(text[from]) {
		from++
	}
	return from
}

func all(text string, in func(byte) bool) bool { return skip(text, 0, in) == len(text) }

// byteAt returns 0 outside the text.
func byteAt(text string, at int) byte {
	if at < 0 || at >= len(text) {
		return 0
	}
	return text[at]
}

// clip returns text[from:to], kept inside the text and to whole characters.
func clip(text string, from, to int) string {
	from, to = min(max(from, 0), len(text)), min(max(to, 0), len(text))
	for n := 1; n < utf8.UTFMax && from < to && !utf8.RuneStart(text[from]); n++ {
		from++
	}
	for n := 1; n < utf8.UTFMax && to > from && to < len(text) && !utf8.RuneStart(text[to]); n++ {
		to--
	}
	return text[min(from, to):to]
}

// indexFrom returns the offset of the next needle, or the length of the text.
func indexFrom(text string, from int, needle string) int {
	if from < len(text) {
		if at := strings.Index(text[from:], needle); at >= 0 {
			return from + at
		}
	}
	return len(text)
}

// occurrences yields the offset of each needle in text.
func occurrences(text, needle string) func(func(int) bool) {
	return func(yield func(int) bool) {
		for at := indexFrom(text, 0, needle); at < len(text) && yield(at); {
			at = indexFrom(text, at+len(needle), needle)
		}
	}
}

// lowerASCII keeps every offset, which strings.ToLower does not.
func lowerASCII(text string) string {
	first := skip(text, 0, func(c byte) bool { return !isUpper(c) })
	if first == len(text) {
		return text
	}
	lower := []byte(text)
	for i := first; i < len(lower); i++ {
		if isUpper(lower[i]) {
			lower[i] |= 0x20
		}
	}
	return string(lower)
}

// hashWord ignores the case of ASCII letters.
func hashWord(word string) (hash uint32) {
	for i := range len(word) {
		hash = hashByte(hash, word[i])
	}
	return hash
}

func hashByte(hash uint32, c byte) uint32 { return hash*131 + uint32(c|0x20) }

// A hashSet holds words by their hash. It may claim a word that it lacks, so it
// serves only to pass over text, where a collision costs nothing but time.
type hashSet [1 << (hashBits - 6)]uint64

const hashBits = 17

// slotOf spreads a hash over hashBits bits.
func slotOf(hash uint32) uint32 { return hash * 0x9E3779B1 >> (32 - hashBits) }

func newHashSet(list string) *hashSet {
	var set hashSet
	for word := range strings.SplitSeq(list, " ") {
		set.add(hashWord(word))
	}
	return &set
}

// find returns the offset of the next word of the set, or the length of the text.
// It takes no branch at the end of a word, which the processor could not predict.
func (s *hashSet) find(text string, from int) int {
	var hash uint32
	end := from
	for ; end < len(text); end++ {
		c := text[end]
		inWord := -uint32(byteClasses[c] & wordByte / wordByte) // all ones or none
		if ended := hash &^ inWord; s.has(ended) && ended != 0 {
			break
		}
		hash = hashByte(hash, c) & inWord
	}
	if hash == 0 || !s.has(hash) {
		return len(text)
	}
	for end > from && isWord(text[end-1]) {
		end--
	}
	return end
}

func (s *hashSet) add(hash uint32) { s[slotOf(hash)/64] |= 1 << (slotOf(hash) % 64) }

func (s *hashSet) has(hash uint32) bool { return s[slotOf(hash)/64]&(1<<(slotOf(hash)%64)) != 0 }

// baseName returns the last element of a Unix or Windows path.
func baseName(path string) string { return path[strings.LastIndexAny(path, `/\`)+1:] }
