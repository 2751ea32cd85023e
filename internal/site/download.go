package site

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"skillpkg/internal/bom"
	"skillpkg/internal/cache"
	"skillpkg/internal/source"
	"skillpkg/skill"
)

const (
	maxDownloadBytes = skill.MaxBytes
	// maxMainFileBytes is a hundred times a long SKILL.md.
	maxMainFileBytes = 16 << 20
	// filesInFlight is what a browser asks of one host.
	filesInFlight = 6
)

// A Download is a zip, a tarball or a SKILL.md. The files that version 0.1.0 of
// the index lists one by one are packed into a tar.
type Download struct {
	Digest string
	data   []byte
}

func (c *Client) cached(digest string) (*Download, bool) {
	if c.options.Cache == nil || digest == "" {
		return nil, false
	}
	data, ok := c.options.Cache.Blob(digest)
	return &Download{digest, data}, ok
}

// accept caches what was downloaded, unless it lacks the digest that was wanted.
func (c *Client) accept(address string, data []byte, want string) (*Download, error) {
	download := &Download{cache.Digest(data), data}
	if want != "" && download.Digest != want {
		return nil, &DigestError{address, want, download.Digest}
	}
	if c.options.Cache != nil {
		// A cache that cannot be written costs only a later download.
		_ = c.options.Cache.PutBlob(download.Digest, data)
	}
	return download, nil
}

// Download returns the archive or SKILL.md at an address. If a digest is given,
// the result has it, and may come from the cache.
func (c *Client) Download(ctx context.Context, address, digest string) (*Download, error) {
	parsed, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	entry := Entry{URL: address, Digest: digest, archive: !namesMarkdown(address)}
	return orSignedIn(ctx, c, address, func() (*Download, error) { return c.download(ctx, parsed.Scheme+"://"+parsed.Host, entry) })
}

func namesMarkdown(address string) bool {
	return strings.HasSuffix(withoutQuery(address), ".md")
}

// Get returns the download of an entry in an index.
func (c *Client) Get(ctx context.Context, index *Index, entry Entry) (*Download, error) {
	if entry.Fault != nil {
		return nil, entry.Fault
	}
	download := c.download
	if entry.files != nil {
		download = c.downloadListing
	}
	return orSignedIn(ctx, c, index.Address, func() (*Download, error) { return download(ctx, index.Address, entry) })
}

func (c *Client) download(ctx context.Context, site string, entry Entry) (*Download, error) {
	if download, ok := c.cached(entry.Digest); ok {
		return download, nil
	}
	r := request{source: site, address: entry.URL, room: &room{limit: maxMainFileBytes}}
	if entry.archive {
		r.archive, r.room.limit = true, maxDownloadBytes
	}
	answer, err := c.get(ctx, r)
	if err != nil {
		return nil, err
	}
	if answer.gzipped {
		if answer.body, err = asPublished(answer.body, entry.Digest); err != nil {
			return nil, failedAt(entry.URL, err)
		}
	}
	if looksLikeHTML(answer.body) {
		return nil, failedAt(entry.URL, errHTML)
	}
	// Where a digest is stated, other bytes are reported as that.
	if entry.archive && entry.Digest == "" && !source.IsArchive(answer.body) {
		return nil, failedAt(entry.URL, errNotArchive)
	}
	return c.accept(entry.URL, answer.body, entry.Digest)
}

