package check

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"skillpkg/install/internal/project"
	"skillpkg/install/internal/target"
	"skillpkg/internal/needs"
	"skillpkg/internal/plugin"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
	"skillpkg/verify/scan"
)

// Scanned is what the scan has found in the files to install.
type Scanned struct {
	scan.Report
	// Gained is what the skill can do that its predecessor could not.
	Gained scan.Capabilities
	// ChangedHooks are those that start something else than its predecessor's.
	ChangedHooks []string
	// Passes are the blocking rules that an exception lets it pass.
	Passes []string
	// UnagreedHooks is the refusal that an install would give, where only a report is wanted.
	UnagreedHooks error
}

// VetAdapted validates and scans the items that were fetched and then adapted.
func (c Checker) VetAdapted(items []Item) []Item {
	return Each(items, runtime.GOMAXPROCS(0), func(item *Item) error {
		if item.Upstream == "" || !item.IsAdapted() {
			return nil
		}
		tree, ok := c.Store.Tree(item.Installed)
		if !ok {
			return target.ErrTreeLost
		}
		return c.vet(item, tree)
	})
}

// vet validates and scans tree, which is what gets installed. It makes no request.
func (c Checker) vet(item *Item, tree *skill.Tree) error {
	_, problems := skill.Validate(tree, "")
	unusable, tolerated := problems.Judge(skill.Lenient)
	if len(unusable) > 0 {
		return &skill.InvalidError{Problems: unusable}
	}
	item.Installed = tree.Sum()
	if c.ReportOnly && item.NoReport {
		return nil
	}
	now := scannedTree{tree, scan.Files(tree.Files()).WithBlocking(c.State.Policy.BlockingRules())}
	before := c.predecessor(item.Old, now)
	item.Scanned = Scanned{Report: now.report, Gained: now.report.Capabilities.Gained(before.report.Capabilities)}
	item.proof.needs = needs.Of(tree.Files(), item.proof.around)
	c.applyExceptions(item, now, before)
	item.proof.notes = append(item.proof.notes, item.notesOn(tolerated)...)
	hooksErr := c.checkHooks(item, tree, before.tree)
	if c.ReportOnly {
		item.Scanned.UnagreedHooks = hooksErr
		return nil
	}
	// A name that is locked already stays.
	if item.Old.Name == "" && strings.HasPrefix(string(item.Name), "-") {
		return report.Failure(report.Validation, "its name starts with a hyphen, as a flag does", report.Pass("to install it under another name,", "--as", "NAME"))
	}
	return cmp.Or(c.State.Policy.Gate(item.Name, now.report, item.Scanned.Passes), hooksErr)
}

// A scannedTree is a tree with its report. Both are zero for a skill that has no predecessor.
type scannedTree struct {
	tree   *skill.Tree
	report scan.Report
}

// flagged identifies the files that a rule's findings involve, or is "".
func (s scannedTree) flagged(rule string) string {
	if s.tree == nil {
		return ""
	}
	return s.report.Digest(rule, s.tree.Files())
}

// predecessor returns the files that the old entry installs, as far as they are at hand.
func (c Checker) predecessor(old lockfile.Entry, now scannedTree) scannedTree {
	if old.InstalledTree() == now.tree.Sum() {
		return now
	}
	return c.scanStored(old.InstalledTree(), old.Tree)
}

// warmScan has the scan read its rules, which takes 5 ms, while a server is waited for.
var warmScan = sync.OnceFunc(func() {
	go scan.Files([]skill.File{{Path: skill.MainFile, Data: []byte("Read the file.\n")}})
})

// scanStored scans the first of the trees that the cache has.
func (c Checker) scanStored(sums ...skill.Sum) scannedTree {
	for _, sum := range sums {
		if tree, ok := c.Store.Tree(sum); ok {
			return scannedTree{tree, scan.Files(tree.Files())}
		}
	}
	return scannedTree{}
}

func (item *Item) notesOn(problems skill.Problems) (notes []report.Note) {
	for _, problem := range problems {
		// The problem is the author's to mend, so the advice would not help.
		problem.Fix = ""
		if !problem.ForAuthor {
			notes = append(notes, report.Note{Kind: report.Validation, Message: problem.String()})
		}
	}
	for _, finding := range item.Scanned.Findings {
		notes = append(notes, report.Note{Kind: report.Finding, Message: fmt.Sprint(finding), Subject: finding.Rule, Accepted: item.isAccepted(finding)})
	}
	return notes
}

// checkHooks refuses a plugin, or a skill that is also one, that would start something to which
// nobody has agreed. That does not depend on the agents served, since anyone can add one later.
func (c Checker) checkHooks(item *Item, tree, predecessor *skill.Tree) error {
	hooks := plugin.HooksOf(tree.Files())
	if predecessor != nil {
		item.Scanned.ChangedHooks = hooks.Since(plugin.HooksOf(predecessor.Files()))
	}
	needed, given := "", item.Options.AllowHooks
	if len(hooks.List) > 0 {
		needed = hooks.Digest(!item.Entry.Editable)
	}
	// A lock from before there was such a consent restores what it pinned.
	predatesConsent := given == "" && !item.Old.Hooks && !item.Entry.Plugin && item.Old.InstalledTree() == tree.Sum()
	switch {
	case needed == given:
	case needed == "", slices.Contains(c.Consent.Hooks, item.Name):
		item.Edits = append(item.Edits, project.OptionsEdit(item.Name, func(options *lockfile.Options) { options.AllowHooks = needed }))
	case predatesConsent && !c.ReportOnly:
		return nil
	default:
		return unagreedHooks(*item, hooks, given != "")
	}
	item.Entry.Hooks = needed != ""
	return nil
}

func unagreedHooks(item Item, hooks plugin.Hooks, changed bool) error {
	heading := "it is also a plugin, and an agent would start these without the skill being invoked:"
	if item.Entry.Plugin {
		heading = "an agent would start these by itself:"
	}
	if changed {
		heading = "its hooks, or scripts that they can reach, have changed since they were allowed:"
	}
	// None is left out, since a consent covers them all.
	lines := []string{heading}
	for _, change := range item.Scanned.ChangedHooks {
		lines = append(lines, "changed: "+change)
	}
	for _, hook := range report.Strings(hooks.List) {
		if !slices.Contains(item.Scanned.ChangedHooks, hook) {
			lines = append(lines, hook)
		}
	}
	message := strings.Join(lines, "\n  ")
	fix := report.Pass("if you have read what those run and accept it,", "--allow-hooks", string(item.Name))
	return report.Refusal(report.Hooks, message, fix.Asking("Allow that, for as long as it stays the same?"))
}
