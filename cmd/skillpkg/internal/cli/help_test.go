package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/syntax"
)

func TestHelpFitsAndHasAnExample(t *testing.T) {
	for _, command := range append(Commands().Commands(), Commands()) {
		var help bytes.Buffer
		args := strings.Fields(command.CommandPath() + " --help")[1:]
		if code := Run(t.Context(), Process{Args: args, Stdout: &help, Stderr: &help}); code != 0 {
			t.Fatalf("%q exits with %d", args, code)
		}
		for line := range strings.Lines(help.String()) {
			if columnsOf(strings.TrimRight(line, "\n")) > 80 {
				t.Errorf("%s: this line is too wide: %s", command.Name(), line)
			}
		}
		if !strings.Contains(command.Example, command.CommandPath()) {
			t.Errorf("%s has no example", command.Name())
		}
	}
}

func TestShortFlagsMeanTheSameEverywhere(t *testing.T) {
	names := map[string]string{}
	for _, command := range Commands().Commands() {
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if other, seen := names[flag.Shorthand]; flag.Shorthand != "" && seen && other != flag.Name {
				t.Errorf("-%s is both --%s and --%s", flag.Shorthand, other, flag.Name)
			}
			names[flag.Shorthand] = flag.Name
		})
	}
}

// The reference is among these pages, and with it every example in the help.
func TestDocumentedCommandsParse(t *testing.T) {
	pages, _ := filepath.Glob("../../../../docs/*.md")
	checked := 0
	for _, page := range append(pages, "../../../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(text, -1) {
			for _, args := range skillpkgCalls(t, block[1]) {
				command, rest, err := Commands().Find(args)
				if checked++; err == nil {
					err = command.ParseFlags(rest)
				}
				if err == nil {
					err = command.ValidateArgs(command.Flags().Args())
				}
				if err != nil {
					t.Errorf("%s: skillpkg %q: %v", page, args, err)
				}
			}
		}
	}
	if checked == 0 {
		t.Error("no command was found in the manual")
	}
}

func skillpkgCalls(t *testing.T, script []byte) (calls [][]string) {
	file, err := syntax.NewParser().Parse(bytes.NewReader(script), "")
	if err != nil {
		t.Fatalf("%v in\n%s", err, script)
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == "skillpkg" {
			var args []string
			for _, word := range call.Args[1:] {
				args = append(args, strings.Trim(string(script[word.Pos().Offset():word.End().Offset()]), `"'`))
			}
			calls = append(calls, args)
		}
		return true
	})
	return calls
}
