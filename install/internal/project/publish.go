package project

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/internal/cache"
	"skillpkg/internal/confine"
	"skillpkg/internal/git"
	"skillpkg/internal/parallel"
	"skillpkg/skill"
)

// AgreedToPublish reports whether this user has confirmed a registry and a signer for the project.
func (p Place) AgreedToPublish(terms string) bool {
	agreed, _ := cache.Load[string](p.consents(), cache.Projects, "publish "+p.Dir)
	return agreed == terms
}

// AgreeToPublish records that confirmation.
func (p Place) AgreeToPublish(terms string) error {
	return cache.Store(p.consents(), cache.Projects, "publish "+p.Dir, terms)
}

// ownSkills returns the test for a folder that is a skill of the project's own: it lies
// in the project's checkout, and git tracks every file in it that makes a skill or a plugin.
func (p Place) ownSkills() func(folder string) bool {
	var answers parallel.Memo[string, bool]
	return func(folder string) bool {
		ctx := context.Background()
		isOwn, _ := answers.Get(ctx, folder, func() (bool, error) { return p.tracksSkill(ctx, confine.Real(p.Path(folder))), nil })
		return isOwn
	}
}

func (p Place) tracksSkill(ctx context.Context, folder string) bool {
	ours, inCheckout := git.Find(confine.Real(p.Dir))
	theirs, _ := git.Find(folder)
	if !inCheckout || theirs.Top != ours.Top {
		return false
	}
	tracked, err := theirs.Tracked(ctx, p.Env.Environ, theirs.Inside)
	if err != nil {
		return false
	}
	// Several agents load skills from any depth, so one of the project's own must shelter no other.
	holdsSkill := false
	err = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		target := confine.Real(filepath.Join(folder, name))
		isHead := skill.IsMainFile(entry.Name()) || strings.HasSuffix(name, skill.PluginFile)
		leadsOut := entry.Type() == fs.ModeSymlink && !confine.Within(folder, target) && mayBeFolder(target)
		if !isHead && !leadsOut {
			return nil
		}
		if !slices.Contains(tracked, path.Join(theirs.Inside, name)) || !confine.Within(ours.Top, target) {
			return fs.ErrPermission
		}
		holdsSkill = holdsSkill || isHead
		return nil
	})
	return holdsSkill && err == nil
}

func mayBeFolder(name string) bool {
	info, err := os.Stat(name)
	return err != nil || info.IsDir()
}
