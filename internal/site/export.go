package site

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"skillpkg/internal/atomicfs"
	"skillpkg/internal/cache"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

// The limits of the index's specification.
const (
	maxNameLength        = 64
	maxDescriptionLength = 1024
)

// The npm package "skills" passes over a larger archive without a word.
const (
	peerMaxFiles = 1000
	peerMaxBytes = 50 << 20
)

// An Export is a static site with version 0.2.0 of the index. Its bytes depend
// on nothing but the skills' names, paths, contents and execute bits.
type Export struct {
	// Oversized are the skills that `npx skills` will not install.
	Oversized []skill.Name

	entries  []entryDocument
	archives [][]byte
}

// NewExport packs skills. Each becomes a zip, even if it has one file, since
// site generators turn a SKILL.md into HTML.
func NewExport(trees map[skill.Name]*skill.Tree) (*Export, error) {
	export := &Export{}
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(trees)) {
		errs = append(errs, export.add(name, trees[name]))
	}
	return export, errors.Join(errs...)
}

func (e *Export) add(name skill.Name, tree *skill.Tree) error {
	if !isIndexName(string(name)) {
		message := fmt.Sprintf("%q cannot be listed in a site's index, whose names have up to %d of a-z, 0-9 and single hyphens between them", name, maxNameLength)
		return report.Failure(report.Validation, message,
			report.Run("install it under another name with", "install", name).With("--as", "NAME"), report.Run("and leave this one out with", "disable", name))
	}
	front, _, err := tree.FrontMatter()
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	var packed bytes.Buffer
	writer := zip.NewWriter(&packed)
	// The specification allows no wrapper folder.
	if err := errors.Join(tree.AddToZip(writer, ""), writer.Close()); err != nil {
		return err
	}
	archive := packed.Bytes()
	if len(tree.Files()) > peerMaxFiles || tree.Size() > peerMaxBytes {
		e.Oversized = append(e.Oversized, name)
	}
	entry := entryDocument{Name: string(name), Description: cutDescription(front.Description()), Digest: cache.Digest(archive)}
	e.entries = append(e.entries, entry.asExported())
	e.archives = append(e.archives, archive)
	return nil
}

// asExported names an archive by its digest, so that a later export replaces
// none, and other people's locks go on working.
func (d entryDocument) asExported() entryDocument {
	address := fmt.Sprintf("%s-%.16s.zip", d.Name, strings.TrimPrefix(d.Digest, "sha256:"))
	return entryDocument{Name: d.Name, Description: d.Description, Type: typeArchive, URL: address, Digest: d.Digest}
}

func isIndexName(name string) bool {
	for word := range strings.SplitSeq(name, "-") {
		if word == "" || strings.Trim(word, "abcdefghijklmnopqrstuvwxyz0123456789") != "" {
			return false
		}
	}
	return len(name) <= maxNameLength
}

// cutDescription counts in UTF-16, as JavaScript's clients do.
func cutDescription(text string) string {
	length := 0
	for at, r := range text {
		length += utf16.RuneLen(r)
		if length > maxDescriptionLength {
			return text[:at]
		}
	}
	return text
}

type indexDocument struct {
	Schema string          `json:"$schema"`
	Skills []entryDocument `json:"skills"`
}

func renderIndex(entries []entryDocument) []byte {
	// Strings and lists of them always encode.
	data, _ := json.MarshalIndent(indexDocument{schema, entries}, "", "  ")
	return append(data, '\n')
}

// isExported reports whether an index is one that [Export.Write] could have
// written. Git may have converted its line ends since.
func isExported(data []byte) bool {
	var document indexDocument
	if json.Unmarshal(data, &document) != nil {
		return false
	}
	for i, entry := range document.Skills {
		document.Skills[i] = entry.asExported()
	}
	return bytes.Equal(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), renderIndex(document.Skills))
}

// Write puts the site into a folder, and returns the paths of its files. The
// index comes last, so that a server never lists what it lacks. Nothing is
// deleted, and only force replaces someone else's index.
func (e *Export) Write(dir string, force bool) (paths []string, err error) {
	folder := filepath.Join(dir, filepath.FromSlash(indexFolder))
	indexPath := filepath.Join(folder, indexFile)
	existing, err := os.ReadFile(indexPath)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	case !force && !isExported(existing):
		return nil, report.Failure(report.Exists, indexPath+" exists already, and is not as skillpkg writes it",
			report.Pass("name another folder with --site, or", "--force").Then(" to replace that index"))
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, err
	}
	for i, entry := range e.entries {
		paths = append(paths, filepath.Join(folder, entry.URL))
		if err := atomicfs.WriteFile(paths[i], e.archives[i], 0o666); err != nil {
			return nil, err
		}
	}
	return append(paths, indexPath), atomicfs.WriteFile(indexPath, renderIndex(e.entries), 0o666)
}
