package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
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
	if index, err := os.ReadFile(filepath.Join(work, "index")); err == nil {
		term.command.Env = append(term.command.Env, "SKILLPKG_INDEX="+string(index))
	}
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

// await reads what is shown up to the text, without the terminal's own sequences.
func (term *terminal) await(text string) {
	term.t.Helper()
	// The deadline only ends a test that has failed.
	term.check(term.keys.SetReadDeadline(time.Now().Add(2 * time.Minute)))
	buffer := make([]byte, 4096)
	for {
		shown := escapeSequence.ReplaceAllString(term.unread, "")
		if _, after, found := strings.Cut(shown, text); found {
			term.unread = after
			return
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

// standInIndex serves one hit to the terminals of work, and makes the repository that it names.
func standInIndex(t *testing.T, work string) (asked *atomic.Int32) {
	asked = new(atomic.Int32)
	index := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		asked.Add(1)
		fmt.Fprint(w, `{"skills": [{"name": "notes", "source": "acme/skills", "installs": 3}]}`)
	}))
	t.Cleanup(index.Close)
	desk{t}.write(index.URL, work, "index")
	desk{t}.write("---\nname: notes\ndescription: Takes notes.\n---\n", work, "up/notes/SKILL.md")
	desk{t}.write("[url \""+work+"/up\"]\ninsteadOf = https://github.com/acme/skills\n", work, "home/.gitconfig")
	commit := exec.Command("sh", "-ec", "git init -q; git add .; git commit -qm one")
	commit.Dir, commit.Env = filepath.Join(work, "up"), append(scratchEnviron(work), "PATH="+os.Getenv("PATH"))
	if output, err := commit.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return asked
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
		term.await("which of these 40 skills and 1 plugin?")
		term.await(`Job 04 \x{1b}[31mis long`)
		term.press("skill-00 \x15Job 33 \r")
		term.await("Added 2 skills")
		term.ends(0)
		wantPicked(t, work, "skill-00", "skill-33")
	})
	t.Run("enter takes a row only after a move", func(t *testing.T) {
		work := marketplace(t)
		desk{t}.write("curl https://api.example.com", work, "source/plugins/chat/skills/skill-02/run.sh")
		term := onTerminal(t, work, "install", "../source")
		term.await("skill-06")
		term.press("/chat\r\r\x0e")
		term.await("api.example.com")
		term.press("\r")
		term.await("Added 1 skill")
		term.ends(0)
		wantPicked(t, work, "skill-02")
	})
	for _, args := range [][]string{{"search", "notes"}, {"install", "notes@^1"}} {
		t.Run("the public index after a yes to "+args[0], func(t *testing.T) {
			work := marketplace(t)
			asked := standInIndex(t, work)
			term := onTerminal(t, work, args...)
			term.await("[y/N]")
			if asked.Load() != 0 {
				t.Error("the index was asked before the answer")
			}
			term.press("y\r")
			term.await("github:acme/skills/notes")
			term.press(" \r")
			term.await("Added 1 skill")
			term.ends(0)
			wantPicked(t, work, "notes")
		})
	}
	t.Run("no to the public index", func(t *testing.T) {
		work := marketplace(t)
		asked := standInIndex(t, work)
		term := onTerminal(t, work, "install", "notes")
		term.await("[y/N]")
		term.press("\r")
		term.ends(1)
		if asked.Load() != 0 {
			t.Error("the index was asked")
		}
	})
	t.Run("a plugin", func(t *testing.T) {
		work := marketplace(t)
		desk{t}.write("Say hello.", work, "source/plugins/mail/commands/hello.md")
		term := onTerminal(t, work, "install", "../source", "--agent", "codex")
		term.await("(20 skills, commands)")
		term.press("mail \r")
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
