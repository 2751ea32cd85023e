package discovery

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"skillpkg/skill"
)

// Choose returns the skills of a source that a reference means.
func Choose(ctx context.Context, from Source, ref skill.Ref, query Query) (Selection, error) {
	if query.Authored && !query.All && ref.Skill == "" && from.IsSkill() {
		ref.Skill = "."
	}
	query.All = query.All || query.List || query.Authored
	c := &chooser{from: from, ref: ref, query: query, scope: Scope{AgentDirs: query.AgentDirs}}
	err := c.choose(ctx)
	if err == nil {
		return c.result, nil
	}
	// What could not be read may well be the cause.
	for _, note := range c.result.Notes {
		err = fmt.Errorf("%w\n  %s", err, note)
	}
	return Selection{}, err
}

// Locate returns the folder of the one skill that a manifest's name or path
// stands for. Unlike a typed name, that must be exact.
func Locate(ctx context.Context, from Source, selector string) (folder string, _ error) {
	c := &chooser{from: from, ref: skill.Ref{Skill: selector}}
	err := c.takeDirectly(ctx)
	if err == nil && len(c.result.Taken) == 0 {
		err = c.takeOnly(selector, c.catalogue.exactly(selector))
	}
	if err != nil {
		return "", err
	}
	return c.result.Taken[0].Path, nil
}

// A chooser finds the skills of a source that a reference means.
type chooser struct {
	from  Source
	ref   skill.Ref
	query Query
	scope Scope
	// catalogue is nil for as long as a path has sufficed.
	catalogue *Catalogue
	result    Selection
}

func (c *chooser) choose(ctx context.Context) error {
	if c.ref.Plugin {
		return c.chooseWhole(ctx)
	}
	if c.query.Plugin != "" || c.query.followed != nil {
		return c.chooseInPlugin(ctx)
	}
	err := c.takeDirectly(ctx)
	if err != nil || len(c.result.Taken) > 0 {
		return err
	}
	if c.ref.Skill == "" {
		return c.takeOffered()
	}
	return c.takeSelected(ctx)
}

