//go:build !linux && !darwin

package atomicfs

import (
	"errors"
	"io/fs"
)

func exchange(_, _ string) error { return errors.ErrUnsupported }

func identity(fs.FileInfo) (inode uint64, changed int64) { return 0, 0 }
