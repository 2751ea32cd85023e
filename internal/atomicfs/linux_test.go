//go:build linux

package atomicfs

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
)

func TestWhenAWholeFileSystemIsSynced(t *testing.T) {
	memory := func(dirty int) string {
		return fmt.Sprintf("MemTotal: 1 kB\nDirty:    %d kB\nWriteback: 0 kB\n", dirty)
	}
	for _, test := range []struct {
		system          uint32
		kernel, meminfo string
		want            bool
	}{
		{unix.EXT4_SUPER_MAGIC, "5.8.0-generic", memory(maxUnwrittenKiB), true},
		{unix.BTRFS_SUPER_MAGIC, "6.1.0", memory(0), true},
		{unix.EXT4_SUPER_MAGIC, "5.8.0", memory(maxUnwrittenKiB + 1), false},
		{unix.EXT4_SUPER_MAGIC, "5.7.19", memory(0), false},
		{unix.EXT4_SUPER_MAGIC, "4.18.0", memory(0), false},
		{unix.EXT4_SUPER_MAGIC, "6.1.0", "", false},
		{unix.FUSE_SUPER_MAGIC, "6.1.0", memory(0), false},
		{unix.NFS_SUPER_MAGIC, "6.1.0", memory(0), false},
	} {
		if got := suitsWholeSync(test.system, test.kernel, test.meminfo, minFilesForWholeSync); got != test.want {
			t.Errorf("%+v: it is %t", test, got)
		}
	}
	const many = 4000
	for dirty, want := range map[int]bool{many * unwrittenKiBPerFile: true, many*unwrittenKiBPerFile + 1: false} {
		if got := suitsWholeSync(unix.EXT4_SUPER_MAGIC, "6.1.0", memory(dirty), many); got != want {
			t.Errorf("with %d files and %d KiB unwritten it is %t", many, dirty, got)
		}
	}
}

func TestMountPointsAreUnescaped(t *testing.T) {
	table := "22 1 254:0 / / rw - ext4 /dev/vda rw\n36 22 254:0 /vol /my\\040files/a\\134040 rw - ext4 /dev/vda rw\n"
	if got := parseMounts(table); !slices.Equal(got, []string{"/", `/my files/a\040`}) {
		t.Errorf("the mounts are %q", got)
	}
}

// Opening a pipe would wait for ever.
func TestSyncAllPassesOverPipesAndLinks(t *testing.T) {
	dir := plant(t, map[string]string{"file": "x"})
	pipe, link := filepath.Join(dir, "pipe"), filepath.Join(dir, "link")
	check(t, unix.Mkfifo(pipe, 0o600))
	check(t, unix.Symlink("pipe", link))
	check(t, SyncAll(t.Context(), dir, []string{dir, filepath.Join(dir, "file"), pipe, link}))
}

func TestRelaxUmaskGivesBackOnlyTheOwnersRights(t *testing.T) {
	before := unix.Umask(0o577)
	RelaxUmask()
	if got := unix.Umask(before); got != 0o077 {
		t.Errorf("the umask is %o", got)
	}
}
