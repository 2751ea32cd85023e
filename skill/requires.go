package skill

import (
	"fmt"
	"slices"
	"strings"
)

// Requires returns the skills that this one needs, sorted by name. They are
// read from metadata["skillpkg.requires"], and from OpenClaw's and ToolHive's
// keys for the names that it does not list.
func (f *FrontMatter) Requires() ([]Ref, error) {
	if f.pluginFields != nil {
		return f.dependencies()
	}
	metadata := f.Get("metadata")
	var refs []Ref
	listedEarlier := map[Name]bool{}
	for _, value := range []Value{
		metadata.Get("skillpkg.requires"),
		metadata.Get("skillpkg").Get("requires"),
		metadata.Get("toolhive.requires"),
		f.Get("toolhive.requires"),
		metadata.Get("openclaw").Get("requires").Get("skills"),
	} {
		listed, err := value.requirements()
		if err != nil {
			return nil, err
		}
		refs = append(refs, slices.DeleteFunc(listed, func(ref Ref) bool { return listedEarlier[ref.Name] })...)
		for _, ref := range refs {
			listedEarlier[ref.Name] = true
		}
	}
	slices.SortStableFunc(refs, func(a, b Ref) int { return strings.Compare(string(a.Name), string(b.Name)) })
	return slices.CompactFunc(refs, func(a, b Ref) bool { return a.String() == b.String() }), nil
}

func (v Value) requirements() ([]Ref, error) {
	var refs []Ref
	for _, item := range append(v.List(), v) {
		if len(item.Keys()) > 0 {
			return nil, fmt.Errorf("the requirement on line %d is a map: write one reference a line, such as pdf@^1", item.Line())
		}
		for line := range strings.Lines(item.Text()) {
			if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
				continue
			}
			ref, err := ParseRequirement(line)
			if err != nil {
				return nil, err
			}
			refs = append(refs, ref)
		}
	}
	return refs, nil
}

// ParseRequirement reads a reference that a skill makes to another. It means
// the same on every machine: a bare name, which is a sibling in the publisher's
// namespace, a full registry reference, or a named skill in a git repository,
// a site or a download.
func ParseRequirement(text string) (Ref, error) {
	ref, err := ParseRef(text)
	if err != nil {
		return Ref{}, fmt.Errorf("bad requirement: %w", err)
	}
	switch ref.Source.Kind() {
	case Git, Site, Download:
		if ref.Name == "" {
			ref.Name, err = ParseName(ref.Skill[strings.LastIndex(ref.Skill, "/")+1:])
		}
		if err != nil {
			return Ref{}, fmt.Errorf("the requirement %q names no skill: write NAME=%s", text, text)
		}
		if !strings.HasPrefix(ref.Source.Location(), "file:") {
			return ref, nil
		}
	case Remote:
		return ref, nil
	case Short:
		if !strings.Contains(string(ref.Source), "/") {
			return ref, nil
		}
	}
	return Ref{}, fmt.Errorf("the requirement %q depends on the machine: write a bare name or a full reference", text)
}
