package install

import (
	"maps"
	"slices"
	"strings"

	"skillpkg/install/internal/target"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A draft is the manifest as it will be written. It keeps its meaning up to
// date with each edit, and splices the text only once, at the end.
type draft struct {
	before *snapshot
	// manifest starts as a copy of the one before.
	manifest lockfile.Manifest
	// editor is nil until something is edited.
	editor *lockfile.Editor

	// roots are the manifest's references in full, and added those of the request.
	roots, added map[skill.Name]skill.Ref
	newRules     []lockfile.Rule
	// personal is the draft of this person's own choices.
	personal personalDraft
	// finishing is the update that a conflict stopped, if the request finishes one.
	finishing *pendingUpdate
}

func newDraft(before *snapshot) *draft {
	manifest := *before.manifest
	manifest.Skills = maps.Clone(manifest.Skills)
	manifest.Registries = maps.Clone(manifest.Registries)
	manifest.Options = map[skill.Name]lockfile.Options{}
	maps.Copy(manifest.Options, before.manifest.Options)
	return &draft{
		before: before, manifest: manifest, personal: newPersonalDraft(before),
		roots: map[skill.Name]skill.Ref{}, added: map[skill.Name]skill.Ref{},
	}
}

func (d *draft) edit() *lockfile.Editor {
	if d.editor == nil {
		d.editor = lockfile.Edit(d.before.manifestData)
	}
	return d.editor
}

// file returns the change to the manifest's file. It is created if need be.
func (d *draft) file(path string) (target.File, error) {
	file := target.File{Path: path, Old: d.before.manifestData, New: d.before.manifestData}
	if d.editor == nil && file.Old != nil {
		return file, nil
	}
	data, err := d.edit().Bytes()
	file.New = append([]byte{}, data...)
	return file, err
}

func (d *draft) setSkill(ref skill.Ref) {
	d.manifest.Skills[ref.Name], d.roots[ref.Name] = ref, ref
	d.edit().SetSkill(ref)
}

func (d *draft) removeSkill(name skill.Name) {
	delete(d.manifest.Skills, name)
	d.edit().RemoveSkill(name)
}

// changeOptions edits how a skill is adapted.
func (d *draft) changeOptions(name skill.Name, change func(*lockfile.Options)) {
	options := d.manifest.Options[name]
	options.Keep, options.Agents = slices.Clone(options.Keep), slices.Clone(options.Agents)
	change(&options)
	d.manifest.Options[name] = options
	d.edit().ChangeOptions(name, func(stored *lockfile.Options) { *stored = options })
}

func (d *draft) removeOptions(name skill.Name) {
	if _, adapted := d.manifest.Options[name]; adapted {
		delete(d.manifest.Options, name)
		d.edit().RemoveOptions(name)
	}
}

func (d *draft) addRules(rules []lockfile.Rule) {
	for _, rule := range rules {
		if slices.Contains(d.manifest.Trust, rule) {
			continue
		}
		d.manifest.Trust = append(slices.Clip(d.manifest.Trust), rule)
		d.newRules = append(d.newRules, rule)
		d.edit().AddRule(rule)
	}
}

func (d *draft) removeRules(drop func(lockfile.Rule) bool) {
	if slices.ContainsFunc(d.manifest.Trust, drop) {
		d.manifest.Trust = slices.DeleteFunc(slices.Clone(d.manifest.Trust), drop)
		d.edit().RemoveRules(drop)
	}
}

func (d *draft) acceptSources(namespaces []skill.Namespace) {
	for _, namespace := range namespaces {
		if !slices.Contains(d.manifest.AcceptedSources, namespace) {
			d.manifest.AcceptedSources = append(slices.Clip(d.manifest.AcceptedSources), namespace)
			d.edit().AddToList("accepted-sources", string(namespace))
		}
	}
}

func (d *draft) addException(exception lockfile.Exception) {
	if !slices.Contains(d.manifest.Exceptions, exception) {
		d.manifest.Exceptions = append(slices.Clip(d.manifest.Exceptions), exception)
		d.edit().AddException(exception)
	}
}

func (d *draft) removeExceptions(drop func(lockfile.Exception) bool) {
	if slices.ContainsFunc(d.manifest.Exceptions, drop) {
		d.manifest.Exceptions = slices.DeleteFunc(slices.Clone(d.manifest.Exceptions), drop)
		d.edit().RemoveExceptions(drop)
	}
}

func (d *draft) addAgents(ids []string) {
	if len(ids) > 0 {
		d.manifest.Agents = slices.Concat(d.manifest.Agents, ids)
		d.edit().AddToList("agents", ids...)
	}
}

func (d *draft) addDirs(dirs []string) {
	if len(dirs) > 0 {
		d.manifest.Dirs = slices.Concat(d.manifest.Dirs, dirs)
		d.edit().AddToList("dirs", dirs...)
	}
}

// setHostScope replaces the workspace and the channels, where they are given.
func (d *draft) setHostScope(workspace string, channels []string) {
	if workspace != "" && workspace != d.manifest.Workspace {
		d.manifest.Workspace = workspace
		d.edit().SetText("workspace", workspace)
	}
	if len(channels) > 0 && !slices.Equal(channels, d.manifest.Channels) {
		d.manifest.Channels = channels
		d.edit().SetList("channels", channels)
	}
}

// recordRanges gives a range to a skill that was added without one, and moves
// the ranges that Latest has left behind.
func (d *draft) recordRanges(lock *lockfile.Lock, held names) error {
	for _, name := range slices.Sorted(maps.Keys(d.roots)) {
		ref, entry := d.roots[name], lock.Skills[name]
		if entry.Version.IsZero() || held[name] {
			continue
		}
		_, wasListed := d.before.manifest.Skills[name]
		inRange := rootNeed(ref, d.manifest.Options[name]).allows(entry)
		if inRange && (wasListed || namesVersion(ref)) {
			continue
		}
		moved, err := skill.ParseRange(operatorOf(ref) + entry.Version.String())
		if err != nil {
			return err
		}
		ref.Range, ref.Tag = moved, ""
		d.setSkill(ref)
	}
	return nil
}

// operatorOf keeps the kind of a range when it moves: exact, tilde or caret.
func operatorOf(ref skill.Ref) string {
	_, exact := skill.VersionOfTag(strings.TrimPrefix(ref.Range.String(), "="))
	switch {
	case exact || ref.Tag != "":
		return ""
	case strings.HasPrefix(ref.Range.String(), "~"):
		return "~"
	}
	return "^"
}
