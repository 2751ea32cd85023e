package query

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"time"

	"skillpkg/install/internal/check"
	"skillpkg/install/internal/decide"
	"skillpkg/internal/licence"
	"skillpkg/internal/origin"
	"skillpkg/internal/parallel"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// Tree returns the locked files of a skill, as they are installed, from the
// cache or from its source.
func (v *View) Tree(ctx context.Context, name skill.Name) (*skill.Tree, error) {
	return v.filesOf(ctx, name, v.store.Installed)
}

// Unpatched returns the locked files of a skill as they are before its patch:
// upstream's, under the name that it is installed as.
func (v *View) Unpatched(ctx context.Context, name skill.Name) (*skill.Tree, error) {
	if v.Locked().Skills[name].Patch == "" {
		return v.Tree(ctx, name)
	}
	return v.filesOf(ctx, name, v.store.Unpatched)
}

func (v *View) filesOf(ctx context.Context, name skill.Name, read func(context.Context, lockfile.Entry) (*skill.Tree, error)) (*skill.Tree, error) {
	entry, err := v.Entry(name)
	if err != nil {
		return nil, err
	}
	if entry.Collection {
		return nil, report.About(name, errors.New("it is a collection, and has no files of its own"))
	}
	if err := cmp.Or(v.Policy.AllowSource(entry.Source), v.Policy.Deny(entry.Lineage())); err != nil {
		return nil, report.About(name, err)
	}
	tree, err := read(ctx, entry)
	return tree, report.About(name, err)
}

// Expect says whose files will be asked for, so that one request or token can serve them all.
func (v *View) Expect(entries ...lockfile.Entry) {
	var offers []origin.Offer
	for _, entry := range entries {
		offers = append(offers, origin.OfferOf(entry))
	}
	v.store.Origins.Expect(offers)
}

// Kept returns patterns for the files in a folder that belong to this machine.
func (v *View) Kept(dir string) []string { return v.store.Kept(dir) }

// CheckFolder returns what there is to say of the folder that a skill is locked from.
// It refuses a skill whose lock pins files that are no longer the skill's.
func (v *View) CheckFolder(ctx context.Context, name skill.Name) (notes []string, _ error) {
	return v.store.CheckFolder(ctx, v.Locked().Skills[name])
}

// PartlyIgnored reports each folder of which git would commit only some of the given files.
func (v *View) PartlyIgnored(ctx context.Context, folders map[string][]string) ([]report.Note, error) {
	return decide.None(v.State, v.store).PartlyIgnored(ctx, v.Locked(), folders)
}

// Upstream returns the files that an entry pins, as its source has them: before
// any rename or patch. The entry may be of an earlier or a planned lock. They
// are checked against its tree hash, but no trust rule is asked and nothing is
// scanned, so they are good for showing and not for installing.
func (v *View) Upstream(ctx context.Context, entry lockfile.Entry) (*skill.Tree, error) {
	content, err := v.pinnedContent(ctx, entry)
	if err != nil {
		return nil, err
	}
	return content.Tree, nil
}

// pinnedContent contacts the source only for what the cache lacks.
func (v *View) pinnedContent(ctx context.Context, entry lockfile.Entry) (origin.Content, error) {
	tree, cached := v.store.Tree(entry.Tree)
	if !cached {
		content, err := v.store.Origins.Read(ctx, entry)
		if err == nil && content.Tree != nil {
			err = check.Bind(entry, content.Tree)
		}
		return content, err
	}
	// An artifact has no repository around it.
	if origin.TraitsOf(entry.Source).Artifacts {
		return origin.Content{Tree: tree}, nil
	}
	return origin.Content{Tree: tree, Licences: func(ctx context.Context) ([]skill.File, error) {
		content, err := v.store.Origins.Read(ctx, entry)
		if err != nil || content.Licences == nil {
			return nil, err
		}
		return content.Licences(ctx)
	}}, nil
}

// Licenses returns the licence of each skill in a lock, as its source has it.
// A look-up that fails is an error, and never an unknown licence.
func (v *View) Licenses(ctx context.Context, lock *lockfile.Lock) (map[skill.Name]licence.Licence, error) {
	entries := lock.Sorted()
	v.Expect(entries...)
	found, errs := parallel.Map(entries, runtime.GOMAXPROCS(0), func(entry lockfile.Entry) (licence.Licence, error) {
		if entry.Collection {
			return licence.Licence{}, nil
		}
		content, err := v.pinnedContent(ctx, entry)
		if err != nil {
			return licence.Licence{}, report.About(entry.Name, err)
		}
		offered, err := check.LicenceOf(ctx, content)
		return offered, report.About(entry.Name, err)
	})
	byName := map[skill.Name]licence.Licence{}
	for i, entry := range entries {
		byName[entry.Name] = found[i]
	}
	return byName, errors.Join(errs...)
}

// Subjects returns the first lines of the commits that changed a skill between
// two of its entries, newest first. A source with no history has none.
func (v *View) Subjects(ctx context.Context, old, next lockfile.Entry, limit int) ([]string, error) {
	return v.catalogue.Subjects(ctx, old, next, limit)
}

// Date returns the day that an entry's commit states, or zero for a source with no history.
func (v *View) Date(ctx context.Context, entry lockfile.Entry) (time.Time, error) {
	return v.store.Origins.Date(ctx, entry)
}
