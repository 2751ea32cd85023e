package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/internal/atomicfs"
	"skillpkg/internal/bom"
	"skillpkg/internal/confine"
)

const (
	// IgnoreFile is the name of the lists of ignored paths that a project commits.
	IgnoreFile     = ".gitignore"
	maxIgnoreBytes = 16 << 20
)

// A Private is a file, or some of the files in a folder, that no commit may take.
type Private struct {
	// Path is absolute, leads through no link, and need not exist yet.
	Path string
	// Patterns are written as in a .gitignore in the folder. None stands for Path itself.
	Patterns []string
}

// A TakenInError reports a line in a private folder's own .gitignore. No list above that can overrule it.
type TakenInError struct{ File, Line string }

func (e *TakenInError) Error() string {
	return fmt.Sprintf("the line %q in %s takes them in", e.Line, e.File)
}

// Ignore makes git ignore what is private, whichever commit is checked out. It writes
// to the clone's own list, so that no shared file changes. Where a "!" line in
// a .gitignore would overrule that list, it writes to that .gitignore.
//
// Outside a checkout, it writes to the .gitignore of the folder orElse, which holds
// for the clone to come. If orElse is empty, it does nothing there.
func Ignore(ctx context.Context, environ []string, private Private, orElse string) error {
	if strings.ContainsAny(private.Path, "\r\n") {
		return fmt.Errorf("git cannot ignore %q, which has a line break", private.Path)
	}
	if checkout, found := private.checkout(); found {
		err := private.ignoreIn(ctx, checkout, environ)
		cannotAsk := IsNoRepository(err) || errors.Is(err, ErrMissing) && orElse != ""
		if !cannotAsk {
			return err
		}
	}
	if orElse == "" || !confine.Within(orElse, private.Path) {
		return nil
	}
	list, err := confine.To(orElse).Resolve(filepath.Join(orElse, IgnoreFile))
	if err != nil {
		return err
	}
	return appendLines(list, private.lines(orElse), "")
}

// Unignore takes the lines that [Ignore] wrote out of the clone's own list.
func Unignore(ctx context.Context, environ []string, private Private) error {
	checkout, found := private.checkout()
	if !found {
		return nil
	}
	list, err := OwnList(ctx, checkout.Top, checkout.Git(environ))
	if err != nil {
		return err
	}
	before, err := confine.ReadFile(list, maxIgnoreBytes)
	if err != nil {
		return err
	}
	after := Unignored(list, before, private)
	if len(after) == len(before) {
		return nil
	}
	return atomicfs.WriteFile(list, after, 0o666)
}

// Unignored returns the text of a clone's own list as [Unignore] leaves it. The lines
// stay where other worktrees share the list, since those may still need them.
func Unignored(list string, text []byte, private Private) []byte {
	if others, _ := os.ReadDir(filepath.Join(list, "..", "..", "worktrees")); len(others) > 0 {
		return text
	}
	ours := private.Lines()
	lines := slices.DeleteFunc(strings.Split(string(text), "\n"), func(line string) bool { return slices.Contains(ours, line) })
	return []byte(strings.Join(lines, "\n"))
}

func (p Private) checkout() (Checkout, bool) {
	if IsTop(p.Path) {
		return Find(p.Path)
	}
	return Find(filepath.Dir(p.Path))
}

