package lockfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"skillpkg/skill"
)

// The format's version rises when a release could misread what a later one
// writes. Every earlier version must go on opening.
const (
	firstVersion  = 1
	latestVersion = 2
)

// A Lock pins every skill of a project. It is a claim and grants nothing: each
// machine checks it against the artifacts and the trust rules.
type Lock struct {
	Skills map[skill.Name]Entry
}

// An Entry pins one skill or collection.
type Entry struct {
	Name    skill.Name    `json:"name"`
	Source  skill.Source  `json:"source"`
	Version skill.Version `json:"version"`
	// Ref is the registry tag or git ref that was asked for by name, if any.
	Ref string `json:"ref,omitempty"`
	// URL is where a site had the content.
	URL string `json:"url,omitempty"`
	// Digest is that of the OCI manifest, or of what a site or a download gave.
	Digest string `json:"digest"`
	// Layers and Signatures are blob digests, so that everything can be fetched
	// at once. They are hints: nothing is believed because it is listed here.
	Layers     []string `json:"-"`
	Signatures []string `json:"-"`
	Commit     string   `json:"commit,omitempty"`
	// Path is the skill's folder within a repository or a zip.
	Path string `json:"path,omitempty"`
	// Tree is the hash of the files as the source has them; see
	// [Entry.InstalledTree]. It is empty for a collection and an editable skill.
	Tree       skill.Sum `json:"tree,omitempty"`
	Collection bool      `json:"collection,omitempty"`
	Signer     Signer    `json:"signer,omitzero"`

	// Plugin marks a whole plugin. Manifest, if set, is the plugin.json that was written for
	// it from its marketplace, and with ListedOnly it has only the skills that this lists.
	// Tree covers both.
	Plugin     bool   `json:"plugin,omitempty"`
	Manifest   string `json:"manifest,omitempty"`
	ListedOnly bool   `json:"listed_only,omitempty" toml:"listed-only"`

	// Requires holds references as the skill wrote them.
	Requires []string `json:"requires,omitempty"`

	// From holds the releases that an artifact was republished from, the nearest first.
	From []skill.Upstream `json:"from,omitempty"`

	// RenamedFrom is the name that the skill states upstream, if that is not Name.
	RenamedFrom string `json:"renamed_from,omitempty" toml:"renamed-from"`
	// Patch is the digest of the project's patch to the skill.
	Patch string `json:"patch,omitempty"`
	// AdaptedTree is the hash of the files after the rename and the patch.
	AdaptedTree skill.Sum `json:"adapted_tree,omitempty" toml:"adapted-tree"`
	// Editable marks a skill in a folder whose content is not pinned.
	Editable bool `json:"editable,omitempty"`
	// Hooks marks a skill that was locked with a consent to its hooks. Locks from
	// before there was such a consent lack it.
	Hooks bool `json:"hooks,omitempty"`
}

type lockDocument struct {
	Version int             `toml:"version"`
	Skills  []entryDocument `toml:"skill"`
}

// An entryDocument is an entry whose version is still text, so that a fault in
// it is reported with the skill's name.
type entryDocument struct {
	Entry
	Version string
}

// ParseLock reads a lock. An empty or damaged file is an error, never an empty lock.
func ParseLock(data []byte) (*Lock, error) { return parseLock(data, false) }

// parseLock lets one side of a conflict repeat a skill, since git may keep the block
// that both branches added and also put it between its markers.
func parseLock(data []byte, isSide bool) (*Lock, error) {
	text, err := asText(LockName, data)
	if err != nil {
		return nil, err
	}
	var document lockDocument
	err = decode(LockName, text, &document)
	knownVersion := document.Version >= firstVersion && document.Version <= latestVersion
	if err == nil && !knownVersion {
		err = &ParseError{LockName, 0, fmt.Errorf("the file is empty or damaged: it does not say version = %d or %d", firstVersion, latestVersion)}
	}
	if err != nil {
		return nil, cmp.Or(refuseNewer(text), err)
	}
	lock := &Lock{Skills: make(map[skill.Name]Entry, len(document.Skills))}
	for i, block := range document.Skills {
		entry, err := block.parse()
		first, repeated := lock.Skills[entry.Name]
		mayRepeat := isSide && reflect.DeepEqual(first, entry)
		if err == nil && repeated && !mayRepeat {
			err = errors.New("it is listed twice")
		}
		if err != nil {
			return nil, &ParseError{LockName, lineOfBlock(text, "skill", i), fmt.Errorf("skill %q: %w", block.Name, err)}
		}
		lock.Skills[entry.Name] = entry
	}
	return lock, nil
}

// refuseNewer comes before any other fault, since a newer format may well have
// keys that this one lacks.
func refuseNewer(text []byte) error {
	var header struct{ Version int }
	if toml.Unmarshal(text, &header) == nil && header.Version > latestVersion {
		return &ParseError{LockName, 0, fmt.Errorf("%w: it has version %d, and this release reads up to version %d", ErrNewerVersion, header.Version, latestVersion)}
	}
	return nil
}

var commitPattern = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

func (d entryDocument) parse() (Entry, error) {
	entry := d.Entry
	var err error
	if entry.Name, err = skill.ParseName(string(d.Name)); err != nil {
		return entry, err
	}
	if err := entry.Version.UnmarshalText([]byte(d.Version)); err != nil {
		return entry, err
	}
	if err := cmp.Or(entry.checkSource(), entry.checkContent()); err != nil {
		return entry, err
	}
	given := slices.DeleteFunc([]string{d.Digest, string(d.Tree), d.Patch, string(d.AdaptedTree), d.Signer.Certificate}, func(digest string) bool { return digest == "" })
	for _, digest := range slices.Concat(given, d.Layers, d.Signatures) {
		if !skill.IsDigest(digest) {
			return entry, fmt.Errorf("%q is not a SHA-256 digest", digest)
		}
	}
	for _, requirement := range d.Requires {
		if _, err := skill.ParseRequirement(requirement); err != nil {
			return entry, err
		}
	}
	return entry, nil
}

