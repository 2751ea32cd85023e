package draft

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"skillpkg/install/internal/conflict"
	"skillpkg/install/internal/project"
	"skillpkg/internal/confine"
	"skillpkg/internal/origin"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// An Adaptation changes how a project adapts its skills.
type Adaptation struct {
	// As is the name to install the one added skill under.
	As skill.Name
	// Replace moves each added skill that the project has to the new source, with its
	// options and its patch, and without the old source's consents and exceptions.
	Replace bool
	// For gives the added skills to these agents only. "*" undoes that.
	For []string
	// ForEach does the same for single skills, where they are new to the manifest. It adds no agent to the project.
	ForEach map[skill.Name][]string
	// Editable installs the added folders as they are at each install, and pins
	// no content. A folder that is added again without it is pinned.
	Editable bool

	// Patch records these skills' local edits as their patches. PatchFrom, for one
	// skill, is a folder with the wanted files or a patch file, as typed.
	Patch     []skill.Name
	PatchFrom string
	// Quote makes Patch put quotes around the values of the front matter that
	// stricter agents cannot read without, in place of recording local edits.
	Quote bool
	// DropPatch forgets these skills' patches.
	DropPatch []skill.Name

	// Keep adds patterns, in .gitignore syntax, for a skill's files that belong to
	// this machine, and DropKeep takes patterns away.
	Keep, DropKeep map[skill.Name][]string

	// Disable takes skills out of the directories and leaves them locked.
	Disable, Enable []skill.Name
	// Local writes Disable, Enable and the request's agents to this person's own file,
	// and not to the manifest.
	Local bool
}

// everyAgent in [Adaptation.For] gives a skill to all the project's agents.
const everyAgent = "*"

// Named returns the installed skills that the request is about.
func (a Adaptation) Named() []skill.Name {
	return slices.Concat(a.Patch, a.DropPatch, a.Keeping(), a.Disable, a.Enable)
}

// Keeping returns the skills whose keep patterns change.
func (a Adaptation) Keeping() []skill.Name {
	return slices.Concat(slices.Sorted(maps.Keys(a.Keep)), slices.Sorted(maps.Keys(a.DropKeep)))
}

// KeepChange returns how they change.
func (a Adaptation) KeepChange() project.KeepChange {
	return project.KeepChange{Add: a.Keep, Drop: a.DropKeep}
}

func (a Adaptation) check(state *project.State) error {
	switch {
	case a.PatchFrom != "" && len(a.Patch) != 1:
		return errors.New("a patch is taken from a folder for one skill at a time")
	case a.Local && state.IsGlobal():
		return errors.New("your own manifest is yours alone already, and has no local file")
	}
	return nil
}

// adapt carries the wish's adaptations into the draft.
func (d *drafter) adapt() error {
	wish := d.wish.Adapt
	for _, name := range wish.DropPatch {
		d.changeOptions(name, func(options *lockfile.Options) { options.Patch = "" })
	}
	d.setEnabled(wish.Disable, false)
	d.setEnabled(wish.Enable, true)
	for _, name := range wish.Keeping() {
		d.changeKeep(name)
	}
	for _, name := range slices.Sorted(maps.Keys(d.Added)) {
		d.fail(name, d.setEditable(name))
		_, wasListed := d.draft.Stored.Manifest.Skills[name]
		if only := wish.ForEach[name]; only != nil && !wasListed {
			d.changeOptions(name, func(options *lockfile.Options) { options.Agents = only })
		}
	}
	if wish.PatchFrom != "" {
		d.fail(wish.Patch[0], d.resume(wish.Patch[0]))
	}
	return d.setAgents()
}

// setEnabled writes the key only where it differs from what would hold without it.
func (d *drafter) setEnabled(names []skill.Name, enabled bool) {
	change, seen := (*project.Draft).ChangeOptions, d.draft.Shared()
	if d.wish.Adapt.Local {
		change, seen = (*project.Draft).ChangeLocalOptions, d.draft.State
	}
	set := func(name skill.Name, choice *bool) {
		d.edit(project.Edit{For: name, Change: func(draft *project.Draft) {
			change(draft, name, func(options *lockfile.Options) { options.Enabled = choice })
		}})
	}
	optionsOf := seen.Choices(d.draft.Locked())
	for _, name := range names {
		set(name, nil)
		if optionsOf(name).Disabled() == enabled {
			set(name, &enabled)
		}
	}
}

