package project

import (
	"context"
	"path/filepath"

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
// in the project's checkout, and git tracks the file that makes it a skill or a plugin.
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
	if theirs, _ := git.Find(folder); !inCheckout || theirs.Top != ours.Top {
		return false
	}
	for _, name := range []string{skill.MainFile, skill.PluginFile} {
		if tracked, _ := git.Tracks(ctx, p.Env.Environ, filepath.Join(folder, name)); tracked {
			return true
		}
	}
	return false
}
