package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"skillpkg/install/query"
	"skillpkg/internal/git"
	"skillpkg/internal/git/remote"
	"skillpkg/internal/report"
	"skillpkg/internal/site"
	"skillpkg/registry"
	"skillpkg/skill"
)

func registryFixes(command *cobra.Command, err error) []report.Fix {
	flags := command.Flags()
	if claimed, ok := errors.AsType[*registry.ClaimedError](err); ok {
		return advice("choose another version; this one is free again only if that push has ended and you delete the tag %s in the registry", shellWord(claimed.Claim))
	}
	missing, isMissing := errors.AsType[*registry.NotFoundError](err)
	notFound, rejected := errors.Is(err, registry.ErrNotFound), errors.Is(err, registry.ErrManifestRejected)
	search := report.Run[string]("check the name;", "search")
	switch address := webAddressAmong(flags.Args()); {
	case address != "" && (notFound || errors.Is(err, registry.ErrNoList)):
		return advice("that address was taken for a registry's: for a git repository write %s, and for a web site %s", shellWord("git+"+address), shellWord("site:"+address))
	case query.IsOffline(err):
		return nil
	case isMissing && missing.Source.Kind() == skill.Local:
		return advice("that is this machine's local registry; name another with --registry or SKILLPKG_REGISTRY")
	case isMissing:
		fixes := []report.Fix{search.With("--registry", string(missing.Source.Namespace())).Then(" lists what is there")}
		if flags.Lookup("list") != nil && !flags.Changed("list") && !flags.Changed("all") && slices.Contains(flags.Args(), string(missing.Source)) {
			fixes = append(fixes, report.Advice("or if it is a namespace, --list shows its skills, and --all takes them"))
		}
		return fixes
	case notFound:
		return []report.Fix{search.With("--registry", "NAMESPACE").Then(" lists what a registry has")}
	case is[*registry.SeveralSkillsError](err):
		return []report.Fix{{Why: "write NAME=REF for one of them, or", Flags: []string{"--all"}, Else: "write NAME=REF for one of them"}}
	case errors.Is(err, registry.ErrCorrupt):
		return advice("nothing of it was kept; if this happens again, tell whoever runs the registry")
	case rejected && flags.Lookup("compat") != nil:
		return []report.Fix{report.Pass("", "--compat").Then(" for the form that GitLab and other strict registries accept")}
	case rejected && command.Name() == "copy":
		push := report.Run("a copy keeps its digest, so it cannot take another form;", "push", "REF")
		return []report.Fix{push.With("--registry", "NAMESPACE", "--compat").Then(" packs a skill anew")}
	case errors.Is(err, registry.ErrTagImmutable):
		return advice("only the registry's rule for immutable tags can change that; a version needs no tag to move")
	case errors.Is(err, registry.ErrTagChanged):
		return advice("run it again once the other publishers have finished")
	}
	return nil
}

// isTimeout is true of a silent connection, and of headers that never end.
func isTimeout(err error) bool {
	return errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, context.DeadlineExceeded)
}

func networkFixes(command *cobra.Command, err error) []report.Fix {
	switch {
	case query.IsOffline(err) && command.Name() == "verify":
		return []report.Fix{report.Run[string]("run", "install").Then(" once with the network, which fills the cache")}
	case query.IsOffline(err):
		return []report.Fix{report.Drop("", "--offline")}
	case is[*tls.CertificateVerificationError](err):
		return pass("for a registry with a private CA,", "--ca-file", "FILE")
	case remote.IsUntrusted(err):
		return pass("for a git server with a private CA,", "--ca-file", "FILE")
	case errors.Is(err, http.ErrSchemeMismatch), is[tls.RecordHeaderError](err):
		return pass("for a registry without TLS,", "--plain-http")
	case isTimeout(err), is[*git.SilenceError](err):
		return advice("check the address and the network; --timeout waits longer, and --offline uses only the cache")
	case is[*net.OpError](err):
		return advice("check the address and the network; --offline uses only the cache")
	}
	return nil
}

