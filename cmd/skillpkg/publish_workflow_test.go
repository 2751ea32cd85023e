package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"skillpkg/internal/testkit/registrytest"
	"skillpkg/internal/testkit/sigstoretest"
)

// A publishJob runs the shell steps of publish.yml. GHCR, Sigstore and the go
// command are stand-ins, and skillpkg is the real one.
type publishJob struct {
	work    string
	host    string
	environ []string
	steps   []publishStep
}

type publishStep struct {
	Run string
	Dir string `yaml:"working-directory"`
	Env map[string]string
}

func newPublishJob(t *testing.T) *publishJob {
	need := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	data, err := os.ReadFile("../../examples/workflows/publish.yml")
	need(err)
	var workflow struct {
		Jobs map[string]struct{ Steps []publishStep }
	}
	need(yaml.Unmarshal(data, &workflow))
	registry := registrytest.Start(registrytest.Options{GHCR: true})
	t.Cleanup(registry.Close)
	sigstore, err := sigstoretest.Start(t.TempDir())
	need(err)
	t.Cleanup(sigstore.Close)

	work := t.TempDir()
	for _, dir := range []string{"home", "skillpkg", "bin", "user/.git"} {
		need(os.MkdirAll(filepath.Join(work, dir), 0o777))
	}
	need(os.CopyFS(filepath.Join(work, "project", "skills"), os.DirFS("../../examples/skills")))
	need(os.WriteFile(filepath.Join(work, "bin", "go"), []byte("#!/bin/sh\necho \"go $*\"\n"), 0o777))
	need(os.WriteFile(filepath.Join(work, "config.json"), registry.DockerConfig(registrytest.Password), 0o600))
	identity := sigstoretest.Identity{
		Subject: "https://github.com/acme/skills/.github/workflows/publish.yml@refs/heads/main", Repository: "https://github.com/acme/skills", RepositoryID: "1",
	}
	environ := slices.Concat(scratchEnviron(work), sigstore.ActionsEnv(identity), []string{
		"PATH=" + filepath.Join(work, "bin") + string(os.PathListSeparator) + os.Getenv("PATH"), "DOCKER_CONFIG=" + work,
		"SKILLPKG_TRUSTED_ROOT=" + sigstore.TrustedRoot, "SKILLPKG_SIGNING_CONFIG=" + sigstore.SigningConfig, "GITHUB_REPOSITORY_OWNER=Acme",
	})
	return &publishJob{work: work, host: registry.Host, environ: environ, steps: workflow.Jobs["publish"].Steps}
}

// run gives each expression its value as GitHub would. The changes replace the usual ones.
func (j *publishJob) run(t *testing.T, changes map[string]string) (string, error) {
	values := map[string]string{
		"vars.SKILLPKG_REPOSITORY": "acme/skillpkg", "vars.SKILLPKG_COMMIT": strings.Repeat("a", 40), "secrets.GITHUB_TOKEN": "unused",
		"inputs.action": "", "inputs.skill": "", "inputs.reason": "", "'publish'": "publish",
		"github.event.repository.default_branch": "main", "github.ref": "refs/heads/main",
	}
	for key, value := range changes {
		values[key] = value
	}
	evaluate := func(expression string) string {
		for operand := range strings.SplitSeq(strings.Trim(expression, "${} "), " || ") {
			value, known := values[operand]
			if !known {
				t.Fatalf("the test has no value for %s", operand)
			}
			if value != "" {
				return value
			}
		}
		return ""
	}
	var said strings.Builder
	for _, step := range j.steps {
		if strings.Contains(step.Run, "${{") {
			t.Fatalf("an expression in a script would let an input run as code: %s", step.Run)
		}
		environ := []string{"GITHUB_REF=" + values["github.ref"]}
		for name, expression := range step.Env {
			environ = append(environ, name+"="+evaluate(expression))
		}
		output, err := j.shell(step.Dir, step.Run, environ...)
		said.WriteString(output)
		if err != nil {
			return said.String(), err
		}
	}
	return said.String(), nil
}

func (j *publishJob) shell(dir, script string, environ ...string) (string, error) {
	command := exec.Command("bash", "-e", "-c", strings.ReplaceAll(script, "ghcr.io", j.host))
	command.Dir, command.Env = filepath.Join(j.work, dir), slices.Concat(j.environ, environ)
	output, err := command.CombinedOutput()
	return string(output), err
}

func TestPublishWorkflow(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip(err)
	}
	t.Parallel()
	job := newPublishJob(t)
	recall := func(action, skill, reason string) map[string]string {
		return map[string]string{"inputs.action": action, "inputs.skill": skill, "inputs.reason": reason}
	}
	const reason = `--undo; "$(echo drops)" pages`
	// Each case is a run of the workflow, or else a command of someone who installs.
	for _, c := range []struct {
		changes       map[string]string
		command, want string
		fails         bool
	}{
		{changes: map[string]string{"vars.SKILLPKG_COMMIT": "main"}, want: "a full hash", fails: true},
		{changes: map[string]string{"github.ref": "refs/heads/try"}, want: "default branch", fails: true},
		{want: "/acme/skills/pdf:1.2.0 (signed)"},
		{command: "install ghcr.io/acme/skills/pdf --accept-signer", want: "pdf"},
		{changes: recall("yank", "", ""), want: "Name a skill", fails: true},
		{changes: recall("publish", "pdf@1.2.0", ""), want: "Name a skill", fails: true},
		{changes: map[string]string{"inputs.action": "yank", "inputs.skill": "pdf@1.2.0", "github.ref": "refs/heads/try"}, want: "default branch", fails: true},
		{changes: recall("yank", "pdf@1.2.0", reason), want: "yanked: "},
		{command: "audit", want: `$(echo drops)`, fails: true},
		{changes: recall("undo yank", "pdf@1.2.0", "a mistake"), want: "no longer yanked"},
		{changes: recall("deprecate", "pdf", ""), want: "deprecated: "},
		{command: "audit", want: "deprecated"},
		{changes: recall("undo deprecate", "pdf", ""), want: "no longer deprecated"},
	} {
		var output string
		var err error
		if c.command != "" {
			output, err = job.shell("user", "skillpkg "+c.command)
		} else {
			output, err = job.run(t, c.changes)
		}
		if (err != nil) != c.fails || !strings.Contains(output, c.want) {
			t.Fatalf("%v %s: the error is %v, and the output should have %q:\n%s", c.changes, c.command, err, c.want, output)
		}
	}
}
