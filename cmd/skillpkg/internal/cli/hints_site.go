package cli

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/spf13/cobra"

	"skillpkg/internal/report"
	"skillpkg/internal/site"
	"skillpkg/verify"
)

// isSiteRefusal reports the errors of sites and of signed folders that exit with 3.
func isSiteRefusal(err error) bool {
	return is[*site.DigestError](err) || is[*site.GoneError](err) || is[*verify.FilesError](err)
}

// siteHint words the ways out of those, and of the other failures of sites.
func siteHint(command *cobra.Command, err error) string {
	name := shellWord(cmp.Or(string(report.Of(err).Skill), "NAME"))
	if status, ok := errors.AsType[*site.StatusError](err); ok {
		return statusHint(status)
	}
	if missing, ok := errors.AsType[*site.NoIndexError](err); ok {
		if missing.Root != "" {
			return "the top of that host has an index: " + suggest("install", shellWord("site:"+missing.Root), "--list") + " shows it"
		}
		return "a git repository is written git+URL, and a skill in a registry HOST/PATH"
	}
	if gone, ok := errors.AsType[*site.GoneError](err); ok {
		if gone.Replaced {
			return scopeOf(command).suggest("update", name) + " takes what it serves now"
		}
		return "there is no way to get it from there; " + scopeOf(command).suggest("remove", name) + " drops it"
	}
	if unfit, ok := errors.AsType[*site.NameError](err); ok {
		here, own := scopeOf(command), shellWord(string(unfit.Name))
		return "install it under another name with " + here.suggest("install", own, "--as", "NAME") + ", and leave this one out with " + here.suggest("disable", own)
	}
	if refusal, ok := errors.AsType[*verify.FilesError](err); ok {
		if refusal.OtherRoot {
			return "if the publisher has another root, " + scopeOf(command).suggest("trust", shellWord(string(refusal.Source)), "--certificate", "FILE") + " adds it"
		}
		return "tell its publisher: there is no way to install files that were not signed, under that rule"
	}
	switch {
	case is[*site.PlainHTTPError](err):
		return "write https://, or pass --plain-http if you trust the network"
	case is[*site.ForeignIndexError](err):
		return "name another folder with --site, or pass --force to replace that index"
	case is[*site.DigestError](err):
		return "there is no way to install it until the digest and the file agree; if the site is being updated, try again later"
	case is[*site.IndexError](err), is[*site.TooLargeError](err), errors.Is(err, site.ErrHTML), errors.Is(err, site.ErrNotArchive):
		return ownerMustMend
	}
	return ""
}

const ownerMustMend = "if the address is right, there is no way to install from it until its owner mends that"

func statusHint(status *site.StatusError) string {
	switch {
	case status.Denied() && status.Elsewhere != "":
		return "there is no way to send a credential there, other than to name that address as the source"
	case status.Denied():
		return "save a token for it with " + suggest("login", shellWord("site:"+status.Site))
	case status.Code == http.StatusTooManyRequests, status.Code >= http.StatusInternalServerError:
		return "try again later"
	}
	return ownerMustMend
}
