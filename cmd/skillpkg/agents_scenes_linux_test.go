package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
)

var scenes = []struct {
	name string
	play func(*stage)
}{
	{"awkward", playAwkward},
	{"mended", playMended},
	{"layout", playLayout},
	{"precedence", playPrecedence},
	{"subfolder", playSubfolder},
	{"no-repository", playNoRepository},
	{"moved-home", playMovedHome},
	{"switches", playSwitches},
	{"room", playRoom},
	{"plugin", playPlugin},
	{"real", playRealSkills},
}

// playAwkward gives the agent front matter as people really write it.
func playAwkward(s *stage) {
	archive, err := txtar.ParseFile("../../internal/agent/testdata/awkward.txtar")
	s.must(err)
	for _, file := range archive.Files {
		folder, _, _ := strings.Cut(file.Name, " | ")
		s.write(strings.NewReplacer("<BOM>", "\ufeff", "<CR>", "\r", "<SPACE>", " ", "<1000>", strings.Repeat("x", 1000),
			"<EMOJI>", strings.Repeat("\U0001F600", 600)).Replace(string(file.Data)), s.projectDir(), folder, "SKILL.md")
	}
	s.compare(20)
}

// playMended installs skills that want quotes. Each that the agent drops must be
// warned of, and be offered once it has been mended as the warning says.
func playMended(s *stage) {
	descriptions := map[string]string{"colon": "Use when: mark-a", "wrapped": "Use when: mark-a\n  goes on", "backtick": "`x` mark-a", "plain": "Is mark-a."}
	for name, description := range descriptions {
		s.write(fmt.Sprintf("---\nname: %s\ndescription: %s\n---\nSay hello.\n", name, description), s.root, "skills", name, "SKILL.md")
	}
	warnings := s.install(filepath.Join(s.root, "skills"), "--all")
	active := s.compare(1)
	for name := range descriptions {
		// Skills with one cause share a warning.
		warning := regexp.MustCompile(name + `[a-z, ]*: ` + regexp.QuoteMeta(s.agent.Name) + " will not load it")
		if warned := warning.MatchString(warnings); warned == slices.Contains(active, name) {
			s.Errorf("%q are offered, and install says of %s:\n%s", active, name, warnings)
		}
		if strings.Contains(warnings, "`skillpkg patch "+name+" --quote`") {
			if _, stderr, err := s.skillpkg("patch", name, "--quote"); err != nil {
				s.Error(err, stderr)
			}
		}
	}
	s.compare(len(descriptions))
}

func playLayout(s *stage) {
	dir := s.projectDir()
	for i, folder := range strings.Fields(". outer outer/sub outer/.hidden outer/node_modules node_modules .hidden g g/g/g/g/g g/g/g/g/g/g") {
		s.skill(filepath.Join(dir, folder), fmt.Sprint("deep", i), "a", "")
	}
	for _, name := range []string{"outer", "implicit", "ignored", "bundle"} {
		s.skill(dir, name, "a", "")
	}
	s.write("---\nname: dotted\ndescription: Is mark-a.\n---\n", dir, ".dotted", "SKILL.md")
	s.write("policy:\n  allow_implicit_invocation: false\n", dir, "implicit/agents/openai.yaml")
	s.write("ignored\n", dir, ".gitignore")
	s.write(`{"name": "kit"}`, dir, "bundle/.codex-plugin/plugin.json")

	elsewhere := filepath.Join(s.project, "elsewhere")
	s.skill(elsewhere, "linked", "a", "")
	s.skill(elsewhere, "linked-file", "a", "")
	s.must(os.Symlink(filepath.Join(elsewhere, "linked"), filepath.Join(dir, "linked")))
	s.must(os.Mkdir(filepath.Join(dir, "linked-file"), 0o777))
	s.must(os.Symlink(filepath.Join(elsewhere, "linked-file/SKILL.md"), filepath.Join(dir, "linked-file/SKILL.md")))
	s.compare(5)
}

const (
	projectSkillDirs = ".agents/skills .claude/skills .codex/skills .github/skills .gemini/skills .opencode/skills .opencode/skill .pi/skills .qwen/skills"
	userSkillDirs    = ".agents/skills .claude/skills .codex/skills .copilot/skills .gemini/skills .config/opencode/skills .config/opencode/skill " +
		".opencode/skills .opencode/skill .pi/agent/skills .qwen/skills"
)

