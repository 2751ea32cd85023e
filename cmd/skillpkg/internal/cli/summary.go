package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"skillpkg/install"
	"skillpkg/install/query"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/verify"
	"skillpkg/verify/scan"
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
	switch {
	case s.json:
		err = printObject(s.app, planJSON{
			s.dryRun, append([]install.Change{}, plan.Changes...),
			append([]string{}, plan.Dirs...), plan.Rules, plan.Archives, plan.Skipped, plan.HeldBack, plan.Recordings,
		})
	case !s.console.quiet:
		for _, line := range s.choiceLines(plan) {
			s.console.printf("%s", line)
		}
		s.printChanges(plan.Changes)
		s.printRecordings(plan.Recordings)
		s.printRules(plan.Rules)
		s.console.printf("%s", s.outcome(plan))
	}
	s.warn(warnings...)
	return err
}

// printChanges gives many added skills a line each, and sums up what they can
// do. What an update gains is always shown, since that is what a review is for.
func (a *app) printChanges(changes []install.Change) {
	added := slices.DeleteFunc(slices.Clone(changes), func(change install.Change) bool { return change.Action != install.ChangeAdded })
	brief := len(added) > fewChanges && !a.verbose
	for _, change := range changes {
		if brief && change.Action == install.ChangeAdded {
			a.printAdded(change)
		} else {
			a.printChange(change)
		}
	}
	if brief {
		a.printTogether(added)
	}
}

func (a *app) printAdded(change install.Change) {
	a.console.printf("%-8s %s %s from %s", change.Action, change.Name, change.New.Label(), change.New.Source)
}

// printTogether says who signed many added skills, and how far they reach.
func (a *app) printTogether(added []install.Change) {
	var signers, scripted, hooked, hosts, variables []string
	for _, change := range added {
		can := change.Gained
		if signer := change.New.Signer; signer != (lockfile.Signer{}) {
			signers = append(signers, signer.String())
		}
		if len(can.Scripts) > 0 {
			scripted = append(scripted, string(change.Name))
		}
		if len(can.Hooks) > 0 {
			hooked = append(hooked, string(change.Name))
		}
		hosts, variables = append(hosts, can.Hosts...), append(variables, can.Env...)
	}
	if len(signers)+len(scripted)+len(hooked)+len(hosts)+len(variables) == 0 {
		return
	}
	distinct := func(items []string) string { return a.listed(slices.Compact(slices.Sorted(slices.Values(items)))) }
	a.console.printf("Of the %s added (--verbose shows each):", count(len(added), "skill"))
	a.console.field("signed by", distinct(signers))
	a.console.field("with scripts", distinct(scripted))
	a.console.field("with hooks", distinct(hooked))
	a.console.field("hosts", distinct(hosts))
	a.console.field("variables", distinct(variables))
}

func (a *app) printRules(rules []lockfile.Rule) {
	shown := rules
	if len(rules) > fewChanges+1 && !a.verbose {
		shown = rules[:fewChanges]
	}
	for _, rule := range shown {
		a.console.printf("%-8s %s: %s", "trusted", rule.Namespace, verify.Describe(rule))
	}
	if more := len(rules) - len(shown); more > 0 {
		a.console.printf("%-8s and %d more, which are in %s", "trusted", more, lockfile.ManifestName)
	}
}

// about puts a name before a message, if there is one.
func about(name, message string) string {
	if name == "" {
		return message
	}
	return name + ": " + message
}

func (a *app) printChange(change install.Change) {
	start := fmt.Sprintf("%-8s %s", change.Action, change.Name)
	switch change.Action {
	case install.ChangeAdded:
		a.printAdded(change)
		if change.New.Signer != (lockfile.Signer{}) {
			a.console.field("signed by", change.New.Signer.String())
		}
		a.printCapabilities("", change.Gained)
	case install.ChangeUpdated:
		a.console.printf("%s %s", start, movement(*change.Old, *change.New))
		a.printChangedHooks(change.ChangedHooks)
		a.printSignerChange(change.Old.Signer, change.New.Signer)
		a.printCapabilities("new ", change.Gained)
	case install.ChangeRemoved:
		a.console.printf("%s %s", start, cmp.Or(change.Old.Label(), "from "+lockfile.ManifestName))
	case install.ChangeRestored:
		if change.New.Editable {
			a.console.printf("%-8s %s from %s", "copied", change.Name, change.New.Source)
		} else {
			a.console.printf("%s %s", start, change.New.Label())
		}
	}
	if change.Action != install.ChangeRemoved && len(change.Pruned) > 0 {
		a.console.printf("%-8s %s from %s", "pruned", change.Name, strings.Join(change.Pruned, ", "))
	}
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

func (a *app) printCapabilities(prefix string, can scan.Capabilities) {
	can = can.RareFirst()
	a.console.field(prefix+"scripts", a.listed(can.Scripts))
	a.console.field(prefix+"programs", a.listed(can.Programs))
	a.console.field(prefix+"packages", a.listed(can.Packages))
	// These reach beyond the skill, so none is left out.
	a.console.field(prefix+"hosts", strings.Join(can.Hosts, ", "))
	if len(can.UnknownHosts) > 0 {
		a.console.field(prefix+"network", "an address that cannot be told, in "+a.listed(can.UnknownHosts))
	}
	a.console.field(prefix+"variables", strings.Join(can.Env, ", "))
	a.console.field(prefix+"tools", strings.Join(can.AllowedTools, ", "))
	for _, hook := range can.Hooks {
		a.console.field(prefix+"hook", hook)
	}
}

func (s *syncer) outcome(plan *install.Plan) string {
	skills, plugins := 0, 0
	for _, entry := range plan.Lock.Skills {
		if entry.Plugin {
			plugins++
		} else if !entry.Collection {
			skills++
		}
	}
	place := strings.Join(plan.Dirs, ", ")
	if s.request.LockOnly {
		place = lockfile.LockName
	}
	state := count(skills, "skill") + " in " + place
	if plugins > 0 && skills == 0 {
		state = count(plugins, "plugin") + " in " + place
	} else if plugins > 0 {
		state = count(plugins, "plugin") + " and " + state
	}
	if len(plan.Skipped) > 0 {
		state += fmt.Sprintf(", and %d left out", len(plan.Skipped))
	}
	switch {
	case s.dryRun:
		return "Dry run: nothing was changed."
	case len(plan.Changes)+len(s.choiceLines(plan)) == 0:
		return "Nothing to change: " + state
	default:
		return "Done: " + state
	}
}
