package draft

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"skillpkg/install/internal/project"
	"skillpkg/internal/agent"
	"skillpkg/internal/discovery"
	"skillpkg/internal/origin"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

// A Choice says which skills of a source to take, beyond what a reference says.
type Choice struct {
	// Plugin takes the skills of one plugin of a marketplace. For the whole of it, see [skill.Ref].
	Plugin string
	// Only, if set, keeps to the skills that [List] gives under these names.
	Only []skill.Name
	// WithLinked also takes the skills that a chosen one refers to as ../NAME.
	WithLinked bool
}

// Discover returns the skills that a typed reference means, with what is to be said of the others.
func Discover(ctx context.Context, state *project.State, origins *origin.Set, typed skill.Ref, all bool) ([]origin.Found, []report.Note, error) {
	d := newDrafter(state, origins, Wish{All: all})
	ref, err := d.inFull(ctx, typed)
	if err != nil {
		return nil, nil, err
	}
	found, err := d.discover(ctx, typed, ref)
	return found.Skills, DiscoveryNotes(typed, found), err
}

// List returns all that the source of a typed reference offers to the project's agents.
func List(ctx context.Context, state *project.State, origins *origin.Set, typed skill.Ref, plugin string) (origin.Discovery, error) {
	d := newDrafter(state, origins, Wish{All: true, Choose: Choice{Plugin: plugin}})
	ref, err := d.inFull(ctx, typed)
	if err != nil {
		return origin.Discovery{}, err
	}
	query := d.query()
	query.List = true
	return d.ask(ctx, ref, query)
}

// meantBy spares a repeated command the network, where the manifest has the very reference.
func (d *drafter) meantBy(ctx context.Context, typed skill.Ref) (origin.Discovery, error) {
	if found, ok := d.wish.Known[typed.Name]; ok {
		return origin.Discovery{Skills: []origin.Found{found}}, nil
	}
	ref, err := d.inFull(ctx, typed)
	if err != nil {
		return origin.Discovery{}, err
	}
	choice := d.wish.Choose
	if known, listed := d.listing(ref); listed && choice.Plugin == "" && !choice.WithLinked {
		return origin.Discovery{Skills: []origin.Found{known}}, nil
	}
	return d.discover(ctx, typed, ref)
}

// listing finds the skill that the manifest has under this very reference.
func (d *drafter) listing(ref skill.Ref) (origin.Found, bool) {
	if ref.Skill == "" && ref.Name == "" {
		return origin.Found{}, false
	}
	for name, root := range d.draft.Roots {
		isRenamed := d.draft.Manifest.Options[name].RenamedFrom != ""
		isOneSkill := ref.Skill != "" && !isOnDisk(ref) || isRenamed && ref.Name == name
		if isOneSkill && root.Source == ref.Source && cmp.Or(ref.Name, name) == name && root.Target() == ref.Target() && root.Plugin == ref.Plugin {
			return origin.Found{Ref: d.draft.UpstreamRef(name), As: name}, true
		}
	}
	return origin.Found{}, false
}

// discover asks a source which skills a reference means. Ref is the typed one in full.
func (d *drafter) discover(ctx context.Context, typed, ref skill.Ref) (origin.Discovery, error) {
	// The source knows a renamed skill by its own name only.
	upstream := d.draft.Manifest.Options[typed.Name].RenamedFrom
	isRenamed := upstream != "" && typed.IsBare()
	if isRenamed {
		ref.Name = skill.Name(upstream)
	}
	if ref.Plugin && typed.IsBare() {
		ref.Definition = d.draft.Manifest.Options[typed.Name].Definition
	}
	discovery, err := d.ask(ctx, ref, d.query())
	for i := 0; isRenamed && i < len(discovery.Skills); i++ {
		discovery.Skills[i].As = typed.Name
	}
	if ref.Plugin {
		return discovery, report.About(typed.Name, err)
	}
	for i, found := range discovery.Skills {
		discovery.Skills[i] = d.asLocked(found)
	}
	if d.wish.Choose.Only != nil {
		wanted := project.SetOf(d.wish.Choose.Only)
		discovery.Skills = slices.DeleteFunc(discovery.Skills, func(found origin.Found) bool { return !wanted[found.Name()] })
		discovery.PassedOver, discovery.Leads = nil, nil
	}
	if d.wish.All {
		discovery.Skills = d.withoutRenamed(discovery.Skills)
	}
	return discovery, report.About(typed.Name, err)
}