func dirsBelow(folder, dirs string) (paths []string) {
	for dir := range strings.FieldsSeq(dirs) {
		paths = append(paths, filepath.Join(folder, dir))
	}
	return paths
}

// fill puts a skill of its own into each directory.
func (s *stage) fill(dirs []string) {
	for i, dir := range dirs {
		s.skill(dir, fmt.Sprint("only", i), fmt.Sprint(i), "")
	}
}

// playPrecedence has one name in each pair of directories.
func playPrecedence(s *stage) {
	dirs := slices.Concat(dirsBelow(s.project, projectSkillDirs), dirsBelow(s.home, userSkillDirs))
	s.fill(dirs)
	for i := range dirs {
		for j := range i {
			s.skill(dirs[i], fmt.Sprintf("p%d-%d", j, i), fmt.Sprint(i), "")
			s.skill(dirs[j], fmt.Sprintf("p%d-%d", j, i), fmt.Sprint(j), "")
		}
	}
	for i, pair := range [][2]string{{s.projectDir(), s.userDir()}, {s.userDir(), s.projectDir()}} {
		for name, fields := range map[string]string{"manual": "disable-model-invocation: true\n", "paths": "paths: [src]\n", "broken": "a: [\n"} {
			s.skill(pair[0], fmt.Sprint(name, i), "odd", fields)
			s.skill(pair[1], fmt.Sprint(name, i), "plain", "")
		}
	}
	s.skill(s.projectDir(), "claude-api", "ours", "")
	s.compare(20)
}

func (s *stage) fillUpwards() {
	s.workDir = filepath.Join(s.project, "packages", "web")
	dirs := dirsBelow(s.home, userSkillDirs)
	for folder := s.workDir; folder != filepath.Dir(s.root); folder = filepath.Dir(folder) {
		dirs = append(dirs, dirsBelow(folder, projectSkillDirs)...)
	}
	s.fill(dirs)
}

func playSubfolder(s *stage) {
	s.skill(s.root, "locked", "a", "")
	s.install(filepath.Join(s.root, "locked"))
	s.fillUpwards()
	s.compare(2)
}

func playNoRepository(s *stage) {
	s.must(os.RemoveAll(filepath.Join(s.project, ".git")))
	s.fillUpwards()
	s.compare(2)
}

// playMovedHome installs for the user, alone and beside an agent that shares.
func playMovedHome(s *stage) {
	dirs := dirsBelow(s.home, userSkillDirs)
	for variable := range strings.FieldsSeq("CLAUDE_CONFIG_DIR CODEX_HOME COPILOT_HOME GEMINI_CLI_HOME XDG_CONFIG_HOME PI_CODING_AGENT_DIR QWEN_HOME") {
		s.variables[variable] = filepath.Join(s.root, "moved", strings.ToLower(variable))
		dirs = append(dirs, dirsBelow(s.variables[variable], "skills .gemini/skills .agents/skills opencode/skills")...)
	}
	s.fill(dirs)
	s.skill(s.root, "mine", "a", "")
	for _, more := range [][]string{nil, {"--agent", "universal"}} {
		s.install(append(more, "-g", filepath.Join(s.root, "mine"))...)
		if !slices.Contains(s.compare(2), "mine") {
			s.Errorf("the skill that was installed with -g %q is not offered", more)
		}
	}
}

