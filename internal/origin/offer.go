package origin

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"skillpkg/internal/discovery"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// An Offer is a release that a source has, of which no more has been fetched
// than it takes to choose it.
type Offer struct {
	Name    skill.Name
	Source  skill.Source
	Version skill.Version
	// Ref is the tag or branch that was asked for by name.
	Ref            string
	Digest, Commit string
	// Path is the folder that was asked for, "." being the top. If it is empty,
	// the skill is found by its name.
	Path string
	// Formerly is the folder where the lock has the skill. It is preferred to any
	// other copy of that name for as long as it exists.
	Formerly string
	// FormerTree is the lock's hash of it, unless the commit or digest is another. An unchanged
	// skill so stays as an earlier release packed it, and on Windows keeps its execute bits.
	FormerTree skill.Sum

	// Plugin and Definition are as in [skill.Ref].
	Plugin     bool
	Definition string
}

// OfferOf returns the offer that an entry was pinned from.
func OfferOf(entry lockfile.Entry) Offer {
	return Offer{
		Name: skill.Name(entry.UpstreamName()), Source: entry.Source, Version: entry.Version,
		Ref: entry.Ref, Digest: entry.Digest, Commit: entry.Commit, Path: cmp.Or(entry.Path, "."), Plugin: entry.Plugin,
	}
}

// entry starts the lock's entry for the offer.
func (o Offer) entry() lockfile.Entry {
	return lockfile.Entry{Name: o.Name, Source: o.Source, Version: o.Version, Ref: o.Ref, Digest: o.Digest, Commit: o.Commit}
}

// Label names the offer for a person.
func (o Offer) Label() string { return o.entry().Label() }

func newestFirst(offers []Offer) []Offer {
	slices.SortFunc(offers, func(a, b Offer) int { return b.Version.Compare(a.Version) })
	return offers
}

// A Question asks a source for its versions, or for what a tag, digest or git
// ref stands for. References that differ only in their range share one.
type Question struct {
	Name     skill.Name
	Source   skill.Source
	Versions bool
	// Exact is the one version that is wanted, if so. A registry whose list of
	// tags is out of date is asked for it directly.
	Exact skill.Version

	Tag, Digest, GitRef string
	// These are as in [Offer].
	Path, Definition string
	Plugin           bool
}

// Ask returns the question that finds what a reference allows.
func Ask(ref skill.Ref) Question {
	question := Question{Name: ref.Name, Source: ref.Source, Tag: ref.Tag, Digest: ref.Digest, GitRef: ref.GitRef, Path: SelectedPath(ref)}
	if !TraitsOf(ref.Source).Artifacts {
		question.Plugin, question.Definition = ref.Plugin, ref.Definition
	}
	question.Exact, _ = skill.VersionOfTag(cmp.Or(ref.Tag, ref.Range.String()))
	if !question.Exact.IsZero() && ref.Digest == "" {
		question.Tag = ""
	}
	anyRelease := TraitsOf(ref.Source).Artifacts && question.Tag == "" && question.Digest == ""
	question.Versions = anyRelease || !ref.Range.IsZero()
	return question
}

// offer starts an answer to the question.
func (q Question) offer() Offer {
	return Offer{Name: q.Name, Source: q.Source, Path: q.Path, Plugin: q.Plugin, Definition: q.Definition}
}

// SelectedPath returns the folder that a reference selects, "." being the top,
// or "" if it selects by name.
func SelectedPath(ref skill.Ref) string {
	if ref.Skill == "" || ref.Skill == string(ref.Name) && ref.Definition == "" {
		return ""
	}
	return cmp.Or(discovery.FolderOf(path.Clean("/" + ref.Skill)[1:]), ".")
}

// Allows reports whether an offer is one that a reference means.
func Allows(ref skill.Ref, offer Offer) bool {
	if selected := SelectedPath(ref); selected != "" && selected != offer.Path {
		return false
	}
	return ref.Source == offer.Source && KindOf(ref.Source).Allows(ref, offer)
}

// Wanted returns a reference's range, tag or digest, short enough for a message.
func Wanted(ref skill.Ref) string {
	switch {
	case ref.Tag != "":
		return ref.Tag
	case ref.Digest != "":
		return fmt.Sprintf("%.19s", ref.Digest)
	case ref.GitRef != "":
		return fmt.Sprintf("%.40s", ref.GitRef)
	}
	return ref.Range.String()
}

// Best returns the newest offer that a reference allows and that is not yanked.
// If there is none, the error is a [NoMatchError].
func Best(ctx context.Context, from Origin, ref skill.Ref) (Offer, error) {
	offers, err := from.Offers(ctx, Ask(ref))
	if err != nil {
		return Offer{}, err
	}
	recall, err := RecallOf(ctx, from)
	if err != nil {
		return Offer{}, err
	}
	missing := &NoMatchError{Ref: ref, Yanked: recall.Yanks(ref.Name)}
	for _, offer := range recall.Usable(offers) {
		if Allows(ref, offer) {
			return offer, nil
		}
		missing.Offered = append(missing.Offered, offer.Label())
	}
	return Offer{}, missing
}
