package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"

	"skillpkg/install/internal/target"
	"skillpkg/internal/agent"
	"skillpkg/internal/confine"
	"skillpkg/internal/ignore"
	adapt "skillpkg/internal/patch"
	"skillpkg/internal/source"
	"skillpkg/skill"
)

// folders returns the skill's installed folders, of which a lost lock knows none.
func (p patcher) folders(ctx context.Context) ([]Copy, error) {
	if _, locked := p.adapter.old.Skills[p.entry.Name]; !locked {
		return nil, nil
	}
	return p.adapter.inspect(ctx, p.entry.Name)
}

// recordEdits makes a patch of what the skill's folders hold.
func (p patcher) recordEdits(ctx context.Context) (patched, error) {
	copies, err := p.folders(ctx)
	if err != nil {
		return patched{}, err
	}
	leftOut := leftOutOf(copies)
	edited := slices.DeleteFunc(slices.Clone(copies), func(c Copy) bool { return c.State != CopyEdited && len(c.Edits) == 0 })
	current, err := p.current(ctx)
	if err != nil {
		// A folder can stand in for a lost patch, unless upstream's files are changing too.
		_, lost := errors.AsType[*PatchError](err)
		if !lost || p.adapter.old.Skills[p.entry.Name].Tree != p.entry.Tree {
			return patched{}, err
		}
		if len(edited) == 0 {
			edited = slices.DeleteFunc(copies, func(c Copy) bool { return c.State != CopyOK })
		}
		if len(edited) == 0 {
			return patched{}, err
		}
	}
	switch {
	case len(edited) > 0:
		current, err = p.recordFolders(edited, current.tree)
	case p.entry.Patch == "" && len(leftOut) > 0:
		err = fmt.Errorf("%w%s", ErrNoEdits, indented(", and these files are not the skill's", leftOut))
	case p.entry.Patch == "":
		err = ErrNoEdits
	}
	current.leftOut = leftOut
	return current, err
}

// leftOutOf lists the added files that no patch takes, each once.
func leftOutOf(copies []Copy) (leftOut []string) {
	for _, c := range copies {
		leftOut = append(leftOut, asLines(c.found.LeftOut())...)
	}
	slices.Sort(leftOut)
	return slices.Compact(leftOut)
}

// recordFolders takes the edits of folders that agree. Current is what the
// manifest's patch gives, or nil if that is lost.
func (p patcher) recordFolders(folders []Copy, current *skill.Tree) (patched, error) {
	var mine, base *skill.Tree
	var absorbed []skill.Sum
	for _, folder := range folders {
		written, known := p.writtenTo(folder, current)
		if !known {
			return patched{}, p.unclear([]Copy{folder})
		}
		tree, err := p.readCopy(folder, written)
		if err != nil {
			return patched{}, err
		}
		if mine != nil && tree.Sum() != mine.Sum() {
			return patched{}, p.unclear(folders)
		}
		mine, base = tree, written
		absorbed = append(absorbed, folder.found.Sum)
	}
	if current == nil {
		current = base
	}
	// After a pulled update, the folders are an older version with edits.
	return p.merge(base, mine, current, absorbed)
}

// writtenTo returns the files that a folder held before it was edited.
func (p patcher) writtenTo(folder Copy, current *skill.Tree) (*skill.Tree, bool) {
	written := folder.found.Written
	locked := p.adapter.old.Skills[p.entry.Name].InstalledTree()
	switch {
	case current != nil && (written == "" || written == current.Sum()):
		return current, true
	case current != nil:
		return p.adapter.trees.Tree(written)
	case written != "" && written != locked:
		return nil, false
	}
	if tree, ok := p.adapter.trees.Tree(locked); ok {
		return tree, true
	}
	return p.base, true
}

func (p patcher) unclear(folders []Copy) error {
	folders = slices.Clone(folders)
	for i := range folders {
		folders[i].Dir = p.adapter.place.shown(folders[i].Dir)
	}
	return &UnclearEditsError{Name: p.entry.Name, Copies: folders}
}

// readCopy reads an installed folder. Shipped stands in for its kept files.
func (p patcher) readCopy(folder Copy, shipped *skill.Tree) (*skill.Tree, error) {
	shown := p.adapter.place.shown(folder.Dir)
	if tracked := folder.Tracked(); len(tracked) > 0 {
		return nil, &KeepError{Name: p.entry.Name, Paths: tracked, TrackedIn: shown}
	}
	files, unread := folder.found.Files(shipped)
	if len(unread) > 0 {
		return nil, errors.New(indented("a patch holds only regular files within a skill's limits, and no link, unlike these in "+shown, unread))
	}
	tree, err := p.asWanted(folder.Dir, files, shipped)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", shown, err)
	}
	return tree, nil
}

// asWanted makes a tree of a person's files, less the line ends that their editor changed.
func (p patcher) asWanted(dir string, files []skill.File, shipped *skill.Tree) (*skill.Tree, error) {
	if err := p.checkShareable(dir, files, shipped); err != nil {
		return nil, err
	}
	return skill.NewTree(adapt.WithLineEndsOf(shipped, files))
}

