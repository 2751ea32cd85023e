package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"skillpkg/install/internal/check"
	"skillpkg/install/internal/resolve"
	"skillpkg/internal/origin"
	"skillpkg/internal/parallel"
	"skillpkg/internal/report"
	"skillpkg/internal/trust"
	"skillpkg/lockfile"
	"skillpkg/registry"
	"skillpkg/skill"
	"skillpkg/verify/scan"
)

// Audit asks the sources what has become of the locked versions, and scans them by today's
// rules. The notes that refuse should fail a build. They are returned even if some look-ups failed.
func (v *View) Audit(ctx context.Context) ([]report.Note, error) {
	items, err := v.current()
	if err != nil {
		return nil, err
	}
	v.warnOfMirrors()
	for i := range items {
		items[i].Again = true
	}
	items, breaches := v.breaches(ctx, items)
	embedders := origin.Embedders(v.Locked())
	notes, errs := parallel.Map(items, origin.InFlight, func(item check.Item) ([]report.Note, error) {
		// Neither a digest nor a member that lies in its collection was reached by a tag.
		byTag := v.Roots[item.Name].Digest == "" && embedders[item.Name] == ""
		notes, err := v.askAbout(ctx, item.Old, byTag)
		if _, isBreach := errors.AsType[*trust.PolicyError](err); isBreach {
			// The source may not be asked, which is among the breaches.
			err = nil
		}
		return append(notes, contentNotes(item)...), report.About(item.Name, cmp.Or(item.Err, err))
	})
	return slices.Concat(notes...), errors.Join(slices.Concat(breaches, errs, v.unlisted(ctx))...)
}

// lifts take away each key of a policy past which a skill can be checked further.
// A source that is not allowed is never contacted.
var lifts = map[string]func(*lockfile.Policy){
	"denied":             func(policy *lockfile.Policy) { policy.Denied = nil },
	"require-signatures": func(policy *lockfile.Policy) { policy.RequireSignatures = false },
	"allowed-licenses":   func(policy *lockfile.Policy) { policy.AllowedLicenses = nil },
}

// breaches checks items, and each that a key of the policy stops again without that
// key, so that one breach hides no other. It returns the items as far as they came.
func (v *View) breaches(ctx context.Context, items []check.Item) (checked []check.Item, breaches []error) {
	stopped := map[string][]check.Item{}
	for i, item := range v.recheck(ctx, items, true) {
		refusal, isBreach := errors.AsType[*trust.PolicyError](item.Err)
		switch {
		case isBreach && lifts[refusal.Key] != nil:
			breaches = append(breaches, item.Err)
			stopped[refusal.Key] = append(stopped[refusal.Key], items[i])
			continue
		case isBreach && refusal.Key == "allowed-sources":
			breaches = append(breaches, report.About(item.Name, v.Policy.Deny(item.Old.Lineage())))
		}
		checked = append(checked, item)
	}
	for _, key := range slices.Sorted(maps.Keys(stopped)) {
		lifted := New(v.WithPolicy(lifts[key]), v.store.World)
		further, more := lifted.breaches(ctx, stopped[key])
		lifted.Close()
		checked, breaches = append(checked, further...), append(breaches, more...)
	}
	slices.SortFunc(checked, func(a, b check.Item) int { return cmp.Compare(a.Name, b.Name) })
	return checked, breaches
}

func contentNotes(item check.Item) []report.Note {
	item.Notes = nil
	for _, finding := range item.Scanned.Findings {
		note := report.Note{Skill: item.Name, Kind: report.Finding, Message: finding.String(), Subject: finding.Rule}
		if finding.Verdict == scan.Block && !slices.Contains(item.Scanned.Passes, finding.Rule) {
			note.Refuses, note.Fixes = true, []report.Fix{report.Run[string]("", "install").Then(" shows the flagged lines, and how to accept them")}
		}
		item.Notes = append(item.Notes, note)
	}
	if err := item.Scanned.UnagreedHooks; err != nil {
		item.Notes = append(item.Notes, report.Of(report.About(item.Name, err)))
	}
	if item.Old.Patch != "" {
		item.Note(report.Adapted, "it is patched by "+lockfile.PatchPath(item.Name)+", and was scanned as patched")
	}
	if item.Old.Editable {
		item.Note(report.Adapted, "it is editable, so the lock pins none of its content")
	}
	return item.Notes
}

// askAbout asks an entry's source whether it was recalled, is too young, or its tag has moved.
func (v *View) askAbout(ctx context.Context, entry lockfile.Entry, byTag bool) ([]report.Note, error) {
	from, err := v.store.Origins.For(ctx, entry.Source)
	if err != nil {
		return nil, err
	}
	tag, tagErr := origin.TagOf(ctx, from, entry.Upstream())
	recall, err := v.freshRecall(ctx, entry.Source)
	if err != nil {
		return nil, err
	}
	notes := resolve.Recalls(recall, entry)
	if tagErr == nil && byTag && tag.Now != tag.Locked {
		notes = append(notes, movedTag(entry.Name, tag))
	}
	err = v.catalogue.CheckAge(ctx, entry)
	if report.Is(err, report.TooYoung) {
		fix := report.Advice("wait until then, or go back to the earlier lock: min-age keeps an update from taking such a release")
		return append(notes, report.Note{Skill: entry.Name, Kind: report.TooYoung, Message: err.Error(), Refuses: true, Fixes: []report.Fix{fix}}), tagErr
	}
	return notes, cmp.Or(tagErr, err)
}

func movedTag(name skill.Name, tag origin.Tag) report.Note {
	message := fmt.Sprintf("the tag of %s has moved from %.19s to %.19s", tag.Name, tag.Locked, tag.Now)
	if tag.Now == "" {
		message = fmt.Sprintf("the tag of %s is gone", tag.Name)
	}
	return report.Note{Skill: name, Kind: report.Moved, Message: message, Refuses: true, Fixes: []report.Fix{
		report.Run("a locked version keeps its bytes; once a newer version is published, run", "update", name).Later(),
		report.Advice("an update also follows a tag that is given as a ref; for anything else on offer now, remove the skill and install it again"),
	}}
}

// freshRecall fails where the source could not be asked: the last status seen
// does not say that nothing has been yanked since.
func (v *View) freshRecall(ctx context.Context, source skill.Source) (origin.Recall, error) {
	recall, err := v.catalogue.Recall(ctx, source)
	if err == nil && recall.Offline {
		err = registry.ErrOffline
	}
	return recall, err
}

// warnOfMirrors says that answers about what is new may be old.
func (v *View) warnOfMirrors() {
	var mirrors []string
	for _, entry := range v.Locked().Skills {
		if mirror := v.Registry().Mirrored(entry.Source); mirror != entry.Source {
			mirrors = append(mirrors, string(mirror.Namespace()))
		}
	}
	slices.Sort(mirrors)
	for _, mirror := range slices.Compact(mirrors) {
		v.store.World.Registry.Warn("the answers come from the mirror " + mirror + ", which knows only what was last copied to it")
	}
}

// Recalled returns what this machine last learnt of a locked version being yanked
// or deprecated. It uses no network, so finding nothing proves nothing.
func (v *View) Recalled(ctx context.Context, entry lockfile.Entry) []report.Note {
	return resolve.Recalls(v.store.Origins.LastRecall(ctx, entry.Source), entry)
}
