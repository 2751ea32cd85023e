package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"go.yaml.in/yaml/v3"

	"skillpkg/internal/testkit/registrytest"
)

// TestTeam runs the scripts about keeping a team's skills up to date: summaries,
// the SBOM, the action, the workflows and the hooks.
func TestTeam(t *testing.T) {
	params := withPrograms(paramsFor("team", registrytest.Options{}))
	params.Cmds["workflow"] = runWorkflow
	addCommands(params, plainCommands{"docker-registry": startDockerRegistry, "runner": prepareRunner, "released": releaseInThePast})
	checkout, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	setUp := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("CHECKOUT", checkout)
		return setUp(env)
	}
	testscript.Run(t, params)
}

// plainCommands are script commands that cannot be negated.
type plainCommands = map[string]func(*testscript.TestScript, []string)

func addCommands(params testscript.Params, commands plainCommands) {
	for name, run := range commands {
		params.Cmds[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			if negated {
				ts.Fatalf("%s cannot be negated", name)
			}
			run(ts, args)
		}
	}
}

// withPrograms adds the condition [program:NAME], which says whether one is
// installed. With SKILLPKG_TEST_INTEROP set, a missing one is a failure.
func withPrograms(params testscript.Params) testscript.Params {
	others := params.Condition
	params.Condition = func(name string) (bool, error) {
		program, isProgram := strings.CutPrefix(name, "program:")
		if !isProgram {
			return others(name)
		}
		_, err := exec.LookPath(program)
		if os.Getenv(interopVariable) == "" {
			return err == nil, nil
		}
		return true, err
	}
	return params
}

// runner DIR prepares a runner that has the stand-in programs in DIR, and lacks
// skillpkg. $BUILT is the command, for the stand-in of go to copy.
func prepareRunner(ts *testscript.TestScript, args []string) {
	built, err := exec.LookPath("skillpkg")
	ts.Check(err)
	folders := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(folder string) bool {
		_, err := os.Stat(filepath.Join(folder, "skillpkg"))
		return err == nil
	})
	ts.Setenv("BUILT", built)
	ts.Setenv("RUNNER_PATH", ts.MkAbs(args[0])+":"+strings.Join(folders, ":"))
	if _, err := exec.LookPath("shellcheck"); err == nil {
		ts.Setenv("SHELLCHECK", "1")
	}
}

// ciRecipe returns the first fence of the CI guide that starts with some text.
func ciRecipe(t *testing.T, start string) string {
	guide, err := os.ReadFile("../../docs/ci.md")
	if err != nil {
		t.Fatal(err)
	}
	_, recipe, _ := strings.Cut(string(guide), "```"+start)
	recipe, _, _ = strings.Cut(recipe, "```")
	return recipe
}

func TestGitLabsGuardPassesOnlyAnUntrackedCache(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip(err)
	}
	var job struct{ Script []string }
	if err := yaml.Unmarshal([]byte(ciRecipe(t, "yaml\nskills:\n")), &job); err != nil {
		t.Fatal(err)
	}
	login := slices.IndexFunc(job.Script, func(line string) bool { return strings.Contains(line, "skillpkg login") })
	for setUp, passes := range map[string]bool{
		"git init -q":                 true,
		"git init -q && git add -f .": false,
		"git() { return 128; }":       false,
	} {
		shell := exec.Command("sh", "-ec", "echo >.skillpkg-cache\n"+setUp+"\n"+strings.Join(job.Script[:login], "\n"))
		shell.Dir = t.TempDir()
		shell.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + shell.Dir}
		if output, err := shell.CombinedOutput(); (err == nil) != passes {
			t.Errorf("after %q: %v: %s", setUp, err, output)
		}
	}
}

// Renovate offers nothing within a range, so the pattern leaves the operator out of the value.
func TestRenovatesPatternFindsFullReferences(t *testing.T) {
	recipe := ciRecipe(t, "json\n")
	var config struct {
		CustomManagers []struct{ MatchStrings []string }
	}
	if err := json.Unmarshal([]byte(recipe), &config); err != nil {
		t.Fatal(err)
	}
	// Renovate's patterns are RE2, as Go's are.
	pattern := regexp.MustCompile(config.CustomManagers[0].MatchStrings[0])
	for line, want := range map[string]string{
		`pdf = "ghcr.io/acme/skills/pdf@^1.0.0"`:    "pdf ghcr.io/acme/skills/pdf 1.0.0",
		`my-ocr = "registry.example:5000/ocr@~2.1"`: "my-ocr registry.example:5000/ocr 2.1",
		`pdf = "ghcr.io/acme/pdf@sha256:0123"`:      "  ",
		`pdf = "github:acme/skills/pdf@^1"`:         "  ",
		`pdf = "git+https://example.com/a.git@^1"`:  "  ",
	} {
		got := pattern.ExpandString(nil, "$depName $packageName $currentValue", line, pattern.FindStringSubmatchIndex(line))
		if string(got) != want {
			t.Errorf("%s: got %q", line, got)
		}
	}
}
