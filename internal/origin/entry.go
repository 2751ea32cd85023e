package origin

import (
	"context"

	"skillpkg/lockfile"
	"skillpkg/skill"
)

// InFlight lets an ordinary project's manifests, layers and signatures travel
// in one wave, and bounds the memory of a larger one.
const InFlight = 42

// TraitsOf returns the traits of a source's kind.
func TraitsOf(source skill.Source) Traits { return KindOf(source).Traits() }

// NamespaceOf returns what the user agrees to when a dependency leads to source.
func NamespaceOf(source skill.Source) skill.Namespace { return KindOf(source).Namespace(source) }

// Fetch gets what an entry of a lock pins. Nothing of it has been checked.
func (s *Set) Fetch(ctx context.Context, entry lockfile.Entry) (Fetched, error) {
	from, err := s.For(ctx, entry.Source)
	if err != nil {
		return Fetched{}, err
	}
	return from.Fetch(ctx, entry.Upstream())
}

// Read fetches and unpacks what an entry pins. Nothing of it has been checked.
func (s *Set) Read(ctx context.Context, entry lockfile.Entry) (Content, error) {
	fetched, err := s.Fetch(ctx, entry)
	if err != nil {
		return Content{}, err
	}
	return fetched.Unpack(ctx)
}
