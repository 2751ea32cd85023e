package scan

import (
	"slices"
	"strings"
	"testing"
)

func TestOneOfAgreesWithSplitting(t *testing.T) {
	const longest = "a ab os.system `a b! system 运行 run runs x abcdefghijklmnopq ba b"
	for size := range len(longest) + 1 {
		list := longest[:size]
		entries := strings.Fields(list)
		for from := range len(longest) {
			for to := from; to <= len(longest); to++ {
				word := longest[from:to]
				if got, want := oneOf(word, list), slices.Contains(entries, word); got != want {
					t.Fatalf("oneOf(%q, %q) = %v, want %v", word, list, got, want)
				}
			}
		}
	}
}

func TestHashSetFindsWholeWords(t *testing.T) {
	set := newHashSet("curl rm")
	for text, want := range map[string]int{"": 0, "curl": 0, "a CURL b": 2, "form rm": 5, "curly": 5, "rm_a, 中rm.": 9} {
		if got := set.find(text, 0); got != want {
			t.Errorf("find(%q) = %d, want %d", text, got, want)
		}
	}
}
