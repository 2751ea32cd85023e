package install

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A Request says what to change. The zero Request makes the directories match
// the lock, and the lock the manifest, upgrading nothing.
type Request struct {
	// Add holds references as they were typed in Options.Dir.
	Add []skill.Ref
	// All takes every skill of a source that holds several.
	All    bool
	Remove []skill.Name
	// Update names the skills to move to the newest version in range, and
	// UpdateAll moves every one. Latest also moves their ranges.
	Update            []skill.Name
	UpdateAll, Latest bool

	// Locked fails on a missing or stale lock and on local edits, and writes
	// neither manifest nor lock. The fields below then hold for this run only.
	Locked bool
	// LockOnly leaves the skills directories alone.
	LockOnly bool
	// Force replaces local files, after saving them in an archive.
	Force bool

	// Agents and Dirs are added to the manifest's; Workspace and Channels
	// replace the manifest's.
	Agents, Dirs []string
	Workspace    string
	Channels     []string

	// AcceptSigner and AllowUnsigned consent to an artifact that no trust rule
	// matches, and write a rule for its repository. They override no rule.
	AcceptSigner, AllowUnsigned bool
	// Trust holds further rules to write into the manifest.
	Trust []lockfile.Rule
	// AcceptSources are the new namespaces that dependencies may lead to.
	AcceptSources []skill.Namespace
	// AllowFindings lets a skill pass scan rules. Each exception is recorded
	// for the content that is installed now.
	AllowFindings map[skill.Name][]string

	// imported holds what another tool had pinned. Its presence makes the
	// request take over that tool's folders without changing them.
	imported map[skill.Name]lockfile.Entry
}

func (r Request) updates(name skill.Name) bool { return r.UpdateAll || slices.Contains(r.Update, name) }

func (r Request) changesSkills() bool {
	return len(r.Add)+len(r.Remove)+len(r.Update) > 0 || r.UpdateAll
}

// edit changes the draft of the manifest.
func (r *run) edit(change func(*lockfile.Editor)) error {
	editor := lockfile.Edit(r.draftData)
	change(editor)
	data, err := editor.Bytes()
	if err != nil {
		return err
	}
	r.draftData = data
	r.draft, err = r.parseManifest(data)
	return err
}

// applyRequest carries the request into the draft, and finds the roots.
func (r *run) applyRequest(ctx context.Context) error {
	if err := r.checkNames(); err != nil {
		return err
	}
	if err := r.addConsent(); err != nil {
		return err
	}
	if !r.request.LockOnly {
		if err := r.chooseAgents(); err != nil {
			return err
		}
	}
	for _, name := range r.request.Remove {
		if err := r.edit(func(e *lockfile.Editor) { e.RemoveSkill(name) }); err != nil {
			return err
		}
	}
	if err := r.findRoots(ctx); err != nil {
		return err
	}
	return r.addRoots(ctx)
}

func (r *run) checkNames() error {
	var errs []error
	for _, name := range r.request.Remove {
		if _, listed := r.manifest.Skills[name]; !listed {
			errs = append(errs, about(name, r.whyNotListed(name)))
		}
	}
	for _, name := range r.request.Update {
		if _, listed := r.manifest.Skills[name]; !listed && r.old.Skills[name].Name == "" {
			errs = append(errs, about(name, ErrNotInstalled))
		}
	}
	return errors.Join(errs...)
}

func (r *run) whyNotListed(name skill.Name) error {
	parents := requiredBy(r.old, name)
	if len(parents) == 0 {
		return ErrNotInstalled
	}
	return fmt.Errorf("the manifest does not name it: it is here because of %s", strings.Join(parents, ", "))
}

func (r *run) addConsent() error {
	var namespaces []string
	for _, namespace := range r.request.AcceptSources {
		if !slices.Contains(r.draft.AcceptedSources, namespace) {
			namespaces = append(namespaces, string(namespace))
		}
	}
	if len(namespaces) > 0 {
		if err := r.edit(func(e *lockfile.Editor) { e.AddToList("accepted-sources", namespaces...) }); err != nil {
			return err
		}
	}
	return r.addRules(r.request.Trust)
}

