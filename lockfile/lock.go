package lockfile

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"skillpkg/skill"
)

// lockVersion rises when a release could misread what a later one writes.
// Every earlier version must go on opening.
const lockVersion = 1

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
	// Digest is that of the OCI manifest.
	Digest string `json:"digest"`
	// Layers and Signatures are blob digests, so that everything can be fetched
	// at once. They are hints: nothing is believed because it is listed here.
	Layers     []string `json:"-"`
	Signatures []string `json:"-"`
	Commit     string   `json:"commit,omitempty"`
	// Path is the skill's folder within a repository or a zip.
	Path string `json:"path,omitempty"`
	// Tree is empty for a collection, which has no files.
	Tree       skill.Sum `json:"tree,omitempty"`
	Collection bool      `json:"collection,omitempty"`
	Signer     Signer    `json:"signer,omitzero"`
	// Requires holds references as the skill wrote them.
	Requires []string `json:"requires,omitempty"`
}

type lockDocument struct {
	Version int             `toml:"version"`
	Skills  []entryDocument `toml:"skill"`
}

type entryDocument struct {
	Name, Source, Version, Ref, Digest, Commit, Path, Tree string
	Layers, Signatures, Requires                           []string
	Collection                                             bool
	Signer                                                 Signer
}

// ParseLock reads a lock. An empty or damaged file is an error, never an empty lock.
func ParseLock(data []byte) (*Lock, error) {
	text, err := asText(LockName, data)
	if err != nil {
		return nil, err
	}
	var document lockDocument
	err = decode(LockName, text, &document)
	// A newer format may well have keys that this one lacks.
	var header struct{ Version int }
	if (err != nil || document.Version != lockVersion) && toml.Unmarshal(text, &header) == nil && header.Version > lockVersion {
		return nil, &ParseError{LockName, 0, fmt.Errorf("%w: it has version %d, and this release reads version %d", ErrNewerVersion, header.Version, lockVersion)}
	}
	if err != nil {
		return nil, err
	}
	if document.Version != lockVersion {
		return nil, &ParseError{LockName, 0, fmt.Errorf("the file is empty or damaged: it does not say version = %d", lockVersion)}
	}
	lock := &Lock{Skills: make(map[skill.Name]Entry, len(document.Skills))}
	for i, block := range document.Skills {
		entry, err := block.parse()
		if _, repeated := lock.Skills[entry.Name]; err == nil && repeated {
			err = errors.New("it is listed twice")
		}
		if err != nil {
			return nil, &ParseError{LockName, lineOfBlock(text, "skill", i), fmt.Errorf("skill %q: %w", block.Name, err)}
		}
		lock.Skills[entry.Name] = entry
	}
	return lock, nil
}

var commitPattern = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

func (d entryDocument) parse() (Entry, error) {
	entry := Entry{
		Source: skill.Source(d.Source), Ref: d.Ref, Digest: d.Digest, Layers: d.Layers, Signatures: d.Signatures, Commit: d.Commit,
		Path: d.Path, Tree: skill.Sum(d.Tree), Collection: d.Collection, Signer: d.Signer, Requires: d.Requires,
	}
	var err error
	if entry.Name, err = skill.ParseName(d.Name); err != nil {
		return entry, err
	}
	if err := entry.Version.UnmarshalText([]byte(d.Version)); err != nil {
		return entry, err
	}
	switch kind := entry.Source.Kind(); {
	case kind == skill.Short:
		return entry, fmt.Errorf("the source %q is not a full reference", d.Source)
	case entry.Source.IsOCI() != (d.Digest != ""):
		return entry, errors.New("a digest is given for every source in a registry, and for no other")
	case (kind == skill.Git) != commitPattern.MatchString(d.Commit):
		return entry, errors.New("a full commit is given for every source in git, and for no other")
	case d.Collection == (d.Tree != "") || d.Collection && !entry.Source.IsOCI():
		return entry, errors.New("a tree hash is given for every skill, and for no collection")
	}
	if kind := entry.Source.Kind(); kind == skill.Remote || kind == skill.Local {
		if _, err := skill.ParseNamespace(d.Source); err != nil {
			return entry, err
		}
	}
	given := slices.DeleteFunc([]string{d.Digest, d.Tree}, func(digest string) bool { return digest == "" })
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

// Sorted returns the entries in byte order of their names.
func (l *Lock) Sorted() []Entry {
	entries := make([]Entry, 0, len(l.Skills))
	for _, entry := range l.Skills {
		entries = append(entries, entry)
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(string(a.Name), string(b.Name)) })
	return entries
}

// Bytes returns the file. Two locks mean the same if their bytes are equal.
func (l *Lock) Bytes() []byte {
	var out bytes.Buffer
	fmt.Fprintf(&out, "# Written by skillpkg. Commit this file, and leave changes to skillpkg.\nversion = %d\n", lockVersion)
	for _, entry := range l.Sorted() {
		fmt.Fprintf(&out, "\n[[skill]]\n%s\n", strings.Join(entry.fields(), "\n"))
	}
	return out.Bytes()
}

func (e Entry) fields() fields {
	var f, signer fields
	f.text("name", string(e.Name))
	f.flag("collection", e.Collection)
	f.text("source", string(e.Source))
	f.text("version", e.Version.String())
	f.text("ref", e.Ref)
	f.text("commit", e.Commit)
	f.text("path", e.Path)
	f.text("digest", e.Digest)
	f.list("layers", e.Layers)
	f.list("signatures", e.Signatures)
	f.text("tree", string(e.Tree))
	signer.text("key", e.Signer.Key)
	signer.identity(e.Signer.Issuer, e.Signer.Subject, e.Signer.Repository, e.Signer.RepositoryID)
	if len(signer) > 0 {
		f = append(f, "signer = "+signer.inline())
	}
	f.list("requires", e.Requires)
	return f
}

func (f *fields) identity(issuer, subject, repository, repositoryID string) {
	f.text("issuer", issuer)
	f.text("subject", subject)
	f.text("repository", repository)
	f.text("repository-id", repositoryID)
}
