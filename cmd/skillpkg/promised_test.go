package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"skillpkg/internal/testkit/registrytest"
)

var released = flag.String("released", "", "record what is promised from the skillpkg in this folder, in place of checking it")

// A surface is a set of things that a script may rely on, each as a line of text.
type surface map[string]bool

// wantKept allows more than the file lists, and nothing less.
func (s surface) wantKept(t *testing.T, name string) {
	t.Helper()
	path := filepath.Join(scripts, "promised", name)
	if *released != "" {
		lines := strings.Join(slices.Sorted(maps.Keys(s)), "\n") + "\n"
		if err := os.WriteFile(path, []byte(lines), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	promised, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.SplitSeq(strings.TrimSpace(string(promised)), "\n") {
		if !s[line] {
			t.Errorf("gone: %s", line)
		}
	}
}

func TestPromisedCommandsAndFlags(t *testing.T) {
	found := surface{}
	found.addCommand(t, nil)
	found.wantKept(t, "commands.list")
}

var (
	flagInHelp    = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)( \S)?`)
	aliasesInHelp = regexp.MustCompile(`(?m)^Aliases:\n +(.*)`)
)

// addCommand adds a command with its aliases and flags, and the commands below it.
func (s surface) addCommand(t *testing.T, words []string) {
	ask := func(args ...string) string {
		command := exec.Command(filepath.Join(*released, "skillpkg"), args...)
		command.Env = scratchEnviron(t.TempDir())
		out, err := command.Output()
		if err != nil {
			t.Fatalf("skillpkg %s: %v", args, err)
		}
		return string(out)
	}
	command := strings.TrimSpace("skillpkg " + strings.Join(words, " "))
	s[command] = true
	help := ask(append(slices.Clone(words), "--help")...)
	for _, match := range flagInHelp.FindAllStringSubmatch(help, -1) {
		short, long := match[1], match[2]
		if long == "--help" {
			continue
		}
		if match[3] != "" {
			long += " VALUE"
		}
		s[command+" "+long] = true
		if short != "" {
			s[command+" "+long+", or "+short] = true
		}
	}
	for _, match := range aliasesInHelp.FindAllStringSubmatch(help, -1) {
		for alias := range strings.SplitSeq(match[1], ", ") {
			s[command+", or "+alias] = true
		}
	}
	if len(words) > 0 && !strings.Contains(help, "Commands:\n") {
		return
	}
	for line := range strings.Lines(ask(slices.Concat([]string{"__complete"}, words, []string{""})...)) {
		if name, _, isCommand := strings.Cut(line, "\t"); isCommand {
			s.addCommand(t, append(slices.Clone(words), name))
		}
	}
}

// TestPromisedJSON holds the place and type of every key that its script brings out.
func TestPromisedJSON(t *testing.T) {
	found := surface{}
	params := paramsFor("promised", registrytest.Options{})
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		if *released != "" {
			env.Setenv("PATH", *released+string(os.PathListSeparator)+env.Getenv("PATH"))
		}
		return setup(env)
	}
	// json CODE ARG... runs skillpkg with --json, and notes the shape of what it prints.
	params.Cmds["json"] = func(ts *testscript.TestScript, _ bool, args []string) {
		exits(ts, append(args, "--json"))
		var value any
		ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &value))
		found.addShape(args[1]+" ", value)
	}
	if t.Run("script", func(t *testing.T) { testscript.Run(t, params) }) {
		found.wantKept(t, "json.list")
	}
}

func (s surface) addShape(path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			s.addShape(path+"."+key, child)
		}
	case []any:
		s[path+"[]"] = true
		for _, child := range value {
			s.addShape(path+"[]", child)
		}
	case string, bool, float64:
		s[fmt.Sprintf("%s %T", path, value)] = true
	}
}
