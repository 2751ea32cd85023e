package discovery

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"skillpkg/internal/jsontext"
	"skillpkg/internal/plugin"
	"skillpkg/skill"
)

// A Whole is a plugin that is taken with all its parts.
type Whole struct {
	*Plugin
	// Selector is the path by which a manifest is to find it again, or "" if its name does.
	Selector string
	// Definition is what another source's marketplace says of it, where its own files do not.
	Definition string
}

// A market is a source whose marketplace has led to another.
type market struct {
	ref       skill.Ref
	catalogue *Catalogue
}

// Folder is where the plugin lies in its source. The top is "".
func (p *Plugin) Folder() string { return p.folder }

// Entry is what its marketplace says of it.
func (p *Plugin) Entry() plugin.Definition { return p.entry }

// IsOneSkill reports a plugin with a SKILL.md at its top. It is installed as that
// skill, whose folder has all the rest.
func (p *Plugin) IsOneSkill() bool { return p.isSkill && !p.ListedOnly }

// IsLocal reports whether its files are in the source that lists it.
func (p *Plugin) IsLocal() bool { return p.Elsewhere.Source == "" && p.Refused == nil }

func (p *Plugin) isEmpty() bool { return !p.hasManifest && len(p.Skills)+len(p.LeftBehind) == 0 }

// chooseWhole serves a reference to a plugin.
func (c *chooser) chooseWhole(ctx context.Context) error {
	if err := c.look(ctx); err != nil {
		return err
	}
	c.result.Plugins = nil
	c.query.Plugin = cmp.Or(c.ref.Skill, string(c.ref.Name))
	found, err := c.plugin()
	switch {
	case err != nil:
		return err
	case !found.IsLocal():
		return c.leadTo(found, &market{c.ref, c.catalogue})
	case found.IsOneSkill():
		at, _ := c.catalogue.listing.search(found.folder)
		c.ref.Name, c.ref.Skill = "", cmp.Or(found.folder, ".")
		return c.takeAtPath(ctx, c.catalogue.listing.Skills[at])
	case found.isEmpty():
		return fmt.Errorf("the plugin %s has nothing in its folder %q", found.Name, cmp.Or(found.folder, "."))
	}

	whole := &Whole{Plugin: found}
	if named, _ := c.catalogue.LocatePlugin(found.Stated, "", ""); named == nil || named.folder != found.folder {
		whole.Selector = cmp.Or(found.folder, ".")
	}
	isFromAfar := c.query.followed != nil || c.ref.Definition != ""
	if isFromAfar && !found.ListedOnly && (!found.hasManifest || found.entry.Defines()) {
		whole.Selector, whole.Definition = cmp.Or(found.folder, "."), found.entry.JSON()
	}
	c.result.Whole = whole
	return c.leadToDependencies(found, map[*Plugin]bool{})
}

// leadTo leads to a plugin of a marketplace, wherever its files are.
func (c *chooser) leadTo(found *Plugin, in *market) error {
	lead := Lead{Name: found.Name, Ref: found.Elsewhere, Query: Query{followed: found, market: in}}
	if found.Refused != nil {
		return fmt.Errorf("there is no way to install the plugin %s: %w", found.Name, found.Refused)
	}
	entry := in.ref
	entry.Name, entry.Skill, entry.Definition = "", found.Name, ""
	if found.IsLocal() {
		lead.Ref, lead.Query = entry, Query{}
		lead.Ref.Range = skill.Range{}
	} else {
		lead.Entry = entry
	}
	lead.Ref.Plugin = true
	return c.lead(lead)
}

// leadToDependencies leads to those that do not lie beside the plugin. The solver finds the others.
func (c *chooser) leadToDependencies(parent *Plugin, seen map[*Plugin]bool) error {
	for _, name := range parent.dependencies() {
		in := &market{c.ref, c.catalogue}
		found := in.catalogue.Plugin(name)
		if found == nil && c.query.market != nil {
			in = c.query.market
			found = in.catalogue.Plugin(name)
		}
		if found == nil || seen[found] {
			continue
		}
		seen[found] = true
		var err error
		if found.IsLocal() && in != c.query.market {
			err = c.leadToDependencies(found, seen)
		} else {
			err = c.leadTo(found, in)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// LocatePlugin returns the plugin of this source that states a name, or that lies in the
// folder which a selector gives. A definition, in JSON, stands for its marketplace's entry.
func (c *Catalogue) LocatePlugin(name, selector, definition string) (*Plugin, error) {
	folder := FolderOf(selector)
	if definition != "" {
		var entry plugin.Definition
		if err := jsontext.Decode([]byte(definition), &entry); err != nil {
			return nil, fmt.Errorf("the definition of the plugin %s: %w", name, err)
		}
		entry.Name = name
		return newPlugins(c.listing).at(folder, entry, false), nil
	}
	isThere := func(p *Plugin) bool { return p.IsLocal() && (selector == "" || p.folder == folder) }
	for _, matches := range []func(*Plugin) bool{
		func(p *Plugin) bool { return isThere(p) && string(NearestName(p.Stated)) == name },
		func(p *Plugin) bool { return isThere(p) && (p.Name == name || selector != "" && !p.ListedOnly) },
	} {
		if at := slices.IndexFunc(c.plugins.all, matches); at >= 0 {
			return c.plugins.all[at], nil
		}
	}
	if selector != "" {
		if unlisted := newPlugins(c.listing).at(folder, plugin.Definition{Name: name}, false); unlisted.hasManifest {
			return unlisted, nil
		}
	}
	return nil, c.noSuchPlugin(name)
}

func (c *Catalogue) noSuchPlugin(name string) error {
	missing := &NoSuchPluginError{Name: name}
	for _, known := range c.Plugins {
		missing.Known = append(missing.Known, known.Name)
	}
	return missing
}