// asPublished decodes a body that is labelled as compressed, unless the file is
// that very gzip. Object stores send a file as they hold it whatever was asked
// for, and other servers put the label on every .tar.gz.
func asPublished(body []byte, digest string) ([]byte, error) {
	if !source.IsGzip(body) || cache.Digest(body) == digest {
		return body, nil
	}
	decoder, err := gzip.NewReader(bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	// With no digest to tell, a tarball stays the .tar.gz that it came as.
	decoded := bufio.NewReader(decoder)
	start, _ := decoded.Peek(len("PK\x03\x04"))
	if digest == "" && !source.IsArchive(start) {
		return body, nil
	}
	// Measuring first refuses a bomb without holding it in memory.
	size, err := io.Copy(io.Discard, io.LimitReader(decoded, maxDownloadBytes+1))
	if size > maxDownloadBytes {
		return nil, tooLarge(maxDownloadBytes)
	}
	if err := cmp.Or(err, decoder.Reset(bytes.NewReader(body))); err != nil {
		return nil, err
	}
	return io.ReadAll(decoder)
}

// downloadListing fails with its first file that fails: a skill is never partial.
func (c *Client) downloadListing(ctx context.Context, site string, entry Entry) (*Download, error) {
	files := make([]skill.File, len(entry.files))
	shared := &room{limit: maxDownloadBytes}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(filesInFlight)
	for i, name := range entry.files {
		group.Go(func() error {
			address := entry.folder + (&url.URL{Path: name}).EscapedPath()
			answer, err := c.get(ctx, request{source: site, address: address, room: shared, archive: isCompressed(name)})
			if err == nil && isStandInPage(name, answer) {
				err = failedAt(address, errHTML)
			}
			files[i] = skill.File{Path: name, Data: answer.body}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	packed, err := packListing(files)
	if err != nil {
		return nil, err
	}
	return c.accept(entry.folder, packed, "")
}

func isCompressed(name string) bool { return path.Ext(name) == ".gz" || path.Ext(name) == ".tgz" }

// looksLikeHTML passes over a comment at the start, as some generators write one.
func looksLikeHTML(body []byte) bool {
	const blank = " \t\r\n"
	start := bytes.TrimLeft(bom.Decode(body[:min(len(body), 4096)]), blank)
	if bytes.HasPrefix(start, []byte("<!--")) {
		_, start, _ = bytes.Cut(start, []byte("-->"))
	}
	start = bytes.ToLower(bytes.TrimLeft(start, blank))
	opens := func(tag string) bool { return bytes.HasPrefix(start, []byte(tag)) }
	return slices.ContainsFunc([]string{"<!doctype html", "<html", "<head>", "<body"}, opens)
}

// pageTemplates are the files beside *.htm* that may honestly hold a whole page.
var pageTemplates = []string{".ejs", ".erb", ".hbs", ".j2", ".jinja", ".jinja2", ".liquid", ".mustache", ".njk", ".php", ".template", ".tmpl", ".tpl", ".xhtml"}

// isStandInPage reports a page that was sent for a listed file that is missing.
// A listing has no digests that would tell.
func isStandInPage(name string, answer response) bool {
	name = strings.ToLower(name)
	mayBePage := strings.Contains(path.Base(name), ".htm") || slices.Contains(pageTemplates, path.Ext(name))
	sentAsPage := strings.HasPrefix(strings.ToLower(answer.contentType), "text/html")
	return looksLikeHTML(answer.body) && (skill.IsMainFile(name) || sentAsPage && !mayBePage)
}

// A Pin is what a lock records of a skill from a site.
type Pin struct {
	// Name is the skill's in the index. URL is "" for version 0.1.0.
	Name, URL, Digest string
}

// Restore returns the pinned download of the site at an address, or fails. It
// never returns other bytes.
func (c *Client) Restore(ctx context.Context, address string, pin Pin) (*Download, error) {
	if download, ok := c.cached(pin.Digest); ok {
		return download, nil
	}
	// The index may have moved on while the old download stays. But a lock is
	// only a claim, so its address is believed only if it is the site's own.
	if isBelow(address, pin.URL) {
		download, err := c.download(ctx, address, Entry{URL: pin.URL, Digest: pin.Digest, archive: !namesMarkdown(pin.URL)})
		if !mayBeAbsent(err) && !errors.As(err, new(*DigestError)) {
			return download, err
		}
	}
	index, err := c.Index(ctx, address)
	if errors.As(err, new(*IndexError)) {
		// The lock's digest makes the older index safe to restore from.
		if older, olderErr := c.readIndex(ctx, address, address+"/"+oldIndexFolder+"/"+indexFile); olderErr == nil {
			index, err = older, nil
		}
	}
	if err != nil {
		return nil, err
	}
	entry, listed := index.Entry(pin.Name)
	gone := &GoneError{Address: address, Digest: pin.Digest, Replaced: listed}
	if !listed || entry.Digest != "" && entry.Digest != pin.Digest {
		return nil, gone
	}
	download, err := c.Get(ctx, index, entry)
	if err == nil && download.Digest != pin.Digest {
		return nil, gone
	}
	return download, err
}

// RestoreDownload is [Client.Restore] for the address of one download.
func (c *Client) RestoreDownload(ctx context.Context, address, digest string) (*Download, error) {
	download, err := c.Download(ctx, address, digest)
	if errors.As(err, new(*DigestError)) {
		return nil, &GoneError{Address: address, Digest: digest, Replaced: true}
	}
	return download, err
}

// isBelow reports whether an address lies within a site, however a server reads it.
func isBelow(site, address string) bool {
	rest, below := strings.CutPrefix(address, site+"/")
	rest, err := url.PathUnescape(rest)
	return below && err == nil && !strings.Contains(rest, "..")
}
