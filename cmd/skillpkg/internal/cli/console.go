package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/term"

	"skillpkg/internal/report"
	"skillpkg/skill"
)

// A console prints data to stdout and talk to stderr. All text passes through
// escape, since much of it comes from a skill or a registry.
type console struct {
	stdout, stderr io.Writer
	// A width is zero where lines are left whole, so that a pipe can search them.
	outWidth, errWidth int
	// Colours are stderr's, and outColours stdout's.
	redraws, colours, outColours bool
	quiet                        bool
	// home is written as ~ in messages, unless it is empty.
	home string
	// logged is set where stdout may be read by a CI runner.
	logged bool

	mu sync.Mutex
	// status is the progress line that is on the screen.
	status   string
	writeErr error
	// hasData is set once anything has gone to stdout.
	hasData bool
}

func newConsole(stdout, stderr io.Writer, getenv func(string) string) *console {
	c := &console{stdout: stdout, stderr: stderr, outWidth: widthOf(stdout), errWidth: widthOf(stderr)}
	c.logged = isUnderRunner(getenv) && !isFile(stdout)
	c.redraws = c.errWidth > 0 && getenv("TERM") != "dumb"
	mayColour := getenv("TERM") != "" && getenv("TERM") != "dumb" && getenv("NO_COLOR") == ""
	c.colours, c.outColours = mayColour && c.errWidth > 0, mayColour && c.outWidth > 0
	// The shells of Windows would not read a ~ back.
	if runtime.GOOS != "windows" {
		c.home = strings.TrimRight(getenv("HOME"), "/")
	}
	if columns, err := strconv.Atoi(getenv("COLUMNS")); err == nil && columns > 0 {
		c.outWidth, c.errWidth = columns, columns
	}
	return c
}

// widthOf returns zero for a stream that is no terminal.
func widthOf(stream io.Writer) int {
	file, ok := stream.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return 0
	}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

// write prints text that cannot command a CI runner. It does so everywhere, since a
// container that a job starts has the job's log and none of its variables.
func (c *console) write(stream io.Writer, text string) { c.writeExact(stream, disarm(text, inText)) }

func (c *console) writeExact(stream io.Writer, text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.showStatus("")
	c.hasData = c.hasData || stream == c.stdout
	if _, err := io.WriteString(stream, text); err != nil && stream == c.stdout {
		c.writeErr = err
	}
}

// data prints text that must keep its lines, such as a diff. Another program may
// read it, so it is disarmed only where a runner is known to listen.
func (c *console) data(text string) { c.writeExact(c.stdout, c.forLog(escape(text))) }

func (c *console) forLog(text string) string {
	if c.logged {
		return disarm(text, inText)
	}
	return text
}

// raw prints a file's own bytes, or none.
func (c *console) raw(data []byte) error {
	text := string(data)
	if c.forLog(text) != text {
		return report.Failure(report.Other, "the file holds a command that this CI runner would obey", report.Drop("redirect the output to a file, or leave out --raw", "--raw"))
	}
	c.writeExact(c.stdout, text)
	return nil
}

// printf prints one message of the result.
func (c *console) printf(format string, args ...any) {
	c.write(c.stdout, wrap(harmless(fmt.Sprintf(format, args...)), c.outWidth)+"\n")
}

// summaryf is printf for what a command did, which --quiet leaves out.
func (c *console) summaryf(format string, args ...any) {
	if !c.quiet {
		c.printf(format, args...)
	}
}

func encodeJSON[T any](value T, indent string) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	err := encoder.Encode(value)
	return text.String(), err
}

// safeJSON masks secrets, and escapes the control characters that JSON's encoders leave alone.
func safeJSON(text string) string { return escapeWith(skill.MaskSecrets(text), inJSON) }

func (c *console) jsonText(text string) { c.writeJSON(safeJSON(text)) }

// writeJSON disarms in a way that leaves every value as it is.
func (c *console) writeJSON(text string) {
	c.writeExact(c.stdout, disarm(text, inJSON))
}

// printArray prints no items as [], not as null.
func printArray[T any](c *console, items []T) error {
	text, err := encodeJSON(append([]T{}, items...), "  ")
	c.jsonText(text)
	return err
}

const bold, red, green, yellow, cyan = "1", "1;31", "1;32", "1;33", "1;36"

// painted colours the label with which a text starts.
func painted(text, label, colour string) string {
	word := strings.TrimSpace(label)
	rest, isWhole := strings.CutPrefix(text, word)
	if word == "" || !isWhole {
		return text
	}
	return "\x1b[" + colour + "m" + word + "\x1b[0m" + rest
}

// homely writes ~ for the home folder at the start of a word, where a shell reads it back.
// A pipe, whose width is zero, gets whole paths: its reader may be no shell.
func (c *console) homely(text string, width int) string {
	if c.home == "" || width == 0 {
		return text
	}
	return strings.ReplaceAll(text, " "+c.home+"/", " ~/")
}

// headed prints a line of the result, with its label in colour.
func (c *console) headed(label, colour, text string) {
	line := wrap(harmless(c.homely(label+text, c.outWidth)), c.outWidth)
	if c.outColours {
		line = painted(line, label, colour)
	}
	c.write(c.stdout, line+"\n")
}

// talk indents every further line, so that none can pass for a message of its own.
func (c *console) talk(label, colour, message string) {
	lines := strings.Split(harmless(strings.TrimRight(message, "\n")), "\n")
	for i := 1; i < len(lines); i++ {
		if !strings.HasPrefix(lines[i], " ") {
			lines[i] = "  " + lines[i]
		}
	}
	text := wrap(c.homely(label+strings.Join(lines, "\n"), c.errWidth), c.errWidth)
	if c.colours {
		text = painted(text, label, colour)
	}
	c.write(c.stderr, text+"\n")
}

func (c *console) fail(message string) { c.talk("error: ", red, message) }

func (c *console) warn(message string) {
	if !c.quiet {
		c.talk("warning: ", yellow, message)
	}
}

func (c *console) hint(message string) {
	if !c.quiet && message != "" {
		c.talk("hint: ", cyan, message)
	}
}

func (c *console) note(message string) {
	if !c.quiet {
		c.talk("", "", message)
	}
}

// progress keeps one line up to date. A total of zero means that it is unknown.
func (c *console) progress(stage string, done, total int) {
	if !c.redraws || c.quiet {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	tail := "..."
	if total > 0 {
		tail = fmt.Sprintf(" %d/%d", done, total)
	}
	// A line that wraps could not be overwritten.
	c.showStatus(shorten(stage, c.errWidth-len(tail)-1) + tail)
}

func (c *console) endProgress() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.showStatus("")
}

// showStatus overwrites with spaces, which every terminal understands. It leaves
// the cursor at the start, so that a question from git or ssh covers the line.
func (c *console) showStatus(status string) {
	if status != c.status {
		fmt.Fprintf(c.stderr, "\r%-*s\r", len(c.status), status)
		c.status = status
	}
}
