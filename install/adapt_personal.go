package install

import (
	"bytes"
	"context"
	"maps"
	"path/filepath"
	"slices"

	"skillpkg/install/internal/target"
	"skillpkg/internal/confine"
	"skillpkg/internal/git"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A personalDraft is skillpkg.local.toml as it will be written.
type personalDraft struct {
	before []byte
	// local starts as a copy of the one before.
	local *lockfile.Local
	// editor is nil until something is edited.
	editor *lockfile.Editor
}

func newPersonalDraft(before *snapshot) personalDraft {
	local := &lockfile.Local{Agents: before.local.Agents, Options: map[skill.Name]lockfile.Options{}}
	maps.Copy(local.Options, before.local.Options)
	return personalDraft{before: before.localData, local: local}
}

func (d *personalDraft) edit() *lockfile.Editor {
	if d.editor == nil {
		d.editor = lockfile.EditLocal(d.before)
	}
	return d.editor
}

func (d *personalDraft) changeOptions(name skill.Name, change func(*lockfile.Options)) {
	options := d.local.Options[name]
	change(&options)
	d.local.Options[name] = options
	d.edit().ChangeOptions(name, change)
}

func (d *personalDraft) forget(name skill.Name) {
	if _, chosen := d.local.Options[name]; chosen {
		delete(d.local.Options, name)
		d.edit().RemoveOptions(name)
	}
}

func (d *personalDraft) addAgents(ids []string) {
	ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return slices.Contains(d.local.Agents, id) })
	if len(ids) > 0 {
		d.local.Agents = slices.Concat(d.local.Agents, ids)
		d.edit().AddToList("agents", ids...)
	}
}

// file returns the change to the file, if there is one.
func (d *personalDraft) file(here place) ([]target.File, error) {
	if d.editor == nil {
		return nil, nil
	}
	data, err := d.editor.Bytes()
	if err != nil || bytes.Equal(data, d.before) {
		return nil, err
	}
	return []target.File{{Path: here.path(lockfile.LocalName), Old: d.before, New: append([]byte{}, data...)}}, nil
}

// ignoreLocalFile keeps this person's file out of commits.
func ignoreLocalFile(ctx context.Context, here place, environ []string) error {
	dir := confine.Real(here.dir)
	return git.Ignore(ctx, environ, git.Private{Path: filepath.Join(dir, lockfile.LocalName)}, dir)
}
