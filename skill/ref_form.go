package skill

// IsShort reports whether the reference leaves its registry to the project.
func (r Ref) IsShort() bool { return r.Source.Kind() == Short }

// IsBare reports whether the reference is only a name, with or without a version.
func (r Ref) IsBare() bool { return r.Name != "" && string(r.Source) == r.Name.Repository() }

// NamesVersion reports whether the reference says which release it wants.
func (r Ref) NamesVersion() bool {
	return !r.Range.IsZero() || r.Tag != "" || r.Digest != "" || r.GitRef != ""
}
