package discovery

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"skillpkg/skill"
)

// A Choice is a skill that could have been meant.
type Choice struct {
	Name skill.Name // "" if the front matter gives none
	Path string     // "." for the top; [Locate] takes it
}

// A SeveralError reports that more than one skill could be meant.
type SeveralError struct {
	// Name is set when the choices are different skills of that one name.
	Name    skill.Name
	Choices []Choice
}

func (e *SeveralError) Error() string {
	if e.Name != "" {
		return fmt.Sprintf("%d skills with different files are named %q", len(e.Choices), e.Name)
	}
	return fmt.Sprintf("the source holds %d skills, and none was named", len(e.Choices))
}

// A NoSuchSkillError reports a name or path that no skill of the source has.
type NoSuchSkillError struct {
	Selector string
	Choices  []Choice
	// IsPlugin is set where a plugin has that name.
	IsPlugin bool
}

func (e *NoSuchSkillError) Error() string {
	return fmt.Sprintf("the source holds no skill with the name or path %q", e.Selector)
}

// choicesOf describes offers as an error lists them.
func choicesOf(offers []Offer) []Choice {
	list := make([]Choice, len(offers))
	for i, offer := range offers {
		list[i] = Choice{offer.Name, cmp.Or(offer.Path, ".")}
	}
	return list
}

// A NoSuchPluginError reports a name that no plugin of a source has.
type NoSuchPluginError struct {
	Name  string
	Known []string
}

func (e *NoSuchPluginError) Error() string {
	if len(e.Known) == 0 {
		return "the source has no plugins"
	}
	return fmt.Sprintf("the source has no plugin named %q", e.Name)
}

// A NothingOfferedError reports a source whose skills must each be asked for:
// all are passed over, or in plugins that lie elsewhere.
type NothingOfferedError struct {
	PassedOver, Plugins int
}

func (e *NothingOfferedError) Error() string {
	if e.PassedOver == 0 && e.Plugins == 1 {
		return "the source holds no skill itself, and lists 1 plugin"
	}
	if e.PassedOver == 0 {
		return fmt.Sprintf("the source holds no skill itself, and lists %d plugins", e.Plugins)
	}
	return fmt.Sprintf("each of the source's %d skills is internal, unusable or installed from others", e.PassedOver)
}

// NoSuchSkill returns the error for a selector that finds nothing in the catalogue.
func (c *Catalogue) NoSuchSkill(selector string) error {
	isPlugin := slices.ContainsFunc(c.Plugins, func(p *Plugin) bool { return p.Name == selector })
	return &NoSuchSkillError{Selector: selector, Choices: choicesOf(c.All()), IsPlugin: isPlugin}
}

// IsMissing reports an error that says that a source lacks the wanted skill or plugin.
func IsMissing(err error) bool {
	return errors.As(err, new(*NoSuchSkillError)) || errors.As(err, new(*NoSuchPluginError)) || errors.Is(err, skill.ErrNoSkill)
}
