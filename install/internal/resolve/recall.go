package resolve

import (
	"context"
	"sync"

	"skillpkg/internal/origin"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// CheckStatus refuses a choice that was made beside a status that does not count,
// and that may stand in front of a yank. What the lock settled was not asked about.
func (c *Catalogue) CheckStatus(source skill.Source) error {
	recall := c.consulted(source)
	if !recall.Unverified {
		return nil
	}
	return report.Refusal(report.Recall, "its status cannot be verified, so it is unknown which versions are yanked: "+recall.Doubt,
		report.Advice("ask the publisher to repeat the last yank or deprecation, signed as the release was; if this is a copy, name it under [mirrors] and install from its origin"))
}

// KnownRecall returns what this call, or else this machine, last learnt of a source. It makes no request.
func (c *Catalogue) KnownRecall(ctx context.Context, source skill.Source) origin.Recall {
	c.mu.Lock()
	recall, wasConsulted := c.recalls[source]
	if !wasConsulted {
		recall = c.overheard[source]
	}
	c.mu.Unlock()
	if recall.Status.Serial > 0 || recall.Doubt != "" {
		return recall
	}
	return c.origins.LastRecall(ctx, source)
}

// AskRecalls asks about each locked skill as soon as something else has contacted its registry,
// so that a yank is heard of in the same round trip. What cannot be learnt now costs only
// that warning. The caller must call finish once it will contact no more.
func (c *Catalogue) AskRecalls(ctx context.Context, lock *lockfile.Lock, contacted func(context.Context, skill.Source) bool) (finish func()) {
	sources := map[skill.Source]bool{}
	for _, entry := range lock.Skills {
		if !entry.Version.IsZero() && entry.Source.IsOCI() {
			sources[entry.Source] = true
		}
	}
	waiting, stopWaiting := context.WithCancel(ctx)
	slots := make(chan struct{}, origin.InFlight)
	var asking sync.WaitGroup
	for source := range sources {
		asking.Go(func() {
			if !contacted(waiting, source) {
				return
			}
			slots <- struct{}{}
			defer func() { <-slots }()
			_, _ = c.recallInto(ctx, source, c.overheard)
		})
	}
	return func() {
		stopWaiting()
		asking.Wait()
	}
}

// RecallNotes says what is known of an entry being recalled. Old is the skill's earlier entry, if any.
func (c *Catalogue) RecallNotes(ctx context.Context, old, entry lockfile.Entry) (notes []report.Note) {
	recall := c.KnownRecall(ctx, entry.Source)
	// A yank is why an update may go back to an older version.
	if reason, yanked := recall.Status.IsYanked(old.Version); yanked && old.Source == entry.Source && old.Version != entry.Version {
		notes = append(notes, report.Note{Message: origin.WithReason(old.Label()+", which it had before, is yanked", reason)})
	}
	notes = append(notes, Recalls(recall, entry)...)
	for i := range notes {
		notes[i].Skill, notes[i].Kind, notes[i].Fixes = entry.Name, report.Recall, nil
	}
	return notes
}

// Recalls says what a status means for an entry. Those that should fail a build refuse.
func Recalls(recall origin.Recall, entry lockfile.Entry) (notes []report.Note) {
	if reason, yanked := recall.Status.IsYanked(entry.Version); yanked {
		notes = append(notes, report.Note{
			Skill: entry.Name, Kind: report.Yanked, Message: origin.WithReason(entry.Label()+" is yanked", reason), Refuses: true,
			Fixes: []report.Fix{report.Run("once a newer version is published, or if an older one fits, run", "update", entry.Name).Later()},
		})
	}
	if reason, deprecated := recall.Status.IsDeprecated(entry.Version); deprecated {
		notes = append(notes, report.Note{Skill: entry.Name, Kind: report.Deprecated, Message: origin.WithReason(entry.Label()+" is deprecated", reason)})
	}
	if recall.Doubt != "" {
		notes = append(notes, report.Note{
			Skill: entry.Name, Kind: report.Status, Message: "the registry's status document does not count: " + recall.Doubt, Refuses: true,
			Fixes: []report.Fix{report.Advice("ask the publisher to repeat the last yank or deprecation, signed as the release was")},
		})
	}
	return notes
}
