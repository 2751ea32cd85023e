package bom

import "testing"

func TestDecode(t *testing.T) {
	for saved, want := range map[string]string{
		"":                      "",
		"né":                    "né",
		"\xef\xbb\xbfné":        "né",
		"\xff\xfen\x00\xe9\x00": "né",
		"\xfe\xff\x00n\x00\xe9": "né",
		"\xff\xfen\x00\xe9":     "n\ufffd",
		"n\xe9":                 "n\xe9",
	} {
		if got := string(Decode([]byte(saved))); got != want {
			t.Errorf("%q is read as %q, want %q", saved, got, want)
		}
	}
}
