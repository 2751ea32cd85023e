package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"skillpkg/install"
	"skillpkg/install/query"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

type planJSON struct {
	DryRun   bool                `json:"dry_run"`
	Changes  []install.Change    `json:"changes"`
	Dirs     []string            `json:"dirs"`
	Rules    []lockfile.Rule     `json:"rules,omitempty"`
	Archives []string            `json:"archives,omitempty"`
	Skipped  []install.Skipped   `json:"skipped,omitempty"`
	HeldBack []query.HeldBack    `json:"held_back,omitempty"`
	Patches  []install.Recording `json:"patches,omitempty"`
}

// fewChanges is how many skills can be added with all that they can do listed.
const fewChanges = 5

func (s *syncer) printPlan(plan *install.Plan) (err error) {
	warnings := slices.Clone(plan.Warnings)
	for i, warning := range warnings {
		// After a dry run, the project may not have the skill that the advice names.
		if s.dryRun && slices.Contains([]report.Kind{report.Edits, report.LineEnds, report.Unpinned}, warning.Kind) {
			warnings[i].Fixes = nil
		}
	}
	if s.json {
		err = printObject(s.app, planJSON{
			s.dryRun, append([]install.Change{}, plan.Changes...),
			append([]string{}, plan.Dirs...), plan.Rules, plan.Archives, plan.Skipped, plan.HeldBack, plan.Recordings,
		})
	}
	if s.json || s.console.quiet {
		s.warn(warnings...)
		return err
	}
	for _, choice := range s.choices(plan) {
		s.did(choice.verb, choice.text)
	}
	s.printChanges(plan.Changes)
	s.printRecordings(plan.Recordings)
	s.printRules(plan.Rules)
	s.warn(warnings...)
	first, rest, _ := strings.Cut(s.outcome(plan), " ")
	s.console.headed(first+" ", bold, rest)
	return nil
}

// printChanges names each source once. It gives many added skills a line each, and sums up
// what they can do. What an update gains is always shown, since that is what a review is for.
func (s *syncer) printChanges(changes []install.Change) {
	added := slices.DeleteFunc(slices.Clone(changes), func(change install.Change) bool { return change.Action != install.ChangeAdded })
	brief := len(added) > fewChanges && !s.verbose
	bySource := map[string][]install.Change{}
	for _, change := range changes {
		from := sourceOf(change)
		bySource[from] = append(bySource[from], change)
	}
	// A date is worth no request.
	cached := sync.OnceValues(func() (*openProject, error) {
		return s.open(silently, func(options *install.Options) { options.Offline = true })
	})
	for _, from := range slices.Sorted(maps.Keys(bySource)) {
		if from != "" {
			s.console.headed("From ", bold, from+s.dateOf(cached, *bySource[from][0].New))
		}
		for _, change := range bySource[from] {
			s.printChange(change, brief)
		}
	}
	if brief {
		s.printTogether(added)
	}
}

// sourceOf says where new content comes from, in words that a skill's neighbours share.
func sourceOf(change install.Change) string {
	isMoved := change.Action == install.ChangeUpdated && (change.Old.Label() != change.New.Label() || change.Old.Source != change.New.Source)
	if change.Action != install.ChangeAdded && !isMoved {
		return ""
	}
	entry := change.New
	from := skill.Ref{Source: entry.Source}.Target()
	parent := strings.TrimSuffix(from, "/"+entry.UpstreamName())
	switch {
	case isBareCommit(*entry):
		return from + " at " + entry.Label()
	case entry.Source.IsOCI(), entry.Source.Kind() == skill.Path && strings.Trim(parent, "./") != "":
		return parent
	}
	return from
}

func isBareCommit(entry lockfile.Entry) bool { return entry.Commit != "" && entry.Version.IsZero() }

// nameAndVersion leaves out a bare commit, which says nothing without its source and its date.
func nameAndVersion(entry lockfile.Entry) string {
	if isBareCommit(entry) {
		return string(entry.Name)
	}
	return string(entry.Name) + " " + entry.Label()
}

// dateOf words the day of a commit that has no version. It is left out where it cannot be read.
func (s *syncer) dateOf(open func() (*openProject, error), entry lockfile.Entry) string {
	if !isBareCommit(entry) {
		return ""
	}
	project, err := open()
	if err != nil {
		return ""
	}
	date, err := project.Date(s.command.Context(), entry)
	if err != nil || date.IsZero() {
		return ""
	}
	return date.Format(" (2006-01-02)")
}

// silently is for a look at the sources that must not disturb the screen.
func silently(options *install.Options) {
	options.Interactive, options.Warn, options.Log, options.Progress = false, func(string) {}, nil, nil
}

func (s *syncer) printRules(rules []lockfile.Rule) {
	shown := rules
	if len(rules) > fewChanges+1 && !s.verbose {
		shown = rules[:fewChanges]
	}
	for _, rule := range shown {
		s.did(verbTrust, rule.Namespace+": "+describeRule(rule))
	}
	if more := len(rules) - len(shown); more > 0 {
		s.did(verbTrust, fmt.Sprintf("and %d more, which are in %s", more, lockfile.ManifestName))
	}
}

// about puts a name before a message, if there is one.
func about(name, message string) string {
	if name == "" {
		return message
	}
	return name + ": " + message
}

func (s *syncer) printChange(change install.Change, brief bool) {
	name := string(change.Name)
	switch change.Action {
	case install.ChangeAdded:
		s.printAdded(change, brief)
	case install.ChangeUpdated:
		s.did(verbUpdate, name+" "+movement(*change.Old, *change.New))
		s.printChangedHooks(change.ChangedHooks)
		s.printSignerChange(change.Old.Signer, change.New.Signer)
		s.printCapabilities("new ", change.Gained)
	case install.ChangeRemoved:
		if change.Old.Label() == "" {
			s.did(verbRemove, name+" from "+lockfile.ManifestName)
		} else {
			s.did(verbRemove, nameAndVersion(*change.Old))
		}
	case install.ChangeRestored:
		if change.New.Editable {
			s.did(verbCopy, name+" from "+string(change.New.Source))
		} else {
			s.did(verbRestore, nameAndVersion(*change.New))
		}
	}
	if change.Action != install.ChangeRemoved && len(change.Pruned) > 0 {
		s.did(verbPrune, name+" from "+inFull(change.Pruned))
	}
}

func (s *syncer) printAdded(change install.Change, brief bool) {
	s.did(verbAdd, nameAndVersion(*change.New))
	if brief {
		return
	}
	if change.New.Signer != (lockfile.Signer{}) {
		s.console.field("signed by", change.New.Signer.String())
	}
	s.printCapabilities("", s.withScriptsCounted(change.Gained))
}

// movement says what an update moves: the release, or else how it is adapted.
func movement(old, next lockfile.Entry) string {
	switch {
	case old.Label() != next.Label() && next.Tree != "" && old.InstalledTree() == next.InstalledTree():
		return old.Label() + " -> " + next.Label() + " (the same files)"
	case old.Label() != next.Label():
		return old.Label() + " -> " + next.Label()
	case old.Patch == next.Patch:
		return next.Label()
	case next.Patch == "":
		return next.Label() + " (no longer patched)"
	}
	return next.Label() + " (patched)"
}

func (a *app) printChangedHooks(changes []string) {
	for _, change := range changes {
		a.console.field("changed hook", change)
	}
}

func (a *app) printSignerChange(old, next lockfile.Signer) {
	if !old.Same(next) {
		a.console.field("old signer", old.String())
		a.console.field("new signer", next.String())
	}
}
