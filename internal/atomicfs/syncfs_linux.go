package atomicfs

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// One sync of a whole file system took 24 ms for 340 new files on ext4, where a
// sync of each took 75 ms. But it waits for other programs' writes too: with
// 16 MiB of those it took 50 ms, and with 128 MiB 250 ms. So the more files
// there are to sync, the more unwritten data is worth waiting for.
const (
	minFilesForWholeSync = 16
	maxUnwrittenKiB      = 24 << 10
	unwrittenKiBPerFile  = 64
)

// wholeSyncSystems are known to make a sync of the whole as durable as one of
// each file. FUSE, for one, does not pass it on.
var wholeSyncSystems = []uint32{unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC}

// syncWhole syncs the file system of dir if that is safe and quicker than syncing
// so many files, and reports whether it did. A failure may be another program's,
// so it is left to the syncs of the single files to report one.
func syncWhole(dir string, files int) bool {
	var system unix.Statfs_t
	var kernel unix.Utsname
	if files < minFilesForWholeSync || unix.Statfs(dir, &system) != nil || unix.Uname(&kernel) != nil {
		return false
	}
	memory, _ := os.ReadFile("/proc/meminfo")
	if !suitsWholeSync(uint32(system.Type), unix.ByteSliceToString(kernel.Release[:]), string(memory), files) {
		return false
	}
	folder, err := os.Open(dir)
	if err != nil {
		return false
	}
	defer folder.Close()
	return unix.Syncfs(int(folder.Fd())) == nil
}

func suitsWholeSync(system uint32, kernelRelease, meminfo string, files int) bool {
	var major, minor, dirty int
	_, versionErr := fmt.Sscanf(kernelRelease, "%d.%d", &major, &minor)
	_, afterLabel, _ := strings.Cut(meminfo, "\nDirty:")
	_, memoryErr := fmt.Sscan(afterLabel, &dirty)
	if versionErr != nil || memoryErr != nil {
		return false
	}
	// Before Linux 5.8, syncfs did not report a write that failed.
	reportsFailures := major > 5 || major == 5 && minor >= 8
	isQuicker := dirty <= max(maxUnwrittenKiB, files*unwrittenKiBPerFile)
	return reportsFailures && isQuicker && slices.Contains(wholeSyncSystems, system)
}
