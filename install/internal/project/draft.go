package project

import (
	"maps"
	"slices"

	"skillpkg/install/internal/target"
	"skillpkg/internal/trust"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// An Edit is one change to a project's settings. It can be left out, or made
// again, since it touches nothing but the draft that it is given.
type Edit struct {
	// For is the skill for whose sake it is made, and with which it is dropped.
	For    skill.Name
	Change func(*Draft)
}

// OptionsEdit returns the edit that changes how a skill is adapted.
func OptionsEdit(name skill.Name, change func(*lockfile.Options)) Edit {
	return Edit{For: name, Change: func(d *Draft) { d.ChangeOptions(name, change) }}
}

// Apply returns the state that the edits leave.
func (s *State) Apply(edits ...Edit) *State {
	if len(edits) == 0 {
		return s
	}
	d := s.Draft()
	for _, edit := range edits {
		edit.Change(d)
	}
	return d.State
}

// A Draft is a copy of a state that is being edited. It keeps its meaning up to
// date with each edit, and the files' text is spliced only once, at the end.
type Draft struct{ *State }

// Draft returns a copy that shares nothing with the state that an edit changes.
func (s *State) Draft() *Draft {
	next, manifest, local := *s, *s.Manifest, *s.Local
	manifest.Skills, manifest.Registries, manifest.Options = copyOf(manifest.Skills), copyOf(manifest.Registries), copyOf(manifest.Options)
	local.Options = copyOf(local.Options)
	next.Manifest, next.Local = &manifest, &local
	next.Roots, next.namedSources = copyOf(s.Roots), copyOf(s.namedSources)
	next.manifestFile.splices, next.localFile.splices = slices.Clip(s.manifestFile.splices), slices.Clip(s.localFile.splices)
	return &Draft{&next}
}

// copyOf is never nil.
func copyOf[M ~map[K]V, K comparable, V any](original M) M {
	copied := make(M, len(original))
	maps.Copy(copied, original)
	return copied
}

// An editedFile is the text that was read, which is nil if there was no file, and the edits to it.
type editedFile struct {
	old     []byte
	splices []func(*lockfile.Editor)
}

func (f *editedFile) add(splice func(*lockfile.Editor)) { f.splices = append(f.splices, splice) }

func (f editedFile) change(path string, edit func([]byte) *lockfile.Editor) (target.File, error) {
	if len(f.splices) == 0 {
		return target.File{Path: path, Old: f.old, New: f.old}, nil
	}
	editor := edit(f.old)
	for _, splice := range f.splices {
		splice(editor)
	}
	data, err := editor.Bytes()
	if len(data) == 0 && f.old != nil {
		// Nil would delete the file.
		data = []byte{}
	}
	return target.File{Path: path, Old: f.old, New: data}, err
}

// ManifestFile returns the change that the edits make to the manifest.
func (s *State) ManifestFile() (target.File, error) {
	file, err := s.manifestFile.change(s.ManifestPath(), func(text []byte) *lockfile.Editor { return lockfile.Edit(s.expanded(text)) })
	if len(s.manifestFile.splices) > 0 {
		file.New = s.abbreviated(file.New)
	}
	return file, err
}

// LocalFile returns the change that the edits make to this person's own file.
func (s *State) LocalFile() (target.File, error) {
	return s.localFile.change(s.Path(lockfile.LocalName), lockfile.EditLocal)
}

// SetSkill lists a skill by a reference in full.
func (d *Draft) SetSkill(ref skill.Ref) {
	d.Manifest.Skills[ref.Name], d.Roots[ref.Name] = ref, ref
	d.manifestFile.add(func(e *lockfile.Editor) { e.SetSkill(ref) })
}

// RemoveSkill leaves the skill's options, since another skill may require it.
func (d *Draft) RemoveSkill(name skill.Name) {
	delete(d.Manifest.Skills, name)
	delete(d.Roots, name)
	d.manifestFile.add(func(e *lockfile.Editor) { e.RemoveSkill(name) })
}

// ChangeOptions edits how a skill is adapted.
func (d *Draft) ChangeOptions(name skill.Name, change func(*lockfile.Options)) {
	changeOptions(d.Manifest.Options, &d.manifestFile, name, change)
}

// ChangeLocalOptions edits this person's own choices for a skill.
func (d *Draft) ChangeLocalOptions(name skill.Name, change func(*lockfile.Options)) {
	changeOptions(d.Local.Options, &d.localFile, name, change)
}

func changeOptions(all map[skill.Name]lockfile.Options, file *editedFile, name skill.Name, change func(*lockfile.Options)) {
	options := all[name]
	options.Keep, options.Agents = slices.Clone(options.Keep), slices.Clone(options.Agents)
	change(&options)
	all[name] = options
	file.add(func(e *lockfile.Editor) { e.ChangeOptions(name, func(stored *lockfile.Options) { *stored = options }) })
}

// Forget takes out a skill's options and exceptions, and this person's choices for it.
func (d *Draft) Forget(name skill.Name) {
	remove := func(e *lockfile.Editor) { e.RemoveOptions(name) }
	if _, adapted := d.Manifest.Options[name]; adapted {
		delete(d.Manifest.Options, name)
		d.manifestFile.add(remove)
	}
	if _, chosen := d.Local.Options[name]; chosen {
		delete(d.Local.Options, name)
		d.localFile.add(remove)
	}
	d.RemoveExceptions(func(exception lockfile.Exception) bool { return exception.Skill == name })
}

// AddRules adds the trust rules that the manifest lacks.
func (d *Draft) AddRules(rules ...lockfile.Rule) {
	for _, rule := range missing(rules, d.Manifest.Trust) {
		d.Manifest.Trust = append(slices.Clip(d.Manifest.Trust), rule)
		d.manifestFile.add(func(e *lockfile.Editor) { e.AddRule(rule) })
	}
	d.Policy.Project.Trust = d.Manifest.Trust
}

// RemoveRules takes out the trust rules for which drop is true.
func (d *Draft) RemoveRules(drop func(lockfile.Rule) bool) {
	if slices.ContainsFunc(d.Manifest.Trust, drop) {
		d.Manifest.Trust = slices.DeleteFunc(slices.Clone(d.Manifest.Trust), drop)
		d.Policy.Project.Trust = d.Manifest.Trust
		d.manifestFile.add(func(e *lockfile.Editor) { e.RemoveRules(drop) })
	}
}

// NewRules returns the trust rules that the edits have added.
func (s *State) NewRules() []lockfile.Rule { return missing(s.Manifest.Trust, s.Stored.Manifest.Trust) }

// AcceptSources lets dependencies lead to further namespaces.
func (d *Draft) AcceptSources(namespaces []skill.Namespace) {
	for _, namespace := range missing(namespaces, d.Manifest.AcceptedSources) {
		d.Manifest.AcceptedSources = append(slices.Clip(d.Manifest.AcceptedSources), namespace)
		d.manifestFile.add(func(e *lockfile.Editor) { e.AddToList("accepted-sources", string(namespace)) })
	}
}

// AddExceptions adds those that the manifest lacks.
func (d *Draft) AddExceptions(exceptions []lockfile.Exception) {
	for _, exception := range missing(exceptions, d.Manifest.Exceptions) {
		d.Manifest.Exceptions = append(slices.Clip(d.Manifest.Exceptions), exception)
		d.manifestFile.add(func(e *lockfile.Editor) { e.AddException(exception) })
	}
}

// RemoveExceptions takes out those for which drop is true.
func (d *Draft) RemoveExceptions(drop func(lockfile.Exception) bool) {
	if slices.ContainsFunc(d.Manifest.Exceptions, drop) {
		d.Manifest.Exceptions = slices.DeleteFunc(slices.Clone(d.Manifest.Exceptions), drop)
		d.manifestFile.add(func(e *lockfile.Editor) { e.RemoveExceptions(drop) })
	}
}

// AddAgents serves the agents that the manifest does not list yet.
func (d *Draft) AddAgents(ids []string) {
	d.Manifest.Agents = addToList(&d.manifestFile, "agents", d.Manifest.Agents, ids)
}

// AddLocalAgents serves further agents for this person alone.
func (d *Draft) AddLocalAgents(ids []string) {
	d.Local.Agents = addToList(&d.localFile, "agents", d.Local.Agents, ids)
}

func addToList(file *editedFile, key string, listed, wanted []string) []string {
	added := missing(wanted, listed)
	if len(added) == 0 {
		return listed
	}
	file.add(func(e *lockfile.Editor) { e.AddToList(key, added...) })
	return slices.Concat(listed, added)
}

// SetHostScope replaces the workspace and the channels, where they are given.
func (d *Draft) SetHostScope(workspace string, channels []string) {
	if workspace != "" && workspace != d.Manifest.Workspace {
		d.Manifest.Workspace = workspace
		d.manifestFile.add(func(e *lockfile.Editor) { e.SetText("workspace", workspace) })
	}
	if len(channels) > 0 && !slices.Equal(channels, d.Manifest.Channels) {
		d.Manifest.Channels = channels
		d.manifestFile.add(func(e *lockfile.Editor) { e.SetList("channels", channels) })
	}
}

// SetGitignore has git ignore the folders that are written, from now on.
func (d *Draft) SetGitignore() {
	if !d.Manifest.Gitignore {
		d.Manifest.Gitignore = true
		d.manifestFile.add(func(e *lockfile.Editor) { e.SetTrue("gitignore") })
	}
}

// missing returns each wanted item once, unless it is listed.
func missing[T comparable](wanted, listed []T) (lacking []T) {
	for _, item := range wanted {
		if !slices.Contains(listed, item) && !slices.Contains(lacking, item) {
			lacking = append(lacking, item)
		}
	}
	return lacking
}

// WithPolicy returns the state with each layer of its policy changed.
func (s *State) WithPolicy(change func(*lockfile.Policy)) *State {
	next := *s
	for _, layer := range []*trust.Layer{&next.Policy.Organisation, &next.Policy.User, &next.Policy.Project} {
		change(&layer.Policy)
	}
	return &next
}

// WithoutSkills returns the project's settings, as if it had no skill and no lock.
// References are read from the manifest's folder, as [State.Expand] gives them.
func (s *State) WithoutSkills() *State {
	d := s.Draft()
	clear(d.Manifest.Skills)
	clear(d.Manifest.Options)
	clear(d.Roots)
	d.WorkDir, d.lockData = d.Dir, nil
	d.lock = func() storedLock { return storedLock{lock: EmptyLock()} }
	return d.State
}
