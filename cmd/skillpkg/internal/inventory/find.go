package inventory

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"skillpkg/install/query"
	"skillpkg/internal/confine"
	"skillpkg/skill"
)

// A Place is the folder of an installed skill.
type Place struct {
	Dir string
	// Tree is empty unless a lock pins the skill's files. Drift, if not nil, says
	// how the folder differs from what should be there.
	Tree  skill.Sum
	Drift error
	// kept are the files and folders in it that belong to this machine.
	kept []string
}

// A KeptError reports a file that is neither checked nor ever printed, since it
// may hold the user's keys.
type KeptError struct{ Path string }

func (e *KeptError) Error() string {
	return e.Path + " is a kept file, which belongs to this machine and not to the skill"
}

// CheckNotKept returns a [*KeptError] if a real path is that of a kept file. It
// compares files and not names, which may differ in case.
func (p Place) CheckNotKept(path string) error {
	top := confine.Real(p.Dir)
	for _, name := range p.kept {
		kept, err := os.Stat(filepath.Join(top, name))
		if err != nil {
			continue
		}
		for above := path; above != top && confine.Within(top, above); above = filepath.Dir(above) {
			if info, err := os.Stat(above); err == nil && os.SameFile(info, kept) {
				return &KeptError{path}
			}
		}
	}
	return nil
}

// An AbsentError reports a locked skill that has no folder.
type AbsentError struct {
	Name skill.Name
	// OfUser is set for a skill of the user's own lock.
	OfUser bool
}

func (e *AbsentError) Error() string {
	return fmt.Sprintf("%s is locked, but its folder is missing", e.Name)
}

// An UnagreedError reports skills that a link or a setting of the project has
// put outside it. The user's allowed-dirs can agree to them.
type UnagreedError struct{ Outside *confine.OutsideError }

func (e *UnagreedError) Error() string { return e.Outside.Error() }

// unagreed gives an error about a skill's folder the type that says so.
func unagreed(err error) error {
	if outside, ok := errors.AsType[*confine.OutsideError](err); ok {
		return &UnagreedError{outside}
	}
	return err
}

// Find returns the folder of the project's skill, or else of the user's, or
// else of one that the project's agents see.
func (inv *Inventory) Find(ctx context.Context, name skill.Name) (Place, error) {
	for _, project := range []*query.View{inv.Project, inv.User} {
		place, err := inv.findIn(ctx, project, name)
		if err != nil {
			return Place{}, err
		}
		if place.Dir != "" {
			return place, inv.checkBounds(project, place.Dir)
		}
	}
	for _, id := range inv.Selection().Agents {
		sight, err := inv.VisibleTo(id)
		if err != nil {
			return Place{}, err
		}
		for _, s := range sight.Skills {
			if s.Name == string(name) && s.Dir != "" {
				return Place{Dir: s.Dir}, nil
			}
			if s.Name == string(name) && s.Err != nil {
				return Place{}, unagreed(s.Err)
			}
		}
	}
	return Place{}, query.NotInstalled(name)
}

func (inv *Inventory) checkBounds(project *query.View, dir string) error {
	if inv.isUsers(project) {
		return nil
	}
	_, err := inv.Selection().Bounds().Resolve(dir)
	return unagreed(err)
}

// findIn returns the zero Place if the project has no such skill.
func (inv *Inventory) findIn(ctx context.Context, project *query.View, name skill.Name) (Place, error) {
	lock, err := project.Lock()
	if err != nil {
		return Place{}, err
	}
	entry, locked := lock.Skills[name]
	if !locked || entry.Collection {
		return findUnlocked(project, name)
	}
	if err := inv.Disabled(project, name); err != nil {
		return Place{}, err
	}
	copies, err := project.Copies(ctx, name)
	if err != nil {
		return Place{}, err
	}
	copies = slices.DeleteFunc(copies, func(c query.Copy) bool { return !c.IsPresent() })
	if len(copies) == 0 {
		return Place{}, &AbsentError{Name: name, OfUser: inv.isUsers(project)}
	}
	for _, c := range copies {
		if c.State == query.CopyOK {
			return Place{Dir: c.Dir, Tree: entry.InstalledTree(), kept: c.Kept}, nil
		}
	}
	return Place{Dir: copies[0].Dir, Tree: entry.InstalledTree(), Drift: project.Drift(ctx, copies[0]), kept: copies[0].Kept}, nil
}

func findUnlocked(project *query.View, name skill.Name) (Place, error) {
	dirs, err := project.Dirs()
	if err != nil {
		return Place{}, err
	}
	for _, dir := range dirs {
		folder := filepath.Join(dir, string(name))
		if info, err := os.Stat(folder); err == nil && info.IsDir() {
			return Place{Dir: folder}, nil
		}
	}
	return Place{}, nil
}
