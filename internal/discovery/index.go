package discovery

import (
	"context"
	"slices"
)

// An Index is a [Source] that lists its skills by name and has no folders, as a
// site's does. Each skill's path is its name, and they are sorted by it.
type Index []Skill

// IsSkill is false, since an index has no top.
func (Index) IsSkill() bool { return false }

// CheckNotEmpty has nothing to say: an index without skills is refused when it is read.
func (Index) CheckNotEmpty() error { return nil }

// Peek returns the skill that is listed under exactly that name.
func (x Index) Peek(name string) (*Skill, error) {
	at := slices.IndexFunc(x, func(listed Skill) bool { return listed.Path == name })
	if at < 0 {
		return nil, nil
	}
	return &x[at], nil
}

// Discover offers every usable skill. None is a sample or a copy, since the site has chosen what to list.
func (x Index) Discover(context.Context, Scope) (*Catalogue, error) {
	c := &Catalogue{listing: &Listing{}}
	for _, listed := range x {
		name := NearestName(listed.Stated)
		offer := Offer{Skill: listed, Name: name, plain: name}
		if listed.Fault != "" {
			offer.PassedOver = Unusable
		}
		c.Offers = append(c.Offers, offer)
	}
	c.index()
	return c, nil
}
