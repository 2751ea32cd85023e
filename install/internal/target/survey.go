package target

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"skillpkg/internal/confine"
	"skillpkg/internal/parallel"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

// A Survey is what the directories hold, beside what is wanted there.
type Survey struct {
	request Request
	// dirs are sorted by path, which is the order in which they are locked.
	dirs []*plannedDir
}

// A plannedDir is a directory, and what is to happen in it.
type plannedDir struct {
	*directory
	// owner is how the state names the request's manifest.
	owner string
	steps []*step
	// strays are the folders of a vanished manifest that this one did not inherit.
	strays []skill.Name
	// placed are the records of files and keys once the change is made. Pending are
	// added to the old ones while it is, and only if one of them changes.
	placed, pending []placedRecord
}

// Look reads every folder that the request or a directory's state names. It
// writes nothing.
func Look(ctx context.Context, request Request) (*Survey, error) {
	survey := &Survey{request: request}
	for _, dir := range request.Dirs {
		opened, err := openDirectory(ctx, dir, request.Environ, request.Bounds)
		if err != nil {
			return nil, err
		}
		planned := &plannedDir{directory: opened, owner: opened.ownerName(request.Manifest), placed: opened.state.Placed}
		planned.listSteps(&request)
		survey.dirs = append(survey.dirs, planned)
	}
	slices.SortFunc(survey.dirs, func(a, b *plannedDir) int { return strings.Compare(a.Path, b.Path) })
	if err := survey.eachStep(ctx, survey.look); err != nil {
		return nil, err
	}
	return survey, nil
}

// eachStep works on the steps side by side, and joins their errors.
func (v *Survey) eachStep(ctx context.Context, do func(*step) error) error {
	var steps []*step
	for _, d := range v.dirs {
		steps = append(steps, d.steps...)
	}
	errs := parallel.Each(steps, runtime.GOMAXPROCS(0), func(s *step) error {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return report.About(s.name, do(s))
	})
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return errors.Join(errs...)
}

// A standing is how a recorded owner relates to the manifest of a request.
type standing int

const (
	sameManifest standing = iota
	otherManifest
	// vanishedManifest was deleted or has moved, perhaps to become this one.
	vanishedManifest
)

func (d *plannedDir) standingOf(owner string) standing {
	path := confine.From(d.Path, owner)
	if owner == d.owner || d.ownerName(path) == d.owner {
		return sameManifest
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return vanishedManifest
	}
	return otherManifest
}

// listSteps makes a step for each name, and finds out whose its folder is.
func (d *plannedDir) listSteps(request *Request) {
	names := slices.Collect(maps.Keys(d.Wants))
	names = slices.AppendSeq(names, maps.Keys(request.Previous))
	names = slices.AppendSeq(names, maps.Keys(d.state.Skills))
	slices.Sort(names)
	standings := map[string]standing{}
	inheritedFrom := map[string]bool{}
	for _, name := range slices.Compact(names) {
		s := &step{dir: d, name: name, want: d.Wants[name], previous: request.Previous[name]}
		d.steps = append(d.steps, s)
		recorded, isRecorded := d.state.Skills[name]
		if !isRecorded {
			continue
		}
		// A plugin that is left as it is keeps its skills, whether or not its files are at hand.
		if s.want.Tree == "" && d.Wants[recorded.Plugin].Skipped {
			s.want.Skipped = true
		}
		if _, judged := standings[recorded.Owner]; !judged {
			standings[recorded.Owner] = d.standingOf(recorded.Owner)
		}
		switch standing := standings[recorded.Owner]; {
		case standing == sameManifest:
			s.before = recorded
		case standing == vanishedManifest && s.inherits(recorded):
			s.before = recorded
			inheritedFrom[recorded.Owner] = true
		default:
			s.foreignOwner = confine.From(d.Path, recorded.Owner)
		}
	}
	for _, s := range d.steps {
		if s.foreignOwner != "" && inheritedFrom[d.state.Skills[s.name].Owner] && confine.Exists(d.livePath(s.name)) {
			d.strays = append(d.strays, s.name)
		}
	}
}

// inherits reports whether a vanished manifest's folder passes to this one,
// which it does if this one wants the skill or had it.
func (s *step) inherits(recorded record) bool {
	if s.dir.Dropped {
		return recorded.filesOf(s.previous) != nil
	}
	return s.want.Tree != "" || s.previous != ""
}

func (v *Survey) look(s *step) error {
	mayBeOurs := s.previous != "" && s.foreignOwner == "" && !s.dir.Dropped
	concernsUs := s.want.Tree != "" || s.ours() || mayBeOurs
	if !concernsUs || s.want.Skipped || s.want.InPlace {
		return nil
	}
	if len(s.keepPatterns()) > 0 {
		// Without its kept files a tree has another hash, which takes its list.
		s.wanted = v.listOf(s.want.Tree, s.before)
		s.previousFiles = v.listOf(s.previous, s.before)
	}
	if err := s.read(); err != nil {
		return err
	}
	// Only the trees say which files are shipped and which the skill ignores, where no record does.
	isUnknown := !s.ours() && s.action != keep && s.found.exists
	mayHideShipped := s.want.Disabled && len(s.found.leftOut) > 0
	if !isUnknown && !mayHideShipped {
		return nil
	}
	s.previousFiles = v.listOf(s.previous, s.before)
	if s.want.Disabled {
		// The tree of any other is fetched, and its folder judged by that later.
		s.wanted = v.listOf(s.want.Tree, s.before)
	}
	return s.read()
}

// listOf returns a tree's files if the record or the trees have them.
func (v *Survey) listOf(tree skill.Sum, recorded record) []stamped {
	if tree == "" {
		return nil
	}
	if files := recorded.filesOf(tree); files != nil {
		return unstamped(entriesOf(files))
	}
	entries, _ := v.request.Trees.Entries(tree)
	return unstamped(entries)
}

// Needs returns the trees that [Request.Trees] must have for deciding and applying.
func (v *Survey) Needs() map[skill.Name]skill.Sum {
	needs := map[skill.Name]skill.Sum{}
	for _, d := range v.dirs {
		for _, s := range d.steps {
			if v.needsTree(s) {
				needs[s.name] = s.want.Tree
			}
		}
	}
	return needs
}

func (v *Survey) needsTree(s *step) bool {
	if s.want.Tree == "" || s.found == nil {
		return false
	}
	lacksList := len(s.keepPatterns()) > 0 && s.wanted == nil
	if s.want.Disabled {
		// A folder that is as it was written can be parked with the source out of reach.
		return s.action == refuse && lacksList || s.blocksEviction()
	}
	mayBeForced := (s.action == keepEdited || s.found.gitErr != nil) && v.request.forces(s.name)
	lacksKept := len(s.found.lacksKept(s.wanted)) > 0
	isAnothers := s.shedsKept() || s.want.changesHands(s.before)
	mayBeWritten := s.action == write || s.action == refuse || mayBeForced || isAnothers
	return mayBeWritten || lacksList || lacksKept
}
