package origin

import (
	"context"
	"time"

	"skillpkg/internal/discovery"
	"skillpkg/internal/source"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A History is an origin that keeps the earlier states of its skills.
type History interface {
	// Complete spells out which part of a pasted address is the branch. It contacts
	// nobody if the reference is complete.
	Complete(ctx context.Context, ref skill.Ref) (skill.Ref, error)
	// Date returns when the source says that an entry was made.
	Date(ctx context.Context, entry lockfile.Entry) (time.Time, error)
	// Before returns what a moving offer, such as a branch, was at an earlier time.
	Before(ctx context.Context, offer Offer, when time.Time) ([]Offer, error)
	// Subjects returns the first lines of the commits that changed a skill between two entries.
	Subjects(ctx context.Context, old, next lockfile.Entry, limit int) ([]string, error)
	// FindState returns the newest commit at which the skill that a reference
	// selects is as match wants it, or "" if there is none.
	FindState(ctx context.Context, ref skill.Ref, match func(source.State) (bool, error)) (string, error)
	// Gained returns the skills that the source offers at a reference, and did not
	// offer at the earlier commits.
	Gained(ctx context.Context, ref skill.Ref, commits []string) ([]discovery.Offer, error)
	// NewerRelease returns the newest version that is tagged after an entry that
	// a tag or a commit pins. It is zero if there is none, and for a branch.
	NewerRelease(ctx context.Context, entry lockfile.Entry) (skill.Version, error)
}

// A Signed is an origin that stores signatures beside its artifacts.
type Signed interface {
	// Signatures returns all of an artifact's.
	Signatures(ctx context.Context, digest string) ([][]byte, error)
	// Signature returns the one whose own digest a lock gives.
	Signature(ctx context.Context, digest string) ([]byte, error)
}

// A Recalling is an origin whose publisher can yank or deprecate versions.
type Recalling interface {
	Recall(ctx context.Context) (Recall, error)
}

// A Tagging is an origin whose releases are reached by tags.
type Tagging interface {
	// Tagged returns the tag by which a locked entry was reached, and what it
	// stands for now. The tag is empty if there is none that should stay put.
	// It looks past a registry's cached lists, and so does a Recall that follows it.
	Tagged(ctx context.Context, entry lockfile.Entry) (Tag, error)
}

// A Tag is a name that should always stand for the same release.
type Tag struct {
	Name string
	// Locked is the digest or commit that it stood for. Now is empty if it is gone.
	Locked, Now string
}

// A method that drifted from its interface would switch off a check without a word.
var (
	_ History   = (*gitOrigin)(nil)
	_ Tagging   = (*gitOrigin)(nil)
	_ Tagging   = (*ociOrigin)(nil)
	_ Signed    = (*ociOrigin)(nil)
	_ Recalling = (*ociOrigin)(nil)
)

// SignaturesOf returns those that an origin stores beside an artifact, if any.
func SignaturesOf(ctx context.Context, from Origin, digest string) ([][]byte, error) {
	if signed, ok := from.(Signed); ok {
		return signed.Signatures(ctx, digest)
	}
	return nil, nil
}

// RecallOf returns the versions that an origin's publisher has yanked or deprecated, if any.
func RecallOf(ctx context.Context, from Origin) (Recall, error) {
	if recalling, ok := from.(Recalling); ok {
		return recalling.Recall(ctx)
	}
	return Recall{}, nil
}

// TagOf is [Tagging.Tagged] for any origin.
func TagOf(ctx context.Context, from Origin, entry lockfile.Entry) (Tag, error) {
	if tagging, ok := from.(Tagging); ok {
		return tagging.Tagged(ctx, entry)
	}
	return Tag{}, nil
}

// HistoryOf returns nil for a source that keeps none, and with an error.
func (s *Set) HistoryOf(ctx context.Context, source skill.Source) (History, error) {
	from, err := s.For(ctx, source)
	history, _ := from.(History)
	return history, err
}

// Date returns when its source says that an entry was made, or zero if that keeps no history.
func (s *Set) Date(ctx context.Context, entry lockfile.Entry) (time.Time, error) {
	history, err := s.HistoryOf(ctx, entry.Source)
	if history == nil {
		return time.Time{}, err
	}
	return history.Date(ctx, entry)
}
