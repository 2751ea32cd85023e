package remote

import (
	"cmp"
	"context"
	"net/netip"
	"net/url"
	"os/exec"
	"strings"

	"skillpkg/internal/git"
	"skillpkg/internal/lazy"
)

// OriginAddress returns the https form of a checkout's origin, or "".
// It undoes the abbreviations that mean something on this machine
// only: git's url.insteadOf, and the aliases of ssh.
func OriginAddress(ctx context.Context, runner git.Runner) string {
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
