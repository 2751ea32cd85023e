package discovery

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"skillpkg/internal/slash"
	"skillpkg/skill"
)

// A Scope says which part of a source is looked at, and for whom.
type Scope struct {
	// Folder keeps to the skills at or below it.
	Folder string
	// Plugin keeps to the skills of that plugin.
	Plugin *Plugin
	// AgentDirs are the project directories of the chosen agents, such as
	// ".claude/skills". A source may keep a copy of a skill in each.
	AgentDirs []string
}

// A Reason says why a skill is taken only when it is named.
type Reason string

// The reasons.
const (
	Sample    Reason = "sample"    // test data, an example or a template
	Internal  Reason = "internal"  // metadata.internal
	Unusable  Reason = "unusable"  // no agent could load it
	Installed Reason = "installed" // the source has it from somebody else, for its own use
	Nested    Reason = "nested"    // it comes with the skill that holds it
	Set       Reason = "set"       // a collection in a registry
	Copy      Reason = "copy"      // another folder has the same skill
	Namesake  Reason = "namesake"  // another folder has a different skill of that name
)

// An Offer is one skill, as it would be installed.
type Offer struct {
	Skill
	// Name differs from the stated one where the skill has to be renamed.
	Name skill.Name
	// Plugin is the name of the plugin that it belongs to, or "".
	Plugin string
	// PassedOver is "" for a skill that taking everything takes.
	PassedOver Reason
	// Unique is set when the name finds this skill and no other in the whole source.
	Unique bool

	// plain is the name when nothing else competes for it.
	plain skill.Name
	place place
	// incidental is set where the folder is a sample's, or lies in another skill.
	incidental bool
}

// needsMending reports whether a fault alone keeps the skill from being offered.
func (o Offer) needsMending() bool {
	return o.PassedOver == Namesake || o.PassedOver == Unusable && !o.incidental
}

// IsRenamed reports whether the skill is installed under another name than it states.
func (o Offer) IsRenamed() bool {
	stated, err := skill.ParseName(o.Stated)
	return o.Name != "" && (err != nil || stated != o.Name)
}

// A Catalogue is what a source offers.
type Catalogue struct {
	// Offers is sorted by path. It includes those that are passed over.
	Offers  []Offer
	Plugins []*Plugin
	// Submodules are those that lie in no skill, and so may hold skills.
	Submodules []Submodule
	// Warnings are about manifests that cannot be used, and files that are nearly a SKILL.md.
	Warnings []string

	listing *Listing
	plugins *plugins
	byName  map[string][]int
}

// Discover returns what a source offers.
func Discover(listing *Listing, scope Scope) *Catalogue {
	found := findPlugins(listing)
	c := &Catalogue{listing: listing, plugins: found, Warnings: slices.Concat(listing.Unread, found.Warnings, listing.miscased(scope))}
	for _, plugin := range found.all {
		if found.named[plugin.Name] == plugin {
			c.Plugins = append(c.Plugins, plugin)
		}
	}
	c.Offers = offersIn(listing, scope, found.all)
	c.passOverInstalled(listing, scope)
	c.admitSamplesIfAlone()
	c.settleNamesakes()
	c.index()
	for _, module := range listing.submodules() {
		inside, inScope := slash.Below(scope.Folder, module.Path)
		if inScope && scope.Plugin == nil && !HoldsSamples(inside) && !listing.isNested(module.Path, "") {
			c.Submodules = append(c.Submodules, module)
		}
	}
	return c
}

func offersIn(listing *Listing, scope Scope, plugins []*Plugin) []Offer {
	if scope.Plugin != nil {
		plugins = []*Plugin{scope.Plugin}
	}
	owners, listed := map[string]*Plugin{}, map[string]bool{}
	for _, plugin := range plugins {
		for _, folder := range plugin.Skills {
			// A plugin that bundles everything says less than a small one.
			if known := owners[folder]; known == nil || len(plugin.Skills) < len(known.Skills) {
				owners[folder] = plugin
			}
		}
		for _, folder := range plugin.listed {
			listed[folder] = true
		}
	}
	named := map[skill.Name]int{}
	for _, s := range listing.Skills {
		named[NearestName(s.Stated)]++
	}
	var offers []Offer
	for _, s := range listing.skillsIn(scope.Folder) {
		owner := owners[s.Path]
		if scope.Plugin != nil && owner == nil {
			continue
		}
		offer := Offer{Skill: s, plain: NearestName(s.Stated), place: placeOf(s.Path, owner, scope)}
		offer.Name = offer.plain
		_, isAlsoPath := listing.search(string(offer.plain))
		offer.Unique = named[offer.plain] == 1 && (!isAlsoPath || s.Path == string(offer.plain))
		inside, _ := slash.Below(scope.Folder, s.Path)
		if owner != nil {
			offer.Plugin = owner.Name
		}
		switch {
		case listed[s.Path] || scope.Plugin != nil:
		case isSample(inside):
			offer.PassedOver = Sample
		case owner == nil && listing.isNested(s.Path, scope.Folder):
			offer.PassedOver = Nested
		}
		offer.incidental = offer.PassedOver != ""
		switch {
		case s.Fault != "" || offer.plain == "":
			offer.PassedOver = Unusable
		case s.Internal:
			offer.PassedOver = Internal
		}
		offers = append(offers, offer)
	}
	return offers
}

