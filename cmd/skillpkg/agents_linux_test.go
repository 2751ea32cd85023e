package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"skillpkg/internal/agent"
	"skillpkg/internal/testkit/agenttest"
)

// agentsVariable names a folder in which the real agents are kept between runs.
const agentsVariable = "SKILLPKG_TEST_AGENTS"

// TestRealAgents compares the skills in each agent's first request to its model
// with those that "list --agent" calls active. It installs the versions that the
// table names, and needs root and Node.js 22.
func TestRealAgents(t *testing.T) {
	dir := os.Getenv(agentsVariable)
	if dir == "" {
		t.Skip(agentsVariable, "is not set")
	}
	for _, program := range agenttest.Programs() {
		t.Run(program.ID, func(t *testing.T) {
			known, err := agent.Lookup(program.ID)
			if err != nil {
				t.Fatal(err)
			}
			installed, err := program.Install(dir, known.Tested)
			if err != nil {
				t.Fatal(err)
			}
			var builtIn []string
			for _, offer := range newStage(t, known, installed, nil).offers() {
				builtIn = append(builtIn, offer.Name)
			}
			for _, scene := range scenes {
				t.Run(scene.name, func(t *testing.T) { scene.play(newStage(t, known, installed, builtIn)) })
			}
			if partsLoadedBy[known.ID] != nil {
				t.Run("plugins", func(t *testing.T) { newStage(t, known, installed, builtIn).playPlugins() })
			}
		})
	}
}

// A stage is a scratch home and a repository, in which one agent is started.
type stage struct {
	desk
	agent   agent.Agent
	program agenttest.Installed
	builtIn []string

	root, home, project, workDir string
	variables                    map[string]string
}

func newStage(t *testing.T, known agent.Agent, program agenttest.Installed, builtIn []string) *stage {
	root := t.TempDir()
	s := &stage{desk: desk{t}, agent: known, program: program, builtIn: builtIn, root: root, home: filepath.Join(root, "home")}
	s.project = filepath.Join(s.home, "code", "project")
	s.workDir, s.variables = s.project, map[string]string{"HOME": s.home}
	s.must(exec.Command("git", "init", "-q", s.project).Run())
	return s
}

// A desk has the helpers of the tests that drive other projects' programs.
type desk struct{ *testing.T }

func (s desk) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s desk) write(text string, path ...string) {
	file := filepath.Join(path...)
	s.must(os.MkdirAll(filepath.Dir(file), 0o777))
	s.must(os.WriteFile(file, []byte(text), 0o666))
}

// skill writes a skill whose description has a mark, by which copies are told apart.
func (s *stage) skill(dir, name, mark, moreFields string) {
	s.write(fmt.Sprintf("---\nname: %s\ndescription: Is mark-%s.\n%s---\nSay hello.\n", name, mark, moreFields), dir, name, "SKILL.md")
}

func (s *stage) projectDir() string { return filepath.Join(s.project, s.agent.ProjectDir) }

func (s *stage) userDir() string {
	return s.agent.UserDir(agent.Env{Home: s.home, Getenv: func(name string) string { return s.variables[name] }})
}

func (s *stage) skillpkg(args ...string) (stdout []byte, stderr string, _ error) {
	command := exec.Command("skillpkg", args...)
	command.Dir, command.Env = s.workDir, scratchEnviron(s.root)
	for name, value := range s.variables {
		command.Env = append(command.Env, name+"="+value)
	}
	var talk strings.Builder
	command.Stderr = &talk
	stdout, err := command.Output()
	return stdout, talk.String(), err
}

// install returns the warnings.
func (s *stage) install(args ...string) string {
	s.Helper()
	_, stderr, err := s.skillpkg(append([]string{"install", "--agent", s.agent.ID}, args...)...)
	if err != nil {
		s.Fatal(err, stderr)
	}
	return stderr
}

func (s *stage) offers() []agenttest.Offer {
	s.Helper()
	offers, err := s.program.Offers(s.Context(), s.workDir, s.variables)
	s.must(err)
	return offers
}

var markPattern = regexp.MustCompile(`mark-\w+`)

// compare fails unless the agent offers exactly the active skills, each in the
// copy that is listed, and beside them only its own. It returns their names.
func (s *stage) compare(least int) (names []string) {
	s.Helper()
	stdout, stderr, err := s.skillpkg("list", "--agent", s.agent.ID, "--json")
	if err != nil {
		s.Fatal(err, stderr)
	}
	var seen []agent.Seen
	s.must(json.Unmarshal(stdout, &seen))
	unsteady := map[string]bool{}
	for _, skill := range seen {
		unsteady[skill.Name] = unsteady[skill.Name] || strings.HasPrefix(skill.Reason, "usually")
	}
	// A count above zero is listed too often, and one below offered too often.
	balance := map[string]int{}
	count := func(name, description string, step int) {
		mark := markPattern.FindString(description)
		switch {
		case mark == "" && slices.Contains(s.builtIn, name):
		case unsteady[name]:
			balance[name] += step
		default:
			balance[name+" "+mark] += step
		}
	}
	for _, skill := range seen {
		if skill.State == agent.Active {
			count(skill.Name, skill.Description, 1)
			names = append(names, skill.Name)
		}
	}
	for _, offer := range s.offers() {
		count(offer.Name, offer.Description, -1)
	}
	for skill, excess := range balance {
		if excess > 0 {
			s.Errorf("listed as active, but not offered: %s", skill)
		} else if excess < 0 {
			s.Errorf("offered, but not listed as active: %s", skill)
		}
	}
	if len(names) < least {
		s.Errorf("%d skills are active, and at least %d should be: %q", len(names), least, names)
	}
	s.Logf("%d of %d skills are active", len(names), len(seen))
	return names
}
