package query

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"skillpkg/install/internal/draft"
	"skillpkg/internal/discovery"
	"skillpkg/internal/origin"
	"skillpkg/internal/report"
	"skillpkg/internal/source"
	"skillpkg/skill"
)

// A Listing is what a source offers. Nothing in it has been checked.
type Listing struct {
	// Skills are those that --all would take.
	Skills []Listed `json:"skills"`
	// PassedOver are those that must be named.
	PassedOver []Listed       `json:"passed_over"`
	Plugins    []ListedPlugin `json:"plugins"`
	Warnings   []report.Note  `json:"-"`
}

// Listed is one skill of a [Listing].
type Listed struct {
	Name        skill.Name `json:"name"`
	Description string     `json:"description"`
	Version     string     `json:"version,omitempty"`
	Plugin      string     `json:"plugin,omitempty"`
	Path        string     `json:"path,omitempty"`
	// Reason says why it is passed over: "sample", "internal", "unusable" or "namesake".
	Reason string `json:"reason,omitempty"`
}

// A ListedPlugin is one that --plugin can name.
type ListedPlugin struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Source is set for a plugin whose skills are elsewhere, and so not listed.
	Source  skill.Source `json:"source,omitempty"`
	Version string       `json:"version,omitempty"`
	// Skills counts those that it has, and Parts names the rest, such as "hooks".
	Skills int      `json:"skills,omitempty"`
	Parts  []string `json:"parts,omitempty"`
}

// Holds words what the plugin has.
func (p ListedPlugin) Holds() string {
	switch p.Skills {
	case 0:
		return strings.Join(p.Parts, ", ")
	case 1:
		return strings.Join(append([]string{"1 skill"}, p.Parts...), ", ")
	}
	return strings.Join(append([]string{fmt.Sprintf("%d skills", p.Skills)}, p.Parts...), ", ")
}

// List returns what the source of a typed reference offers to the project's agents, or
// what one plugin of it does. It fetches no skill but for its SKILL.md.
func (v *View) List(ctx context.Context, typed skill.Ref, plugin string) (*Listing, error) {
	found, err := draft.List(ctx, v.State, v.store.Origins, typed, plugin)
	if err != nil {
		return nil, err
	}
	return listingOf(typed, found)
}

// LacksRef reports whether a git repository says that it has no such branch, tag or
// commit. Any other failure is left to the command that goes on to use the reference.
func (v *View) LacksRef(ctx context.Context, ref skill.Ref) bool {
	from, err := v.store.Origins.For(ctx, ref.Source)
	if err == nil {
		_, err = from.Offers(ctx, origin.Ask(ref))
	}
	_, lacks := errors.AsType[*source.NoSuchRefError](err)
	return lacks
}

func listingOf(typed skill.Ref, found origin.Discovery) (*Listing, error) {
	listing := &Listing{Skills: []Listed{}, PassedOver: []Listed{}, Plugins: []ListedPlugin{}, Warnings: []report.Note{}}
	for _, s := range found.Skills {
		if s.Err != nil && len(found.Skills) == 1 {
			return nil, s.Err
		}
		if s.Err == nil {
			listing.Skills = append(listing.Skills, Listed{Name: s.Name(), Description: s.Description, Version: s.Version, Plugin: s.Plugin, Path: s.Path})
		}
	}
	for _, offer := range found.PassedOver {
		listed := Listed{offer.Name, offer.Description, offer.Version, offer.Plugin, offer.Path, string(offer.PassedOver)}
		if offer.PassedOver == discovery.Unusable {
			listed.Description = offer.Fault
		}
		if offer.PassedOver != discovery.Copy {
			listing.PassedOver = append(listing.PassedOver, listed)
		}
	}
	for _, plugin := range found.Plugins {
		if len(plugin.Skills)+len(plugin.LeftBehind) > 0 || plugin.Elsewhere.Source != "" {
			listing.Plugins = append(listing.Plugins, ListedPlugin{
				plugin.Name, plugin.Description, plugin.Elsewhere.Source, plugin.Version(), len(plugin.Skills), plugin.LeftBehind,
			})
		}
	}
	found.PassedOver = nil
	listing.Warnings = append(listing.Warnings, draft.DiscoveryNotes(typed, found)...)
	return listing, nil
}
