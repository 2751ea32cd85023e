package target

import (
	"maps"
	"reflect"
	"slices"

	"skillpkg/internal/agent"
	"skillpkg/internal/atomicfs"
	"skillpkg/internal/confine"
	"skillpkg/skill"
)

// A Plan says what happens to each folder. Nothing has been written yet.
type Plan struct {
	request Request
	dirs    []*plannedDir
	placed  []*placedFile
}

// An Outcome is what a plan does to one skill in one directory.
type Outcome struct {
	Name skill.Name
	// Dir is the path of the directory.
	Dir string
	// Written is set if the skill's folder is created, replaced or brought back.
	Written bool
	// Removed is set if it leaves the directory, as a disabled skill's does too.
	Removed bool
	// ShedsKept is set if its kept files are archived, since it has another source now.
	ShedsKept bool
	// Edits are the user's, and stay in the folder.
	Edits []Edit
	// Parked is set if edits or kept files leave with a disabled skill.
	Parked *Parked
	// StillLoaded is set if the skill is disabled, and a folder that is not ours has its name.
	StillLoaded bool
	// NewlyOurs is set if an edited folder is taken over from another tool.
	NewlyOurs bool
	// Stray is set for a folder that stays because nobody claims it. The manifest
	// that it was installed for has vanished, and this one inherited others of its skills.
	Stray bool
}

// A PlacedOutcome is what a plan does to one package's [Placement].
type PlacedOutcome struct {
	Name skill.Name
	Path string
	Key  []string
	// Edited is set if the user's value stays in the place of the wanted one.
	Written, Removed, Edited bool
}

// Placed lists, by path, the placements of which there is something to say.
func (p *Plan) Placed() []PlacedOutcome {
	var outcomes []PlacedOutcome
	for _, file := range p.placed {
		for _, s := range file.spots {
			if !s.changes() && s.action != keepEdited {
				continue
			}
			for _, who := range s.holders {
				outcomes = append(outcomes, PlacedOutcome{
					Name: who.name, Path: file.Path, Key: s.key,
					Written: s.action == write, Removed: s.action == remove, Edited: s.action == keepEdited,
				})
			}
		}
	}
	return outcomes
}

// Parked is what waits beside the directory until a skill is enabled.
type Parked struct {
	Path    string
	Edits   []Edit
	HasKept bool
}

// newlyParked returns nil if nothing that the user would miss is being parked.
func (s *step) newlyParked() *Parked {
	if !s.parks() {
		return nil
	}
	parked := &Parked{Path: s.parked.path, HasKept: len(s.found.kept) > 0}
	if s.parksEdits() {
		parked.Edits = s.found.editsFrom(s.files)
	}
	if !parked.HasKept && len(parked.Edits) == 0 {
		return nil
	}
	return parked
}

// Outcomes lists, by directory and name, the folders of which there is something to say.
func (p *Plan) Outcomes() []Outcome {
	var outcomes []Outcome
	for _, d := range p.dirs {
		for _, s := range d.steps {
			outcome := Outcome{Name: s.name, Dir: d.Path, Written: s.bringsIn(), Removed: s.takesOut()}
			if s.action == keepEdited {
				outcome.Edits = s.found.editsFrom(s.files)
				outcome.NewlyOurs = !s.ours()
			}
			_, outcome.Stray = slices.BinarySearch(d.strays, s.name)
			outcome.ShedsKept = s.action == write && s.shedsKept()
			outcome.Parked = s.newlyParked()
			outcome.StillLoaded = s.want.Disabled && s.action == leave && s.live != nil && s.live.sum != ""
			stays := outcome.Stray || outcome.StillLoaded || len(outcome.Edits) > 0
			if outcome.Written || outcome.Removed || stays {
				outcomes = append(outcomes, outcome)
			}
		}
	}
	return outcomes
}

// Adopted returns the paths of the folders that become ours without being written.
func (p *Plan) Adopted() (paths []string) {
	for _, d := range p.dirs {
		for _, s := range d.steps {
			if s.found != nil && !s.ours() && (s.action == keep || s.action == keepEdited) {
				paths = append(paths, d.livePath(s.name))
			}
		}
	}
	return paths
}

// present lists the skills that the directory has afterwards, for its host.
func (d *plannedDir) present() []agent.Installed {
	var skills []agent.Installed
	for _, s := range d.steps {
		if s.isPresent() || s.want.InPlace && !s.want.Disabled {
			skills = append(skills, s.installed())
		}
	}
	return skills
}

// written lists the skills that arrive in the directory, for its host.
func (d *plannedDir) written() []agent.Installed {
	var skills []agent.Installed
	for _, s := range d.steps {
		if s.bringsIn() {
			skills = append(skills, s.installed())
		}
	}
	return skills
}

func (s *step) installed() agent.Installed {
	return agent.Installed{
		Name: s.name, Dir: s.dir.livePath(s.name), Upgraded: s.action == write && s.live.exists, New: s.isNew(),
		ShedsSettings: s.isPresent() && s.want.shedsPrivate(s.before),
	}
}

// removed lists the skills that the directory loses, for its host.
func (d *plannedDir) removed() []skill.Name {
	var names []skill.Name
	for _, s := range d.steps {
		if s.isRemoved() {
			names = append(names, s.name)
		}
	}
	return names
}

func (d *plannedDir) movesFolders() bool { return slices.ContainsFunc(d.steps, (*step).movesFolders) }

// changes reports whether a folder, a file or a key that the state records is to change.
func (d *plannedDir) changes() bool { return d.movesFolders() || len(d.pending) > 0 }

// intent returns the state that holds while the change is made.
func (d *plannedDir) intent() state {
	return d.stateOf((*step).intent, slices.Concat(d.state.Placed, d.pending))
}

// result returns the state that holds once it is made.
func (d *plannedDir) result() state { return d.stateOf((*step).result, d.placed) }

func (d *plannedDir) stateOf(recordOf func(*step) (record, bool), placed []placedRecord) state {
	next := state{Version: stateVersion, Skills: map[skill.Name]record{}, Placed: placed}
	for _, s := range d.steps {
		if recorded, ok := recordOf(s); ok {
			next.Skills[s.name] = recorded
		}
	}
	return next
}

func (d *plannedDir) hasWork() bool {
	pending, _ := d.Host.Pending(d.present())
	if pending || d.changes() {
		return true
	}
	sameFolders := maps.EqualFunc(d.state.Skills, d.result().Skills, record.equal)
	stateChanges := d.hadClaims || !sameFolders || !reflect.DeepEqual(d.state.Placed, d.placed)
	hasLeftovers := slices.ContainsFunc(d.stageDirs(), confine.Exists)
	// Bookkeeping can wait: a read-only image with the right skills is installed.
	return (stateChanges || hasLeftovers) && !atomicfs.ReadOnly(d.workDir())
}
