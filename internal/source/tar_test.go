package source

import (
	"archive/tar"
	"bytes"
	"fmt"
	"testing"
)

func TestTarballLimitsHoldAsItIsRead(t *testing.T) {
	open := func(count, nameLength int) error {
		var data bytes.Buffer
		tarball := tar.NewWriter(&data)
		must(0, tarball.WriteHeader(&tar.Header{Name: "SKILL.md"}))
		for i := 1; i < count; i++ {
			must(0, tarball.WriteHeader(&tar.Header{Name: fmt.Sprintf("%0*d", nameLength, i)}))
		}
		// A reader that gets this far finds damage, so any other refusal came before.
		data.WriteString("cut short")
		_, err := OpenDownload(data.Bytes())
		return err
	}
	wantError(t, open(maxArchiveEntries, 1), "damaged")
	wantError(t, open(maxArchiveEntries+1, 1), "more than 100000 entries")
	const name = 32 << 10
	wantError(t, open(maxIndexBytes/name, name), "damaged")
	wantError(t, open(maxIndexBytes/name+1, name), "table of contents")
}
