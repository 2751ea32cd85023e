package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"skillpkg/internal/testkit/registrytest"
	"skillpkg/lockfile"
)

// A stage holds the sources of one size, and a git checkout in which rows run.
type stage struct {
	b      *bench
	skills int
	// source has the first release of each skill. In next, each SKILL.md has one more line.
	source, next string
	// These publish or lock on their first call, so that a row pays only for what it needs.
	serveGit, publishNext func() error
	published             func() (*project, error)

	// dir has the checkout, and beside it a home folder and a cache.
	dir string
	// at is nil if the checkout is in no known situation.
	at *situation
}

func (b *bench) newStage(skills int) (*stage, error) {
	s := &stage{b: b, skills: skills}
	s.source, s.next = filepath.Join(b.dir, s.name()+"-source"), filepath.Join(b.dir, s.name()+"-next")
	for _, dir := range []string{s.source, s.next} {
		if _, _, err := generate(dir, skills, int(2*b.files), b.seed); err != nil {
			return nil, err
		}
		if err := write(filepath.Join(dir, skillName(0), "hello.sh"), "echo Hello.\n"); err != nil {
			return nil, err
		}
	}
	s.published = sync.OnceValues(func() (*project, error) { return b.publish(s.name(), s.source, skills) })
	s.publishNext = sync.OnceValue(func() error { return s.run("push $NEXT --version 1.1.0 $signed --registry $REGISTRY") })
	s.serveGit = sync.OnceValue(s.commitSource)
	return s, s.editEach(s.next, func(text string) string { return text + "Upstream's line.\n" })
}

func (s *stage) name() string { return fmt.Sprint("commands-", s.skills) }

func (s *stage) path(name string) string { return filepath.Join(s.dir, "project", name) }

func (s *stage) commitSource() error {
	s.b.host.forge.root = s.b.dir
	repository := filepath.Join(s.b.dir, s.name()+".git")
	git := func(args ...string) *exec.Cmd {
		return s.b.command(s.source, "git", append([]string{"--git-dir", repository, "--work-tree", ".", "-c", "user.name=A", "-c", "user.email=a@example.com"}, args...)...)
	}
	return execute(s.b.command(s.b.dir, "git", "init", "--bare", repository), git("add", "."), git("commit", "-m", "Add skills"), git("repack", "-ad"))
}

// expand gives the value of a variable in a command line. Those in lower case are left out of a row's title.
func (s *stage) expand(variable string) string {
	switch variable {
	case "FOLDER":
		return s.source
	case "NEXT":
		return s.next
	case "HOST":
		return hostName
	case "REGISTRY":
		return hostName + "/" + s.name()
	case "NEW":
		return hostName + "/run-" + filepath.Base(s.dir)
	case "REPOSITORY":
		return "https://" + hostName + forgePath + s.name() + ".git"
	case "ONE":
		return skillName(0)
	case "ALL":
		return strings.Join(s.names(), " ")
	case "key":
		return filepath.Join(s.b.dir, "skillpkg.key")
	case "pub":
		return s.b.publicKey()
	case "signed":
		return "--key " + s.expand("key")
	case "agent":
		return "--agent universal"
	}
	panic("no variable " + variable)
}

func (s *stage) names() []string {
	names := make([]string, s.skills)
	for i := range names {
		names[i] = skillName(i)
	}
	return names
}

// command takes skillpkg's arguments as one line. Only a command that publishes is signed in.
func (s *stage) command(line string) *exec.Cmd {
	program, args := s.b.binary, strings.Fields(os.Expand(line, s.expand))
	if line == syncWord {
		program = s.b.syncProgram()
	}
	command := s.b.command(s.path(""), program, args...)
	command.Env = append(command.Env, "HOME="+s.path("../home"), "SKILLPKG_CACHE_DIR="+s.path("../cache"))
	switch args[0] {
	case "push", "copy", "sign", "yank", "deprecate":
		command.Env = append(command.Env, "DOCKER_CONFIG="+s.b.dir)
	case "login":
		command.Stdin = strings.NewReader(registrytest.Password)
	}
	return command
}

func (s *stage) run(line string) error { return execute(s.command(line)) }

// tool runs another program in the checkout.
func (s *stage) tool(program string, args ...string) error {
	return execute(s.b.command(s.path(""), program, args...))
}

// reach brings the checkout into a situation, from the nearest one on the way there.
func (s *stage) reach(wanted *situation) error {
	if wanted == nil || wanted == s.at {
		return nil
	}
	err := s.reach(wanted.after)
	s.at = nil
	if err == nil {
		err = wanted.make(s)
	}
	if err == nil {
		s.at = wanted
	}
	return err
}

func (s *stage) startEmpty() error {
	s.b.runs++
	s.dir = s.b.scratch()
	if err := errors.Join(os.MkdirAll(s.path(""), 0o777), os.Mkdir(s.path("../home"), 0o777)); err != nil {
		return err
	}
	return s.tool("git", "init")
}

// take copies a file of the project that has installed from the registry.
func (s *stage) take(name, to string, flags string) error {
	p, err := s.published()
	if err != nil {
		return err
	}
	return s.tool("cp", flags, filepath.Join(p.dir, name), to)
}

func (s *stage) takeLock() error {
	return errors.Join(s.take(lockfile.ManifestName, ".", "-p"), s.take(lockfile.LockName, ".", "-p"))
}

// editEach rewrites the SKILL.md of each skill in a folder.
func (s *stage) editEach(dir string, change func(text string) string) error {
	for _, name := range s.names() {
		path := filepath.Join(dir, name, "SKILL.md")
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if err := write(path, change(string(data))); err != nil {
			return err
		}
	}
	return nil
}

func write(path, text string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666))
}
