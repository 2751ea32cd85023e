package model

import (
	"os"
	"path"
	"slices"
	"strings"

	"skillpkg/install/query"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// committed returns what a colleague gets of a scope, which is no installed folder and no state.
// The colleague has the same choices and trust rules of their own, since those say what is installed.
func (w *world) committed(files snapshot, s scope) snapshot {
	shared := snapshot{}
	// Any handwritten skill may be locked where it lies, as a hint of the policy "exclusive" offers.
	sources := []string{"project/vendor/", "project/.claude/skills/" + own + "/"}
	for _, entry := range s.locked(files) {
		if entry.Editable && s.name == project.name {
			sources = append(sources, path.Join("project", entry.Source.Location())+"/")
		}
	}
	for name, f := range files {
		isSource := slices.ContainsFunc(sources, func(folder string) bool { return strings.HasPrefix(name, folder) })
		isChoice := name == user.manifest() || name == "project/"+lockfile.LocalName
		if isSource && !f.mode.IsDir() || isChoice || name == s.manifest() || name == s.lock() || path.Dir(name) == s.patches() {
			shared[name] = f
		}
	}
	// Keeping an editable skill's files makes git ignore them in its source.
	if files.has("project/.git/info/exclude") {
		ignored := w.mustGit("project", "ls-files", "--others", "--ignored", "--exclude-from=.git/info/exclude", "vendor", ".*/skills/*")
		for name := range strings.FieldsSeq(ignored) {
			delete(shared, "project/"+name)
		}
	}
	return shared
}

// checkClone holds that where install --locked succeeds, it gives the same bytes on another machine.
func (w *world) checkClone(v views) *violation {
	shared := w.committed(v.files, v.scope)
	sameAsLast := len(differences(shared, w.cloned)) == 0
	if !v.locked.ok() || sameAsLast {
		return nil
	}
	w.cloned = shared
	done, theirs := w.installClone(shared, v.scope)
	if !done.ok() {
		return broke("a fresh clone installs", done)
	}
	for _, c := range copiesOf(v.verifyAfter) {
		folder := strings.TrimPrefix(c.Dir, w.root+"/")
		if c.State != query.CopyOK {
			continue
		}
		differing := slices.DeleteFunc(differences(v.afterLocked.below(folder), theirs.below(folder)), func(name string) bool { return isKept(c, name) })
		if len(differing) > 0 {
			return broke("a fresh clone gets the same bytes", folder, differing)
		}
		if v.scope.locked(shared)[skill.Name(path.Base(folder))].Patch == "" {
			continue
		}
		patch := v.scope.patches() + "/" + path.Base(folder) + ".patch"
		if lost := w.lost(snapshot{patch: shared[patch]}, theirs.below(folder)); len(lost) > 0 {
			return broke("a fresh clone gets a patch's lines", folder, lost)
		}
	}
	return nil
}

func isKept(c query.Copy, name string) bool {
	return slices.ContainsFunc(c.Kept, func(kept string) bool {
		return kept == name || strings.HasPrefix(name, strings.TrimSuffix(kept, "/")+"/")
	})
}

// installClone keeps only the colleague's cache from the last time, which spares most fetches.
func (w *world) installClone(shared snapshot, s scope) (result, snapshot) {
	root := w.path("clone")
	mustDo(os.RemoveAll(root + "/project"))
	entries, _ := os.ReadDir(root + "/home")
	for _, entry := range entries {
		if entry.Name() != ".cache" {
			mustDo(os.RemoveAll(root + "/home/" + entry.Name()))
		}
	}
	shared.writeOver(root, nil)
	// The manifest of -g names its folder sources in full, and each machine must agree to those.
	done := w.runIn("clone", s.command("install", "--locked", "--allow-folder=$ROOT/project"))
	theirs := snapshot{}
	theirs.read(root, s.base, func(name string) bool { return name == "home/.cache" })
	return done, theirs
}
