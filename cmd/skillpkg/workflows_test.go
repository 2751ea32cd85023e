package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"go.yaml.in/yaml/v3"
)

// This file stands in for a runner of GitHub Actions. It runs the shell steps of
// a workflow and of action.yml as they are written, and passes over the steps
// that use GitHub's own actions.

type workflowStep struct {
	ID, Name, Uses, If, Run, Shell string
	Dir                            string `yaml:"working-directory"`
	Env, With                      map[string]string
}

type workflowFile struct {
	Jobs map[string]struct {
		If    string
		Steps []workflowStep
	}
	Runs   struct{ Steps []workflowStep }
	Inputs map[string]struct{ Default string }
}

type runner struct {
	ts *testscript.TestScript
	// values are what expressions can name, and env what steps have exported.
	values, env map[string]string
	temp        string
	output      string
}

// workflow FILE [EXPRESSION=VALUE...] runs a workflow in the current folder. Its
// steps' output becomes stdout, and a failed step fails the command.
func runWorkflow(ts *testscript.TestScript, negated bool, args []string) {
	temp, err := os.MkdirTemp(ts.Getenv("WORK"), "runner")
	ts.Check(err)
	r := &runner{ts: ts, temp: temp, values: map[string]string{"github.token": "job-token"}, env: map[string]string{
		"RUNNER_TEMP": temp, "RUNNER_OS": "Linux", "RUNNER_ARCH": "X64", "GITHUB_REF_NAME": "main", "GITHUB_ACTION_PATH": ts.Getenv("ACTION"),
		"GITHUB_STEP_SUMMARY": filepath.Join(ts.Getenv("WORK"), "step-summary"), "PATH": ts.Getenv("RUNNER_PATH"),
	}}
	for _, pair := range args[1:] {
		name, value, _ := strings.Cut(pair, "=")
		r.values[name] = value
	}
	for _, job := range r.read(args[0]).Jobs {
		if job.If == "" || r.evaluate(job.If) == "true" {
			err = errors.Join(err, r.runSteps(job.Steps))
		}
	}
	fmt.Fprint(ts.Stdout(), r.output)
	if negated == (err == nil) {
		ts.Fatalf("the workflow ended with %v", err)
	}
}

func (r *runner) read(path string) (file workflowFile) {
	r.ts.Check(yaml.Unmarshal([]byte(r.ts.ReadFile(filepath.Join(r.ts.Getenv("CHECKOUT"), path))), &file))
	return file
}

func (r *runner) runSteps(steps []workflowStep) error {
	for _, step := range steps {
		var err error
		switch {
		case step.If != "" && r.evaluate(step.If) != "true", strings.HasPrefix(step.Uses, "actions/"):
		case step.Uses != "":
			err = r.runAction(step)
		default:
			err = r.runShell(step)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", step.Name, err)
		}
	}
	return nil
}

func (r *runner) runAction(step workflowStep) error {
	action := r.read("action.yml")
	for name := range step.With {
		if _, declared := action.Inputs[name]; !declared {
			r.ts.Fatalf("the action has no input %s", name)
		}
	}
	for name, input := range action.Inputs {
		r.values["inputs."+name] = r.expand(cmp.Or(r.values["with."+name], step.With[name], input.Default))
	}
	return r.runSteps(action.Runs.Steps)
}

func (r *runner) runShell(step workflowStep) error {
	if strings.Contains(step.Run, "${{") {
		r.ts.Fatalf("%s has an expression in its script, where its value would be code", step.Name)
	}
	file := func(name string) string { return filepath.Join(r.temp, name) }
	env := maps.Clone(r.env)
	for _, name := range []string{"GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH"} {
		env[name] = file(name)
		r.ts.Check(os.WriteFile(file(name), nil, 0o666))
	}
	for name, value := range step.Env {
		env[name] = r.expand(value)
	}
	options := "set -e\n"
	if step.Shell == "bash" {
		options = "set -eo pipefail\n"
	}
	r.ts.Check(os.WriteFile(file("step.sh"), []byte(options+step.Run), 0o666))
	if r.ts.Getenv("SHELLCHECK") != "" {
		r.ts.Check(r.ts.Exec("shellcheck", "--shell=bash", file("step.sh")))
	}

	command := []string{"-C", cmp.Or(r.expand(step.Dir), ".")}
	for name, value := range env {
		command = append(command, name+"="+value)
	}
	err := r.ts.Exec("env", append(command, "bash", file("step.sh"))...)
	r.output += r.ts.ReadFile("stdout") + r.ts.ReadFile("stderr")

	for name, value := range r.pairsIn(file("GITHUB_OUTPUT")) {
		r.values["steps."+step.ID+".outputs."+name] = value
		r.output += fmt.Sprintf("output %s=%s\n", name, value)
	}
	maps.Copy(r.env, r.pairsIn(file("GITHUB_ENV")))
	for folder := range strings.FieldsSeq(r.ts.ReadFile(file("GITHUB_PATH"))) {
		r.env["PATH"] = folder + ":" + r.env["PATH"]
	}
	return err
}

func (r *runner) pairsIn(path string) map[string]string {
	pairs := map[string]string{}
	for line := range strings.Lines(r.ts.ReadFile(path)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		pairs[name] = value
	}
	return pairs
}

func (r *runner) expand(text string) string {
	return regexp.MustCompile(`\$\{\{.*?\}\}`).ReplaceAllStringFunc(text, func(expression string) string {
		return r.evaluate(strings.Trim(expression, "${}"))
	})
}

// evaluate knows a name, two names joined by ||, and a name compared with a string.
func (r *runner) evaluate(expression string) string {
	words := strings.Fields(expression)
	switch {
	case len(words) == 1:
		return r.values[words[0]]
	case len(words) == 3 && words[1] == "||":
		return cmp.Or(r.values[words[0]], r.values[words[2]])
	case len(words) == 3 && slices.Contains([]string{"==", "!="}, words[1]):
		equal := r.values[words[0]] == strings.Trim(words[2], "'")
		return fmt.Sprint(equal == (words[1] == "=="))
	}
	r.ts.Fatalf("the stand-in cannot evaluate %s", expression)
	return ""
}
