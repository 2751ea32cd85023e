// Package draft is the first phase of an install. It turns what the user asks for
// into edits of the manifest. Sources are asked which skills a reference means.
package draft

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"skillpkg/install/internal/conflict"
	"skillpkg/install/internal/project"
	"skillpkg/internal/origin"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A Wish is what the user asks of a project's skills.
type Wish struct {
	// Add holds references as they were typed. All takes every skill of a source that holds several.
	Add    []skill.Ref
	All    bool
	Choose Choice
	// Known has the skills among Add that have been looked up already.
	Known map[skill.Name]origin.Found
	// Exclude names skills not to add.
	Exclude        []skill.Name
	Remove, Update []skill.Name
	UpdateAll      bool
	Adapt          Adaptation
}

// A Result is what the phase gives.
type Result struct {
	Edits []project.Edit
	// Added are the skills that the wish's references mean, new or not.
	Added project.Names
	// Finishing is the update that a conflict stopped, if the wish finishes one.
	Finishing *conflict.Pending
	Notes     []report.Note
	// Failures each concern one skill or one reference. The edits have the others.
	Failures []error
}

// A drafter makes each edit to a draft of its own, so that the next can build on it.
type drafter struct {
	Result
	wish    Wish
	draft   *project.Draft
	origins *origin.Set
}

func newDrafter(state *project.State, origins *origin.Set, wish Wish) *drafter {
	return &drafter{Result: Result{Added: project.Names{}}, wish: wish, draft: state.Draft(), origins: origins}
}

// Run fails only where nothing of the wish can be done.
func Run(ctx context.Context, state *project.State, origins *origin.Set, wish Wish) (Result, error) {
	if err := errors.Join(wish.Adapt.check(state), state.CheckAgents()); err != nil {
		return Result{}, err
	}
	d := newDrafter(state, origins, wish)
	d.checkNames()
	for _, name := range wish.Remove {
		d.remove(name)
	}
	if err := d.completeRoots(ctx); err != nil {
		return Result{}, err
	}
	d.followEntries(ctx)
	d.addRoots(ctx)
	if err := d.adapt(); err != nil {
		return Result{}, err
	}
	return d.Result, ctx.Err()
}

func (d *drafter) edit(edit project.Edit) {
	edit.Change(d.draft)
	d.Edits = append(d.Edits, edit)
}

func (d *drafter) setSkill(ref skill.Ref) {
	d.edit(project.Edit{For: ref.Name, Change: func(draft *project.Draft) { draft.SetSkill(ref) }})
}

func (d *drafter) changeOptions(name skill.Name, change func(*lockfile.Options)) {
	d.edit(project.OptionsEdit(name, change))
}

func (d *drafter) fail(name skill.Name, err error) {
	if err != nil {
		d.Failures = append(d.Failures, report.About(name, err))
	}
}

func (d *drafter) checkNames() {
	manifest, lock := d.draft.Manifest, d.draft.Locked()
	removed, requirers := project.SetOf(d.wish.Remove), sync.OnceValue(lock.Requirers)
	for _, name := range slices.Concat(d.wish.Remove, d.wish.Update, d.wish.Adapt.Named()) {
		_, listed := manifest.Skills[name]
		_, locked := lock.Skills[name]
		_, hasOptions := manifest.Options[name]
		switch {
		case listed:
		case removed[name] && len(requirers()[name]) > 0:
			d.fail(name, notListed(name, requirers()[name]))
		case removed[name], !locked && !hasOptions:
			d.fail(name, project.NotInstalled(name))
		}
	}
}

func notListed(name skill.Name, requiredBy []skill.Name) error {
	return report.Failure(report.NotInstalled, "the manifest does not name it: it is here because of "+strings.Join(report.Strings(requiredBy), ", "),
		report.Run("", "why", name).Then(" shows what keeps it"), report.Run("and", "disable", name).Then(" hides it from the agents"))
}

func (d *drafter) remove(name skill.Name) {
	_, locked := d.draft.Locked().Skills[name]
	d.edit(project.Edit{For: name, Change: func(draft *project.Draft) {
		draft.RemoveSkill(name)
		if !locked {
			draft.Forget(name)
			return
		}
		// A skill that stays, as another's dependency, keeps its other options.
		draft.ChangeOptions(name, func(options *lockfile.Options) { options.RenamedFrom, options.Editable = "", false })
	}})
}

// completeRoots writes out in full each reference whose meaning depends on this
// machine, so that it means the same in CI.
func (d *drafter) completeRoots(ctx context.Context) error {
	for _, name := range d.draft.Incomplete() {
		ref, err := d.draft.ExpandListed(d.draft.Manifest.Skills[name])
		if err != nil {
			return report.About(name, err)
		}
		if ref, err = d.complete(ctx, ref); err != nil {
			d.fail(name, err)
			continue
		}
		d.setSkill(ref)
	}
	return nil
}

func (d *drafter) complete(ctx context.Context, ref skill.Ref) (skill.Ref, error) {
	ref.Source = d.spelling(ref.Source)
	history, err := d.origins.HistoryOf(ctx, ref.Source)
	if history == nil {
		return ref, err
	}
	return history.Complete(ctx, ref)
}

// spelling keeps a project to one spelling of each repository: that of its first skill from there.
func (d *drafter) spelling(source skill.Source) skill.Source {
	if source.Kind() != skill.Git {
		return source
	}
	var first skill.Name
	for name, root := range d.draft.Roots {
		if (first == "" || name < first) && root.Source.Same(source) {
			first, source = name, root.Source
		}
	}
	return source
}