func (d *drafter) changeKeep(name skill.Name) {
	change, listed := d.wish.Adapt.KeepChange(), d.draft.Manifest.Options[name].Keep
	for _, pattern := range change.Drop[name] {
		if !slices.Contains(listed, pattern) {
			d.fail(name, fmt.Errorf("%q is none of its keep patterns, which are %q", pattern, listed))
		}
	}
	d.changeOptions(name, func(options *lockfile.Options) { options.Keep = change.Of(name, options.Keep) })
}

// setAgents limits the added skills to some agents, which the project then serves for their sake.
func (d *drafter) setAgents() error {
	typed := d.wish.Adapt.For
	if len(typed) == 0 {
		return nil
	}
	if slices.Contains(typed, everyAgent) {
		typed = nil
	}
	only, err := project.AgentIDs(typed)
	for _, name := range slices.Sorted(maps.Keys(d.Added)) {
		d.changeOptions(name, func(options *lockfile.Options) { options.Agents = only })
		d.edit(project.Edit{For: name, Change: func(draft *project.Draft) { draft.AddAgents(only) }})
	}
	return err
}

func (d *drafter) setEditable(name skill.Name) error {
	editable := d.wish.Adapt.Editable
	source, options := d.draft.Roots[name].Source, d.draft.Manifest.Options[name]
	// Naming a skill again to choose its agents says nothing about pinning it.
	pinsAgain := len(d.wish.Adapt.For) == 0 && slices.ContainsFunc(d.wish.Add, isOnDisk)
	switch {
	case options.Editable == editable, !editable && !pinsAgain:
		return nil
	case editable && !d.isFolder(source):
		return fmt.Errorf("only a folder can be editable, and %s is none", source)
	case editable && options.Patch != "":
		return report.Failure(report.Patch, "it has the patch "+lockfile.PatchPath(name)+", and an editable skill takes none",
			report.Run("carry its changes into the skill's own folder, and give it up with", "patch", name).With("--drop"))
	}
	d.changeOptions(name, func(options *lockfile.Options) { options.Editable = editable })
	return nil
}

func isOnDisk(ref skill.Ref) bool { return origin.TraitsOf(ref.Source).InPlace }

func (d *drafter) isFolder(source skill.Source) bool {
	return origin.TraitsOf(source).InPlace && confine.IsDir(d.draft.Path(source.Location()))
}

// resume puts into the draft the update that a conflict stopped, if a skill's
// patch is taken from that conflict's copy.
func (d *drafter) resume(name skill.Name) error {
	pending, err := conflict.Read(d.draft.Place, d.draft.TypedPath(d.wish.Adapt.PatchFrom))
	if pending == nil {
		return err
	}
	locked := d.draft.Locked().Skills
	isUnchanged := func(member skill.Name) bool { return locked[member].SameContent(pending.Before[member]) }
	if !isUnchanged(name) {
		// Once its update is done, the copy has nothing left to resume. An artifact's
		// tree is known only after its check, which the record does not wait for.
		next := pending.After[name]
		next.Tree = cmp.Or(next.Tree, locked[name].Tree)
		if locked[name].SamePin(next) {
			return nil
		}
		return conflict.ErrOutdated
	}
	maps.DeleteFunc(pending.After, func(member skill.Name, _ lockfile.Entry) bool { return !isUnchanged(member) })
	for _, member := range slices.Sorted(maps.Keys(pending.After)) {
		text, listed := pending.Refs[member]
		// What was stopped may be the removal of a skill that stood in for another's dependency.
		if !listed && d.lists(member) && !d.draft.Roots[member].Source.Same(pending.After[member].Source) {
			d.remove(member)
		}
		if !listed || text == d.draft.Roots[member].Target() {
			continue
		}
		ref, err := skill.ParseRefFor(member, text)
		if err != nil {
			return err
		}
		d.setSkill(ref)
	}
	d.Finishing = pending
	return nil
}