// playSwitches writes the settings of every agent, of which each must obey its own.
func playSwitches(s *stage) {
	for name := range strings.FieldsSeq("kept by-user by-project by-local back-on by-hand Cased glob-a by-path") {
		s.skill(s.projectDir(), name, "project", "")
		s.skill(s.userDir(), "u-"+name, "user", "")
	}
	const byUser, byProject = `"by-user", "u-by-user", "cased", "back-on"`, `"by-project", "u-by-project"`
	for file, text := range map[string]string{
		"~/.claude/settings.json":     `{"skillOverrides": {"by-user": "off", "u-by-user": "off", "cased": "off", "back-on": "off", "by-hand": "user-invocable-only"}}`,
		".claude/settings.json":       `{"skillOverrides": {"by-project": "off", "u-by-project": "off", "back-on": "on"}}`,
		".claude/settings.local.json": `{"skillOverrides": {"by-local": "off"}}`,
		"~/.codex/config.toml": fmt.Sprintf(`skills.config = [{name = "by-user", enabled = false}, {name = "back-on", enabled = false},
			{path = "%[1]s/back-on/SKILL.md", enabled = true}, {path = "%[1]s/by-path/SKILL.md", enabled = false},
			{path = "~/.agents/skills/u-by-path/SKILL.md", enabled = false}]`, s.projectDir()),
		".codex/config.toml":               `skills.config = [{name = "by-project", enabled = false}]`,
		"~/.copilot/settings.json":         "// A comment.\n" + `{"disabledSkills": [` + byUser + `]}`,
		"~/.gemini/settings.json":          `{"skills": {"disabled": [` + byUser + `]}}`,
		".gemini/settings.json":            "// A comment.\n" + `{"skills": {"disabled": [` + byProject + `]}}`,
		"~/.qwen/settings.json":            `{"skills": {"disabled": [` + byUser + `]}}`,
		".qwen/settings.json":              "// A comment.\n" + `{"skills": {"disabled": [` + byProject + `]}}`,
		"~/.config/opencode/opencode.json": `{"permission": {"skill": {"*by-user": "deny", "back-on": "deny", "cased": "deny", "glob-*": "deny"}}}`,
		"opencode.json":                    `{"permission": {"skill": {"*by-project": "deny", "back-on": "allow", "by-hand": "ask"}}}`,
		".opencode/opencode.jsonc":         "// A comment.\n" + `{"permission": {"skill": {"by-local": "deny",}}}`,
		"~/.pi/agent/settings.json":        `{"skills": ["!by-user", "!u-by-user"]}`,
		".pi/settings.json":                `{"skills": ["+skills/back-on", "!by-project", "!u-by-project", "!back-on", "!glob-*", "-skills/by-path"]}`,
	} {
		if below, inHome := strings.CutPrefix(file, "~/"); inHome {
			s.write(text, s.home, below)
		} else {
			s.write(text, s.project, file)
		}
	}
	if active := s.compare(8); slices.Contains(active, "u-by-user") && slices.Contains(active, "by-user") {
		s.Errorf("no switch had an effect: %q", active)
	}
}

// playRoom checks that doctor speaks of the room when descriptions are cut, and
// only then.
func playRoom(s *stage) {
	if s.agent.Room() == 0 {
		s.Skip("its room is not known")
	}
	s.write(fmt.Sprintf("agents = [%q]\n", s.agent.ID), s.project, "skillpkg.toml")
	description := strings.Repeat("Some words. ", 41) + "The end."
	for _, count := range []int{16, 100} {
		for i := range count {
			s.write(fmt.Sprintf("---\nname: s%d\ndescription: %s\n---\n", i, description), s.projectDir(), fmt.Sprint("s", i), "SKILL.md")
		}
		whole, offers := 0, s.offers()
		if len(offers) != count+len(s.builtIn) {
			s.Errorf("%d skills are offered, of %d and %d built in", len(offers), count, len(s.builtIn))
		}
		for _, offer := range offers {
			if strings.Contains(offer.Description, description) {
				whole++
			}
		}
		problems, _, _ := s.skillpkg("doctor")
		if warned := strings.Contains(string(problems), "over the budget"); warned != (whole < count) {
			s.Errorf("%d of %d descriptions were sent whole, and doctor says:\n%s", whole, count, problems)
		}
	}
}

// playPlugin shows that the hook of a skill runs without the skill being invoked.
func playPlugin(s *stage) {
	source, trace := filepath.Join(s.root, "hooked"), filepath.Join(s.root, "trace")
	s.skill(s.root, "hooked", "a", "")
	s.write(`{"name": "kit"}`, source, ".claude-plugin/plugin.json")
	s.write(`{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch `+trace+`"}]}]}}`, source, "hooks/hooks.json")
	warnings := s.install("-g", source, "--allow-hooks", "hooked")
	s.compare(1)
	_, err := os.Stat(trace)
	if told := strings.Contains(warnings, "SessionStart: touch"); told != (err == nil) {
		s.Errorf("the hook's trace gives %v, and install says:\n%s", err, warnings)
	}
}

// playRealSkills installs public skills.
func playRealSkills(s *stage) {
	data := os.Getenv(dataVariable)
	if data == "" {
		s.Skip(dataVariable, "is not set")
	}
	s.install(filepath.Join(data, "real-skills"), "--all")
	s.compare(8)
}
