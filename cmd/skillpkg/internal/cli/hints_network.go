package cli

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"skillpkg/internal/git"
	"skillpkg/internal/source"
	"skillpkg/registry"
	"skillpkg/skill"
	"skillpkg/verify"
)

func networkHint(command *cobra.Command, err error) string {
	if hint := refusedHint(command, err); hint != "" {
		return hint
	}
	if address := webAddressAmong(command.Flags().Args()); address != "" && (errors.Is(err, registry.ErrNotFound) || errors.Is(err, registry.ErrNoList)) {
		return fmt.Sprintf("that address was taken for a registry's: for a git repository write %s, and for a web site %s", shellWord("git+"+address), shellWord("site:"+address))
	}
	missing, isMissing := errors.AsType[*registry.NotFoundError](err)
	switch offline := errors.Is(err, registry.ErrOffline) || errors.Is(err, source.ErrOffline) || errors.Is(err, verify.ErrNoRoot); {
	case offline && command.Name() == "verify":
		return "run " + scopeOf(command).suggest("install") + " once with the network, which fills the cache"
	case offline:
		return "run it without --offline"
	case isMissing && missing.Source.Kind() == skill.Local:
		return "that is this machine's local registry; name another with --registry or SKILLPKG_REGISTRY"
	case isMissing:
		return "check the name; " + suggest("search", "--registry", shellWord(string(missing.Source.Namespace()))) + " lists what is there"
	case errors.Is(err, registry.ErrNotFound):
		return "check the name; " + suggest("search", "--registry", "NAMESPACE") + " lists what a registry has"
	case errors.Is(err, registry.ErrCorrupt):
		return "nothing of it was kept; if this happens again, tell whoever runs the registry"
	case is[*tls.CertificateVerificationError](err):
		return "for a registry with a private CA, pass --ca-file FILE"
	case errors.Is(err, http.ErrSchemeMismatch), is[tls.RecordHeaderError](err):
		return "for a registry without TLS, pass --plain-http"
	case errors.Is(err, os.ErrDeadlineExceeded), is[*git.SilenceError](err):
		return "check the address and the network; --timeout waits longer, and --offline uses only the cache"
	case is[*net.OpError](err):
		return "check the address and the network; --offline uses only the cache"
	}
	return ""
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

// refusedHint names the setting that a refusal calls for, by who refused.
func refusedHint(command *cobra.Command, err error) string {
	if proxy, ok := errors.AsType[*registry.ProxyError](err); ok {
		if proxy.NeedsPassword {
			return fmt.Sprintf("give the proxy its credential in HTTPS_PROXY and HTTP_PROXY, as http://USER:PASSWORD@%s", proxy.Proxy)
		}
		return fmt.Sprintf("have the proxy allow %s, or go round it by naming that host in NO_PROXY; HTTPS_PROXY and HTTP_PROXY choose the proxy", proxy.Host)
	}
	if redirect, ok := errors.AsType[*registry.RedirectError](err); ok && !is[*tls.CertificateVerificationError](err) {
		return fmt.Sprintf("have your firewall or proxy (HTTPS_PROXY, NO_PROXY) allow %s as well; no credential for %s goes there", redirect.Host, redirect.Registry)
	}
	if uncreated, ok := errors.AsType[*registry.UncreatedError](err); ok {
		return fmt.Sprintf("create it there first; on Amazon ECR, with `aws ecr create-repository --repository-name %s` or a creation template", shellWord(uncreated.Repository))
	}
	denied, isDenied := errors.AsType[*registry.DeniedError](err)
	if !isDenied {
		return ""
	}
	if catalogue, ok := errors.AsType[*registry.CatalogueError](err); ok {
		return fmt.Sprintf("if the skills are public, their publisher must make %s public too, and until then they install by name; otherwise %s",
			catalogue.Source, deniedHint(command, denied))
	}
	return deniedHint(command, denied)
}

func deniedHint(command *cobra.Command, denied *registry.DeniedError) string {
	login := suggest("login", shellWord(denied.Host))
	right, permission := "read", "packages: read"
	if denied.Write {
		right, permission = "write", "packages: write"
	}
	var hint string
	switch {
	case command.Name() == "login":
		return "check the username, and that the password or token has not expired"
	case denied.Credential == "GITHUB_TOKEN":
		return fmt.Sprintf("check the name, give the job the permission %q, and give its repository access in the package's settings", permission)
	case denied.SignedIn:
		hint = fmt.Sprintf("the credential is valid, so check the name, or have %s give that account or token the right to %s there", denied.Host, right)
	case denied.Credential != "":
		hint = "the credential may have expired: sign in again with " + login
	case denied.Host == "ghcr.io":
		hint = fmt.Sprintf("check the name, or sign in with %s or GITHUB_TOKEN, which needs the permission %q", login, permission)
	default:
		hint = "check the name, or sign in with " + login
	}
	if strings.HasSuffix("."+denied.Host, ".docker.io") {
		hint += "; on Docker Hub a skill lies directly below its owner, as docker.io/OWNER/NAME"
	}
	return hint
}
