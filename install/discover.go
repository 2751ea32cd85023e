package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"skillpkg/internal/agent"
	"skillpkg/internal/origin"
	"skillpkg/internal/trust"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A Choice says which skills of a source to take, beyond a reference and [Request.All].
type Choice struct {
	// Plugin takes the skills of one plugin of a marketplace.
	Plugin string
	// Only, if set, keeps to the skills that [Project.List] gives under these names.
	Only []skill.Name
	// WithLinked also takes the skills that a chosen one refers to as ../NAME.
	WithLinked bool

	// settled has the skills that a migration has looked up already.
	settled map[skill.Name]origin.Found
}

// The errors of choosing, beside [SeveralSkillsError] and [NoSuchSkillError].
type (
	// A NoSuchPluginError reports a name that no plugin of a source has.
	NoSuchPluginError = origin.NoSuchPluginError
	// A NothingOfferedError reports a source whose skills must each be asked for.
	NothingOfferedError = origin.NothingOfferedError
)

// addRoots adds the skills that the request's references mean.
func (d drafter) addRoots(ctx context.Context, draft *draft) drafted {
	result := drafted{draft: draft}
	d.expect(d.request.Add)
	var added []origin.Found
	for _, typed := range d.request.Add {
		if d.held[typed.Name] {
			continue
		}
		discovery, err := d.discover(ctx, draft, typed)
		if err != nil {
			result.failures = append(result.failures, err)
		}
		result.warnings = append(result.warnings, discoveryWarnings(typed, discovery)...)
		for _, found := range discovery.Skills {
			added = append(added, d.addFound(&result, found)...)
		}
	}
	d.followNeeds(ctx, &result, added)
	return result
}

// expect announces the folders that references name, so that one request brings them all.
func (d drafter) expect(refs []skill.Ref) {
	var offers []origin.Offer
	for _, ref := range refs {
		if ref.Skill != "" {
			offers = append(offers, origin.Offer{Source: ref.Source, Path: ref.Skill})
		}
	}
	d.origins.Expect(offers)
}

// addFound adds a skill, and returns it if it is new to the manifest.
func (d drafter) addFound(result *drafted, found origin.Found) []origin.Found {
	found.As = cmp.Or(d.request.Adapt.As, found.As)
	_, wasListed := result.draft.roots[found.Name()]
	if err := d.addRoot(result.draft, found); err != nil {
		result.failures = append(result.failures, err)
	}
	if _, isListed := result.draft.roots[found.Name()]; wasListed || !isListed {
		return nil
	}
	if found.As != "" && found.As != found.Ref.Name && d.request.Adapt.As == "" {
		result.warnings = append(result.warnings, renameWarning(found))
	}
	return []origin.Found{found}
}

// discover asks a source which skills a typed reference means.
func (d drafter) discover(ctx context.Context, draft *draft, typed skill.Ref) (origin.Discovery, error) {
	choice := d.request.Choose
	if found, ok := choice.settled[typed.Name]; ok {
		return origin.Discovery{Skills: []origin.Found{found}}, nil
	}
	ref, err := d.inFull(ctx, typed)
	if err != nil {
		return origin.Discovery{}, err
	}
	if known, listed := draft.listing(ref); listed && choice.Plugin == "" && !choice.WithLinked {
		return origin.Discovery{Skills: []origin.Found{known}}, nil
	}
	// The source knows a renamed skill by its own name only.
	upstream := draft.manifest.Options[typed.Name].RenamedFrom
	isRenamed := upstream != "" && isBare(typed)
	if isRenamed {
		ref.Name = skill.Name(upstream)
	}
	discovery, err := d.ask(ctx, draft, ref, d.query(draft))
	for i := 0; isRenamed && i < len(discovery.Skills); i++ {
		discovery.Skills[i].As = typed.Name
	}
	if choice.Only != nil {
		wanted := namesOf(choice.Only)
		discovery.Skills = slices.DeleteFunc(discovery.Skills, func(found origin.Found) bool { return !wanted[found.Name()] })
		discovery.PassedOver, discovery.Leads = nil, nil
	}
	if d.request.All {
		discovery.Skills = d.withoutRenamed(discovery.Skills)
	}
	return discovery, about(typed.Name, err)
}

