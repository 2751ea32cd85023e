package model

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"skillpkg/cmd/skillpkg/internal/cli"
)

// A world is one scratch folder, which steps call $ROOT:
//
//	project/   a git checkout with the branches main and side, and folder sources in vendor/
//	home/      its user's home, with the manifest of -g, the archives and the cache
//	upstream/  a git repository of skills
//	layout/    an OCI layout, to which the skills in drafts/ are pushed
//	clone/     a colleague's project and home
type world struct {
	root string
	// start is the whole folder before the first step.
	start snapshot
	memory
}

// A memory is what a sequence has left outside the files.
type memory struct {
	// seen is the last snapshot, until something may have changed.
	seen snapshot
	// commits dates each commit, so that a replay makes the same ones.
	commits int
	// refusal is the last command, if it failed.
	refusal result
	// erased are the lines that the person has deleted, and may therefore be lost.
	erased map[string]bool
	// cloned is what the colleague has last installed.
	cloned snapshot
}

// The first letter of a skill's name says where it comes from: git, the layout or a folder.
// A second letter p makes it a plugin, with a hook and one skill.
var (
	skills   = []string{"ga", "gb", "oa", "ob", "fa", "fb", "gp", "op"}
	requires = map[string]string{"gb": "ga", "ob": "oa@^1"}
)

const (
	// set is a collection in the layout, of oa and ob.
	set = "oset"
	// own is written by hand in a skills directory, and can be installed where it lies.
	own = "own"

	layout     = "oci:$ROOT/layout"
	policyFile = "policy.toml"
	notesFile  = "notes.jsonl"
)

func isPlugin(name string) bool { return len(name) > 1 && name[1] == 'p' }

func sourceFolder(name string) string {
	return map[byte]string{'g': "upstream/", 'o': "drafts/", 'f': "project/vendor/"}[name[0]] + name
}

func newWorld(t *testing.T) *world {
	if runtime.GOOS == "windows" {
		t.Skip("the steps are written with Unix paths")
	}
	// A step is mostly file operations, which cost least in memory.
	root, err := os.MkdirTemp("/dev/shm", "skillpkg-model")
	if err != nil {
		root = t.TempDir()
	}
	t.Cleanup(func() { os.RemoveAll(root) })
	w := &world{root: must(filepath.EvalSymlinks(root))}
	// Each command sets these two, and the test puts them back at its end.
	t.Chdir(w.root)
	t.Setenv("HOME", w.path("home"))
	t.Setenv("XDG_CONFIG_HOME", "")

	w.populate()
	w.start = snapshot{}
	w.start.read(w.root, "", nil)
	w.reset()
	return w
}

func (w *world) populate() {
	for _, name := range skills {
		if !isPlugin(name) {
			w.writeSkill(sourceFolder(name), name)
		}
	}
	w.writePlugin("gp")
	w.writeKeyPair("trusted")
	w.writeKeyPair("other")
	w.write("project/.gitignore", ".claude/\n.agents/\n.windsurf/\n")
	for _, s := range scopes {
		w.write(s.manifest(), "agents = [\"claude-code\", \"codex\"]\n\n[skills]\n")
	}
	for _, repository := range []string{"upstream", "project"} {
		w.mustGit(repository, "init", "--template=", "--initial-branch=main")
	}
	for _, command := range []string{
		"push $ROOT/drafts/oa $ROOT/drafts/ob --version=1.0.0 --registry=" + layout + " --key=$ROOT/trusted.key",
		"push $ROOT/drafts --collection=" + set + " --version=1.0.0 --bump=minor --registry=" + layout + " --key=$ROOT/trusted.key",
		"trust " + layout + " --key=$ROOT/trusted.pub",
		"lock",
		"cache clean",
	} {
		if done := w.run(strings.Fields(command)...); !done.ok() {
			panic(done)
		}
	}
	// It comes after the set, which takes all that the drafts have.
	w.writePlugin("op")
	w.publish("op", "--version=1.0.0", "--key=$ROOT/trusted.key")
	w.commit("upstream")
	w.commit("project")
	w.mustGit("project", "branch", "side")
}

func (w *world) reset() {
	for _, entry := range must(os.ReadDir(w.root)) {
		mustDo(os.RemoveAll(w.path(entry.Name())))
	}
	w.start.writeOver(w.root, nil)
	w.memory = memory{commits: 2, erased: map[string]bool{}}
}

// writeSkill gives each file lines enough that changes at its top, middle and end merge.
func (w *world) writeSkill(folder, name string) {
	front := "---\nname: " + name + "\ndescription: Sorts the post.\n"
	if requires[name] != "" {
		front += "metadata:\n  skillpkg.requires: " + requires[name] + "\n"
	}
	const body = "First.\nSecond.\nThird.\nFourth.\nFifth.\nSixth.\n"
	w.write(folder+"/SKILL.md", front+"---\n"+body)
	w.write(folder+"/settings.txt", body)
	w.write(folder+"/.skillignore", "evals/\n")
}

