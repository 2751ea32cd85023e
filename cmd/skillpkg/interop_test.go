package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"skillpkg/internal/testkit/registrytest"
)

const interopVariable = "SKILLPKG_TEST_INTEROP"

// TestInterop runs the scripts that use other projects' programs and artifacts.
func TestInterop(t *testing.T) {
	params := withPrograms(paramsFor("interop", registrytest.Options{}))
	addCommands(params, plainCommands{"docker-registry": startDockerRegistry, "copy-skills": copySkills, "install-each": installEach})
	testscript.Run(t, params)
}

// TestDistribution runs the life of a release on the real docker-registry.
func TestDistribution(t *testing.T) {
	needProgram(t, "docker-registry")
	t.Parallel()
	testscript.Run(t, lifeParams(registrytest.Options{}, func(ts *testscript.TestScript, _ []string) { startDockerRegistry(ts, nil) }))
}

// needProgram skips a test whose program is missing, or fails it if
// SKILLPKG_TEST_INTEROP is set.
func needProgram(t *testing.T, name string) (path string) {
	path, err := exec.LookPath(name)
	if err != nil && os.Getenv(interopVariable) != "" {
		t.Fatalf("%s is set: %v", interopVariable, err)
	}
	if err != nil {
		t.Skip(err)
	}
	return path
}

const dockerRegistryConfig = "version: 0.1\nlog: {accesslog: {disabled: true}}\nstorage: {inmemory: {}}\nhttp:\n  addr: 127.0.0.1:0\n"

// docker-registry [HTPASSWD] starts the real registry, and points $HOST and $REG
// at it. Given a password file it also speaks TLS, under the authority in $CA.
func startDockerRegistry(ts *testscript.TestScript, args []string) {
	dir := filepath.Join(ts.Getenv("HOME"), "docker-registry")
	ts.Check(os.MkdirAll(dir, 0o777))
	config := dockerRegistryConfig
	if len(args) > 0 {
		authority, err := registrytest.NewAuthority("127.0.0.1")
		ts.Check(err)
		for name, data := range map[string][]byte{"ca.pem": authority.Root, "cert.pem": authority.Certificate, "key.pem": authority.Key} {
			ts.Check(os.WriteFile(filepath.Join(dir, name), data, 0o600))
		}
		ts.Setenv("CA", filepath.Join(dir, "ca.pem"))
		config += fmt.Sprintf("  tls: {certificate: cert.pem, key: key.pem}\nauth: {htpasswd: {realm: test, path: %q}}\n", ts.MkAbs(args[0]))
	}
	ts.Check(os.WriteFile(filepath.Join(dir, "config.yml"), []byte(config), 0o666))

	server := exec.Command("docker-registry", "serve", "config.yml")
	// Its own variables, such as REGISTRY_HTTP_ADDR, would override the file.
	server.Dir, server.Env = dir, scratchEnviron(ts.Getenv("WORK"))
	log, err := server.StderrPipe()
	ts.Check(err)
	ts.Check(server.Start())
	stop := func() { _ = server.Process.Kill() }
	ts.Defer(func() {
		stop()
		_ = server.Wait()
	})
	defer time.AfterFunc(time.Minute, stop).Stop()
	host, err := announcedAddress(log)
	ts.Check(err)
	ts.Setenv("HOST", host)
	ts.Setenv("REG", host+"/acme/skills")
}

// announcedAddress reads the log up to the port that the server was given, and
// drains the rest so that the server never blocks on it.
func announcedAddress(log io.Reader) (string, error) {
	announcement := regexp.MustCompile(`listening on (127\.0\.0\.1:\d+)`)
	var seen []string
	for lines := bufio.NewScanner(log); lines.Scan(); seen = append(seen, lines.Text()) {
		if match := announcement.FindStringSubmatch(lines.Text()); match != nil {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return match[1], nil
		}
	}
	return "", errors.New("docker-registry did not start:\n" + strings.Join(seen, "\n"))
}

// copy-skills COUNT PATTERN DIR copies the folders of the matching SKILL.md
// files, of which there must be COUNT, into DIR.
func copySkills(ts *testscript.TestScript, args []string) {
	matches, err := filepath.Glob(filepath.Join(args[1], "SKILL.md"))
	if ts.Check(err); strconv.Itoa(len(matches)) != args[0] {
		ts.Fatalf("%d skills match %s, not %s", len(matches), args[1], args[0])
	}
	for _, match := range matches {
		folder := filepath.Dir(match)
		ts.Check(os.CopyFS(filepath.Join(ts.MkAbs(args[2]), filepath.Base(folder)), os.DirFS(folder)))
	}
}

// install-each DIR [FLAG...] installs from $REG, in one command, the skill named
// as each folder of DIR.
func installEach(ts *testscript.TestScript, args []string) {
	folders, err := os.ReadDir(ts.MkAbs(args[0]))
	ts.Check(err)
	command := append([]string{"install"}, args[1:]...)
	for _, folder := range folders {
		command = append(command, ts.Getenv("REG")+"/"+folder.Name())
	}
	ts.Check(ts.Exec("skillpkg", command...))
}
