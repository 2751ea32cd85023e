package install

import (
	"cmp"
	"encoding/json"
	"errors"
	"runtime"
	"slices"

	"skillpkg/internal/cache"
	"skillpkg/internal/origin"
	"skillpkg/internal/parallel"
	"skillpkg/internal/trust"
	"skillpkg/lockfile"
	"skillpkg/skill"
	"skillpkg/verify/scan"
)

// checksVersion rises when a check is added or tightened, so that what an
// earlier release passed is checked again.
const checksVersion = 2

// verdicts remembers which entries of a lock have passed on this machine, so
// that a run with nothing to do checks nothing.
type verdicts struct {
	cache      cache.Cache
	verifier   *trust.Verifier
	exceptions []lockfile.Exception
	options    map[skill.Name]lockfile.Options
	embedders  map[skill.Name]string
}

// newVerdicts answers for a lock under the rules and exceptions of a draft.
func newVerdicts(store cache.Cache, verifier *trust.Verifier, d *draft, lock *lockfile.Lock) verdicts {
	return verdicts{
		cache: store, verifier: verifier.Under(verifier.Policy.WithProjectRules(d.manifest.Trust)),
		exceptions: slices.Concat(d.manifest.Exceptions, d.before.user.Exceptions), embedders: origin.Embedders(lock),
		options: d.manifest.Options,
	}
}

// key holds everything on which the checks of an entry depend. That the cache
// has a file under it is the verdict, and the file holds the entry's notes.
func (v verdicts) key(entry lockfile.Entry) (string, error) {
	rules, err := v.verifier.RulesFor(entry.Source)
	if err != nil {
		return "", about(entry.Name, err)
	}
	policy := v.verifier.Policy
	exceptions := slices.DeleteFunc(slices.Clone(v.exceptions), func(e lockfile.Exception) bool { return e.Skill != entry.Name })
	key, err := json.Marshal(struct {
		Checks             int
		ScanRules          string
		Embedder, Hooks    string
		Entry              lockfile.Entry
		Trust              trust.Rules
		Exceptions         []lockfile.Exception
		Blocking, Licences [][]string
	}{
		checksVersion, scan.RuleSet, v.embedders[entry.Name], v.options[entry.Name].AllowHooks, entry, rules, exceptions,
		[][]string{policy.Organisation.BlockingRules, policy.User.BlockingRules, policy.Project.BlockingRules}, policy.AllowedLicences(),
	})
	return string(key), err
}

func (v verdicts) has(entry lockfile.Entry) (bool, error) {
	key, err := v.key(entry)
	return err == nil && exists(v.cache.Path(cache.Verdicts, key)), err
}

// notes returns what was noted of an entry when it passed.
func (v verdicts) notes(entry lockfile.Entry) []note {
	// A key that cannot be made has stopped the command before this.
	key, _ := v.key(entry)
	notes, _ := cache.Load[[]note](v.cache, cache.Verdicts, key)
	return notes
}

// keep records that results have passed, as the entries that the lock gives them.
func (v verdicts) keep(lock *lockfile.Lock, results []checked) error {
	return cmp.Or(parallel.Each(results, runtime.GOMAXPROCS(0), func(result checked) error {
		entry := lock.Skills[result.entry.Name]
		if entry.Editable {
			return nil
		}
		key, err := v.key(entry)
		if err != nil {
			return err
		}
		var signatures []string
		for _, signature := range trust.Used(result.trust) {
			signatures = append(signatures, cache.Digest(signature))
		}
		return errors.Join(origin.Remember(v.cache, entry, signatures), cache.Store(v.cache, cache.Verdicts, key, result.notes))
	})...)
}