func (d drafter) inFull(ctx context.Context, typed skill.Ref) (skill.Ref, error) {
	ref, err := d.references.typed(typed, d.old)
	if err != nil {
		return ref, err
	}
	ref, err = d.complete(ctx, ref)
	return ref, about(ref.Name, err)
}

func (d drafter) query(draft *draft) origin.Query {
	query := origin.Query{All: d.request.All, Plugin: d.request.Choose.Plugin}
	for _, id := range draft.manifest.Agents {
		// An unknown agent is reported when the directories are opened.
		if known, err := agent.Lookup(id); err == nil && !slices.Contains(query.AgentDirs, known.ProjectDir) {
			query.AgentDirs = append(query.AgentDirs, known.ProjectDir)
		}
	}
	return query
}

// maxLeads bounds a chain of submodules and marketplaces.
const maxLeads = 64

// ask asks a source, and each that it leads to with the user's consent. The
// result's Leads are the submodules that nobody has agreed to.
func (d drafter) ask(ctx context.Context, draft *draft, ref skill.Ref, query origin.Query) (origin.Discovery, error) {
	var all origin.Discovery
	queue := []origin.Lead{{Ref: ref, Query: query}}
	for asked := 0; asked < len(queue); asked++ {
		if asked > maxLeads {
			return all, fmt.Errorf("%s leads to more than %d other repositories", ref.Source, maxLeads)
		}
		lead := queue[asked]
		if err := d.checkAddress(lead.Ref.Source); err != nil {
			return all, err
		}
		from, err := d.origins.For(ctx, lead.Ref.Source)
		if err != nil {
			return all, err
		}
		part, err := from.Discover(ctx, lead.Ref, lead.Query)
		all.Add(part)
		if err != nil && (!lead.Optional || !errors.Is(err, skill.ErrNoSkill)) {
			return all, err
		}
		for _, next := range part.Leads {
			switch agreed := next.Ref.Source == ref.Source || draft.agreesTo(next.Ref.Source); {
			case agreed:
				queue = append(queue, next)
			case next.Optional:
				all.Leads = append(all.Leads, next)
			default:
				return all, &ConsentError{skill.Name(next.Name), next.Ref.Source, namespaceOf(next.Ref.Source)}
			}
		}
	}
	if len(all.Skills) == 0 && len(all.Leads) > 0 && !query.List {
		return all, fmt.Errorf("%s: %w outside its submodules", ref.Source, skill.ErrNoSkill)
	}
	return all, nil
}

// checkAddress keeps a secret out of a lock that does not have it already.
func (d drafter) checkAddress(source skill.Source) error {
	for _, entry := range d.old.Skills {
		if entry.Source == source {
			return nil
		}
	}
	return skill.CheckAddress(string(source))
}

// agreesTo reports whether the manifest names a source in any way.
func (d *draft) agreesTo(source skill.Source) bool {
	g := newGraph(d, trust.Policy{})
	return g.rootNamespaces[namespaceOf(source)] || trust.Covers(g.agreed, source)
}

// withoutRenamed leaves out what the project has under another name than it would get now.
func (d drafter) withoutRenamed(skills []origin.Found) []origin.Found {
	type place struct {
		source skill.Source
		path   string
	}
	installedAs := map[place]skill.Name{}
	for name, entry := range d.old.Skills {
		installedAs[place{entry.Source, origin.OfferOf(entry).Path}] = name
	}
	return slices.DeleteFunc(skills, func(found origin.Found) bool {
		at := place{found.Ref.Source, found.Path}
		if found.Ref.Skill == "" {
			at.path = "."
		}
		name, installed := installedAs[at]
		isRenamed := found.As != "" || d.old.Skills[name].RenamedFrom != ""
		return installed && isRenamed && name != found.Name() && !traitsOf(at.source).Artifacts
	})
}

