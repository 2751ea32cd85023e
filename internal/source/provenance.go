package source

import (
	"cmp"
	"context"
	"net/netip"
	"net/url"
	"os/exec"
	"strings"

	"skillpkg/internal/confine"
	"skillpkg/internal/git"
	"skillpkg/internal/lazy"
)

// ownFilter finds a filter in a repository's own configuration, as
// `git config --null --show-scope --list` prints it.
var ownFilter = lazy.Pattern(`(^|\x00)(local|worktree)\x00filter\.[^\n]*\.(clean|process)\n`)

// A standing is what git says of a whole checkout. The zero value knows nothing.
type standing struct {
	url, head string
	// committed has the folders of the head, and changed the paths that differ from
	// it, with the folders above them. In both "" is the top.
	committed, changed map[string]bool
}

// Provenance returns the web address of the origin, and the commit, of the git
// work tree that holds an absolute folder. Each is "" when unknown, and the revision
// also when the folder differs from it. The address never holds credentials.
func (f *Folders) Provenance(ctx context.Context, dir string) (url, revision string) {
	checkout, found := git.Find(confine.Real(dir))
	if !found {
		return "", ""
	}
	known, _ := f.standings.Get(ctx, checkout.Top, func() (standing, error) {
		return standingOf(ctx, checkout.Git(nil)), ctx.Err()
	})
	if !known.committed[checkout.Inside] || known.changed[checkout.Inside] {
		return known.url, ""
	}
	return known.url, known.head
}

func standingOf(ctx context.Context, runner git.Runner) standing {
	if inside, _ := runner.Run(ctx, "rev-parse", "--is-inside-work-tree"); inside != "true" {
		return standing{}
	}
	known := standing{url: originAddress(ctx, runner)}
	// Status runs filters, and the folder may be a stranger's with its .git.
	settings, err := runner.Run(ctx, "config", "--null", "--show-scope", "--list")
	if err != nil || ownFilter().MatchString(settings) {
		return known
	}
	head, headErr := runner.Run(ctx, "rev-parse", "HEAD")
	folders, foldersErr := runner.Run(ctx, "ls-tree", "-r", "-d", "-z", "--name-only", "HEAD")
	status, statusErr := runner.Run(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=dirty")
	if cmp.Or(headErr, foldersErr, statusErr) != nil {
		return known
	}
	var changes []string
	for _, record := range git.Records(status) {
		changes = append(changes, record[len("XY "):])
	}
	known.head, known.committed, known.changed = head, withFolders(git.Records(folders)), withFolders(changes)
	known.committed[""], known.changed[""] = true, len(changes) > 0
	return known
}

// originAddress undoes the abbreviations that mean something on this machine
// only: git's url.insteadOf, and the aliases of ssh.
func originAddress(ctx context.Context, runner git.Runner) string {
	origin, _ := runner.Run(ctx, "config", "--get", "remote.origin.url")
	if way, _ := transportOf(origin); way != overHTTPS {
		expanded, _ := runner.Run(ctx, "ls-remote", "--get-url", "origin")
		if WebAddress(expanded) != "" {
			origin = expanded
		}
	}
	remote := parseRemote(origin)
	if way, _ := transportOf(origin); way != overSSH || remote == nil {
		return WebAddress(origin)
	}
	remote.Host = realHost(ctx, remote.Hostname())
	if !strings.Contains(remote.Host, ".") {
		return ""
	}
	return WebAddress(remote.String())
}

var sshHostname = lazy.Pattern(`(?m)^hostname (\S+)`)

// realHost asks ssh what a host's name stands for, which connects to nothing.
func realHost(ctx context.Context, alias string) string {
	settings, _ := exec.CommandContext(ctx, "ssh", "-G", "--", alias).Output()
	match := sshHostname().FindSubmatch(settings)
	if match == nil {
		return alias
	}
	// A name says more to a reader than the private address behind it.
	if _, err := netip.ParseAddr(string(match[1])); err == nil {
		return alias
	}
	return string(match[1])
}

// webHosts gives the site of the hosts that serve only ssh.
var webHosts = map[string]string{"ssh.github.com": "github.com", "altssh.gitlab.com": "gitlab.com", "altssh.bitbucket.org": "bitbucket.org"}

var azureOverSSH = lazy.Pattern(`^(?:ssh\.dev\.azure\.com|vs-ssh\.visualstudio\.com)/v3/([^/]+/[^/]+)/([^/]+)$`)

func parseRemote(remote string) *url.URL {
	if match := scpAddress().FindStringSubmatch(remote); match != nil {
		remote = "ssh://" + match[1] + "/" + strings.TrimPrefix(match[2], "/")
	}
	parsed, err := url.Parse(remote)
	if err != nil || parsed.Hostname() == "" || parsed.Scheme == string(overFile) {
		return nil
	}
	return parsed
}

// WebAddress returns the https form of a remote's address, or "".
func WebAddress(remote string) string {
	parsed := parseRemote(remote)
	if parsed == nil {
		return ""
	}
	host, folder := parsed.Host, strings.TrimSuffix(strings.TrimRight(parsed.Path, "/"), ".git")
	if parsed.Scheme != string(overHTTPS) {
		// The port belongs to the other protocol.
		host = strings.TrimSuffix(host, ":"+parsed.Port())
	}
	if match := azureOverSSH().FindStringSubmatch(host + folder); match != nil {
		host, folder = "dev.azure.com", "/"+match[1]+"/_git/"+match[2]
	}
	return (&url.URL{Scheme: "https", Host: cmp.Or(webHosts[host], host), Path: folder}).String()
}
