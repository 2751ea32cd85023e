package jsonedit

import (
	"strings"
	"testing"
)

func parse(t *testing.T, text string) *Document {
	t.Helper()
	document, err := Parse([]byte(text))
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return document
}

var additions = map[string]struct{ before, after string }{
	"one line":       {`{"a": 1}`, `{"a": 1, "k": {"on":true}}`},
	"empty":          {`{}`, `{ "k": {"on":true}}`},
	"tabs":           {"{\n\t\"a\": 1\n}\n", "{\n\t\"a\": 1,\n\t\"k\": {\n\t\t\"on\": true\n\t}\n}\n"},
	"Windows":        {"\uFEFF{\r\n \"a\": 1\r\n}", "\uFEFF{\r\n \"a\": 1,\r\n \"k\": {\r\n  \"on\": true\r\n }\r\n}"},
	"trailing comma": {`{"a": 1,}`, `{"a": 1, "k": {"on":true},}`},
	"last comment":   {"{\n \"a\": 1 // why \n}// end", "{\n \"a\": 1, // why \n \"k\": {\n  \"on\": true\n }\n}// end"},
	"only a comment": {"{\n  // none\n}", "{\n  // none\n  \"k\": {\n    \"on\": true\n  }\n}"},
}

func TestAddingAndRemovingLeavesTheRest(t *testing.T) {
	for name, test := range additions {
		document := parse(t, test.before)
		if err := document.Set([]string{"k", "on"}, []byte("true")); err != nil || string(document.Bytes()) != test.after {
			t.Errorf("%s: adding gives %q, with the error %v", name, document.Bytes(), err)
		}
		document = parse(t, test.after)
		document.Remove([]string{"k"})
		if got := string(document.Bytes()); got != test.before {
			t.Errorf("%s: removing gives %q", name, got)
		}
	}
}

func TestRemovingKeepsComments(t *testing.T) {
	for before, after := range map[string]string{
		"{\n // above\n \"k\": 1,\n \"a\": 2\n}":  "{\n // above\n \"a\": 2\n}",
		"{\n \"a\": 2,\n \"k\": 1 // beside\n}":   "{\n \"a\": 2\n // beside\n}",
		"{\"a\": 2, // of a\n \"k\": 1}":          "{\"a\": 2 // of a\n }",
		`{"k"/*1*/:/*2*/1/*3*/,"a":2}`:            `{/*1*//*2*//*3*/"a":2}`,
		`{"a": 2 /* of a */, "k": 1}`:             `{"a": 2 /* of a */}`,
		`{"k": "shadowed", "k": "read", "a": {}}`: `{"k": "shadowed", "a": {}}`,
	} {
		document := parse(t, before)
		document.Remove([]string{"k"})
		if got := string(document.Bytes()); got != after {
			t.Errorf("%q becomes %q", before, got)
		}
	}
}

func TestGet(t *testing.T) {
	for text, want := range map[string]string{
		`{"p": {"k": {"b": 1.50, "a": "\u0078/y",}}}`: `{"a":"x/y","b":1.50}`,
		`{"p": {"k": [1 /* mine */]}}`:                `[1 /* mine */]`,
		`{"p": {/* beside */ "k": null}}`:             `null`,
		`{"p": {"k": 1}, "p": {}}`:                    ``,
		`{"p": []}`:                                   ``,
		"":                                            ``,
	} {
		if got := string(parse(t, text).Get([]string{"p", "k"})); got != want {
			t.Errorf("%s holds %s", text, got)
		}
	}
}

func FuzzEdit(f *testing.F) {
	for _, test := range additions {
		f.Add(test.before)
		f.Add(test.after)
	}
	f.Fuzz(func(t *testing.T, text string) {
		key := []string{"k"}
		document, err := Parse([]byte(text))
		if err != nil || strings.TrimSpace(strings.TrimPrefix(text, byteOrderMark)) == "" {
			return
		}
		isNew := document.Get(key) == nil
		if err := document.Set(key, []byte("[1]")); err != nil {
			t.Fatal(err)
		}
		document = parse(t, string(document.Bytes()))
		if got := string(document.Get(key)); got != "[1]" {
			t.Errorf("the value is %s", got)
		}
		document.Remove(key)
		if got := parse(t, string(document.Bytes())).Bytes(); isNew && string(got) != text {
			t.Errorf("%q becomes %q", text, got)
		}
	})
}
