package check

import (
	"slices"

	"skillpkg/install/internal/project"
	"skillpkg/internal/trust"
	"skillpkg/lockfile"
	"skillpkg/verify/scan"
)

// applyExceptions lets a skill pass the blocking rules to which somebody who may has
// agreed, and leaves the project's manifest with just the exceptions that this takes.
func (c Checker) applyExceptions(item *Item, now, before scannedTree) {
	var needed []lockfile.Exception
	for _, finding := range now.report.Findings {
		if finding.Verdict != scan.Block || slices.Contains(item.Scanned.Passes, finding.Rule) {
			continue
		}
		agreed, exception := c.agreementTo(*item, finding.Rule, now, before)
		if !agreed.lifts(c.State.Policy, finding.Rule) {
			continue
		}
		item.Scanned.Passes = append(item.Scanned.Passes, finding.Rule)
		if agreed.project {
			needed = append(needed, exception)
		}
	}
	name, replaced := item.Name, item.Old.InstalledTree()
	item.Edit(func(d *project.Draft) {
		d.RemoveExceptions(func(e lockfile.Exception) bool {
			// One for a whole tree that is neither the old nor the new may be meant for a version to come.
			isSpent := e.Tree == "" || e.Tree == replaced && replaced != now.tree.Sum()
			return e.Skill == name && isSpent && !slices.Contains(needed, e)
		})
		d.AddExceptions(needed)
	})
}

// isAccepted reports a finding that the user or the project has read and let pass.
// One that only the publisher accepts is still news.
func (item *Item) isAccepted(finding scan.Finding) bool {
	passes := finding.Verdict == scan.Block && slices.Contains(item.Scanned.Passes, finding.Rule)
	return passes && !slices.Contains(item.proof.publisherAllows, finding.Rule)
}

// An agreement says who lets a skill pass a rule. The request speaks for the project.
type agreement struct{ user, project, publisher bool }

// lifts is false where a stricter file than the one that agrees has made the rule block.
func (a agreement) lifts(policy trust.Policy, rule string) bool {
	switch {
	case slices.Contains(policy.Organisation.BlockingRules, rule):
		return false
	case slices.Contains(policy.User.BlockingRules, rule):
		return a.user
	}
	return a.user || a.project || a.publisher
}

// agreementTo also returns the exception that stands for the project's agreement.
// One holds for as long as the flagged files stay the same.
func (c Checker) agreementTo(item Item, rule string, now, before scannedTree) (agreed agreement, _ lockfile.Exception) {
	flagged := now.flagged(rule)
	holds := func(e lockfile.Exception) bool {
		return e.Skill == item.Name && e.Rule == rule && (e.Tree == item.Installed || e.Files == flagged)
	}
	heldBefore := func(e lockfile.Exception) bool {
		ofPredecessor := before.tree != nil && e.Tree == before.tree.Sum()
		return e.Skill == item.Name && e.Rule == rule && ofPredecessor && before.flagged(rule) == flagged
	}
	agreed.user = !c.State.IsGlobal() && slices.ContainsFunc(c.State.User.Exceptions, holds)
	if slices.Contains(item.proof.publisherAllows, rule) {
		// The publisher's exception is for the files that the publisher signed.
		agreed.publisher = item.Entry.Patch == "" || c.scanStored(item.Upstream).flagged(rule) == flagged
	}
	listed := c.State.Manifest.Exceptions
	if at := slices.IndexFunc(listed, holds); at >= 0 {
		agreed.project = true
		return agreed, listed[at]
	}
	agreed.project = slices.ContainsFunc(listed, heldBefore) || slices.Contains(c.Consent.Findings[item.Name], rule)
	return agreed, lockfile.Exception{Skill: item.Name, Rule: rule, Files: flagged}
}
