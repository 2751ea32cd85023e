package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"skillpkg/lockfile"
)

// A situation is a state of the checkout, which one step makes of an earlier one.
type situation struct {
	name  string
	after *situation
	make  func(*stage) error
}

func running(line string) func(*stage) error {
	return func(s *stage) error { return s.run(line) }
}

const (
	myLine = "My own line.\n"
	// conflictsPerSkill gives one file 2,000 conflicts in place of 40 skills.
	conflictsPerSkill = 50

	addFromGit    = "install $REPOSITORY --all $agent"
	addFromFolder = "install ./skills --all $agent"
	addPlugin     = "install ./kit --plugin kit --agent claude-code,gemini-cli"
	pushAll       = "push $FOLDER --registry $NEW --version 1.0.0 $signed"
	logIn         = "login $HOST -u publisher --password-stdin"
)

var (
	empty = &situation{"no project", nil, (*stage).startEmpty}

	cloned    = &situation{"fresh clone", empty, (*stage).takeLock}
	committed = &situation{"fresh clone with the skills in it", cloned, func(s *stage) error {
		return errors.Join(s.take(".agents", ".", "-r"), s.tool("git", "add", "."))
	}}
	// The cache is copied as links, so that no round finds what an earlier one fetched.
	warmed   = &situation{"fresh clone, warm cache", cloned, func(s *stage) error { return s.take("cache", "../cache", "-al") }}
	unlocked = &situation{"no lock, warm cache", warmed, func(s *stage) error { return os.Remove(s.path(lockfile.LockName)) }}

	installed = &situation{"installed", warmed, running("install --locked")}
	removed   = &situation{"all removed", installed, running("remove --all")}
	disabled  = &situation{"all disabled", installed, running("disable skill-*")}
	edited    = &situation{"all edited", installed, func(s *stage) error {
		return s.editEach(s.path(skillsDir), func(text string) string { return strings.Replace(text, "\n---\n", "\n---\n"+myLine, 1) })
	}}
	patched = &situation{"all patched", edited, running("patch $ALL")}

	outdated        = &situation{"all outdated", installed, func(s *stage) error { return s.publishNext() }}
	updated         = &situation{"all updated", outdated, running("update")}
	patchedOutdated = &situation{"all patched and outdated", patched, outdated.make}
	conflicting     = &situation{"all patches conflict", outdated, func(s *stage) error {
		return errors.Join(s.editEach(s.path(skillsDir), func(text string) string { return text + myLine }), s.run("patch $ALL"))
	}}
	lockConflicts = &situation{"each entry of the lock conflicts", updated, (*stage).mergeLocks}
	fileConflicts = &situation{"many conflicts in one file", empty, (*stage).conflictInOneFile}

	served      = &situation{"a repository", empty, func(s *stage) error { return s.serveGit() }}
	fromGit     = &situation{"from git", served, running(addFromGit)}
	gitUncached = &situation{"from git, empty cache", fromGit, func(s *stage) error { return os.RemoveAll(s.path("../cache")) }}
	gitCloned   = &situation{"from git, fresh clone", gitUncached, func(s *stage) error { return os.RemoveAll(s.path(".agents")) }}
	gitPartly   = &situation{"from git, one skill cached", gitCloned, running("export $ONE -o ../one.zip")}
	ofOtherOne  = &situation{"another tool's lock", served, (*stage).installAsOtherTool}
	withFolder  = &situation{"a folder", empty, func(s *stage) error { return s.tool("cp", "-r", s.source, "skills") }}
	fromFolder  = &situation{"from a folder", withFolder, running(addFromFolder)}
	withPlugin  = &situation{"one plugin has all skills", withFolder, func(s *stage) error {
		return errors.Join(write(s.path("kit/.claude-plugin/plugin.json"), `{"name": "kit", "description": "Has all skills."}`), s.tool("mv", "skills", "kit"))
	}}
	asPlugin = &situation{"a plugin, whole and split", withPlugin, running(addPlugin)}

	pushed   = &situation{"all published", empty, running(pushAll)}
	newKey   = &situation{"all published, a new key", pushed, running("keygen -o new")}
	signedIn = &situation{"signed in", empty, running(logIn)}
)

// mergeLocks has git merge the updated lock with the first one, from a base that differs from both.
func (s *stage) mergeLocks() error {
	if err := s.take(lockfile.LockName, "../theirs", "-p"); err != nil {
		return err
	}
	theirs, err := os.ReadFile(s.path("../theirs"))
	if err != nil {
		return err
	}
	base := strings.NewReplacer("1.0.0", "0.9.0", "sha256:", "sha256:0").Replace(string(theirs))
	if err := write(s.path("../base"), base); err != nil {
		return err
	}
	if s.tool("git", "merge-file", lockfile.LockName, "../base", "../theirs") == nil {
		return errors.New("the locks do not conflict")
	}
	return nil
}

// conflictInOneFile patches lines of a skill from a folder, and then changes the same lines there.
func (s *stage) conflictInOneFile() error {
	text := func(whose string) string {
		var text strings.Builder
		text.WriteString("---\nname: one\ndescription: Has many steps.\n---\n")
		for i := range conflictsPerSkill * s.skills {
			fmt.Fprintf(&text, "## Step %d\n\nRead %s table %d.\n\n", i, whose, i)
		}
		return text.String()
	}
	return errors.Join(
		write(s.path("one/SKILL.md"), text("the")), s.run("install ./one $agent"),
		write(s.path(skillsDir+"/one/SKILL.md"), text("my")), s.run("patch one"),
		write(s.path("one/SKILL.md"), text("their")),
	)
}

func (s *stage) installAsOtherTool() error {
	entries := map[string]map[string]string{}
	for _, name := range s.names() {
		entries[name] = map[string]string{"source": s.expand("REPOSITORY"), "sourceType": "git", "skillPath": name + "/SKILL.md"}
	}
	lock, err := json.Marshal(map[string]any{"version": 1, "skills": entries})
	return errors.Join(err, write(s.path("skills-lock.json"), string(lock)), os.CopyFS(s.path(skillsDir), os.DirFS(s.source)))
}
