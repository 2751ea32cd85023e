package check

import (
	"encoding/json"
	"errors"
	"runtime"
	"slices"

	"skillpkg/install/internal/project"
	"skillpkg/internal/cache"
	"skillpkg/internal/confine"
	"skillpkg/internal/needs"
	"skillpkg/internal/origin"
	"skillpkg/internal/report"
	"skillpkg/internal/trust"
	"skillpkg/lockfile"
	"skillpkg/verify/scan"
)

// checksVersion rises when a check is added or tightened, so that what an
// earlier release passed is checked again.
const checksVersion = 5

// verdicts remembers which entries have passed on this machine, so that a run
// with nothing to do checks nothing.
type verdicts struct {
	state    *project.State
	verifier *trust.Verifier
}

func (c Checker) verdicts() verdicts {
	return verdicts{state: c.State, verifier: c.Store.Verifier.Under(c.State.Policy)}
}

// key holds everything on which the checks of an item depend. That the cache
// has a file under it is the verdict, and the file holds the item's notes.
func (v verdicts) key(item Item) (string, error) {
	rules, err := v.verifier.RulesFor(item.Entry.Source)
	if err != nil {
		return "", err
	}
	policy := v.state.Policy
	exceptions := slices.Concat(v.state.Manifest.Exceptions, v.state.User.Exceptions)
	exceptions = slices.DeleteFunc(exceptions, func(e lockfile.Exception) bool { return e.Skill != item.Name })
	key, err := json.Marshal(struct {
		Checks                     int
		ScanRules, Embedder, Hooks string
		Entry                      lockfile.Entry
		Trust                      trust.Rules
		Exceptions                 []lockfile.Exception
		Blocking, Licences         [][]string
		Denied                     []lockfile.Denial `json:",omitempty"`
	}{
		checksVersion, scan.RuleSet, item.embedder, v.state.Manifest.Options[item.Name].AllowHooks, item.Entry, rules, append([]lockfile.Exception{}, exceptions...),
		[][]string{policy.Organisation.BlockingRules, policy.User.BlockingRules, policy.Project.BlockingRules}, policy.AllowedLicences(),
		slices.Concat(policy.Organisation.Denied, policy.User.Denied, policy.Project.Denied),
	})
	return string(key), err
}

func (v verdicts) has(item Item) (bool, error) {
	key, err := v.key(item)
	return err == nil && confine.Exists(v.state.Cache.Path(cache.Verdicts, key)), err
}

// Remember records the verdicts of the items that were fetched and have passed.
// The checker's state must have their edits.
func (c Checker) Remember(items []Item) error {
	known := c.verdicts()
	fresh := slices.DeleteFunc(slices.Clone(items), func(item Item) bool { return item.Err != nil || item.proof == nil || item.Entry.Editable })
	return Failures(Each(fresh, runtime.GOMAXPROCS(0), func(item *Item) error {
		key, err := known.key(*item)
		if err != nil {
			return err
		}
		// A list that a failed look-up has cut short must not pass for the whole.
		if around := item.proof.around; around == nil || around.Err() == nil {
			// The cache takes a nil list for none at all.
			list := append([]needs.Need{}, item.proof.needs...)
			if err := cache.Store(c.State.Cache, cache.Verdicts, needsKey(item.Entry), list); err != nil {
				return err
			}
		}
		var signatures []string
		for _, signature := range trust.Used(item.proof.trust) {
			signatures = append(signatures, cache.Digest(signature))
		}
		return errors.Join(origin.Remember(c.State.Cache, item.Entry, signatures), cache.Store(c.State.Cache, cache.Verdicts, key, item.proof.notes))
	}))
}

// ContentNotes returns what was found in the items' files. They are shown by the
// run that checks a skill, and by each that writes it.
func (c Checker) ContentNotes(items []Item, written project.Names) (notes []report.Note) {
	known := c.verdicts()
	for _, item := range items {
		var found []report.Note
		if item.proof != nil {
			found = item.proof.notes
		} else if written[item.Name] {
			// A key that cannot be made has failed the item before this.
			key, _ := known.key(item)
			found, _ = cache.Load[[]report.Note](c.State.Cache, cache.Verdicts, key)
		}
		for _, note := range found {
			note.Skill = item.Name
			notes = append(notes, note)
		}
	}
	return notes
}
