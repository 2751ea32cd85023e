package source

import "skillpkg/skill"

// Choose returns the skills that a reference means: the one that it selects or
// names, or with all set and neither given, every one.
func (s *Set) Choose(ref skill.Ref, all bool) ([]*Found, error) {
	selector := ref.Skill
	if selector == "" && len(s.Skills) > 1 {
		selector = string(ref.Name)
	}
	if all && selector == "" {
		return s.All()
	}
	found, err := s.Select(selector)
	return []*Found{found}, err
}
