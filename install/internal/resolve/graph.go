package resolve

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"skillpkg/install/internal/project"
	"skillpkg/internal/origin"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A need is a reference in full, with who wrote it and how.
type need struct {
	// name is what the skill is installed as, while ref has upstream's name.
	name skill.Name
	ref  skill.Ref
	// by is empty for the manifest.
	by skill.Name
	// text is the range, tag or digest as it was written.
	text string
	// settled is set where any release of the source will do.
	settled bool
	// anyCommit is set for a sibling in git, where ref has only the commit to
	// look in. It may be had at any commit but staleCommit.
	anyCommit   bool
	staleCommit string
}

func rootNeed(state *project.State, name skill.Name) need {
	return need{name: name, ref: state.UpstreamRef(name), text: origin.Wanted(state.Roots[name])}
}

func (n need) allows(entry lockfile.Entry) bool { return n.allowsOffer(origin.OfferOf(entry)) }

func (n need) allowsOffer(offer origin.Offer) bool {
	if n.settled {
		return n.ref.Source == offer.Source
	}
	// An artifact says itself what it is, and a dependency may be of either kind.
	if n.by == "" && n.ref.Plugin != offer.Plugin && !origin.TraitsOf(offer.Source).Artifacts {
		return false
	}
	ref := n.ref
	if n.anyCommit && offer.Commit != n.staleCommit {
		ref.GitRef = offer.Commit
	}
	return ref.Name == offer.Name && origin.Allows(ref, offer)
}

// failed says whom a failure to meet the need concerns.
func (n need) failed(err error) error {
	if n.by == "" {
		return report.About(n.name, err)
	}
	note := report.Of(err)
	note.Skill, note.Message = n.by, fmt.Sprintf("it requires %s: %s", n.name, note.Message)
	return &note
}

// A graph knows what the manifest and each skill require. It makes no request.
type graph struct {
	roots   map[skill.Name]need
	options map[skill.Name]lockfile.Options
	// isAgreed reports whether the manifest names a source in any way.
	isAgreed    func(skill.Source) bool
	passOverNew bool
}

func newGraph(state *project.State) graph {
	g := graph{roots: map[skill.Name]need{}, options: state.Manifest.Options, isAgreed: state.Agreed()}
	for name := range state.Roots {
		g.roots[name] = rootNeed(state, name)
	}
	return g
}

// rootNeeds returns the manifest's needs, sorted by name.
func (g graph) rootNeeds() []need {
	needs := make([]need, 0, len(g.roots))
	for _, name := range slices.Sorted(maps.Keys(g.roots)) {
		needs = append(needs, g.roots[name])
	}
	return needs
}

// needsOf expands an entry's requirements. It refuses those that lead where the
// user has not agreed to go, so nothing there is ever contacted.
func (g graph) needsOf(parent lockfile.Entry) ([]need, error) {
	var needs []need
	for _, text := range parent.Requires {
		written, err := parseRequirement(text)
		if err != nil {
			return nil, report.About(parent.Name, err)
		}
		next := need{name: written.Name, ref: written, by: parent.Name, text: origin.Wanted(written)}
		if written.IsShort() {
			next.ref = origin.KindOf(parent.Source).Sibling(parent, written)
			next.anyCommit, next.ref.Plugin = parent.Commit != "", parent.Plugin
		}
		if root, listed := g.roots[next.name]; listed {
			needs = append(needs, settle(next, root))
			continue
		}
		source := next.ref.Source
		isNew := !written.IsShort() && !g.isAgreed(source)
		if isNew && g.passOverNew {
			continue
		}
		if isNew {
			return nil, project.NewSource(parent.Name, source)
		}
		needs = append(needs, next)
	}
	return needs, nil
}

// needsOf also says at which commits an entry's siblings may be had.
func (r resolver) needsOf(parent lockfile.Entry) ([]need, error) {
	needs, err := r.graph.needsOf(parent)
	for i, n := range needs {
		needs[i] = r.followParent(n, parent)
	}
	return needs, err
}

func parseRequirement(text string) (skill.Ref, error) {
	ref, err := skill.ParseRequirement(text)
	if err == nil && ref.GitPage != "" {
		err = fmt.Errorf("the requirement %q is a page's address: write github:OWNER/REPO/NAME", text)
	}
	return ref, err
}

// settle lets the manifest decide where a skill comes from. Among registries
// the range still holds; a digest or a commit means nothing elsewhere.
func settle(n, root need) need {
	comparable := origin.TraitsOf(n.ref.Source).Artifacts && origin.TraitsOf(root.ref.Source).Artifacts && n.ref.Name == root.ref.Name
	_, exact := skill.VersionOfTag(n.ref.Tag)
	switch {
	case comparable && n.ref.Source == root.ref.Source:
		n.settled = !n.ref.NamesVersion()
	case comparable && (exact || !n.ref.Range.IsZero()):
		n.ref.Source, n.ref.Digest = root.ref.Source, ""
	default:
		n.ref, n.settled = root.ref, true
	}
	return n
}

// staleness walks from the manifest through a lock, and says where they part.
func (g graph) staleness(lock *lockfile.Lock) (reasons []string, _ error) {
	reached := project.Names{}
	for queue := g.rootNeeds(); len(queue) > 0; queue = queue[1:] {
		n := queue[0]
		entry, locked := lock.Skills[n.name]
		who := cmp.Or(string(n.by), "the manifest")
		switch {
		case !locked:
			reasons = append(reasons, fmt.Sprintf("%s requires %s, which is not locked", who, n.name))
		case entry.Source != n.ref.Source:
			reasons = append(reasons, fmt.Sprintf("%s takes %s from %s, and the lock from %s", who, n.name, n.ref.Source, entry.Source))
		case !n.settled && string(n.ref.Name) != entry.UpstreamName():
			reasons = append(reasons, fmt.Sprintf("%s takes %s for upstream's %s, and the lock for its %s", who, n.name, n.ref.Name, entry.UpstreamName()))
		case !n.allows(entry):
			reasons = append(reasons, fmt.Sprintf("%s requires %s %s, and the lock has %s", who, n.name, n.text, entry.Label()))
		case !reached[n.name]:
			needs, err := g.needsOf(entry)
			if err != nil {
				return nil, err
			}
			queue = append(queue, needs...)
			if options := g.options[n.name]; options.Patch != entry.Patch || options.Editable != entry.Editable {
				reasons = append(reasons, fmt.Sprintf("the manifest adapts %s otherwise than the lock says", n.name))
			}
		}
		reached[n.name] = true
	}
	for _, entry := range lock.Sorted() {
		if !reached[entry.Name] {
			reasons = append(reasons, fmt.Sprintf("nothing requires %s any more", entry.Name))
		}
	}
	return reasons, nil
}
