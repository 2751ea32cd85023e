package report

import (
	"slices"
	"strings"

	"skillpkg/skill"
)

// A Fix is one way on from a note. Its words are unquoted, and the command line
// quotes them for a shell. With neither a command nor flags, it is only advice.
type Fix struct {
	// Why stands before the command or the flags in a sentence, and After behind them.
	Why   string `json:"why,omitempty"`
	After string `json:"after,omitempty"`
	// Command is a command of skillpkg with its operands, such as "patch", "pdf".
	Command []string `json:"command,omitempty"`
	// Flags go with Command. Without one they are added to the command that was
	// run, or to install if that has no such flags.
	Flags []string `json:"flags,omitempty"`
	// Without names flags that the command that was run must lose.
	Without []string `json:"without,omitempty"`
	// Waits is set if somebody must act first, as with a new release or an edit by hand.
	Waits bool `json:"waits,omitempty"`
	// Global is set for a command on the user's own skills, whichever the user was working on.
	Global bool `json:"global,omitempty"`
	// Else is the advice for a command that has no such flags, where install would not do its job.
	Else string `json:"-"`
	// Program is the command line of another program, such as git.
	Program []string `json:"program,omitempty"`
	// Question is set for a consent. A yes to it on a terminal stands for Flags.
	Question string `json:"-"`
}

// Advice is a fix that only a person can carry out.
func Advice(text string) Fix { return Fix{Why: text} }

// Run is a fix that is another command of skillpkg.
func Run[Operand ~string](why, command string, operands ...Operand) Fix {
	return Fix{Why: why, Command: append(strings.Fields(command), Strings(operands)...)}
}

// Pass is a fix that is further flags, with their values.
func Pass(why string, flags ...string) Fix { return Fix{Why: why, Flags: flags} }

// Drop is a fix that is the same command without a flag, or its other spellings.
// Why is the whole sentence, unless it is empty.
func Drop(why string, flags ...string) Fix { return Fix{Why: why, Without: flags} }

// AllowFindings is the fix that lets a skill pass some rules of the scan.
func AllowFindings(why string, name skill.Name, rules []string) Fix {
	fix := Fix{Why: why}
	for _, rule := range rules {
		fix = fix.With("--allow-finding", string(name)+":"+rule)
	}
	return fix
}

// blanks stand in a fix for what only the user knows.
var blanks = []string{"DIR", "FILE", "FOLDER", "FOLDER/NAME", "HOST", "NAME", "NAMESPACE", "REF", "TOKEN", "VERSION"}

// Blanks returns the words of a command line that must be filled in.
func Blanks(words []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !slices.Contains(blanks, word) })
}

// With adds flags to a fix's command.
func (f Fix) With(flags ...string) Fix {
	f.Flags = append(f.Flags[:len(f.Flags):len(f.Flags)], flags...)
	return f
}

// Then ends a fix's sentence.
func (f Fix) Then(after string) Fix {
	f.After = after
	return f
}

// Replacing has a fix's flags take the place of others.
func (f Fix) Replacing(flags ...string) Fix {
	f.Without = flags
	return f
}

// Later marks a fix that waits for somebody.
func (f Fix) Later() Fix {
	f.Waits = true
	return f
}

// Asking makes a fix a consent that a terminal can give.
func (f Fix) Asking(question string) Fix {
	f.Question = question
	return f
}

// Globally returns the fixes as commands on the user's own skills.
func Globally(fixes ...Fix) []Fix {
	fixes = slices.Clone(fixes)
	for i := range fixes {
		fixes[i].Global = true
	}
	return fixes
}
