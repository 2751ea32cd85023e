package install

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"skillpkg/internal/trust"
	"skillpkg/lockfile"
	"skillpkg/skill"
	"skillpkg/verify/scan"
)

// ErrNameLikeFlag refuses a new skill whose name a command would take for a flag.
// One that is locked already stays.
var ErrNameLikeFlag = errors.New("its name starts with a hyphen, as a flag does")

// A vetter validates and scans the files that will be installed. It makes no request.
type vetter struct {
	policy trust.Policy
	// project and user are the exceptions of the two manifests, and allowed those
	// that the request gives.
	project, user []lockfile.Exception
	allowed       map[skill.Name][]string
	// options hold the consents to hooks, and allowHooks those that the request gives.
	options    map[skill.Name]lockfile.Options
	allowHooks []skill.Name
	// old and trees give the files that a skill had before.
	old   *lockfile.Lock
	trees *treeStore
	// reportOnly lets a blocking finding pass, for a caller that only lists it.
	reportOnly bool
}

// vetted is what a [vetter] found.
type vetted struct {
	report scan.Report
	// gained is what the skill can do that its predecessor could not.
	gained scan.Capabilities
	// passes are the blocking rules that an exception lets it pass.
	passes []string
	// exceptions are those that the project's manifest needs for that.
	exceptions []lockfile.Exception
	// allowHooks is the consent to hooks that it needs.
	allowHooks string
}

// vet returns the result with what was found in tree, which is what gets installed.
func (v vetter) vet(result checked, tree *skill.Tree) (checked, error) {
	name := result.entry.Name
	_, problems := skill.Validate(tree, "")
	unusable, tolerated := problems.Judge(skill.Lenient)
	if len(unusable) > 0 {
		return result, &skill.InvalidError{Problems: unusable}
	}
	result.installed = tree.Sum()
	found := scanned{tree: tree, report: scan.Files(tree.Files()).WithBlocking(v.policy.BlockingRules())}
	before := v.predecessor(name, result.installed, found)
	result.vetted = vetted{report: found.report, gained: found.report.Capabilities.Gained(before.report.Capabilities)}
	result.notes = slices.Concat(result.notes, notesOn(tolerated, found.report))
	for _, rule := range blockingRules(found.report) {
		v.except(&result, rule, found, before)
	}
	if v.reportOnly {
		return result, nil
	}
	if _, wasLocked := v.old.Skills[name]; !wasLocked && strings.HasPrefix(string(name), "-") {
		return result, ErrNameLikeFlag
	}
	if err := v.policy.Gate(name, result.vetted.report, result.vetted.passes); err != nil {
		return result, err
	}
	consent, err := v.consentToHooks(result, tree)
	result.vetted.allowHooks = consent
	return result, err
}

// scanned is a tree with its report. Both are zero for a skill that has no predecessor.
type scanned struct {
	tree   *skill.Tree
	report scan.Report
}

// flagged identifies the files that a rule's findings involve, or is "".
func (s scanned) flagged(rule string) string {
	if s.tree == nil {
		return ""
	}
	return s.report.Digest(rule, s.tree.Files())
}

// predecessor returns the files that the old lock has under a name.
func (v vetter) predecessor(name skill.Name, sum skill.Sum, now scanned) scanned {
	old := v.old.Skills[name]
	if old.InstalledTree() == sum {
		return now
	}
	tree, ok := v.trees.Tree(old.InstalledTree())
	if !ok {
		tree, ok = v.trees.Tree(old.Tree)
	}
	if !ok {
		return scanned{}
	}
	return scanned{tree: tree, report: scan.Files(tree.Files())}
}

func blockingRules(report scan.Report) (rules []string) {
	for _, finding := range report.Findings {
		if finding.Verdict == scan.Block && !slices.Contains(rules, finding.Rule) {
			rules = append(rules, finding.Rule)
		}
	}
	return rules
}

// except lets a skill pass a blocking rule if somebody who may has agreed to it.
// An exception holds for as long as the flagged files stay the same.
func (v vetter) except(result *checked, rule string, now, before scanned) {
	name, flagged := result.entry.Name, now.flagged(rule)
	holds := func(exception lockfile.Exception) bool {
		sameFiles := exception.Tree == result.installed || exception.Files == flagged
		return exception.Skill == name && exception.Rule == rule && sameFiles
	}
	heldBefore := func(exception lockfile.Exception) bool {
		ofPredecessor := before.tree != nil && exception.Tree == before.tree.Sum()
		return exception.Skill == name && exception.Rule == rule && ofPredecessor && before.flagged(rule) == flagged
	}
	// Nobody can make an exception to a rule that a stricter file has made block.
	fixedByOrganisation := slices.Contains(v.policy.Organisation.BlockingRules, rule)
	fixedByUser := slices.Contains(v.policy.User.BlockingRules, rule)
	byPublisher := slices.Contains(result.publisherAllows, rule) && v.isUpstreams(*result, rule, flagged)
	at := slices.IndexFunc(v.project, holds)
	switch {
	case fixedByOrganisation:
		return
	case slices.ContainsFunc(v.user, holds) && at < 0:
	case fixedByUser:
		return
	case at >= 0:
		result.vetted.exceptions = append(result.vetted.exceptions, v.project[at])
	case slices.ContainsFunc(v.project, heldBefore), slices.Contains(v.allowed[name], rule):
		result.vetted.exceptions = append(result.vetted.exceptions, newException(*result, rule, flagged))
	case !byPublisher:
		return
	}
	result.vetted.passes = append(result.vetted.passes, rule)
}

// isUpstreams reports whether a rule flags the very files that the publisher
// made an exception for, which a patch may have changed.
func (v vetter) isUpstreams(result checked, rule, flagged string) bool {
	if result.entry.Patch == "" {
		return true
	}
	upstream, ok := v.trees.Tree(result.upstream)
	return ok && scanned{upstream, scan.Files(upstream.Files())}.flagged(rule) == flagged
}

// newException names the whole tree where it can, since every release reads
// that form. An update moves it on while the flagged files stay the same.
func newException(result checked, rule, flagged string) lockfile.Exception {
	exception := lockfile.Exception{Skill: result.entry.Name, Rule: rule}
	if result.installed == result.entry.Tree {
		exception.Tree = result.installed
	} else {
		exception.Files = flagged
	}
	return exception
}

// A note is a warning about a skill's content. It is kept with the verdict, so
// that whichever run writes the skill can show it.
type note struct {
	Kind    WarningKind `json:"kind"`
	Message string      `json:"message"`
	Subject string      `json:"subject,omitempty"`
}

func notesOn(problems skill.Problems, report scan.Report) (notes []note) {
	for _, problem := range problems {
		// The problem is the author's to mend, so the advice would not help.
		problem.Fix = ""
		next := note{Kind: WarnValidation, Message: problem.String()}
		if problem.Sibling != "" {
			next.Kind, next.Subject = WarnSibling, string(problem.Sibling)
		}
		notes = append(notes, next)
	}
	for _, finding := range report.Findings {
		notes = append(notes, note{Kind: WarnFinding, Message: fmt.Sprint(finding), Subject: finding.Rule})
	}
	return notes
}