func (d *drafter) inFull(ctx context.Context, typed skill.Ref) (skill.Ref, error) {
	ref, err := d.draft.Expand(typed)
	if err != nil {
		return ref, err
	}
	ref, err = d.complete(ctx, ref)
	return ref, report.About(ref.Name, err)
}

func (d *drafter) query() discovery.Query {
	query := discovery.Query{All: d.wish.All, Plugin: d.wish.Choose.Plugin}
	for _, id := range d.draft.Manifest.Agents {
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
func (d *drafter) ask(ctx context.Context, ref skill.Ref, query discovery.Query) (origin.Discovery, error) {
	var all origin.Discovery
	queue := []discovery.Lead{{Ref: ref, Query: query}}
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
		if len(part.Skills) > 0 {
			part.Skills[0].Entry = lead.Entry
		} else if len(part.Leads) > 0 && lead.Entry.Source != "" {
			// The entry leads to a further marketplace, and it is the first that counts.
			part.Leads[0].Entry = lead.Entry
		}
		all.Add(part)
		if err != nil && (!lead.Optional || !errors.Is(err, skill.ErrNoSkill)) {
			return all, err
		}
		for _, next := range part.Leads {
			switch agreed := next.Ref.Source == ref.Source || d.draft.Agreed()(next.Ref.Source); {
			case slices.ContainsFunc(queue, func(earlier discovery.Lead) bool { return next.Ref.Plugin && earlier.Name == next.Name }):
				// Plugins may depend on each other.
			case agreed:
				queue = append(queue, next)
			case next.Optional:
				all.Leads = append(all.Leads, next)
			default:
				return all, project.NewSource(skill.Name(next.Name), next.Ref.Source)
			}
		}
	}
	if len(all.Skills) == 0 && len(all.Leads) > 0 && !query.List {
		return all, fmt.Errorf("%s: %w outside its submodules", ref.Source, skill.ErrNoSkill)
	}
	return all, nil
}

// checkAddress keeps a secret out of a lock that does not have it already.
func (d *drafter) checkAddress(source skill.Source) error {
	for _, entry := range d.draft.Locked().Skills {
		if entry.Source == source {
			return nil
		}
	}
	return skill.CheckAddress(string(source))
}

// withoutRenamed leaves out what the project has under another name than it would get now.
func (d *drafter) withoutRenamed(skills []origin.Found) []origin.Found {
	type place struct {
		source skill.Source
		path   string
	}
	installedAs := map[place]skill.Name{}
	for name, entry := range d.draft.Locked().Skills {
		installedAs[place{entry.Source, origin.OfferOf(entry).Path}] = name
	}
	return slices.DeleteFunc(skills, func(found origin.Found) bool {
		at := place{found.Ref.Source, found.Path}
		if found.Ref.Skill == "" {
			at.path = "."
		}
		name, installed := installedAs[at]
		isRenamed := found.As != "" || d.draft.Locked().Skills[name].RenamedFrom != ""
		return installed && isRenamed && name != found.Name() && !origin.TraitsOf(at.source).Artifacts
	})
}

// asLocked leaves a skill the folder that it was locked with, where that is its title.
func (d *drafter) asLocked(found origin.Found) origin.Found {
	entry := d.draft.Locked().Skills[found.Ref.Name]
	if entry.Source == found.Ref.Source && found.As == discovery.NearestName(string(entry.Name)) {
		found.As = ""
	}
	return found
}
