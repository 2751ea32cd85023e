package plugin

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"skillpkg/internal/jsontext"
	"skillpkg/skill"
)

// A Marketplace is a marketplace.json.
type Marketplace struct {
	Entries []Entry
	// Renames gives the present name for each former one.
	Renames map[string]string
}

// An Entry is one plugin of a marketplace.
type Entry struct {
	Definition
	// Folder is where the plugin lies, if it is local.
	Folder string
	// Shared is set where that is the marketplace's own folder.
	Shared bool
}

// Marketplaces reads those whose root is wanted, the ones that count most first.
// A fault costs a warning, and the file or the entry that has it.
func (r *Reader) Marketplaces(wanted func(root string) bool) (markets []Marketplace) {
	var roots []string
	for file := range r.Files {
		if root, ok := rootOf(file, marketplaceFile); ok && wanted(root) {
			roots = append(roots, root)
		}
	}
	slices.SortFunc(roots, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	for _, root := range slices.Compact(roots) {
		for _, folder := range manifestFolders {
			markets = append(markets, r.marketplace(root, path.Join(root, folder, marketplaceFile)))
		}
	}
	return markets
}

// marketplace is empty for a file that is missing or broken.
func (r *Reader) marketplace(root, file string) Marketplace {
	var document struct {
		Metadata struct{ PluginRoot string }
		// The entries are decoded one by one, so that a bad one costs no other.
		Plugins []json.RawMessage
		Renames map[string]string
	}
	if !r.decode(file, &document) {
		return Marketplace{}
	}
	market := Marketplace{Renames: document.Renames}
	for i, raw := range document.Plugins {
		entry, err := readEntry(raw, root, document.Metadata.PluginRoot)
		if err != nil {
			r.Warn("plugin %d of %s is not used: %v", i+1, file, err)
		} else if entry.Policy.Installation != "NOT_AVAILABLE" {
			market.Entries = append(market.Entries, entry)
		}
	}
	return market
}

func readEntry(raw []byte, root, pluginRoot string) (entry Entry, _ error) {
	if err := jsontext.Decode(raw, &entry.Definition); err != nil {
		return entry, err
	}
	if entry.Name == "" {
		return entry, errors.New("it has no name")
	}
	if !entry.IsLocal() {
		return entry, nil
	}
	relative := entry.Source.Path
	if !strings.Contains(relative, "/") && relative != "." {
		relative = cmp.Or(pluginRoot, ".") + "/" + relative
	}
	folder, inside := Join(root, relative)
	if !inside {
		return entry, fmt.Errorf("its source %q leaves the repository", relative)
	}
	entry.Folder, entry.Shared = folder, folder == root
	return entry, nil
}

// IsLocal reports whether an entry's files are in its marketplace's own source.
func (d Definition) IsLocal() bool { return d.Source.Source == "" || d.Source.Source == "local" }

// A pluginSource is written as a folder's path, or as an object.
type pluginSource struct {
	Source, Path, Repo, URL, Ref, SHA, SHA256, Package string
}

func (s *pluginSource) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, &s.Path)
	}
	type fields pluginSource
	return json.Unmarshal(data, (*fields)(s))
}

// ErrCommandSource reports a plugin that a program would have to fetch.
var ErrCommandSource = errors.New("its marketplace fetches it by running a command, and nothing is run at install")

// Reference returns where an entry's files are, when they are in another source.
func (d Definition) Reference() (skill.Ref, error) {
	from := d.Source
	switch {
	case from.Source == "command" || d.HeadersHelper != nil:
		return skill.Ref{}, ErrCommandSource
	case from.Source == "npm":
		return skill.Ref{}, fmt.Errorf("it is the npm package %q, and npm is no source of skills here", from.Package)
	case from.Source == "archive":
		return archiveReference(from)
	case from.Source != "github" && from.Source != "url" && from.Source != "git-subdir":
		return skill.Ref{}, fmt.Errorf("its source is of the unknown type %q", from.Source)
	}
	ref, err := repositoryAt(cmp.Or(from.Repo, from.URL))
	if err != nil {
		return skill.Ref{}, err
	}
	folder, inside := Join(ref.Skill, from.Path)
	if !inside {
		return skill.Ref{}, fmt.Errorf("its path %q leaves its repository", from.Path)
	}
	return skill.Ref{Source: ref.Source, GitRef: cmp.Or(from.SHA, from.Ref), Skill: folder}, nil
}

// repositoryAt reads a git address, or owner/repo for GitHub.
func repositoryAt(address string) (skill.Ref, error) {
	prefix := "git+"
	if !strings.Contains(address, ":") {
		prefix = "github:"
	}
	return skill.ParseRefFor("", prefix+address)
}

func archiveReference(from pluginSource) (skill.Ref, error) {
	ref, err := skill.ParseRefFor("", from.URL)
	if err != nil || ref.Source.Kind() != skill.Download {
		return skill.Ref{}, fmt.Errorf("its archive %q is not at a web address that ends in .zip", from.URL)
	}
	if from.SHA256 == "" {
		return ref, nil
	}
	ref.Digest = "sha256:" + strings.ToLower(from.SHA256)
	if !skill.IsDigest(ref.Digest) {
		return skill.Ref{}, fmt.Errorf("its sha256 %q is not 64 hex digits", from.SHA256)
	}
	return ref, nil
}