func (p Private) ignoreIn(ctx context.Context, checkout Checkout, environ []string) error {
	itself := cmp.Or(below(checkout.Top, p.Path), ".")
	matches, err := checkout.match(ctx, environ, append(p.samples(checkout.Top), itself))
	if err != nil {
		return err
	}
	matches, whole := matches[:len(matches)-1], matches[len(matches)-1]
	if !whole.ignores() {
		matches = append(matches, p.negations(checkout)...)
	}
	for _, m := range slices.Compact(matches) {
		if m.isShared() {
			// A pull or a switch of branch may take that file away. Until then, a failure here lets nothing out.
			_ = p.addToOwnList(ctx, checkout, environ, "")
		}
		switch {
		case m.ignores() && !checkout.isAllowList(m):
		case m.isShared():
			err = p.overrule(checkout, m)
		default:
			err = p.addToOwnList(ctx, checkout, environ, m.line)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p Private) addToOwnList(ctx context.Context, checkout Checkout, environ []string, overruled string) error {
	list, err := OwnList(ctx, checkout.Top, checkout.Git(environ))
	if err != nil {
		return err
	}
	return appendLines(list, p.lines(checkout.Top), overruled)
}

// overrule writes to the .gitignore whose line takes the private files in.
func (p Private) overrule(checkout Checkout, m match) error {
	list := filepath.Join(checkout.Top, m.file)
	if confine.Within(p.Path, list) {
		return &TakenInError{m.file, m.line}
	}
	resolved, err := confine.To(checkout.Top).Resolve(list)
	if err != nil {
		return err
	}
	return appendLines(resolved, p.lines(filepath.Dir(list)), m.line)
}

// isAllowList reports whether a match is the "*" of a list that takes every folder
// in again, and then some files by name. No sample can stand for those names.
func (c Checkout) isAllowList(m match) bool {
	if strings.Trim(m.line, "*.") != "" {
		return false
	}
	// A list that cannot be read has matched nothing.
	text, _ := confine.ReadFile(confine.From(c.Top, m.file), maxIgnoreBytes)
	takesFolders := func(line string) bool { return line == "!*/" || line == "!**/" }
	return slices.ContainsFunc(strings.Fields(string(text)), takesFolders)
}

// OwnList returns the path of a checkout's list that no commit holds. All worktrees share it.
// Git is asked only of a worktree or a submodule, whose .git is a file.
func OwnList(ctx context.Context, top string, runner Runner) (string, error) {
	if confine.IsDir(filepath.Join(top, ".git")) {
		return filepath.Join(top, ".git", "info", "exclude"), nil
	}
	list, err := runner.Run(ctx, "rev-parse", "--git-path", "info/exclude")
	return confine.From(top, list), err
}

// below returns the slash path of a file from a folder above it.
func below(folder, file string) string {
	return strings.TrimPrefix(filepath.ToSlash(file[len(folder):]), "/")
}

var globEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)

// EscapeGlob returns the pattern that matches only this text.
func EscapeGlob(text string) string { return globEscaper.Replace(text) }

// Exactly returns the patterns that match only these slash paths from a folder.
func Exactly(paths []string) (patterns []string) {
	for _, name := range paths {
		// Git drops a final space, and a line break would start a pattern of its own.
		patterns = append(patterns, "/"+strings.NewReplacer(" ", `\ `, "\n", "?", "\r", "?").Replace(EscapeGlob(name)))
	}
	return patterns
}

// patterns leaves out what is no pattern, and what can match nothing in the folder.
func (p Private) patterns() []string {
	return slices.DeleteFunc(strings.Split(strings.Join(p.Patterns, "\n"), "\n"), func(pattern string) bool {
		leadsOut := slices.Contains(strings.Split(pattern, "/"), "..")
		return strings.Trim(pattern, "!/ \r") == "" || pattern[0] == '#' || leadsOut
	})
}

func isAnchored(pattern string) bool { return strings.Contains(strings.TrimRight(pattern, "/ "), "/") }

// Lines returns what the .gitignore at the top of the checkout would need.
func (p Private) Lines() []string {
	checkout, found := p.checkout()
	if !found {
		return nil
	}
	return p.lines(checkout.Top)
}

// lines returns what the list of a folder above needs.
func (p Private) lines(from string) (lines []string) {
	prefix := path.Join("/", EscapeGlob(below(from, p.Path)))
	if len(p.Patterns) == 0 {
		return []string{prefix}
	}
	for _, line := range p.patterns() {
		pattern := strings.TrimPrefix(line, "!")
		negation := strings.TrimSuffix(line, pattern)
		if !isAnchored(pattern) {
			pattern = "**/" + pattern
		}
		lines = append(lines, negation+strings.TrimSuffix(prefix, "/")+"/"+strings.TrimPrefix(pattern, "/"))
	}
	return lines
}

// samples returns paths to ask git about. A pattern, read as a path, stands for the
// files that it matches.
func (p Private) samples(top string) (samples []string) {
	inside := cmp.Or(below(top, p.Path), ".")
	if len(p.Patterns) == 0 {
		return []string{inside}
	}
	for _, pattern := range p.patterns() {
		if pattern[0] == '!' {
			continue
		}
		samples = append(samples, inside+"/"+strings.TrimPrefix(pattern, "/"))
		if !isAnchored(pattern) {
			samples = append(samples, inside+"/any-folder/"+pattern)
		}
	}
	return samples
}

// appendLines adds lines to a list, unless it has them all after the line that they
// are to overrule. Git cannot confirm every line, since "[ab]" does not match itself.
func appendLines(list string, lines []string, overruled string) error {
	text, err := confine.ReadFile(list, maxIgnoreBytes)
	if err != nil {
		return err
	}
	var inForce []string
	for _, line := range linesOf(text) {
		inForce = append(inForce, line)
		if line != "" && line == overruled && !slices.Contains(lines, line) {
			inForce = nil
		}
	}
	if !slices.ContainsFunc(lines, func(line string) bool { return !slices.Contains(inForce, line) }) {
		return nil
	}
	// The last line that matches decides, so a "!" line needs the others in their order.
	if !slices.ContainsFunc(lines, func(line string) bool { return line[0] == '!' }) {
		lines = slices.DeleteFunc(lines, func(line string) bool { return slices.Contains(inForce, line) })
	}
	if len(text) > 0 && text[len(text)-1] != '\n' {
		text = append(text, '\n')
	}
	if err := os.MkdirAll(filepath.Dir(list), 0o777); err != nil {
		return err
	}
	return atomicfs.WriteFile(list, append(text, strings.Join(lines, "\n")+"\n"...), 0o666)
}

// linesOf splits a list as git does.
func linesOf(list []byte) (lines []string) {
	for line := range strings.Lines(strings.TrimPrefix(string(list), bom.UTF8)) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines
}

// A match is the line that decides whether git ignores a path, and the file that
// holds it. Both are empty if no line matches.
type match struct{ file, line string }

func (m match) ignores() bool { return m.line != "" && m.line[0] != '!' }

// isShared reports a line in a .gitignore, which counts before the clone's own list.
func (m match) isShared() bool { return filepath.IsLocal(m.file) && path.Base(m.file) == IgnoreFile }

// match asks git about slash paths from the top, tracked or not, and answers in their order.
func (c Checkout) match(ctx context.Context, environ, names []string) (matches []match, _ error) {
	if len(names) == 0 {
		return nil, nil
	}
	// A name that starts with a colon would be read as magic.
	input := "./" + strings.Join(names, "\x00./") + "\x00"
	answer, err := c.Git(environ).Feeding(input).Run(ctx, "check-ignore", "--no-index", "--verbose", "--non-matching", "-z", "--stdin")
	if failure, failed := errors.AsType[*Error](err); failed && failure.Status == 1 {
		return make([]match, len(names)), nil
	}
	if err != nil {
		return nil, err
	}
	// Each answer is the file, the line's number, the line and the path.
	for fields := range slices.Chunk(strings.Split(answer, "\x00"), 4) {
		if len(fields) == 4 {
			matches = append(matches, match{file: fields[0], line: fields[2]})
		}
	}
	if len(matches) != len(names) {
		return nil, fmt.Errorf("git check-ignore answered for %d of %d paths", len(matches), len(names))
	}
	return matches, nil
}
