package source

import (
	"context"
	"net/url"
	"strings"
)

// ownFilter finds a filter in a repository's own configuration, as
// `git config --null --show-scope --list` prints it.
var ownFilter = lazyPattern(`(^|\x00)(local|worktree)\x00filter\.[^\n]*\.(clean|process)\n`)

// Provenance returns the web address of the origin, and the commit, of the git
// work tree that holds dir. Each is "" when unknown, and the revision also when
// dir differs from it. The address never holds credentials.
func Provenance(ctx context.Context, dir string) (url, revision string) {
	git := runner{}.with("-C", dir).setting("GIT_OPTIONAL_LOCKS=0", "GIT_ALLOW_PROTOCOL=none")
	if inside, _ := git.run(ctx, "rev-parse", "--is-inside-work-tree"); inside != "true" {
		return "", ""
	}
	origin, _ := git.run(ctx, "config", "--get", "remote.origin.url")
	url = WebAddress(origin)
	// Status runs filters, and the folder may be a stranger's with its .git.
	if settings, err := git.run(ctx, "config", "--null", "--show-scope", "--list"); err != nil || ownFilter().MatchString(settings) {
		return url, ""
	}
	// The second name fails for a folder that git ignores.
	ids, err := git.run(ctx, "rev-parse", "HEAD", "HEAD:./")
	if err != nil {
		return url, ""
	}
	if changes, err := git.run(ctx, "status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=dirty", "--", "."); err == nil && changes == "" {
		revision, _, _ = strings.Cut(ids, "\n")
	}
	return url, revision
}

// WebAddress returns the https form of a remote's address, or "".
func WebAddress(remote string) string {
	if match := scpAddress().FindStringSubmatch(remote); match != nil {
		remote = "ssh://" + match[1] + "/" + strings.TrimPrefix(match[2], "/")
	}
	parsed, err := url.Parse(remote)
	if err != nil || parsed.Hostname() == "" || parsed.Scheme == string(overFile) {
		return ""
	}
	host := parsed.Host
	if parsed.Scheme != string(overHTTPS) {
		// The port belongs to the other protocol.
		host = strings.TrimSuffix(host, ":"+parsed.Port())
	}
	return (&url.URL{Scheme: "https", Host: host, Path: strings.TrimSuffix(strings.TrimRight(parsed.Path, "/"), ".git")}).String()
}
