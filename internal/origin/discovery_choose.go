package origin

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"skillpkg/internal/discovery"
	"skillpkg/internal/source"
	"skillpkg/skill"
)

// A chooser finds the skills of a set that a reference means.
type chooser struct {
	set   *source.Set
	ref   skill.Ref
	query Query
	scope discovery.Scope
	// catalogue is nil for as long as a path has sufficed.
	catalogue *discovery.Catalogue
	result    Discovery
}

// chooseIn returns the skills of a set that a reference means.
func chooseIn(ctx context.Context, set *source.Set, ref skill.Ref, query Query) (Discovery, error) {
	c := &chooser{set: set, ref: ref, query: query, scope: discovery.Scope{AgentDirs: query.AgentDirs}}
	c.query.All = query.All || query.List
	if err := c.choose(ctx); err != nil {
		return Discovery{}, fmt.Errorf("%s: %w", ref.Source, c.explained(err))
	}
	return c.result, nil
}

// explained adds to a failure what could not be read, which may well be its cause.
func (c *chooser) explained(err error) error {
	for _, note := range c.result.Notes {
		err = fmt.Errorf("%w\n  %s", err, note)
	}
	return err
}

func (c *chooser) choose(ctx context.Context) error {
	if c.query.Plugin != "" || c.query.followed != nil {
		return c.chooseInPlugin(ctx)
	}
	// A path needs no other skill to be read, or even fetched.
	atPath, err := c.atPath()
	if err != nil {
		return err
	}
	isPath := strings.ContainsAny(c.ref.Skill, `/\`) || c.ref.Skill == "."
	if atPath != nil && (isPath || atPath.Stated().Stated == c.ref.Skill) {
		return c.takeAtPath(ctx, atPath)
	}
	usual, err := c.set.InUsualPlace(c.ref.Skill)
	if err != nil {
		return err
	}
	if usual != nil && atPath == nil {
		return c.take(discovery.Offer{Skill: usual.Stated(), Name: skill.Name(c.ref.Skill), Unique: true})
	}
	if err := c.look(ctx); err != nil {
		return err
	}
	if atPath != nil && !c.hasSkillNamed(c.ref.Skill) {
		return c.takeAtPath(ctx, atPath)
	}
	if c.ref.Skill == "" {
		return c.takeOffered()
	}
	return c.takeSelected(ctx)
}

func (c *chooser) atPath() (*source.Found, error) {
	if c.ref.Skill == "" {
		return nil, nil
	}
	return c.set.SkillAt(c.ref.Skill)
}

func (c *chooser) hasSkillNamed(name string) bool {
	return slices.ContainsFunc(c.catalogue.Named(name), func(offer discovery.Offer) bool { return offer.Stated == name })
}

func (c *chooser) look(ctx context.Context) (err error) {
	c.catalogue, err = c.set.Discover(ctx, c.scope)
	if err == nil {
		c.result.Notes, c.result.Plugins = c.catalogue.Warnings, c.catalogue.Plugins
	}
	return err
}

func (c *chooser) takeAtPath(ctx context.Context, found *source.Found) error {
	stated := found.Stated()
	offer := discovery.Offer{Skill: stated, Name: discovery.NearestName(stated.Stated)}
	// PLUGIN-NAME=PATH is how the manifest has a skill that was renamed after its plugin.
	if c.ref.Name != "" && c.ref.Name != offer.Name && strings.HasSuffix(string(c.ref.Name), "-"+string(offer.Name)) {
		if err := c.look(ctx); err != nil {
			return err
		}
		if known, ok := c.catalogue.At(found.Path); ok && known.Name == c.ref.Name {
			offer = known
		}
	}
	return c.take(offer)
}

func (c *chooser) chooseInPlugin(ctx context.Context) error {
	if err := c.look(ctx); err != nil {
		return err
	}
	plugin, err := c.plugin(ctx)
	if err != nil {
		return err
	}
	if plugin.Elsewhere.Source != "" {
		lead := Lead{Name: plugin.Name, Ref: plugin.Elsewhere, Query: c.query}
		lead.Ref.Name, lead.Ref.Skill = c.ref.Name, c.ref.Skill
		lead.Query.Plugin, lead.Query.followed = "", plugin
		return c.lead(lead)
	}
	c.scope.Plugin = plugin
	if err := c.look(ctx); err != nil {
		return err
	}
	c.result.Plugins = nil
	parts := strings.Join(plugin.LeftBehind, ", ")
	if len(c.catalogue.Offers) == 0 {
		return fmt.Errorf("the plugin %s has no skills%s", plugin.Name, prefixed(", only ", parts))
	}
	if parts != "" {
		c.result.Notes = append(slices.Clip(c.result.Notes), fmt.Sprintf("only the skills of the plugin %s are installed, not its %s", plugin.Name, parts))
	}
	if c.ref.Skill != "" {
		return c.takeSelected(ctx)
	}
	c.query.All = true
	return c.takeOffered()
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

func (c *chooser) plugin(ctx context.Context) (*discovery.Plugin, error) {
	if c.query.followed != nil {
		listing, err := c.set.Listing(ctx)
		if err != nil {
			return nil, err
		}
		return c.query.followed.In(listing), nil
	}
	plugin := c.catalogue.Plugin(c.query.Plugin)
	if plugin == nil {
		missing := &NoSuchPluginError{Name: c.query.Plugin}
		for _, known := range c.catalogue.Plugins {
			missing.Known = append(missing.Known, known.Name)
		}
		return nil, missing
	}
	if plugin.Refused != nil {
		return nil, fmt.Errorf("there is no way to install the plugin %s: %w", plugin.Name, plugin.Refused)
	}
	return plugin, nil
}

// lead refuses a way from another machine's files to this one's.
func (c *chooser) lead(lead Lead) error {
	if isOnThisMachine(lead.Ref.Source) && !isOnThisMachine(c.ref.Source) {
		return fmt.Errorf("%s leads to %s, and a source elsewhere may not name files of this machine", lead.Name, lead.Ref.Source)
	}
	c.result.Leads = append(c.result.Leads, lead)
	return nil
}

func isOnThisMachine(from skill.Source) bool {
	return KindOf(from).Traits().InPlace || strings.HasPrefix(from.Location(), "file:")
}

// takeOffered serves a reference that selects no skill.
func (c *chooser) takeOffered() error {
	offered, every := c.catalogue.All(), c.catalogue.Offers
	isBorrowed := len(every) == 1 && every[0].PassedOver == discovery.Installed
	switch {
	case c.ref.Name != "" && len(every) > 1:
		return c.takeNamed(string(c.ref.Name))
	case len(every) == 1 && !c.query.All, len(every) == 1 && len(offered) == 0 && !c.query.List && !isBorrowed:
		return c.take(every...)
	case c.query.All || len(offered) == 0:
		return c.takeAll(offered)
	case len(offered) == 1:
		return c.take(offered...)
	case offered[0].Path == "":
		// Scripts rely on a repository that is a skill needing no choice.
		c.result.Below = len(offered) - 1
		return c.take(offered[0])
	}
	return &source.SeveralError{Choices: source.Choices(offered)}
}

func (c *chooser) takeAll(offered []discovery.Offer) error {
	for _, offer := range c.catalogue.Offers {
		if offer.PassedOver != "" && offer.PassedOver != discovery.Nested {
			c.result.PassedOver = append(c.result.PassedOver, offer)
		}
	}
	for _, module := range c.catalogue.Submodules {
		if err := c.leadToSubmodule(module, "", len(offered) > 0 || len(c.catalogue.Submodules) > 1); err != nil {
			c.result.Notes = append(slices.Clip(c.result.Notes), err.Error())
		}
	}
	switch {
	case len(offered) > 0 || len(c.result.Leads) > 0:
		return c.take(offered...)
	case len(c.catalogue.Offers) == 0 && len(c.catalogue.Plugins) == 0:
		return cmp.Or(c.set.CheckNotEmpty(), skill.ErrNoSkill)
	case c.query.List:
		return nil
	}
	return &NothingOfferedError{len(c.catalogue.Offers), len(c.catalogue.Plugins)}
}

func (c *chooser) leadToSubmodule(module discovery.Submodule, inside string, optional bool) error {
	ref, err := module.Reference(c.ref.Source)
	if err != nil {
		return fmt.Errorf("the submodule %s is left out, since .gitmodules gives no usable address for it", module.Path)
	}
	ref.Name, ref.Skill = c.ref.Name, inside
	return c.lead(Lead{Name: module.Path, Ref: ref, Query: c.query, Optional: optional})
}

// takeSelected serves a pattern, a name, a folder of skills, or a submodule.
func (c *chooser) takeSelected(ctx context.Context) error {
	selector := c.ref.Skill
	if strings.Contains(selector, "*") {
		if matching := c.catalogue.Matching(selector); len(matching) > 0 {
			return c.take(matching...)
		}
		return c.noSuchSkill(selector)
	}
	listing, err := c.set.Listing(ctx)
	if err != nil {
		return err
	}
	folder := source.FolderOf(selector)
	folder = cmp.Or(listing.Links[folder], folder)
	holdsSkills := listing.HoldsSkills(folder)
	if len(c.catalogue.Named(selector)) > 0 && (!holdsSkills || c.hasSkillNamed(selector)) {
		return c.takeNamed(selector)
	}
	if module, inside, ok := listing.SubmoduleAt(folder); ok {
		return c.leadToSubmodule(module, inside, false)
	}
	if !holdsSkills {
		return c.noSuchSkill(selector)
	}
	c.scope.Folder = folder
	if err := c.look(ctx); err != nil {
		return err
	}
	return c.takeOffered()
}

func (c *chooser) takeNamed(name string) error {
	offers := c.catalogue.Named(name)
	switch len(offers) {
	case 0:
		return c.noSuchSkill(name)
	case 1:
		return c.take(offers...)
	}
	return &source.SeveralError{Name: discovery.NearestName(name), Choices: source.Choices(offers)}
}

func (c *chooser) noSuchSkill(selector string) error {
	if len(c.catalogue.Offers) == 0 && len(c.catalogue.Plugins) == 0 {
		return cmp.Or(c.set.CheckNotEmpty(), skill.ErrNoSkill)
	}
	return &source.NoSuchSkillError{Selector: selector, Choices: source.Choices(c.catalogue.All())}
}

func (c *chooser) take(offers ...discovery.Offer) error {
	for _, offer := range offers {
		found, err := c.set.At(offer.Path)
		if err != nil {
			return err
		}
		c.result.Skills = append(c.result.Skills, c.describe(found, offer))
	}
	return nil
}

// describe says how the manifest is to keep a skill.
func (c *chooser) describe(found *source.Found, offer discovery.Offer) Found {
	described := Found{
		Ref: c.ref, Path: cmp.Or(found.Path, "."), Description: offer.Description, Plugin: offer.Plugin, Version: offer.Version,
		Needs: func() ([]Need, error) { return needsOf(c.set, found, c.ref, c.query) },
	}
	upstream, err := found.Name()
	switch {
	case offer.IsRenamed():
		described.As = offer.Name
		upstream, err = cmp.Or(upstream, skill.Name(offer.Stated)), nil
	case err == nil && c.ref.Name != "" && c.ref.Name != upstream:
		err = &WrongNameError{Wanted: c.ref.Name, Found: upstream, Source: c.ref.Source}
	}
	if err != nil {
		described.Err = fmt.Errorf("%s: %w", strings.TrimSuffix(string(c.ref.Source)+"/"+found.Path, "/"), err)
		return described
	}
	described.Ref.Name, described.Ref.Skill = upstream, c.selectorOf(offer)
	if found.Dir != "" {
		described.Ref.Source, described.Ref.Skill = skill.PathSource(c.ref.Source.Location()+"/"+found.Path), ""
	}
	if c.catalogue != nil {
		described.Copies = c.catalogue.CopiesOf(offer)
	}
	return described
}

// selectorOf returns a skill's name where that alone finds it in the whole source,
// which lets upstream move its folder. Otherwise it returns its path.
func (c *chooser) selectorOf(offer discovery.Offer) string {
	folder := cmp.Or(offer.Path, ".")
	selected := source.FolderOf(c.ref.Skill)
	byPath := c.ref.Skill != "" && (selected == offer.Path || c.scope.Folder != "")
	// The skill's own tags may go by its folder's name.
	byFolderName := !c.ref.Range.IsZero() && path.Base(folder) != string(offer.Name)
	if byPath || byFolderName || offer.IsRenamed() || !offer.Unique {
		return folder
	}
	return string(offer.Name)
}
