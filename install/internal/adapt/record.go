package adapt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"skillpkg/install/internal/conflict"
	"skillpkg/install/internal/patch"
	"skillpkg/install/internal/target"
	"skillpkg/internal/agent"
	"skillpkg/internal/confine"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

// recordEdits makes a patch of what the skill's folders hold.
func (p patcher) recordEdits(ctx context.Context) (patched, error) {
	copies := slices.Clone(p.Copies[p.entry.Name])
	parts := p.Parts[p.entry.Name]
	leftOut := leftOutOf(copies)
	for _, part := range parts {
		leftOut = append(leftOut, leftOutOf([]target.Copy{part.Copy})...)
	}
	edited := slices.DeleteFunc(slices.Clone(copies), func(c target.Copy) bool { return !c.HasEdits() })
	current, err := p.current(ctx)
	if err != nil {
		// A folder can stand in for a lost patch, unless upstream's files are changing too.
		if !report.Is(err, report.PatchLost) || p.old.Tree != p.entry.Tree {
			return patched{}, err
		}
		if len(edited) == 0 {
			edited = slices.DeleteFunc(copies, func(c target.Copy) bool { return c.State != target.OK })
		}
		if len(edited) == 0 {
			return patched{}, err
		}
	}
	switch {
	case len(edited) > 0:
		current, err = p.recordFolders(edited, current.tree)
	case p.entry.Patch == "" && len(parts) == 0:
		err = noEdits(leftOut)
	}
	if err == nil && len(parts) > 0 {
		current, err = p.recordParts(ctx, current, parts)
	}
	current.leftOut = leftOut
	return current, err
}

func noEdits(leftOut []string) error {
	message := "it has no local edits to record"
	if len(leftOut) > 0 {
		message = report.List(message+", and these files are not the skill's", leftOut)
	}
	return report.Failure(report.Patch, message, report.Advice("edit the files in the skill's folder first"))
}

// leftOutOf lists the added files that no patch takes, each once.
func leftOutOf(copies []target.Copy) (leftOut []string) {
	for _, c := range copies {
		leftOut = append(leftOut, report.Strings(c.LeftOut())...)
	}
	slices.Sort(leftOut)
	return slices.Compact(leftOut)
}

// recordFolders takes the edits of folders that agree. Current is what the
// manifest's patch gives, or nil if that is lost.
func (p patcher) recordFolders(folders []target.Copy, current *skill.Tree) (patched, error) {
	var mine, base *skill.Tree
	var absorbed []skill.Sum
	for _, folder := range folders {
		written, known := p.writtenTo(folder, current)
		if !known {
			return patched{}, p.unclear([]target.Copy{folder})
		}
		tree, err := p.readCopy(folder, written)
		if err != nil {
			return patched{}, err
		}
		if mine != nil && tree.Sum() != mine.Sum() {
			return patched{}, p.unclear(folders)
		}
		mine, base = tree, written
		// A folder that is neither recorded nor committed may never have had the patch, so none of its lines counts as deleted.
		if folder.Written == "" && current != nil && len(folder.InGit()) == 0 {
			base = p.base
		}
		absorbed = append(absorbed, folder.Sum)
	}
	if current == nil {
		current = base
	}
	// After a pulled update, the folders are an older version with edits.
	return p.merge(base, mine, current, absorbed)
}

// writtenTo returns the files that a folder held before it was edited.
func (p patcher) writtenTo(folder target.Copy, current *skill.Tree) (*skill.Tree, bool) {
	written := folder.Written
	locked := p.old.InstalledTree()
	switch {
	case current != nil && (written == "" || written == current.Sum()):
		return current, true
	case current != nil:
		return p.Store.Tree(written)
	case written != "" && written != locked:
		return nil, false
	}
	if tree, ok := p.Store.Tree(locked); ok {
		return tree, true
	}
	return p.base, true
}

// unclear reports edits from which no one patch follows: they differ between
// folders, or were made to a version whose files are no longer at hand.
func (p patcher) unclear(folders []target.Copy) error {
	message := "its folders have different edits"
	fixes := []report.Fix{report.Run("compare with", "diff", p.entry.Name).Then(", bring one folder to what you want, and take it; any other is archived")}
	for _, folder := range folders {
		shown := p.State.Shown(folder.Path)
		message += "\n  " + strings.ReplaceAll(report.List(shown, folder.Edits), "\n", "\n  ")
		fixes = append(fixes, report.Run("", "patch", p.entry.Name).With("--from", shown, "--force"))
	}
	if len(folders) == 1 {
		message = p.State.Shown(folders[0].Path) + " holds edits to another version, whose files are no longer in the cache"
	}
	return report.Failure(report.Patch, message, fixes...)
}

