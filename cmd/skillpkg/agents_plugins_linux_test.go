package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/internal/testkit/netns"
)

var allParts = []string{"skill", "command", "subagent", "hook", "server"}

var partsLoadedBy = map[string][]string{"claude-code": allParts, "github-copilot": allParts, "codex": {"skill"}}

// inertServer answers just enough for an agent to go on.
const inertServer = `
require("readline").createInterface({input: process.stdin}).on("line", line => {
  const {id, method, params} = JSON.parse(line)
  const result = method === "initialize"
    ? {protocolVersion: params.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: "inert", version: "1"}}
    : {tools: []}
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: "2.0", id, result}))
})
`

// writePlugin gives each part a mark with the version. The hook and the server leave theirs in a file.
func (s *stage) writePlugin(dir, version string) {
	marks := filepath.Join(s.root, "marks")
	described := func(name, part string) string {
		return fmt.Sprintf("---\nname: %s\ndescription: Is %s-of-%s.\n---\nSay hello.\n", name, part, version)
	}
	for name, text := range map[string]string{
		".claude-plugin/plugin.json": fmt.Sprintf(`{"name": "kit", "version": %q, "dependencies": ["basics@acme"]}`, version),
		"skills/notes/SKILL.md":      described("notes", "skill"),
		"commands/hello.md":          described("hello", "command"),
		"agents/helper.md":           described("helper", "subagent"),
		"hooks/hooks.json":           `{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "sh \"${CLAUDE_PLUGIN_ROOT}/hooks/start.sh\""}]}]}}`,
		"hooks/start.sh":             fmt.Sprintf("echo hook-of-%s >>%s\n", version, marks),
		".mcp.json":                  `{"mcpServers": {"inert": {"command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/server.js"]}}}`,
		"server.js":                  fmt.Sprintf("require('fs').appendFileSync(%q, 'server-of-%s')\n%s", marks, version, inertServer),
	} {
		s.write(text, dir, "kit", name)
	}
	// This one has no manifest of its own.
	s.write(described("basic", "dependency"), dir, "basics/skills/basic/SKILL.md")
	s.write(`{"name": "acme", "plugins": [{"name": "kit", "source": "./kit"}, {"name": "basics", "source": "./basics"}]}`, dir, ".claude-plugin/marketplace.json")
}

func (s *stage) run(args ...string) {
	s.Helper()
	if _, stderr, err := s.skillpkg(args...); err != nil {
		s.Fatal(args, err, stderr)
	}
}

func (s *stage) git(dir string, args ...string) {
	s.Helper()
	command := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	command.Env = scratchEnviron(s.root)
	if output, err := command.CombinedOutput(); err != nil {
		s.Fatal(args, err, string(output))
	}
}

// startRegistry returns the host of a docker-registry that only this goroutine's programs can reach.
func (s *stage) startRegistry() string {
	s.must(netns.Enter())
	s.write(dockerRegistryConfig, s.root, "registry.yml")
	server := exec.CommandContext(s.Context(), needProgram(s.T, "docker-registry"), "serve", filepath.Join(s.root, "registry.yml"))
	server.Env = scratchEnviron(s.root)
	log, err := server.StderrPipe()
	s.must(err)
	s.must(server.Start())
	s.Cleanup(func() { _ = server.Wait() })
	host, err := announcedAddress(log)
	s.must(err)
	return host
}

// enter makes a project, and works in it from now on.
func (s *stage) enter(name string) string {
	s.workDir = filepath.Join(s.home, "code", name)
	s.must(exec.Command("git", "init", "-q", s.workDir).Run())
	return s.workDir
}

// cloneLocked moves to a new project that has only the manifest and the lock of this one.
func (s *stage) cloneLocked(name string) string {
	from := s.workDir
	clone := s.enter(name)
	for _, file := range []string{"skillpkg.toml", "skillpkg.lock"} {
		s.write(textAt(filepath.Join(from, file)), clone, file)
	}
	s.run("cache", "clean")
	s.run("install", "--locked")
	return clone
}

// playPlugins gives two projects of one user different versions of a plugin, one from git and
// one from a signed artifact, and then gives the user a third.
func (s *stage) playPlugins() {
	namespace, upstream := s.startRegistry()+"/acme", filepath.Join(s.root, "upstream")
	s.variables["PATH"] = os.Getenv("PATH")
	s.writePlugin(upstream, "1.0.0")
	s.git(upstream, "init", "-q")
	s.git(upstream, "add", ".")
	s.git(upstream, "commit", "-qm", "one")
	s.install("git+file://"+upstream, "--plugin", "kit", "--allow-hooks", "kit")
	first := s.cloneLocked("first")

	s.enter("publisher")
	s.variables["SKILLPKG_PASSWORD"], s.variables["COSIGN_PASSWORD"] = "", ""
	s.writePlugin(upstream, "2.0.0")
	s.run("keygen")
	for _, name := range []string{"basics", "kit"} {
		s.run("push", upstream, "--plugin", name, "--version", "2.0.0", "--registry", namespace, "--key", "skillpkg.key")
	}
	s.run("trust", namespace, "--key", "skillpkg.pub")
	s.install(namespace+"/kit", "--allow-hooks", "kit")
	second := s.cloneLocked("second")

	delete(s.variables, "PATH")
	trusted := `{"hasTrustDialogAccepted": true}`
	s.write(fmt.Sprintf(`{"projects": {%q: %s, %q: %s}}`, first, trusted, second, trusted), s.home, ".claude.json")
	s.expectParts(first, "1.0.0")
	s.expectParts(second, "2.0.0")
	s.expectParts(first, "1.0.0")

	s.writePlugin(upstream, "3.0.0")
	s.install("-g", upstream, "--plugin", "kit", "--allow-hooks", "kit")
	s.expectParts(s.enter("third"), "3.0.0")
}

// expectParts fails unless the agent loads its parts of that version, and none of another.
func (s *stage) expectParts(dir, version string) {
	s.Helper()
	marks := filepath.Join(s.root, "marks")
	s.must(os.RemoveAll(marks))
	parts := append(slices.Clone(partsLoadedBy[s.agent.ID]), "dependency")
	request, err := s.program.Request(s.Context(), dir, s.variables, func(request string) bool {
		seen := request + textAt(marks)
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(seen, part+"-of-") })
	})
	s.must(err)
	seen := request + textAt(marks)
	for _, part := range parts {
		all, wanted := strings.Count(seen, part+"-of-"), strings.Count(seen, part+"-of-"+version)
		if wanted == 0 || all != wanted {
			s.Errorf("in %s, the %s is seen %d times, and %d of them are of %s", filepath.Base(dir), part, all, wanted, version)
		}
	}
}
