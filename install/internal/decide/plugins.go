package decide

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/install/internal/adapt"
	"skillpkg/install/internal/check"
	"skillpkg/install/internal/patch"
	"skillpkg/install/internal/project"
	"skillpkg/install/internal/target"
	"skillpkg/internal/agent"
	"skillpkg/internal/discovery"
	"skillpkg/internal/ignore"
	"skillpkg/internal/plugin"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A split holds the plugins' skills, by their folders in a directory that splits plugins.
type split struct {
	skills map[skill.Name]splitSkill
	// ofPlugin has the names of each plugin's skills.
	ofPlugin map[skill.Name][]skill.Name
	// lost says why a plugin's files could not be had.
	lost map[skill.Name]error
}

type splitSkill struct {
	plugin check.Item
	tree   skill.Sum
	// folder is where it lies in the plugin.
	folder string
}

// split takes the skills out of the plugins, if any directory needs that. A skill whose
// name is taken gets its plugin's before it.
func (d *Directories) split(ctx context.Context, items []check.Item, mayFetch bool) split {
	result := split{map[skill.Name]splitSkill{}, map[skill.Name][]skill.Name{}, map[skill.Name]error{}}
	taken := map[string]bool{}
	for _, item := range items {
		taken[item.Name.Folded()] = !item.Leaves() && !item.Entry.Plugin
	}
	for _, item := range items {
		if item.Err != nil {
			item.Entry, item.Installed = item.Old, item.Old.InstalledTree()
		}
		if !item.Entry.Plugin || !slices.ContainsFunc(d.Listed, agent.Target.SplitsPlugins) {
			continue
		}
		whole, cached := d.store.Tree(item.Installed)
		var err error
		switch {
		case cached:
		case mayFetch && item.Err == nil && !item.Options.Disabled():
			whole, err = d.store.Installed(ctx, item.Entry)
		default:
			continue
		}
		if err == nil {
			err = result.add(d.store, item, whole, taken)
		}
		if err != nil {
			result.lost[item.Name] = err
		}
	}
	return result
}

func (s split) add(store *check.Store, item check.Item, whole *skill.Tree, taken map[string]bool) error {
	for _, folder := range plugin.SkillFolders(whole.Files()) {
		tree, err := adapt.PartOf(whole, folder)
		if err != nil {
			return err
		}
		name := cmp.Or(discovery.NearestName(patch.StatedName(tree)), discovery.NearestName(path.Base(folder)), item.Name)
		for taken[name.Folded()] {
			name = item.Name + "-" + name
		}
		// Front matter that takes no name stays as it is, and the agent goes by the folder.
		if renamed, err := patch.Rename(tree, name); err == nil {
			tree = renamed
		}
		store.Hold(tree)
		s.skills[name], taken[name.Folded()] = splitSkill{item, tree.Sum(), folder}, true
		s.ofPlugin[item.Name] = append(s.ofPlugin[item.Name], name)
	}
	return nil
}

// wantIn says what a listed directory should hold of a plugin's skill, if it gets one of that name.
func (s split) wantIn(dir agent.Target, name skill.Name) (target.Want, bool) {
	one, exists := s.skills[name]
	item := one.plugin
	if !exists || !getsSplitSkills(dir, item.Options) {
		return target.Want{}, false
	}
	return target.Want{
		Tree: one.tree, Source: item.Entry.Source, FormerSource: item.Old.Source, Disabled: item.Options.Disabled(), Skipped: item.Err != nil,
		Plugin: item.Name, Keep: ignore.KeepBelow(one.folder, item.Options.Keep), Absorbed: item.Patched.Absorbed,
	}, true
}

// getsSplitSkills reports whether a directory gets the skills of a plugin with these options, each by itself.
func getsSplitSkills(dir agent.Target, options lockfile.Options) bool {
	return dir.SplitsPlugins() && dir.Serves(true, onlyFor(options))
}

// splitOfLock is the split of the stored lock.
func (d *Directories) splitOfLock(ctx context.Context) split {
	locked, _ := d.lockedSplit.Get(ctx, struct{}{}, func() (split, error) {
		return d.split(ctx, check.Items(d.state, d.state.Locked()), true), nil
	})
	return locked
}

// isSplitOff reports whether a folder is, or may be, a skill of one of the stored lock's plugins.
func (d *Directories) isSplitOff(ctx context.Context, dir agent.Target, name skill.Name) bool {
	if !dir.SplitsPlugins() || !slices.Contains(project.PathsOf(d.Listed), dir.Dir) {
		return false
	}
	locked := d.splitOfLock(ctx)
	_, wanted := locked.wantIn(dir, name)
	return wanted || len(locked.lost) > 0
}

// SplitCopies is [Directories.Copies] for the folders that a plugin's skills have by themselves.
func (d *Directories) SplitCopies(ctx context.Context, item check.Item) (copies []target.Copy, _ error) {
	if !item.Entry.Plugin {
		return nil, nil
	}
	locked := d.splitOfLock(ctx)
	for _, dir := range d.Listed {
		inspector, err := d.inspector(ctx, dir.Dir)
		if err != nil {
			return nil, err
		}
		for _, name := range slices.Sorted(slices.Values(locked.ofPlugin[item.Name])) {
			want, wanted := locked.wantIn(dir, name)
			if !wanted {
				continue
			}
			found, err := inspector.Inspect(name, want)
			if err := errors.Join(err, found.Unchecked); err != nil {
				return copies, err
			}
			copies = append(copies, found)
		}
	}
	return copies, locked.lost[item.Name]
}

