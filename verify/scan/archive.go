package scan

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"skillpkg/skill"
)

// Limits on all the archives of one skill together. They stop archive bombs.
const (
	maxUnpacked = 64 << 20
	maxMembers  = skill.MaxFiles
	// maxArchiveDepth admits a document in a zip in a gzipped tar.
	maxArchiveDepth = 4
)

const memberSeparator = "!/"

var errEncrypted = errors.New("the archive is encrypted, so its members cannot be scanned")

// scanArchive scans the members of an archive, and reports whether it was one.
func (s *scanner) scanArchive(name string, data []byte, depth int) bool {
	var unpack func(name string, data []byte) ([]skill.File, error)
	head := string(data[:min(len(data), 512)])
	switch {
	case startsWithAny(head, "PK\x03\x04 PK\x05\x06"):
		unpack = s.unzip
	case strings.HasPrefix(head, "\x1f\x8b") || (strings.HasPrefix(head, "BZh") && strings.HasPrefix(clip(head, 4, 10), "1AY&SY")):
		unpack = s.decompress
	case isTar(data):
		unpack = s.untar
	case startsWithAny(head, "7z\xbc\xaf\x27\x1c Rar!\x1a\x07 \xfd7zXZ\x00 \x28\xb5\x2f\xfd"):
		s.add(ruleNotScanned, Warn, name, 1, "the scan cannot open this kind of archive")
		return true
	default:
		return false
	}
	if depth == maxArchiveDepth {
		s.findings = append(s.findings, Unread(name, fmt.Sprintf("archives are nested more than %d deep", maxArchiveDepth)))
		return true
	}
	members, err := unpack(name, data)
	if errors.Is(err, errEncrypted) {
		s.add(ruleArchive, Block, name, 1, err.Error())
	} else if err != nil {
		s.findings = append(s.findings, Unread(name, err.Error()))
	}
	s.scanFolder(name+memberSeparator, members, depth+1)
	// A script can begin with an archive's bytes, and still runs.
	return languageOf(name, head) == plainText
}

func isTar(data []byte) bool {
	const magicAt = 257
	return len(data) >= 512 && bytes.HasPrefix(data[magicAt:], []byte("ustar")) && bytes.IndexByte(data[:magicAt], 0) >= 0
}

func (s *scanner) readMember(r io.Reader) ([]byte, error) {
	if s.members++; s.members > maxMembers {
		return nil, fmt.Errorf("the archives hold more than %d members", maxMembers)
	}
	data, err := io.ReadAll(io.LimitReader(r, int64(maxUnpacked-s.unpacked+1)))
	if s.unpacked += len(data); s.unpacked > maxUnpacked {
		return nil, fmt.Errorf("the archives unpack to more than %d MiB", maxUnpacked>>20)
	}
	return data, err
}

func (s *scanner) unzip(name string, data []byte) ([]skill.File, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, err
	}
	var members []skill.File
	for _, member := range archive.File {
		if member.Flags&1 != 0 {
			return members, errEncrypted
		}
		r, err := member.Open()
		if err != nil {
			return members, err
		}
		content, err := s.readMember(r)
		r.Close()
		switch {
		case err != nil:
			return members, err
		case member.Mode()&fs.ModeSymlink != 0:
			s.checkLink(name, member.Name, string(content))
		case !member.Mode().IsDir() || len(content) > 0:
			members = append(members, skill.File{Path: member.Name, Data: content})
		}
	}
	return members, nil
}

func (s *scanner) untar(name string, data []byte) ([]skill.File, error) {
	var members []skill.File
	for archive := tar.NewReader(bytes.NewReader(data)); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return members, nil
		} else if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return members, err
		}
		content, err := s.readMember(archive)
		switch {
		case err != nil:
			return members, err
		case header.Typeflag == tar.TypeSymlink:
			s.checkLink(name, header.Name, header.Linkname)
		case header.Typeflag == tar.TypeLink:
			s.checkLink(name, path.Base(header.Name), header.Linkname)
		case header.Typeflag != tar.TypeDir:
			members = append(members, skill.File{Path: path.Clean(header.Name), Data: content})
		}
	}
}

func (s *scanner) decompress(name string, data []byte) ([]skill.File, error) {
	r := bzip2.NewReader(bytes.NewReader(data))
	if data[0] != 'B' {
		var err error
		if r, err = gzip.NewReader(bytes.NewReader(data)); err != nil {
			return nil, err
		}
	}
	content, err := s.readMember(r)
	if err != nil {
		return nil, err
	}
	if isTar(content) {
		s.unpacked -= len(content) // its members are counted next
		return s.untar(name, content)
	}
	return []skill.File{{Path: strings.TrimSuffix(path.Base(name), path.Ext(name)), Data: content}}, nil
}

func (s *scanner) checkLink(archive, member, target string) {
	if path.IsAbs(target) || leavesFolder(path.Join(path.Dir(member), target)) {
		s.add(ruleUnsafePath, Block, archive+memberSeparator+member, 1, "a link leads out of the archive, to "+quote(target))
	}
}
