package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"skillpkg/lockfile"
)

// A row is one command line in one situation.
type row struct {
	line  string
	given *situation
	check check
	// leaves is the situation afterwards, if the next row may start from it.
	leaves *situation
	// readOnly lets the next round start from there too.
	readOnly bool
	exitCode int
}

func reads(line string, given *situation, check check) row {
	return row{line: line, given: given, check: check, leaves: given, readOnly: true}
}

func changes(line string, given, leaves *situation, check check) row {
	return row{line: line, given: given, check: check, leaves: leaves}
}

func (r row) failing(exitCode int) row {
	r.exitCode = exitCode
	return r
}

var unshown = regexp.MustCompile(` \$[a-z]+|\$`)

func (r row) title() string { return unshown.ReplaceAllString(r.line, "") }

// rows are in an order that lets most of them start where the last one ended.
var rows = []row{
	changes("install --locked", cloned, nil, holdsSource),
	changes("install --locked", committed, nil, holdsSource),
	changes(syncWord, cloned, nil, holdsSource),
	changes("sbom", cloned, nil, namesAll),
	changes("lock", unlocked, nil, inFile(lockfile.LockName, namesAll)),
	changes("install --locked", warmed, installed, holdsSource),

	reads("install", installed, holdsSource),
	reads(syncWord, installed, prints("0 changes")),
	reads("lock --check", installed, printsCount),
	reads("list", installed, namesAll),
	reads("why $ONE", installed, prints(skillName(0))),
	reads("info $REGISTRY/$ONE", installed, prints("1.0.0")),
	reads("audit", installed, prints("No version is yanked")),
	reads("doctor --budget 1", installed, prints("characters")).failing(1),
	reads("sbom", installed, namesAll),
	reads("verify", installed, printsCount),
	reads("export $ALL -o ../all.zip --force", installed, inFile("../all.zip", namesAll)),
	reads("run $ONE hello.sh", installed, prints("Hello.")),
	reads("show $ONE hello.sh", installed, prints("echo Hello.")),
	reads("to-prompt", installed, namesAll),
	reads("agents", installed, prints("claude-code")),
	reads("cache", installed, prints("MB")),
	changes("cache prune", installed, installed, then("verify", printsCount)),
	changes("copy --locked $NEW", installed, installed, then("info $NEW/$ONE", prints("1.0.0"))),
	changes("export --site ../site", installed, nil, siteHasAll),
	changes("trust $NEW --unsigned", installed, nil, inFile(lockfile.ManifestName, prints("unsigned"))),
	changes("registry add other $NEW", installed, nil, inFile(lockfile.ManifestName, prints("other"))),
	changes("keep $ONE data/", installed, nil, inFile(lockfile.ManifestName, prints("data/"))),
	changes("remove --all", installed, removed, holdsNothing),
	changes("undo", removed, installed, holdsSource),

	changes("disable skill-*", installed, disabled, holdsNothing),
	reads("install", disabled, holdsNothing),
	reads("list", disabled, forEach("disabled")),
	changes("enable skill-*", disabled, installed, holdsSource),

	reads("install", edited, eachHas(myLine)),
	reads("list", edited, forEach("edited")),
	reads("diff skill-*", edited, forEach("+"+myLine)),
	reads("verify", edited, namesAll).failing(3),
	reads("doctor", edited, namesAll).failing(1),
	changes("patch $ALL", edited, patched, inFile(lockfile.LockName, forEach("\npatch = "))),
	reads("install", patched, eachHas(myLine)),
	reads("verify", patched, printsCount),
	changes("update", patchedOutdated, nil, eachHas(myLine, "Upstream's line.")),
	changes("update", conflicting, nil, forEach("--drop")).failing(1),
	changes("update", fileConflicts, nil, prints("both changed the same lines")).failing(1),

	reads("outdated", outdated, namesAll),
	changes("diff skill-* latest", outdated, nil, forEach("+Upstream's line.")),
	changes("update", outdated, updated, eachHas("Upstream's line.")),
	changes("install", lockConflicts, nil, then("lock --check", printsCount)),

	changes("search the --registry $REPOSITORY", served, nil, prints("skill-")),
	changes(addFromGit, served, fromGit, holdsSource),
	reads("update", fromGit, holdsSource),
	reads("audit", fromGit, prints("No version is yanked")),
	reads("sbom", fromGit, namesAll),
	changes("sbom", gitCloned, nil, namesAll),
	changes("sbom", gitPartly, nil, namesAll),
	changes("install --locked", gitCloned, fromGit, holdsSource),
	changes("export --site ../site", gitUncached, nil, siteHasAll),
	changes("migrate", ofOtherOne, nil, inFile(lockfile.LockName, namesAll)),

	reads("validate skills", withFolder, forEach("Valid skill")),
	reads("scan skills", withFolder, printsCount),
	reads("read-properties skills", withFolder, namesAll),
	changes(addFromFolder, withFolder, fromFolder, holdsSource),
	reads("install", fromFolder, holdsSource),
	reads("sbom", fromFolder, namesAll),
	changes(addPlugin, withPlugin, asPlugin, holdsSource),
	reads("verify", asPlugin, prints("Verified")),

	changes(pushAll, empty, pushed, namesAll),
	reads(pushAll, pushed, forEach("unchanged")),
	changes("sign $NEW --key new.key --old-key $pub", newKey, pushed, namesAll),
	changes("deprecate $NEW/$ONE --reason old $signed", pushed, nil, then("info $NEW/$ONE", prints("deprecated"))),
	changes("yank $NEW/$ONE@1.0.0 $signed", pushed, nil, prints("1.0.0")),

	changes("init $agent", empty, nil, inFile(lockfile.ManifestName, prints("universal"))),
	changes("new notes", empty, nil, inFile("notes/SKILL.md", prints("name: notes"))),
	changes("keygen", empty, nil, inFile("skillpkg.pub", prints("PUBLIC KEY"))),
	changes(logIn, empty, signedIn, inFile("../home/.docker/config.json", prints(hostName))),
	changes("logout $HOST", signedIn, nil, prints(hostName)),
	reads("completion bash", empty, prints("complete ")),
	reads("version", empty, prints("skillpkg")),
}

