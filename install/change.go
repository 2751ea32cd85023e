package install

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"skillpkg/internal/parallel"
	"skillpkg/lockfile"
	"skillpkg/skill"
	"skillpkg/verify/scan"
)

// A Change is what a plan does to one skill or collection.
type Change struct {
	Name skill.Name `json:"name"`
	// Action is "added", "updated" or "removed" if the lock changes, and
	// "restored" or "pruned" if only directories do.
	Action string          `json:"action"`
	Old    *lockfile.Entry `json:"old,omitempty"`
	New    *lockfile.Entry `json:"new,omitempty"`
	// Dirs are the skills directories that it is written to, and Pruned those
	// that it is taken from.
	Dirs   []string `json:"dirs,omitempty"`
	Pruned []string `json:"pruned,omitempty"`
	// Gained is what the new version can do and the old one could not.
	Gained scan.Capabilities `json:"gained,omitzero"`
}

// A Warning is something that the user should know, and that stops nothing.
type Warning struct {
	Skill   skill.Name `json:"skill,omitempty"`
	Message string     `json:"message"`
	Fix     string     `json:"fix,omitempty"`
}

func (plan *Plan) warn(name skill.Name, message, fix string) {
	if warning := (Warning{name, message, fix}); !slices.Contains(plan.Warnings, warning) {
		plan.Warnings = append(plan.Warnings, warning)
	}
}

// describe fills in what the plan tells its caller.
func (plan *Plan) describe(ctx context.Context, results map[skill.Name]checked) {
	r := plan.run
	changes := plan.lockChanges()
	for _, t := range plan.targets {
		if !t.dropped {
			plan.Dirs = append(plan.Dirs, r.shown(t.Dir))
		}
		for _, s := range t.steps {
			plan.describeStep(s, changes)
		}
	}
	plan.Changes, _ = parallel.Map(slices.Sorted(maps.Keys(changes)), skillsInFlight, func(name skill.Name) (Change, error) {
		change := *changes[name]
		if change.Action == "added" || change.Action == "updated" && change.Old.Tree != change.New.Tree {
			change.Gained = results[name].report.Capabilities.Gained(r.capabilitiesBefore(ctx, change.Old))
		}
		return change, nil
	})
	for _, name := range slices.Sorted(maps.Keys(results)) {
		plan.warnOfContent(results[name])
	}
	for _, entry := range plan.Lock.Sorted() {
		plan.warnOfSource(ctx, entry, changes[entry.Name])
	}
	if before := r.manifest; len(r.old.Skills) > 0 && (r.draft.Workspace != before.Workspace || !slices.Equal(r.draft.Channels, before.Channels)) {
		plan.warn("", "the workspace and the channels are the whole project's, so the skills that were installed earlier follow too",
			"for skills that should differ, use a project of their own")
	}
	if r.options.Offline && (r.request.UpdateAll || len(r.request.Update) > 0) {
		plan.warn("", "offline, only the versions in this machine's cache were considered, and newer ones may exist", "")
	}
	plan.warnOfHeldBack()
	if r.theirs != nil {
		plan.warn("", "the lock held git conflict markers, and both sides are merged", "")
	}
}

// warnOfHeldBack explains a named update that cannot move by itself.
func (plan *Plan) warnOfHeldBack() {
	r := plan.run
	for _, name := range r.request.Update {
		for _, parent := range requiredBy(plan.Lock, name) {
			if plan.Lock.Skills[skill.Name(parent)].Collection && samePin(plan.Lock.Skills[name], r.old.Skills[name]) {
				plan.warn(name, "the collection "+parent+" fixes its version", fmt.Sprintf("`skillpkg update %s` moves the whole set", parent))
			}
		}
	}
}

func (plan *Plan) lockChanges() map[skill.Name]*Change {
	changes := map[skill.Name]*Change{}
	for name, old := range plan.run.old.Skills {
		if _, kept := plan.Lock.Skills[name]; !kept {
			changes[name] = &Change{Name: name, Action: "removed", Old: &old}
		}
	}
	for name, entry := range plan.Lock.Skills {
		switch old, wasLocked := plan.run.old.Skills[name]; {
		case !wasLocked:
			changes[name] = &Change{Name: name, Action: "added", New: &entry}
		case !samePin(old, entry) || !old.Signer.Same(entry.Signer):
			changes[name] = &Change{Name: name, Action: "updated", Old: &old, New: &entry}
		}
	}
	return changes
}

