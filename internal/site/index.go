package site

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"skillpkg/internal/jsontext"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

const (
	indexFolder    = ".well-known/agent-skills"
	oldIndexFolder = ".well-known/skills"
	indexFile      = "index.json"

	// schema marks version 0.2.0 of the index. Version 0.1.0 has no mark.
	schema = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"

	typeMainFile = "skill-md"
	typeArchive  = "archive"

	// maxIndexBytes has room for several thousand skills.
	maxIndexBytes = 8 << 20
)

// An Index lists the skills of a site.
type Index struct {
	// Address is the site's, and URL is where the index was found below it.
	Address, URL string
	// Entries are sorted by name.
	Entries []Entry
}

// An Entry is one skill of an index.
type Entry struct {
	// Name is the index's name for the skill. Its front matter may give another.
	Name        string
	Description string
	// URL and Digest describe the download. Version 0.1.0 has neither.
	URL, Digest string
	// Fault says why the entry cannot be used, or is nil.
	Fault *IndexError

	archive bool
	// files are the paths that version 0.1.0 lists, below the address in folder.
	files  []string
	folder string
}

// Entry returns the entry of a name.
func (x *Index) Entry(name string) (Entry, bool) {
	at := slices.IndexFunc(x.Entries, func(entry Entry) bool { return entry.Name == name })
	if at < 0 {
		return Entry{}, false
	}
	return x.Entries[at], true
}

// Index returns the index of the site at an address, which may have a path.
func (c *Client) Index(ctx context.Context, address string) (*Index, error) {
	address = strings.TrimRight(address, "/")
	return c.indexes.Get(ctx, address, func() (*Index, error) {
		return orSignedIn(ctx, c, address, func() (*Index, error) { return c.findIndex(ctx, address) })
	})
}

// findIndex tries the older path only where the newer has no index. One that is
// failing, empty or unreadable stops it, or an index with digests would give way
// to one without, and withdrawn skills would come back.
func (c *Client) findIndex(ctx context.Context, address string) (*Index, error) {
	var unclear error
	for _, folder := range []string{indexFolder, oldIndexFolder} {
		index, err := c.readIndex(ctx, address, address+"/"+folder+"/"+indexFile)
		switch {
		case isAbsent(err):
		case mayBeAbsent(err):
			unclear = cmp.Or(unclear, err)
		default:
			return index, err
		}
	}
	if unclear != nil {
		return nil, unclear
	}
	err := fmt.Errorf("%s %w: it has neither %s/%s nor %s/%s", address, errNoIndex, indexFolder, indexFile, oldIndexFolder, indexFile)
	fix := report.Advice("a git repository is written git+URL, and a skill in a registry HOST/PATH")
	if root := c.rootWithIndex(ctx, address); root != "" {
		fix = report.Run("the top of that host has an index:", "install", "site:"+root).With("--list").Then(" shows it")
	}
	return nil, report.Wrap(report.Source, err, fix)
}

// rootWithIndex only informs a hint. Taking the top's index for a path's would
// install every skill of a shared host.
func (c *Client) rootWithIndex(ctx context.Context, address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Path == "" {
		return ""
	}
	root := parsed.Scheme + "://" + parsed.Host
	if _, err := c.Index(ctx, root); err != nil {
		return ""
	}
	return root
}

func (c *Client) readIndex(ctx context.Context, address, indexURL string) (*Index, error) {
	answer, err := c.get(ctx, request{source: address, address: indexURL, room: &room{limit: maxIndexBytes}})
	if err != nil {
		return nil, err
	}
	if looksLikeHTML(answer.body) {
		return nil, failedAt(indexURL, errHTML)
	}
	entries, err := parseIndex(indexURL, answer.address, answer.body)
	if err != nil {
		return nil, err
	}
	return &Index{Address: address, URL: indexURL, Entries: entries}, nil
}

// entryDocument has the keys of both versions.
type entryDocument struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Type        string   `json:"type,omitempty"`
	URL         string   `json:"url,omitempty"`
	Digest      string   `json:"digest,omitempty"`
	Files       []string `json:"files,omitempty"`
}

