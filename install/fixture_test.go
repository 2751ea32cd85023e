package install_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"skillpkg/install"
	"skillpkg/skill"
)

// A fixture is a project with a scratch home.
type fixture struct {
	*testing.T
	root, dir string
}

func newFixture(t *testing.T) fixture {
	root, err := filepath.EvalSymlinks(t.TempDir())
	f := fixture{t, root, filepath.Join(root, "project")}
	f.must(err)
	f.write("project/skillpkg.toml", "agents = [\"claude-code\"]\n")
	return f
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) write(path, text string) {
	f.Helper()
	path = filepath.Join(f.root, path)
	f.must(os.MkdirAll(filepath.Dir(path), 0o777))
	f.must(os.WriteFile(path, []byte(text), 0o666))
}

func (f fixture) read(path string) string {
	f.Helper()
	data, err := os.ReadFile(filepath.Join(f.root, path))
	f.must(err)
	return string(data)
}

func (f fixture) skill(dir, body, requires string) {
	f.Helper()
	text := fmt.Sprintf("---\nname: %s\ndescription: Does a job.\n", filepath.Base(dir))
	if requires != "" {
		text += fmt.Sprintf("metadata:\n  skillpkg.requires: %q\n", requires)
	}
	f.write(dir+"/SKILL.md", text+"---\n"+body+"\n")
}

func (f fixture) environ() []string {
	home := filepath.Join(f.root, "home")
	return []string{
		"HOME=" + home, "USERPROFILE=" + home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "HTTPS_PROXY=http://127.0.0.1:1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
}

func (f fixture) git(args ...string) {
	f.Helper()
	command := exec.Command("git", args...)
	command.Dir, command.Env = f.root, f.environ()
	if output, err := command.CombinedOutput(); err != nil {
		f.Fatalf("git %s: %v\n%s", args, err, output)
	}
}

// commit commits a folder, which then stands in for github:acme/FOLDER.
func (f fixture) commit(folder string) {
	f.Helper()
	f.must(os.MkdirAll(filepath.Join(f.root, "home"), 0o777))
	f.git("config", "--global", "url."+filepath.ToSlash(filepath.Join(f.root, folder))+".insteadOf", "https://github.com/acme/"+folder)
	f.git("init", "-q", folder)
	f.git("-C", folder, "add", "-A")
	f.git("-C", folder, "commit", "-qm", "change")
}

func (f fixture) options() install.Options {
	return install.Options{Dir: f.dir, Here: true, Environ: f.environ()}
}

func (f fixture) open(options install.Options) *install.Project {
	f.Helper()
	project, err := install.Open(options)
	f.must(err)
	f.Cleanup(project.Close)
	return project
}

func (f fixture) adding(texts ...string) (request install.Request) {
	f.Helper()
	for _, text := range texts {
		ref, err := skill.ParseRef(text)
		f.must(err)
		request.Add = append(request.Add, ref)
	}
	return request
}

func (f fixture) sync(project *install.Project, request install.Request) *install.Plan {
	f.Helper()
	plan, err := project.Sync(f.Context(), request)
	f.must(err)
	return plan
}
