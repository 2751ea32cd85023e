package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// A terminal runs the command on a pseudo-terminal of 80 columns.
type terminal struct {
	t       *testing.T
	command *exec.Cmd
	keys    *os.File
	device  *os.File
	// unread is what has been printed since the last text that was awaited.
	unread string
}

func onTerminal(t *testing.T, work string, args ...string) *terminal {
	t.Helper()
	keys, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	if err != nil {
		t.Skip("no pseudo-terminals:", err)
	}
	term := &terminal{t: t, keys: keys}
	control, err := keys.SyscallConn()
	term.check(err)
	number := 0
	term.check(control.Control(func(descriptor uintptr) {
		term.check(unix.IoctlSetPointerInt(int(descriptor), unix.TIOCSPTLCK, 0))
		term.check(unix.IoctlSetWinsize(int(descriptor), unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: 80}))
		number, err = unix.IoctlGetInt(int(descriptor), unix.TIOCGPTN)
		term.check(err)
	}))
	term.device, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	term.check(err)
	term.command = exec.CommandContext(t.Context(), "skillpkg", args...)
	term.command.Dir = filepath.Join(work, "project")
	term.command.Env = append(scratchEnviron(work), "PATH="+os.Getenv("PATH"), "TERM=xterm")
	term.command.Stdin, term.command.Stdout, term.command.Stderr = term.device, term.device, term.device
	term.command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	term.check(term.command.Start())
	t.Cleanup(func() { _, _ = keys.Close(), term.device.Close() })
	return term
}

func (term *terminal) check(err error) {
	term.t.Helper()
	if err != nil {
		term.t.Fatalf("%v, after %q", err, term.unread)
	}
}

var escapeSequence = regexp.MustCompile(`\x1b(\[[^a-zA-Z]*[a-zA-Z]|\][^\a]*\a)`)

// await returns what is shown up to the text, without the terminal's own sequences.
func (term *terminal) await(text string) string {
	term.t.Helper()
	// The deadline only ends a test that has failed.
	term.check(term.keys.SetReadDeadline(time.Now().Add(2 * time.Minute)))
	buffer := make([]byte, 4096)
	for {
		shown := escapeSequence.ReplaceAllString(term.unread, "")
		if before, after, found := strings.Cut(shown, text); found {
			term.unread = after
			return before + text
		}
		count, err := term.keys.Read(buffer)
		term.check(err)
		term.unread += string(buffer[:count])
	}
}

func (term *terminal) press(keys string) {
	term.t.Helper()
	_, err := term.keys.WriteString(keys)
	term.check(err)
}

// ends checks the exit code, and that the shell gets its echo back.
func (term *terminal) ends(code int) {
	term.t.Helper()
	_ = term.command.Wait()
	settings, err := unix.IoctlGetTermios(int(term.device.Fd()), unix.TCGETS)
	term.check(err)
	if got := term.command.ProcessState.ExitCode(); got != code || settings.Lflag&unix.ECHO == 0 {
		term.t.Errorf("the exit code is %d, and the terminal's flags are %#x, after:\n%s", got, settings.Lflag, term.lastOutput())
	}
}

// lastOutput returns what followed the last awaited text. The command must have ended.
func (term *terminal) lastOutput() string {
	term.t.Helper()
	term.check(term.device.Close())
	// With its other side closed, a terminal ends in an error rather than in EOF.
	rest, _ := io.ReadAll(term.keys)
	return escapeSequence.ReplaceAllString(term.unread+string(rest), "")
}

// marketplace writes an empty project, and beside it two plugins of twenty skills.
func marketplace(t *testing.T) (work string) {
	work = t.TempDir()
	files := map[string]string{
		"project/.git/HEAD":                      "",
		"source/.claude-plugin/marketplace.json": `{"plugins": [{"name": "far", "source": {"source": "github", "repo": "acme/far"}}]}`,
	}
	for i := range 40 {
		plugin, name := []string{"chat", "mail"}[i%2], fmt.Sprintf("skill-%02d", i)
		description := fmt.Sprintf(`"Job %02d \e[31m%s"`, i, strings.Repeat("is long ", 20))
		files["source/plugins/"+plugin+"/skills/"+name+"/SKILL.md"] = "---\nname: " + name + "\ndescription: " + description + "\n---\n"
	}
	for name, text := range files {
		location := filepath.Join(work, name)
		if err := os.MkdirAll(filepath.Dir(location), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(location, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return work
}

func wantPicked(t *testing.T, work string, want ...string) {
	t.Helper()
	var got []string
	entries, _ := os.ReadDir(filepath.Join(work, "project", ".agents", "skills"))
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	_, err := os.Stat(filepath.Join(work, "project", "skillpkg.toml"))
	if !slices.Equal(got, want) || (err == nil) != (len(want) > 0) {
		t.Errorf("installed %q, want %q; the manifest: %v", got, want, err)
	}
}

func TestPicker(t *testing.T) {
	const interrupted = 130
	t.Run("search and mark", func(t *testing.T) {
		work := marketplace(t)
		term := onTerminal(t, work, "install", "../source")
		term.await("Which of these 40 skills and 1 plugin?")
		// Each skill has one line, with its plugin and the start of its description.
		lines := strings.Split(term.await("chat: skill-06"), "\n")
		if row := strings.TrimSpace(lines[len(lines)-2]); !strings.Contains(row, `chat: skill-04  Job 04 \x{1b}[31mis long`) || !strings.HasSuffix(row, "...") || len([]rune(row)) > 80 {
			t.Errorf("a row is %q", row)
		}
		term.press(" /Job 33\r \r")
		term.await("Added 2 skills")
		term.ends(0)
		wantPicked(t, work, "skill-00", "skill-33")
	})
	t.Run("enter alone", func(t *testing.T) {
		work := marketplace(t)
		term := onTerminal(t, work, "install", "../source")
		term.await("skill-06")
		term.press("j\r")
		term.await("Added 1 skill")
		term.ends(0)
		wantPicked(t, work, "skill-02")
	})
	t.Run("a plugin", func(t *testing.T) {
		work := marketplace(t)
		desk{t}.write("Say hello.", work, "source/plugins/mail/commands/hello.md")
		term := onTerminal(t, work, "install", "../source", "--agent", "codex")
		term.await("mail (plugin: 20 skills, commands)")
		term.press("\r")
		term.await("Added 1 plugin")
		term.ends(0)
		wantPicked(t, work, "mail")
	})
	t.Run("Ctrl-C in the picker", func(t *testing.T) {
		work := marketplace(t)
		term := onTerminal(t, work, "install", "../source")
		term.await("skill-06")
		term.press(" \x03")
		term.ends(interrupted)
		wantPicked(t, work)
	})
	for question, args := range map[string][]string{"Contact it?": {"../source", "--plugin", "far", "--yes"}, "Take it for": {"acme/pdf@^1", "--yes"}} {
		t.Run("Ctrl-C at "+question, func(t *testing.T) {
			work := marketplace(t)
			term := onTerminal(t, work, append([]string{"install"}, args...)...)
			term.await(question)
			term.await("[y/N]")
			term.press("\x03")
			term.ends(interrupted)
			wantPicked(t, work)
		})
	}
}
