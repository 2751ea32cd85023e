package adapt

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"skillpkg/install/internal/patch"
	"skillpkg/install/internal/target"
	"skillpkg/internal/git"
	"skillpkg/internal/ignore"
	"skillpkg/internal/plugin"
	"skillpkg/internal/report"
	"skillpkg/internal/slash"
	"skillpkg/skill"
)

// A Part is an edited folder that holds one skill of a plugin, for an agent that loads no plugins.
type Part struct {
	target.Copy
	// Folder is where the skill lies in the plugin.
	Folder string
	// Locked are the files that the lock gives the folder, perhaps under another name.
	Locked *skill.Tree
}

// IsOfLockedVersion is false for edits to an earlier version, as after a pull.
func (p Part) IsOfLockedVersion() bool { return p.Written == "" || p.Written == p.Locked.Sum() }

// inPart returns the path of a plugin's file in the skill that lies in a folder. With a
// manifest, that skill would become a plugin whose hooks nobody has agreed to.
func inPart(file skill.File, folder string) (inside string, isPart bool) {
	inside, isBelow := strings.CutPrefix(file.Path, folder+"/")
	return inside, isBelow && !strings.EqualFold(inside, plugin.Manifest)
}

// PartOf returns the skill in one of a plugin's folders.
func PartOf(whole *skill.Tree, folder string) (*skill.Tree, error) {
	var files []skill.File
	for _, file := range whole.Files() {
		if inside, isPart := inPart(file, folder); isPart {
			file.Path = inside
			files = append(files, file)
		}
	}
	return skill.NewTree(files)
}

// withPart undoes [PartOf].
func withPart(whole *skill.Tree, folder string, part *skill.Tree) []skill.File {
	files := slices.DeleteFunc(slices.Clone(whole.Files()), func(file skill.File) bool {
		_, isPart := inPart(file, folder)
		return isPart
	})
	for _, file := range part.Files() {
		file.Path = folder + "/" + file.Path
		files = append(files, file)
	}
	return files
}

// recordParts adds the edits of a plugin's skills to what has been made of its whole folders.
func (p patcher) recordParts(ctx context.Context, made patched, parts []Part) (patched, error) {
	locked, err := p.Store.Installed(ctx, p.old)
	if err != nil {
		return patched{}, err
	}
	tree, absorbed := made.tree, made.absorbed
	for _, part := range parts {
		mine, err := p.withEditsOf(part, locked)
		if err == nil {
			tree, err = patch.Merge(locked, mine, tree)
		}
		if unsettled, ok := errors.AsType[*patch.ConflictError](err); ok {
			message := report.List("the edits in "+p.State.Shown(part.Path)+" conflict with the plugin's other edits", unsettled.Conflicts)
			return patched{}, report.Failure(report.Patch, message, report.Advice("take those edits out of that folder, or make the same ones in each"))
		}
		if err != nil {
			return patched{}, err
		}
		absorbed = append(absorbed, part.Sum)
	}
	result, err := p.leadingTo(tree)
	result.absorbed = absorbed
	return result, err
}

// withEditsOf returns the locked plugin with the edits of one folder.
func (p patcher) withEditsOf(part Part, locked *skill.Tree) (*skill.Tree, error) {
	if !part.IsOfLockedVersion() {
		return nil, report.Failure(report.Patch, p.State.Shown(part.Path)+" holds edits to another version",
			report.Run[string]("archive them with", "install").With("--force").Then(", and make them again"))
	}
	files, err := p.filesIn(part.Copy, part.Locked)
	if err != nil {
		return nil, err
	}
	edited, err := skill.NewTree(patch.WithLineEndsOf(part.Locked, files))
	if err != nil {
		return nil, err
	}
	unrenamed, err := PartOf(locked, part.Folder)
	if err != nil {
		return nil, err
	}
	if edited, err = underOwnName(part.Locked, edited, unrenamed); err != nil {
		return nil, err
	}
	files = withPart(locked, part.Folder, edited)
	if ignored := ignoredAmong(files, locked); len(ignored) > 0 {
		return nil, report.Failure(report.Patch, report.List("a patch is shared with everyone in the project, and the plugin's own rules ignore these files", ignored),
			target.KeepFix("first declare them as this machine's own, with", p.entry.Name, git.Exactly(ignored)))
	}
	return p.asWanted("", files, locked)
}

// underOwnName returns the unrenamed skill with the edits that were made to the given one.
func underOwnName(given, edited, unrenamed *skill.Tree) (*skill.Tree, error) {
	// Otherwise an edit of the line next to the name would conflict with it.
	name := skill.Name(patch.StatedName(unrenamed))
	givenBack, givenErr := patch.Rename(given, name)
	editedBack, editedErr := patch.Rename(edited, name)
	if name != "" && givenErr == nil && editedErr == nil {
		given, edited = givenBack, editedBack
	}
	return patch.Merge(given, edited, unrenamed)
}

// ignoredAmong returns the added files that a plugin's lists name. Those at its top are not in a skill's own folder.
func ignoredAmong(files []skill.File, locked *skill.Tree) (ignored []string) {
	var patterns ignore.Patterns
	for _, file := range locked.Files() {
		if name := path.Base(file.Path); name == git.IgnoreFile || name == ignore.FileName {
			patterns = append(patterns, ignore.Parse(slash.Parent(file.Path), file.Data)...)
		}
	}
	for _, file := range files {
		if _, isShipped := locked.File(file.Path); !isShipped && patterns.Covers(file.Path, false) {
			ignored = append(ignored, file.Path)
		}
	}
	return ignored
}
