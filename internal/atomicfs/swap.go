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
		return swapByRenames(staged, live)
	}
	if err != nil {
		return &os.LinkError{Op: "swap", Old: staged, New: live, Err: err}
	}
	return nil
}

func swapByRenames(staged, live string) error {
	aside := staged + AsideSuffix
	if err := Rename(live, aside); err != nil {
		return err
	}
	if err := Rename(staged, live); err != nil {
		return errors.Join(err, Rename(aside, live))
	}
	if err := Rename(aside, staged); err != nil {
		return errors.Join(err, Rename(live, staged), Rename(aside, live))
	}
	return nil
}
