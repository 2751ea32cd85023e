package cli

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"skillpkg/internal/bom"
	"skillpkg/internal/site"
	"skillpkg/registry"
	"skillpkg/skill"
)

// maxPasswordBytes is several times the longest token that a registry issues.
const maxPasswordBytes = 64 << 10

type loginJSON struct {
	Registry string `json:"registry"`
	Changed  bool   `json:"changed"`
}

// A login is one attempt to sign in to a registry or a site.
type login struct {
	*app
	username  string
	fromStdin bool
}

func (a *app) loginCommand() *cobra.Command {
	l := &login{app: a}
	command := &cobra.Command{
		Use: "login HOST", Short: "Sign in to a registry or a site",
		Long: `Checks a credential, and saves it where Docker does: with the configured helper,
or else in Docker's config.json. Credentials from "docker login" work as they
are, and so does GITHUB_TOKEN for ghcr.io.

A site that is no registry takes a token with no username. It goes to that host
alone, and never follows a redirect.`,
		Example: `  echo "$TOKEN" | skillpkg login ghcr.io --username acme --password-stdin
  echo "$TOKEN" | skillpkg login https://docs.example.com --password-stdin`,
		Args: takes(1, 1),
		RunE: a.inProject(l.run),
	}
	command.Flags().StringVarP(&l.username, "username", "u", "", "sign in as `USER`")
	command.Flags().BoolVar(&l.fromStdin, "password-stdin", false, "read the password or token from standard input")
	return command
}

// A loginTarget is a host as it was typed: bare, or in the address of a registry or site.
type loginTarget struct {
	scheme, host, path string
	// isSite is set if it was written with "site:".
	isSite bool
}

func parseLoginTarget(text string) (loginTarget, error) {
	var target loginTarget
	text, target.isSite = strings.CutPrefix(strings.TrimSpace(text), "site:")
	if scheme, rest, found := strings.Cut(text, "://"); found {
		target.scheme, text = scheme, rest
	}
	host, path, _ := strings.Cut(text, "/")
	target.host, target.path = strings.ToLower(host), strings.TrimSuffix("/"+path, "/")
	if _, err := skill.ParseNamespace(host); err != nil {
		return target, usageError{err}
	}
	return target, nil
}

func (l *login) run(ctx context.Context, project *openProject, args []string) error {
	if !l.canAsk() && !l.fromStdin {
		return misuse("there is no terminal to ask on: pass --password-stdin, and for a registry --username NAME")
	}
	target, err := parseLoginTarget(args[0])
	if err != nil {
		return err
	}
	client := project.Registry()
	probe, err := client.Probe(ctx, target.host)
	if err != nil {
		return err
	}
	mayBeRegistry := !target.isSite && (probe.IsRegistry || target.scheme == "")
	if l.username == "" && mayBeRegistry {
		if err := l.askUsername(ctx, probe.IsRegistry); err != nil {
			return err
		}
	}
	secret, err := l.readPassword(ctx, l.fromStdin)
	if err != nil {
		return err
	}
	if secret == "" {
		return misuse("the password or token is empty")
	}
	isSite := target.isSite || l.username == ""
	if !isSite {
		err = client.Login(ctx, target.host, l.username, secret)
		if err != nil && !probe.IsRegistry {
			isSite = errors.Is(err, registry.ErrNotFound) || l.opensSite(ctx, client, target, probe, secret)
		}
	}
	if isSite {
		err = l.signInToSite(ctx, client, target, probe, strings.TrimSpace(secret))
	}
	if err != nil {
		return err
	}
	return l.printLogin(args[0], true, "Signed in to %s")
}

// askUsername takes none for an answer unless the host is known to need one.
func (l *login) askUsername(ctx context.Context, needed bool) (err error) {
	switch {
	case l.canAsk() && needed:
		l.username, err = l.askLine(ctx, "Username:")
	case l.canAsk():
		l.username, err = l.askLine(ctx, "Username, or nothing for a token:")
	}
	if err == nil && needed && l.username == "" {
		return misuse("this is a registry, which needs a username: pass --username NAME")
	}
	return err
}

// siteAt returns the target's address as a site, and how to reach it.
func siteAt(client *registry.Client, target loginTarget, probe registry.Probe) (string, site.Options) {
	scheme := "https"
	if probe.PlainHTTP && target.scheme != "https" {
		scheme = "http"
	}
	options := site.Options{Transport: client.Transport(), PlainHTTP: func(host string) bool { return host == target.host && probe.PlainHTTP }}
	return scheme + "://" + target.host + target.path, options
}

// opensSite reports whether the credential yields a site's index. Only that tells
// a private site from a registry that was given the wrong password.
func (l *login) opensSite(ctx context.Context, client *registry.Client, target loginTarget, probe registry.Probe, secret string) bool {
	address, options := siteAt(client, target, probe)
	options.Credential = func(string) (string, string) { return l.username, secret }
	_, err := site.New(options).Index(ctx, address)
	return err == nil
}

func (l *login) signInToSite(ctx context.Context, client *registry.Client, target loginTarget, probe registry.Probe, secret string) error {
	address, options := siteAt(client, target, probe)
	if err := site.New(options).CheckLogin(ctx, address, site.Credential{Username: l.username, Secret: secret}); err != nil {
		return err
	}
	return client.SaveCredential(ctx, target.host, l.username, secret)
}

func (a *app) readPassword(ctx context.Context, fromStdin bool) (string, error) {
	if !fromStdin {
		return a.askSecret(ctx, "Password or token:")
	}
	password, err := io.ReadAll(io.LimitReader(a.Stdin, maxPasswordBytes))
	// PowerShell puts a byte-order mark before what it pipes.
	return strings.TrimRight(string(bom.Decode(password)), "\r\n"), err
}

func (a *app) logoutCommand() *cobra.Command {
	return &cobra.Command{
		Use: "logout HOST", Short: "Forget the credential for a registry or a site",
		Long:    "Removes the saved credential, which Docker then lacks too.",
		Example: "  skillpkg logout ghcr.io",
		Args:    takes(1, 1),
		RunE: a.inProject(func(ctx context.Context, project *openProject, args []string) error {
			target, err := parseLoginTarget(args[0])
			if err != nil {
				return err
			}
			removed, err := project.Registry().Logout(ctx, target.host)
			if err != nil {
				return err
			}
			if !removed {
				return a.printLogin(args[0], false, "No credential was saved for %s")
			}
			return a.printLogin(args[0], true, "Signed out of %s")
		}),
	}
}

func (a *app) printLogin(host string, changed bool, format string) error {
	if a.json {
		return printObject(a, loginJSON{host, changed})
	}
	a.console.summaryf(format, host)
	return nil
}
