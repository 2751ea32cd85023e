package ascii

import "strings"

// maxSought is the length of the longest word that a Finder can hold.
const maxSought = 31

// A Finder looks for whole words in a text, in any case.
type Finder struct {
	words map[string]bool
	// starts has the first letters of the words of each length, which rule out most of a text's.
	starts [maxSought + 1]Class
}

// NewFinder returns a Finder of a list's entries, which are in lower case.
func NewFinder(list string) *Finder {
	f := &Finder{words: map[string]bool{}}
	for word := range strings.FieldsSeq(list) {
		f.words[word] = true
		f.starts[len(word)][word[0]] = true
		f.starts[len(word)][strings.ToUpper(word)[0]] = true
	}
	return f
}

// Find returns the offset of the next word that is sought, or the length of the text.
func (f *Finder) Find(text string, from int) int {
	for from < len(text) {
		end := WordEnd(text, from)
		if f.Holds(text[from:end]) {
			return from
		}
		from = end + 1
	}
	return len(text)
}

// Holds reports whether word is one that is sought.
func (f *Finder) Holds(word string) bool {
	if len(word) > maxSought || !f.starts[len(word)][ByteAt(word, 0)] {
		return false
	}
	return f.words[string(AppendLower(make([]byte, 0, maxSought), word))]
}