// parseIndex returns an [*IndexError] unless some entry can be used. Relative addresses
// start at base, to which indexURL may have redirected.
func parseIndex(indexURL string, base *url.URL, data []byte) ([]Entry, error) {
	refuse := func(err error) ([]Entry, error) { return nil, &IndexError{URL: indexURL, Err: err} }
	var document struct {
		Schema string `json:"$schema"`
		// One faulty entry must not hide the others.
		Skills []json.RawMessage `json:"skills"`
	}
	err := jsontext.Decode(data, &document)
	switch {
	case document.Schema != "" && document.Schema != schema:
		return refuse(fmt.Errorf("its $schema %.200q is unknown; skillpkg reads %s, and version 0.1.0, which has none", document.Schema, schema))
	case err != nil:
		return refuse(fmt.Errorf(`it is not a JSON object with a list of "skills": %w`, err))
	case len(document.Skills) == 0:
		return refuse(errors.New("it lists no skills"))
	}
	entries := make([]Entry, len(document.Skills))
	for i, raw := range document.Skills {
		entries[i] = parseEntry(indexURL, base, raw, document.Schema == schema)
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	entries = mergeRepeated(indexURL, entries)
	if !slices.ContainsFunc(entries, func(entry Entry) bool { return entry.Fault == nil }) {
		return nil, entries[0].Fault
	}
	return entries, nil
}

// mergeRepeated makes one entry of those with the same name, which is faulty
// unless they agree.
func mergeRepeated(indexURL string, sorted []Entry) (merged []Entry) {
	for _, entry := range sorted {
		if len(merged) == 0 || merged[len(merged)-1].Name != entry.Name {
			merged = append(merged, entry)
			continue
		}
		first := &merged[len(merged)-1]
		agree := first.Digest == entry.Digest && slices.Equal(first.files, entry.files)
		switch {
		case first.Fault != nil && !errors.Is(first.Fault, errRepeated):
			// A site may list a form that this release lacks beside one that it has.
			*first = entry
		case entry.Fault == nil && !agree:
			first.Fault = &IndexError{indexURL, entry.Name, errRepeated}
		}
	}
	return merged
}

var errRepeated = errors.New("it is listed twice, with different content")

func parseEntry(indexURL string, base *url.URL, raw json.RawMessage, hasDigests bool) Entry {
	var document entryDocument
	err := jsontext.Decode(raw, &document)
	entry := Entry{Name: document.Name, Description: document.Description}
	if err == nil {
		_, err = skill.ParseName(document.Name)
	}
	switch {
	case err == nil && hasDigests:
		err = entry.readDownload(base, document)
	case err == nil:
		err = entry.readListing(indexURL, document)
	}
	if err != nil {
		entry.Fault = &IndexError{indexURL, cmp.Or(entry.Name, "with no name"), err}
	}
	return entry
}

func (e *Entry) readDownload(base *url.URL, document entryDocument) error {
	address, err := base.Parse(document.URL)
	switch {
	case document.Type != typeMainFile && document.Type != typeArchive:
		return fmt.Errorf("its type %.70q is neither %s nor %s", document.Type, typeMainFile, typeArchive)
	case !skill.IsDigest(document.Digest):
		return fmt.Errorf(`its "digest" is %.80q, and must be sha256: and 64 lower-case hex digits`, document.Digest)
	case err != nil || document.URL == "" || address.Scheme != "https" && address.Scheme != "http":
		return fmt.Errorf(`its "url" %.200q is not a web address`, document.URL)
	case address.User != nil:
		return errors.New(`its "url" holds a user or a password, which would be written into the lock`)
	}
	address.Fragment = ""
	e.URL, e.Digest, e.archive = address.String(), document.Digest, document.Type == typeArchive
	return nil
}

// readListing checks every path before any is made into an address.
func (e *Entry) readListing(indexURL string, document entryDocument) error {
	if len(document.Files) == 0 {
		return errors.New(`it has no "files", which an index without a $schema must give`)
	}
	var paths []string
	for _, path := range document.Files {
		paths = append(paths, strings.TrimPrefix(path, "./"))
	}
	slices.Sort(paths)
	paths = slices.Compact(paths)
	empty := make([]skill.File, len(paths))
	for i, path := range paths {
		empty[i].Path = path
	}
	if _, err := skill.NewTree(empty); err != nil {
		return err
	}
	e.files, e.folder = paths, strings.TrimSuffix(indexURL, indexFile)+url.PathEscape(e.Name)+"/"
	return nil
}
