// Package query answers questions about a project: what is installed, what has become
// of it upstream, and what a source offers. It writes only to the cache.
//
// It serves the skillpkg command and package publish. Its names may change in any release.
package query

import (
	"errors"
	"sync"

	"skillpkg/install/internal/check"
	"skillpkg/install/internal/decide"
	"skillpkg/install/internal/project"
	"skillpkg/install/internal/resolve"
	"skillpkg/lockfile"
	"skillpkg/registry"
	"skillpkg/skill"
	"skillpkg/verify"
)

// A View is a project as it was at one moment, with a store of trees. It is safe
// for concurrent use, and must be closed.
type View struct {
	*project.State
	store     *check.Store
	catalogue *resolve.Catalogue
	// dirs and items are those of the stored lock, and are made on first use.
	dirs  func() (*decide.Directories, error)
	items func() map[skill.Name]check.Item
}

// New is for package install, whose Project.View is the way to a view.
func New(state *project.State, world check.World) *View {
	store := check.Open(state, world, check.Consent{}, project.KeepChange{})
	v := &View{State: state, store: store, catalogue: resolve.NewCatalogue(store.Origins, store.Verifier, world.Progress)}
	v.dirs = sync.OnceValues(func() (*decide.Directories, error) { return decide.Open(state, store, state.Locked()) })
	v.items = sync.OnceValue(func() map[skill.Name]check.Item {
		byName := map[skill.Name]check.Item{}
		for _, item := range check.Items(state, state.Locked()) {
			byName[item.Name] = item
		}
		return byName
	})
	return v
}

// Close ends the processes that the view has started, and lets the cache be cleaned.
func (v *View) Close() { v.store.Close() }

// Registry returns the client, set up with the user's credentials and mirrors.
func (v *View) Registry() *registry.Client { return v.store.Registry }

// Sigstore returns the Sigstore instance that the options and environment name.
func (v *View) Sigstore() *verify.Sigstore { return v.store.Verifier.Sigstore }

// ErrNoLock reports that a lock is needed where there is none.
var ErrNoLock = project.ErrNoLock

// NotInstalled reports a name that the project does not have.
func NotInstalled(name skill.Name) error { return project.NotInstalled(name) }

// ProjectLock is the lock of a project that must have a manifest.
func (v *View) ProjectLock() (*lockfile.Lock, error) {
	if !v.Exists() {
		return nil, project.ErrNoManifest
	}
	return v.Lock()
}

// Entry returns what the lock has under a name.
func (v *View) Entry(name skill.Name) (lockfile.Entry, error) {
	lock, err := v.ProjectLock()
	if err != nil {
		return lockfile.Entry{}, err
	}
	entry, locked := lock.Skills[name]
	if !locked {
		return entry, NotInstalled(name)
	}
	return entry, nil
}

// Options returns those that hold for a locked skill.
func (v *View) Options(name skill.Name) lockfile.Options { return v.items()[name].Options }

// current returns the lock's items if the manifest leads to it. The sources of any
// other lock have had no consent, and must not be contacted.
func (v *View) current() ([]check.Item, error) {
	if !v.Exists() {
		return nil, project.ErrNoManifest
	}
	if err := errors.Join(v.CheckAgents(), resolve.Fits(v.State)); err != nil {
		return nil, err
	}
	return check.Items(v.State, v.Locked()), nil
}