func (w *world) writePlugin(name string) {
	folder := sourceFolder(name)
	w.writeSkill(folder+"/skills/"+name+"-notes", name+"-notes")
	w.write(folder+"/.claude-plugin/plugin.json", `{"name": "`+name+`"}`)
	w.write(folder+"/hooks/hooks.json", `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "sh ${CLAUDE_PLUGIN_ROOT}/data/tool.sh"}]}]}}`)
	w.write(folder+"/settings.txt", w.text(folder+"/skills/"+name+"-notes/settings.txt"))
}

// fileOf leads from a plugin's folder to its skill's SKILL.md.
func (w *world) fileOf(folder, file string) string {
	if file != "SKILL.md" || w.text(folder+"/.claude-plugin/plugin.json") == "" {
		return folder + "/" + file
	}
	return folder + "/skills/" + path.Base(folder)[:2] + "-notes/SKILL.md"
}

// writeKeyPair leaves the key unencrypted, which spares each push a slow hash.
func (w *world) writeKeyPair(name string) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	w.write(name+".key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))})))
	w.write(name+".pub", string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: must(x509.MarshalPKIXPublicKey(key.Public()))})))
}

func (w *world) path(name string) string { return filepath.Join(w.root, name) }

// text is empty for a file that is not there.
func (w *world) text(name string) string {
	data, _ := os.ReadFile(w.path(name))
	return string(data)
}

func (w *world) write(name, text string) {
	w.seen = nil
	mustDo(os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	mustDo(os.WriteFile(w.path(name), []byte(text), 0o644))
}

func (w *world) remove(name string) {
	w.seen = nil
	mustDo(os.RemoveAll(w.path(name)))
}

// environ has no variable of the real user's but PATH.
func (w *world) environ(home string) []string {
	date := fmt.Sprintf("%d +0000", 1_700_000_000+60*w.commits)
	environ := []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file",
		"SKILLPKG_NOTES_FILE=" + w.path(notesFile),
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_AUTHOR_DATE=" + date,
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com", "GIT_COMMITTER_DATE=" + date,
	}
	if w.text(policyFile) != "" {
		environ = append(environ, "SKILLPKG_POLICY="+w.path(policyFile))
	}
	return environ
}

const (
	exitFailure = 1
	exitRefused = 3
	// panicked stands in for the exit code of a command that had none.
	panicked = -1
)

// A result is what a command has printed and returned.
type result struct {
	args           []string
	code           int
	stdout, stderr string
	notes
}

func (r result) ok() bool { return r.code == 0 }

func (r result) is(commands ...string) bool {
	return len(r.args) > 0 && slices.Contains(commands, r.args[0])
}

// passed reports whether the command had any of the flags.
func (r result) passed(flags ...string) bool {
	return slices.ContainsFunc(r.args, func(arg string) bool {
		flag, _, _ := strings.Cut(arg, "=")
		return slices.Contains(flags, flag)
	})
}

var notesAsJSON = regexp.MustCompile(`(?m)^\{.*\n`)

func (r result) String() string {
	return fmt.Sprintf("$ skillpkg %s\n%s(exit code %d)", strings.Join(r.args, " "), notesAsJSON.ReplaceAllString(r.stderr, ""), r.code)
}

// run runs skillpkg in the project.
func (w *world) run(args ...string) result {
	w.seen = nil
	return w.runIn("", args)
}

// runIn runs skillpkg in this process, for the user whose project and home are in a folder.
func (w *world) runIn(folder string, args []string) (r result) {
	home := w.path(folder + "/home")
	mustDo(os.Chdir(w.path(folder + "/project")))
	mustDo(os.Setenv("HOME", home))
	var stdout, stderr bytes.Buffer
	process := cli.Process{Args: []string{"--json"}, Environ: w.environ(home), Stdin: strings.NewReader(""), Stdout: &stdout, Stderr: &stderr}
	for _, arg := range args {
		process.Args = append(process.Args, strings.ReplaceAll(arg, "$ROOT", w.root))
	}
	defer func() {
		if cause := recover(); cause != nil {
			r = result{args: args, code: panicked, stderr: fmt.Sprintf("panic: %v\n%s", cause, debug.Stack())}
		}
	}()
	code := cli.Run(context.Background(), process)
	r = result{args: args, code: code, stdout: stdout.String(), stderr: stderr.String()}
	_ = json.Unmarshal([]byte(w.text(notesFile)), &r.notes)
	os.Remove(w.path(notesFile))
	return r
}

func (w *world) git(repository string, args ...string) (string, error) {
	w.seen = nil
	command := exec.Command("git", append([]string{"-c", "maintenance.auto=false"}, args...)...)
	command.Dir, command.Env = w.path(repository), w.environ(w.path("home"))
	output, err := command.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("git %s: %w\n%s", args, err, output)
	}
	return string(output), nil
}

func (w *world) mustGit(repository string, args ...string) string {
	return must(w.git(repository, args...))
}

func (w *world) commit(repository string) {
	w.commits++
	w.mustGit(repository, "add", "--all")
	w.mustGit(repository, "commit", "--quiet", "--allow-empty", "--message=Work")
}
