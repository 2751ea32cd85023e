package cli

import (
	"fmt"
	"strings"

	"skillpkg/install"
	"skillpkg/lockfile"
	"skillpkg/verify"
	"skillpkg/verify/scan"
)

type planJSON struct {
	DryRun   bool              `json:"dry_run"`
	Changes  []install.Change  `json:"changes"`
	Warnings []install.Warning `json:"warnings"`
	Dirs     []string          `json:"dirs"`
	Rules    []lockfile.Rule   `json:"rules,omitempty"`
	Archives []string          `json:"archives,omitempty"`
}

func (s *syncer) printPlan(plan *install.Plan) (err error) {
	switch {
	case s.json:
		err = printJSON(s.console, planJSON{
			s.dryRun, append([]install.Change{}, plan.Changes...), append([]install.Warning{}, plan.Warnings...),
			append([]string{}, plan.Dirs...), plan.Rules, plan.Archives,
		})
	case !s.console.quiet:
		for _, change := range plan.Changes {
			s.printChange(change)
		}
		for _, rule := range plan.Rules {
			s.console.printf("%-8s %s: %s", "trusted", rule.Namespace, verify.Describe(rule))
		}
		s.console.printf("%s", s.outcome(plan))
	}
	for _, warning := range plan.Warnings {
		s.console.warn(about(string(warning.Skill), warning.Message))
		s.console.hint(warning.Fix)
	}
	return err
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
	case "added":
		a.console.printf("%s %s from %s", start, change.New.Label(), change.New.Source)
		if change.New.Signer != (lockfile.Signer{}) {
			a.console.field("signed by", change.New.Signer.String())
		}
		a.printCapabilities("", change.Gained)
	case "updated":
		a.console.printf("%s %s -> %s", start, change.Old.Label(), change.New.Label())
		a.printSignerChange(change.Old.Signer, change.New.Signer)
		a.printCapabilities("new ", change.Gained)
	case "removed":
		a.console.printf("%s %s", start, change.Old.Label())
	case "restored":
		a.console.printf("%s %s", start, change.New.Label())
	}
	if change.Action != "removed" && len(change.Pruned) > 0 {
		a.console.printf("%-8s %s from %s", "pruned", change.Name, strings.Join(change.Pruned, ", "))
	}
}

func (a *app) printSignerChange(old, next lockfile.Signer) {
	if !old.Same(next) {
		a.console.field("old signer", old.String())
		a.console.field("new signer", next.String())
	}
}

func (a *app) printCapabilities(prefix string, can scan.Capabilities) {
	a.console.field(prefix+"scripts", a.listed(can.Scripts))
	a.console.field(prefix+"programs", a.listed(can.Programs))
	a.console.field(prefix+"packages", a.listed(can.Packages))
	// These reach beyond the skill, so none is left out.
	a.console.field(prefix+"hosts", strings.Join(can.Hosts, ", "))
	a.console.field(prefix+"variables", strings.Join(can.Env, ", "))
	a.console.field(prefix+"tools", strings.Join(can.AllowedTools, ", "))
	for _, hook := range can.Hooks {
		a.console.field(prefix+"hook", hook)
	}
}

func (s *syncer) outcome(plan *install.Plan) string {
	skills := 0
	for _, entry := range plan.Lock.Skills {
		if !entry.Collection {
			skills++
		}
	}
	place := strings.Join(plan.Dirs, ", ")
	if s.request.LockOnly {
		place = lockfile.LockName
	}
	switch state := count(skills, "skill") + " in " + place; {
	case s.dryRun:
		return "Dry run: nothing was changed."
	case len(plan.Changes) == 0:
		return "Nothing to change: " + state
	default:
		return "Done: " + state
	}
}
