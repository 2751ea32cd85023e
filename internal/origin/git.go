package origin

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"skillpkg/internal/cache"
	"skillpkg/internal/discovery"
	"skillpkg/internal/git/remote"
	"skillpkg/internal/report"
	"skillpkg/internal/source"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// gitKind is a git repository. Its versions are its tags.
type gitKind struct{ manySkills }

func (gitKind) Traits() Traits { return Traits{Ranges: true} }

func (gitKind) Allows(ref skill.Ref, offer Offer) bool {
	if !ref.Range.IsZero() {
		return ref.Range.Allows(offer.Version)
	}
	return ref.GitRef == offer.Commit || ref.GitRef == offer.Ref && offer.Version.IsZero()
}

// Sibling looks in the parent's own commit.
func (gitKind) Sibling(parent lockfile.Entry, ref skill.Ref) skill.Ref {
	return skill.Ref{Name: ref.Name, Source: parent.Source, GitRef: parent.Commit}
}

func (gitKind) cached(store cache.Cache, entry lockfile.Entry) []string {
	git := source.Git{Cache: store}
	return git.Paths(entry.Source, entry.Commit)
}

func (gitKind) open(set *Set, from skill.Source) Origin {
	return &gitOrigin{git: set.git, source: from}
}

func newGit(config Config) *source.Git {
	network := config.Network
	return &source.Git{
		Cache: config.Cache, Progress: config.Progress, Fetching: config.Fetching,
		Options: remote.Options{
			Dir: config.Dir, Env: network.Environ, Offline: network.Offline, Interactive: network.Interactive,
			Timeout: network.Timeout, CAFiles: network.CAFiles, Log: config.Log, Warn: config.Warn,
		},
	}
}

// expectFolder announces the folder of an offer, if it is in git and that is known.
func expectFolder(git *source.Git, offer Offer) {
	if folder := cmp.Or(offer.Path, offer.Formerly); folder != "" && offer.Source.Kind() == skill.Git {
		// What is taken for a folder here may be a name.
		git.Expect(offer.Source, folder, "skills/"+folder)
	}
}

type gitOrigin struct {
	git    *source.Git
	source skill.Source
}

func (o *gitOrigin) Complete(ctx context.Context, ref skill.Ref) (skill.Ref, error) {
	if ref.GitPage == "" {
		return ref, nil
	}
	gitRef, folder, err := o.git.SplitPage(ctx, o.source, ref.GitPage)
	ref.GitPage, ref.GitRef, ref.Skill = "", cmp.Or(ref.GitRef, gitRef), cmp.Or(ref.Skill, folder)
	return ref, err
}

func (o *gitOrigin) Discover(ctx context.Context, ref skill.Ref, query discovery.Query) (Discovery, error) {
	offer, err := Best(ctx, o, ref)
	if _, noMatch := errors.AsType[*NoMatchError](err); noMatch && !ref.Range.IsZero() {
		return o.discoverByOwnVersions(ctx, ref, query, err)
	}
	if err != nil {
		return Discovery{}, err
	}
	return o.discoverAt(ctx, offer.Commit, ref, query)
}

func (o *gitOrigin) discoverAt(ctx context.Context, commit string, ref skill.Ref, query discovery.Query) (Discovery, error) {
	set, err := o.git.Open(ctx, o.source, commit)
	if err != nil {
		return Discovery{}, err
	}
	if query.All && !query.List && ref.Skill == "" && query.Plugin == "" {
		set.ExpectAll()
	}
	return chooseIn(ctx, set, ref, query)
}

func (o *gitOrigin) Offers(ctx context.Context, question Question) ([]Offer, error) {
	if question.Versions {
		return o.versions(ctx, question)
	}
	commit, err := o.git.Resolve(ctx, o.source, question.GitRef)
	offer := question.offer()
	offer.Commit = commit
	if commit != question.GitRef {
		offer.Ref = question.GitRef
	}
	return []Offer{offer}, withoutRef(err, offer)
}

// withoutRef gives the way on from a branch, tag or commit that the repository lacks.
func withoutRef(err error, offer Offer) error {
	missing, isMissing := errors.AsType[*source.NoSuchRefError](err)
	selector := cmp.Or(offer.Path, string(offer.Name))
	if !isMissing || missing.Ref == "" {
		return err
	}
	if selector == "" {
		fix := report.Run("see what the default branch offers with", "install", skill.Ref{Source: offer.Source}.Target())
		return report.Wrap(report.Source, err, fix.With("--list"))
	}
	fix := report.Run("if it was renamed or dropped, follow the default branch with", "install", skill.Ref{Source: offer.Source, Skill: selector}.Target())
	return report.Wrap(report.Source, err, fix.Then(", or name another with --ref"))
}

func (o *gitOrigin) Pin(ctx context.Context, offer Offer) (lockfile.Entry, error) {
	set, err := o.git.Open(ctx, o.source, offer.Commit)
	if err != nil {
		return lockfile.Entry{}, withoutRef(err, offer)
	}
	return pinIn(set, offer)
}

func (o *gitOrigin) Fetch(ctx context.Context, entry lockfile.Entry) (Fetched, error) {
	set, err := o.git.Open(ctx, o.source, entry.Commit)
	if err != nil {
		return Fetched{}, err
	}
	return fetchIn(set, entry)
}

// Pointers names the files of Git LFS that an entry's skill lacks, as far as the
// cache has its commit. It uses no network.
func (s *Set) Pointers(ctx context.Context, entry lockfile.Entry) []string {
	if s.config.Allow(entry.Source) != nil {
		return nil
	}
	fetched, err := (&gitOrigin{s.offline, entry.Source}).Fetch(ctx, entry)
	if err != nil {
		return nil
	}
	content, err := fetched.Unpack(ctx)
	if err != nil {
		return nil
	}
	notes := slices.DeleteFunc(content.Notes, func(note string) bool { return !strings.Contains(note, source.IsLFSPointer) })
	for _, file := range content.Tree.Files() {
		// An earlier release has locked the pointer itself.
		if file.IsLFSPointer() {
			notes = append(notes, strconv.Quote(file.Path)+" "+source.IsLFSPointer)
		}
	}
	return notes
}
