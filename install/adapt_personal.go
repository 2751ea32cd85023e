package install

import (
	"bytes"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/internal/atomicfs"
	"skillpkg/internal/confine"
	"skillpkg/internal/git"
	"skillpkg/internal/target"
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

// ignoreLocalFile keeps this person's file out of commits. It uses the clone's
// own list, so that no shared file changes. Where there is no clone yet, only a
// .gitignore can hold for the one to come.
func ignoreLocalFile(ctx context.Context, here place, environ []string) error {
	list, err := here.bounds.Resolve(here.path(".gitignore"))
	if checkout, found := git.Find(here.dir); found {
		if answer, gitErr := checkout.Git(environ).Run(ctx, "rev-parse", "--git-path", "info/exclude"); gitErr == nil {
			list, err = confine.From(checkout.Top, answer), nil
		}
	}
	if err != nil {
		return err
	}
	text, err := confine.ReadFile(list, lockfile.MaxBytes)
	if err != nil || slices.Contains(strings.Fields(string(text)), lockfile.LocalName) {
		return err
	}
	if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n')
	}
	if err := os.MkdirAll(filepath.Dir(list), 0o777); err != nil {
		return err
	}
	return atomicfs.WriteFile(list, append(text, lockfile.LocalName+"\n"...), 0o666)
}
