package discovery

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"skillpkg/internal/bom"
	"skillpkg/skill"
)

// A marketplace is a marketplace.json. Its entries are decoded one by one, so
// that a bad one costs no other.
type marketplace struct {
	Metadata struct{ PluginRoot string }
	Plugins  []json.RawMessage
	Renames  map[string]string
}

// A manifest is a plugin.json, or an entry of a marketplace.
type manifest struct {
	Name, Description string
	Source            pluginSource
	Skills            pathList
	Strict            *bool
	Policy            struct{ Installation string }
	HeadersHelper     json.RawMessage

	Hooks, Agents, Commands, MCPServers, LSPServers json.RawMessage
}

// A pathList is written as one path or as a list of them.
type pathList []string

func (p *pathList) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]string)(p))
}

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

func (s pluginSource) isLocal() bool { return s.Source == "" || s.Source == "local" }

// ErrCommandSource reports a plugin that a program would have to fetch.
var ErrCommandSource = errors.New("its marketplace fetches it by running a command, and nothing is run at install")

// reference returns where an entry's files are, when they are in another source.
func (m manifest) reference() (skill.Ref, error) {
	from := m.Source
	switch {
	case from.Source == "command" || m.HeadersHelper != nil:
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
	folder, inside := join(ref.Skill, from.Path)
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

func decode(data []byte, into any) error {
	data = bom.Decode(data)
	err := json.Unmarshal(data, into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w", LineAt(data, syntax.Offset), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s is not expected to be a JSON %s", cmp.Or(wrong.Field, "it"), wrong.Value)
	}
	return err
}

// LineAt returns the line of the offset that an error of package json gives,
// which lies just after the faulty byte.
func LineAt(text []byte, offset int64) int {
	return 1 + bytes.Count(text[:max(offset-1, 0)], []byte("\n"))
}

// marketplaces returns the paths of the marketplace files, those that count most first.
func (l *Listing) marketplaces() []string {
	var files []string
	for _, file := range slices.Sorted(maps.Keys(l.Manifests)) {
		if root, ok := manifestRoot(file, marketplaceFile); ok && !holdsSamples(root) {
			files = append(files, file)
		}
	}
	standing := func(file string) int {
		root, _ := manifestRoot(file, marketplaceFile)
		folder, _ := below(root, parent(file))
		return len(root)*len(manifestFolders) + slices.Index(manifestFolders, folder)
	}
	slices.SortStableFunc(files, func(a, b string) int { return standing(a) - standing(b) })
	return files
}

// readMarketplace adds the plugins of one file. A fault costs a warning, and
// the file or the entry that has it.
func (p *plugins) readMarketplace(file string) {
	var market marketplace
	if err := decode(p.listing.Manifests[file], &market); err != nil {
		p.warn("%s is not used: %v", file, err)
		return
	}
	root, _ := manifestRoot(file, marketplaceFile)
	for i, raw := range market.Plugins {
		var entry manifest
		err := decode(raw, &entry)
		if err == nil {
			err = p.addEntry(entry, root, market.Metadata.PluginRoot)
		}
		if err != nil {
			p.warn("plugin %d of %s is not used: %v", i+1, file, err)
		}
	}
	for former, name := range market.Renames {
		if renamed := p.named[name]; renamed != nil {
			renamed.formerNames = append(renamed.formerNames, former)
		}
	}
}

func (p *plugins) addEntry(entry manifest, root, pluginRoot string) error {
	if entry.Name == "" {
		return errors.New("it has no name")
	}
	if entry.Policy.Installation == "NOT_AVAILABLE" {
		return nil
	}
	if !entry.Source.isLocal() {
		plugin := &Plugin{Name: entry.Name, Description: entry.Description, entry: entry}
		plugin.Elsewhere, plugin.Refused = entry.reference()
		p.add(plugin)
		return nil
	}
	relative := entry.Source.Path
	if !strings.Contains(relative, "/") && relative != "." {
		relative = cmp.Or(pluginRoot, ".") + "/" + relative
	}
	folder, inside := join(root, relative)
	if !inside {
		return fmt.Errorf("its source %q leaves the repository", relative)
	}
	p.add(p.at(folder, entry, folder == root))
	return nil
}
