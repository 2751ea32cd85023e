package model

import "strings"

// checkPrivate holds that after an install, a commit would take no file that verify calls kept.
func (w *world) checkPrivate(v views) *violation {
	if v.scope.name != project.name || !v.locked.ok() {
		return nil
	}
	copies, hasKept := copiesOf(v.verifyAfter), false
	for _, c := range copies {
		hasKept = hasKept || len(c.Kept) > 0
	}
	if !hasKept {
		return nil
	}
	for name := range strings.FieldsSeq(w.mustGit("project", "ls-files", "--others", "--exclude-standard")) {
		for _, c := range copies {
			if inside, isInside := strings.CutPrefix(w.path("project/"+name), c.Dir+"/"); isInside && isKept(c, inside) {
				return broke("a commit takes no kept file", name, v.locked)
			}
		}
	}
	return nil
}
