package discovery

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"skillpkg/internal/lazy"
	"skillpkg/skill"
)

var capitalised = lazy.Pattern(`^\p{Lu}\p{Ll}+$`)

// IsTitle reports a name that is written for people, such as "Tide Tables" or "Tides".
func IsTitle(stated string) bool {
	return len(strings.Fields(stated)) > 1 || capitalised().MatchString(stated)
}

// NearestName returns a stated name if it is fit for a folder, and else the
// nearest one that is. It is "" if nothing of the name can be kept.
func NearestName(stated string) skill.Name {
	if IsTitle(stated) {
		// Other installers do so, and the links of its neighbours count on it.
		stated = strings.ToLower(stated)
	}
	if name, err := skill.ParseName(stated); err == nil && !IsTitle(stated) {
		return name
	}
	words := strings.FieldsFunc(norm.NFKC.String(stated), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r) && r != '_'
	})
	if len(words) == 0 {
		return ""
	}
	nearest := strings.Join(words, "-")
	name, err := skill.ParseName(nearest)
	if err != nil {
		// Windows keeps names such as "aux" for its devices.
		name, _ = skill.ParseName(nearest + "-skill")
	}
	return name
}

// index files each offer under everything that people may call it, in the
// order in which those count.
func (c *Catalogue) index() {
	c.byName = map[string][]int{}
	for i, offer := range c.Offers {
		keys := []string{"name " + string(offer.plain), "name " + string(offer.Name), "loose " + loose(string(offer.plain))}
		if offer.Plugin != "" {
			keys = append(keys, "loose "+loose(offer.Plugin+"-"+string(offer.plain)))
		}
		keys = append(keys, "folder "+path.Base(offer.Path))
		for _, key := range slices.Compact(keys) {
			c.byName[key] = append(c.byName[key], i)
		}
	}
}

// loose makes one name of "My Notes", "my_notes" and "my:notes".
func loose(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune(" _-:/", r) }), "-")
}

// Named returns the offers that a typed name may mean: normally one, and
// several when different skills have that name. One that is passed over is
// returned only where no other has the name. The name is the skill's, or its
// plugin's and its own, or its folder's.
func (c *Catalogue) Named(text string) []Offer {
	if NearestName(text) == "" {
		return nil
	}
	for _, key := range []string{"name " + string(NearestName(text)), "loose " + loose(text), "folder " + text} {
		var offered, others []Offer
		for _, at := range c.byName[key] {
			offer := c.Offers[at]
			if offer.PassedOver == "" || offer.PassedOver == Namesake {
				offered = append(offered, offer)
			} else {
				others = append(others, offer)
			}
		}
		if len(offered) > 0 {
			return offered
		}
		if len(others) > 0 {
			return withoutCopies(others)
		}
	}
	return nil
}

// exactly is [Catalogue.Named] for a manifest's name. Only an unusable skill is found
// by its folder, since why it is unusable helps more than hearing that it does not exist.
func (c *Catalogue) exactly(name string) []Offer {
	// Manifests were written when a skill at the top hid all others.
	if top, isSkill := c.at(""); isSkill && top.isNamed(name) {
		return []Offer{top}
	}
	return slices.DeleteFunc(c.Named(name), func(offer Offer) bool { return offer.Name != "" && !offer.isNamed(name) })
}

// withoutCopies keeps the likeliest of each set of identical skills, and an
// unusable one only when there is no other.
func withoutCopies(offers []Offer) (kept []Offer) {
	slices.SortStableFunc(offers, func(a, b Offer) int { return likelierOriginal(&a, &b) })
	seen := map[string]bool{}
	for _, offer := range offers {
		if !seen[offer.Identity] && offer.PassedOver != Unusable {
			kept = append(kept, offer)
		}
		seen[offer.Identity] = true
	}
	if len(kept) == 0 {
		return offers[:1]
	}
	return kept
}

// Matching returns the offers, of those that are not passed over, whose names
// fit a pattern in which "*" stands for any text.
func (c *Catalogue) Matching(pattern string) []Offer {
	literal := strings.NewReplacer(`\`, `\\`, "[", `\[`, "?", `\?`).Replace(strings.ToLower(pattern))
	return slices.DeleteFunc(c.All(), func(o Offer) bool {
		// With its other wildcards escaped, no pattern is malformed.
		byName, _ := path.Match(literal, strings.ToLower(string(o.Name)))
		byPath, _ := path.Match(literal, strings.ToLower(o.Path))
		return !byName && !byPath
	})
}

// at returns the offer at a path.
func (c *Catalogue) at(folder string) (Offer, bool) {
	at, found := slices.BinarySearchFunc(c.Offers, folder, func(o Offer, folder string) int { return strings.Compare(o.Path, folder) })
	if !found {
		return Offer{}, false
	}
	return c.Offers[at], true
}

// copiesOf returns the paths of the other folders that hold the same skill as an offer.
func (c *Catalogue) copiesOf(offer Offer) (paths []string) {
	for _, at := range c.byName["name "+string(offer.plain)] {
		if other := c.Offers[at]; other.PassedOver == Copy && other.Path != offer.Path {
			paths = append(paths, cmp.Or(other.Path, "."))
		}
	}
	return paths
}

// Plugin returns the plugin that has the name, or had it, or nil.
func (c *Catalogue) Plugin(name string) *Plugin {
	for _, plugin := range c.Plugins {
		if plugin.Name == name {
			return plugin
		}
	}
	for _, plugin := range c.Plugins {
		if strings.EqualFold(plugin.Name, name) || slices.Contains(plugin.formerNames, name) {
			return plugin
		}
	}
	return nil
}