// PluginWith returns the stored lock's plugin of which a skill has a folder by this name, or else zero.
func (d *Directories) PluginWith(ctx context.Context, folder skill.Name) lockfile.Entry {
	return d.splitOfLock(ctx).skills[folder].plugin.Entry
}

// SplitTree returns the locked files of a folder that [Directories.SplitCopies] gives, or nil.
func (d *Directories) SplitTree(ctx context.Context, folder string) *skill.Tree {
	tree, _ := d.store.Tree(d.splitOfLock(ctx).skills[skill.Name(filepath.Base(folder))].tree)
	return tree
}

// EditedParts returns those of [Directories.SplitCopies] that have edits.
func (d *Directories) EditedParts(ctx context.Context, item check.Item) (parts []adapt.Part, _ error) {
	copies, err := d.SplitCopies(ctx, item)
	for _, c := range copies {
		if locked := d.SplitTree(ctx, c.Path); c.HasEdits() && locked != nil {
			one := d.splitOfLock(ctx).skills[skill.Name(filepath.Base(c.Path))]
			parts = append(parts, adapt.Part{Copy: c, Folder: one.folder, Locked: locked})
		}
	}
	return parts, err
}

// addPlugins completes what a listed directory should hold.
func (d decider) addPlugins(dir agent.Target, into *target.Dir) {
	into.Placements = placements(d.state, d.lock, dir, d.plugins)
	into.FormerPlacements = placements(d.state.Stored, d.state.Locked(), dir, d.formerPlugins)
	for name := range d.skills.skills {
		want, wanted := d.skills.wantIn(dir, name)
		// A plugin that is left as it is takes no new folder, and so holds up nobody who leaves one.
		isNew := d.formerSkills.skills[name].plugin.Name != want.Plugin
		if wanted && (!want.Skipped || !isNew) {
			into.Wants[name] = want
		}
	}
}

// failTakers fails each package that would take the folder of a plugin which is left as it is.
func (d decider) failTakers() {
	for name, former := range d.formerSkills.skills {
		holder, taker := former.plugin.Name, d.owner(name)
		if d.item(holder).Err != nil && taker != holder {
			message := fmt.Sprintf("it needs the folder %s, which %s has and is left with", name, holder)
			d.item(taker).Fail(report.Failure(report.Occupied, message, report.Advice("first mend what stops "+string(holder)+", or remove it")))
		}
	}
}

// isDisplaced reports a folder that a plugin, itself unchanged, has to leave because another package comes or goes.
func (d decider) isDisplaced(item check.Item, folder skill.Name) bool {
	wasIts := d.formerSkills.skills[folder].plugin.Name == item.Name
	return wasIts && item.Entry.SameContent(item.Old) && d.skills.skills[folder].plugin.Name != item.Name
}

func pluginsAmong(items []check.Item) (plugins []check.Item) {
	for _, item := range items {
		if item.Entry.Plugin || item.Old.Plugin {
			plugins = append(plugins, item)
		}
	}
	return plugins
}

// owner returns the plugin whose skill has a folder's name, or else that name.
func (d decider) owner(folder skill.Name) skill.Name {
	if item := d.items[folder]; item != nil && !item.Leaves() && !item.Entry.Plugin {
		return folder
	}
	return cmp.Or(d.skills.skills[folder].plugin.Name, d.formerSkills.skills[folder].plugin.Name, folder)
}

// ownerIn is [decider.owner] for a folder whose directory is known.
func (d decider) ownerIn(dir string, folder skill.Name) (_ skill.Name, isSplitOff bool) {
	splits := slices.ContainsFunc(d.Listed, func(listed agent.Target) bool { return listed.Dir == dir && listed.SplitsPlugins() })
	if item := d.items[folder]; !splits && item != nil && (item.Entry.Name != "" || item.Old.Name != "") {
		return folder, false
	}
	owner := d.item(d.owner(folder))
	return owner.Name, owner.Entry.Plugin || owner.Old.Plugin
}

// describePlugins says what the agents lack of the plugins that are new or changed, and
// which settings stay as the user has made them.
func (d decider) describePlugins(folders *target.Plan) {
	for _, placed := range folders.Placed() {
		if placed.Edited {
			where := target.Placement{Path: placed.Path, Key: placed.Key}.Shown(d.state.Shown)
			d.item(placed.Name).Note(report.Other, "your own value for "+where+" is kept", d.resetFix(*d.item(placed.Name), "to archive and replace it, run"))
		}
	}
	for _, item := range d.items {
		if !item.Entry.Plugin || item.Err != nil || item.Options.Disabled() || item.Entry.SameContent(item.Old) {
			continue
		}
		var ids []string
		for _, dir := range d.Listed {
			ids = append(ids, dir.WithoutParts(onlyFor(item.Options))...)
		}
		tree, cached := d.store.Tree(item.Installed)
		if !cached || len(ids) == 0 {
			continue
		}
		if parts := plugin.PartsOf(tree.Files()); len(parts) > 0 {
			message := fmt.Sprintf("only its skills reach %s, and not its %s", strings.Join(ids, ", "), strings.Join(parts, ", "))
			if len(plugin.SkillFolders(tree.Files())) == 0 {
				message = fmt.Sprintf("nothing of it reaches %s, since it has only %s", strings.Join(ids, ", "), strings.Join(parts, ", "))
			}
			item.Note(report.Plugin, message, report.Advice("claude-code and github-copilot load all of a plugin"))
		}
	}
}