var (
	sampleFolders = []string{
		"test", "tests", "testdata", "test-data", "fixture", "fixtures", "test-fixtures", "e2e", "eval", "evals",
		"example", "examples", "sample", "samples", "template", "templates",
	}
	templateNames = []string{"template", "template-skill", "skill-template"}
)

// HoldsSamples reports whether a path leads through a folder of test data,
// examples or templates.
func HoldsSamples(folder string) bool {
	return slices.ContainsFunc(strings.Split(folder, "/"), func(name string) bool { return slices.Contains(sampleFolders, bare(name)) })
}

// isSample judges a skill by the folders above it. Its own name counts for
// less, since real skills are called "test" and "templates".
func isSample(folder string) bool {
	return HoldsSamples(slash.Parent(folder)) || slices.Contains(templateNames, bare(path.Base(folder)))
}

// bare makes one word of "Tests", "__tests__" and ".tests".
func bare(name string) string { return strings.Trim(strings.ToLower(name), "._") }

// admitSamplesIfAlone serves a source that is nothing but examples.
func (c *Catalogue) admitSamplesIfAlone() {
	if len(c.All()) > 0 {
		return
	}
	for i := range c.Offers {
		if c.Offers[i].PassedOver == Sample {
			c.Offers[i].PassedOver = ""
		}
	}
}

// All returns the offers that are not passed over.
func (c *Catalogue) All() []Offer {
	return slices.DeleteFunc(slices.Clone(c.Offers), func(o Offer) bool { return o.PassedOver != "" })
}

// A place says how likely a folder is to hold the original of a skill. Lower is likelier.
type place int

const (
	inSkills place = iota
	atTop
	inOwnAgent
	inSharedAgents
	inOneOfTheAgents
	inPlugin
	inOtherFolder
	inHiddenFolder
)

func placeOf(folder string, owner *Plugin, scope Scope) place {
	inside, _ := slash.Below(scope.Folder, folder)
	forChosenAgent := slices.ContainsFunc(scope.AgentDirs, func(dir string) bool { return strings.HasPrefix(inside, dir+"/") })
	switch {
	case strings.HasPrefix(inside, "skills/"):
		return inSkills
	case forChosenAgent && len(scope.AgentDirs) == 1:
		return inOwnAgent
	case strings.HasPrefix(inside, ".agents/skills/"):
		return inSharedAgents
	case forChosenAgent:
		return inOneOfTheAgents
	case owner != nil && owner.folder != "" && owner.folder != folder:
		return inPlugin
	case strings.Contains("/"+inside, "/."):
		return inHiddenFolder
	case !strings.Contains(inside, "/"):
		return atTop
	case owner != nil:
		return inPlugin
	}
	return inOtherFolder
}

func likelierOriginal(a, b *Offer) int {
	return cmp.Or(cmp.Compare(a.place, b.place), cmp.Compare(depth(a), depth(b)))
}

func depth(o *Offer) int { return strings.Count(o.Path, "/") }

// settleNamesakes leaves one offer for each name, and renames the different
// skills that plugins have under one name.
func (c *Catalogue) settleNamesakes() {
	var names []string
	groups := map[string][]*Offer{}
	for i := range c.Offers {
		offer := &c.Offers[i]
		if offer.PassedOver != "" {
			continue
		}
		name := offer.plain.Folded()
		if groups[name] == nil {
			names = append(names, name)
		}
		groups[name] = append(groups[name], offer)
	}
	for _, name := range names {
		kept := distinct(groups[name])
		if len(kept) == 1 {
			continue
		}
		for _, offer := range kept {
			qualified := NearestName(offer.Plugin + "-" + string(offer.plain))
			if groups[qualified.Folded()] != nil {
				offer.PassedOver = Namesake
				continue
			}
			offer.Name, groups[qualified.Folded()] = qualified, []*Offer{offer}
		}
	}
}

// distinct marks the copies among offers of one name, and returns the rest.
// More than one is left only when they are in different plugins.
func distinct(group []*Offer) (kept []*Offer) {
	slices.SortStableFunc(group, likelierOriginal)
	first := group[0]
	plugins, seen := map[string]bool{}, map[string]bool{}
	for _, offer := range group {
		inAnotherPlugin := first.place == inPlugin && offer.place == inPlugin && !plugins[offer.Plugin]
		asLikely := likelierOriginal(offer, first) == 0 && !slices.Contains([]place{inOneOfTheAgents, inPlugin, inHiddenFolder}, offer.place)
		switch {
		case seen[offer.Identity]:
			offer.PassedOver = Copy
		case offer == first || inAnotherPlugin:
			kept = append(kept, offer)
		case asLikely:
			offer.PassedOver = Namesake
		default:
			offer.PassedOver = Copy
		}
		plugins[offer.Plugin], seen[offer.Identity] = true, true
	}
	return kept
}