func (r *run) addRules(rules []lockfile.Rule) error {
	for _, rule := range rules {
		if slices.Contains(r.draft.Trust, rule) {
			continue
		}
		if err := r.edit(func(e *lockfile.Editor) { e.AddRule(rule) }); err != nil {
			return err
		}
		r.newRules = append(r.newRules, rule)
	}
	return nil
}

// findRoots expands the manifest's references. One whose meaning depends on
// this machine is written out in full, so that it means the same in CI.
func (r *run) findRoots(ctx context.Context) error {
	r.roots = make(map[skill.Name]skill.Ref, len(r.draft.Skills))
	for _, name := range slices.Sorted(maps.Keys(r.draft.Skills)) {
		listed := r.draft.Skills[name]
		ref, portable, err := r.expandListed(listed)
		if portable = portable && ref.GitPage == ""; !portable && r.request.Locked {
			return &StaleError{[]string{fmt.Sprintf("the manifest does not say in full where %s comes from", name)}}
		}
		if err == nil && ref.GitPage != "" {
			ref, err = r.splitPage(ctx, ref)
		}
		if err == nil && !portable {
			err = r.edit(func(e *lockfile.Editor) { e.SetSkill(ref) })
		}
		if err != nil {
			return about(name, err)
		}
		r.roots[name] = ref
	}
	return nil
}

func (r *run) addRoots(ctx context.Context) error {
	for _, typed := range r.request.Add {
		ref, err := r.Expand(typed)
		if err != nil {
			return err
		}
		refs, err := r.discover(ctx, ref)
		if err != nil && ref.Name != "" {
			err = about(ref.Name, err)
		}
		if err != nil {
			return err
		}
		for _, ref := range refs {
			if err := r.addRoot(ref); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) addRoot(ref skill.Ref) error {
	existing, listed := r.roots[ref.Name]
	if listed && existing.Source != ref.Source {
		return &MovedError{Name: ref.Name, From: existing.Source, To: ref.Source}
	}
	if earlier, twice := r.added[ref.Name]; twice && earlier.Target() != ref.Target() {
		return fmt.Errorf("%s is asked for twice, as %s and as %s", ref.Name, earlier.Target(), ref.Target())
	}
	r.added[ref.Name] = ref
	if listed && (existing.Target() == ref.Target() || namesNoVersion(ref)) {
		return nil
	}
	r.roots[ref.Name] = ref
	return r.edit(func(e *lockfile.Editor) { e.SetSkill(ref) })
}

func namesNoVersion(ref skill.Ref) bool {
	return ref.Source.IsOCI() && ref.Range.IsZero() && ref.Tag == "" && ref.Digest == ""
}

// widened returns a root as --latest resolves it: any release, or whatever its
// range admits. A digest and a named tag stay as they are.
func widened(ref skill.Ref) skill.Ref {
	wanted := ref.Range.String()
	if version, exact := skill.VersionOfTag(ref.Tag); exact && ref.Digest == "" {
		wanted = version.String()
	} else if ref.Range.IsZero() {
		return ref
	}
	wider, err := skill.ParseRange(wanted + " || *")
	if err == nil {
		ref.Range, ref.Tag = wider, ""
	}
	return ref
}

// recordRanges gives a range to a skill that was added without one, and moves
// the ranges that --latest has left behind, keeping their kind.
func (r *run) recordRanges(lock *lockfile.Lock) error {
	for _, name := range slices.Sorted(maps.Keys(r.roots)) {
		ref, entry := r.roots[name], lock.Skills[name]
		_, wasListed := r.manifest.Skills[name]
		if entry.Version.IsZero() || allows(ref, entry) && (wasListed || !namesNoVersion(ref)) {
			continue
		}
		operator := "^"
		if _, exact := skill.VersionOfTag(strings.TrimPrefix(ref.Range.String(), "=")); exact || ref.Tag != "" {
			operator = ""
		} else if strings.HasPrefix(ref.Range.String(), "~") {
			operator = "~"
		}
		var err error
		if ref.Range, err = skill.ParseRange(operator + entry.Version.String()); err != nil {
			return err
		}
		ref.Tag = ""
		if err := r.edit(func(e *lockfile.Editor) { e.SetSkill(ref) }); err != nil {
			return err
		}
	}
	return nil
}
