package check

import (
	"context"
	"fmt"

	"skillpkg/internal/origin"
	"skillpkg/internal/plugin"
	"skillpkg/internal/report"
)

// checkCompletion refuses a lock that gives a plugin instructions which its source does not
// have. A manifest can spell out whole commands, and the lock holds its text.
func (c Checker) checkCompletion(ctx context.Context, item Item) error {
	entry := item.Entry
	locked := plugin.InstructionsIn(entry.Manifest)
	// A folder may have changed since it was pinned, and is no one else's to vouch for.
	if locked == "" || origin.TraitsOf(entry.Source).InPlace {
		return nil
	}
	from, err := c.Store.Origins.For(ctx, entry.Source)
	if err != nil {
		return err
	}
	offer := origin.OfferOf(entry)
	offer.Definition = item.Options.Definition
	pinned, err := from.Pin(ctx, offer)
	if err != nil || plugin.InstructionsIn(pinned.Manifest) == locked {
		return err
	}
	err = fmt.Errorf("%w: the lock gives it commands or settings that %s does not", origin.ErrMismatch, entry.Source)
	return report.Wrap(report.SourceChanged, err, report.Advice("see who changed its `manifest` in the lock, and restore the lock from before that"))
}
