package origin

import (
	"cmp"
	"fmt"

	"skillpkg/internal/discovery"
	"skillpkg/skill"
)

// A Query says how to choose among the skills of a source.
type Query struct {
	// All takes every skill, where there are several.
	All bool
	// List is like All for a caller that only shows the skills. Finding none is no error.
	List bool
	// Plugin keeps to the skills of the plugin with that name.
	Plugin string
	// AgentDirs are the project directories of the agents that the project serves.
	AgentDirs []string

	// followed is the entry of another source's marketplace that led here.
	followed *discovery.Plugin
}

// A Discovery is what a reference turned out to mean.
type Discovery struct {
	Skills []Found
	// Notes say what is wrong with the source, or what it has that is left behind.
	Notes []string
	// PassedOver are the skills that taking everything leaves out.
	PassedOver []discovery.Offer
	// Below counts the skills under a root skill that was taken alone.
	Below   int
	Plugins []*discovery.Plugin
	// Leads are other sources that hold some or all of what was asked for.
	Leads []Lead
}

// Add takes in what a further source has given, but for its leads.
func (d *Discovery) Add(more Discovery) {
	d.Skills = append(d.Skills, more.Skills...)
	d.Notes = append(d.Notes, more.Notes...)
	d.PassedOver = append(d.PassedOver, more.PassedOver...)
	d.Plugins = append(d.Plugins, more.Plugins...)
	d.Below += more.Below
}

// A Lead is a plugin or a submodule whose files are in another source. It may
// be followed only with the user's consent.
type Lead struct {
	// Name is the plugin's name, or the submodule's path.
	Name  string
	Ref   skill.Ref
	Query Query
	// Optional is set for a submodule that nobody asked for, and that may hold no skill.
	Optional bool
}

// A Found is one skill that a reference means.
type Found struct {
	// Ref is what the manifest keeps, with upstream's name.
	Ref skill.Ref
	// As is the name to install it under, where upstream's cannot serve.
	As skill.Name
	// Path is the skill's folder within the source, "." being the top.
	Path string
	// Copies are the other folders that hold the same skill.
	Copies []string
	// These are what the source says of the skill, and are not checked.
	Description, Plugin, Version string
	// Needs, if set, reads the skill and says what it refers to outside its folder.
	Needs func() ([]Need, error)
	// Err says why this skill cannot be used. The others are not affected.
	Err error
}

// Name returns the name that the skill is installed under.
func (f Found) Name() skill.Name { return cmp.Or(f.As, f.Ref.Name) }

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
	if e.PassedOver == 0 {
		return fmt.Sprintf("the source holds no skill itself, and lists %d plugins", e.Plugins)
	}
	return fmt.Sprintf("each of the source's %d skills is internal, unusable or installed from others", e.PassedOver)
}
