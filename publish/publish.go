// Package publish puts skills into registries, and signs, recalls and copies
// what is there. No tag of a version is ever moved, and nothing is deleted.
package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"skillpkg/internal/report"
	"skillpkg/registry"
	"skillpkg/skill"
	"skillpkg/verify"
)

const (
	// skillsAtOnce keeps a large push below the rate limits of hosted registries.
	skillsAtOnce = 8
	// skillsUnderWay counts those too whose tags are only waiting to be read back.
	skillsUnderWay = 8 * skillsAtOnce
	// maxRounds bounds the attempts at a tag that others write too. One writer
	// wins each round, so this many can work at once.
	maxRounds = 20
)

// A Publisher writes to registries. Only Registry must be set.
type Publisher struct {
	Registry *registry.Client
	// Signer is nil for unsigned work. It is called only once there is something
	// to sign, since it may ask for a password or a sign-in. It is called often and
	// from several goroutines, so wrap a costly one in [sync.OnceValues].
	Signer func() (*verify.Signer, error)
	// AllowUnsigned lets a version with no signature follow one that has some.
	AllowUnsigned bool
	// Sigstore, if set, lets a refusal say who signed a release.
	Sigstore *verify.Sigstore
	// Now gives the date that signatures state. If nil, it is the clock's.
	Now func() time.Time
	// Warn receives what the publisher should know. Progress counts skills.
	Warn     func(message string)
	Progress func(stage string, done, total int)
}

func (p *Publisher) warnf(format string, args ...any) {
	if p.Warn != nil {
		p.Warn(fmt.Sprintf(format, args...))
	}
}

func (p *Publisher) progress(stage string, done, total int) {
	if p.Progress != nil {
		p.Progress(stage, done, total)
	}
}

func (p *Publisher) now() time.Time {
	if p.Now != nil {
		return p.Now()
	}
	return time.Now()
}

// An Action is what was done with a skill, or would be in a dry run.
type Action string

// The actions.
const (
	Published Action = "published"
	Signed    Action = "signed" // only a signature was added
	Copied    Action = "copied"
	Unchanged Action = "unchanged"
	Skipped   Action = "skipped"
)

// A Result says what became of one skill or collection.
type Result struct {
	Name    skill.Name    `json:"name"`
	Source  skill.Source  `json:"source"`
	Version skill.Version `json:"version"`
	Digest  string        `json:"digest"`
	Action  Action        `json:"action"`
	Signed  bool          `json:"signed"`
	// Reason says why a skill was skipped.
	Reason string `json:"reason,omitempty"`
	// Carried is the repository's status, if the signer has now signed that too.
	Carried *registry.Status `json:"carried,omitempty"`
	// Uncarried is its status, if that is left with only another's signature.
	Uncarried *registry.Status `json:"uncarried,omitempty"`
	// Warnings did not stop it.
	Warnings []report.Note `json:"warnings,omitempty"`
	// Files and LeftOut are listed for a version that is published, and by a dry run.
	Files   []skill.Entry `json:"files,omitempty"`
	LeftOut []string      `json:"left_out,omitempty"`
	// Change is set for a new version of a skill, under [PushOptions.Compare].
	Change *Change `json:"-"`
}

func checkNamespace(namespace skill.Namespace) error {
	if !namespace.Join("x").IsOCI() {
		return report.Failure(report.Registry, fmt.Sprintf("%q is no OCI registry or layout, so nothing can be written to it", namespace),
			report.Advice("name a registry such as ghcr.io/OWNER/skills, or a folder as oci:DIR"))
	}
	return nil
}

// tagsOf lists a repository's tags. One that is missing has none. The list is
// never nil, which to the registry package means "not listed yet".
func tagsOf(ctx context.Context, repository *registry.Repository) (registry.Tags, error) {
	tags, err := repository.Tags(ctx)
	if errors.Is(err, registry.ErrNotFound) {
		err = nil
	}
	return append(registry.Tags{}, tags...), err
}

// A NoMatchError reports that a repository has no version that a reference allows.
type NoMatchError struct {
	Ref skill.Ref
	// Versions are those that exist, newest first.
	Versions []skill.Version
}

func (e *NoMatchError) Error() string {
	const shown = 10
	return fmt.Sprintf("no version matches %s; the newest that exist are %v", e.Ref.Target(), e.Versions[:min(len(e.Versions), shown)])
}

// matchingVersions returns at least one version, newest first, and the
// repository's tags with those that a cached list may lack. The tags also come
// with a [*NoMatchError].
func matchingVersions(ctx context.Context, repository *registry.Repository, ref skill.Ref) ([]skill.Version, registry.Tags, error) {
	tags, err := repository.Tags(ctx)
	if err != nil {
		return nil, nil, err
	}
	tagged, isTagged := skill.VersionOfTag(ref.Tag)
	if tags, err = repository.Recheck(ctx, tags, tagged, ref.Range.Exact()); err != nil {
		return nil, nil, err
	}
	allows := ref.Range.Allows
	if isTagged {
		allows = func(version skill.Version) bool { return version == tagged }
	}
	matching := slices.DeleteFunc(tags.NewestFirst(), func(version skill.Version) bool { return !allows(version) })
	if len(matching) == 0 {
		return nil, tags, &NoMatchError{Ref: ref, Versions: tags.NewestFirst()}
	}
	return matching, tags, nil
}

// namesOne reports whether a reference leaves the registry no choice of version.
func namesOne(ref skill.Ref) bool {
	return ref.Digest != "" || ref.Tag != "" || !ref.Range.Exact().IsZero()
}

// namesVersions reports whether a reference has neither a digest nor a tag that is no version.
func namesVersions(ref skill.Ref) bool {
	_, isVersion := skill.VersionOfTag(ref.Tag)
	return ref.Digest == "" && (ref.Tag == "" || isVersion)
}

// inRounds repeats an attempt for as long as it loses a tag to another writer.
func inRounds(attempt func() error) error {
	var err error
	for range maxRounds {
		if err = attempt(); !errors.Is(err, registry.ErrTagChanged) {
			break
		}
	}
	return err
}
