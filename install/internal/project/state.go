package project

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"skillpkg/internal/confine"
	"skillpkg/internal/licence"
	"skillpkg/internal/parallel"
	"skillpkg/internal/report"
	"skillpkg/internal/trust"
	"skillpkg/lockfile"
	"skillpkg/skill"
	"skillpkg/verify/scan"
)

// A State is a project as it was read at one moment, or as edits would leave it.
// Nothing in it may be changed, so it is safe for concurrent use.
type State struct {
	Place
	// User is the user's own manifest, and Local this person's choices in the project.
	Manifest, User *lockfile.Manifest
	Local          *lockfile.Local
	Policy         trust.Policy
	// Roots are the manifest's references in full.
	Roots map[skill.Name]skill.Ref
	// Stored is the state as it was read, before any edit.
	Stored *State

	manifestFile, localFile editedFile
	// The lock is read with the manifest, and parsed only if it is wanted.
	lockData []byte
	lock     func() storedLock
	// agreedDirs and namedSources are the folders outside the project that this user has named for it.
	agreedDirs   []string
	namedSources Set[string]
	// requirers remembers [lockfile.Lock.Requirers] for each lock whose sources are checked.
	requirers *parallel.Memo[*lockfile.Lock, map[skill.Name][]skill.Name]
}

// A Set holds each of its members once.
type Set[T comparable] map[T]bool

// Names is a set of skills.
type Names = Set[skill.Name]

// SetOf returns the members of a list.
func SetOf[T comparable](list []T) Set[T] {
	set := make(Set[T], len(list))
	for _, member := range list {
		set[member] = true
	}
	return set
}

// ErrNoManifest reports that a project is needed where there is none.
var ErrNoManifest = report.Failure(report.NoProject, "there is no "+lockfile.ManifestName+" here or in a folder above",
	report.Run("add a skill with", "install", "REF"),
	report.Fix{Why: "or work on your own skills with", Flags: []string{"-g"}, Else: "or work on your own skills with -g"})

// NotInstalled reports a name that the project does not have.
func NotInstalled(name skill.Name) error {
	fix := report.Run[string]("", "list").Then(" shows the skills that there are")
	return report.About(name, report.Failure(report.NotInstalled, "it is not a skill of this project", fix))
}

// Read returns the project as it is now.
func (p Place) Read() (*State, error) {
	s := &State{Place: p, agreedDirs: slices.Concat(p.record().Targets, p.restoredDirs), namedSources: SetOf(p.knownSources())}
	s.Stored, s.requirers = s, &parallel.Memo[*lockfile.Lock, map[skill.Name][]skill.Name]{}
	if err := s.readUser(); err != nil {
		return nil, err
	}
	if err := s.readProject(); err != nil {
		return nil, err
	}
	var lockErr, err error
	s.lockData, lockErr = p.read(lockfile.LockName)
	s.lock = sync.OnceValue(func() storedLock { return parseLock(p.expanded(s.lockData), lockErr, s.Manifest) })
	s.Roots = s.expandRoots()
	s.Policy.IsOwn = p.ownSkills()
	s.Policy.Organisation, err = readPolicy(p)
	return s, err
}

// Exists reports whether the project has a manifest.
func (s *State) Exists() bool { return s.manifestFile.old != nil }

// read returns one of the project's own files, or nil if there is none.
func (p Place) read(name string) ([]byte, error) {
	return p.readFile(p.Path(name), lockfile.MaxBytes)
}

func (s *State) readUser() error {
	own := Place{Env: s.Env, Dir: s.Env.ConfigDir, restored: s.restored}
	path := own.ManifestPath()
	data, err := own.read(lockfile.ManifestName)
	if err != nil {
		return err
	}
	if s.User, err = lockfile.ParseUserManifest(own.expanded(data)); err != nil {
		return located(err, path)
	}
	if !s.IsGlobal() {
		s.Policy.User = trust.Layer{Policy: s.User.Policy, File: path, Dir: s.Env.ConfigDir}
	}
	return checkIDs(path, data, s.User.Policy)
}

func (s *State) readProject() (err error) {
	if s.manifestFile.old, err = s.read(lockfile.ManifestName); err != nil {
		return err
	}
	parse := lockfile.ParseManifest
	if s.IsGlobal() {
		parse = lockfile.ParseUserManifest
	}
	if s.Manifest, err = parse(s.expanded(s.manifestFile.old)); err != nil {
		return err
	}
	s.Policy.Project = trust.Layer{Policy: s.Manifest.Policy, File: s.Shown(s.ManifestPath()), Dir: s.Dir}
	if err := checkIDs(lockfile.ManifestName, s.manifestFile.old, s.Manifest.Policy); err != nil {
		return err
	}
	if s.localFile.old, err = s.read(lockfile.LocalName); err != nil {
		return err
	}
	s.Local, err = lockfile.ParseLocal(s.localFile.old)
	return err
}

// policyVariable names the organisation's policy, beside [Search.Policy].
const policyVariable = "SKILLPKG_POLICY"

// readPolicy reads the organisation's policy. Where the environment names one,
// an option cannot put another in its place, since that could loosen it.
func readPolicy(p Place) (trust.Layer, error) {
	fromEnvironment := confine.From(p.WorkDir, p.Env.Get(policyVariable))
	fromOption := confine.From(p.WorkDir, p.policyFile)
	path := cmp.Or(fromEnvironment, fromOption)
	if path == "" {
		return trust.Layer{}, nil
	}
	if fromOption != "" && confine.Real(fromOption) != confine.Real(path) {
		return trust.Layer{}, fmt.Errorf("%s names the policy %s, which %s cannot replace", policyVariable, path, fromOption)
	}
	data, err := confine.ReadExisting(path, lockfile.MaxBytes)
	if err != nil {
		return trust.Layer{}, fmt.Errorf("the policy cannot be read: %w", err)
	}
	policy, err := lockfile.ParsePolicy(path, data)
	if err != nil {
		return trust.Layer{}, err
	}
	return trust.Layer{Policy: policy, File: path, Dir: filepath.Dir(path)}, checkIDs(path, data, policy)
}

// checkIDs finds a misspelt scan rule or licence, which would otherwise demand
// nothing or allow nothing, in silence.
func checkIDs(file string, data []byte, policy lockfile.Policy) error {
	if len(policy.BlockingRules)+len(policy.AllowedLicenses) == 0 {
		return nil
	}
	checkRule := func(id string) error {
		if !scan.IsRule(id) {
			return fmt.Errorf("the scan has no rule %q", id)
		}
		return nil
	}
	return lockfile.IDChecks{Rule: checkRule, License: licence.CheckID}.Check(file, data)
}

// located makes a parse error name a file that is not in the project.
func located(err error, path string) error {
	if failure, ok := errors.AsType[*lockfile.ParseError](err); ok {
		failure.File = path
	}
	return err
}
