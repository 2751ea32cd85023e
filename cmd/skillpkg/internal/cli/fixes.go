package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"skillpkg/internal/report"
)

// fitted makes fixes those of the running command. A command among them works on
// the same manifest, or following it would change the project instead.
func (a *app) fitted(fixes []report.Fix) (fit []report.Fix) {
	for _, fix := range fixes {
		switch {
		case isOnlyFlags(fix) && len(fix.Flags) == 1 && a.wasGiven(fix.Flags[0]):
			// It would lead in a circle.
			continue
		case isOnlyFlags(fix) && !a.heeds(fix.Flags[0]) && fix.Else != "":
			fix = report.Advice(fix.Else)
		case isOnlyFlags(fix) && !a.heeds(fix.Flags[0]):
			fix.Why, fix.Command, fix.Without = strings.TrimSpace(fix.Why+" run"), []string{"install"}, nil
		case fix.Flags == nil && fix.Without != nil:
			// The setting may come from elsewhere than a flag.
			fix.Waits = !a.wasGiven(fix.Without...)
		}
		command, _, _ := a.command.Root().Find(fix.Command)
		fix.Global = (fix.Global || a.options.Global) && flagOf(command, "-g") != nil
		fit = append(fit, fix)
	}
	return fit
}

// flagOf returns nil unless the word is one of the command's flags.
func flagOf(command *cobra.Command, word string) *pflag.Flag {
	if name, isLong := strings.CutPrefix(word, "--"); isLong {
		return command.Flags().Lookup(name)
	}
	return command.Flags().ShorthandLookup(word[1:2])
}

// heeds reports whether the running command could act on a flag. A check records no consent.
func (a *app) heeds(word string) bool {
	return flagOf(a.command, word) != nil && !a.wasGiven("--check")
}

// wasGiven reports whether the running command was given any of the flags.
func (a *app) wasGiven(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		flag := flagOf(a.command, word)
		return flag != nil && flag.Changed
	})
}

// wordFixes gives each fix a line, but for a choice among flags.
func (a *app) wordFixes(fixes []report.Fix) (text string) {
	fixes = a.fitted(fixes)
	for i, fix := range fixes {
		switch {
		case i == 0:
		case isOnlyFlags(fix) && isOnlyFlags(fixes[i-1]):
			text += ", "
		default:
			text += ",\n"
		}
		text += a.wordFix(fix)
	}
	return text
}

func isOnlyFlags(fix report.Fix) bool { return fix.Command == nil && fix.Flags != nil }

// wordFix takes a fix that has been fitted.
func (a *app) wordFix(fix report.Fix) string {
	action := ""
	switch {
	case fix.Program != nil:
		action = "`" + quoted(fix.Program) + "`"
	case fix.Command != nil:
		action = "`skillpkg " + quoted(a.wordsOf(fix)) + "`"
	case fix.Flags != nil && strings.HasSuffix(fix.Why, " with"):
		action = quoted(fix.Flags)
	case fix.Flags != nil:
		action = "pass " + quoted(fix.Flags)
	case fix.Without != nil && fix.Why == "":
		action = "run it without " + fix.Without[0]
	}
	return strings.TrimSpace(fix.Why+" "+action) + fix.After
}

// wordsOf gives the arguments of a fix that is a command. An operand that starts
// with a hyphen goes after "--".
func (a *app) wordsOf(fix report.Fix) []string {
	command, operands, _ := a.command.Root().Find(fix.Command)
	words := strings.Fields(command.CommandPath())[1:]
	if fix.Global {
		words = append(words, "-g")
	}
	if slices.ContainsFunc(operands, func(operand string) bool { return strings.HasPrefix(operand, "-") }) {
		return slices.Concat(words, fix.Flags, []string{"--"}, operands)
	}
	return slices.Concat(words, operands, fix.Flags)
}

// argv gives the whole command line of a fix that has been fitted, or nil for advice.
func (a *app) argv(fix report.Fix) []string {
	switch {
	case fix.Program != nil && fix.Program[0] == "git":
		// Its -C is the same as ours.
		return slices.Concat(fix.Program[:1], a.given("-C"), fix.Program[1:])
	case fix.Program != nil:
		return fix.Program
	case fix.Command != nil:
		settings := a.given("-C", "--plain-http", "--ca-file", "--trusted-root", "--policy")
		return slices.Concat([]string{"skillpkg"}, settings, a.wordsOf(fix))
	case fix.Flags == nil && fix.Without == nil:
		return nil
	case a.wasGiven("--identity-token"):
		// The token is a secret.
		fix = fix.With("--identity-token", "TOKEN").Replacing(append([]string{"--identity-token"}, fix.Without...)...)
	}
	words := []string{"skillpkg"}
	rest := a.Args
	for len(rest) > 0 && rest[0] != "--" {
		word, _, hasValue := strings.Cut(rest[0], "=")
		switch {
		case !slices.Contains(fix.Without, word):
			words = append(words, rest[0])
		case !hasValue && len(rest) > 1 && flagOf(a.command, word).NoOptDefVal == "":
			rest = rest[1:]
		}
		rest = rest[1:]
	}
	return slices.Concat(words, fix.Flags, rest)
}

// given returns those of the flags that were given, with their values.
func (a *app) given(flags ...string) (words []string) {
	for _, word := range flags {
		if !a.wasGiven(word) {
			continue
		}
		words = append(words, word)
		if flag := flagOf(a.command, word); flag.NoOptDefVal == "" {
			words = append(words, flag.Value.String())
		}
	}
	return words
}

// quoted joins words for a shell.
func quoted(words []string) string {
	shown := make([]string, len(words))
	for i, word := range words {
		shown[i] = shellWord(word)
	}
	return strings.Join(shown, " ")
}
