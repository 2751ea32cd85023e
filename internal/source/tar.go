package source

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"skillpkg/skill"
)

// maxTarBytes bounds a tarball: a whole skill, and room for its headers.
const maxTarBytes = skill.MaxBytes + skill.MaxFiles*4096

var errTarBytes = fmt.Errorf("%w: the tarball unpacks to more than %d MiB", skill.ErrTooLarge, skill.MaxBytes>>20)

// tarMagicEnd is the offset at which a tarball's first header has said what it is.
const tarMagicEnd = 265

func isTar(data []byte) bool {
	start := data[:min(len(data), tarMagicEnd)]
	hasMagic := bytes.HasSuffix(start, []byte("ustar\x0000")) || bytes.HasSuffix(start, []byte("ustar  \x00"))
	return hasMagic && len(start) == tarMagicEnd
}

// IsGzip reports whether data starts as a gzip stream does.
func IsGzip(data []byte) bool { return bytes.HasPrefix(data, []byte("\x1f\x8b")) }

func readTar(tarball io.Reader, gzipped bool) (members []packed, err error) {
	unpacked := &io.LimitedReader{R: tarball, N: maxTarBytes}
	if gzipped {
		unpacked.R, err = gzip.NewReader(unpacked.R)
	}
	if err == nil {
		members, err = tarMembers(tar.NewReader(unpacked))
	}
	if err == nil {
		// A compressed stream proves whole only at its end.
		_, err = io.Copy(io.Discard, unpacked)
	}
	switch {
	case unpacked.N == 0:
		return nil, errTarBytes
	case errors.Is(err, skill.ErrTooLarge):
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("the tarball is damaged or cut short: %w", err)
	}
	return members, nil
}

// tarMembers holds each entry to the limits before it reads the content.
func tarMembers(tarball *tar.Reader) (members []packed, _ error) {
	// Sparse files are larger than the bytes that hold them, so sizes count too.
	room, indexBytes := int64(skill.MaxBytes), 0
	for {
		header, err := tarball.Next()
		if errors.Is(err, io.EOF) {
			return members, nil
		}
		// The archive refuses such a path, and names it.
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return nil, err
		}
		member, target := memberOf(header)
		indexBytes += len(member.name) + len(target)
		switch {
		case header.Typeflag == tar.TypeXGlobalHeader:
			continue
		case header.Size > room:
			return nil, errTarBytes
		case indexBytes > maxIndexBytes:
			return nil, errArchiveIndex
		case len(members) == maxArchiveEntries:
			return nil, errArchiveEntries
		}
		data := []byte(target)
		if member.mode.IsRegular() {
			room -= header.Size
			data = make([]byte, header.Size)
			if _, err := io.ReadFull(tarball, data); err != nil {
				return nil, err
			}
		}
		member.size, member.content = int64(len(data)), inMemory(data)
		members = append(members, member)
	}
}

// memberOf returns an entry without its content, and its target if it is a link.
func memberOf(header *tar.Header) (member packed, target string) {
	// The name may be part of a far longer header, which it would keep in memory.
	member.name = strings.Clone(header.Name)
	switch header.Typeflag {
	case tar.TypeReg, tar.TypeGNUSparse:
		member.mode = fs.FileMode(header.Mode).Perm()
	case tar.TypeSymlink:
		member.mode, target = fs.ModeSymlink, header.Linkname
	case tar.TypeLink:
		// A hard link's target starts at the top, and a symbolic one's in its folder.
		toTop := strings.Repeat("../", strings.Count(path.Clean(header.Name), "/"))
		member.mode, target = fs.ModeSymlink, toTop+header.Linkname
	case tar.TypeDir:
		member.mode = fs.ModeDir
	default:
		member.mode = fs.ModeIrregular
	}
	return member, target
}
