package install

import (
	"errors"

	"skillpkg/lockfile"
)

// A StatusError reports a repository whose newest status does not count. It may
// stand in front of a yank, so no version can be chosen there.
type StatusError struct {
	// Reason says why it does not count.
	Reason string
}

func (e *StatusError) Error() string {
	return "its status cannot be verified, so it is unknown which versions are yanked: " + e.Reason
}

// checkStatuses fails the entries that were chosen beside such a status. One that
// the lock settled was not asked about, and still installs.
func (c *catalogue) checkStatuses(entries []lockfile.Entry) error {
	var errs []error
	for _, entry := range entries {
		if recall := c.consulted(entry.Source); recall.Unverified {
			errs = append(errs, about(entry.Name, &StatusError{Reason: recall.Doubt}))
		}
	}
	return errors.Join(errs...)
}
