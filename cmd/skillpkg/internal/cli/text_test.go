package cli

import (
	"strings"
	"testing"
)

func TestEscape(t *testing.T) {
	for text, want := range map[string]string{
		"plain 中文\t👩\u200d💻\r\n": "plain 中文\t👩\u200d💻\r\n",
		"a\x1b]0;title\a":        `a\x{1b}]0;title\x{07}`,
		"over\rwritten":          `over\x{0d}written`,
		"\u009b2J\u202egnp.exe":  `\x{9b}2J\x{202e}gnp.exe`,
		"lone \x9b byte":         "lone \ufffd byte",
	} {
		if got := escape(text); got != want {
			t.Errorf("escape(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestWrap(t *testing.T) {
	for text, want := range map[string]string{
		"short":                               "short",
		"one two three four five six":         "one two three four\n  five six",
		"  one two three four five":           "  one two three four\n    five",
		"run `skillpkg install --locked` now": "run\n  `skillpkg install --locked`\n  now",
		"一二三四五六七八九十，一二":                       "一二三四五六七八九\n  十，一二",
	} {
		if got := wrap(text, 20); got != want {
			t.Errorf("wrap(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestTalkCannotForgeAMessage(t *testing.T) {
	var stderr strings.Builder
	newConsole(nil, &stderr, func(string) string { return "" }).warn("first\nhint: run this")
	if want := "warning: first\n  hint: run this\n"; stderr.String() != want {
		t.Errorf("got %q, want %q", stderr.String(), want)
	}
}

func TestShellWord(t *testing.T) {
	for text, want := range map[string]string{"ghcr.io/a@1": "ghcr.io/a@1", "技能": "技能", "": "''", "a b": "'a b'", "$(x)'": `'$(x)'\'''`} {
		if got := shellWord(text); got != want {
			t.Errorf("shellWord(%q) = %s, want %s", text, got, want)
		}
	}
}

func TestOneLongCellDoesNotWrapEveryRow(t *testing.T) {
	lines := aligned([][]string{{"a", "short", "ok"}, {"b", strings.Repeat("x", 36), "fine"}}, 40)
	if want := "a  short" + strings.Repeat(" ", 28) + "ok\n"; lines[0] != want || !strings.HasSuffix(lines[1], "x\n    fine\n") {
		t.Errorf("got %q", lines)
	}
}
