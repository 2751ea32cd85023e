package model

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"skillpkg/lockfile"
)

// A step is one thing that somebody does, in words. Any step can be played in any
// state, if only by doing nothing, so a sequence can lose any of them.
//
//	skillpkg ARG...             run a command; a flag with its value is one word
//	follow N                    take the Nth fix of the last refusal
//	edit FOLDER FILE PLACE N    write line N at the top, middle or end of a skill's file
//	delete PATH                 delete an installed file or folder
//	handwrite FOLDER N          write a skill of one's own into a skills directory
//	agents SCOPE A,B            set the manifest's agents in an editor
//	upstream SKILL FILE PLACE N KEY   release a change; the place "gone" deletes the file
//	policy NAME                 change the organisation's policy
//	track                       commit the installed skills from now on
//	switch                      commit, and go to the other branch
//	merge SIDE                  commit, and merge the other branch
type step []string

func lines(steps []step) string {
	var texts []string
	for _, s := range steps {
		texts = append(texts, strings.Join(s, " "))
	}
	return strings.Join(texts, "\n")
}

var policies = map[string]string{
	"none":       "",
	"exclusive":  "exclusive = true\n",
	"signatures": "require-signatures = true\n",
	"sources":    "allowed-sources = [\"" + layout + "\", \"./vendor\"]\n",
	"key":        "[[trust]]\nnamespace = \"" + layout + "\"\nkey = \"\"\"\n$KEY\"\"\"\n",
}

// play returns an empty result for a step that is no command of this user's.
func (w *world) play(s step) (done result) {
	switch s[0] {
	case "skillpkg":
		done = w.run(s[1:]...)
	case "follow":
		if f, ok := w.followed(s); ok {
			done = w.take(f)
		}
	case "edit":
		w.edit(s[1], s[2], s[3], s[4])
	case "delete":
		w.delete(s[1])
	case "handwrite":
		w.handwrite(s[1], s[2])
	case "agents":
		w.setAgents(s[1], s[2])
	case "upstream":
		w.release(s[1], s[2], s[3], s[4], s[5])
	case "policy":
		w.write(policyFile, strings.NewReplacer("$ROOT", w.root, "$KEY", w.text("trusted.pub")).Replace(policies[s[1]]))
	case "track":
		w.write("project/.gitignore", "")
	case "switch":
		w.commit("project")
		w.mustGit("project", "checkout", "--quiet", w.otherBranch())
	case "merge":
		w.merge(s[1])
	default:
		panic(fmt.Sprint("unknown step ", s))
	}
	w.refusal = result{}
	if !done.ok() {
		w.refusal = done
	}
	return done
}

func (w *world) edit(folder, name, place, number string) {
	if w.look().has(folder) {
		w.insert(w.fileOf(folder, name), place, handwritten(number))
	}
}

// insert puts a line below any front matter, and makes a file that is not there.
func (w *world) insert(name, place, line string) {
	text := w.text(name)
	if text == "" && path.Ext(name) == ".sh" {
		text = "#!/bin/sh\n"
	}
	if path.Ext(name) == ".sh" {
		place, line = "end", "# "+line
	}
	all := slices.Collect(strings.Lines(text))
	top := 0
	if len(all) > 0 {
		top = slices.Index(all[1:], "---\n") + 1
	}
	if top > 0 {
		top++
	}
	at := map[string]int{"top": top, "middle": (top + len(all)) / 2, "end": len(all)}[place]
	w.write(name, strings.Join(slices.Insert(all, at, line+"\n"), ""))
}

func (w *world) delete(name string) {
	doomed := w.look().below(name)
	doomed[name] = w.look()[name]
	for line := range linesIn(doomed) {
		w.erased[line] = true
	}
	w.remove(name)
}

func (w *world) handwrite(folder, number string) {
	if !w.look().has(folder) {
		w.writeSkill(folder, path.Base(folder))
	}
	w.edit(folder, "SKILL.md", "end", number)
}

var agentsLine = regexp.MustCompile(`\Aagents = .*`)

func (w *world) setAgents(scopeName, agents string) {
	for _, s := range scopes {
		if s.name == scopeName {
			line := `agents = ["` + strings.ReplaceAll(agents, ",", `", "`) + `"]`
			w.write(s.manifest(), agentsLine.ReplaceAllString(w.text(s.manifest()), line))
		}
	}
}

// release changes a skill at its source. Key signs an artifact, unless it is "none".
func (w *world) release(name, file, place, number, key string) {
	folder := sourceFolder(name)
	if place == "gone" {
		w.remove(folder + "/" + file)
	} else {
		w.insert(w.fileOf(folder, file), place, "Upstream's line "+number+".")
	}
	switch path.Dir(folder) {
	case "upstream":
		w.commit("upstream")
	case "drafts":
		signing := "--key=$ROOT/" + key + ".key"
		if key == "none" {
			signing = "--allow-unsigned"
		}
		w.publish(name, "--bump=minor", signing)
	}
}

// publish pushes from a home of the publisher's own. A policy may refuse the push, which is then no release.
func (w *world) publish(name string, flags ...string) {
	if isPlugin(name) {
		flags = append(flags, "--plugin="+name)
	}
	w.write("publisher/project/.keep", "")
	w.runIn("publisher", append([]string{"push", "$ROOT/" + sourceFolder(name), "--registry=" + layout}, flags...))
}

func (w *world) otherBranch() string {
	if strings.Contains(w.text("project/.git/HEAD"), "main") {
		return "side"
	}
	return "main"
}

var conflict = regexp.MustCompile(`(?ms)^<<<<<<< [^\n]*\n(.*?)^=======\n(.*?)^>>>>>>> [^\n]*\n`)

// merge leaves the lock's conflicts to skillpkg. In the manifest it takes both sides where
// that can be read, and everywhere else the one side, "ours" or "theirs".
func (w *world) merge(side string) {
	w.commit("project")
	ours := w.text(project.manifest())
	if _, err := w.git("project", "merge", "--quiet", "--no-edit", w.otherBranch()); err != nil {
		for name := range strings.FieldsSeq(w.mustGit("project", "diff", "--name-only", "--diff-filter=U")) {
			if name == lockfile.LockName || name == lockfile.ManifestName {
				continue
			}
			if _, err := w.git("project", "checkout", "--"+side, "--", name); err != nil {
				w.remove("project/" + name)
			}
		}
	}
	merged := w.text(project.manifest())
	oneSide := map[string]string{"ours": "$1", "theirs": "$2"}[side]
	for _, text := range []string{conflict.ReplaceAllString(merged, "$1$2"), conflict.ReplaceAllString(merged, oneSide), ours} {
		if _, err := lockfile.ParseManifest([]byte(text)); err == nil {
			w.write(project.manifest(), text)
			break
		}
	}
	w.commit("project")
}
