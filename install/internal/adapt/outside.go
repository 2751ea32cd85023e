package adapt

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"

	"skillpkg/install/internal/conflict"
	"skillpkg/install/internal/patch"
	"skillpkg/install/internal/target"
	"skillpkg/internal/ignore"
	"skillpkg/internal/report"
	"skillpkg/internal/source"
	"skillpkg/skill"
)

// recordOutside makes a patch of a folder that is in no skills directory.
func (p patcher) recordOutside(ctx context.Context, dir string) (patched, error) {
	if conflict.IsCopy(p.State.Place, dir) {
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
	kept := target.Keepable(p.keep(), shipped.Entries())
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
	if pending, _ := conflict.Read(p.State.Place, dir); pending != nil {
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
	result.leftOut = report.Strings(leftOut)
	return result, err
}

func (p patcher) keep() []string { return p.State.Manifest.Options[p.entry.Name].Keep }

// readOutside reads the skill's files in a folder. Upstream's, the stored patch's
// and the given ones count whatever their names.
func (p patcher) readOutside(dir string, given []string) ([]skill.File, []ignore.LeftOut, error) {
	shipped := slices.AppendSeq(slices.Concat(given, pathsOfFiles(p.base.Files())), maps.Keys(patch.AddedLines(p.stored.Data)))
	folder := source.Copy(dir, shipped, p.keep(), p.State.Env.Environ)
	tree, err := folder.Tree()
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", p.State.Shown(dir), err)
	}
	leftOut, err := folder.WhyLeftOut()
	var files []skill.File
	for _, file := range tree.Files() {
		if target.IsOwnerOnly(dir, file.Path) && !slices.Contains(shipped, file.Path) {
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
