package skill

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"time"

	"skillpkg/internal/lazy"
)

// QwenPaw's limits on an upload. AstrBot's are wider.
const (
	maxUploadBytes   = 100 << 20
	maxUnpackedBytes = 200 << 20
)

// uploadName is what AstrBot takes for a skill's folder, once it has turned
// white space into underscores.
var uploadName = lazy.Pattern(`^[\pL\pN_. -]+$`)

// WriteZip writes each tree below a folder of its name, as the upload pages of
// AstrBot and QwenPaw expect. The bytes depend on nothing but the names, paths,
// contents and execute bits. What either host would refuse is an error, and
// then nothing is written.
func WriteZip(w io.Writer, trees map[Name]*Tree) error {
	names := slices.Sorted(maps.Keys(trees))
	if err := checkUpload(names, trees); err != nil {
		return err
	}
	var packed upload
	archive := zip.NewWriter(&packed)
	for _, name := range names {
		if err := trees[name].AddToZip(archive, name); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	_, err := packed.data.WriteTo(w)
	return err
}

// An upload holds a zip, and ends the packing once that is too long.
type upload struct{ data bytes.Buffer }

func (u *upload) Write(p []byte) (int, error) {
	if u.data.Len()+len(p) > maxUploadBytes {
		return 0, fmt.Errorf("%w: the zip would be longer than %d MiB, which QwenPaw refuses", ErrTooLarge, maxUploadBytes>>20)
	}
	return u.data.Write(p)
}

// CheckZipSize refuses trees that together are too large for [WriteZip]. A caller
// can ask as it loads them, and so need not hold them all.
func CheckZipSize(trees map[Name]*Tree) error {
	size := 0
	for _, tree := range trees {
		size += tree.Size()
	}
	if size > maxUnpackedBytes {
		return fmt.Errorf("%w: the zip would unpack to more than %d MiB, which QwenPaw refuses", ErrTooLarge, maxUnpackedBytes>>20)
	}
	return nil
}

// AddToZip writes the files below the folder root, which may be empty. The bytes
// depend on nothing but the paths, contents and execute bits.
func (t *Tree) AddToZip(archive *zip.Writer, root Name) error {
	// The format has no earlier date.
	modified := time.Date(1980, 1, 1, 12, 0, 0, 0, time.UTC)
	for _, file := range t.files {
		header := &zip.FileHeader{Name: path.Join(string(root), file.Path), Method: zip.Deflate, Modified: modified}
		header.SetMode(fs.FileMode(mode(file.Executable)))
		content, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := content.Write(file.Data); err != nil {
			return err
		}
	}
	return nil
}

func checkUpload(names []Name, trees map[Name]*Tree) error {
	if len(names) == 0 {
		return ErrNoSkill
	}
	folders := map[string]Name{}
	for _, name := range names {
		if _, err := ParseName(string(name)); err != nil {
			return err
		}
		if !uploadName().MatchString(string(name)) {
			return fmt.Errorf("the name %q has characters other than letters, digits and . _ -, which AstrBot refuses", name)
		}
		if other, taken := folders[name.Folded()]; taken {
			return fmt.Errorf("the names %q and %q would share a folder on macOS and Windows", other, name)
		}
		folders[name.Folded()] = name
	}
	return CheckZipSize(trees)
}
