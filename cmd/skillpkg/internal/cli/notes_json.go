package cli

import (
	"errors"
	"os"
	"strings"

	"skillpkg/internal/report"
)

// notesVariable names a file that gains a line of JSON for each command's notes,
// whatever the command prints.
const notesVariable = "SKILLPKG_NOTES_FILE"

// told is what a command has said beside its result.
type told struct {
	Errors []noteJSON `json:"errors,omitempty"`
	// Warnings is empty, and not nil, for a command that could have had some.
	Warnings []noteJSON `json:"warnings,omitzero"`
	Hints    []fixJSON  `json:"hints,omitempty"`
}

// A noteJSON is a note with its fixes, both as data and as a person reads them.
type noteJSON struct {
	report.Note
	Rule  string    `json:"rule,omitempty"`
	Fixes []fixJSON `json:"fixes,omitempty"`
	Fix   string    `json:"fix,omitempty"`
}

// A fixJSON is a fix as a program can run it.
type fixJSON struct {
	report.Fix
	Text string `json:"text"`
	// Argv is the whole command line, for the folder in which this command was started.
	Argv []string `json:"argv,omitempty"`
	// Blanks are the words of Argv that somebody must fill in.
	Blanks []string `json:"blanks,omitempty"`
}

func (a *app) notesJSON(notes []report.Note) []noteJSON {
	worded := make([]noteJSON, len(notes))
	for i, note := range notes {
		worded[i] = noteJSON{Note: note, Fixes: a.fixesJSON(note.Fixes), Fix: a.wordFixes(note.Fixes)}
		if note.Kind == report.Finding {
			worded[i].Rule = note.Subject
		}
	}
	return worded
}

func (a *app) fixesJSON(fixes []report.Fix) (runnable []fixJSON) {
	for _, fix := range a.fitted(fixes) {
		argv := a.argv(fix)
		fix.Waits = fix.Waits || argv == nil
		runnable = append(runnable, fixJSON{fix, a.wordFix(fix), argv, report.Blanks(argv)})
	}
	return runnable
}

// record may be called from any goroutine.
func (a *app) record(more told) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.told.Warnings == nil && more.Warnings != nil {
		a.told.Warnings = []noteJSON{}
	}
	a.told.Errors = append(a.told.Errors, more.Errors...)
	a.told.Warnings = append(a.told.Warnings, more.Warnings...)
	a.told.Hints = append(a.told.Hints, more.Hints...)
}

// printObject holds a result back until [app.flushJSON] can add the notes to it.
func printObject[T any](a *app, result T) (err error) {
	a.result, err = encodeJSON(result, "  ")
	return err
}

// flushJSON prints the notes as keys of the result, or in its place if there is
// none. Where stdout holds something else, such as an array, they end stderr.
func (a *app) flushJSON() error {
	a.mu.Lock()
	notes, result := a.told, a.result
	a.told, a.result = told{}, ""
	a.mu.Unlock()
	line, err := encodeJSON(notes, "")
	if err != nil {
		return err
	}
	indented, _ := encodeJSON(notes, "  ")
	line = disarm(safeJSON(line), inJSON)
	failed := len(notes.Errors) > 0
	warned := len(notes.Warnings) > 0 && !a.console.quiet
	switch {
	case result != "":
		a.console.jsonText(joinObjects(result, indented))
	case a.json && failed && (!a.console.hasData || a.watches):
		a.console.jsonText(indented)
	case a.json && (failed || warned):
		a.console.writeExact(a.Stderr, line)
	}
	if a.notesFile == "" {
		return nil
	}
	file, err := os.OpenFile(a.notesFile, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(line)
	return errors.Join(err, file.Close())
}

// joinObjects gives the first of two indented objects the keys of the second.
func joinObjects(first, second string) string {
	keys, hasKeys := strings.CutPrefix(second, "{\n")
	if !hasKeys {
		return first
	}
	return strings.TrimSuffix(first, "\n}\n") + ",\n" + keys
}
