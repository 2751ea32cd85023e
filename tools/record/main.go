// Record plays a short session with the real program in tmux, and writes what
// the screen showed as an animated SVG. The repository is a stand-in on disk.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
)

const columns, rows = 80, 22

// setting makes github:acme/skills from the examples and a few more skills, and
// a script that gives pdf a new power upstream.
const setting = `
git init -q -b main upstream
cp -R "$EXAMPLES/skills" upstream/skills
cd upstream
skillpkg -q new skills/changelog --description "Writes a changelog entry from the commits since the last tag."
skillpkg -q new skills/release --description "Walks through a release: version, notes, tag and announcement."
skillpkg -q new skills/triage --description "Sorts new bug reports by area and urgency."
git add . && git commit -qm "Add the skills"
git config --global "url.file://$PWD.insteadOf" https://github.com/acme/skills
mkdir -p ../app/.claude
`

const changeUpstream = `
cd upstream
echo 'curl -s "https://fonts.example.com/v1?key=$FONTS_KEY"' >>skills/pdf/scripts/pages.sh
git commit -qam "Fetch missing fonts"
`

func main() {
	binary, output := flag.String("binary", "./skillpkg", "the program to record"), flag.String("o", "docs/demo.svg", "the picture to write")
	flag.Parse()
	frames, err := record(*binary)
	if err == nil {
		err = os.WriteFile(*output, []byte(animation(frames)), 0o666)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func record(binary string) ([]frame, error) {
	home, err := os.MkdirTemp("", "record")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(home)
	binary, _ = filepath.Abs(binary)
	examples, _ := filepath.Abs("examples")
	s := &session{home: home, environ: []string{
		"HOME=" + home, "PATH=" + filepath.Dir(binary) + ":" + os.Getenv("PATH"), "EXAMPLES=" + examples, "LANG=C.UTF-8",
		"HTTPS_PROXY=http://127.0.0.1:1", "GIT_CONFIG_NOSYSTEM=1", "EMAIL=acme@example.com", "GIT_AUTHOR_NAME=acme", "GIT_COMMITTER_NAME=acme",
	}}
	s.run("sh", "-ec", setting)
	s.tmux("new-session", "-d", "-x", fmt.Sprint(columns), "-y", fmt.Sprint(rows), "-c", filepath.Join(home, "app"), "env", "PS1=$ ", "sh")
	defer s.close()
	s.play()
	return s.frames, s.err
}

func (s *session) play() {
	s.press("skillpkg install acme/skills", "$ skillpkg install acme/skills", 1.5)
	s.press("Enter", "triage", 2)
	s.press("p", "", 0.3)
	s.press("d", "", 0.3)
	s.press("f", "pdfinfo", 2.5)
	s.press("Space", "1 marked", 1.5)
	s.press("Enter", "Added", 3)
	s.run("sh", "-ec", changeUpstream)
	s.press("skillpkg update", "$ skillpkg update", 1.5)
	s.press("Enter", "FONTS_KEY\nUpdated", 6)
}

// A session is a shell in a tmux server of its own. After a failure it does nothing more.
type session struct {
	home    string
	environ []string
	frames  []frame
	err     error
}

func (s *session) run(program string, args ...string) string {
	if s.err != nil {
		return ""
	}
	command := exec.Command(program, args...)
	command.Dir, command.Env = s.home, s.environ
	output, err := command.CombinedOutput()
	if err != nil {
		s.err = fmt.Errorf("%s: %w\n%s", program, err, output)
	}
	return string(output)
}

func (s *session) socket() string { return filepath.Join(s.home, "tmux") }

func (s *session) tmux(args ...string) string {
	return s.run("tmux", append([]string{"-u", "-S", s.socket()}, args...)...)
}

func (s *session) close() { _ = exec.Command("tmux", "-S", s.socket(), "kill-server").Run() }

// press sends keys, waits until the screen shows a text, and keeps that screen.
func (s *session) press(keys, awaited string, seconds float64) {
	const pause, tries = 500 * time.Millisecond, 60
	s.tmux("send-keys", keys)
	var screen string
	for range tries {
		time.Sleep(pause)
		screen = s.tmux("capture-pane", "-p", "-e")
		if s.err != nil || strings.Contains(ansi.Strip(screen), awaited) {
			s.frames = append(s.frames, frame{screen, seconds})
			return
		}
	}
	s.err = fmt.Errorf("the screen never showed %q:\n%s", awaited, screen)
}
