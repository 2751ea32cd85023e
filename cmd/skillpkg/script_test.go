package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"skillpkg/internal/testkit/registrytest"
)

const scripts = "../../testdata/script"

// TestLocal runs the scripts that need no registry's server.
func TestLocal(t *testing.T) { testscript.Run(t, paramsFor("local", registrytest.Options{})) }

// TestRegistry runs each script against both kinds of registry.
func TestRegistry(t *testing.T) {
	t.Run("referrers", func(t *testing.T) { testscript.Run(t, paramsFor("registry", registrytest.Options{})) })
	t.Run("ghcr", func(t *testing.T) { testscript.Run(t, paramsFor("registry", registrytest.Options{GHCR: true})) })
}

type registryKey struct{}

// paramsFor gives each script a scratch home, a registry that $REG names, the
// key pairs $KEY, $PUB, $KEY2 and $PUB2, and the commands of commands_test.go.
func paramsFor(dir string, options registrytest.Options) testscript.Params {
	return testscript.Params{
		Dir: filepath.Join(scripts, dir), Cmds: scriptCommands(), RequireExplicitExec: true, RequireUniqueNames: true,
		Condition: func(name string) (bool, error) {
			holds, known := map[string]bool{"ghcr": options.GHCR, "data": os.Getenv(dataVariable) != "", "root": os.Geteuid() == 0}[name]
			if !known {
				return false, errors.New("unknown condition")
			}
			return holds, nil
		},
		Setup: func(env *testscript.Env) error {
			registry := registrytest.Start(options)
			env.Defer(registry.Close)
			env.Values[registryKey{}] = registry
			env.Vars = append(env.Vars, scratchEnviron(env.WorkDir)...)
			env.Vars = append(env.Vars, "HOST="+registry.Host, "REG="+registry.Host+"/acme/skills", "PASSWORD="+registrytest.Password, "DATA="+os.Getenv(dataVariable))
			docker := filepath.Join(env.Getenv("HOME"), ".docker")
			return errors.Join(
				os.MkdirAll(docker, 0o777), os.WriteFile(filepath.Join(docker, "config.json"), registry.DockerConfig(registrytest.Password), 0o600),
				writeKeyPair(env, "KEY", "PUB"), writeKeyPair(env, "KEY2", "PUB2"), useStandIn(env),
			)
		},
	}
}

const (
	dataVariable = "SKILLPKG_TEST_DATA"
	deadProxy    = "http://127.0.0.1:1"
)

// scratchEnviron keeps a test from the user's files and, by a proxy that does
// not exist, from every host but loopback.
func scratchEnviron(work string) []string {
	home := filepath.Join(work, "home")
	return []string{
		"HOME=" + home, "USERPROFILE=" + home, "HTTPS_PROXY=" + deadProxy, "HTTP_PROXY=" + deadProxy, "NO_PROXY=127.0.0.1", "SKILLPKG_INDEX=" + deadProxy,
		"GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
		// The race detector otherwise sleeps for a second in every process, and
		// leaves the exit code alone when the command fails for a reason of its own.
		"GORACE=atexit_sleep_ms=0 halt_on_error=1",
	}
}

// writeKeyPair leaves the key unencrypted, which spares each push a slow hash.
func writeKeyPair(env *testscript.Env, privateName, publicName string) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	write := func(variable, kind string, der []byte, err error) error {
		path := filepath.Join(env.Getenv("HOME"), variable+".pem")
		env.Setenv(variable, path)
		return errors.Join(err, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
	}
	private, privateErr := x509.MarshalPKCS8PrivateKey(key)
	public, publicErr := x509.MarshalPKIXPublicKey(key.Public())
	return errors.Join(write(privateName, "PRIVATE KEY", private, privateErr), write(publicName, "PUBLIC KEY", public, publicErr))
}
