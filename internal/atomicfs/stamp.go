package atomicfs

import (
	"fmt"
	"io/fs"
)

// Stamp returns text that changes when the file does, within the precision of
// its file system's clock. On Linux and macOS it includes the inode and the
// change time, which neither an archive nor `touch` can set.
func Stamp(info fs.FileInfo) string {
	inode, changed := identity(info)
	return fmt.Sprintf("%x-%x-%x-%x", info.Size(), info.ModTime().UnixNano(), inode, changed)
}