// recordQuotes adds to the patch the quotes that the front matter lacks.
func (p patcher) recordQuotes(ctx context.Context) (patched, error) {
	current, err := p.current(ctx)
	if err != nil {
		return patched{}, err
	}
	files := slices.Clone(current.tree.Files())
	main := slices.IndexFunc(files, func(file skill.File) bool { return file.Path == skill.MainFile })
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
	copies, err := p.folders(ctx)
	if err != nil {
		return patched{}, err
	}
	at := slices.IndexFunc(copies, func(c Copy) bool { return confine.Real(c.Dir) == from })
	if at >= 0 {
		result, err := p.recordChosen(ctx, copies[at])
		result.leftOut = leftOutOf(copies[at : at+1])
		return result, err
	}
	result, err := p.recordOutside(ctx, from)
	if err != nil {
		return patched{}, err
	}
	if finishing := p.adapter.draft.finishing; finishing != nil {
		result.absorbed = finishing.Absorbed
		return result, nil
	}
	replacesPatch := p.entry.Patch != "" && p.entry.Patch != adapt.Digest(result.patch)
	if replacesPatch && isConflictCopy(p.adapter.place, from) {
		return patched{}, &FinishedCopyError{Name: p.entry.Name}
	}
	return result, nil
}

// recordChosen takes the one installed folder that the user chose. If nothing
// tells its edits from its version, it is taken as it is.
func (p patcher) recordChosen(ctx context.Context, folder Copy) (patched, error) {
	// A patch that is lost is what the folder replaces.
	current, _ := p.current(ctx)
	if _, known := p.writtenTo(folder, current.tree); known {
		return p.recordFolders([]Copy{folder}, current.tree)
	}
	tree, err := p.readCopy(folder, p.base)
	if err != nil {
		return patched{}, err
	}
	return p.merge(p.base, tree, p.base, []skill.Sum{folder.found.Sum})
}

func (p patcher) takePatch(file string) (patched, error) {
	data, err := confine.ReadFile(file, adapt.MaxPatchBytes)
	if err != nil {
		return patched{}, err
	}
	tree, err := adapt.Apply(p.base, data)
	if err != nil {
		return patched{}, fmt.Errorf("%s: %w", p.adapter.place.shown(file), err)
	}
	if err := p.checkShareable("", tree.Files(), p.base); err != nil {
		return patched{}, err
	}
	// The project's own file stays as its author wrote it.
	if file == confine.Real(p.stored.path) {
		return patched{tree: tree, patch: data}, nil
	}
	return p.leadingTo(tree)
}

// recordOutside makes a patch of a folder that is in no skills directory.
func (p patcher) recordOutside(ctx context.Context, dir string) (patched, error) {
	if isConflictCopy(p.adapter.place, dir) {
		return p.recordSettled(dir)
	}
	// A patch that is lost is what the folder replaces.
	current, _ := p.current(ctx)
	shipped := cmp.Or(current.tree, p.base)
	files, leftOut, err := p.readOutside(dir, pathsOfFiles(shipped.Files()))
	if err != nil {
		return patched{}, err
	}
	// The folder's version of a kept file is one machine's, so the project's stays.
	kept, err := target.Keepable(p.keep(), shipped.Entries())
	if err != nil {
		return patched{}, err
	}
	files = slices.DeleteFunc(files, func(file skill.File) bool { return slices.Contains(kept, file.Path) })
	for _, name := range kept {
		file, _ := shipped.File(name)
		files = append(files, file)
		leftOut = append(leftOut, ignore.LeftOut{Path: name, Reason: ignore.Kept})
	}
	return p.leadingToFiles(dir, files, leftOut, shipped)
}

// recordSettled makes a patch of a conflict's copy, with all that the copy was given.
func (p patcher) recordSettled(dir string) (patched, error) {
	var given []string
	if pending, _ := readPending(p.adapter.place, dir); pending != nil {
		given = pending.Files
	}
	files, leftOut, err := p.readOutside(dir, given)
	if err != nil {
		return patched{}, err
	}
	return p.leadingToFiles(dir, files, leftOut, p.base)
}

func (p patcher) leadingToFiles(dir string, files []skill.File, leftOut []ignore.LeftOut, shipped *skill.Tree) (patched, error) {
	tree, err := p.asWanted(dir, withModesOf(shipped, files), shipped)
	if err != nil {
		return patched{}, err
	}
	result, err := p.leadingTo(tree)
	result.leftOut = asLines(leftOut)
	return result, err
}

func (p patcher) keep() []string { return p.adapter.draft.manifest.Options[p.entry.Name].Keep }

// readOutside reads the skill's files in a folder. Upstream's, the stored patch's
// and the given ones count whatever their names.
func (p patcher) readOutside(dir string, given []string) ([]skill.File, []ignore.LeftOut, error) {
	shipped := slices.AppendSeq(slices.Concat(given, pathsOfFiles(p.base.Files())), maps.Keys(adapt.AddedLines(p.stored.data)))
	folder := source.Copy(dir, shipped, p.keep())
	tree, err := folder.Tree()
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", p.adapter.place.shown(dir), err)
	}
	leftOut, err := folder.WhyLeftOut()
	var files []skill.File
	for _, file := range tree.Files() {
		if isOwnerOnly(dir, file.Path) && !slices.Contains(shipped, file.Path) {
			leftOut = append(leftOut, ignore.LeftOut{Path: file.Path, Reason: ignore.OwnerOnly})
		} else {
			files = append(files, file)
		}
	}
	return files, leftOut, err
}

func pathsOfFiles(files []skill.File) (paths []string) {
	for _, file := range files {
		paths = append(paths, file.Path)
	}
	return paths
}

// withModesOf gives files the execute bits of shipped ones, on a system whose
// files have none of their own.
func withModesOf(shipped *skill.Tree, files []skill.File) []skill.File {
	if runtime.GOOS != "windows" {
		return files
	}
	for i, file := range files {
		old, _ := shipped.File(file.Path)
		files[i].Executable = old.Executable
	}
	return files
}
