package install

import (
	"errors"
	"slices"

	"skillpkg/lockfile"
	"skillpkg/skill"
)

// accept puts checked entries into the lock, and their consents into the draft.
func accept(d *draft, old, lock *lockfile.Lock, results []checked) {
	needed := map[skill.Name][]lockfile.Exception{}
	for _, result := range results {
		entry := result.entry
		before := old.Skills[entry.Name]
		if samePin(before, entry) && before.Signer.Same(entry.Signer) && len(before.Signatures) > 0 {
			// Another valid signature is no reason to rewrite the lock.
			entry.Signer, entry.Signatures = before.Signer, before.Signatures
		}
		lock.Skills[entry.Name] = entry
		needed[entry.Name] = result.vetted.exceptions
		d.addRules(result.trust.NewRules)
		if consent := result.vetted.allowHooks; consent != d.manifest.Options[entry.Name].AllowHooks {
			d.changeOptions(entry.Name, func(options *lockfile.Options) { options.AllowHooks = consent })
		}
	}
	d.removeExceptions(func(exception lockfile.Exception) bool {
		before, wasLocked := old.Skills[exception.Skill]
		now, isLocked := lock.Skills[exception.Skill]
		if exception.Tree != "" {
			return before.InstalledTree() == exception.Tree && now.InstalledTree() != exception.Tree
		}
		stillNeeded, wasChecked := needed[exception.Skill]
		return wasLocked && !isLocked || wasChecked && !slices.Contains(stillNeeded, exception)
	})
	for _, result := range results {
		for _, exception := range result.vetted.exceptions {
			d.addException(exception)
		}
	}
}

// checkSigners refuses a lock that names other signers than passed the rules.
func checkSigners(lock *lockfile.Lock, results []checked) error {
	var errs []error
	for _, result := range results {
		locked, now := lock.Skills[result.entry.Name].Signer, result.entry.Signer
		if !now.Same(locked) && !result.anySigner {
			errs = append(errs, about(result.entry.Name, &SignerChangedError{Locked: locked, Now: &now}))
		}
	}
	return errors.Join(errs...)
}