// webAddressAmong returns an argument that is a registry's reference written as a URL, or "".
func webAddressAmong(args []string) string {
	for _, arg := range args {
		ref, err := skill.ParseRef(arg)
		isURL := strings.HasPrefix(arg, "https://") || strings.HasPrefix(arg, "http://")
		if err == nil && isURL && ref.Source.Kind() == skill.Remote {
			return arg
		}
	}
	return ""
}

// refusedFixes name the setting that a refusal calls for, by who refused.
func refusedFixes(command *cobra.Command, err error) []report.Fix {
	if proxy, ok := errors.AsType[*registry.ProxyError](err); ok {
		if proxy.NeedsPassword {
			return advice("give the proxy its credential in HTTPS_PROXY and HTTP_PROXY, as http://USER:PASSWORD@%s", proxy.Proxy)
		}
		return advice("have the proxy allow %s, or go round it by naming that host in NO_PROXY; HTTPS_PROXY and HTTP_PROXY choose the proxy", proxy.Host)
	}
	if redirect, ok := errors.AsType[*registry.RedirectError](err); ok && !is[*tls.CertificateVerificationError](err) {
		return advice("have your firewall or proxy (HTTPS_PROXY, NO_PROXY) allow %s as well; no credential for %s goes there", redirect.Host, redirect.Registry)
	}
	if uncreated, ok := errors.AsType[*registry.UncreatedError](err); ok {
		return advice("create it there first; on Amazon ECR, with `aws ecr create-repository --repository-name %s` or a creation template", shellWord(uncreated.Repository))
	}
	denied, isDenied := errors.AsType[*registry.DeniedError](err)
	if !isDenied {
		return nil
	}
	fix := deniedFix(command, denied)
	if catalogue, ok := errors.AsType[*registry.CatalogueError](err); ok {
		fix.Why = fmt.Sprintf("if the skills are public, their publisher must make %s public too, and until then they install by name; otherwise %s", catalogue.Source, fix.Why)
	}
	return []report.Fix{fix}
}

func deniedFix(command *cobra.Command, denied *registry.DeniedError) report.Fix {
	right := "read"
	if denied.Write {
		right = "write"
	}
	permission := "packages: " + right
	fix := report.Run("check the name, or sign in with", "login", denied.Host).Later()
	switch {
	case command.Name() == "login":
		return report.Advice("check the username, and that the password or token has not expired")
	case denied.Credential == "GITHUB_TOKEN":
		return report.Advice(fmt.Sprintf("check the name, give the job the permission %q, and give its repository access in the package's settings", permission))
	case denied.SignedIn:
		fix = report.Advice(fmt.Sprintf("the credential is valid, so check the name, or have %s give that account or token the right to %s there", denied.Host, right))
	case denied.Credential != "":
		fix.Why = "the credential may have expired: sign in again with"
	case denied.Host == "ghcr.io":
		fix.After = fmt.Sprintf(" or GITHUB_TOKEN, which needs the permission %q", permission)
	}
	if strings.HasSuffix("."+denied.Host, ".docker.io") {
		fix.After += "; on Docker Hub a skill lies directly below its owner, as docker.io/OWNER/NAME"
	}
	return fix
}

// siteFixes are for the errors that the site package itself tells apart.
func siteFixes(_ *cobra.Command, err error) []report.Fix {
	gone, isGone := errors.AsType[*site.GoneError](err)
	name := cmp.Or(report.Of(err).Skill, "NAME")
	switch {
	case isGone && gone.Replaced:
		return []report.Fix{report.Run("", "update", name).Then(" takes what it serves now")}
	case isGone:
		return []report.Fix{report.Run("there is no way to get it from there;", "remove", name).Then(" drops it")}
	case is[*site.DigestError](err):
		return advice("there is no way to install it until the digest and the file agree; if the site is being updated, try again later")
	case is[*site.IndexError](err):
		return []report.Fix{site.OwnerMustMend}
	}
	return nil
}
