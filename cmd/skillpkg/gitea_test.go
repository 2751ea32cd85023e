//go:build unix

package main

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"skillpkg/internal/testkit/registrytest"
)

// giteaConfig keeps Gitea on loopback, with nothing that calls out.
const giteaConfig = `RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[1]s
ROOT_URL = http://127.0.0.1:%[1]s/
DISABLE_SSH = true
OFFLINE_MODE = true
[repository]
ENABLE_PUSH_CREATE_USER = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = warn
`

// TestGitea runs the life of a release on the real program.
func TestGitea(t *testing.T) {
	program := needProgram(t, "gitea")
	t.Parallel()
	host := startGitea(t, program)
	testscript.Run(t, lifeParams(registrytest.Options{}, func(ts *testscript.TestScript, _ []string) {
		ts.Setenv("HOST", host)
		ts.Setenv("REG", host+"/acme/skills")
		credential := base64.StdEncoding.EncodeToString([]byte("acme:" + registrytest.Password))
		config := fmt.Appendf(nil, `{"auths":{%q:{"auth":%q}}}`, host, credential)
		ts.Check(os.WriteFile(filepath.Join(ts.Getenv("HOME"), ".docker", "config.json"), config, 0o600))
	}))
}

// startGitea returns the address of a new server that has the user acme.
func startGitea(t *testing.T, program string) string {
	need := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	// A test's own folder is closed to the other user that Gitea may run as.
	dir, err := os.MkdirTemp("", "gitea")
	need(err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	need(err)
	host := listener.Addr().String()
	_, port, _ := net.SplitHostPort(host)
	config := filepath.Join(dir, "app.ini")
	need(os.WriteFile(config, fmt.Appendf(nil, giteaConfig, port), 0o600))
	need(os.Mkdir(filepath.Join(dir, "home"), 0o700))

	// Gitea refuses to run as root.
	var user *syscall.Credential
	if os.Geteuid() == 0 {
		const nobody = 65534
		user = &syscall.Credential{Uid: nobody, Gid: nobody}
		for _, path := range []string{dir, config, filepath.Join(dir, "home")} {
			need(os.Chown(path, nobody, nobody))
		}
	}
	gitea := func(args ...string) *exec.Cmd {
		command := exec.Command(program, append([]string{"--work-path", dir, "--config", config}, args...)...)
		command.Dir, command.Env = dir, append(scratchEnviron(dir), "PATH="+os.Getenv("PATH"))
		command.SysProcAttr = &syscall.SysProcAttr{Credential: user}
		return command
	}
	for _, args := range [][]string{
		{"migrate"},
		{"admin", "user", "create", "--username", "acme", "--password", registrytest.Password, "--email", "acme@example.com", "--must-change-password=false"},
	} {
		if output, err := gitea(args...).CombinedOutput(); err != nil {
			t.Fatalf("gitea %s: %v\n%s", args[0], err, output)
		}
	}

	var log bytes.Buffer
	server := gitea("web")
	server.Stdout, server.Stderr, server.WaitDelay = &log, &log, time.Second
	listener.Close()
	need(server.Start())
	t.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
		if t.Failed() {
			t.Logf("Gitea's log:\n%s", &log)
		}
	})
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if conn, err := net.Dial("tcp", host); err == nil {
			conn.Close()
			return host
		}
	}
	t.Fatal("Gitea did not start")
	return ""
}
