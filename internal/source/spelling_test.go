package source

import (
	"io/fs"
	"testing"
	"testing/fstest"
)

// A macDisk answers to a name in any case and Unicode form.
type macDisk struct{ files fstest.MapFS }

func (d macDisk) Open(name string) (fs.File, error) {
	for stored := range d.files {
		if folded(stored) == folded(name) {
			name = stored
		}
	}
	return d.files.Open(name)
}

func TestAFoldersNameIsRecordedAsACloneHasIt(t *testing.T) {
	files := fstest.MapFS{"src": {}, "Cafe\u0301": {}}
	for typed, want := range map[string]string{"SRC": "src", "src": "src", "cafe\u0301": "Caf\u00e9", "absent": "absent"} {
		if got := portableName(macDisk{files}, typed); got != want {
			t.Errorf("on macOS %+q became %+q", typed, got)
		}
		if got := portableName(files, typed); got != typed {
			t.Errorf("on Linux %+q became %+q", typed, got)
		}
	}
}