// A check fails unless a command has done its work.
type check func(s *stage, output string) error

func prints(text string) check {
	return func(_ *stage, output string) error {
		if !strings.Contains(output, text) {
			return fmt.Errorf("%q is missing", text)
		}
		return nil
	}
}

func printsCount(s *stage, output string) error { return prints(fmt.Sprint(s.skills, " "))(s, output) }

// forEach wants a text as often as there are skills.
func forEach(text string) check {
	return func(s *stage, output string) error {
		if count := strings.Count(output, text); count < s.skills {
			return fmt.Errorf("%q occurs only %d times", text, count)
		}
		return nil
	}
}

func namesAll(s *stage, output string) error {
	for _, name := range s.names() {
		if err := prints(name)(s, output); err != nil {
			return err
		}
	}
	return nil
}

// inFile checks a file of the checkout in place of the output.
func inFile(name string, inner check) check {
	return func(s *stage, _ string) error {
		data, err := os.ReadFile(s.path(name))
		if err != nil {
			return err
		}
		return inner(s, string(data))
	}
}

// then checks the output of a further command.
func then(line string, inner check) check {
	return func(s *stage, _ string) error {
		output, err := s.command(line).CombinedOutput()
		if err != nil {
			return fmt.Errorf("%s: %w\n%s", line, err, output)
		}
		return inner(s, string(output))
	}
}

// eachHas wants the texts in every installed SKILL.md.
func eachHas(texts ...string) check {
	return func(s *stage, _ string) error {
		for _, name := range s.names() {
			for _, text := range texts {
				if err := inFile(filepath.Join(skillsDir, name, "SKILL.md"), prints(text))(s, ""); err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
			}
		}
		return nil
	}
}

// holds compares a folder with the first release.
func holds(dir string) check {
	return func(s *stage, _ string) error { return s.tool("diff", "-rq", dir, s.source) }
}

var (
	holdsSource = holds(skillsDir)
	siteHasAll  = inFile("../site/.well-known/agent-skills/index.json", namesAll)
)

func holdsNothing(s *stage, _ string) error {
	left, err := filepath.Glob(s.path(skillsDir + "/skill-*"))
	if len(left) > 0 {
		return fmt.Errorf("%d skills are left", len(left))
	}
	return err
}
