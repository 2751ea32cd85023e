//go:build unix

package main

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"skillpkg/internal/testkit/registrytest"
)

// gitParams runs one script of the folder git, after a further set-up.
func gitParams(script string, setUp func(*testscript.Env) error) testscript.Params {
	params := paramsFor("git", registrytest.Options{})
	usual := params.Setup
	params.Dir, params.Files = "", []string{filepath.Join(params.Dir, script+".txtar")}
	params.Setup = func(env *testscript.Env) error {
		if err := usual(env); err != nil {
			return err
		}
		return setUp(env)
	}
	return params
}

// TestGitOverHTTPS serves the script's folder at $FORGE, through `git http-backend`.
// The command traffic prints the connections and requests since its last use.
func TestGitOverHTTPS(t *testing.T) {
	var connections, requests atomic.Int32
	params := gitParams("https", func(env *testscript.Env) error {
		program, err := exec.LookPath("git")
		if err != nil {
			return err
		}
		backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Stderr: io.Discard, Env: []string{"GIT_PROJECT_ROOT=" + env.WorkDir, "GIT_HTTP_EXPORT_ALL=1"}}
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			requests.Add(1)
			if rest, moved := strings.CutPrefix(request.URL.RequestURI(), "/former/"); moved {
				http.Redirect(w, request, "/up/"+rest, http.StatusMovedPermanently)
				return
			}
			backend.ServeHTTP(w, request)
		}))
		server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
		server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
			if state == http.StateNew {
				connections.Add(1)
			}
		}
		server.StartTLS()
		env.Defer(server.Close)
		env.Setenv("FORGE", server.URL)
		return os.WriteFile(filepath.Join(env.WorkDir, "ca.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600)
	})
	params.Cmds["traffic"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		fmt.Fprintf(ts.Stdout(), "%d connections, %d requests\n", connections.Swap(0), requests.Swap(0))
	}
	testscript.Run(t, params)
}

// TestGitOverSSH has ssh start a real sshd for each connection, so that no port is open.
func TestGitOverSSH(t *testing.T) {
	sshd := needProgram(t, "sshd")
	t.Parallel()
	testscript.Run(t, gitParams("ssh", func(env *testscript.Env) error {
		me, err := user.Current()
		if err != nil {
			return err
		}
		env.Setenv("SSHD", sshd)
		env.Setenv("ME", me.Username)
		return nil
	}))
}

func TestGitOnGitea(t *testing.T) {
	program := needProgram(t, "gitea")
	t.Parallel()
	host := startGitea(t, program)
	testscript.Run(t, gitParams("gitea", func(env *testscript.Env) error {
		env.Setenv("HOST", host)
		return nil
	}))
}
