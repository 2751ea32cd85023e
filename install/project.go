// Package install makes a project's skills directories match its manifest.
//
// [Project.Plan] resolves the manifest into a lock, and fetches, verifies,
// validates and scans every skill; it writes only to the cache. [Plan.Apply]
// then changes the directories, the manifest and the lock in one transaction,
// and uses no network. [Project.Sync] does both.
//
// This package holds the API and the order of the phases. Each phase is a package below it.
package install

import (
	"context"
	"errors"
	"net/http"
	"os"
	"time"

	"skillpkg/install/internal/check"
	"skillpkg/install/internal/draft"
	"skillpkg/install/internal/project"
	"skillpkg/install/internal/target"
	"skillpkg/install/query"
	"skillpkg/registry"
	"skillpkg/skill"
)

// Options say where a project is and how to reach the world. The zero value is
// the project around the working directory, with the user's own settings.
type Options struct {
	// Dir is where the search for the manifest starts, and where relative
	// paths in a [Request] start.
	Dir string
	// Here takes Dir itself for the project, without searching upwards.
	Here bool
	// Global opens the user's own manifest instead.
	Global bool
	// Environ is the environment, as "KEY=value". Nil means the process's.
	Environ []string
	// Policy is the file of an organisation's policy, as SKILLPKG_POLICY names one.
	Policy string

	// Registry overrides the default registry, by namespace or by name.
	Registry string
	Offline  bool
	// PlainHTTP and CAFile apply to every registry.
	PlainHTTP bool
	CAFile    string
	// Timeout is how long a connection may be silent. Zero means 30 seconds.
	Timeout time.Duration
	// Transport, if set, carries the requests to registries and sites.
	Transport http.RoundTripper
	// Credentials, if set, is asked for a host's credential before Docker's are.
	Credentials func(host string) (registry.Credential, error)
	// BypassMirror reads from upstream whatever the user mirrors in this
	// namespace, so that the mirror can be filled.
	BypassMirror skill.Namespace
	// TrustedRoot and SigningConfig are the files of a private Sigstore.
	TrustedRoot, SigningConfig string

	// Interactive lets git and ssh ask for passwords on the terminal.
	Interactive bool

	// Warn receives what the user should hear at once, such as a wait for a
	// lock, and Log a line per request. Progress counts the skills of a stage.
	// Each may be nil, and is called from many goroutines.
	Warn, Log func(message string)
	Progress  func(stage string, done, total int)
}

// A Project is a manifest, its lock and its skills directories. It holds only where
// they are: each call reads them afresh, and takes its own locks. So it is safe for
// concurrent use, and several processes may work on one project.
type Project struct {
	place project.Place
	world check.World
}

// Open finds a project's manifest. Where there is none, the project is an empty
// one in Options.Dir. Nothing is written.
func Open(o Options) (*Project, error) {
	if o.Warn == nil {
		o.Warn = func(string) {}
	}
	if o.Log == nil {
		o.Log = func(string) {}
	}
	if o.Progress == nil {
		o.Progress = func(string, int, int) {}
	}
	if o.Environ == nil {
		o.Environ = os.Environ()
	}
	place, err := project.Find(project.Search{From: o.Dir, Here: o.Here, Global: o.Global, Environ: o.Environ, Policy: o.Policy, Registry: o.Registry})
	if err != nil {
		return nil, err
	}
	return &Project{place: place, world: check.World{
		Registry:     registry.Options{Offline: o.Offline, Timeout: o.Timeout, Transport: o.Transport, Credentials: o.Credentials, Warn: o.Warn, Log: o.Log},
		Host:         registry.Host{PlainHTTP: o.PlainHTTP, CAFile: o.CAFile},
		BypassMirror: o.BypassMirror, TrustedRoot: o.TrustedRoot, SigningConfig: o.SigningConfig,
		Interactive: o.Interactive, Progress: o.Progress,
	}}, nil
}

// Close ends the use of a project. Each call has released what it took by the time that it returns.
func (p *Project) Close() {}

func (p *Project) warn(message string) { p.world.Registry.Warn(message) }

// View reads the project, for questions about it.
func (p *Project) View() (*query.View, error) { return p.view(draft.Settings{}) }

// ViewAfter is [Project.View] with a request's agents, directories and consents, which are written nowhere.
func (p *Project) ViewAfter(request Request) (*query.View, error) { return p.view(request.settings()) }

func (p *Project) view(settings draft.Settings) (*query.View, error) {
	state, err := p.read(settings)
	if err != nil {
		return nil, err
	}
	return query.New(state, p.world), nil
}

func (p *Project) read(settings draft.Settings) (*project.State, error) {
	state, err := p.place.Read()
	if err != nil {
		return nil, err
	}
	return settings.Apply(state)
}

// CleanCache empties the user's cache, or with prune set keeps what the locks
// of the projects installed on this machine need. It waits for running
// installs and open views, and returns the bytes freed.
func (p *Project) CleanCache(ctx context.Context, prune bool) (int64, error) {
	return check.CleanCache(ctx, p.place, prune, p.warn)
}

// ErrChanged reports that another process changed the project between
// [Project.Plan] and [Plan.Apply]. Nothing was written.
var ErrChanged = target.ErrChanged

// maxReplans is reached only while other projects keep changing a shared target.
const maxReplans = 50

// change holds the project, and repeats a change for as long as it meets [ErrChanged].
func (p *Project) change(ctx context.Context, attempt func() error) error {
	release, err := p.place.Hold(ctx, p.warn)
	if err != nil {
		return err
	}
	defer release()
	for range maxReplans {
		if err = attempt(); !errors.Is(err, ErrChanged) {
			break
		}
	}
	return err
}