// takeDirectly takes the skill whose folder the selector gives, which mostly needs
// no other skill to be read, or even fetched. Failing that, it reads the catalogue.
func (c *chooser) takeDirectly(ctx context.Context) error {
	selector := c.ref.Skill
	if selector == "" {
		return c.look(ctx)
	}
	atPath, err := c.from.Peek(FolderOf(selector))
	if err != nil {
		return err
	}
	if atPath == nil {
		return c.takeInUsualPlace(ctx, selector)
	}
	// Text that can be a name is one, unless only the path settles it.
	isPath := strings.ContainsAny(selector, `/\`) || selector == "."
	if !isPath && atPath.Stated != selector {
		err := c.look(ctx)
		if err != nil || c.hasSkillNamed(selector) {
			return err
		}
	}
	return c.takeAtPath(ctx, *atPath)
}

// takeInUsualPlace takes the skill in skills/NAME if it has that name, since no
// other copy could be preferred to it. Failing that, it reads the catalogue.
func (c *chooser) takeInUsualPlace(ctx context.Context, name string) error {
	if c.from.IsSkill() {
		return c.look(ctx)
	}
	folder := "skills/" + name
	usual, err := c.from.Peek(folder)
	if err != nil {
		return err
	}
	isThere := usual != nil && usual.Path == folder && usual.isNamed(name)
	if !isThere || usual.Fault != "" || usual.Internal {
		return c.look(ctx)
	}
	return c.take(Offer{Skill: *usual, Name: NearestName(name), Unique: true})
}

func (c *chooser) hasSkillNamed(name string) bool {
	return slices.ContainsFunc(c.catalogue.Named(name), func(offer Offer) bool { return offer.Stated == name })
}

func (c *chooser) look(ctx context.Context) (err error) {
	c.catalogue, err = c.from.Discover(ctx, c.scope)
	if err == nil {
		c.result.Notes, c.result.Plugins = c.catalogue.Warnings, c.catalogue.Plugins
	}
	return err
}

func (c *chooser) takeAtPath(ctx context.Context, stated Skill) error {
	offer := Offer{Skill: stated, Name: NearestName(stated.Stated)}
	// PLUGIN-NAME=PATH is how the manifest has a skill that was renamed after its plugin.
	if c.ref.Name != "" && c.ref.Name != offer.Name && strings.HasSuffix(string(c.ref.Name), "-"+string(offer.Name)) {
		if err := c.look(ctx); err != nil {
			return err
		}
		if known, ok := c.catalogue.at(stated.Path); ok && known.Name == c.ref.Name {
			offer = known
		}
	}
	return c.take(offer)
}

func (c *chooser) chooseInPlugin(ctx context.Context) error {
	if err := c.look(ctx); err != nil {
		return err
	}
	plugin, err := c.plugin()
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
	switch {
	case len(c.catalogue.Offers) == 0 && parts == "":
		return fmt.Errorf("the plugin %s has no skills", plugin.Name)
	case len(c.catalogue.Offers) == 0:
		return fmt.Errorf("the plugin %s has no skills, only %s", plugin.Name, parts)
	case parts != "":
		c.result.Notes = append(slices.Clip(c.result.Notes), fmt.Sprintf("only the skills of the plugin %s are installed, not its %s", plugin.Name, parts))
	}
	if c.ref.Skill != "" {
		return c.takeSelected(ctx)
	}
	c.query.All = true
	return c.takeOffered()
}

func (c *chooser) plugin() (*Plugin, error) {
	if c.query.followed != nil {
		return c.query.followed.in(c.catalogue.listing), nil
	}
	plugin := c.catalogue.Plugin(c.query.Plugin)
	if plugin == nil && c.ref.Plugin {
		return c.catalogue.LocatePlugin(cmp.Or(string(c.ref.Name), c.query.Plugin), c.ref.Skill, c.ref.Definition)
	}
	if plugin == nil {
		return nil, c.catalogue.noSuchPlugin(c.query.Plugin)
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
	return from.Kind() == skill.Path || strings.HasPrefix(from.Location(), "file:")
}

// takeOffered serves a reference that selects no skill.
func (c *chooser) takeOffered() error {
	offered, every := c.catalogue.All(), c.catalogue.Offers
	isBorrowed := len(every) == 1 && every[0].PassedOver == Installed
	switch {
	case c.ref.Name != "" && len(every) > 1:
		return c.takeOnly(string(c.ref.Name), c.catalogue.Named(string(c.ref.Name)))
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
	return &SeveralError{Choices: choicesOf(offered)}
}

func (c *chooser) takeAll(offered []Offer) error {
	c.result.Wholesale = true
	for _, offer := range c.catalogue.Offers {
		switch {
		case offer.PassedOver == "" || offer.PassedOver == Nested:
		case c.query.Authored && offer.needsMending():
			offered = append(offered, offer)
		default:
			c.result.PassedOver = append(c.result.PassedOver, offer)
		}
	}
	slices.SortFunc(offered, func(a, b Offer) int { return strings.Compare(a.Path, b.Path) })
	for _, module := range c.catalogue.Submodules {
		if err := c.leadToSubmodule(module, "", len(offered) > 0 || len(c.catalogue.Submodules) > 1); err != nil {
			c.result.Notes = append(slices.Clip(c.result.Notes), err.Error())
		}
	}
	switch {
	case len(offered) > 0 || len(c.result.Leads) > 0:
		return c.take(offered...)
	case len(c.catalogue.Offers) == 0 && len(c.catalogue.Plugins) == 0:
		return cmp.Or(c.from.CheckNotEmpty(), skill.ErrNoSkill)
	case c.query.List || c.query.Authored:
		return nil
	}
	return &NothingOfferedError{len(c.catalogue.Offers), len(c.catalogue.Plugins)}
}

func (c *chooser) leadToSubmodule(module Submodule, inside string, optional bool) error {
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
			c.result.Wholesale = true
			return c.take(matching...)
		}
		return c.noSuchSkill(selector)
	}
	listing := c.catalogue.listing
	folder := FolderOf(selector)
	folder = cmp.Or(listing.Links[folder], folder)
	holdsSkills := listing.holdsSkills(folder)
	if len(c.catalogue.Named(selector)) > 0 && (!holdsSkills || c.hasSkillNamed(selector)) {
		return c.takeOnly(selector, c.catalogue.Named(selector))
	}
	if module, inside, ok := listing.submoduleAt(folder); ok {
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

// takeOnly takes the one offer that has a name, and refuses none or several.
func (c *chooser) takeOnly(name string, offers []Offer) error {
	switch len(offers) {
	case 0:
		return c.noSuchSkill(name)
	case 1:
		return c.take(offers...)
	}
	return &SeveralError{Name: NearestName(name), Choices: choicesOf(offers)}
}

func (c *chooser) noSuchSkill(selector string) error {
	if len(c.catalogue.Offers) == 0 && len(c.catalogue.Plugins) == 0 {
		return cmp.Or(c.from.CheckNotEmpty(), skill.ErrNoSkill)
	}
	return c.catalogue.NoSuchSkill(selector)
}

func (c *chooser) take(offers ...Offer) error {
	for _, offer := range offers {
		taken := Taken{Offer: offer, Selector: c.selectorOf(offer)}
		if c.catalogue != nil {
			taken.Copies = c.catalogue.copiesOf(offer)
		}
		c.result.Taken = append(c.result.Taken, taken)
	}
	return nil
}

// selectorOf returns a skill's name where that alone finds it in the whole source,
// which lets upstream move its folder. Otherwise it returns its path.
func (c *chooser) selectorOf(offer Offer) string {
	folder := cmp.Or(offer.Path, ".")
	selected := FolderOf(c.ref.Skill)
	byPath := c.ref.Skill != "" && (selected == offer.Path || c.scope.Folder != "")
	// The skill's own tags may go by its folder's name.
	byFolderName := !c.ref.Range.IsZero() && path.Base(folder) != string(offer.Name)
	if byPath || byFolderName || offer.IsRenamed() || !offer.Unique {
		return folder
	}
	return string(offer.Name)
}
