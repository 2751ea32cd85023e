package cli

import (
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"skillpkg/internal/report"
)

// A noteJSON is a note with its fixes also as a person reads them.
type noteJSON struct {
	report.Note
	Fix string `json:"fix,omitempty"`
}

func (a *app) notesJSON(notes []report.Note) []noteJSON {
	worded := []noteJSON{}
	for _, note := range notes {
		worded = append(worded, noteJSON{note, wordFixes(a.command, note.Fixes)})
	}
	return worded
}

// wordFixes gives each fix a line. Command is the one that is running.
func wordFixes(command *cobra.Command, fixes []report.Fix) string {
	var lines []string
	for _, fix := range fixes {
		if fix.Else != "" && !takesFlags(command, fix) {
			fix = report.Advice(fix.Else)
		}
		lines = append(lines, strings.TrimSpace(fix.Why+" "+wordAction(command, fix))+fix.After)
	}
	return strings.Join(lines, ",\n")
}

func takesFlags(command *cobra.Command, fix report.Fix) bool {
	return command.Flags().Lookup(strings.TrimPrefix(fix.Flags[0], "--")) != nil
}

func wordAction(command *cobra.Command, fix report.Fix) string {
	switch {
	case fix.Program != nil:
		return "`" + strings.Join(quoted(fix.Program), " ") + "`"
	case fix.Command != nil:
		return commandLine(command, fix)
	case fix.Flags == nil:
		return ""
	case !takesFlags(command, fix):
		fix.Command = []string{"install"}
		return "run " + commandLine(command, fix)
	}
	return "pass " + strings.Join(quoted(fix.Flags), " ")
}

// commandLine works on the same manifest as the running command, or following it
// would change the project instead.
func commandLine(running *cobra.Command, fix report.Fix) string {
	command, operands, _ := running.Root().Find(fix.Command)
	words := strings.Fields(command.CommandPath())[1:]
	if (fix.Global || scopeOf(running).global) && command.Flags().Lookup("global") != nil {
		words = append(words, "-g")
	}
	isLikeFlag := slices.ContainsFunc(operands, func(operand string) bool { return strings.HasPrefix(operand, "-") })
	if isLikeFlag {
		words = slices.Concat(words, quoted(fix.Flags), []string{"--"})
	}
	for _, operand := range operands {
		words = append(words, shellWord(operand))
	}
	if !isLikeFlag {
		words = append(words, quoted(fix.Flags)...)
	}
	return "`skillpkg " + strings.Join(words, " ") + "`"
}

// quoted leaves the names of flags as they are.
func quoted(words []string) []string {
	shown := make([]string, len(words))
	for i, word := range words {
		shown[i] = shellWord(word)
		if isFlagName.MatchString(word) {
			shown[i] = word
		}
	}
	return shown
}

var isFlagName = regexp.MustCompile(`^-[-a-zA-Z]+$`)