// checkSource requires what pins each kind of source, and nothing of another kind.
func (e Entry) checkSource() error {
	kind := e.Source.Kind()
	needsDigest := e.Source.IsOCI() || isOnWeb(e.Source)
	switch {
	case kind == skill.Short:
		return fmt.Errorf("the source %q is not a full reference", e.Source)
	case needsDigest != (e.Digest != ""):
		return errors.New("a digest is given for every source in a registry or on the web, and for no other")
	case (kind == skill.Git) != commitPattern.MatchString(e.Commit):
		return errors.New("a full commit is given for every source in git, and for no other")
	case e.URL != "" && !isOnWeb(e.Source):
		return errors.New("a url is given only for a site or a download")
	case e.URL != "" && !isWebAddress(e.URL):
		return errors.New("a url starts with https:// or http://, and holds no user or token")
	case e.Editable && kind != skill.Path:
		return errors.New("only a skill in a folder can be editable")
	case kind == skill.Remote || kind == skill.Local:
		_, err := skill.ParseNamespace(string(e.Source))
		return err
	case isOnWeb(e.Source):
		_, err := skill.ParseRefFor(e.Name, string(e.Source))
		return err
	}
	return nil
}

func isWebAddress(text string) bool {
	address, err := url.Parse(text)
	return err == nil && (address.Scheme == "https" || address.Scheme == "http") && address.Host != "" && address.User == nil
}

// checkContent requires a hash of whatever is pinned.
func (e Entry) checkContent() error {
	pinsFiles := !e.Collection && !e.Editable
	adapted := e.RenamedFrom != "" || e.Patch != ""
	switch {
	case pinsFiles != (e.Tree != ""), e.Collection && !e.Source.IsOCI():
		return errors.New("a tree hash is given for every skill that is not editable, and for no collection")
	case e.Plugin && e.Collection, e.Manifest != "" && (!e.Plugin || e.Source.IsOCI()), e.ListedOnly && e.Manifest == "":
		return errors.New("a manifest is given only for a plugin that is no artifact, and a plugin is no collection")
	case e.Patch != "" && !pinsFiles:
		return errors.New("a collection or an editable skill takes no patch")
	case (adapted && pinsFiles) != (e.AdaptedTree != ""):
		return errors.New("an adapted-tree is given for every skill that is patched or renamed, and for no other")
	}
	return nil
}

// Clone returns a copy that shares nothing with the lock.
func (l *Lock) Clone() *Lock {
	if l == nil {
		return nil
	}
	clone := &Lock{Skills: make(map[skill.Name]Entry, len(l.Skills))}
	for name, entry := range l.Skills {
		clone.Skills[name] = entry.Clone()
	}
	return clone
}

// Sorted returns the entries in byte order of their names.
func (l *Lock) Sorted() []Entry {
	entries := make([]Entry, 0, len(l.Skills))
	for _, name := range slices.Sorted(maps.Keys(l.Skills)) {
		entries = append(entries, l.Skills[name])
	}
	return entries
}

// Means reports whether two locks would be written as the same bytes.
func (l *Lock) Means(other *Lock) bool {
	return reflect.DeepEqual(l.Skills, other.Skills) || bytes.Equal(l.Bytes(), other.Bytes())
}

// Bytes returns the file, in the latest version. Two locks mean the same if their bytes are equal.
func (l *Lock) Bytes() []byte {
	var out bytes.Buffer
	fmt.Fprintf(&out, "# Written by skillpkg. Commit this file, and leave changes to skillpkg.\nversion = %d\n", latestVersion)
	for _, entry := range l.Sorted() {
		fmt.Fprintf(&out, "\n[[skill]]\n%s\n", strings.Join(entry.fields(), "\n"))
	}
	return out.Bytes()
}

func (e Entry) fields() fields {
	var f, signer fields
	f.text("name", string(e.Name))
	f.flag("collection", e.Collection)
	f.flag("plugin", e.Plugin)
	f.text("source", string(e.Source))
	f.text("version", e.Version.String())
	f.text("ref", e.Ref)
	f.text("commit", e.Commit)
	f.text("path", e.Path)
	f.text("url", e.URL)
	f.text("digest", e.Digest)
	f.list("layers", e.Layers)
	f.list("signatures", e.Signatures)
	f.text("manifest", e.Manifest)
	f.flag("listed-only", e.ListedOnly)
	f.text("tree", string(e.Tree))
	f.flag("editable", e.Editable)
	f.flag("hooks", e.Hooks)
	f.text("renamed-from", e.RenamedFrom)
	f.text("patch", e.Patch)
	f.text("adapted-tree", string(e.AdaptedTree))
	signer.text("key", e.Signer.Key)
	signer.text("certificate", e.Signer.Certificate)
	signer.identity(e.Signer.Issuer, e.Signer.Subject, e.Signer.Repository, e.Signer.RepositoryID)
	if len(signer) > 0 {
		f = append(f, "signer = "+signer.inline())
	}
	f.list("requires", e.Requires)
	f.upstreams("from", e.From)
	return f
}

func (f *fields) identity(issuer, subject, repository, repositoryID string) {
	f.text("issuer", issuer)
	f.text("subject", subject)
	f.text("repository", repository)
	f.text("repository-id", repositoryID)
}
