package origin

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// ErrMismatch reports content that is not what was asked for or locked.
var ErrMismatch = errors.New("the content is not what was asked for")

// A NoMatchError reports a reference that allows nothing that its source has.
type NoMatchError struct {
	Ref skill.Ref
	// Offered names what the source does have, and Yanked what it has recalled.
	Offered, Yanked []string
}

func (e *NoMatchError) Error() string {
	offered := cmp.Or(strings.Join(e.Offered, ", "), "none")
	fact := fmt.Sprintf("no version matches %s in %s, which has: %.400s", Wanted(e.Ref), e.Ref.Source, offered)
	return strings.Join(append([]string{fact}, e.Yanked...), "\n  ")
}

// A WrongNameError reports a source that holds another skill than was asked for.
type WrongNameError struct {
	Wanted, Found skill.Name
	Source        skill.Source
}

func (e *WrongNameError) Error() string {
	return fmt.Sprintf("%v: %s holds %q, not %q; if that is the one, write %s=%s", ErrMismatch, e.Source, e.Found, e.Wanted, e.Found, e.Source)
}

func (e *WrongNameError) Unwrap() error { return ErrMismatch }

// CheckRequires keeps an edited lock from adding or hiding a dependency.
func CheckRequires(entry lockfile.Entry, requires []skill.Ref) error {
	if actual := report.Strings(requires); !slices.Equal(actual, entry.Requires) {
		return fmt.Errorf("%w: it was resolved as requiring %q, and it requires %q", ErrMismatch, entry.Requires, actual)
	}
	return nil
}

// requiresOf returns what a skill's front matter requires, as a lock writes it.
func requiresOf(tree *skill.Tree) ([]string, error) {
	front, _, err := tree.FrontMatter()
	if front == nil {
		return nil, err
	}
	requires, err := front.Requires()
	return report.Strings(requires), err
}
