package model

import "skillpkg/lockfile"

// settings returns a scope's manifest, lock and patches, and this person's choices.
func (s scope) settings(files snapshot) snapshot {
	found := files.below(s.patches())
	for _, name := range []string{s.manifest(), s.lock(), s.folder + "/" + lockfile.LocalName} {
		if files.has(name) {
			found[name] = files[name]
		}
	}
	return found
}

// checkUndo holds that an undo which succeeds puts back the very bytes, and loses no line.
func (w *world) checkUndo(m move) *violation {
	s := scopeOf(m.result)
	isTried := m.is("undo", "update", "remove", "patch") || m.passed("--replace")
	if !isTried || !m.ok() || len(differences(s.settings(m.before), s.settings(m.after))) == 0 {
		return nil
	}
	undone := w.run(s.command("undo")...)
	if !undone.ok() {
		return w.checkUnchanged(move{undone, m.after, w.look()})
	}
	if changed := differences(s.settings(m.before), s.settings(w.look())); len(changed) > 0 {
		return broke("an undo puts the files back", changed, m.result, undone)
	}
	return w.checkLines(move{undone, m.after, w.look()})
}
