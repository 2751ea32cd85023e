// Package origin knows where skills come from. Each kind of source has a file
// here, with a [Kind] for its rules and an [Origin] for its requests, and the
// rest of an install never asks which kind it deals with.
//
// Nothing that an origin returns is trusted yet: the caller judges signatures,
// and compares the files with what it asked for.
package origin

import (
	"context"

	"skillpkg/internal/cache"
	"skillpkg/internal/discovery"
	"skillpkg/internal/needs"
	"skillpkg/lockfile"
	"skillpkg/registry"
	"skillpkg/skill"
)

// An Origin answers for one source during one call. It is safe for concurrent
// use, and gives the same answer when it is asked twice.
//
// Every name that it takes or gives is upstream's own, whatever the skill is
// installed as. What only some kinds can tell is in [History], [Signed], [Recalling]
// and [Tagging].
type Origin interface {
	// Discover turns a reference into one for each skill that it means.
	Discover(ctx context.Context, ref skill.Ref, query discovery.Query) (Discovery, error)
	// Offers lists what the source has, newest first, yanked versions included.
	Offers(ctx context.Context, question Question) ([]Offer, error)
	// Pin fetches what an offer requires, and the digest or tree hash that pins it.
	Pin(ctx context.Context, offer Offer) (lockfile.Entry, error)
	// Fetch gets exactly what an entry pins.
	Fetch(ctx context.Context, entry lockfile.Entry) (Fetched, error)
}

// A Kind holds the rules of one kind of source that need no request.
type Kind interface {
	Traits() Traits
	// Allows reports whether an offer of the reference's source is one that it means.
	Allows(ref skill.Ref, offer Offer) bool
	// Sibling expands a bare name beside the skill that requires it.
	Sibling(parent lockfile.Entry, ref skill.Ref) skill.Ref
	// Namespace returns what the user agrees to when a dependency leads to source.
	Namespace(source skill.Source) skill.Namespace
	// Rebased passes the source's path on this machine, if it has one, through move.
	Rebased(source skill.Source, move func(path string) string) skill.Source

	open(set *Set, source skill.Source) Origin
	// cached lists what an entry needs in the cache, beside its tree.
	cached(store cache.Cache, entry lockfile.Entry) []string
}

// Traits are what the phases of an install need to know of a kind.
type Traits struct {
	// Artifacts is set where a source holds the releases of one skill, each with
	// a digest and signatures beside it. Otherwise a source holds many skills,
	// whose signature, if any, is among their files.
	Artifacts bool
	// Ranges is set where a range can choose among versions.
	Ranges bool
	// InPlace is set for files on this machine, which can change under their lock.
	InPlace bool
	// Private is set for a source that no other machine has.
	Private bool
}

// A Fetched is a release whose bytes are at hand. Unpacking is a step of its
// own, so that an artifact's signature can be checked first.
type Fetched struct {
	// Description is what the source says of it, apart from its files.
	Description string
	// Exceptions are the scan rules that the publisher let this artifact pass.
	Exceptions []string
	// Provenance is where an artifact says that it was packed from.
	Provenance registry.Provenance
	Unpack     func(ctx context.Context) (Content, error)
}

// Content is what a release holds.
type Content struct {
	// Tree is nil for a collection.
	Tree *skill.Tree
	// Layers are the blobs that the tree was read from, for the lock's hints.
	Layers []string
	// Notes say what the skill lacks here, such as a link that was left out.
	Notes []string
	// Around is what the skill lies in, or nil where it came by itself.
	Around needs.Source
	// Published, if set, reads the files exactly as the source has them, which
	// is what a signature among them covers.
	Published func(ctx context.Context) ([]skill.File, error)
	// Licences, if set, reads the licence files of the repository around the skill.
	Licences func(ctx context.Context) ([]skill.File, error)
}

// manySkills holds the rules shared by the kinds whose source holds many skills.
type manySkills struct{}

func (manySkills) Namespace(source skill.Source) skill.Namespace { return skill.Namespace(source) }

func (manySkills) Rebased(source skill.Source, _ func(string) string) skill.Source { return source }

func (manySkills) cached(cache.Cache, lockfile.Entry) []string { return nil }
