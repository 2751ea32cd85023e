package install

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"skillpkg/lockfile"
	"skillpkg/registry"
	"skillpkg/skill"
)

func emptyLock() *lockfile.Lock { return &lockfile.Lock{Skills: map[skill.Name]lockfile.Entry{}} }

// A need is a reference in full, with who wrote it and how.
type need struct {
	skill.Ref
	// by is empty for the manifest.
	by skill.Name
	// text is the range, tag or digest as it was written.
	text string
	// settled is set where whatever the manifest asks for will do.
	settled bool
}

func (n need) allows(entry lockfile.Entry) bool {
	return n.Source == entry.Source && (n.settled || allows(n.Ref, entry))
}

func wantedText(ref skill.Ref) string {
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

// allows reports whether an entry of the reference's source is one that it means.
func allows(ref skill.Ref, entry lockfile.Entry) bool {
	if selectsByPath(ref) && cleanSelector(ref.Skill) != entry.Path {
		return false
	}
	version, isVersion := skill.VersionOfTag(ref.Tag)
	switch {
	case ref.Source.Kind() == skill.Path:
		return true
	case ref.Source.Kind() == skill.Git && ref.Range.IsZero():
		return ref.GitRef == entry.Commit || ref.GitRef == entry.Ref && entry.Version.IsZero()
	case isVersion && version != entry.Version:
		return false
	case ref.Digest != "":
		return ref.Digest == entry.Digest
	case ref.Tag != "":
		return isVersion || ref.Tag == entry.Ref
	}
	return ref.Range.Allows(entry.Version)
}

func selectsByPath(ref skill.Ref) bool { return ref.Skill != "" && ref.Skill != string(ref.Name) }

func cleanSelector(selector string) string {
	if selector = path.Clean("/" + selector); skill.IsMainFile(path.Base(selector)) {
		selector = path.Dir(selector)
	}
	return selector[1:]
}

func (r *run) rootNeeds() []need {
	var needs []need
	for _, name := range slices.Sorted(maps.Keys(r.roots)) {
		ref := r.roots[name]
		if r.request.Latest && r.request.updates(name) {
			ref = widened(ref)
		}
		needs = append(needs, need{Ref: ref, text: wantedText(ref)})
	}
	return needs
}

// needsOf expands an entry's requirements. It refuses those that lead where the
// user has not agreed to go, so nothing there is ever contacted.
func (r *run) needsOf(parent lockfile.Entry) ([]need, error) {
	var needs []need
	for _, text := range parent.Requires {
		ref, err := skill.ParseRequirement(text)
		if err == nil && ref.GitPage != "" {
			err = fmt.Errorf("the requirement %q is a page's address: write github:OWNER/REPO/NAME", text)
		}
		if err != nil {
			return nil, about(parent.Name, err)
		}
		next := need{Ref: ref, by: parent.Name, text: wantedText(ref)}
		if ref.Source.Kind() == skill.Short {
			next.Ref = sibling(parent, ref)
		}
		if root, listed := r.roots[ref.Name]; listed {
			next = settle(next, root)
		} else if ref.Source.Kind() != skill.Short && !r.isKnown(ref.Source) {
			return nil, &ConsentError{parent.Name, ref.Source, namespaceOf(ref.Source)}
		} else if err := r.checkSource(next.Source); err != nil {
			return nil, about(parent.Name, err)
		}
		needs = append(needs, next)
	}
	return needs, nil
}

// sibling expands a bare name beside the skill that requires it: in its
// namespace, at its commit, in its zip, or in the folder next to its own.
func sibling(parent lockfile.Entry, ref skill.Ref) skill.Ref {
	switch {
	case parent.Collection && registry.Embedded(ref):
		ref.Source = parent.Source
	case parent.Source.IsOCI():
		ref.Source = parent.Source.Namespace().Join(string(ref.Source))
	case parent.Source.Kind() == skill.Git || strings.EqualFold(path.Ext(string(parent.Source)), ".zip"):
		ref = skill.Ref{Name: ref.Name, Source: parent.Source, GitRef: parent.Commit}
	default:
		ref = skill.Ref{Name: ref.Name, Source: skill.PathSource(path.Join(parent.Source.Location(), "..", string(ref.Name)))}
	}
	return ref
}

// settle lets the manifest decide where a skill comes from. Among registries
// the range still holds; a digest or a commit means nothing elsewhere.
func settle(n need, root skill.Ref) need {
	bothVersioned := n.Source.IsOCI() && root.Source.IsOCI()
	switch _, isVersion := skill.VersionOfTag(n.Tag); {
	case bothVersioned && n.Source == root.Source:
		n.settled = namesNoVersion(n.Ref)
	case bothVersioned && (isVersion || !n.Range.IsZero()):
		n.Source, n.Digest = root.Source, ""
	default:
		n.Ref, n.settled = root, true
	}
	return n
}

func namespaceOf(source skill.Source) skill.Namespace {
	if source.IsOCI() {
		return source.Namespace()
	}
	return skill.Namespace(source)
}

// isKnown reports whether the manifest names the source's namespace in any way.
func (r *run) isKnown(source skill.Source) bool {
	contains := func(namespace skill.Namespace) bool { return namespace.Contains(source) }
	for _, root := range r.roots {
		if namespaceOf(root.Source) == namespaceOf(source) {
			return true
		}
	}
	return slices.ContainsFunc(r.draft.AcceptedSources, contains) || slices.ContainsFunc(r.draft.AllowedSources, contains) ||
		slices.ContainsFunc(slices.Collect(maps.Values(r.draft.Registries)), contains) ||
		slices.ContainsFunc(r.draft.Trust, func(rule lockfile.Rule) bool { return contains(skill.Namespace(rule.Namespace)) })
}

// checkSource applies the project's and the user's limits on sources.
func (r *run) checkSource(source skill.Source) error {
	for i, manifest := range []*lockfile.Manifest{r.draft, r.user} {
		whose := []string{"the project's", "your own"}[i]
		allowed := slices.ContainsFunc(manifest.AllowedSources, func(namespace skill.Namespace) bool { return namespace.Contains(source) })
		switch {
		case manifest.AllowedSources != nil && !allowed:
			return fmt.Errorf("%w: %s is not under %s allowed-sources", ErrSourceNotAllowed, source, whose)
		case manifest.RequireSignatures && !source.IsOCI():
			return fmt.Errorf("%w: %s carries no signature, and %s manifest sets require-signatures", ErrSourceNotAllowed, source, whose)
		}
	}
	return nil
}

// staleness walks from the manifest through a lock, and says where they part.
func (r *run) staleness(lock *lockfile.Lock) (reasons []string, err error) {
	reached := map[skill.Name]bool{}
	for queue := r.rootNeeds(); len(queue) > 0; queue = queue[1:] {
		n := queue[0]
		entry, locked := lock.Skills[n.Name]
		who := "the manifest"
		if n.by != "" {
			who = string(n.by)
		}
		switch {
		case !locked:
			reasons = append(reasons, fmt.Sprintf("%s requires %s, which is not locked", who, n.Name))
		case entry.Source != n.Source:
			reasons = append(reasons, fmt.Sprintf("%s takes %s from %s, and the lock from %s", who, n.Name, n.Source, entry.Source))
		case !n.allows(entry):
			reasons = append(reasons, fmt.Sprintf("%s requires %s %s, and the lock has %s", who, n.Name, n.text, entry.Label()))
		case !reached[n.Name]:
			needs, err := r.needsOf(entry)
			if err != nil {
				return nil, err
			}
			queue = append(queue, needs...)
		}
		reached[n.Name] = true
	}
	for _, entry := range lock.Sorted() {
		if !reached[entry.Name] {
			reasons = append(reasons, fmt.Sprintf("nothing requires %s any more", entry.Name))
		}
	}
	return reasons, nil
}

// checkRoots applies the limits on sources before any is contacted.
func (r *run) checkRoots() error {
	var errs []error
	for _, n := range r.rootNeeds() {
		errs = append(errs, about(n.Name, r.checkSource(n.Source)))
	}
	return errors.Join(errs...)
}

// checkMoves refuses a name that changes its source. Naming a dependency in the
// manifest, or removing a skill from it, is asking for that.
func (r *run) checkMoves(lock *lockfile.Lock) error {
	var errs []error
	folders := map[string]skill.Name{}
	for _, entry := range lock.Sorted() {
		old, wasLocked := r.old.Skills[entry.Name]
		_, listed := r.roots[entry.Name]
		asked := slices.Contains(r.request.Remove, entry.Name) || listed && len(requiredBy(r.old, entry.Name)) > 0
		if wasLocked && old.Source != entry.Source && !asked {
			errs = append(errs, &MovedError{entry.Name, old.Source, entry.Source, !listed})
		}
		if other, taken := folders[entry.Name.Folded()]; taken {
			errs = append(errs, fmt.Errorf("%q and %q would share one folder", other, entry.Name))
		}
		folders[entry.Name.Folded()] = entry.Name
	}
	return errors.Join(errs...)
}

func requiredBy(lock *lockfile.Lock, name skill.Name) []string {
	var parents []string
	for _, entry := range lock.Sorted() {
		if entry.Name != name && slices.ContainsFunc(entry.Requirements(), func(ref skill.Ref) bool { return ref.Name == name }) {
			parents = append(parents, string(entry.Name))
		}
	}
	return parents
}