// listing finds the skill that the manifest has under this very reference, which
// spares a repeated command the network.
func (d *draft) listing(ref skill.Ref) (origin.Found, bool) {
	if ref.Skill == "" && ref.Name == "" {
		return origin.Found{}, false
	}
	for name, root := range d.roots {
		options := d.manifest.Options[name]
		isOneSkill := ref.Skill != "" && !traitsOf(ref.Source).InPlace || options.RenamedFrom != "" && ref.Name == name
		if isOneSkill && root.Source == ref.Source && cmp.Or(ref.Name, name) == name && root.Target() == ref.Target() {
			return origin.Found{Ref: rootNeed(root, options).ref, As: name}, true
		}
	}
	return origin.Found{}, false
}

// addRoot writes one skill into the draft. It never lets a skill take the place
// of another of the same name.
func (d drafter) addRoot(draft *draft, found origin.Found) error {
	ref, upstream := found.Ref, found.Ref.Name
	ref.Name = found.Name()
	if d.held[ref.Name] {
		return nil
	}
	if found.Err != nil {
		return found.Err
	}
	existing, listed := draft.roots[ref.Name]
	if listed && d.request.All && existing.Source == ref.Source && !namesVersion(ref) {
		// Taking everything leaves a listed skill its folder and its range.
		draft.added[ref.Name] = existing
		return nil
	}
	if listed && isCopyOf(existing, d.old.Skills[ref.Name], found) {
		// The locked folder stays the skill's, whichever copy would be chosen today.
		ref.Skill = existing.Skill
	} else if listed {
		if err := checkSameSkill(existing, draft.manifest.Options[ref.Name], d.old.Skills[ref.Name], found); err != nil {
			return err
		}
	}
	if earlier, twice := draft.added[ref.Name]; twice && earlier.Target() != ref.Target() {
		return fmt.Errorf("%s is asked for twice, as %s and as %s", ref.Name, earlier.Target(), ref.Target())
	}
	draft.added[ref.Name] = ref
	// Naming a skill again without a version leaves it the range that it has. For
	// git it does not, since a bare address means the default branch.
	keepsRange := !namesVersion(ref) && traitsOf(ref.Source).Artifacts
	if listed && (keepsRange || existing.Target() == ref.Target()) {
		return nil
	}
	draft.setSkill(ref)
	if ref.Name != upstream {
		draft.changeOptions(ref.Name, func(options *lockfile.Options) { options.RenamedFrom = string(upstream) })
	}
	return nil
}

// isCopyOf reports whether a skill was found in the listed one's folder, or in a copy of it.
func isCopyOf(listed skill.Ref, locked lockfile.Entry, found origin.Found) bool {
	if listed.Source != found.Ref.Source || locked.Source != listed.Source {
		return false
	}
	folder := origin.OfferOf(locked).Path
	return folder == found.Path || slices.Contains(found.Copies, folder)
}

// checkSameSkill refuses a skill from another source or folder than the listed one.
func checkSameSkill(listed skill.Ref, options lockfile.Options, locked lockfile.Entry, found origin.Found) error {
	moved := &MovedError{Name: listed.Name, From: listed.Source, To: found.Ref.Source}
	if moved.From != moved.To {
		return moved
	}
	moved.FromPath, moved.ToPath = origin.SelectedPath(listed), origin.SelectedPath(found.Ref)
	if locked.Source == listed.Source {
		moved.FromPath = origin.OfferOf(locked).Path
	}
	if upstream := rootNeed(listed, options).ref.Name; upstream != found.Ref.Name {
		moved.FromPath, moved.ToPath = cmp.Or(moved.FromPath, string(upstream)), cmp.Or(found.Path, string(found.Ref.Name))
		return moved
	}
	if moved.FromPath != "" && moved.ToPath != "" && moved.FromPath != moved.ToPath {
		return moved
	}
	return nil
}
