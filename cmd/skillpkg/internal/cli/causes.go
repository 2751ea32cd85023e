package cli

import (
	"fmt"
	"regexp"
	"strings"

	"skillpkg/internal/report"
)

// A cause is the notes that say the same of different skills.
type cause []report.Note

// byCause keeps the order in which the causes came.
func byCause(notes []report.Note) (causes []cause) {
	at := map[string]int{}
	for _, note := range notes {
		key := fmt.Sprint(note.Kind, note.Refuses, withoutName(note))
		if i, known := at[key]; known && note.Skill != "" {
			causes[i] = append(causes[i], note)
			continue
		}
		if note.Skill != "" {
			at[key] = len(causes)
		}
		causes = append(causes, cause{note})
	}
	return causes
}

// withoutName puts a star for the skill's own name at the end of an address or a path.
func withoutName(note report.Note) string {
	own := "/" + string(note.Skill)
	if note.Skill == "" || !strings.Contains(note.Message, own) {
		return note.Message
	}
	return regexp.MustCompile(regexp.QuoteMeta(own)+`($|[\s:@,;])`).ReplaceAllString(note.Message, "/*$1")
}

// String names every skill, since each may have been refused.
func (c cause) String() string {
	const few = 3
	var names []string
	for _, note := range c {
		names = append(names, string(note.Skill))
	}
	names = distinct(names)
	switch {
	case len(names) == 1:
		return c[0].Error()
	case len(names) <= few:
		return about(inFull(names), withoutName(c[0]))
	}
	return about(count(len(names), "skill"), withoutName(c[0])) + "\n  they are " + inWords(names)
}
