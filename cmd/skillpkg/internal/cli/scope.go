package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// A scope is the manifest that a command works on. A suggested command must
// work on the same one, or following it would change the project instead.
type scope struct{ global bool }

func scopeOf(command *cobra.Command) scope {
	global, _ := command.Flags().GetBool("global")
	return scope{global}
}

func (a *app) scope() scope { return scope{a.options.Global} }

// suggest words a command that takes -g. Each word must be quoted already.
func (s scope) suggest(command string, words ...string) string {
	if s.global {
		command += " -g"
	}
	return suggest(slices.Concat([]string{command}, words)...)
}

// suggest words a command that means the same in every scope.
func suggest(words ...string) string {
	return "`skillpkg " + strings.Join(withOperandsLast(words), " ") + "`"
}

// withOperandsLast puts an operand that starts with a hyphen after "--", and so the
// flags before it. In the words of a hint, such operands come before any flag.
func withOperandsLast(words []string) []string {
	flagsAt := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "-") })
	if flagsAt < 0 {
		flagsAt = len(words)
	}
	at := slices.IndexFunc(words[:flagsAt], func(word string) bool { return strings.HasPrefix(word, "'-") })
	if at < 0 {
		return words
	}
	return slices.Concat(words[:at], words[flagsAt:], []string{"--"}, words[at:flagsAt])
}