// readCopy reads an installed folder. Shipped stands in for its kept files.
func (p patcher) readCopy(folder target.Copy, shipped *skill.Tree) (*skill.Tree, error) {
	files, err := p.filesIn(folder, shipped)
	if err != nil {
		return nil, err
	}
	tree, err := p.asWanted(folder.Path, files, shipped)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.State.Shown(folder.Path), err)
	}
	return tree, nil
}

// filesIn refuses a folder with files that no patch may take.
func (p patcher) filesIn(folder target.Copy, shipped *skill.Tree) ([]skill.File, error) {
	shown := p.State.Shown(folder.Path)
	if tracked := folder.Tracked(); len(tracked) > 0 {
		return nil, target.TrackedError(shown, tracked)
	}
	files, unread := folder.Files(shipped)
	if len(unread) > 0 {
		return nil, errors.New(report.List("a patch holds only regular files within a skill's limits, and no link, unlike these in "+shown, unread))
	}
	return files, nil
}

// asWanted makes a tree of a person's files, less the line ends that their editor changed.
func (p patcher) asWanted(dir string, files []skill.File, shipped *skill.Tree) (*skill.Tree, error) {
	if err := p.checkShareable(dir, files, shipped); err != nil {
		return nil, err
	}
	return skill.NewTree(patch.WithLineEndsOf(shipped, files))
}

// recordQuotes adds to the patch the quotes that the front matter lacks.
func (p patcher) recordQuotes(ctx context.Context) (patched, error) {
	current, err := p.current(ctx)
	if err != nil {
		return patched{}, err
	}
	files := slices.Clone(current.tree.Files())
	main := slices.IndexFunc(files, func(file skill.File) bool { return file.Path == skill.MainFile })
	if main < 0 {
		return patched{}, errors.New("a plugin has no front matter to quote: edit its skills, and patch without --quote")
	}
	files[main].Data = agent.Quoted(files[main].Data)
	quoted, err := skill.NewTree(files)
	if err != nil || quoted.Sum() == current.tree.Sum() {
		return current, err
	}
	return p.leadingTo(quoted)
}

// recordFrom makes a patch of a folder, or takes a patch file.
func (p patcher) recordFrom(ctx context.Context, from string) (patched, error) {
	info, err := os.Stat(from)
	if err != nil {
		return patched{}, err
	}
	if !info.IsDir() {
		return p.takePatch(from)
	}
	copies := slices.Clone(p.Copies[p.entry.Name])
	at := slices.IndexFunc(copies, func(c target.Copy) bool { return confine.Real(c.Path) == from })
	if at >= 0 {
		result, err := p.recordChosen(ctx, copies[at])
		result.leftOut = leftOutOf(copies[at : at+1])
		return result, err
	}
	result, err := p.recordOutside(ctx, from)
	if err != nil {
		return patched{}, err
	}
	if p.Finishing != nil {
		result.absorbed = p.Finishing.Absorbed
		return result, nil
	}
	replacesPatch := p.entry.Patch != "" && p.entry.Patch != patch.Digest(result.patch)
	if replacesPatch && conflict.IsCopy(p.State.Place, from) {
		return patched{}, report.Failure(report.Patch, "the update of that copy is finished, and the copy would replace the patch that the skill has now",
			report.Run("make further changes in the skill's own folder, and record them with", "patch", p.entry.Name).Later(),
			report.Run("or to go back to the copy, first run", "patch", p.entry.Name).With("--drop"))
	}
	return result, nil
}

// recordChosen takes the one installed folder that the user chose. If nothing
// tells its edits from its version, all its differences are added to the patch.
func (p patcher) recordChosen(ctx context.Context, folder target.Copy) (patched, error) {
	// A patch that is lost is what the folder replaces.
	current, _ := p.current(ctx)
	if _, known := p.writtenTo(folder, current.tree); known {
		return p.recordFolders([]target.Copy{folder}, current.tree)
	}
	tree, err := p.readCopy(folder, p.base)
	if err != nil {
		return patched{}, err
	}
	return p.merge(p.base, tree, cmp.Or(current.tree, p.base), []skill.Sum{folder.Sum})
}

func (p patcher) takePatch(file string) (patched, error) {
	data, err := confine.ReadFile(file, patch.MaxPatchBytes)
	if err != nil {
		return patched{}, err
	}
	tree, err := patch.Apply(p.base, data)
	if err != nil {
		return patched{}, fmt.Errorf("%s: %w", p.State.Shown(file), err)
	}
	if err := p.checkShareable("", tree.Files(), p.base); err != nil {
		return patched{}, err
	}
	// The project's own file stays as its author wrote it.
	if file == confine.Real(p.stored.Path) {
		return patched{tree: tree, patch: data}, nil
	}
	return p.leadingTo(tree)
}
