package skill

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"time"

	"skillpkg/internal/slash"
)

// maxTarBytes bounds a whole archive: the files, and ample room for headers.
// Without it, endless folder entries would never reach the limits on files.
const maxTarBytes = MaxBytes + MaxFiles*4096

// tarBlockBytes is the size of the empty blocks that close an archive.
const tarBlockBytes = 512

// WriteTar writes the tree as a tar archive below the folder root. The bytes
// depend on nothing but the paths, contents and execute bits.
func (t *Tree) WriteTar(w io.Writer, root Name) error {
	archive := tar.NewWriter(w)
	written := map[string]bool{"": true}
	var write func(name string, kind byte, permissions int64, data []byte) error
	write = func(name string, kind byte, permissions int64, data []byte) error {
		if folder := slash.Parent(name); !written[folder] {
			written[folder] = true
			if err := write(folder, tar.TypeDir, mode(true), nil); err != nil {
				return err
			}
		}
		if kind == tar.TypeDir {
			name += "/"
		}
		header := &tar.Header{Typeflag: kind, Name: name, Mode: permissions, Size: int64(len(data)), ModTime: time.Unix(0, 0), Format: tar.FormatPAX}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		_, err := archive.Write(data)
		return err
	}
	for _, file := range t.files {
		if err := write(path.Join(string(root), file.Path), tar.TypeReg, mode(file.Executable), file.Data); err != nil {
			return err
		}
	}
	return archive.Close()
}

// AddTar adds the files and links of a tar archive, and reads r to its end.
func (c *Collector) AddTar(r io.Reader) error {
	limited := &io.LimitedReader{R: r, N: maxTarBytes}
	err := c.addTarEntries(limited)
	if err == nil {
		// A compressed stream proves whole only at its end.
		_, err = io.Copy(io.Discard, limited)
	}
	_, unsafe := errors.AsType[*PathError](err)
	switch {
	case limited.N == 0:
		return errTooManyBytes
	case err == nil, errors.Is(err, ErrTooLarge), unsafe:
		return err
	}
	return fmt.Errorf("the archive is damaged or cut short: %w", err)
}

func (c *Collector) addTarEntries(input *io.LimitedReader) error {
	archive := tar.NewReader(input)
	for {
		before := input.N
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			// The library also takes a cut between two entries for the end.
			if before-input.N < tarBlockBytes {
				return io.ErrUnexpectedEOF
			}
			return nil
		}
		if err == nil || errors.Is(err, tar.ErrInsecurePath) {
			err = c.addTarEntry(header, archive)
		}
		if err != nil {
			return err
		}
	}
}

func (c *Collector) addTarEntry(header *tar.Header, content io.Reader) error {
	switch header.Typeflag {
	case tar.TypeReg:
		return c.Add(header.Name, header.Mode&0o100 != 0, header.Size, content)
	case tar.TypeSymlink:
		return c.addLink(header.Name, header.Linkname)
	case tar.TypeLink:
		original, found := c.files[path.Clean(header.Linkname)]
		if !found {
			return &PathError{header.Name, fmt.Sprintf("is a link to %q, which is not a file of this skill", header.Linkname)}
		}
		return c.Add(header.Name, original.Executable, int64(len(original.Data)), bytes.NewReader(original.Data))
	case tar.TypeDir:
		_, err := cleanEntryName(header.Name)
		return err
	case tar.TypeXGlobalHeader:
		return nil
	}
	return &PathError{header.Name, "is a device, a pipe or another special file"}
}
