package install

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"skillpkg/internal/origin"
	"skillpkg/internal/trust"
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

func rootNeed(root skill.Ref, options lockfile.Options) need {
	n := need{name: root.Name, ref: root, text: origin.Wanted(root)}
	n.ref.Name = cmp.Or(skill.Name(options.RenamedFrom), root.Name)
	return n
}

func (n need) allows(entry lockfile.Entry) bool { return n.allowsOffer(origin.OfferOf(entry)) }

func (n need) allowsOffer(offer origin.Offer) bool {
	if n.settled {
		return n.ref.Source == offer.Source
	}
	ref := n.ref
	if n.anyCommit && offer.Commit != n.staleCommit {
		ref.GitRef = offer.Commit
	}
	return ref.Name == offer.Name && origin.Allows(ref, offer)
}

// failed says whom a failure to meet the need concerns.
func (n need) failed(err error) error {
	if n.by != "" {
		return &SkillError{n.by, fmt.Errorf("it requires %s: %w", n.name, err)}
	}
	return about(n.name, err)
}

// A graph knows what the manifest and each skill require. It makes no request.
type graph struct {
	roots   map[skill.Name]need
	options map[skill.Name]lockfile.Options
	// agreed are the namespaces that the manifest names in any way, and
	// rootNamespaces those that its own skills lie in.
	agreed         []skill.Namespace
	rootNamespaces map[skill.Namespace]bool
	policy         trust.Policy
	// passOverNew leaves out a requirement in a new namespace, where it would be refused.
	passOverNew bool
}

func newGraph(d *draft, policy trust.Policy) graph {
	manifest := &d.manifest
	g := graph{roots: map[skill.Name]need{}, options: manifest.Options, rootNamespaces: map[skill.Namespace]bool{}, policy: policy}
	for name, root := range d.roots {
		g.roots[name] = rootNeed(root, manifest.Options[name])
		g.rootNamespaces[namespaceOf(root.Source)] = true
	}
	g.agreed = slices.Concat(manifest.AcceptedSources, manifest.AllowedSources, slices.Collect(maps.Values(manifest.Registries)))
	for _, rule := range manifest.Trust {
		g.agreed = append(g.agreed, skill.Namespace(rule.Namespace))
	}
	return g
}

func namespaceOf(source skill.Source) skill.Namespace { return origin.KindOf(source).Namespace(source) }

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
			return nil, about(parent.Name, err)
		}
		next := need{name: written.Name, ref: written, by: parent.Name, text: origin.Wanted(written)}
		if isShort(written) {
			next.ref = origin.KindOf(parent.Source).Sibling(parent, written)
			next.anyCommit = parent.Commit != ""
		}
		if root, listed := g.roots[next.name]; listed {
			needs = append(needs, settle(next, root))
			continue
		}
		source := next.ref.Source
		isNew := !isShort(written) && !g.rootNamespaces[namespaceOf(source)] && !trust.Covers(g.agreed, source)
		if isNew && g.passOverNew {
			continue
		}
		if isNew {
			return nil, &ConsentError{parent.Name, source, namespaceOf(source)}
		}
		if err := g.policy.AllowSource(source); err != nil {
			return nil, about(parent.Name, err)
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
	comparable := traitsOf(n.ref.Source).Artifacts && traitsOf(root.ref.Source).Artifacts && n.ref.Name == root.ref.Name
	_, exact := skill.VersionOfTag(n.ref.Tag)
	switch {
	case comparable && n.ref.Source == root.ref.Source:
		n.settled = !namesVersion(n.ref)
	case comparable && (exact || !n.ref.Range.IsZero()):
		n.ref.Source, n.ref.Digest = root.ref.Source, ""
	default:
		n.ref, n.settled = root.ref, true
	}
	return n
}

// staleness walks from the manifest through a lock, and says where they part.
func (g graph) staleness(lock *lockfile.Lock) (reasons []string, _ error) {
	reached := names{}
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

// requirers maps each skill to those of a lock that require it, sorted.
func requirers(lock *lockfile.Lock) map[skill.Name][]skill.Name {
	parents := map[skill.Name][]skill.Name{}
	for _, entry := range lock.Sorted() {
		for _, ref := range entry.Requirements() {
			if ref.Name != entry.Name && !slices.Contains(parents[ref.Name], entry.Name) {
				parents[ref.Name] = append(parents[ref.Name], entry.Name)
			}
		}
	}
	return parents
}

func requiredBy(lock *lockfile.Lock, name skill.Name) (parents []string) {
	for _, parent := range requirers(lock)[name] {
		parents = append(parents, string(parent))
	}
	return parents
}

// samePin reports whether two entries pin the same release of the same source.
func samePin(a, b lockfile.Entry) bool {
	sameRelease := a.Source == b.Source && a.Version == b.Version
	return sameRelease && a.Digest == b.Digest && a.Commit == b.Commit && a.Tree == b.Tree
}

// sameContent also compares what is installed of them.
func sameContent(a, b lockfile.Entry) bool {
	return samePin(a, b) && a.AdaptedTree == b.AdaptedTree && a.Patch == b.Patch && a.Editable == b.Editable
}
