// Package report holds the one kind of note in which every warning and every
// failure reaches the user, with what can be done about it as data.
package report

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"skillpkg/skill"
)

// A Note is something that the user should know. A *Note is an error, so that a
// failure carries its fixes through any function.
type Note struct {
	Skill   skill.Name `json:"skill,omitempty"`
	Message string     `json:"message"`
	Kind    Kind       `json:"kind,omitempty"`
	// Subject is the second thing that some kinds are about.
	Subject string `json:"subject,omitempty"`
	Fixes   []Fix  `json:"fixes,omitempty"`
	// Accepted is set for a finding that the user has read and let pass. Only JSON repeats it.
	Accepted bool `json:"accepted,omitempty"`

	// Refuses is set for a failure that keeps the user safe, unlike one that only gets in the way.
	Refuses bool `json:"-"`
	// Skippable is set for a failure that a command could go on without.
	Skippable bool `json:"-"`
	// Cause is the error that a failure was made from, if any.
	Cause error `json:"-"`
}

// Error puts the skill's name first, unless the message does.
func (n *Note) Error() string {
	if n.Skill == "" || strings.HasPrefix(n.Message, string(n.Skill)+" ") {
		return n.Message
	}
	return string(n.Skill) + ": " + n.Message
}

func (n *Note) Unwrap() error { return n.Cause }

// Warning returns a note about a skill, or about none.
func Warning(kind Kind, name skill.Name, message string, fixes ...Fix) Note {
	return Note{Kind: kind, Skill: name, Message: message, Fixes: fixes}
}

// Failure returns an error with the ways out of it.
func Failure(kind Kind, message string, fixes ...Fix) error {
	return &Note{Kind: kind, Message: message, Fixes: fixes}
}

// Refusal is [Failure] for what is stopped in order to keep the user safe.
func Refusal(kind Kind, message string, fixes ...Fix) error {
	return &Note{Kind: kind, Message: message, Fixes: fixes, Refuses: true}
}

// Wrap gives an error a kind and fixes. A nil error stays nil.
func Wrap(kind Kind, err error, fixes ...Fix) error {
	if err == nil {
		return nil
	}
	note := Of(err)
	note.Kind, note.Fixes = kind, fixes
	return &note
}

// About says which skill a failure concerns, unless it says so already. A nil error stays nil.
func About(name skill.Name, err error) error {
	if err == nil || name == "" {
		return err
	}
	note := Of(err)
	if note.Skill != "" {
		return err
	}
	note.Skill = name
	return &note
}

// Of returns an error as a note, with all that a note inside it says.
func Of(err error) Note {
	inner, found := errors.AsType[*Note](err)
	if !found {
		return Note{Message: err.Error(), Cause: err}
	}
	note := *inner
	if error(inner) != err { //nolint:errorlint // A wrapped note has gained words.
		note.Message, note.Cause = strings.TrimPrefix(err.Error(), string(note.Skill)+": "), err
	}
	return note
}

// Is reports whether an error is of one of the kinds.
func Is(err error, kinds ...Kind) bool { return err != nil && slices.Contains(kinds, Of(err).Kind) }

var joinedType = reflect.TypeOf(errors.Join(errors.ErrUnsupported))

// Split undoes [errors.Join], so that each failure can be dealt with by itself.
// An error that words several causes itself stays whole.
func Split(err error) (all []error) {
	joined, ok := err.(interface{ Unwrap() []error })
	switch {
	case err == nil:
		return nil
	case !ok || reflect.TypeOf(err) != joinedType:
		return []error{err}
	}
	for _, part := range joined.Unwrap() {
		all = append(all, Split(part)...)
	}
	return all
}

// Distinct leaves out each note that an earlier one has said.
func Distinct(notes []Note) []Note {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(notes), func(note Note) bool {
		repeated := seen[note.Error()]
		seen[note.Error()] = true
		return repeated
	})
}
