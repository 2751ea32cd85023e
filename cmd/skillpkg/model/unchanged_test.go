package model

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"skillpkg/internal/report"
)

const conflictCopies = "home/.local/share/skillpkg/conflicts"

// checkUnchanged holds that a dry run and a refusal change nothing. Under --keep-going
// a failure is no refusal, since the rest is done.
func (w *world) checkUnchanged(m move) *violation {
	if m.passed("--dry-run") {
		if changed := changes(m.before, m.after); len(changed) > 0 {
			return broke("a dry run changes nothing", changed, m.result)
		}
		return nil
	}
	if m.ok() || m.passed("--keep-going") {
		return nil
	}
	changed := slices.DeleteFunc(changes(m.before, m.after), func(name string) bool {
		// A conflict is handed over as a new copy, with the folders above it. Of a copy
		// that is there already, only the record of its update is written again.
		isCopy := strings.HasPrefix(name, conflictCopies) || strings.HasPrefix(conflictCopies, name+"/")
		return isCopy && (!m.before.has(name) || path.Base(name) == ".update.json")
	})
	if len(changed) > 0 {
		return broke("a refusal changes nothing", changed, m.result)
	}
	return nil
}

// A plan is what the commands that change a project print.
type plan struct {
	Changes []json.RawMessage
}

func planOf(r result) (p plan) {
	mustDo(json.Unmarshal([]byte(r.stdout), &p))
	return p
}

// installsAll reports whether a command has brought every skill's folders into line with the manifest.
func installsAll(r result) bool {
	if !r.ok() || !r.is("install", "update", "remove", "disable", "enable", "patch", "keep") || r.passed("--dry-run", "--exclude") {
		return false
	}
	return !slices.ContainsFunc(r.Warnings, func(warning note) bool { return warning.Kind == report.Skipped })
}

// checkSecondInstall holds that a command leaves nothing for install to do.
func (w *world) checkSecondInstall(m move) *violation {
	if !installsAll(m.result) {
		return nil
	}
	again := w.run(scopeOf(m.result).command("install")...)
	if !again.ok() {
		return broke("a second install succeeds", m.result, again)
	}
	if changed := changes(m.after, w.look()); len(changed) > 0 || len(planOf(again).Changes) > 0 {
		return broke("a second install does nothing", changed, m.result, again)
	}
	return nil
}
