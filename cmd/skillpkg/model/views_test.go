package model

import (
	"encoding/json"
	"slices"
	"strings"

	"skillpkg/install/query"
)

// views are the answers of the four commands that judge a project, in one state of it.
type views struct {
	scope                           scope
	files                           snapshot
	verify, list, lockCheck, locked result
	// copies are the folders as verify found them.
	copies []query.Copy
	// The rest is what install --locked has left, and what verify says of that.
	afterLocked snapshot
	verifyAfter result
}

func (v views) String() string {
	return strings.Join([]string{v.verify.String(), v.lockCheck.String(), v.locked.String()}, "\n")
}

func (v views) anyCopy(states ...string) bool {
	return slices.ContainsFunc(v.copies, func(c query.Copy) bool { return slices.Contains(states, c.State) })
}

// checkViews asks about each scope whose answers the step may have changed.
func (w *world) checkViews(m move) *violation {
	changed := differences(m.before.lasting(), m.after.lasting())
	// A policy and a source lie outside the snapshot.
	changesAll := m.is("cache", "trust") || len(m.args) == 0 && len(changed) == 0
	for _, s := range scopes {
		isTouched := slices.ContainsFunc(changed, func(name string) bool {
			return strings.HasPrefix(name, s.base+"/") && !strings.HasPrefix(name, "home/.local")
		})
		if !m.after.has(s.lock()) || !isTouched && !changesAll {
			continue
		}
		w.restore(m.after)
		v := w.viewsOf(s)
		for _, check := range []func(views) *violation{checkListWithVerify, checkLockWithInstall, w.checkVerifyWithInstall, w.checkPrivate, w.checkClone} {
			if broken := check(v); broken != nil {
				return broken
			}
		}
	}
	return nil
}

func (w *world) viewsOf(s scope) views {
	v := views{scope: s, files: w.look()}
	v.verify = w.run(s.command("verify")...)
	v.copies = copiesOf(v.verify)
	v.list = w.run(s.command("list")...)
	v.locked = w.run(s.command("install", "--locked")...)
	// This comes after the install, since it judges only the files that the cache has.
	v.lockCheck = w.run(s.command("lock", "--check")...)
	v.afterLocked, v.verifyAfter = w.look(), v.verify
	if v.locked.ok() && (!v.verify.ok() || len(changes(v.files, v.afterLocked)) > 0) {
		v.verifyAfter = w.run(s.command("verify")...)
	}
	return v
}

// copiesOf is empty where verify could not look at the folders.
func copiesOf(verify result) (copies []query.Copy) {
	_ = json.Unmarshal([]byte(verify.stdout), &copies)
	return copies
}

// checkListWithVerify holds that the two say the same of each skill's folders.
func checkListWithVerify(v views) *violation {
	if !v.list.ok() {
		if v.verify.ok() || v.lockCheck.ok() {
			return broke("list fails only where the lock cannot be used", v.list, v)
		}
		return nil
	}
	var listed []struct {
		Name                      string
		Edited, Missing, Outdated bool
	}
	mustDo(json.Unmarshal([]byte(v.list.stdout), &listed))
	for _, row := range listed {
		found := map[string]bool{}
		for _, c := range v.copies {
			found[c.State] = found[c.State] || string(c.Name) == row.Name
		}
		agree := row.Edited == found[query.CopyEdited] && row.Missing == found[query.CopyMissing] && row.Outdated == found[query.CopyOutdated]
		if !agree {
			return broke("list and verify agree about each skill's folders", v.list.stdout, v.list, v.verify.stdout, v.verify)
		}
	}
	if v.verify.ok() && v.anyCopy(query.CopyEdited, query.CopyMissing, query.CopyOutdated, query.CopyUnlocked) {
		return broke("verify fails on a folder that differs", v)
	}
	return nil
}

// checkLockWithInstall holds that install --locked fails where lock --check does, and
// otherwise only over a folder that verify names.
func checkLockWithInstall(v views) *violation {
	if v.locked.ok() && !v.lockCheck.ok() {
		return broke("install --locked refuses what lock --check refuses", v)
	}
	if !v.locked.ok() && v.lockCheck.ok() && !v.anyCopy(query.CopyEdited, query.CopyUnlocked) {
		return broke("lock --check or verify names what install --locked refuses", v)
	}
	return nil
}

// checkVerifyWithInstall holds that verify passes just those folders that install --locked would leave alone.
func (w *world) checkVerifyWithInstall(v views) *violation {
	changed := changes(v.files, v.afterLocked)
	if !v.locked.ok() {
		if len(changed) > 0 {
			return broke("a refusal changes nothing", changed, v.locked)
		}
		return nil
	}
	if v.anyCopy(query.CopyEdited, query.CopyUnlocked) {
		return broke("install --locked refuses the edits that verify finds", v)
	}
	// Adopting a folder that is right already changes only the ownership state.
	changed = slices.DeleteFunc(changed, func(name string) bool {
		return strings.Contains(name, "/.skillpkg") || strings.Contains(name, "/.git/")
	})
	// Verify does not look at kept files, and install writes a shipped one where it is absent.
	changed = slices.DeleteFunc(changed, func(name string) bool {
		isKeptNow := slices.ContainsFunc(copiesOf(v.verifyAfter), func(c query.Copy) bool {
			return isKept(c, strings.TrimPrefix(w.path(name), c.Dir+"/"))
		})
		return !v.files.has(name) && (isKeptNow || v.afterLocked[name].mode.IsDir())
	})
	if v.verify.ok() && len(changed) > 0 {
		return broke("install --locked leaves alone what verify passes", changed, v)
	}
	if !v.verifyAfter.ok() {
		return broke("verify passes after install --locked", v.locked, v.verifyAfter)
	}
	return nil
}