func (plan *Plan) describeStep(s *step, changes map[skill.Name]*Change) {
	r := plan.run
	if s.action == keepEdited {
		edited := r.occupied(s, nil)
		if edited.Edits = s.found.editsFrom(s.files); edited.OnlyLineEnds() {
			plan.warn(s.name, fmt.Sprintf("only line ends differ in %s, as when git converts them to CRLF", edited.Dir), LineEndsFix)
		} else {
			plan.warn(s.name, indented("local edits are kept in "+edited.Dir, asLines(edited.Edits)),
				fmt.Sprintf("see them with `skillpkg diff %s`, or pass --force to archive and replace them", s.name))
		}
	}
	if !s.changesFolder() {
		return
	}
	change := changes[s.name]
	if change == nil {
		change = &Change{Name: s.name, Action: "pruned"}
		changes[s.name] = change
	}
	if s.action == remove {
		change.Pruned = append(change.Pruned, r.shown(s.target.Dir))
		return
	}
	if change.Dirs = append(change.Dirs, r.shown(s.target.Dir)); change.Action == "pruned" {
		change.Action, change.New = "restored", &s.want
	}
}

// LineEndsFix is the advice for a skill whose line ends git has converted.
const LineEndsFix = "mark the skills directory -text in .gitattributes, then run `skillpkg install --force`"

// capabilitiesBefore gives none if the old version can no longer be had, so
// that everything counts as gained.
func (r *run) capabilitiesBefore(ctx context.Context, old *lockfile.Entry) scan.Capabilities {
	if old == nil || old.Collection {
		return scan.Capabilities{}
	}
	tree, err := r.treeOf(ctx, r.old, *old)
	if err != nil {
		return scan.Capabilities{}
	}
	return scan.Files(tree.Files()).Capabilities
}

// treeOf returns the files of a locked skill, from the cache or its source.
func (r *run) treeOf(ctx context.Context, lock *lockfile.Lock, entry lockfile.Entry) (*skill.Tree, error) {
	if tree, ok := r.trees.get(entry.Tree); ok {
		return tree, nil
	}
	if _, err := r.check(ctx, entry, signedDigest(lock, entry)); err != nil {
		return nil, err
	}
	if tree, ok := r.trees.get(entry.Tree); ok {
		return tree, nil
	}
	return nil, errTreeLost
}

// briefly is how many warnings of one kind are shown for a skill.
const briefly = 3

// warnOfContent runs once for each content on a machine: later the verdict is cached.
func (plan *Plan) warnOfContent(result checked) {
	name := result.entry.Name
	// A link to a sibling is the author's to mend, and is no news if it is installed.
	problems := slices.DeleteFunc(slices.Clone(result.problems), func(problem skill.Problem) bool {
		return problem.Sibling != "" && plan.Lock.Skills[problem.Sibling].Name != ""
	})
	for i := range problems {
		problems[i].Fix = ""
	}
	for command, lines := range [][]string{asLines(problems), asLines(result.report.Findings)} {
		for _, line := range lines[:min(len(lines), briefly)] {
			plan.warn(name, line, "")
		}
		if len(lines) > briefly {
			plan.warn(name, fmt.Sprintf("and %d more", len(lines)-briefly), fmt.Sprintf("`skillpkg %s` on its folder lists them", []string{"validate", "scan"}[command]))
		}
	}
}

func (plan *Plan) warnOfSource(ctx context.Context, entry lockfile.Entry, change *Change) {
	r := plan.run
	if entry.Source.Kind() == skill.Local && change != nil && change.Action == "added" {
		plan.warn("", "the local registry is used, so this lock works on no other machine", "name a registry with --registry or SKILLPKG_REGISTRY")
	}
	if _, consulted := r.recalled.Load(entry.Source); !consulted {
		return
	}
	// A failure here has stopped the solver already, if it mattered.
	status, _ := r.recallOf(ctx, entry.Source)
	for _, notice := range status.notices(entry) {
		plan.warn(entry.Name, notice.Message, "")
	}
}

func blocksBy(rule string) func(scan.Finding) bool {
	return func(finding scan.Finding) bool { return finding.Rule == rule && finding.Verdict == scan.Block }
}
