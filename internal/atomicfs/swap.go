package atomicfs

import (
	"errors"
	"os"
)

// AsideSuffix is added to the name of staged while [Swap] holds the live
// folder's old content there, on systems that cannot exchange in one step.
const AsideSuffix = ".aside"

// Swap exchanges two existing folders on one file system. Calling it again
// undoes it.
//
// Where the system cannot do that in one step, live is missing for a moment,
// and a crash then leaves its content at staged+AsideSuffix.
func Swap(staged, live string) error {
	err := exchange(staged, live)
	if errors.Is(err, errors.ErrUnsupported) {
		return swapByRenames(staged, live, Rename)
	}
	if err != nil {
		return &os.LinkError{Op: "swap", Old: staged, New: live, Err: err}
	}
	return nil
}

func swapByRenames(staged, live string, rename func(from, to string) error) error {
	aside := staged + AsideSuffix
	if err := rename(live, aside); err != nil {
		return err
	}
	if err := rename(staged, live); err != nil {
		return errors.Join(err, rename(aside, live))
	}
	if err := rename(aside, staged); err != nil {
		return errors.Join(err, rename(live, staged), rename(aside, live))
	}
	return nil
}
